"""A larger sample of a large table, from which the samples of its subsets are drawn.

A sample is the rows with the smallest hashes, and a reserve holds every row whose hash is below a
bound. So it gives a large enough subset the very sample that a scan of all rows would give.
"""

from dataclasses import dataclass, fields

from subtab_cli.table.sampling.hashing import keep_sample, likely_share, sample_key
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Table, sample_size

#: A reserve holds so many samples' worth of rows, and so serves subsets from 4% of a table up.
_SAMPLES = 27
#: A larger share of the table would save too little to be worth storing.
_LARGEST_SHARE = 0.3


@dataclass(frozen=True, kw_only=True)
class _Reserved(Table):
    """The query `reserve` gives the rows of a source whose hashes are in the lowest `share`."""

    reserve: str
    share: float
    #: The source and the seed that it was drawn for, since a copy of the table may have others.
    drawn_for: tuple[str, int]

    def _keep_sample(self, size: int) -> str:
        if self.drawn_for != (self.source, self.seed) or likely_share(size, self.size) > self.share:
            return super()._keep_sample(size)
        within = self.with_source(self.reserve)
        within._size.rows = self.size
        return keep_sample(within, size)


def wants_reserve(table: Table) -> bool:
    is_local = table.split_view is None and not table.sample_only
    return is_local and not isinstance(table, _Reserved) and _share(table) <= _LARGEST_SHARE


def with_reserve(table: Table) -> Table:
    """The same table, whose subsets are sampled sooner. The reserve is a scratch file."""
    share = _share(table)
    rows = f"FROM ({table.source}) WHERE {sample_key(table.seed)} < {int(share * 2**64)}::UBIGINT"
    stored = stage(table.engine, rows, table.name)
    # Staging numbers the rows anew, and keeps their own numbers as the first column.
    number, *columns = (column.sql for column in stored.columns)
    reserved = _Reserved(
        **{each.name: getattr(table, each.name) for each in fields(Table) if each.init},
        reserve=f"SELECT {number} AS {ROW}, {', '.join(columns)} FROM ({stored.source})",
        share=share,
        drawn_for=(table.source, table.seed),
    ).with_rows_of(table)
    reserved._drawn.sample = table.sample
    return reserved


def _share(table: Table) -> float:
    return _SAMPLES * sample_size(table.width) / max(table.source_rows, 1)
