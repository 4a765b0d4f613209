import csv
import io

import duckdb
import pyarrow.ipc
import pyarrow.parquet
import pytest
from helpers import FLIGHTS, PENGUINS

from subtab_cli.api.rules import rule_rows, rules
from subtab_cli.errors import UsageError
from subtab_cli.mining import search, top_rules, transactions
from subtab_cli.render import listing as rendering

ORDERS = "id,item\n1,tea\n1,milk\n1,milk\n2,tea\n2,milk\n3,tea\n4,jam\n4,\n,jam\n5,milk\n5,tea\n"


def sides(document):
    return [
        tuple(" ".join(f"{i['column']}={i['bin']}" for i in rule[side]) for side in ("if", "then"))
        for rule in document["rules"]
    ]


def table_of(result):
    return list(csv.DictReader(io.StringIO(result.out)))


def agreeing(noise):
    flips = (f"hash(range, {at}) % 100 < {noise}" for at in range(28))
    cells = (f"((range % 3 = 0) != ({flip}))::INT AS c{at}" for at, flip in enumerate(flips))
    return f"SELECT {', '.join(cells)} FROM range(2000)"


def test_the_default_is_a_screenful_without_rewordings(subtab):
    found = subtab("rules", FLIGHTS, "-f", "json").json
    clock = {"dep_time", "sched_dep_time", "hour"}
    columns = [{item["column"] for item in rule["if"] + rule["then"]} for rule in found["rules"]]
    assert 3 <= found["count"] == len(columns) <= 15
    assert not any(len(each & clock) > 1 for each in columns)
    assert sum(clock <= set(group) for group in found["groups"]) == 1
    assert not any("year" in each for each in columns)
    rule = found["rules"][0]
    assert rules(FLIGHTS, where=rule["where"], max_length=2).size == rule["count"]


def test_related_columns_are_groups_and_a_rule_that_a_third_column_explains_comes_last(parquet):
    path = parquet("""
        SELECT rate, rate * 2 + hash(i, 1) % 9 AS cost, 'grade ' || rate // 20 AS grade,
            hash(i, 2) % 10 < if(rain, 8, 1) AS wet,
            hash(i, 3) % 10 < if(rain, 8, 2) AS late, rain
        FROM (SELECT i, hash(i) % 100 AS rate, i % 2 = 0 AS rain FROM range(4000) t(i))""")
    found = rules(path)
    assert [group.names for group in found.groups] == [("rate", "cost", "grade")]
    columns = [{item.column for item in rule.premise + rule.conclusion} for rule in found]
    assert columns[:2] == [{"rain", "wet"}, {"rain", "late"}]
    assert all("rain" in each for each in columns[:4])


@pytest.mark.parametrize("what", [{}, {"all": True, "top": 3}, {"itemsets": "closed", "top": 3}])
def test_every_entry_has_the_condition_for_its_rows(what):
    found = rules(PENGUINS, where="year = 2007 OR year = 2009", **what)
    entries = found.to_dict()["itemsets" if "itemsets" in what else "rules"]
    assert [each["where"] for each in entries] == found.to_arrow()["where"].to_pylist()
    for entry, own in zip(entries, found, strict=True):
        query = f"SELECT count(*) FROM read_csv('{PENGUINS}', nullstr = ['NA', ''])"
        assert duckdb.sql(f"{query} WHERE {entry['where']}").fetchall() == [(own.count,)]
        assert own.where == entry["where"]


