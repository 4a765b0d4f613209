"""The input and the output of a method that chooses a sub-table."""

from collections.abc import Collection
from dataclasses import dataclass, field
from random import Random

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.mining.items import Thresholds, likely_items, sample_items
from subtab_cli.mining.lattice import Lattice
from subtab_cli.preview.distortion import strata
from subtab_cli.preview.score import Score, Scorer
from subtab_cli.table.table import Sample

#: The most items that a preview uses. Every pair is counted, so the cost grows with the square.
MOST_ITEMS = 4000
#: An estimate gives up rather than count more triples of items, which take about half a second.
_MOST_TRIPLES = 15_000_000


@dataclass(frozen=True)
class Selection:
    """Positions of rows in the problem's sample, and of columns."""

    rows: tuple[int, ...]
    columns: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Problem:
    """Choose `k` rows of `coded` and `l` columns: all that are `forced`, the rest from `free`.

    There are always enough of both. The rows are shuffled, so any prefix is a random sample.
    """

    coded: Coded
    scorer: Scorer
    k: int
    l: int
    forced: tuple[int, ...]
    free: tuple[int, ...]
    seed: int
    #: Row i of `coded` is row `order[i]` of `sample`.
    sample: Sample
    order: Ints
    #: Columns that are shown as well, such as the label, but do not affect the selection.
    beside: tuple[int, ...] = ()
    targets: tuple[int, ...] = ()
    #: The columns that the user asked for by name.
    named: frozenset[int] = frozenset()
    #: Columns of dates that are not `free`, as they echo another. The default method may show them.
    dates: tuple[int, ...] = ()
    #: The column and the bin of each target's value that the user named.
    wanted: tuple[tuple[int, int], ...] = ()
    #: How many more columns were asked for than `l`, which counts only those worth choosing.
    spare: int = 0
    _strata: dict[int, Ints] = field(default_factory=dict)

    def strata(self, column: int) -> Ints:
        """Each row's stratum in a column, as `distortion` defines it."""
        if column not in self._strata:
            cells = self.sample.cells[column]
            self._strata[column] = strata(cells).code(cells)[self.order]
        return self._strata[column]

    def score(self, choice: Selection) -> Score:
        return self.scorer.score(self.coded.codes[:, list(choice.rows)], choice.columns)


def shuffled(size: int, seed: int) -> Ints:
    """A seeded order of rows. NumPy's own generators take longer to import than this to run."""
    return np.frombuffer(Random(seed).randbytes(8 * size), np.uint64).argsort()


def sample_scorer(
    coded: Coded,
    thresholds: Thresholds,
    idle: Collection[int],
    alpha: float,
    *,
    rough: bool = False,
) -> Scorer:
    """A scorer that estimates from a sample, using at most the `MOST_ITEMS` commonest items.

    A `rough` one uses half as many, for a quarter of the time and memory.
    """
    most = MOST_ITEMS // 2 if rough else MOST_ITEMS
    likely = likely_items(coded, coded.size, thresholds, idle)
    kept = likely[:most] + [i for i in likely[most:] if i[0] in thresholds.targets]
    scorer = Scorer(
        Lattice(sample_items(coded, kept), thresholds, _MOST_TRIPLES), alpha, exact=False
    )
    scorer.complete = len(kept) == len(likely)
    return scorer
