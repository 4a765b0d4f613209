"""Previews that read only parts of a source. The limits are lowered, so small files will do."""

import csv
import io
import re
from collections import Counter
from random import Random

import duckdb
import pyarrow.parquet
import pytest
from servers import answering, serving

from subtab_cli.errors import InputError
from subtab_cli.table.opening import open_table
from subtab_cli.table.sampling import spread
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.fetch import fetch
from subtab_cli.table.sources.columnar import parquet_spans, parquet_spread
from subtab_cli.table.sources.csv import boundaries, ranges
from subtab_cli.table.sources.csv.boundaries import Body, UnclearError
from subtab_cli.table.sources.csv.lines import Dialect, read_records
from subtab_cli.table.storage import examined
from subtab_cli.table.storage.file import File

NUMBERED = (
    "SELECT range AS n, range * 5 // 40000 AS fifth, 'v' || range % 7 AS word FROM range({}, {})"
)


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(spread, "LARGE_BYTES", 10_000)
    monkeypatch.setattr(parquet_spread, "LARGE_BYTES", 10_000)
    monkeypatch.setattr(parquet_spans, "SPAN_COUNTS", (10,))
    monkeypatch.setattr(parquet_spans, "_LONG_SPAN_ROWS", 1000)
    monkeypatch.setattr(ranges, "RANGES", 40)
    monkeypatch.setattr(ranges, "NEAR", 200)
    monkeypatch.setattr(ranges, "_MOST_SAMPLE_BYTES", 16_000)


def sampled(source, need, **reading):
    with open_table(source, reading, need=need) as table:
        return table, fetch(table.sample.table, table.sample.rows.tolist())


