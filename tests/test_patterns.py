import json
import math
from itertools import combinations

import duckdb
import pytest
from helpers import COMMAND, FLIGHTS, PENGUINS

from subtab_cli.api.patterns import emulate, patterns, rank_rules
from subtab_cli.api.rules import rules
from subtab_cli.errors import InputError, UsageError


def counts(result):
    return [pattern["count"] for pattern in result.json["patterns"]]


@pytest.fixture
def state(subtab, tmp_path):
    """A session on the penguins with its first round open."""
    assert subtab("patterns", PENGUINS, "--state", tmp_path / "state.json").code == 0
    return tmp_path / "state.json"


@pytest.mark.parametrize("method", ["bayes", "letsip"])
def test_counts_and_target_shares_are_exact_though_the_search_is_on_a_sample(method):
    session = patterns(FLIGHTS, target="origin=JFK", min_support=0.05, method=method)
    assert session.dataset.space.rows < session.round().rows
    for _ in range(3):
        rarest_first = sorted(range(5), key=lambda at: session.round().patterns[at].count)
        shown = session.rank([at + 1 for at in rarest_first])
        assert len({found.items for found in shown.patterns}) == 5
        for found in shown.patterns:
            query = f"SELECT count(*), avg((origin = 'JFK')::INT) FROM '{FLIGHTS}'"
            ((count, share),) = duckdb.sql(f"{query} WHERE {found.where}").fetchall()
            assert found.count == count >= 0.05 * shown.rows
            assert found.target[0].share == pytest.approx(share)


@pytest.mark.parametrize("method", ["bayes", "letsip"])
def test_a_resumed_session_gives_the_rounds_of_an_unbroken_one(method, tmp_path):
    unbroken = patterns(PENGUINS, method=method, seed=3)
    state = tmp_path / "state.json"
    assert patterns(PENGUINS, state=state, method=method, seed=3).round() == unbroken.round()
    for rank in ([3, 1, 2, 5, 4], [2], [5, 1]):
        assert patterns(PENGUINS, state=state).rank(rank) == unbroken.rank(rank)
    assert patterns(PENGUINS, state=state).round() == unbroken.round()


def test_the_best_is_kept_and_the_others_are_new():
    session = patterns(PENGUINS)
    first = [found.items for found in session.round().patterns]
    kept, *others = session.rank([4, 2]).patterns
    assert (kept.items, kept.kept) == (first[3], True)
    assert not {found.items for found in others} & set(first)


def test_the_support_that_was_picked_is_named(subtab):
    result = subtab("patterns", PENGUINS, "-f", "json")
    assert "using --min-support" in result.err
    assert f"({result.json['min_count']} rows)" in result.err


@pytest.mark.parametrize("method", ["bayes", "letsip"])
def test_patterns_stay_within_the_length_though_the_user_likes_long_ones(method):
    session = patterns(PENGUINS, max_length=3, method=method)
    for _ in range(4):
        lengths = [len(found.items) for found in session.round().patterns]
        assert max(lengths) <= 3
        session.rank(sorted(range(1, 6), key=lambda at: -lengths[at - 1]))


@pytest.mark.parametrize("rank", ["1,1,2", "6", "0,1", "a", ""])
def test_a_bad_ranking_changes_nothing(subtab, state, rank):
    before = state.read_bytes()
    assert subtab("patterns", PENGUINS, "--state", state, "--rank", rank).fails(2)
    assert state.read_bytes() == before


def test_a_ranking_whose_result_cannot_be_written_changes_nothing(subtab, state, tmp_path):
    before = state.read_bytes()
    command = ("patterns", PENGUINS, "--state", state, "--rank", "2,1")
    assert subtab(*command, "-o", tmp_path / "absent" / "round.json").fails(3, "cannot write")
    assert state.read_bytes() == before


def test_a_round_that_cannot_be_saved_does_not_open(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    session = patterns(PENGUINS, state=folder / "state.json")
    shown = session.round()
    folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match="cannot write"):
        session.rank([2, 1])
    assert session.round() == shown