def test_lines_fit_the_terminal(subtab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    shown = subtab("rules", PENGUINS).out
    assert max(map(len, shown.splitlines())) <= 50
    assert "→ island = Biscoe" in shown


def test_a_planted_rule_is_all_that_noise_gives(subtab, parquet):
    noise = ", ".join(f"hash(range * 7 + {at}) % 2 AS n{at}" for at in range(6))
    path = parquet(f"SELECT *, n0 * n1 AS y FROM (SELECT {noise} FROM range(5000))")
    assert subtab("rules", path, "--exclude", "y", "-f", "json").json["count"] == 0
    found = sides(subtab("rules", path, "--target", "y=1", "-f", "json").json)
    assert found[0] in [("n0=1 n1=1", "y=1"), ("n1=1 n0=1", "y=1")]


def test_a_rare_class_gets_rules_on_values_that_are_rare_too(subtab, parquet):
    shop = "if(range % 500 = 0, 'odd', 's' || hash(range) % 40) AS shop"
    path = parquet(f"SELECT range % 500 = 0 AS fraud, {shop} FROM range(40000)")
    found = subtab("rules", path, "--target", "fraud", "-f", "json").json
    assert ("shop=odd", "fraud=true") in sides(found)
    found = subtab("rules", path, "--target", "shop=odd", "-f", "json").json
    assert sides(found) == [("fraud=true", "shop=odd")]


def test_a_rare_outcome_is_the_conclusion_and_confidence_its_rate(parquet):
    bad = "range // 10 % 100 < if(grade = 9, 20, 1) AS bad"
    path = parquet(f"SELECT range % 10 AS grade, {bad} FROM range(10000)")
    found = rules(path, target="bad=true")
    assert [(str(rule), rule.confidence) for rule in found] == [("grade = 9 → bad = true", 0.2)]
    assert not len(rules(path, target="bad=true", min_confidence=0.6))


def test_a_class_that_the_sample_missed_is_a_target(parquet):
    path = parquet("SELECT range % 2 AS a, if(range = 7, 9, range % 3) AS y FROM range(300000)")
    found = rules(path, target="y", itemsets="frequent", max_length=1)
    assert {str(each): each.count for each in found}["y = 9"] == 1


def test_values_that_the_sample_missed_are_counted(parquet):
    path = parquet("SELECT 'v' || if(range < 600, range // 2, range % 7) AS a FROM range(200000)")
    found = rules(path, itemsets="frequent", min_support=2)
    assert (len(found), sum(each.count for each in found)) == (300, 200_000)


def test_flags_keep_only_ones_even_in_idle_columns(subtab):
    data = "a,b,c,d\n1,1,1,0\n1,0,0,0\n1,1,1,0\n"
    found = table_of(subtab("rules", "-", "--flags", "--itemsets", "-f", "csv", stdin=data))
    counts = {frozenset(row["items"].split(" & ")): int(row["count"]) for row in found}
    pairs = ["b", "c", "ab", "ac", "bc", "abc"]
    assert counts == {frozenset("a"): 3} | dict.fromkeys(map(frozenset, pairs), 2)


def test_baskets(subtab):
    command = ("rules", "-", "--basket", "id,item")
    found = subtab(*command, "--all", "-f", "json", stdin=ORDERS).json
    assert sorted(sides(found)) == [("item=milk", "item=tea"), ("item=tea", "item=milk")]
    assert [(rule["count"], rule["lift"]) for rule in found["rules"]] == [(3, 1.25)] * 2
    number = sides(found).index(("item=tea", "item=milk")) + 1
    broken = subtab(*command, "--all", "--break", number, "-f", "csv", stdin=ORDERS)
    assert broken.out == "id,item\n3,tea\n"
    assert "may be chance" in subtab(*command, stdin=ORDERS).err


def test_rows_that_follow_and_break_a_rule_make_up_its_premise(subtab):
    for number, rule in list(enumerate(rules(PENGUINS), 1))[::4]:
        follow = table_of(subtab("rules", PENGUINS, "--follow", number, "-f", "csv"))
        broken = subtab("rules", PENGUINS, "--break", number, "-f", "json").json
        assert (len(follow), broken["count"]) == (rule.count, rule.given - rule.count)
        assert {int(row["row"]) for row in follow}.isdisjoint(broken["rows"])
    assert "These are the first 20" in subtab("rules", PENGUINS, "--follow", 1).out


@pytest.mark.parametrize("format_", ["table", "json", "markdown"])
@pytest.mark.parametrize("what", [[], ["--itemsets"]])
def test_a_streamed_listing_is_the_same(subtab, monkeypatch, format_, what):
    monkeypatch.setenv("COLUMNS", "300")
    command = ("rules", PENGUINS, "--all", "--min-support", 0.2, *what, "-f", format_)
    whole = subtab(*command)
    monkeypatch.setattr(rendering, "_LONG_LISTING", 0)
    monkeypatch.setattr(rendering, "_PAGE", 4)
    streamed = subtab(*command)
    assert streamed.json == whole.json if format_ == "json" else streamed.out == whole.out


def test_a_listing_is_written_as_parquet(subtab, tmp_path):
    assert subtab("rules", PENGUINS, "--all", "-o", tmp_path / "r.parquet").code == 0
    written = pyarrow.parquet.read_table(tmp_path / "r.parquet")
    assert written["lift"].to_pylist() == [rule.lift for rule in rules(PENGUINS, all=True)]


@pytest.mark.parametrize("noise", [0, 1])
def test_columns_that_agree_give_one_rule_and_stop_all(subtab, parquet, noise):
    path = parquet(agreeing(noise))
    assert subtab("rules", path, "--flags", "-f", "json").json["count"] == 1
    assert subtab("rules", path, "--flags", "--all").fails(3, "5,000,000", "--min-support")
    assert (
        subtab("rules", path, "--flags", "--itemsets", "--count", "--max-length", 2).out == "406\n"
    )


def test_closed_itemsets_need_no_list_of_all(subtab, parquet):
    (only,) = rules(parquet(agreeing(0)), flags=True, itemsets="closed")
    assert (len(only.items), only.count) == (28, 667)


def test_a_search_that_is_cut_short_says_so(subtab, monkeypatch):
    monkeypatch.setattr(top_rules, "_MOST_ITEMSETS", 10)
    result = subtab("rules", PENGUINS)
    assert "Gentoo" in result.out
    assert "up to 2 items" in result.err
    monkeypatch.setattr(top_rules, "_PAIRED_ITEMS", 8)
    assert "8 commonest" in subtab("rules", PENGUINS).err
    for module in (search, transactions):
        monkeypatch.setattr(module, "item_limit", lambda rows: 12)
    assert "12 commonest" in subtab("rules", PENGUINS).err
    assert subtab("rules", PENGUINS, "--all").fails(3, "over 12 items")


@pytest.mark.parametrize("data", ["a,b\n", "a,b\n1,x\n"])
@pytest.mark.parametrize("what", [[], ["--all"], ["--maximal"], ["--miner", "apriori"]])
def test_tables_with_nothing_to_find(subtab, data, what):
    assert subtab("rules", "-", *what, "-f", "json", stdin=data).json["count"] == 0


def test_text_stays_text(subtab):
    data = "a,b\n" + "\x1b[31m[red],x\n" * 150 + "p,y\nq,y\n" * 75
    shown = subtab("rules", "-", stdin=data).out
    assert "\\x1b[31m[red]" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--target specis", 'did you mean "species"'),
        ("--target species=Gento", 'did you mean "Gentoo"'),
        ("--basket species", "two columns"),
        ("--basket island,species --target sex", "species=VALUE"),
        ("--basket island,species --flags", "leave out"),
        ("--flags", "0 and 1"),
        ("--min-support 0", "above 0"),
        ("--min-lift nan", "--min-lift takes a number"),
        ("--min-lift -1", "--min-lift must be at least 0"),
        ("--min-length 3 --max-length 2", "above"),
        ("--closed --maximal", "not both"),
        ("--break 99", "no rule 99"),
        ("--follow 1 --itemsets", "one rule"),
        ("--miner eclat", "one of bitset, apriori"),
    ],
)
def test_wrong_use(subtab, options, words):
    assert subtab("rules", PENGUINS, *options.split()).fails(2, words)


