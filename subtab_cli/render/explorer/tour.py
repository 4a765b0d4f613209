"""The last step of a tour, as entries that lead to their rows."""

from collections.abc import Iterator

from subtab_cli.api.explorer.steps import Step
from subtab_cli.explore.tour.pipeline import ActionFilter
from subtab_cli.options.summarize import DISTRIB, FACET, NEIGHBORS, SUPERSET
from subtab_cli.render.explorer.entry import BLANK, ListEntry, remark, remarks
from subtab_cli.render.summarize import TourView

#: What each operator does to a segment, in a word that needs no manual.
VERBS = {FACET: "split", SUPERSET: "widen", DISTRIB: "find others like", NEIGHBORS: "look beside"}


class TourEntries(TourView):
    def entries(self, width: int) -> Iterator[ListEntry]:
        step = self.tour.steps[-1]
        yield remark(f"Step {step.number}: {self._title(step)}", "bold", width)
        if step.sets:
            yield from (remark(self._key(step), "dim", width), BLANK)
        for place, pair in enumerate(zip(step.sets, self._columns(step), strict=True), 1):
            lines = list(self._segment_lines(step, place, *pair, width))
            yield ListEntry(lines, Step(pair[0].description, pair[0].where), name=place)
        yield from remarks([self._remainder(step), self._sampling()], width)


def action_words(action: ActionFilter) -> str:
    """
    >>> action_words(ActionFilter(3, "by-facet", "origin"))
    'split segment 3 by origin'
    """
    subject = f"segment {action.segment}" if action.segment else "all rows"
    return f"{VERBS[str(action.operator)]} {subject}" + f" by {action.attribute}" * bool(
        action.attribute
    )
