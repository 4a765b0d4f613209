"""A predicate's `sql`, its `where` and the codes of a sample all select the same rows."""

import math
import random

import numpy as np
import pytest
from naive import scanned_cells
from test_binning_codes import CELLS

from subtab_cli.binning import coarse
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.fit import fit_column
from subtab_cli.quality.group_by import subsets
from subtab_cli.quality.groupings import groupings
from subtab_cli.table.opening import open_table
from subtab_cli.table.predicates import (
    And,
    In,
    Interval,
    IsInvalid,
    IsMissing,
    Not,
    Or,
    Other,
    Range,
)
from subtab_cli.table.queries.where import narrow
from subtab_cli.table.sampling.encoded import INVALID, MISSING, EncodedColumn
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.scans.samples import flags_in
from subtab_cli.table.schema.column import Column

ROWS = 120
#: Cells made from a whole number i, with enough days for years, months, weekdays and hours.
MOMENTS = {
    "date": "DATE '1969-11-03' + (i * 41)::INT",
    "infinite": "CASE i WHEN 1 THEN 'infinity' WHEN 2 THEN '-infinity' "
    "ELSE TIMESTAMP '1968-01-01' + to_hours(i * 989) END",
    "weeks": "DATE '2020-01-01' + i::INT",
    "time": CELLS["time"],
    "zoned": CELLS["zoned"],
    "spelled": "if(i = 1, 'soon', (DATE '2020-01-01' + (i * 41)::INT)::VARCHAR)",
}


def table_of(parquet, cell, distinct):
    own = f"(SELECT if(n = 7, NULL, {cell}) FROM (SELECT n % {distinct} AS i))"
    return open_table(parquet(f'SELECT {own} AS "an x" FROM range({ROWS}) r(n) ORDER BY n'), {})


def assert_selects(table, predicate, expected):
    (scanned,) = flags_in(table.sample, [predicate])
    assert scanned.tolist() == expected.tolist(), predicate.sql
    rows = first(narrow(table, predicate.where), ROWS).rows
    assert list(rows) == (np.flatnonzero(expected) + 1).tolist(), predicate.where


def random_range(rng, cells):
    ends = rng.sample(range(len(cells.values)), 2)
    low, high = (float(cells.values[at]) for at in sorted(ends))
    low, high = rng.choice([(low, high), (low, low), (-math.inf, high), (low, math.inf)])
    open_low, open_high = rng.random() < 0.5, rng.random() < 0.5
    x = cells.numbers
    inside = (x > low if open_low else x >= low) & (x < high if open_high else x <= high)
    return Range(cells.column, Interval(low, high, open_low, open_high)), inside


def random_predicate(rng, cells, depth=2):
    """A predicate, and for each row whether its code meets it."""
    column, codes = cells.column, cells.codes
    form = rng.choice([In, Other, Range, Range, IsMissing, IsInvalid, *[And, Or, Not] * depth])
    if form is Not:
        part, meets = random_predicate(rng, cells, depth - 1)
        return Not(part), ~meets
    if form in (And, Or):
        (a, meets_a), (b, meets_b) = (random_predicate(rng, cells, depth - 1) for _ in range(2))
        return form((a, b)), meets_a & meets_b if form is And else meets_a | meets_b
    if form is IsMissing:
        return IsMissing(column), codes == MISSING
    if form is IsInvalid and column.format:
        return IsInvalid(column), codes == INVALID
    if form is Range and cells.ordered and len(cells.values) > 1:
        return random_range(rng, cells)
    chosen = rng.sample(range(len(cells.values)), rng.randint(0, len(cells.values)))
    listed, meets = In(column, tuple(cells.values[chosen].tolist())), np.isin(codes, chosen)
    return (Other(listed), (codes >= 0) & ~meets) if form is Other else (listed, meets)


@pytest.mark.parametrize("name", CELLS)
def test_sql_where_and_codes_agree_on_random_predicates(name, parquet):
    # A sample holds values that doubles cannot name exactly only where there are few of them.
    exact = name not in ("past 2^53", "unsigned", "nanoseconds")
    rng = random.Random(name)
    with table_of(parquet, CELLS[name], 60 if exact else 8) as table:
        for _ in range(15):
            assert_selects(table, *random_predicate(rng, table.sample.cells[0]))


@pytest.mark.parametrize(
    "cell",
    [*MOMENTS.values(), *(CELLS[name] for name in ("integer", "double", "spelled number", "uuid"))],
)
def test_every_grouping_codes_a_row_as_its_sql_and_its_predicates_do(cell, parquet):
    with table_of(parquet, cell, 60) as table:
        (cells,) = table.sample.cells
        for bins in groupings(cells):
            codes, valid = bins.code(cells), cells.codes >= 0
            whole, quick = scanned_cells(table, [bins.sql, bins.valid_sql], "UTINYINT")
            assert whole.tolist() == codes.tolist(), bins.name
            assert quick[valid].tolist() == codes[valid].tolist(), bins.name
            for code in np.unique(codes).tolist():
                assert_selects(table, bins.predicate(code), codes == code)


@pytest.mark.parametrize("name", CELLS)
def test_groups_of_a_profile_hold_each_row_once(name, parquet):
    with table_of(parquet, CELLS[name], 8) as table:
        groups = list(subsets(table, table.names[0]))
        assert sorted(row for group in groups for row in group.sample.rows) == [*range(1, ROWS + 1)]
        assert all(group.sample.total == len(group.sample.rows) for group in groups)
        assert groups[-1].label == "missing"


def test_a_value_has_the_same_label_in_a_profile_as_in_bins(parquet):
    with table_of(parquet, "i / 2", 4) as table:
        labels = fit_column(table.sample.cells[0]).labels[:4]
        assert [group.label for group in subsets(table, "an x")][:4] == labels
        assert labels == ["0", "0.5", "1", "1.5"]


def test_bins_are_worded_by_their_predicates_unless_they_are_named():
    bins = ColumnBins.of_ranges(Column("km", "BIGINT"), [500.0, 1000.0, 1001.0])
    words = ["km < 500", "km 500 to 999", "km = 1000", "km >= 1001", "km is invalid"]
    assert [bins.describe(code) for code in range(5)] == words
    assert [bins.predicate(code).words for code in range(5)] == words
    assert bins.relabelled(["near to home"]).describe(0) == "km = near to home"
    assert ColumnBins(Column("km", "DOUBLE"), bins.bins).describe(1) == "km 500 to 999"


def test_bins_of_a_function_also_take_values_that_the_sample_lacked():
    def emails(*texts):
        values = np.array(texts, dtype=object)
        return EncodedColumn(Column("mail", "VARCHAR"), values, np.arange(len(texts)))

    bins = coarse.by_function(emails("a@x.org", "b@x.org"), "domain", lambda text: text[2:])
    assert list(map(bins.describe, bins.code(emails("c@x.org", "d@y.org")))) == [
        "mail (by domain) = x.org",
        "mail (by domain) is other",
    ]
