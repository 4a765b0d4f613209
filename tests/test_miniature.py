"""The default preview: rows that keep the table's proportions, and a screen that hides nothing."""

from collections import Counter

import numpy as np
import pytest
from helpers import FLIGHTS, PENGUINS
from rich.cells import cell_len

import subtab_cli


def shown_rows(screen):
    """The cells of each row on a screen, after its number."""
    lines = screen.splitlines()
    first = next(at for at, line in enumerate(lines) if line.startswith("─")) + 1
    rows = [line.split() for line in lines[first:]]
    return [row[1:] for row in rows[: rows.index([]) if [] in rows else None] if row[0].isdigit()]


def many_columns(parquet, names, rows=400):
    cells = (f"hash(i, {at}) % {5 + at % 40} AS {name}" for at, name in enumerate(names))
    return parquet(f"SELECT {', '.join(cells)} FROM range({rows}) AS t(i)")


@pytest.mark.parametrize("seed", range(4))
def test_rows_keep_the_proportions_of_each_column(parquet, seed):
    shares = np.random.default_rng(seed).integers(1, 10, 5).tolist()
    flags = ", ".join(f"hash(i, {at}) % 10 < {n} AS c{at}" for at, n in enumerate(shares))
    found = subtab_cli.subtable(parquet(f"SELECT {flags} FROM range(20000) AS t(i)"), seed=seed)
    assert np.sum(found.cells, axis=0).tolist() == shares
    assert found.rows == sorted(found.rows)


def test_distortion_is_the_mean_distance_between_shares(parquet):
    table = parquet("SELECT i % 4 = 0 AS a, ['x', 'y'][i % 2 + 1] AS b FROM range(400) AS t(i)")
    scored = subtab_cli.evaluate(table, rows=[1, 5], show=["a", "b"])
    assert scored.to_dict()["distortion"] == pytest.approx((0.75 + 0.5) / 2)


def test_the_default_distorts_less_than_the_search():
    default, search = (
        subtab_cli.evaluate(FLIGHTS, subtab_cli.subtable(FLIGHTS, **options)).to_dict()
        for options in ({}, {"alpha": 0.5})
    )
    assert default["distortion"] < 0.1 < search["distortion"]
    assert default["score"]["combined"] < search["score"]["combined"]


def test_an_extreme_is_told_apart_and_kept_out_of_the_rows(subtab, parquet):
    table = parquet("SELECT i % 3 AS a, if(i = 70, 99999, i % 90) AS gain FROM range(600) t(i)")
    screen = subtab(table).out
    assert "Unusual:  row 71 has gain 99,999" in screen
    assert not any("99,999" in cell for row in shown_rows(screen) for cell in row)
    assert "share" not in screen


def test_a_class_that_the_sample_lacks_appears_with_its_true_count(subtab, parquet):
    table = parquet(
        "SELECT if(i % 300000 = 7, 'fraud', 'fine') AS kind, hash(i) % 50 AS a "
        "FROM range(600000) AS t(i)"
    )
    screen = subtab(table, "--target", "kind").out
    assert "fraud (2 rows)" in screen
    assert Counter(row[0][:4] for row in shown_rows(screen)) == {"fine": 9, "frau": 1}


def test_a_target_may_name_a_value(subtab):
    found = subtab(FLIGHTS, "--target", "dest=ANC", "-f", "json")
    assert found.code == 2 and "ANC" in found.err
    found = subtab(FLIGHTS, "--target", "dest=SEA", "-f", "json").json
    assert ["SEA"] in [row[:1] for row in found["cells"]]


