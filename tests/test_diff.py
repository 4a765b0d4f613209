"""`diff`: paired rows against brute force, planted changes, and bad input."""

import csv
import random
from collections import Counter

import pyarrow
import pytest
from helpers import FLIGHTS, PENGUINS

from subtab_cli import diff
from subtab_cli.table.scans import pairing

ORDERS = """
    SELECT i AS id, ['JP', 'US', 'FR', 'DE', 'BR'][(hash(i, 1) % 5)::INT + 1] AS country,
        (hash(i, 2) % 9000 / 100 + 10)::DOUBLE AS amount, (hash(i, 3) % 50)::BIGINT AS items,
        ['web', 'shop', 'phone'][(hash(i, 4) % 3)::INT + 1] AS channel,
        'user' || i || '@example.com' AS email
    FROM range({}, {}) t(i)
"""
MARCH, APRIL = ORDERS.format(0, 3000), ORDERS.format(3000, 6000)
IN_YEN = "SELECT * REPLACE (if(country = 'JP', amount * 100, amount) AS amount) FROM ({})"


@pytest.fixture
def pair(parquet):
    return lambda old, new: (parquet(old, "old.parquet"), parquet(new, "new.parquet"))


def counts(result):
    return result.rows.added, result.rows.removed, result.rows.changed


def naive(old, new):
    """Identical rows pair first, then those of one key in order, unless the key is missing."""
    gone, come = Counter(old) - Counter(new), Counter(new) - Counter(old)
    a, b = (Counter(row[:2] for row in rows.elements()) for rows in (gone, come))
    changed = sum(n for key, n in (a & b).items() if key != (None, None))
    return come.total() - changed, gone.total() - changed, changed


@pytest.mark.parametrize("seed", range(4))
def test_repeated_and_missing_keys_against_brute_force(seed, monkeypatch):
    monkeypatch.setattr(pairing, "_JOIN_BYTES", 3000 if seed % 2 else 1e9)
    pick = random.Random(seed).choice
    old, new = (
        [(pick([None, *range(20)]), pick([None, "a", "b"]), pick([None, 1.5])) for _ in range(90)]
        for _ in range(2)
    )
    tables = [pyarrow.table(list(zip(*rows, strict=True)), list("kjx")) for rows in (old, new)]
    result = diff(*tables, key="k,j")
    assert counts(result) == naive(old, new)
    keys = [row[:2] for row in new if row[:2] != (None, None)]
    assert result.rows.new_keys.repeated == len(keys) - len(set(keys))
    assert result.rows.new_keys.missing == len(new) - len(keys)
    unkeyed = diff(*tables, no_key=True).rows
    assert unkeyed.unchanged == (Counter(old) & Counter(new)).total()


def test_keys_and_cells_are_compared_by_value(pair):
    """DuckDB gives these 9,025 texts only 256 hashes."""
    texts = "SELECT 'abcdefg' || chr(a::INT) || 'abcdefg' || chr(b::INT) AS s, a, b "
    texts += "FROM range(32, 127) x(a), range(32, 127) y(b)"
    halves = pair(f"{texts} WHERE a < 80", f"{texts} WHERE a >= 80")
    assert counts(diff(*halves, key="s")) == (47 * 95, 48 * 95, 0)
    cells = pair("SELECT 1 AS id, []::INT[] AS l", "SELECT 1 AS id, NULL::INT[] AS l")
    assert counts(diff(*cells, key="id")) == (0, 0, 1)
    near = pair(f"SELECT {2**53 + 1} AS id, 1 AS x", f"SELECT {2**53}::DOUBLE AS id, 1 AS x")
    assert counts(diff(*near, key="id")) == (1, 1, 0)


