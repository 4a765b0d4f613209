"""Which charts go together on the report's pages, and the counts that link them.

A board is the charts of one page. For each two of them, a data cube counts the rows by all their
axes at once. From the cubes, the page can show a selection in one chart in all the others
(brushing and linking) without holding any rows.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from subtab_cli import notes
from subtab_cli.arrays import Ints
from subtab_cli.binning.transforms import CYCLES
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.causes import Related
from subtab_cli.quality.charts.axes import Axis, ColumnAxes
from subtab_cli.quality.charts.codes import as_drawn
from subtab_cli.quality.profiler import Profiler
from subtab_cli.quality.results import Finding, Profile
from subtab_cli.table.scans.crosstabs import Cube, count_cubes

#: How many columns the overview draws, and how many findings and columns get linked charts.
#: They bound the time of the scan.
OVERVIEW_COLUMNS = 24
LINKED_FINDINGS = 40
LINKED_COLUMNS = 60
#: The most cells in all cubes together. Each adds up to about a byte to the page.
MOST_CELLS = 2_500_000
#: The most values that get a panel each in small multiples.
_PANELS = 6
#: How many of a finding's own columns are drawn.
_OWN = 3
#: The columns of this many findings, the worst, come first on the overview.
_LEADING_FINDINGS = 8
#: A map needs this many distinct places, and none with this share of the rows.
_LEAST_PLACES, _DOMINANT_SHARE = 4, 0.95


@dataclass(frozen=True)
class ChartSpec:
    """A chart of one or two `axes`, by their positions.

    `reason` says why it is on its board: it shows the board's `own` column, a column that predicts
    the flagged rows (`anomaly`) or the own column's `values`, or a `pair` of columns. A predicting
    column has its mutual-information `distance`.
    """

    chart: Literal["single", "scatter", "multiples", "map"]
    axes: tuple[int, ...]
    reason: Literal["own", "anomaly", "values", "pair"] = "own"
    distance: float | None = None


Board = tuple[ChartSpec, ...]


@dataclass(frozen=True)
class Boards:
    """A board for the table, one for each column, and one for each of the first findings.

    A cube's `within` is the position of a finding.
    """

    axes: tuple[Axis, ...]
    overview: Board
    columns: tuple[Board, ...]
    findings: tuple[Board, ...]
    cubes: Mapping[Cube, Ints]


def boards_of(profiler: Profiler, profile: Profile) -> Boards:
    """Choose the charts from the sample, and count their cubes on all rows."""
    if not profile.rows:
        return Boards((), (), ((),) * len(profile.columns), (), {})
    planner = _Planner(profiler, profile)
    flagged = profile.findings[:LINKED_FINDINGS]
    with notes.working("Drawing the report"):
        ranked = planner.ranked()
        overview = planner.admit(planner.overview(ranked[:OVERVIEW_COLUMNS]))
        findings = [planner.admit(planner.finding(one), at) for at, one in enumerate(flagged)]
        linked = {name: planner.admit(planner.column(name)) for name in ranked[:LINKED_COLUMNS]}
        names = profiler.table.names
        columns = [linked.get(name) or planner.admit([planner.single(name)]) for name in names]
        axes, cubes = tuple(planner.axes), list(planner.cubes)
        conditions = [one.where for one in flagged]
        counts = count_cubes(profiler.table, [axis.coding for axis in axes], conditions, cubes)
    counted = dict(zip(cubes, counts, strict=True))
    return Boards(axes, overview, tuple(columns), tuple(findings), counted)


class _Planner:
    """Proposes charts, and collects the axes and the cubes (with their sizes) that they need."""

    def __init__(self, profiler: Profiler, profile: Profile):
        self.axes: list[Axis] = []
        self.cubes: dict[Cube, int] = {}
        self._profile = profile
        self._relations = profiler.relations
        self._columns = {
            own.name: ColumnAxes(
                as_drawn(own, profiler.table.sample), cells, profiler.types[own.name]
            )
            for own, cells in zip(profile.columns, profiler.table.sample.cells, strict=True)
        }
        self._usual = cache(lambda name: self._columns[name].usual())
        self._related = cache(self._related_to)
        self._positions: dict[Axis, int] = {}

    def admit(self, views: Iterable[ChartSpec], finding: int | None = None) -> Board:
        """A board of these charts, without repeats or those whose cubes would pass `MOST_CELLS`."""
        board: list[ChartSpec] = []
        spent = sum(self.cubes.values())
        for view in views:
            if any(set(view.axes) == set(other.axes) for other in board):
                continue
            wanted = [_cube(view, other) for other in (*board, view)]
            wanted += [] if finding is None else [_cube(view, view, finding)]
            fresh = {cube: self._cells(cube) for cube in wanted if cube not in self.cubes}
            if not board or spent + sum(fresh.values()) <= MOST_CELLS:
                board.append(view)
                self.cubes |= fresh
                spent += sum(fresh.values())
        return tuple(board)

    def ranked(self) -> list[str]:
        """The columns, those most worth a chart first."""
        named = [
            name for one in self._profile.findings[:_LEADING_FINDINGS] for name in one.columns[:2]
        ]

        def rank(name: str) -> tuple[bool, bool, bool]:
            own = self._columns[name]
            plain = role_of(own.cells) is Role.PLAIN
            return own.profile.summary.distinct < 2, not plain, name not in named

        return sorted(self._columns, key=rank)

    def overview(self, names: Sequence[str]) -> Iterator[ChartSpec]:
        maps = (view for name in names if self._worth_a_map(name) for view in self._maps(name))
        yield from sorted(maps, key=lambda view: -len(view.axes))[:1]
        yield from (self.single(name) for name in self._columns if name in names)

    def column(self, name: str) -> Iterator[ChartSpec]:
        yield self.single(name)
        yield from self._related_charts(name, (), self._related(name))

    def finding(self, finding: Finding) -> Iterator[ChartSpec]:
        own = finding.columns[:_OWN] or self.ranked()[:_OWN]
        yield from map(self.single, own)
        # Rows that lack a value would not appear in charts about the column's values.
        gap = finding.kind in ("missing", "empty-column") or not finding.columns
        values = () if gap and finding.related else self._related(own[0])
        yield from self._related_charts(own[0], finding.related, values, own[1:], paired=not gap)

    def single(self, name: str) -> ChartSpec:
        return ChartSpec("single", (self._at(self._usual(name)),))

    def _related_charts(
        self,
        name: str,
        anomaly: Sequence[Related],
        values: Sequence[Related],
        partners: Sequence[str] = (),
        paired: bool = True,
    ) -> Iterator[ChartSpec]:
        """Charts of the related columns, then a map or, if `paired`, charts of two columns."""
        for each in anomaly:
            yield ChartSpec("single", (self._at(self._grouped(each)),), "anomaly", each.distance)
        for each in values:
            yield ChartSpec("single", (self._at(self._grouped(each)),), "values", each.distance)
        others = [*partners, *(each.column for each in (*anomaly, *values))]
        if maps := [view for each in (name, *others) for view in self._maps(each)]:
            yield maps[0]
        elif paired:
            pairs = [view for other in others if (view := self._pair(name, other))]
            yield from {view.chart: view for view in reversed(pairs)}.values()

    def _related_to(self, name: str) -> tuple[Related, ...]:
        own = [at for at, each in enumerate(self._relations.groupings) if each.column.name == name]
        even = [at for at in own if self._relations.groupings[at].name == "quantile"]
        return self._relations.to_values((even or own)[0])

    def _grouped(self, related: Related) -> Axis:
        own = self._columns[related.column]
        if related.grouping in CYCLES and own.cells.column.kind.temporal:
            return own.cycle(related.grouping)
        return self._usual(related.column)

    def _pair(self, name: str, other: str) -> ChartSpec | None:
        """A scatter plot of two ordered columns, or small multiples if one has few bins."""
        both = map(self._usual, (other, name))
        first, second = sorted(both, key=lambda axis: (not axis.ordered, axis.shape != "moments"))
        if not first.ordered or min(len(first.marks), len(second.marks)) < 2:
            return None
        if not second.ordered:
            second = self._columns[second.column].names(_PANELS)
        elif min(len(first.marks), len(second.marks)) > _PANELS:
            return ChartSpec("scatter", (self._at(first), self._at(second)), "pair")
        else:
            second, first = sorted((first, second), key=lambda axis: len(axis.marks))
        return ChartSpec("multiples", (self._at(first), self._at(second)), "pair")

    def _maps(self, name: str) -> Iterator[ChartSpec]:
        own = self._columns[name]
        if own.profile.type in ("longitude", "latitude"):
            east, north = self._of_type("longitude"), self._of_type("latitude")
            # The first longitude belongs to the first latitude, and so on.
            for pair in zip(east, north, strict=False):
                if name in pair and any(map(self._worth_a_map, pair)):
                    x, y = (self._columns[each] for each in pair)
                    yield ChartSpec("map", (self._at(x.degrees(y)), self._at(y.degrees(x))), "pair")
        elif self._worth_a_map(name) and (axis := own.places()):
            yield ChartSpec("map", (self._at(axis),), "pair")

    def _of_type(self, type_: str) -> list[str]:
        columns = self._profile.columns
        return [own.name for own in columns if own.type == type_ and own.summary.spread]

    def _worth_a_map(self, name: str) -> bool:
        summary = self._columns[name].profile.summary
        dominated = any(n >= _DOMINANT_SHARE * summary.valid for _, n in summary.top)
        return summary.distinct >= _LEAST_PLACES and not dominated

    def _at(self, axis: Axis) -> int:
        """The position of an axis, which is added if it is new."""
        if axis not in self._positions:
            self._positions[axis] = len(self.axes)
            self.axes.append(axis)
        return self._positions[axis]

    def _cells(self, cube: Cube) -> int:
        return math.prod(self.axes[axis].coding.size for axis in cube.axes)


def _cube(one: ChartSpec, other: ChartSpec, within: int | None = None) -> Cube:
    return Cube(tuple(sorted({*one.axes, *other.axes})), within)
