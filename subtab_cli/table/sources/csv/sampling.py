"""Finding the rows that may be in the seeded sample, before the number of rows is known."""

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.hashing import lowest
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import SAMPLE_ROWS

#: Candidates are found for this multiple of the rows known so far. It is under 2, so that the new
#: rows have fewer than `SAMPLE_ROWS` candidates, which is the limit of the query.
_GROWTH = 1.75


class SampleCandidates:
    """The row numbers that the sample may include, however long the table turns out to be.

    The sample is the n rows whose numbers have the smallest hashes (bottom-k sampling). So while
    streaming, a row that is not among the n smallest so far can be dropped.
    """

    def __init__(self, engine: Engine, seed: int) -> None:
        self._engine, self._seed = engine, seed
        self._known = 2 * SAMPLE_ROWS
        self._rows = np.arange(1, self._known + 1)

    def between(self, after: int, last: int) -> Array:
        """The candidate row numbers that are greater than `after` and at most `last`."""
        while self._known < last:
            end = int(self._known * _GROWTH)
            more = self._lowest(self._known, end, SAMPLE_ROWS, total=self._known)
            self._rows, self._known = np.concatenate((self._rows, more)), end
        first, stop = self._rows.searchsorted((after, last), side="right")
        return self._rows[first:stop]

    def sample(self, total: int, size: int) -> Array:
        """The numbers of the sampled rows in a table of `total` rows, ascending."""
        return self._lowest(0, total, size, total)

    def _lowest(self, after: int, last: int, size: int, total: int) -> Array:
        numbers = f"range({after + 1}, {last + 1}) AS numbers({ROW})"
        return np.sort(self._engine.arrays(lowest(numbers, size, self._seed, total))[0])
