import json
import re
import subprocess
import sys
from itertools import pairwise

import pytest
from helpers import AIRPORTS, FLIGHTS, PENGUINS

from subtab_cli.api.summarize import open_tour, summarize, train_policy
from subtab_cli.errors import InputError, UsageError
from subtab_cli.explore.tour.session import TourSession
from subtab_cli.render.summarize import TourView
from subtab_cli.spelling import spelling_flags
from subtab_cli.table.opening import open_table
from subtab_cli.table.queries.where import interpret
from subtab_cli.table.scans.counts import count_where

MIXED = """
    SELECT i AS id, CASE WHEN i % 7 = 0 THEN 'nan'::DOUBLE ELSE i % 40 / 3 END AS "odd $name",
        CASE WHEN i % 9 > 0 THEN DATE '2020-01-01' + (i % 40 * 9)::INT END AS day,
        ['it''s', 'a "b"', '', NULL, '`x` | <b>!'][(i // 3 % 5 + 1)::INT] AS word,
        i % 3 = 0 AS flag,
        CASE WHEN i % 101 = 0 THEN 'oops' ELSE (hash(i) % 50)::VARCHAR END AS price
    FROM range({}) AS rows(i)
"""


def counts_of(path, conditions):
    with open_table(path, {}) as table:
        meant = {each: interpret(table, each) for each in set(conditions)}
        return count_where(table, [meant[each] for each in conditions])


def selections(tour, sets):
    """What the prompt's `where` prints for each segment."""
    with spelling_flags({"where": "--where"}):
        return "\n".join(line.plain for each in sets for line in TourView(tour).selection(each, 40))


def as_pasted(shown, shell):
    """What a shell makes of each printed `--where`, with its wrapped lines joined."""
    quoted = " ".join(re.findall(r"--where (.*(?:\n +AND .*)*)", shown))
    printed = subprocess.check_output([shell, "-c", f"printf '%s\\0' {quoted}"]).decode()
    return re.sub(r"\n +AND ", " AND ", printed).split("\0")[:-1]


@pytest.mark.parametrize(("rows", "extra"), [(900, []), (70_000, ["--where", "id > 5 OR flag"])])
def test_every_condition_selects_exactly_the_counted_rows(subtab, parquet, rows, extra):
    path = parquet(MIXED.format(rows))
    tour = subtab("summarize", path, "--steps", 5, "-f", "json", *extra).json
    sets = [each for step in tour["steps"] for each in step["sets"]]
    assert len(sets) > 15
    assert counts_of(path, [each["where"] for each in sets]) == [each["count"] for each in sets]
    assert (tour["measured_rows"] < tour["rows"]) == (rows > 900)


def test_printed_conditions_survive_the_shell(subtab, parquet):
    path = parquet(MIXED.format(900))
    tour = summarize(path, steps=3)
    sets = [each for step in tour.steps for each in step.sets]
    assert as_pasted(selections(tour, sets), "sh") == [each.where for each in sets]


def test_printed_conditions_keep_control_characters(subtab, parquet):
    words = r"['a' || chr(10) || 'b', 'c' || chr(9) || '\d', chr(27) || chr(133) || '''!']"
    path = parquet(f'SELECT {words}[i % 3 + 1] AS "a\tb", i % 2 AS n FROM range(120) AS rows(i)')
    command = "summarize", path, "--method", "swap", "--where", "n < 5 -- all"
    tour = summarize(path, method="swap", where="n < 5 -- all")
    exact = [each.where for each in tour.steps[0].sets]
    assert len(exact) == 10
    assert not set(subtab(*command).out) & set("\t\x1b\x85")
    for shown in (selections(tour, tour.steps[0].sets), subtab(*command, "-f", "markdown").out):
        assert not set(shown) & set("\t\x1b\x85")
        assert as_pasted(shown.replace("`", ""), "bash") == exact


def test_the_default_bins_are_those_of_every_command(subtab):
    columns = subtab("bin", PENGUINS, "-f", "json").json["columns"]
    bins = {(column["name"], each["label"]) for column in columns for each in column["bins"]}
    steps = summarize(PENGUINS, method="swap").steps
    used = {item for step in steps for each in step.sets for item in each.items}
    assert used <= bins
    assert any(column.endswith("_mm") for column, _ in used)


