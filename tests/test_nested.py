"""The leaves of structs as columns, in the commands and their options."""

import json

import duckdb
import pyarrow.parquet
import pytest

from subtab_cli.table.opening import open_table

EVENTS = [
    {
        "id": n,
        "actor": {"id": n % 3, "login": f"u{n % 3}", "since": f"2024-01-{n + 1:02}"},
        "org": None if n % 2 else {"name": None if n == 0 else "acme", "plan": {"seats": n}},
        "tags": ["a", "b, c"][: n % 3],
    }
    for n in range(12)
]
ACTOR = ["actor.id", "actor.login", "actor.since"]


@pytest.fixture
def events(tmp_path):
    (path := tmp_path / "events.jsonl").write_text("\n".join(map(json.dumps, EVENTS)))
    return path


def shown(data, **reading):
    with open_table(data, reading) as table:
        return table.names, table.size


def test_every_source_gives_the_same_leaves(events, parquet, tmp_path):
    query = f"FROM read_json('{events}')"
    with duckdb.connect(tmp_path / "e.duckdb") as database:
        database.execute(f"CREATE TABLE events AS {query}")
    names = ["id", *ACTOR, "org.name", "org.plan.seats", "tags"]
    assert shown(None, sql=query) == (names, 12)
    for source in (
        events,
        parquet(query),
        pyarrow.Table.from_pylist(EVENTS),
        tmp_path / "e.duckdb",
    ):
        assert shown(source) == (names, 12)
        assert shown(source, where="actor.id = 1", columns="actor", exclude="actor.id") == (
            ACTOR[1:],
            4,
        )


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ("\"actor.login\" = 'u1' AND t.ACTOR.id = 1 AND actor['id'] = 1", 4),
        ("actor.since > DATE '2024-01-10'", 2),
        ('org IS NULL AND "org.plan" IS NULL', 6),
        ("org.name IS NULL", 7),
        ("id IN (SELECT actor.id FROM (SELECT 5 AS id) actor)", 1),
    ],
)
def test_conditions_name_leaves_and_parents(events, where, count):
    assert shown(events, where=where, columns="id") == (["id"], count)


def test_a_wrong_name_is_explained(subtab, events):
    assert subtab(events, "--where", "actor.logn = 'x'").fails(2, 'did you mean "actor.login"')
    assert subtab(events, "--label", "actor").fails(2, "only one column", "actor.id")


def test_sql_sees_the_stored_struct_and_the_types_of_options(subtab, events):
    query = "SELECT typeof(actor), count(org) FROM t GROUP BY 1"
    ((type_, orgs),) = subtab(
        events, "--sql", query, "--type", "actor.id=text", "--null", "acme", "-f", "json"
    ).json["cells"]
    assert type_.startswith("STRUCT(id VARCHAR, login VARCHAR") and orgs == 6
    assert shown(events, sql='FROM t WHERE "actor.id" = 1') == (shown(events)[0], 4)
    with open_table(events, {"types": "actor.id=text"}) as table:
        assert table.with_inferred_types().column("actor.id").kind == "text"


def test_rows_writes_structs_as_stored_and_csv_as_leaves(subtab, events, tmp_path):
    assert list(map(json.loads, subtab("rows", events, "-f", "jsonl").out.splitlines())) == EVENTS
    subtab("rows", events, "--exclude", "org.name", "-o", out := tmp_path / "out.parquet")
    assert pyarrow.parquet.read_schema(out).names == ["id", "actor", "org.plan", "tags"]
    subtab("rows", events, "-o", flat := tmp_path / "out.csv")
    assert shown(flat, where="actor.id = 1", columns="actor") == (ACTOR, 4)


def test_a_taken_name_stays_with_the_stored_column():
    query = "SELECT {'b': 1} AS a, 2 AS \"a.b\""
    assert shown(None, sql=query, where='a.b = 1 AND "a.b" = 2') == (["a.b_2", "a.b"], 1)


def test_a_struct_that_is_a_map_stays_whole_but_its_keys_can_be_named(subtab, tmp_path):
    records = (
        {"uses": {f"p{n}": "1.x"}, "o": {"empty": {}, "mixed": [n, "a"][n % 2]}} for n in range(30)
    )
    (path := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert shown(path) == (["uses", "o.empty", "o.mixed"], 30)
    assert shown(path, columns="uses.p3", where="\"uses.p3\" > '' AND o.mixed = 'a'") == (
        ["uses.p3"],
        1,
    )
    assert "{1} p3: 1.x" in subtab(path, "--where", "uses.p3 IS NOT NULL").out


def test_lists_show_their_length_first(subtab, events):
    assert "[2] a, 'b, c'" in subtab(events, "--columns", "id,tags", "-k", 12).out


def test_checks_name_whole_structs_and_leaves(subtab, events, tmp_path):
    (checks := tmp_path / "checks.toml").write_text(
        "[table]\nno_other_columns = true\n[columns.org]\ntype = 'nested'\nnot_missing = true\n"
        "[columns.'org.plan.seats']\nrange = {max = 10}\n[columns.tags]\ntype = 'nested'\n"
        "[[check]]\nsql = \"actor.id <= id AND actor.login <> ''\"\n"
    )
    report = subtab("check", events, "--expect", checks, "-f", "json").json["checks"]
    assert {each["name"]: each["found"] for each in report if not each["passed"]} == {
        "table: no_other_columns": "also actor.since",
        "org: not_missing": "6 offending rows (50%)",
    }
    checks.write_text("[columns.actor.id]\nnot_missing = true\n")
    assert subtab("check", events, "--expect", checks).fails(2, '[columns."actor.id"]')


def test_only_a_rare_field_may_be_absent_from_a_later_batch(subtab, tmp_path):
    def batch(name, *keys):
        cells = (
            {"n": n % 7, "kind": "ab"[n % 2], "rare": n if n < 5 else None} for n in range(200)
        )
        lines = (json.dumps({"event": {key: own[key] for key in keys}}) for own in cells)
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    checks = tmp_path / "checks.toml"
    subtab("check", batch("all.jsonl", "n", "kind", "rare"), "--learn", "-o", checks)
    report = subtab("check", batch("few.jsonl", "n"), "--expect", checks, "-f", "json").json
    failed = {name for own in report["checks"] if not own["passed"] for name in own["columns"]}
    assert "event.kind" in failed and "event.rare" not in failed


def test_bins_of_a_whole_struct_still_apply(subtab, events, tmp_path):
    """Version 0.1.0 binned the text of a struct."""
    plan = "SELECT id, org::VARCHAR AS org FROM t"
    subtab("bin", events, "--sql", plan, "-o", bins := tmp_path / "bins.json")
    again = subtab("bin", events, "--columns", "id,org", "--bins", bins, "-f", "json").json

    def counts(document):
        return {c["name"]: [b["count"] for b in c["bins"]] for c in document["columns"]}

    assert counts(again) == counts(json.loads(bins.read_text()))