def test_every_column_is_shown_when_all_fit(subtab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")
    screen = subtab(FLIGHTS).out
    assert "more column" not in screen and {len(row) >= 19 for row in shown_rows(screen)} == {True}


def test_sixty_columns_are_named_on_one_screen(subtab, parquet, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    names = [f"m{at:02}x" for at in range(60)]
    screen = subtab(many_columns(parquet, names)).out
    assert all(name in screen for name in names)
    assert len(screen.splitlines()) <= 50 and max(map(cell_len, screen.splitlines())) <= 120


def test_hundreds_of_columns_are_grouped_by_prefix(subtab, parquet):
    names = [f"{prefix}_{at}" for prefix in ("gene", "drug") for at in range(150)]
    screen = subtab(many_columns(parquet, names, rows=60)).out
    assert "gene_*" in screen and "drug_*" in screen and len(screen.splitlines()) <= 50


@pytest.mark.parametrize(
    "naming", [["--columns", "a,twin,year"], ["--sql", "SELECT a, twin, year FROM t"]]
)
def test_named_columns_are_never_dropped_as_idle(subtab, parquet, naming):
    table = parquet("SELECT i % 4 AS a, 'k' || i % 4 AS twin, 2013 AS year FROM range(500) t(i)")
    assert subtab(table, "-f", "json").json["columns"] == ["a"]
    assert subtab(table, *naming, "-f", "json").json["columns"] == ["a", "twin", "year"]


def test_transposing_gives_each_column_a_line(subtab):
    names = subtab(FLIGHTS, "--transpose", "-f", "json").json["columns"]
    starts = [line.split()[0] for line in subtab(FLIGHTS, "--transpose").out.splitlines() if line]
    assert len(names) == 19 and [name for name in starts if name in names] == names


def test_the_title_gives_the_time_span(subtab, parquet):
    table = parquet("SELECT DATE '2021-03-01' + i::INT AS day, i % 3 AS a FROM range(400) t(i)")
    assert "day from 2021-03-01 to 2022-04-04" in subtab(table).out.splitlines()[0]


def test_only_amounts_get_thousands_separators(subtab, parquet):
    table = parquet(
        "SELECT 94110 + i AS zip, 2013 + i AS year, 50000 * i AS pay FROM range(2) t(i)"
    )
    assert shown_rows(subtab(table).out)[1] == ["94111", "2014", "50,000"]
    lines = ["pay", *(f"{at * 9000}.5" for at in range(12)), "unknown"]
    assert ["18,000.5"] in shown_rows(subtab("-", stdin="\n".join(lines)).out)


def test_ranges_and_the_time_span_are_exact_beyond_the_sample(subtab, parquet):
    table = parquet(
        "SELECT if(i = 70, 9876, i % 90) AS x, DATE '2020-01-02' + if(i = 9, -1, i % 9)::INT "
        "AS day FROM range(400000) AS t(i)"
    )
    screen = " ".join(subtab(table).out.split())
    assert "day from 2020-01-01 to" in screen and "0–9876" in screen and "x reaches 9876" in screen


def test_a_result_that_fits_a_screen_is_whole_and_in_order(subtab):
    query = "SELECT month, count(*) AS n FROM t GROUP BY 1 ORDER BY 1 DESC"
    assert [int(row[0]) for row in shown_rows(subtab(FLIGHTS, "--sql", query).out)] == [
        *range(12, 0, -1)
    ]
    assert len(subtab(FLIGHTS, "--sql", query, "-f", "json").json["rows"]) == 10


def test_a_long_sorted_result_shows_its_head_and_then_a_spread(subtab, parquet):
    table = parquet("SELECT i * 3 AS x FROM range(100000) AS t(i)")
    screen = subtab(table, "--sql", "SELECT x FROM t ORDER BY x DESC").out
    values = [int(row[0].replace(",", "").rstrip("†")) for row in shown_rows(screen)]
    assert values[:5] == [299997, 299994, 299991, 299988, 299985] and values[-1] == 0
    assert values == sorted(values, reverse=True) and 100000 < values[7] < 150000


def test_a_saved_preview_says_how_little_it_holds(subtab, tmp_path):
    err = subtab(PENGUINS, "-o", tmp_path / "some.csv").err
    assert "holds 10 of 344 rows" in err and "subtab rows" in err


def test_copies_padding_and_cells_of_another_type_are_told(subtab):
    rows = [
        f"{'C' * (at % 20 == 0)}{500 + at},{at % 7},{'ab  ' if at % 3 else 'ab'},{at % 2}"
        for at in range(100)
    ]
    screen = subtab("-", stdin="\n".join(["bill,a,kind,b", *rows, *rows[1:4]])).out
    assert "3 rows repeat an earlier one" in screen and "int 5%!" in screen and "ab␣" in screen


def test_close_values_are_told_apart_and_codes_have_no_median(subtab, parquet):
    table = parquet(
        "SELECT i % 3 AS a, 10000.25 + i % 30 / 100 AS level, 94110 + hash(i) % 90 AS zip "
        "FROM range(500) AS t(i)"
    )
    *_, level, zip_ = subtab(table, "-l", 1, "--target", "a").out.splitlines()
    assert "10,000.25–10,000.54" in level and "94110–94199" in zip_ and "median" not in zip_


MONTHS = "SELECT month, {} FROM t GROUP BY 1 ORDER BY 1"


def test_sums_of_one_length_are_still_amounts(subtab):
    screen = subtab(FLIGHTS, "--sql", MONTHS.format("sum(distance) + 30000000 AS miles")).out
    assert all(row[1].count(",") == 2 for row in shown_rows(screen))


def test_a_short_wide_result_wraps_rather_than_hides(subtab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    means = ", ".join(f"avg(distance) * {n}00 + {n} AS mean{n}" for n in range(1, 11))
    screen = subtab(FLIGHTS, "--sql", MONTHS.format(means)).out
    assert "more column" not in screen and "mean10" in screen


def test_a_spread_in_a_pipe_is_not_passed_off_as_the_top_rows(subtab):
    query = "SELECT dest, count(*) AS n FROM t GROUP BY 1 ORDER BY 2 DESC, 1"
    piped = subtab(FLIGHTS, "--sql", query, "-f", "csv")
    assert "the first 5 rows and a spread" in piped.err
    targeted = subtab(FLIGHTS, "--sql", query, "--target", "n", "-f", "json").json
    assert targeted["rows"][:5] == [1, 2, 3, 4, 5]


def test_infinities_have_their_share_in_the_header(subtab, parquet):
    table = parquet("SELECT if(i % 4 = 0, 'inf'::DOUBLE, i) AS x FROM range(400) AS t(i)")
    assert "num 25%∞" in subtab(table).out


def test_transposing_keeps_one_line_for_a_column_when_narrow_and_in_markdown(subtab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    lines = subtab(FLIGHTS, "--transpose").out.splitlines()
    assert sum(line.startswith("tailnum") for line in lines) == 1
    assert "\n| tailnum " in subtab(FLIGHTS, "--transpose", "-f", "markdown").out


def test_a_date_is_shown_rather_than_its_parts():
    assert {"time_hour", "month", "minute"} & {*subtab_cli.subtable(FLIGHTS).columns} == {
        "time_hour"
    }
