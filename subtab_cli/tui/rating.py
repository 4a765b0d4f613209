"""Rounds of patterns to like or dislike."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from subtab_cli.api.explorer.script import Call
from subtab_cli.render.explorer.entry import ListEntry
from subtab_cli.tui.question import Question
from subtab_cli.tui.view import Key

if TYPE_CHECKING:
    from subtab_cli.api.explorer.guides import Rating


class PatternsQuestion(Question["Rating"]):
    name, activity = "patterns", "Finding patterns"

    def find(self) -> "Rating":
        from subtab_cli.api.explorer.guides import Rating

        return Rating.start(self.subset.opened, self.options, self.target)

    def show(self, answer: "Rating") -> None:
        super().show(answer)
        #: Whether each marked position is liked, in the order of marking.
        self._marks: dict[int, bool] = {}

    def answer_entries(self, width: int) -> Iterable[ListEntry]:
        from subtab_cli.render.explorer.answers import pattern_entries

        return pattern_entries(self.answer.round, *self._verdicts(), width)

    def calls(self) -> Sequence[Call]:
        return self.answer.calls

    def bindings(self) -> list[Key]:
        return [
            *super().bindings(),
            Key("+ =", partial(self._mark, liked=True), "like", "like it; the best first", "Drill"),
            Key("-", partial(self._mark, liked=False), "dislike", "dislike it", "Drill"),
            Key("n space", self._next, "next round", "learn, and show other patterns", "Ask"),
            self.target_key(),
        ]

    def _verdicts(self) -> tuple[list[int], list[int]]:
        liked = [at for at, is_liked in self._marks.items() if is_liked]
        return liked, [at for at in self._marks if at not in liked]

    def _mark(self, *, liked: bool) -> None:
        """The same key again takes the mark away."""
        if self._marks.pop(self.cursor + 1, None) != liked and self.current:
            self._marks[self.cursor + 1] = liked
        self.changed()

    def _next(self) -> None:
        self.advance(partial(self.answer.rated, *self._verdicts()))
