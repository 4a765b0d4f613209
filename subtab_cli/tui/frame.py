"""The whole screen: the trail on top, a view in the middle, and the status and keys below."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from rich.console import Console
from rich.text import Text

from subtab_cli import notes
from subtab_cli.render.explorer.lines import ends
from subtab_cli.render.progress import progress_bar
from subtab_cli.render.text import plain, short_name
from subtab_cli.tui.drilling import go_back
from subtab_cli.tui.session import Session
from subtab_cli.tui.view import Key, ScreenView
from subtab_cli.words import percent, plural

#: The trail takes the first line, and the status and two lines of keys take the last ones.
TOP_LINES, BOTTOM_LINES = 1, 3
#: A long message covers up to so many lines of the view.
_MESSAGE_LINES = 5
#: The width to which a step of the trail is cut, and a key's label.
_LONGEST_STEP, _LONGEST_LABEL = 48, 24
#: A view is laid out for at least this width, and a narrower screen shows its left part.
_NARROWEST = 20
_ARROW = " › "


@dataclass(frozen=True)
class Button:
    """A stretch of a line that can be clicked."""

    y: int
    start: int
    end: int
    action: Callable[[], object]


class Frame:
    """`keys` are those that work now, and `constant` those that the status line names."""

    def __init__(
        self,
        session: Session,
        view: ScreenView,
        keys: Callable[[], list[Key]],
        constant: Sequence[Key],
        width: int,
        height: int,
    ) -> None:
        self._session, self._width = session, width
        self.buttons: list[Button] = []
        room = max(height - TOP_LINES - BOTTOM_LINES, 1)
        body = view.lines(max(width, _NARROWEST), room)[:room]
        self.lines = [self._trail(), *body, *[Text()] * (room - len(body))]
        *above, status = self._status(view, constant)
        self.lines[max(len(self.lines) - len(above), TOP_LINES) :] = above[:room]
        corner = self._keys(constant, len(self.lines), right=True)
        self.lines.append(ends(status, corner, width) if constant else status)
        shown = [key for key in keys() if key.label]
        if prompt := session.prompt:
            self.lines.append(Text(f" {prompt.label} ", "bold cyan"))
            self.lines.append(self._keys(shown, len(self.lines)))
        else:
            upper = [key for key in shown if key.group in ("Move", "Drill")]
            fitting = self._fitting(upper)
            lower = [*(key for key in shown if key not in upper), *upper[fitting:]]
            for own in (upper, lower):
                self.lines.append(self._keys(own, len(self.lines)))

    def _trail(self) -> Text:
        """The way here. Where it is too long, its first steps give way."""
        session, size = self._session, self._size()
        steps = [
            short_name(session.source.known.name),
            *(s.words for s in session.place.subset.steps),
        ]
        words = [*steps, *(view.title for view in session.views)]
        crumbs = [plain(each, width=_LONGEST_STEP) for each in words]
        room = self._width - size.cell_len - 3
        first = 0
        while (
            first < len(crumbs) - 1
            and sum(c.cell_len + len(_ARROW) for c in crumbs[first:]) + bool(first) > room
        ):
            first += 1
        line = Text(" …" + _ARROW if first else " ")
        for at in range(first, len(crumbs)):
            start, is_last = line.cell_len, at == len(crumbs) - 1
            line.append(crumbs[at].plain, "bold" * is_last).append(_ARROW * (not is_last))
            if at < len(steps):
                self.buttons.append(Button(0, start, line.cell_len, partial(self._return_to, at)))
        return Text.assemble(ends(line, size, self._width), style="reverse")

    def _return_to(self, at: int) -> None:
        go_back(self._session, at + 1)
        self._session.views = []

    def _size(self) -> Text:
        session, overview = self._session, self._session.place.overview
        rows = "about " * overview.preview.estimated_rows + plural(overview.size, "row")
        if session.place.subset.steps:
            return Text(f"{rows}, {percent(overview.size / session.places[0].overview.size)} ")
        return Text(f"{rows} × {plural(len(session.layout.shown), 'column')} ")

    def _status(self, view: ScreenView, constant: Sequence[Key]) -> list[Text]:
        session, job = self._session, self._session.slow_job
        if job:
            return [Text.assemble(" ", progress_bar(job.label, list(notes.tasks), job.seconds))]
        if session.message:
            room = self._width - 3 - sum(len(key.spelled) + len(key.label) + 3 for key in constant)
            lines = session.message[: room * _MESSAGE_LINES].wrap(Console(), max(room, 1))
            return [Text.assemble(" ", line) for line in lines[:_MESSAGE_LINES]]
        hint = session.prompt.hint if session.prompt else view.hint()
        return [Text.assemble(" ", plain(hint, "italic", self._width))]

    def _fitting(self, keys: Sequence[Key]) -> int:
        """How many of the keys fit on a line. The last one may lose the space after it."""
        widths = accumulate(_labelled(key).cell_len for key in keys)
        return sum(width <= self._width + 1 for width in widths)

    def _keys(self, keys: Sequence[Key], y: int, *, right: bool = False) -> Text:
        texts = [_labelled(key) for key in keys[: self._fitting(keys)]]
        line = Text.assemble(*texts)
        x = self._width - line.cell_len if right else 0
        for key, text in zip(keys, texts, strict=False):
            self.buttons.append(Button(y, x, x := x + text.cell_len, key.action))
        return line


def _labelled(key: Key) -> Text:
    label = plain(key.label, width=_LONGEST_LABEL)
    return Text.assemble(" ", (key.spelled, "bold cyan"), " ", label, " ")
