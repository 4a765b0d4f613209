"""The steps around a method: pick the eligible columns, run it, and build the `SubTable`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.echoes import echoes
from subtab_cli.columns.idle import idle_columns
from subtab_cli.columns.roles import is_opaque, label_column
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.options.subtable import LABEL_MODES
from subtab_cli.preview.column_ranking import ranked_columns
from subtab_cli.preview.highlights import highlights
from subtab_cli.preview.miniature import miniature
from subtab_cli.preview.problem import Problem, Selection, sample_scorer, shuffled
from subtab_cli.preview.result import Mark, SubTable, rare_bins, shares
from subtab_cli.preview.shapes import ColumnShape, has_exact_ranges, shapes_of
from subtab_cli.preview.targets import TargetCounts
from subtab_cli.preview.unusual import unusual
from subtab_cli.spelling import option
from subtab_cli.table.sampling.encoded import INVALID
from subtab_cli.table.scans.fetch import Records, fetch
from subtab_cli.table.table import Table
from subtab_cli.words import plural

Method = Callable[[Problem], Selection]
#: Given rows whose columns are in order of preference, and the columns' shapes by name, returns
#: the names of the columns that there is room for.
Fits = Callable[[Records, Mapping[str, ColumnShape]], list[str]]
#: The largest k. The search's time and memory grow at least with its square.
MOST_ROWS = 1000
#: No screen holds more columns than this, so no more are measured.
_MOST_FITTED = 100


class Previewer:
    """Makes sub-tables of one table. It holds what does not depend on their size or method."""

    def __init__(
        self,
        table: Table,
        bins: Bins,
        thresholds: Thresholds,
        alpha: float,
        label: str,
        classes: tuple[TargetCounts, ...] = (),
    ) -> None:
        self.table, self.sample, self.targets = table, table.sample, thresholds.targets
        self.classes = classes
        self._cells: dict[tuple[int, int], str | None] = {}
        self.idle = idle_columns(table)
        self.named = frozenset(at for at, name in enumerate(table.names) if name in table.named)
        self.order = shuffled(len(self.sample.rows), table.seed)
        self.coded = code_sample(self.sample, bins).take(self.order)
        on_sample = replace(thresholds, support=min(1, thresholds.share(table.size)))
        rough = bool(table.unexamined)
        self.scorer = sample_scorer(self.coded, on_sample, self.idle, alpha, rough=rough)
        self.named_label = label not in LABEL_MODES
        self.label = table.position(label) if self.named_label else None
        if label == "auto":
            self.label = label_column(self.sample, self.idle)

    @cached_property
    def shapes(self) -> tuple[ColumnShape, ...]:
        return shapes_of(self.table)

    def preview(self, k: int, l: int, method: Method, fits: Fits | None = None) -> SubTable:
        """With `fits`, the default method shows all the columns that fit, and others at most l."""
        if fits is None or not self.table.size:
            return self.present(self.choose(self.problem(k, l), method))
        if method in (miniature, head_and_spread):
            problem = self.problem(k, max(len(self.table.columns), len(self.targets) + 2))
            draft = Selection(tuple(range(problem.k)), self._all_by_preference(problem))
        else:
            problem = self.problem(k, l)
            draft = self.choose(problem, method)
        columns = self._fitting(draft, fits)
        if columns == draft.columns and method not in (miniature, head_and_spread):
            return self.present(draft)
        rows = self.choose(_with_columns(problem, columns), method).rows
        # These rows may have longer cells than the draft's, or shorter ones.
        more = [at for at in draft.columns if at not in columns]
        return self.present(
            Selection(rows, self._fitting(Selection(rows, (*columns, *more)), fits))
        )

    def transposed(self, k: int, l: int, method: Method) -> SubTable:
        """Every column, in rows that a method chooses for its best l columns."""
        rows = self.choose(self.problem(k, l), method).rows
        every = Selection(rows, tuple(range(len(self.table.columns))))
        return replace(self.present(every), transposed=True)

    def _all_by_preference(self, problem: Problem) -> tuple[int, ...]:
        """The label, the columns that the default method prefers, identifiers, and idle columns."""
        ranked = dict.fromkeys([*problem.beside, *ranked_columns(problem)])
        rest = [at for at in range(len(self.table.columns)) if at not in ranked]
        return (*ranked, *sorted(rest, key=lambda at: at in self.idle))[:_MOST_FITTED]

    def _fitting(self, draft: Selection, fits: Fits) -> tuple[int, ...]:
        """The draft's columns that fit. Idle ones get a slot only if every column has one."""
        names = self.table.names
        shapes = {names[at]: self.shapes[at] for at in draft.columns}
        kept = set(fits(self._records(draft.rows, draft.columns), shapes))
        columns = [at for at in draft.columns if names[at] in kept]
        if len(columns) < len(names):
            asked = {*self.named, *self.targets, self.label}
            columns = [at for at in columns if at not in self.idle or at in asked] or columns
        return tuple(columns)

    def problem(self, k: int, l: int) -> Problem:
        """The selection problem for a sub-table of at most k rows and l columns."""
        if min(k, self.table.size) > MOST_ROWS:
            raise LimitError(f"a sub-table has at most {MOST_ROWS:,} rows; lower {option('k')}")
        forced, labels = list(self.targets), []
        has_room = self.named_label or l > len(forced) + 1
        if self.label is not None and self.label not in forced and has_room:
            labels = [self.label]
        if len(forced) + len(labels) > l:
            wanted = plural(len(forced), "target") + (" and a label" if labels else "")
            raise UsageError(f"{plural(l, 'column')} cannot hold {wanted}; raise {option('l')}")
        free = [at for at in range(len(self.table.columns)) if at not in forced + labels]
        if self.table.size > k or (self.table.size and len(self.table.columns) > l):
            free = self._eligible(forced, free, l - len(labels), needed=not forced + labels)
        # The label is not scored in the search, where it would favour rows with common names.
        room = l - len(labels)
        if not (l := min(room, len(forced) + len(free))):
            forced, labels, l = labels, [], 1
        return Problem(
            self.coded,
            self.scorer,
            min(k, self.coded.size),
            l,
            forced=tuple(forced),
            free=tuple(free),
            seed=self.table.seed,
            sample=self.sample,
            order=self.order,
            beside=tuple(labels),
            targets=self.targets,
            named=self.named,
            spare=max(room - l, 0),
            dates=tuple(
                at
                for at, column in enumerate(self.sample.table.columns)
                if column.kind.temporal and at not in (*forced, *labels, *free, *self.idle)
            ),
            wanted=tuple(
                (self.table.position(each.bins.column.name), each.wanted)
                for each in self.classes
                if each.wanted is not None
            ),
        )

    def _eligible(
        self, forced: Sequence[int], others: list[int], l: int, needed: bool
    ) -> list[int]:
        """Those of `others` that the method may choose. A column that the user named always is.

        Idle columns, counters and identifiers are left out, unless nothing else remains and a
        column is `needed`. A column that is strongly correlated with an earlier one makes strong
        rules but tells a reader nothing new, so it is kept only if fewer than l would remain.
        """
        active = [at for at in others if at not in self.idle or at in self.named]
        informative = [
            at for at in active if at in self.named or not is_opaque(self.sample.cells[at])
        ]
        if not informative:
            return (active or others) if needed else []
        if not (spare := max(0, len(forced) + len(informative) - l)):
            return informative
        repeated = echoes(self.sample, [*forced, *informative])
        dropped = [at for at in repeated if at not in forced and at not in self.named][-spare:]
        return [at for at in informative if at not in dropped]

    def choose(self, problem: Problem, method: Method) -> Selection:
        """Run a method unless there is nothing to choose, and add the label column."""
        columns = (*problem.forced, *problem.free)
        if not problem.k or (problem.k, problem.l) == (self.coded.size, len(columns)):
            return Selection(tuple(range(problem.k)), problem.beside + columns[: problem.l])
        choice = method(problem)
        return Selection(choice.rows, problem.beside + choice.columns)

    def present(self, choice: Selection) -> SubTable:
        """Build the result, in the source's order. If any are hidden, label and targets lead."""
        sample, names, unexamined = self.sample, self.table.names, self.table.unexamined
        leading = [] if len(choice.columns) == len(names) else [self.label, *self.targets]
        columns = [at for at in dict.fromkeys(leading) if at is not None and at in choice.columns]
        columns += sorted(set(choice.columns) - set(columns))
        rows = sorted(choice.rows, key=self.order.__getitem__)
        hidden = [at for at in range(len(names)) if at not in set(columns)]
        return SubTable(
            records=self._records(rows, columns),
            marks=tuple(tuple(self._mark(row, at) for at in columns) for row in rows),
            shares=self._shares(rows, columns),
            highlights=highlights(self.coded, self.scorer.lattice, rows, columns),
            score=self.scorer.score(self.coded.codes[:, rows], columns),
            estimated=bool(unexamined) or not (sample.whole and self.scorer.complete),
            total_rows=self.table.size,
            total_columns=len(names) + len(unexamined),
            sampled_rows=len(sample.rows),
            label=names[self.label] if self.label in columns and self.label is not None else None,
            targets=tuple(names[at] for at in self.targets),
            idle=tuple(self.idle[at] for at in hidden if at in self.idle),
            omitted=(*(names[at] for at in hidden if at not in self.idle), *unexamined),
            unexamined=unexamined,
            name=self.table.name,
            shapes=self.shapes,
            exact_ranges=has_exact_ranges(self.table),
            unusual=unusual(sample, self.shapes, columns, {*self.idle, *self._class_columns()}),
            classes=self.classes,
            partly_read=self.table.partly_read or self.table.estimated,
            preferred=tuple(names[at] for at in choice.columns),
            estimated_rows=self.table.estimated,
        )

    def _class_columns(self) -> list[int]:
        """The targets whose classes the preview lists, rare ones included."""
        return [at for at in self.targets if not self.coded.bins[at].ranged]

    def _records(self, rows: Sequence[int], columns: Sequence[int]) -> Records:
        """The cells of some rows. Fitting has mostly fetched them already."""
        numbers = self.sample.rows[self.order[list(rows)]].tolist()
        if any((row, at) not in self._cells for row in numbers for at in columns):
            fetched = fetch(self.sample.table.select(columns), numbers)
            for row, cells in zip(fetched.rows, fetched.cells, strict=True):
                self._cells.update(zip(((row, at) for at in columns), cells, strict=True))
        return Records(
            tuple(self.sample.table.columns[at] for at in columns),
            tuple(tuple(self._cells[row, at] for at in columns) for row in numbers),
            tuple(numbers),
        )

    def _mark(self, row: int, column: int) -> Mark:
        code = self.coded.codes[column, row]
        if (kind := self.coded.bins[column].bins[code].kind) in ("missing", "invalid"):
            return kind
        return "rare" if rare_bins(self.coded, column)[code] else ""

    def _shares(self, rows: Sequence[int], columns: list[int]) -> tuple[float, ...]:
        described = [at for at in columns if at != self.label] or columns
        # Of identical rows, the first gets the whole share. Split up, it would look too small.
        first: dict[tuple[int, ...], int] = {}
        for row in rows:
            codes = tuple(self.sample.cells[at].codes[self.order[row]] for at in columns)
            first.setdefault((*codes, row) if INVALID in codes else codes, row)
        parts = shares(self.coded, list(first.values()), described, self.targets)
        share = dict(zip(first.values(), parts.tolist(), strict=True))
        return tuple(share.get(row, 0.0) for row in rows)


def head_rows(k: int) -> int:
    """How many of the k rows of a sorted result are its first ones."""
    return (k + 1) // 2


def head_and_spread(problem: Problem) -> Selection:
    """For a sorted result: its first rows, then evenly spaced ones down to its last.

    The sample must hold the table's first and last rows.
    """
    in_order, head = problem.order.argsort().tolist(), head_rows(problem.k)
    rest, spread = len(in_order) - head, problem.k - head
    later = (head - 1 + rest * step // spread for step in range(1, spread + 1))
    rows = (in_order[at] for at in (*range(head), *later))
    return Selection(tuple(rows), tuple(ranked_columns(problem)[: problem.l]))


def _with_columns(problem: Problem, columns: Sequence[int]) -> Problem:
    """The problem of choosing rows for these columns. Only eligible ones affect the choice."""
    forced = tuple(at for at in problem.forced if at in columns)
    free = tuple(at for at in problem.free if at in columns)
    if not forced + free:
        forced = tuple(columns[:1])
    return replace(problem, l=len(forced + free), forced=forced, free=free, beside=(), dates=())
