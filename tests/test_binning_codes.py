"""A cell has one bin, whether it is coded in the sample, in a scan or by `--where`."""

import numpy as np
import pytest
from naive import scanned_cells

import subtab_cli
from subtab_cli.api.binning import bins_for
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.coded import code_sample
from subtab_cli.table.opening import open_table
from subtab_cli.table.queries.where import narrow
from subtab_cli.table.sampling import encoded
from subtab_cli.table.scans.fetch import first

#: Cells made from a whole number i. Each is tried with few values and with many.
CELLS = {
    "integer": "i * i - 40",
    "past 2^53": "9007199254740990 + i * i",
    "unsigned": "(18446744073709551615 - i::HUGEINT * 9999999999999)::UBIGINT",
    "double": "CASE i WHEN 1 THEN 'inf' WHEN 2 THEN '-inf' WHEN 3 THEN 'nan' ELSE i / 7 END",
    "float": "(i / 10)::FLOAT",
    "decimal": "(i / 10)::DECIMAL(6, 2)",
    "long decimal": "(i / 10)::DECIMAL(30, 10)",
    "boolean": "i % 2 = 0",
    "date": "DATE '1969-11-03' + (i * 9)::INT",
    "timestamp": "TIMESTAMP '2020-01-01' + to_milliseconds(i * 60123)",
    "zoned": "TIMESTAMPTZ '2020-01-01 00:00+02' + to_hours(i * 5)",
    "nanoseconds": "make_timestamp_ns(1600000000000000000 + i * 1000000007)",
    "time": "TIME '00:00' + to_minutes(i * 23)",
    "text": "['it''s', 'other', ' ', 'missing', 'é\"', 'x' || i][least(i + 1, 6)]",
    "spelled number": "CASE i WHEN 1 THEN 'oops' WHEN 2 THEN 'NA' ELSE (i / 4)::VARCHAR END",
    "spelled date": "if(i = 1, 'soon', (DATE '2020-01-01' + i::INT)::VARCHAR)",
    "spelled truth": "if(i = 1, 'maybe', (i % 2 = 0)::VARCHAR)",
    "blob": "encode('é' || i)",
    "list": "[i, 1]",
    "struct": "{'a': i}",
    "uuid": "md5(i::VARCHAR)::UUID",
    "empty": "NULL::INT",
}


@pytest.mark.parametrize("cell", CELLS.values(), ids=CELLS)
def test_sample_scan_where_and_file_agree(cell, parquet, tmp_path):
    cells = [
        f"(SELECT if(n = 7, NULL, {cell}) FROM (SELECT n % {distinct} AS i)) AS {name}"
        for distinct, name in ((8, "few"), (60, '"many ""of"" them"'))
    ]
    path = parquet(f"SELECT {', '.join(cells)} FROM range(150) AS r(n) ORDER BY n")
    subtab_cli.bin(path).save(tmp_path / "bins.json")
    with open_table(path, {}) as table:
        bins, read = bins_for(table, None, 5), bins_for(table, tmp_path / "bins.json", 5)
        codes = code_sample(table.sample, bins).codes
        assert np.array_equal(code_sample(table.sample, read).codes, codes)
        assert [[b.label for b in c.bins] for c in read] == [
            [b.label for b in c.bins] for c in bins
        ]
        scanned = scanned_cells(table, [c.sql for c in bins + read], "UTINYINT")
        assert np.array_equal(scanned, np.vstack([codes, codes]))
        for each, own in zip(bins, codes, strict=True):
            for code in np.unique(own).tolist():
                rows = first(narrow(table, each.where(code)), 200).rows
                assert list(rows) == (np.flatnonzero(own == code) + 1).tolist(), each.where(code)


@pytest.mark.parametrize("name", ["integer", "float", "decimal", "date", "zoned", "uuid", "blob"])
def test_a_large_group_is_coded_alike(name, parquet):
    with open_table(parquet(f"SELECT {CELLS[name]} AS x FROM range(60) r(i)"), {}) as table:
        (cells,) = table.sample.cells
        bins = ColumnBins.of_groups(cells.column, [cells.values[::2].tolist()])
        (scanned,) = scanned_cells(table, [bins.sql], "UTINYINT")
    assert np.array_equal(scanned, bins.code(cells))
    assert (scanned == 0).sum() == 30


@pytest.mark.parametrize("seed", range(12))
def test_a_samples_numbers_are_coded_by_their_rank(seed):
    random = np.random.default_rng(seed)
    numbers = random.integers(-20, 50, 60) / [1, 1, 4][seed % 3] + [0, 2**53 - 30][seed % 4 == 3]
    numbers[random.integers(60, size=seed)] = [np.nan, np.nan, np.inf][seed // 4]
    values, codes = encoded._code_numbers(numbers)
    assert values.tolist() == sorted(set(numbers[~np.isnan(numbers)].tolist()))
    assert np.array_equal(np.append(values, np.nan)[codes], numbers, equal_nan=True)
