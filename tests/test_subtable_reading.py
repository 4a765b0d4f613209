"""What a reader of a preview is told about shares, numbers and names."""

import pytest
from rich.cells import cell_len
from rich.text import Text

import subtab_cli
from subtab_cli.render.grid import GridColumn, grid


def test_shares_add_up_to_each_class_of_the_target(parquet):
    others = ", ".join(f"hash(i, {n}) % 3 AS c{n}" for n in range(6))
    table = parquet(f"SELECT i % 10 = 0 AS ill, {others} FROM range(1000) AS t(i)")
    found = subtab_cli.subtable(table, target="ill")
    ill = sum(share for share, row in zip(found.shares, found.cells, strict=True) if row[0])
    assert ill == pytest.approx(0.1)


def test_a_remark_in_an_almost_empty_column_is_rare(parquet):
    table = parquet(
        "SELECT if(i % 100 = 0, 'remark ' || i, NULL) AS a, i % 3 AS g FROM range(2000) AS t(i)"
    )
    found = subtab_cli.subtable(table, method="search")
    remarks = [at for at, row in enumerate(found.cells) if row[0]]
    assert {found.marks[at][0] for at in remarks} == {"rare"}
    assert sum(found.shares[at] for at in remarks) <= 0.0101


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ("[40.71281, 40.71342]::DOUBLE[]", ["40.71281", "40.71342"]),
        ("[2008, 2019]::DOUBLE[]", ["2008", "2019"]),
        ("[10001, 94110]", ["10,001", "94,110"]),
        ("[950, 94110]", ["950", "94,110"]),
        ("[1.26e-6, 3.4e-6]", ["1.26e-06", "3.4e-06"]),
        ("[0.253, 1e9]", ["0.253", "1,000,000,000"]),
        ("[8.6, 223456.7]::DOUBLE[]", ["8.6", "223,457"]),
        ("[0.123456789, 0.5]::DECIMAL(38, 18)[]", ["0.1235", "0.5000"]),
        ("[1234567.89, 0.5]::DECIMAL(12, 2)[]", ["1,234,567.89", "0.50"]),
        ("['10:00:01.25', '11:00:02']::TIME[]", ["10:00:01", "11:00:02"]),
        ("['10:00:01.25', '10:00:01.5']::TIME[]", ["10:00:01.25", "10:00:01.5"]),
    ],
)
def test_rounding_keeps_what_matters(subtab, parquet, values, shown):
    lines = subtab(parquet(f"SELECT unnest({values}) AS x")).out.splitlines()
    assert [line.split()[1] for line in lines[5:7]] == shown


@pytest.mark.parametrize("stem", ["x" * 50, "満足度" * 10, "How happy were you with it " * 3])
def test_long_names_keep_their_ends(stem):
    columns = [GridColumn(f"{stem}{year}", [Text("1")]) for year in (2021, 2022)]
    lines = [line.plain for line in grid(columns, 40)]
    assert "2021" in lines[1] and "2022" in lines[1]
    assert max(map(cell_len, lines)) <= 40


def test_a_rule_cuts_a_long_value(subtab, parquet):
    table = parquet(
        "SELECT repeat('word ', 200 + i % 2) AS text, i % 4 AS g FROM range(200) AS t(i)"
    )
    shown = subtab(table).out
    rules = shown[shown.index("\na ") :]
    assert "→" in rules and "word " * 15 not in rules


def test_rows_that_read_the_same_do_not_split_their_share(parquet):
    table = parquet("SELECT i % 4 = 0 AS a, i % 3 = 0 AS b FROM range(1200) AS t(i)")
    shares = subtab_cli.subtable(table, l=1, target="a").shares
    assert sorted(filter(None, shares)) == [0.25, 0.75] and len(shares) == 10


def test_padding_does_not_cut_a_cell(subtab, parquet):
    table = parquet("SELECT rpad('ab' || i, 80, ' ') AS a FROM range(3) AS t(i)")
    assert "…" not in subtab(table).out


def test_a_value_that_is_a_comparison_reads_as_one(subtab, parquet):
    table = parquet("SELECT ['< 5', '>= 5'][i % 2 + 1] AS a, i % 4 AS b FROM range(99) AS t(i)")
    assert "→ a is >= 5" in subtab(table).out


def test_a_long_zip_code_among_short_ones_is_not_invalid(subtab):
    codes = [f"{98101 + at % 3},{at % 2}" for at in range(8)] + ["98107-0126,1"]
    shown = subtab("-", stdin="\n".join(["zip,pets", *codes])).out
    assert "98107-0126" in shown
    assert "!" not in shown