def test_a_default_tour_fills_the_screen_with_linked_steps():
    steps = summarize(FLIGHTS, steps=12).steps
    assert [step.operator == "map" for step in steps] == [True] + [False] * 11
    assert sum(len(step.sets) for step in steps) >= 4 * 12
    for before, step in pairwise(steps):
        origin = before.sets[step.origin - 1]
        for each in step.sets:
            assert step.operator != "by-facet" or each.count < origin.count
            assert step.operator != "by-superset" or each.count > origin.count


def test_operators_can_be_limited():
    steps = summarize(PENGUINS, steps=10, operators="facet,superset").steps
    assert {step.operator for step in steps} == {"map", "by-facet", "by-superset"}


def test_the_picture_shows_what_sets_a_segment_apart(parquet):
    path = parquet("SELECT i % 2 AS a, i % 2 * 50 + i // 2 % 50 AS b FROM range(1000) AS rows(i)")
    first = summarize(path, method="swap", min_size=60, k=1)
    steps = summarize(path, operator="superset", state=first).steps
    (segment,), (whole,) = (step.sets for step in steps)
    (contrast,) = segment.contrasts
    assert (contrast.column, contrast.share, contrast.overall) == ("a", 1, 0.5)
    assert (whole.description, whole.count, whole.contrasts) == ("all rows", 1000, ())


@pytest.mark.parametrize("method", ["top1", "random"])
def test_an_interrupted_tour_resumes_to_the_same_end(tmp_path, monkeypatch, method):
    options = {"steps": 6, "method": method, "weights": "decreasing-novelty", "seed": 3}
    state, step = tmp_path / "state.json", TourSession.step

    def interrupted(session):
        if len(session.pipeline.steps) == 3:
            raise KeyboardInterrupt
        return step(session)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(TourSession, "step", interrupted)
        summarize(PENGUINS, state=state, **options)
    resumed = summarize(PENGUINS, state=state, steps=6)
    assert resumed.earlier == 3
    assert resumed.steps == summarize(PENGUINS, **options).steps


def test_scripts_steer_and_undo(subtab, tmp_path):
    def steps(*options):
        command = "summarize", PENGUINS, "--state", tmp_path / "s.json", "-f", "json"
        return subtab(*command, *options).json["steps"]

    assert len(steps("-k", 4, "--method", "swap")) == 1
    assert steps("--set", 2)[-1]["origin"] == 2
    assert steps("--operator", "superset")[-1]["operator"] == "by-superset"
    manual = steps("--set", 1, "--operator", "facet", "--attribute", "YEAR")
    assert [manual[-1][key] for key in ("origin", "attribute")] == [1, "year"]
    assert steps("--undo") == manual[:3]
    assert len(steps()) == 4


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--set", 99], 2, "or 0 for the whole table"),
        (["--operator", "neighbors", "--attribute", "species"], 2, "possible: by-facet on"),
        (["--attribute", "speces"], 2, 'did you mean "species"'),
        (["--operator", "drill"], 2, 'did you mean "by-distrib"'),
        (["--weights", "1,-1,1"], 2, "three numbers"),
        (["--steps", 0], 2, "--steps"),
        (["--episodes", 5], 2, "--train"),
        (["-k", 3], 2, "another -k"),
        (["--undo"], 2, "no step to undo"),
        (["--where", "year > 2007"], 3, "other data"),
    ],
)
def test_a_refusal_changes_nothing(subtab, tmp_path, options, code, words):
    state = tmp_path / "s.json"
    subtab("summarize", PENGUINS, "--state", state)
    before = state.read_bytes()
    assert subtab("summarize", PENGUINS, "--state", state, "-q", *options).fails(code, words)
    assert state.read_bytes() == before


def test_one_changed_cell_is_other_data(subtab, tmp_path):
    state, copy = tmp_path / "s.json", tmp_path / "copy.csv"
    subtab("summarize", PENGUINS, "--state", state)
    copy.write_text(PENGUINS.read_text())
    assert subtab("summarize", copy, "--state", state).code == 0
    copy.write_text(PENGUINS.read_text().replace("3750", "3751", 1))
    assert subtab("summarize", copy, "--state", state).fails(3, "other data")


