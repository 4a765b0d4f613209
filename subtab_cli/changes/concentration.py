"""The segments in which the added rows, the removed rows or a column's changed cells lie."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.changes.effects import segment_words
from subtab_cli.changes.results import Concentration
from subtab_cli.changes.sides import Sides
from subtab_cli.segments.dimensions import dimensions_of
from subtab_cli.segments.objectives import Proportion
from subtab_cli.segments.search import find_segments
from subtab_cli.table.predicates import Predicate
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.pairing import Differences
from subtab_cli.table.scans.stacking import stack_samples
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table

#: The search compares up to this many differing rows with this many of all rows.
_FLAGGED, _BACKGROUND = 1500, 6000
#: Fewer rows than this make no segment that chance would not give.
_FEWEST = 5
#: A segment is named if it holds this share of the differing rows, and at most this share of all.
_LEAST_HELD, _LARGEST = 0.9, 0.6


@dataclass(frozen=True)
class DifferingRows:
    """The `count` differences that meet a condition. They are rows of the table `among`."""

    condition: str
    count: int
    among: Table
    #: The positions of the columns that a segment may not test.
    excluded: Sequence[int] = ()


def concentration(
    sides: Sides, found: Differences, rows: DifferingRows
) -> tuple[Predicate, Concentration] | None:
    """The segment that holds nearly all of some differing rows, if there is one."""
    if not _FEWEST <= rows.count <= _LARGEST * rows.among.size:
        return None
    flagged = found.table.filter(rows.condition)
    usable = [at for at in range(len(found.columns)) if at not in rows.excluded]
    if not (usable := [at for at in usable if not sides.hidden(at)]):
        return None
    own = sides.sample.rows[sides.second == (rows.among is sides.new)]
    background = sides.sample.table.filter(f"{ROW} BETWEEN {own[0]} AND {own[-1]}")
    sample, owners = stack_samples(
        [(flagged.select(usable), _FLAGGED), (background.select(usable), _BACKGROUND)]
    )
    # The differing rows may hold personal values that the sample of the sides missed.
    shown = (cells for cells in sample.cells if not sides.masking.hides_column(cells))
    segments = find_segments(
        dimensions_of(shown), Proportion(owners == 0), most=1, direction=1, largest_share=1
    )
    if not segments or segments[0].rows[owners == 0].mean() < _LEAST_HELD:
        return None
    predicate = segments[0].predicate
    (held,), (size,) = count_where(flagged, [predicate]), count_where(rows.among, [predicate])
    if held < _LEAST_HELD * rows.count or size > _LARGEST * rows.among.size:
        return None
    return predicate, Concentration(predicate.where, segment_words(predicate.parts), size, held)
