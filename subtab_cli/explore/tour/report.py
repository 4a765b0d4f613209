"""From a walk to its result: words, conditions and exact counts."""

from dataclasses import replace
from functools import cached_property

from subtab_cli.arrays import Floats
from subtab_cli.explore.conditions import outer_conditions
from subtab_cli.explore.tour.contrast import contrasts, echoes
from subtab_cli.explore.tour.counting import Groups, count_segments
from subtab_cli.explore.tour.episode import Walk
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.result import Segment, Tour, TourStep, Truth
from subtab_cli.explore.tour.space import Space
from subtab_cli.notes import working
from subtab_cli.table.table import Table


class Reporter:
    """It counts each segment once. `where` is the user's own condition on the table."""

    def __init__(self, table: Table, space: Space, truth: str | None, where: str | None) -> None:
        self.table, self.space = table, space
        self._groups = None if truth is None else Groups.of(table.with_inferred_types(), truth)
        self._outer = outer_conditions(where)
        self._known: dict[Description, Segment] = {}

    @cached_property
    def _echoes(self) -> Floats:
        return echoes(self.space)

    def tour(self, walk: Walk) -> Tour:
        self._count([each for step in walk.steps for each in step.summary.segments])
        names, groups = self.space.items.names, self._groups
        seen: set[bytes] = set()
        found: dict[str, None] = {}
        steps = []
        for number, step in enumerate(walk.steps, 1):
            summary = step.summary
            pairs = zip(summary.segments, summary.keys, strict=True)
            sets = tuple(replace(self._known[each], new=key not in seen) for each, key in pairs)
            seen.update(summary.keys)
            found |= dict.fromkeys(each.group for each in sets if each.group is not None)
            origin = None if step.place is None else step.place + 1
            attribute = None if step.column is None else names[step.column]
            measures = summary.uniformity, summary.diversity, step.novelty, summary.fullness
            figures = step.utility, *measures, len(found) if groups else None
            steps.append(TourStep(number, step.operator, origin, attribute, *figures, sets))
        return Tour(
            self.table.name,
            self.table.size,
            self.space.size if names else self.table.size,
            tuple(names),
            walk.settings.method,
            walk.settings.weights,
            tuple(steps),
            Truth(groups.column, len(groups.names), tuple(found)) if groups else None,
        )

    def _count(self, segments: list[Description]) -> None:
        items, groups = self.space.items, self._groups
        unknown = [each for each in dict.fromkeys(segments) if each not in self._known]
        with working("counting segments"):
            counted = count_segments(self.table, items, unknown, groups)
        for segment, counts in zip(unknown, counted, strict=True):
            self._known[segment] = Segment(
                tuple(items.phrases(segment)),
                tuple((items.names[items[at].column], items.label(at)) for at in segment),
                (*self._outer, *items.conditions(segment)),
                int(counts.sum()),
                contrasts(self.space, segment, self._echoes),
                new=True,
                group=groups.discovered(counts) if groups else None,
            )