def test_spans_are_one_in_each_stratum_and_at_all_places_within_them():
    spans = spread.spread_spans([1000] * 50, 50, 1, seed=1)
    assert [span.file for span in spans] == list(range(50))
    assert len({span.start // 100 for span in spans}) == 10
    cut = spread.spread_spans([3, 0, 5, 2], 2, 9, seed=1)
    assert cut == [(0, 0, 3), (2, 0, 2), (2, 2, 5), (3, 0, 2)]


@pytest.mark.parametrize(
    ("last", "reading"),
    [
        ("*", {}),
        ("*", {"types": ["word=text", "fifth=number"], "seed": -5}),
        ("word, n::INTEGER AS N, fifth, 1 AS file_row_number", {}),
        ("* REPLACE (fifth::VARCHAR AS fifth)", {}),
    ],
)
def test_parts_of_parquet_files_keep_true_numbers_and_proportions(parquet, tmp_path, last, reading):
    for at, (start, stop) in enumerate([(1, 40), (40, 40), (40, 9000), (9000, 40_001)]):
        (tmp_path / f"part={at}").mkdir()
        cells = last if at == 3 else "*"
        parquet(f"SELECT {cells} FROM ({NUMBERED.format(start, stop)})", f"part={at}/a.parquet")
    table, records = sampled(tmp_path, Need.SPREAD, **reading)
    assert (table.partly_read, table.estimated, table.size) == (True, False, 40_000)
    for row, cells in zip(records.rows, records.cells, strict=True):
        own = dict(zip(records.names, cells, strict=True))
        assert (int(own["n"]), own["word"]) == (row, f"v{row % 7}")
        assert int(own["part"]) == (0 if row < 40 else 2 if row < 9000 else 3)
    fifths = [(row - 1) * 5 // 40_000 for row in records.rows]
    assert all(abs(fifths.count(at) / len(fifths) - 0.2) < 0.01 for at in range(5))


def test_a_partly_read_table_claims_nothing_of_all_rows(subtab, parquet):
    path = parquet(f"SELECT *, n = 20000 AS flag FROM ({NUMBERED.format(1, 40_001)})")
    shown = subtab(path, "-l", 2).out
    assert "40,000 rows" in shown and "false throughout the sample" in shown and "--exact" in shown
    result = subtab(path, "-f", "json", "-l", 2).json
    assert result["partly_read"] and not any(idle["confirmed"] for idle in result["idle"])
    assert subtab(path, "-f", "json", "-l", 2, "--memory-limit", "200MB").json == result
    for whole in (["--exact"], ["--where", "n > 0"], ["--target", "flag"]):
        assert not subtab(path, "-f", "json", *whole).json["partly_read"]


def test_the_row_groups_of_the_spans_need_not_fit_in_memory(subtab, parquet, monkeypatch):
    monkeypatch.setattr(parquet_spans, "SPAN_COUNTS", (40,))
    path = parquet("SELECT md5(range::VARCHAR) AS token, range AS n FROM range(240000)")
    assert subtab(path, "-f", "json", "--memory-limit", "100MB").json["partly_read"]


def write_csv(path, start, stop):
    duckdb.sql(NUMBERED.format(start, stop)).write_csv(str(path))
    return path


def test_only_the_terminal_estimates_the_rows_of_a_text_file(subtab, tmp_path):
    path = write_csv(tmp_path / "a.csv", 1, 40_001)
    shown = subtab(path, "-l", 3, "--label", "n").out
    assert abs(int(re.search(r"about ([\d,]+) rows", shown)[1].replace(",", "")) - 40_000) < 800
    assert "~row" in shown and "--exact" in shown
    numbers = re.findall(r"^ *(\d+) +([\d,]+)", shown, re.MULTILINE)
    assert len(numbers) == 10
    assert all(abs(int(row) - int(n.replace(",", ""))) < 1500 for row, n in numbers)
    assert "a.csv: 40,000 rows" in subtab(path, "--exact").out
    assert ": 40,000 rows" in subtab("-", stdin=path.read_bytes()).out
    assert subtab(path, "-f", "json").json["total_rows"] == 40_000


def test_ranges_follow_each_files_own_layout_and_encoding(tmp_path):
    lines = "".join(f"{n};é{n}\r\n" for n in range(3000))
    (tmp_path / "a.csv").write_bytes(f"Café report\r\n\r\nn;word\r\n{lines}".encode("cp1252"))
    joined = ("word,n\n" * (n % 200 == 0) + f"e{n},{n}" for n in range(3000, 5000))
    (tmp_path / "b.csv").write_text("\n".join(joined))
    table, records = sampled(tmp_path, Need.ESTIMATE, encoding="cp1252")
    assert table.estimated and table.names == ["n", "word"]
    assert {word[0] for _, word in records.cells} == {"é", "e"}
    assert all(word[1:] == n for n, word in records.cells)


def test_a_boundary_is_always_one_of_a_full_parse(tmp_path, monkeypatch):
    monkeypatch.setattr(boundaries, "_FIRST_STEP", 1)
    random, path, checked = Random(0), tmp_path / "a.csv", 0
    pieces = ['"', '""', ",", "\n", "\n", "\r\n", "a", "1,2\n", ',"', '",', 'b"\n', "\r"]
    for _ in range(400):
        data = "".join(random.choices(pieces, k=30)).encode()
        path.write_bytes(data)
        truth = {
            r.start: r.text.encode("latin-1") for r in read_records(File(path, ""), 0, Dialect(","))
        }
        body = Body(lambda start, stop, data=data: data[start:stop], 0, len(data), ",")
        for position in range(0, len(data), 3):
            try:
                boundary, proved = body.boundary(position, reach=random.choice([2, 9, 1000]))
                assert not proved or boundary in truth
                found = body.records(boundary, position, position + 9)
            except UnclearError:
                continue
            if proved:
                checked += 1
                assert found == [truth[at] for at in truth if position <= at < position + 9]
    assert checked > 2000


@pytest.mark.parametrize(
    ("share", "lines", "end", "is_sampled"),
    [(0.3, 3, "", True), (0.3, 3, "\n", True), (0.01, 60, "", None), (0.0005, 3000, "", None)],
)
def test_lines_in_a_quoted_cell_never_become_rows(subtab, tmp_path, share, lines, end, is_sampled):
    random, text = Random(lines), io.StringIO()
    cell = "\n".join(["start", *["0,false row,x"] * lines]) + end
    rows = [
        (n, "true row", cell if n > 5000 and random.random() < share else "x") for n in range(9000)
    ]
    csv.writer(text, lineterminator="\n").writerows([("n", "kind", "note"), *rows])
    (path := tmp_path / "a.csv").write_text(text.getvalue())
    for seed in range(2):
        shown = subtab(path, "--columns", "n,kind", "-k", 30, "--seed", seed).out
        assert shown.count("true row") >= 30 and "false row" not in shown
        assert not is_sampled or "about" in shown


def test_rows_far_inside_one_cell_fail_their_proof(subtab, tmp_path, monkeypatch):
    monkeypatch.setattr(ranges, "_MOST_SAMPLE_BYTES", 4000)
    rows, lines = "1,true row\n" * 7000, "0,false row\n" * 20_000
    (path := tmp_path / "a.csv").write_text(f'n,kind\n{rows}2,"x\n{lines}x"\n{rows}')
    with open_table(path, {}, need=Need.ESTIMATE) as table:
        records = fetch(table.sample.table, table.sample.rows.tolist()[::20])
        proofs = [table.are_real([row]) for row in records.rows]
    assert proofs == [kind == "true row" for _, kind in records.cells] and not all(proofs)
    assert "14,001 rows" in subtab(path).out


def test_only_ranges_of_a_remote_text_file_are_fetched(tmp_path, monkeypatch):
    monkeypatch.setattr(ranges, "_MARGIN", 50)
    path, sent = write_csv(tmp_path / "a.csv", 1, 200_000), []
    data = path.read_bytes()

    def answer(request):
        if request.command == "GET":
            start, end = map(int, re.findall(r"\d+", request.headers["Range"]))
            sent.append(end - start)
        request.give(data)

    with answering(answer) as url:
        table, records = sampled(f"{url}/a.csv", Need.ESTIMATE)
    assert table.estimated and sum(sent) < len(data) / 2
    assert records == sampled(path, Need.ESTIMATE)[1]


def test_large_remote_row_groups_give_their_first_rows(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(parquet_spans, "LARGE_BYTES", 10_000)
    monkeypatch.setattr(parquet_spans, "_PAGE_ROWS", 50)
    rows = pyarrow.table({"n": range(1, 40_001)})
    pyarrow.parquet.write_table(rows, tmp_path / "a.parquet", row_group_size=1000)
    with serving(tmp_path) as served:
        _, records = sampled(f"{served.url}/a.parquet", Need.SPREAD)
    assert records.cells == tuple((str(row),) for row in records.rows)
    assert {(row - 1) % 1000 for row in records.rows} == set(range(50))
    assert Counter((row - 1) // 4000 for row in records.rows) == dict.fromkeys(range(10), 50)
    assert "first rows of 10" in caplog.text


def test_a_text_file_that_shrinks_is_an_error(tmp_path):
    path = write_csv(tmp_path / "a.csv", 1, 40_001)
    with (
        pytest.raises(InputError, match="changed"),
        open_table(path, {}, need=Need.ESTIMATE) as table,
    ):
        path.write_text("n\n")
        table.are_real([table.size // 2])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_very_wide_table_is_judged_by_some_columns(subtab, tmp_path, monkeypatch, suffix):
    for name, value in {"MOST_EXAMINED": 12, "_FIRST": 2, "_LAST": 1}.items():
        monkeypatch.setattr(examined, name, value)
    cells = [f"hash(range, {at}) % 9 AS gene{at}" for at in range(30)]
    cells[15] = "'tissue ' || range % 3 AS tissue"
    path = tmp_path / f"a.{suffix}"
    duckdb.sql(f"COPY (SELECT {', '.join(cells)} FROM range(40)) TO '{path}'")
    unread = subtab(path, "-f", "json").json["unexamined"]
    assert len(unread) == 18 and {"gene0", "gene1", "tissue", "gene29"}.isdisjoint(unread)
    result = subtab(path, "-f", "json", "--label", unread[0], "--exclude", unread[1]).json
    assert result["columns"][0] == unread[0] and result["estimated"]
    assert result["total_columns"] == len({*result["columns"], *result["omitted"]}) == 29
    assert "18 not read" in subtab(path).out
    assert not subtab(path, "-f", "json", "--exact").json["unexamined"]


def test_counts_of_values_are_worded_as_of_the_sample(subtab, parquet):
    cells = "'shop ' || n // 100 AS shop, md5((n % 39999)::VARCHAR) AS token"
    path = parquet(f"SELECT {cells} FROM range(40000) t(n)")
    shown = subtab(path, "--transpose").out
    assert re.search(r"shop .*\d\+ kinds", shown) and "unique in sample" in shown


def test_a_column_that_only_a_tiny_file_has_is_found(subtab, tmp_path, monkeypatch):
    write_csv(tmp_path / "a.csv", 1, 40_001)
    for name, text in {"b": "n,fifth,word", "c": "\n", "d": "n,added\n0,x\n"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    shown = subtab(tmp_path)
    assert re.search(r"about [\d,]+ rows × 4 columns", shown.out) and "may have" not in shown.err
    monkeypatch.setattr(ranges, "_MOST_OTHER_HEADERS", 0)
    assert "1 of 4 files may have other columns" in subtab(tmp_path).err


def test_lines_in_quoted_cells_do_not_mislead_a_whole_read(subtab, tmp_path):
    cell = "log:\n" + "1,2,3\n" * 300 + "end"
    (path := tmp_path / "a.csv").write_text("a,b,c\n" + f'7,"{cell}",8\n' * 4000)
    sums = subtab("rows", path, "--sql", "SELECT sum(a) AS a, sum(c) AS c FROM t")
    assert sums.out == "a,c\n28000,32000\n"
