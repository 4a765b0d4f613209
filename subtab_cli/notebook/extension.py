"""`%load_ext subtab_cli`: large frames are displayed as their sub-tables."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from subtab_cli.notes import note

#: A frame with no more rows and columns than this keeps its usual display.
SMALL = (60, 20)

#: The frame classes, as module and name, so that loading the extension imports no library.
_FRAMES = (
    ("pandas", "DataFrame"),
    ("pandas.core.frame", "DataFrame"),
    ("polars.dataframe.frame", "DataFrame"),
    ("pyarrow.lib", "Table"),
)
#: For each shell, the formatters that `load` replaced and `unload` restores.
_replaced: WeakKeyDictionary[Any, dict[tuple[str, str], Any]] = WeakKeyDictionary()


def load(shell: Any) -> None:
    # A MIME bundle formatter returns text and HTML together, so the search runs only once.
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
    """A large frame's sub-table by MIME type, or None to make IPython display it as usual."""
    rows, columns = frame.shape
    if not rows or not columns or (rows <= SMALL[0] and columns <= SMALL[1]):
        return None
    from subtab_cli.api.subtable import subtable

    try:
        shown = subtable(frame)
    except Exception as error:  # whatever fails here, the frame must still be shown
        reason = str(error).partition("\n")[0]
        note(f"no sub-table for this frame: {reason}")
        return None
    forms = {"text/plain": repr(shown), "text/html": shown._repr_html_()}
    return {type_: form for type_, form in forms.items() if type_ in display.active_types}
