"""The map of segments, and the tour that goes on from it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from subtab_cli.api.explorer.script import Call
from subtab_cli.errors import UsageError
from subtab_cli.options.summarize import DISTRIB, FACET, NEIGHBORS, SUPERSET
from subtab_cli.render.explorer.entry import ListEntry
from subtab_cli.tui.question import Question
from subtab_cli.tui.session import Prompt
from subtab_cli.tui.view import Key

if TYPE_CHECKING:
    from subtab_cli.api.explorer.guides import Touring

#: Each operator's key, its label and its help.
_OPERATORS = {
    FACET: ("s", "split", "split the segment"),
    SUPERSET: ("w", "widen", "drop some of its conditions"),
    DISTRIB: ("a", "alike", "the same, for other values"),
    NEIGHBORS: ("b", "beside", "a bin down and a bin up"),
}


class MapQuestion(Question["Touring"]):
    name, activity = "map", "Mapping"

    def find(self) -> "Touring":
        from subtab_cli.api.explorer.guides import Touring

        return Touring.start(self.subset.opened, self.options, self.target)

    def answer_entries(self, width: int) -> Iterable[ListEntry]:
        from subtab_cli.render.explorer.tour import TourEntries

        return TourEntries(self.answer.tour).entries(width)

    def calls(self) -> Sequence[Call]:
        return self.answer.calls

    def bindings(self) -> list[Key]:
        operators = [
            Key(key, partial(self._apply, operator), label, help_, "Drill")
            for operator, (key, label, help_) in _OPERATORS.items()
        ]
        can_undo = self.answer.before is not None
        return [
            *super().bindings(),
            *operators,
            Key("S", self._ask_column, "split by…", "split it by a column you name", "Drill"),
            Key(
                "n space",
                lambda: self.advance(self.answer.step),
                "next step",
                "take the suggested step",
                "Ask",
            ),
            Key("u backspace", self._undo, "undo" * can_undo, "take a step back", "Ask"),
            self.target_key(),
        ]

    def hint(self) -> str:
        from subtab_cli.render.explorer.tour import action_words

        action = self.answer.suggestion
        return f"Suggested, with n: {action_words(action)}" if action else ""

    def _apply(self, operator: str, attribute: str | None = None) -> None:
        step = partial(self.answer.step, self.cursor + 1, operator, attribute)
        if self.current:
            self.advance(partial(_in_the_footers_words, step))

    def _ask_column(self) -> None:
        names, split = self.answer.tour.attributes, partial(self._apply, FACET)
        self.session.ask(Prompt("split by", split, "A column's name", words=names))

    def _undo(self) -> None:
        self.session.withdraw()
        if self.answer.before is not None:
            self.show(self.answer.before)


def _in_the_footers_words(step: Callable[[], "Touring"]) -> "Touring":
    """Take a step. Its error calls the operators what the keys call them."""
    try:
        return step()
    except UsageError as error:
        message = re.sub("|".join(_OPERATORS), lambda name: _OPERATORS[name[0]][1], str(error))
        raise UsageError(message) from error
