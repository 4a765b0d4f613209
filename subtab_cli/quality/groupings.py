"""Which sets of bins are tried on a column, to find what goes with a finding."""

from collections.abc import Iterator

from subtab_cli.binning import coarse
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.columns.semantic_types import SemanticType
from subtab_cli.table.sampling.encoded import EncodedColumn


def groupings(cells: EncodedColumn, type_: SemanticType | None = None) -> Iterator[ColumnBins]:
    """The sets of bins that suit a column, the simplest first. Each has its own `name`."""
    if not cells.ordered or len(cells.values) <= coarse.MOST_GROUPS:
        yield coarse.by_value(cells)
    elif cells.column.kind.temporal:
        yield from coarse.by_calendar(cells)
    else:
        yield from coarse.by_range(cells)
    for name, function in type_.groupings.items() if type_ else ():
        yield coarse.by_function(cells, name, function)
