"""The order of the columns, and which are pinned, hidden and under the cursor."""

from subtab_cli.api.explorer.overview import Overview
from subtab_cli.errors import UsageError
from subtab_cli.tui.view import clamped


class ColumnLayout:
    """It stays the same along a trail, so that a column is where the user left it."""

    def __init__(self, first: Overview) -> None:
        """If a preview leaves columns out, those that it chose come first."""
        preview = first.preview
        chosen = preview.preferred if len(preview.columns) < len(first.columns) else ()
        self._order = list(dict.fromkeys([*chosen, *first.columns]))
        self.pinned: list[str] = []
        self.hidden: tuple[str, ...] = ()
        self.current = self._order[0]

    @property
    def every(self) -> list[str]:
        return list(dict.fromkeys([*self.pinned, *self._order]))

    @property
    def shown(self) -> list[str]:
        return [name for name in self.every if name not in self.hidden]

    def move(self, step: int) -> None:
        shown = self.shown
        self.current = shown[clamped(shown.index(self.current) + step, len(shown))]

    def go_to(self, name: str) -> None:
        self.hidden = tuple(each for each in self.hidden if each != name)
        self.current = name

    def toggle_pinned(self, name: str) -> None:
        if name in self.pinned:
            self.pinned.remove(name)
        else:
            self.pinned.append(name)

    def toggle_hidden(self, name: str) -> None:
        if name in self.hidden:
            self.hidden = tuple(each for each in self.hidden if each != name)
            return
        if self.shown == [name]:
            raise UsageError("the last column cannot be hidden")
        if name == self.current:
            self.move(-1 if name == self.shown[-1] else 1)
        self.hidden = (*self.hidden, name)