def test_a_number_that_no_row_holds_names_its_range(subtab):
    found = [subtab("rules", PENGUINS, "--target", f"body_mass_g={n}") for n in (4001, 4000)]
    assert (found[0].code, found[0].out) == (0, found[1].out)


@pytest.mark.parametrize(
    ("flags", "call"),
    [
        ("", lambda: rules(PENGUINS)),
        ("--all", lambda: rules(PENGUINS, all=True)),
        ("--min-lift 99", lambda: rules(PENGUINS, min_lift=99)),
        ("--closed", lambda: rules(PENGUINS, itemsets="closed")),
        ("--count", lambda: rules(PENGUINS, count=True)),
        ("--break 3", lambda: rule_rows(PENGUINS, 3, breaks=True)),
        ("--follow 1", lambda: rule_rows(PENGUINS, rules(PENGUINS)[0])),
    ],
)
def test_a_result_has_the_forms_of_the_command(subtab, tmp_path, flags, call):
    found, command = call(), ("rules", PENGUINS, *flags.split())
    assert found.to_json() == subtab(*command, "-f", "json").out
    assert subtab(*command, "-o", tmp_path / "r.arrow").code == 0
    assert found.to_arrow().equals(pyarrow.ipc.open_file(tmp_path / "r.arrow").read_all())
    assert "--" not in repr(found)


def test_a_long_result_prints_its_start_and_can_be_sliced():
    found = rules(PENGUINS, all=True)
    assert list(found[2:5]) == list(found)[2:5]
    assert f"The first 20 of {found.count:,} rules" in repr(found)


def test_rule_rows_streams_all_rows_and_holds_a_few(tmp_path):
    found = rule_rows(PENGUINS, 1, limit=2, output=tmp_path / "rows.parquet")
    assert (found.count, found.to_arrow().num_rows) == (68, 2)
    assert pyarrow.parquet.read_table(tmp_path / "rows.parquet").num_rows == 68


def test_a_rule_is_counted_again_in_other_rows():
    rule = rules(PENGUINS)[0]
    found = rule_rows(PENGUINS, rule, where="year = 2007")
    assert (str(rule), found.count, found.given) == ("species = Chinstrap → island = Dream", 26, 26)


def test_a_rule_about_baskets_needs_baskets(tmp_path):
    (path := tmp_path / "orders.csv").write_text(ORDERS)
    rule = rules(path, basket="id,item", all=True)[0]
    assert rule_rows(path, rule, basket=["id", "item"]).count == 3
    with pytest.raises(UsageError, match="basket must be the same"):
        rule_rows(path, rule)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 0}, "^min_support must be above 0"),
        ({"min_length": 3, "max_length": 2}, "^min_length is above max_length"),
        ({"itemsets": "open"}, "^itemsets must be one of frequent"),
        ({"min_suport": 0.2}, 'did you mean "min_support"'),
    ],
)
def test_errors_in_python_name_the_keyword(options, message):
    with pytest.raises(UsageError, match=message):
        rules(PENGUINS, **options)
