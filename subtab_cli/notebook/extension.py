"""`%load_ext subtab_cli`: large frames are displayed as their sub-tables."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from subtab_cli.notes import note

#: A frame with no more rows and columns than this is left to its own library.
SMALL = (60, 20)

#: By module and class, so that loading the extension imports none of them.
_FRAMES = (
    ("pandas", "DataFrame"),
    ("pandas.core.frame", "DataFrame"),
    ("polars.dataframe.frame", "DataFrame"),
    ("pyarrow.lib", "Table"),
)
_replaced: WeakKeyDictionary[Any, dict[tuple[str, str], Any]] = WeakKeyDictionary()


def load(shell: Any) -> None:
    # One bundle gives the text and the HTML from a single search.
    formatter = shell.display_formatter.mimebundle_formatter
    bundle = partial(_bundle, shell.display_formatter)
    earlier = {frame: formatter.for_type_by_name(*frame, bundle) for frame in _FRAMES}
    _replaced.setdefault(shell, earlier)


def unload(shell: Any) -> None:
    formatter = shell.display_formatter.mimebundle_formatter
    for frame, earlier in _replaced.pop(shell, {}).items():
        formatter.pop(".".join(frame), None)
        if earlier is not None:
            formatter.for_type_by_name(*frame, earlier)


def _bundle(display: Any, frame: Any) -> dict[str, str] | None:
    """A large frame's forms. None leaves the frame to its usual display."""
    rows, columns = frame.shape
    if not rows or not columns or (rows <= SMALL[0] and columns <= SMALL[1]):
        return None
    from subtab_cli.notebook.display import subtable

    try:
        shown = subtable(frame)
    except Exception as error:  # whatever fails here, the frame must still be shown
        reason = str(error).partition("\n")[0]
        note(f"no sub-table for this frame: {reason}")
        return None
    forms = {"text/plain": repr(shown), "text/html": shown._repr_html_()}
    return {type_: form for type_, form in forms.items() if type_ in display.active_types}