def test_an_emulated_user_keeps_the_target_from_the_learner(parquet):
    def regrets(label):
        table = parquet(f"SELECT * EXCLUDE species, {label} AS label FROM '{PENGUINS}'")
        return emulate(table, "freq", target="label", rounds=3)

    assert regrets("species") == regrets("hash(body_mass_g) % 2")


@pytest.fixture
def services(parquet):
    """Three columns repeat `net = 'none'`. Old customers mostly pay yearly, and seldom leave."""
    extras = (f"if(net = 'none', 'no net', 'v' || hash(i, {at}) % 2) AS x{at}" for at in range(3))
    return parquet(f"""
        SELECT * EXCLUDE i, {", ".join(extras)}, hash(i, 'a') % 3 AS a, hash(i, 'b') % 3 AS b,
            (hash(i, 'y') % 10 < if(old, 8, 2)) AS yearly,
            hash(i, 'l') % 10 < if(a = 0, 7, 1) AS gone
        FROM (SELECT i, ['none', 'dsl', 'fibre'][1 + i % 3] AS net, i % 10 < 3 AS old
              FROM range(6000) t(i))""")


def test_no_round_has_alike_rows_or_an_implied_condition(services):
    def rows(items):
        where = " AND ".join(item.where for item in items) or "true"
        query = f"SELECT file_row_number FROM read_parquet('{services}', file_row_number = true)"
        return set(duckdb.sql(f"{query} WHERE {where}").fetchnumpy()["file_row_number"].tolist())

    session = patterns(services)
    shown = session.round().patterns
    assert {item.column for item in shown[0].items} in [{"old", "yearly"}, {"a", "gone"}]
    for _ in range(3):
        covers = [rows(found.items) for found in shown]
        assert all(len(a & b) < 0.8 * len(a | b) for a, b in combinations(covers, 2))
        for found in shown:
            parts = combinations(found.items, len(found.items) - 1)
            assert all(found.count < 0.96 * len(rows(part)) for part in parts)
            chance = math.prod(len(rows([item])) / 6000 for item in found.items)
            assert found.lift == pytest.approx(found.share / chance)
        longest_first = sorted(range(1, 6), key=lambda at: -len(shown[at - 1].items))
        shown = session.rank(longest_first).patterns


def test_a_target_steers_the_first_round(services):
    first = patterns(services, target="gone=true").round().patterns[0]
    assert [item.words for item in first.items] == ["a = 0"]
    assert first.target[0].share == pytest.approx(0.7, abs=0.03)


def test_an_implied_flag_is_no_condition(subtab, parquet):
    table = parquet("SELECT i % 2 = 0 AS a, i % 4 = 0 AS b FROM range(40) t(i)")
    state = table.with_name("state.json")
    command = ("patterns", table, "--flags", "--min-support", 5, "--state", state)
    subtab(*command)
    document = json.loads(state.read_text())
    document["rounds"][0]["patterns"] = [[{"column": name, "bin": "true"} for name in "ab"]]
    state.write_text(json.dumps(document))
    assert "always with a" in subtab(*command).out
    (found,) = subtab(*command, "-f", "json").json["patterns"]
    assert (found["description"], len(found["items"]), found["count"]) == ("b", 2, 10)


def test_undo_opens_an_earlier_round_again(subtab, state):
    command, before = ("patterns", PENGUINS, "--state", state), state.read_bytes()
    subtab(*command, "--rank", "2,1")
    assert "Round 1" in subtab(*command, "--undo").out
    assert subtab(*command, "--undo").fails(2, "no round to undo")
    assert state.read_bytes() == before


