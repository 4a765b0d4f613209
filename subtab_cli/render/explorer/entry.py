"""An entry of a list on the explorer's screen."""

from collections.abc import Iterable
from dataclasses import dataclass

from rich.text import Text

from subtab_cli.api.explorer.steps import Step
from subtab_cli.render.text import wrapped


@dataclass(frozen=True)
class ListEntry:
    """The cursor stops at an entry that has a `step` to its rows, or that has a `name`."""

    lines: list[Text]
    step: Step | None = None
    #: A step to the rows that go against the entry, such as those that break a rule.
    opposite: Step | None = None
    #: The column, or the number in a result, that the entry is about.
    name: str | int | None = None

    @property
    def can_be_picked(self) -> bool:
        return self.step is not None or self.name is not None


def remark(sentence: str, style: str, width: int) -> ListEntry:
    return ListEntry(list(wrapped(sentence, style, width)))


def remarks(sentences: Iterable[str], width: int) -> list[ListEntry]:
    """The small print under a list."""
    said = [remark(each, "dim", width) for each in sentences if each]
    return [BLANK, *said] if said else []


BLANK = ListEntry([Text()])
