"""What learning passes around: what it knows of a column, and a check that has yet to be tried."""

from dataclasses import dataclass

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.quality.checks.check import Check
from subtab_cli.table.sampling.encoded import EncodedColumn

#: From fewer values than this, nothing is learned about what they are like.
FEWEST = 20


def plainly(number: float) -> float:
    """A number as a file should spell it: whole if it is."""
    return int(number) if abs(number) < 2**53 and number == int(number) else float(number)


@dataclass(frozen=True, eq=False)
class Subject:
    """A column of the good batches' pooled sample.

    A `moving` one leaves its values behind, and a `wandering` one keeps only their scale.
    """

    cells: EncodedColumn
    bins: ColumnBins
    personal: bool
    moving: bool
    wandering: bool

    @property
    def name(self) -> str:
        return self.cells.column.name

    @property
    def filled(self) -> float:
        """The share of rows with a value."""
        return int(self.cells.counts.sum()) / len(self.cells.codes)

    @property
    def steady(self) -> bool:
        """Whether a check may name its values."""
        return not (self.personal or self.moving or self.wandering)


@dataclass(frozen=True)
class Proposal:
    """A check that can find fault only in a `scope`, which is a share of the rows.

    Within it, a `novelty` of offenders is ordinary even if the good batches had none. A check that
    was `picked` as the best of many looks better on them than it is. One that is `settled` has its
    limits already, and is kept if every good batch passes it. A rule `explains` the gaps of its
    column if it leaves hardly any other row where one may be.
    """

    check: Check
    scope: float = 1.0
    novelty: float = 0.01
    picked: bool = False
    settled: bool = False
    explains: bool = False
