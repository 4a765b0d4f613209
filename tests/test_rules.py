import csv
import io

import pytest
from helpers import FLIGHTS, PENGUINS

from subtab_cli.api.rules import rules
from subtab_cli.mining import binned, request
from subtab_cli.mining import top_rules as digest
from subtab_cli.render import rules as rendering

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
    assert 5 <= found["count"] == len(columns) <= 15
    assert sum(len(each & clock) > 1 for each in columns) == 1
    assert not any("year" in each for each in columns)
    rule = found["rules"][0]
    assert rules(FLIGHTS, where=rule["where"], max_length=2).size == rule["count"]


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
    monkeypatch.setattr(rendering, "_MOST_IN_MEMORY", 0)
    monkeypatch.setattr(rendering, "_PAGE", 4)
    streamed = subtab(*command)
    assert streamed.json == whole.json if format_ == "json" else streamed.out == whole.out


def test_a_listing_is_written_as_parquet(subtab, tmp_path):
    import pyarrow.parquet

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
    monkeypatch.setattr(digest, "_MOST_ITEMSETS", 10)
    result = subtab("rules", PENGUINS)
    assert "Gentoo" in result.out
    assert "up to 2 items" in result.err
    monkeypatch.setattr(digest, "_PAIRED_ITEMS", 8)
    assert "8 commonest" in subtab("rules", PENGUINS).err
    for module in (binned, request):
        monkeypatch.setattr(module, "room", lambda rows: 12)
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
        ("--min-lift nan", "at least 0"),
        ("--min-length 3 --max-length 2", "above"),
        ("--closed --maximal", "not both"),
        ("--break 99", "no rule 99"),
        ("--follow 1 --itemsets", "one rule"),
        ("--miner eclat", "bitset or apriori"),
    ],
)
def test_wrong_use(subtab, options, words):
    assert subtab("rules", PENGUINS, *options.split()).fails(2, words)


def test_a_number_that_no_row_holds_names_its_range(subtab):
    found = [subtab("rules", PENGUINS, "--target", f"body_mass_g={n}") for n in (4001, 4000)]
    assert (found[0].code, found[0].out) == (0, found[1].out)
