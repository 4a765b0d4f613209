"""Which rows may be in the seeded sample, asked while the number of rows is still unknown."""

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.hashing import lowest
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import SAMPLE_ROWS


class Picker:
    """A row that is not in the sample of the rows up to it is in no longer table's sample."""

    def __init__(self, engine: Engine, seed: int) -> None:
        self._engine, self._seed = engine, seed
        self._known = 2 * SAMPLE_ROWS
        self._rows = np.arange(1, self._known + 1)

    def between(self, after: int, last: int) -> Array:
        """The candidates above `after`, up to `last`."""
        while self._known < last:
            # A stretch under the known length has fewer candidates than the query's limit.
            end = self._known * 7 // 4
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