def test_a_key_is_found_and_every_difference_is_written(subtab, pair, tmp_path):
    new = IN_YEN.format(f"FROM ({ORDERS.format(0, 3002)}) WHERE id <> 7 ORDER BY hash(id)")
    files = pair(MARCH, new)
    found = subtab("diff", *files, "--rows-to", tmp_path / "rows.csv", "-f", "json").json
    (change,) = found["changes"]
    assert (found["key"], found["key_found"]) == (["id"], True)
    assert (change["column"], change["where"]) == ("amount", "country = 'JP'")
    assert change["description"].startswith("is 100 times larger in")
    lines = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    written = Counter(line["change"] for line in lines)
    assert written == {"added": 2, "removed": 1, "changed": change["changed"]}
    assert written == {kind: found["rows"][kind] for kind in written}
    for line in (line for line in lines if line["change"] == "changed"):
        assert float(line["amount"]) == float(line["old_amount"]) * 100
        assert (line["changed_columns"], int(line["old_row"])) == ("amount", int(line["id"]) + 1)


def test_a_key_of_two_columns_is_found_but_not_a_row_counter(pair):
    panel = "SELECT a AS shop, b AS week, hash(a, b) / 7 AS x FROM range(30) p(a), range({}) q(b)"
    result = diff(*pair(panel.format(20), panel.format(21)))
    assert (result.key, counts(result)) == (("shop", "week"), (30, 0, 0))
    assert diff(*pair(MARCH, f"SELECT * REPLACE (id - 3000 AS id) FROM ({APRIL})")).key == ()


@pytest.mark.parametrize(
    ("tolerance", "changed"),
    [(None, 3), (0.01, 2), ("1%", 1), (["5", "x=0"], 3), ({"x": 5}, 1)],
)
def test_tolerances(pair, tolerance, changed):
    rows = "SELECT id, x::DOUBLE AS x FROM (VALUES (1, {}), (2, {}), (3, {}), (4, {})) v(id, x)"
    files = pair(rows.format(1, 1000, 5, "NULL"), rows.format(1.01, 1002, "NULL", "'nan'::DOUBLE"))
    assert diff(*files, key="id", tolerance=tolerance).rows.changed == changed


def test_a_change_in_a_segment_is_named_without_a_key(pair):
    result = diff(*pair(MARCH, IN_YEN.format(APRIL)), exclude="id")
    (change,) = result.changes
    assert (change.column, change.where) == ("amount", "country = 'JP'")
    assert "amount is about 100 times larger where country = 'JP'" in repr(result)
    assert diff(*pair(MARCH, APRIL), exclude="id").changes == ()


def test_a_renamed_category_changes_no_other_column(pair):
    tied = "SELECT * REPLACE (if(channel = 'web', items + 40, items) AS items) FROM ({})"
    renamed = "SELECT * REPLACE (replace(channel, 'web', 'online') AS channel) FROM ({})"
    result = diff(*pair(tied.format(MARCH), renamed.format(tied.format(APRIL))), exclude="id")
    assert [(each.column, each.where) for each in result.changes] == [("channel", None)]
    (values,) = result.categories
    assert (values.came[0][0], values.went[0][0]) == ("online", "web")


def test_schema_changes(pair):
    new = "SELECT id::INT AS id, country AS market, amount::VARCHAR AS amount, items AS Items, "
    result = diff(*pair(MARCH, f"{new} channel, true AS paid FROM ({MARCH})"))
    assert {(each.kind, each.column) for each in result.schema} == {
        ("stored", "id"),
        ("renamed", "market"),
        ("retyped", "amount"),
        ("renamed", "Items"),
        ("added", "paid"),
        ("removed", "email"),
    }
    assert counts(result) == (0, 0, 0)


def test_mix_and_rate_add_up_in_simpsons_paradox(pair):
    rows = "SELECT if(i < {}, 'a', 'b') AS g, if(g = 'a', {}, {}) + i % 2 * 20 AS y "
    rows += "FROM range(100) t(i)"
    target = diff(*pair(rows.format(80, 10, 0), rows.format(20, 11, 1)), target="y").target
    (split,) = target.splits
    assert (target.old, target.new, split.column) == (18, 13, "g")
    assert (split.mix, split.rate) == pytest.approx((-6, 1))


def test_one_source_is_split_by_a_column_or_a_condition(subtab):
    options = "--where", "sex <> 'NA'", "--split", "sex", "--target", "body_mass_g"
    found = subtab("diff", PENGUINS, *options, "-f", "json").json
    assert (found["old"]["rows"], found["new"]["rows"]) == (168, 165)
    assert found["target"]["new"] == pytest.approx(3862.27, abs=0.01)
    result = diff(FLIGHTS, split="origin = 'JFK'", columns="carrier,dep_delay")
    assert (result.sizes[1], result.changes[0].column) == (4452, "carrier")