def test_a_state_is_neither_overwritten_nor_trusted(subtab, tmp_path):
    state = tmp_path / "s.json"
    command = "summarize", PENGUINS, "--state", state, "-q"
    subtab(*command, "--steps", 2)
    assert subtab(*command, "-o", state).fails(2, "state")
    sound = json.loads(state.read_text())
    for damage in (
        {"steps": []},
        {"steps": sound["steps"][::-1]},
        {"steps": [sound["steps"][0] | {"segments": ["9999"]}]},
        {"settings": sound["settings"] | {"k": "ten"}},
        {"scales": {"uniformity": {"deviation": 0}}},
    ):
        state.write_text(json.dumps(sound | damage))
        assert subtab(*command).fails(3, "damaged")


def test_truth_counts_the_groups_that_segments_single_out():
    tour = summarize(PENGUINS, steps=3, truth="species")
    sets = [each for step in tour.steps for each in step.sets]
    totals = {"Adelie": 152, "Chinstrap": 68, "Gentoo": 124}
    for name, total in totals.items():
        inside = counts_of(PENGUINS, [f"{each.where} AND species = '{name}'" for each in sets])
        for each, count in zip(sets, inside, strict=True):
            assert (each.group == name) == (count / each.count >= (1 + total / 344) / 2)
    assert "species" not in tour.attributes
    assert tour.steps[-1].discovered == len({each.group for each in sets} - {None}) >= 2


@pytest.mark.parametrize("truth", ["code", "word"])
def test_a_recoding_of_the_truth_is_hidden_too(parquet, truth):
    query = "SELECT i % 2 AS code, ['no', 'yes'][i % 2 + 1] AS word, i % 3 AS n FROM range(90) r(i)"
    assert summarize(parquet(query), steps=1, truth=truth).attributes == ("n",)


@pytest.mark.parametrize(
    ("text", "found"), [("a,b\n", 0), ("a,b\n1,2\n", 0), ("a,b\n" + "1,x\n2,x\n" * 9, 2)]
)
def test_a_small_or_uniform_table_gives_fewer_and_says_so(subtab, text, found):
    result = subtab("summarize", "-", "--steps", 30, "-f", "json", stdin=text)
    assert len(result.json["steps"][0]["sets"]) == found
    assert ("found no map" in result.err) == (not found)
    swapped = subtab("summarize", "-", "--method", "swap", stdin=text)
    assert f"found {found} segments, not 10" in swapped.err
    assert "the tour ends after" in result.err


def test_identifiers_and_names_are_left_out_with_a_note(subtab):
    result = subtab("summarize", AIRPORTS, "--method", "swap", "-f", "json")
    assert "left out faa" in result.err
    assert len(result.json["steps"]) == 1
    assert not {"faa", "name"} & set(result.json["attributes"])


def test_every_form_holds_every_segment(subtab, monkeypatch):
    command = "summarize", PENGUINS, "--steps", 2, "-k", 3
    sets = [each for step in subtab(*command, "-f", "json").json["steps"] for each in step["sets"]]
    markdown = subtab(*command, "-f", "markdown").out
    assert all(f"`{each['where']}`" in markdown for each in sets)
    assert len(subtab(*command, "-f", "csv").out.splitlines()) == 1 + len(sets)
    monkeypatch.setenv("COLUMNS", "70")
    shown = subtab(*command).out
    assert len(re.findall(r"^ \d  \S", shown, re.M)) == len(sets)
    assert max(map(len, shown.splitlines())) <= 70


def test_a_facet_says_how_many_rows_it_leaves_out(subtab):
    command = (
        "summarize",
        FLIGHTS,
        "-k",
        2,
        "--set",
        1,
        "--operator",
        "facet",
        "--attribute",
        "flight",
    )
    first, facet = subtab(*command, "-f", "json").json["steps"]
    rest = first["sets"][facet["origin"] - 1]["count"] - sum(
        each["count"] for each in facet["sets"]
    )
    assert f"Not shown: {rest:,} rows" in subtab(*command).out


def test_a_trained_policy_beats_chance_and_runs_without_autograd(subtab, tmp_path, monkeypatch):
    path = tmp_path / "policy.json"
    train_policy(PENGUINS, path, episodes=60, steps=20)
    monkeypatch.setitem(sys.modules, "autograd", None)
    chance, best = (summarize(PENGUINS, steps=20, method=m).utility for m in ("random", "top1"))
    assert summarize(PENGUINS, steps=20, policy=path).utility > (chance + best) / 2
    assert subtab("summarize", PENGUINS, "--policy", path, "--truth", "sex").code == 0
    assert subtab("summarize", AIRPORTS, "--policy", path, "-q").fails(3, "other data")
    assert subtab("summarize", PENGUINS, "--train", "-o", path, "-q").fails(2, "extra `rl`")