def test_state_is_refused_for_other_data_or_settings_or_when_damaged(subtab, state):
    command = ("patterns", PENGUINS, "--state", state)
    assert subtab(*command, "--where", "year > 2007").fails(3, "other data")
    assert subtab(*command, "-k", 4).fails(2, "-k")
    assert subtab(*command, "--min-support", 0.01).fails(2, "without --min-support")
    assert subtab(*command, "-o", state).fails(2, "replace the state")
    assert subtab(*command, "--learned").fails(2, "nothing is learned")
    document = json.loads(state.read_text())
    document["rounds"][0]["rank"] = [9]
    state.write_text(json.dumps(document))
    assert subtab(*command).fails(3, "damaged")


@pytest.mark.parametrize("setting", [{"max_length": 3.0}, {"basket": [1]}])
def test_a_setting_of_the_wrong_type_is_damage(subtab, state, setting):
    document = json.loads(state.read_text())
    document["settings"] |= setting
    state.write_text(json.dumps(document))
    assert subtab("patterns", PENGUINS, "--state", state, "--rank", 1).fails(3, "damaged")


@pytest.mark.parametrize("method", ["bayes", "letsip"])
@pytest.mark.parametrize(("support", "expected"), [(2, [2, 2, 3]), (3, [3]), (4, [])])
def test_too_few_patterns_are_all_given(subtab, parquet, method, support, expected):
    table = parquet("FROM (VALUES (1, 1), (1, 1), (1, 0), (0, 0)) t(a, b)")
    options = ("--flags", "--min-support", support, "--method", method, "-f", "json")
    result = subtab("patterns", table, *options)
    # Only the paper's method shows `b` beside `a, b`, which has the same rows.
    assert sorted(counts(result)) == (expected if method == "letsip" else sorted(set(expected)))
    assert "a lower --min-support" in result.err


def test_a_basket_pattern_counts_baskets(subtab, parquet):
    lines = parquet("SELECT i // 5 AS id, 'p' || hash(i) % 7 AS item FROM range(600) t(i)")
    found = subtab("patterns", lines, "--basket", "id,item", "-f", "json").json["patterns"]
    assert len(found) == 5
    for pattern in found:
        query = f"WITH t AS (FROM '{lines}') SELECT count(DISTINCT id) FROM t"
        assert duckdb.sql(f"{query} WHERE {pattern['where']}").fetchall() == [(pattern["count"],)]


def test_what_was_learned_shows_in_words_in_the_best_and_in_rules(subtab, tmp_path):
    state = tmp_path / "state.json"
    session = patterns(PENGUINS, state=state)
    for _ in range(8):
        sizes = [found.count for found in session.round().patterns]
        session.rank(sorted(range(1, 6), key=lambda at: -sizes[at - 1]))
    command = ("patterns", PENGUINS, "--state", state)
    assert "hold in many rows" in subtab(*command, "--learned").out
    assert min(counts(subtab(*command, "--best", 3, "-f", "json"))) > 100
    mined = subtab("rules", PENGUINS, "--all", "-f", "json")
    ranked = subtab(*command, "--rules", "-", "-f", "json", stdin=mined.data).json["rules"]
    assert len(ranked) == len(mined.json["rules"])
    assert min(rule["count"] for rule in ranked[:5]) > max(rule["count"] for rule in ranked[-5:])


@pytest.mark.parametrize("measure", ["freq", "chi2", "surprise"])
def test_an_emulated_user_gets_better_patterns(subtab, measure):
    options = ("--target", "species", "--emulate", measure, "--rounds", 10, "-f", "json")
    rounds = subtab("patterns", PENGUINS, *options).json["rounds"]
    assert len(rounds) == 10
    # Patterns drawn at random would fall short by 0.5.
    assert sum(each["mean_quality"] for each in rounds[5:]) / 5 < 0.2


