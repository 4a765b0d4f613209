"""The steps around a method: pick the eligible columns, run it, and build the `SubTable`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import Bins
from subtab_cli.columns.echoes import echoes
from subtab_cli.columns.idle import idle_columns
from subtab_cli.columns.roles import is_opaque, label_column
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.mining.items import Thresholds
from subtab_cli.options.subtable import LABEL_MODES
from subtab_cli.preview.highlights import highlights
from subtab_cli.preview.problem import Problem, Selection, sample_scorer, shuffled
from subtab_cli.preview.result import Mark, SubTable, rare_bins, shares
from subtab_cli.spelling import option
from subtab_cli.table.sampling.encoded import INVALID
from subtab_cli.table.scans.fetch import fetch
from subtab_cli.table.table import Table
from subtab_cli.words import plural

Method = Callable[[Problem], Selection]
#: Given a sub-table, returns a function from some of its column names to the terminal width that
#: they leave unused. That is negative if they do not fit.
Fits = Callable[[SubTable], Callable[[Sequence[str]], int]]

#: The largest k. The search's time and memory grow at least with its square.
MOST_ROWS = 1000
#: If fewer columns than this would fit the terminal, wide ones are replaced by narrow ones.
_FEW_COLUMNS = 4


class Previewer:
    """Makes sub-tables of one table. It holds what does not depend on their size or method."""

    def __init__(
        self, table: Table, bins: Bins, thresholds: Thresholds, alpha: float, label: str
    ) -> None:
        self.table, self.sample, self.targets = table, table.sample, thresholds.targets
        self.idle = idle_columns(table)
        self.order = shuffled(len(self.sample.rows), table.seed)
        self.coded = code_sample(self.sample, bins).take(self.order)
        on_sample = replace(thresholds, support=min(1, thresholds.share(table.size)))
        self.scorer = sample_scorer(self.coded, on_sample, self.idle, alpha)
        self.named_label = label not in LABEL_MODES
        self.label = table.position(label) if self.named_label else None
        if label == "auto":
            self.label = label_column(self.sample, self.idle)

    def preview(self, k: int, l: int, method: Method, fits: Fits | None = None) -> SubTable:
        problem = self.problem(k, l)
        result = self.present(self.choose(problem, method))
        if fits is None or self.fits_whole(k, l) or fits(result)(result.columns) >= 0:
            return result
        return self._narrowed(result, problem, method, fits)

    def _narrowed(self, result: SubTable, problem: Problem, method: Method, fits: Fits) -> SubTable:
        """Reduce a sub-table to its best columns that fit, plus any narrow ones that still do."""
        fixed, room = (*problem.beside, *problem.forced), fits(result)
        found = [at for at in self.table.positions(result.columns) if at not in fixed]

        def spare(*columns: int) -> int:
            return room([self.table.names[at] for at in (*fixed, *columns)])

        def fitting(wanted: list[int]) -> list[int]:
            kept: list[int] = []
            for at in wanted:
                kept += [at] if spare(*kept, at) >= 0 else []
            return kept or wanted[: not problem.forced]

        def among(free: list[int], count: int) -> Selection:
            """Run the method again on `count` of these columns, so that the rows suit them."""
            l = len(problem.forced) + count
            free = free if count == len(free) else self._eligible(problem.forced, free, l, True)
            return self.choose(replace(problem, l=l, free=tuple(free)), method)

        least = max(_FEW_COLUMNS - len(fixed), 1)
        pool, count = list(found), max(len(fitting(found)), least)
        while True:
            choice = among(pool, min(count, len(pool)))
            if fitting(best := [at for at in choice.columns if at not in fixed]) == best:
                break
            if count <= least and (widest := min(best, key=spare)) in pool:
                pool.remove(widest)
            else:
                count = min(count, len(pool)) - 1
        rest = [at for at in found if at not in best]
        if (kept := fitting(best + rest)) != best:
            choice = Selection(among(kept, len(kept)).rows, (*fixed, *kept))
        room = fits(result := self.present(choice))
        if (last := fitting(kept)) != kept:  # these rows have longer cells than the first
            result = self.present(Selection(choice.rows, (*fixed, *last)))
        return result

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
        if self.table.size and not self.fits_whole(k, l):
            free = self._eligible(forced, free, l - len(labels), needed=not forced + labels)
        # The label is not scored in the search, where it would favour rows with common names.
        if not (l := min(l - len(labels), len(forced) + len(free))):
            forced, labels, l = labels, [], 1
        k = min(k, self.coded.size)
        parts = (tuple(forced), tuple(free), self.table.seed, tuple(labels))
        return Problem(self.coded, self.scorer, k, l, *parts)

    def _eligible(
        self, forced: Sequence[int], others: list[int], l: int, needed: bool
    ) -> list[int]:
        """Those of `others` that the method may choose.

        Idle columns, counters and identifiers are left out, unless nothing else remains and a
        column is `needed`. A column that is strongly correlated with an earlier one makes strong
        rules but tells a reader nothing new, so it is kept only if fewer than l would remain.
        """
        active = [at for at in others if at not in self.idle]
        informative = [at for at in active if not is_opaque(self.sample.cells[at])]
        if not informative:
            return (active or others) if needed else []
        repeated = [at for at in echoes(self.sample, [*forced, *informative]) if at not in forced]
        spare = max(0, len(forced) + len(informative) - l)
        return [at for at in informative if at not in repeated[::-1][:spare]]

    def fits_whole(self, k: int, l: int) -> bool:
        return self.table.size <= k and len(self.table.columns) <= l

    def choose(self, problem: Problem, method: Method) -> Selection:
        """Run a method unless there is nothing to choose, and add the label column."""
        columns = (*problem.forced, *problem.free)
        if not problem.k or (problem.k, problem.l) == (self.coded.size, len(columns)):
            return Selection(tuple(range(problem.k)), problem.beside + columns[: problem.l])
        choice = method(problem)
        return Selection(choice.rows, problem.beside + choice.columns)

    def present(self, choice: Selection) -> SubTable:
        """Build the result. The label and targets come first, and rows are ordered by share."""
        sample, names = self.sample, self.table.names
        first = [at for at in dict.fromkeys([self.label, *self.targets]) if at in choice.columns]
        whole = len(choice.rows) == self.table.size
        if whole and len(choice.columns) == len(names):
            first = []
        columns = [at for at in first if at is not None]
        columns += sorted(set(choice.columns) - set(columns))
        rows, parts = self._arrange(choice.rows, columns, in_source_order=whole)
        positions = self.order[rows]
        score = self.scorer.score(self.coded.codes[:, rows], columns)
        return SubTable(
            records=fetch(sample.table.select(columns), sample.rows[positions].tolist()),
            marks=tuple(tuple(self._mark(row, at) for at in columns) for row in rows),
            shares=tuple(parts),
            highlights=highlights(self.coded, self.scorer.lattice, rows, columns),
            score=score,
            estimated=not (sample.whole and self.scorer.complete),
            total_rows=self.table.size,
            total_columns=len(names),
            sampled_rows=len(sample.rows),
            label=names[self.label] if self.label in columns and self.label is not None else None,
            targets=tuple(names[at] for at in self.targets),
            idle=tuple(idle for at, idle in self.idle.items() if at not in columns),
            omitted=tuple(
                name for at, name in enumerate(names) if at not in columns and at not in self.idle
            ),
        )

    def _mark(self, row: int, column: int) -> Mark:
        code = self.coded.codes[column, row]
        if (kind := self.coded.bins[column].bins[code].kind) in ("missing", "invalid"):
            return kind
        return "rare" if rare_bins(self.coded, column)[code] else ""

    def _arrange(
        self, rows: Sequence[int], columns: list[int], in_source_order: bool
    ) -> tuple[list[int], list[float]]:
        """The rows in the order to show them, and their shares."""
        described = [at for at in columns if at != self.label] or columns
        # Of identical rows, the first gets the whole share. Split up, it would look too small.
        first: dict[tuple[int, ...], int] = {}
        for row in sorted(rows, key=self.order.__getitem__):
            codes = tuple(self.sample.cells[at].codes[self.order[row]] for at in columns)
            first.setdefault((*codes, row) if INVALID in codes else codes, row)
        parts = shares(self.coded, list(first.values()), described, self.targets)
        share = dict.fromkeys(rows, 0.0) | dict(zip(first.values(), parts.tolist(), strict=True))

        def place(row: int) -> tuple[float, ...]:
            source = int(self.order[row])
            classes = (int(self.coded.codes[at, row]) for at in self.targets)
            return (source,) if in_source_order else (*classes, -share[row], source)

        ordered = sorted(rows, key=place)
        return ordered, [share[row] for row in ordered]