def test_a_seed_gives_one_policy(subtab, tmp_path):
    for name in "ab":
        subtab("summarize", PENGUINS, "--train", "--episodes", 2, "--policy", tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_picture_names_no_mixed_bin_and_its_word_fits_its_bars():
    steps = summarize(FLIGHTS, steps=8).steps
    contrasts = [each for step in steps for segment in step.sets for each in segment.contrasts]
    assert "other" not in {each.bin for each in contrasts}
    assert {each.lean for each in contrasts} == {None, "low", "middle", "high"}


def test_rows_at_both_ends_are_not_called_middle(parquet):
    path = parquet("SELECT i % 5 AS x, i % 5 IN (0, 4) AS ends FROM range(500) AS rows(i)")
    sets = [
        each for step in summarize(path, method="swap", min_size=150).steps for each in step.sets
    ]
    leans = {each.description: each.contrasts[0].lean for each in sets}
    assert leans == {"ends = true": None, "ends = false": "middle"}


def test_a_discovery_names_its_column(subtab):
    shown = subtab("summarize", PENGUINS, "--steps", 1, "--truth", "species").out
    assert "→ species = Gentoo" in shown


def test_a_table_of_identifiers_is_not_called_uniform(subtab):
    table = "id\n" + "".join(f"{at}\n" for at in range(50))
    assert "no column is left" in subtab("summarize", "-", stdin=table).err


def test_a_tour_has_the_forms_of_the_command(subtab):
    tour = summarize(PENGUINS, steps=2, k=3)
    command = "summarize", PENGUINS, "--steps", 2, "-k", 3
    assert tour.to_dict() == subtab(*command, "-f", "json").json
    assert tour.to_arrow().num_rows == sum(len(step.sets) for step in tour.steps)
    with spelling_flags({}):
        assert str(tour) == subtab(*command).out.rstrip("\n")


def test_a_policy_guides_as_its_file_does(tmp_path):
    path = tmp_path / "policy.json"
    policy = train_policy(PENGUINS, path, episodes=2, steps=5)
    assert policy.to_json() == path.read_text()
    assert "RLSum policy for 8 attributes" in str(policy)
    assert summarize(PENGUINS, policy=policy) == summarize(PENGUINS, policy=path)
    with pytest.raises(InputError, match="the Policy object was made for other data"):
        summarize(AIRPORTS, policy=policy)


def test_an_open_tour_is_steered_as_summarize_is():
    action = {"segment": 2, "operator": "facet", "attribute": "bill_depth_mm"}
    with open_tour(PENGUINS, k=4) as session:
        assert "by-superset" in session.actions(2)
        assert session.step(**action)
        tour = session.tour()
        assert session.segment_table(1).size == tour.steps[-1].sets[0].count
    assert tour == summarize(PENGUINS, k=4, **action)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_size": -1}, "^min_size must be"),
        ({"min_size": 1}, "^min_size=1 means all rows"),
        ({"min_sise": 5}, 'did you mean "min_size"'),
        ({"policy": "p.json", "method": "top1"}, "^policy goes with method='rl'"),
    ],
)
def test_errors_in_python_name_keywords(options, words):
    with pytest.raises(UsageError, match=words):
        summarize(PENGUINS, **options)


def test_the_digest_of_an_unbounded_range_is_that_of_released_states(subtab, parquet, tmp_path):
    path = parquet("SELECT if(i % 3 > 0, i % 40 / 3, NULL) AS x, i % 2 AS y FROM range(300) r(i)")
    bins, state = tmp_path / "bins.json", tmp_path / "state.json"
    document = subtab("bin", path, "-f", "json").json
    document["columns"][0]["bins"] = [{"label": "any", "below": None}]
    bins.write_text(json.dumps(document))
    assert subtab("summarize", path, "--bins", bins, "--state", state).code == 0
    assert json.loads(state.read_text())["layout"] == "20760e69a90e1d1b"