def test_a_ranking_at_the_prompt_survives_an_interrupt(tmp_path):
    pexpect = pytest.importorskip("pexpect")
    state = tmp_path / "state.json"
    arguments = [*COMMAND[1:], "patterns", str(PENGUINS), "--state", str(state)]
    child = pexpect.spawn(COMMAND[0], arguments, timeout=120)
    talk = [("2 2", "twice"), ("1", "Round 2"), ("undo", "Round 1"), ("rows 9", "from 1 to 5")]
    talk += [("rows 1", "bill_length_mm"), ("3 1 dislike 4", "Round 2")]
    talk += [("learned", "1 ranking")]
    for line, reply in talk:
        child.expect("patterns> ")
        child.sendline(line)
        child.expect(reply)
    child.expect("patterns> ")
    child.sendintr()
    child.expect(pexpect.EOF)
    rounds = json.loads(state.read_text())["rounds"]
    assert [each["rank"] for each in rounds] == [[3, 1], []]
    assert rounds[0]["disliked"] == [4]


@pytest.mark.parametrize("command", ["patterns", "summarize"])
def test_a_state_keeps_its_seed_and_its_bins(subtab, tmp_path, command):
    state, bins = tmp_path / "state.json", tmp_path / "bins.json"
    state.touch()
    subtab("bin", PENGUINS, "--method", "width", "-o", bins)
    resume = command, PENGUINS, "--state", state, "-q"
    assert subtab(*resume, "--seed", 3, "--bins", bins).code == 0
    assert subtab(*resume).code == 0
    assert subtab(*resume, "--seed", 3, "--bins", bins.rename(tmp_path / "moved.json")).code == 0
    assert subtab(*resume, "--seed", 0).fails(2, "with another --seed")
    assert subtab(command, PENGUINS, "--state", tmp_path).fails(2, "takes a file")


def test_rounds_need_an_emulated_user(subtab):
    assert subtab("patterns", PENGUINS, "--rounds", 30).fails(2, "--emulate")


def test_a_condition_includes_the_users_own(subtab):
    result = subtab("patterns", PENGUINS, "--where", "year = 2007 OR year = 2009;", "-f", "json")
    for pattern in result.json["patterns"]:
        query = f"SELECT count(*) FROM read_csv('{PENGUINS}', nullstr = ['NA', ''])"
        assert duckdb.sql(f"{query} WHERE {pattern['where']}").fetchall() == [(pattern["count"],)]


def test_markdown_has_figures_for_people(subtab):
    assert subtab("patterns", PENGUINS, "-f", "markdown").out.count("% of rows (") == 5


def test_results_have_the_json_of_the_command(subtab, state, tmp_path):
    session = patterns(PENGUINS, state=state)
    command = "patterns", PENGUINS, "-f", "json"
    resumed = *command, "--state", state
    assert session.rank([3, 1]).to_dict() == subtab(*resumed).json
    assert session.learned().to_dict() == subtab(*resumed, "--learned").json
    regrets = emulate(PENGUINS, "freq", rounds=2)
    assert regrets.to_dict() == subtab(*command, "--emulate", "freq", "--rounds", 2).json
    subtab("rules", PENGUINS, "-o", tmp_path / "rules.json")
    ranked = rank_rules(PENGUINS, rules(PENGUINS), state=state)
    assert ranked.to_dict() == subtab(*resumed, "--rules", tmp_path / "rules.json").json


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_suport": 0.1}, 'did you mean "min_support"'),
        ({"keep": 5}, "^keep must be from 0 to one less than k$"),
        ({"cell": "top2"}, "need method='letsip'"),
    ],
)
def test_errors_in_python_name_keywords(options, words):
    with pytest.raises(UsageError, match=words):
        patterns(PENGUINS, **options)


def test_targets_may_repeat(subtab):
    result = subtab("patterns", PENGUINS, "--target", "sex", "--target", "island", "-f", "json")
    assert {each["column"] for each in result.json["patterns"][0]["target"]} == {"sex", "island"}


@pytest.mark.parametrize("command", ["patterns", "summarize"])
def test_a_state_refuses_a_setting_out_of_range(subtab, tmp_path, command):
    state = tmp_path / "state.json"
    subtab(command, PENGUINS, "--state", state)
    state.write_text(state.read_text().replace('"bin_count": 5', '"bin_count": 0'))
    assert subtab(command, PENGUINS, "--state", state).fails(3, "damaged")