def test_output_for_ci_is_masked_and_gives_an_exit_code(subtab, pair):
    files = pair(
        MARCH, f"SELECT * REPLACE (if(id = 2, 'ann@x.org', email) AS email) FROM ({MARCH})"
    )
    assert "ann@x.org" in subtab("diff", *files).out
    for options in (["-f", "markdown"], ["--exit-code", "-f", "json"], ["--mask"]):
        result = subtab("diff", *files, *options)
        assert "@" not in result.out + result.err and "email" in result.out
        assert result.code == ("--exit-code" in options)
    assert "ann@x.org" in subtab("diff", *files, "-f", "markdown", "--show-values").out
    assert subtab("diff", *files, "--no-key", "--exit-code").code == 1
    assert subtab("diff", files[0], files[0], "--exit-code").code == 0


def test_a_personal_value_that_the_sample_missed_is_masked(subtab, pair):
    notes = """
        SELECT i AS id, if(i % 25000 = 7, '030 12345678', 'late') AS note, i % 50 + {} AS items
        FROM range(150000) t(i)
    """
    old, raised = notes.format(0), notes.format("(i % 25000 = 7)::INT * 100")
    for new in (raised, old.replace("030 12345678", "lost")):
        files = pair(old, new)
        assert "'030 12345678'" in subtab("diff", *files, "--key", "id").out
        masked = subtab("diff", *files, "--key", "id", "--mask").out
        assert "12345678" not in masked
    assert "went from *** to 'lost'" in masked


def test_a_column_is_masked_by_its_old_name_too(subtab, pair):
    born = "SELECT i AS id, DATE '1950-01-01' + (i % 90 + {})::INT AS {} FROM range(300) t(i)"
    files = pair(born.format(0, "date_of_birth"), born.format("(i = 3)::INT", "d"))
    assert "1950" in subtab("diff", *files).out
    masked = subtab("diff", *files, "--mask").out
    assert "date_of_birth → d" in masked and "1950" not in masked


@pytest.mark.parametrize("target", ["email=zz", "email=user5@example.co", "email"])
def test_an_error_names_no_value_of_a_masked_target(subtab, pair, target):
    options = ["--where", "id = 7", "--target", target]
    assert "user7@" in subtab("diff", *pair(MARCH, MARCH), *options).err
    result = subtab("diff", *pair(MARCH, MARCH), *options, "--mask")
    assert result.fails(2, '"email"') and "user7@" not in result.err


def test_tables_that_share_no_row_say_so(subtab, pair):
    files = pair("SELECT 1.5 AS price", "SELECT 1.6 AS price")
    assert "none is in both tables" in subtab("diff", *files).out


@pytest.mark.parametrize(
    ("new", "options", "words"),
    [
        ("SELECT 1 AS other", [], "no column in common"),
        (f"{MARCH} LIMIT 0", [], "new.parquet has no rows"),
        (f"SELECT * EXCLUDE (id) FROM ({MARCH})", ["--key", "id"], "new.parquet"),
        (MARCH, ["--key", "id", "--tolerance", "lots"], "--tolerance takes"),
        (MARCH, ["--target", "email"], "identifies rows"),
        (MARCH, ["--target", "channel"], "channel=VALUE"),
        (MARCH, ["--where", "items = 3", "--target", "items"], "is always 3"),
        (MARCH, ["--split", "channel"], "two sources"),
    ],
)
def test_bad_input_gets_one_line(subtab, pair, new, options, words):
    assert subtab("diff", *pair(MARCH, new), *options).fails(2, words)


def test_a_split_needs_two_sides(subtab):
    assert subtab("diff", PENGUINS, "--split", "species").fails(2, "more than two values")
    assert subtab("diff", PENGUINS, "--split", "year > 3000").fails(2, "has no rows")
    assert subtab("diff", PENGUINS).fails(2, "two sources")
