"""A check that two columns still go together, which fails when one of them is out of line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.quality.checks.check import Batch, Measure
from subtab_cli.quality.checks.sample_checks import SampleCheck
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.violations import Rows

#: A column is cut into at most this many classes, so that a few hundred rows fill a cross table.
_CLASSES = 8
#: With fewer rows than this, a strength is too noisy to test.
_FEWEST_ROWS = 50


@dataclass(frozen=True, kw_only=True)
class GoesWith(SampleCheck):
    """The association with an `other` column, as Cramér's V, must be at least `min`.

    The classes come from the batch itself, so the values of both columns may drift.
    """

    key = "goes_with"
    other: str
    min: float

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.columns, self.other)

    def expected(self) -> str:
        return f"an association with {self.other} of at least {self.min:g}"

    def measure(self, batch: Batch, row_sets: Sequence[Rows], counts: Sequence[int]) -> Measure:
        cells = self.cells(batch)
        found = cramers_v(*(classes_of(cells[name]) for name in self.reads))
        if found is None:
            return Measure(0.0, "too little variation to tell")
        return Measure(float(found < self.min), f"an association of {found:.2f}")


def classes_of(cells: EncodedColumn) -> Ints:
    """Each row's class: a run of values with about an equal share of the rows, or -1 for none."""
    middles = (cells.counts.cumsum() - cells.counts / 2) / max(int(cells.counts.sum()), 1)
    return np.append((middles * _CLASSES).astype(int), [-1, -1])[cells.codes]


def cramers_v(first: Ints, second: Ints) -> float | None:
    """Cramér's V less its bias, from 0 to 1. None if either has one class, or rows are few."""
    pairs = (first * _CLASSES + second)[(first >= 0) & (second >= 0)]
    table = np.bincount(pairs, minlength=_CLASSES**2).reshape(_CLASSES, _CLASSES)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if len(pairs) < _FEWEST_ROWS or min(table.shape) < 2:
        return None
    rows, columns = table.shape
    phi_squared = (table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1
    bias = (rows - 1) * (columns - 1) / (len(pairs) - 1)
    return float(np.sqrt(max(phi_squared - bias, 0) / (min(rows, columns) - 1)))
