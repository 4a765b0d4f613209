"""The keys of a view, with what each does."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import get_args

from rich.text import Text

from subtab_cli.render.explorer.lines import fitted
from subtab_cli.tui.reader import Reader
from subtab_cli.tui.view import Group, Key

#: The widths of a key's name, and of a whole column of help. Two of those fit in 80.
_NAME, _COLUMN = 7, 39
_MOVING = [
    ("arrows", "move; also h j k l"),
    ("PgDn", "a page; Home and End go far"),
    ("mouse", "click, click again, scroll"),
]
_ALWAYS = [("Esc", "cancel the work, or go back"), ("q", "quit")]


class Help(Reader):
    title = "help"

    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__()
        self._described = keys

    def content(self, width: int) -> list[Text]:
        first, *others = map(self._section, get_args(Group))
        rest = [line for section in others for line in section]
        if width < 2 * _COLUMN:
            return [*first, *rest]
        pairs = zip_longest(first, rest, fillvalue=Text())
        return [Text.assemble(fitted(left, _COLUMN), right) for left, right in pairs]

    def _section(self, group: Group) -> list[Text]:
        told = [
            (key.spelled, key.help) for key in self._described if key.group == group and key.help
        ]
        told = _MOVING * (group == "Move") + told + _ALWAYS * (group == "Leave")
        lines = [Text.assemble((name.ljust(_NAME), "bold cyan"), what) for name, what in told]
        return [Text(group, "bold underline"), *lines] if lines else []
