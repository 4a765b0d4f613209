"""The paper's baselines, and `evaluate --compare`, `--sweep` and `--replay`."""

import json

import numpy as np
import pytest
from helpers import PENGUINS, needs_gensim

import subtab_cli
from subtab_cli.binning.fit import fit_bins
from subtab_cli.mining.items import Thresholds
from subtab_cli.options.subtable import METHODS
from subtab_cli.preview.baselines import greedy_rows
from subtab_cli.preview.centroids import TripartiteGraph
from subtab_cli.preview.methods import MethodRunner
from subtab_cli.preview.problem import Selection
from subtab_cli.table.opening import open_table


@pytest.mark.parametrize(
    "method",
    [pytest.param(name, marks=needs_gensim) if "emb" in name else name for name in METHODS],
)
def test_each_method_repeats_and_keeps_the_size_and_the_target(subtab, method):
    options = (
        "--where",
        "body_mass_g % 200 = 0",
        "--target",
        "sex",
        "-k",
        4,
        "-l",
        3,
        "-f",
        "json",
    )
    result = subtab(PENGUINS, "--method", method, *options).json
    assert (len(set(result["rows"])), len(set(result["columns"]))) == (4, 3)
    assert result["columns"][0] == "sex"
    assert subtab(PENGUINS, "--method", method, *options).json == result


def test_head_tail_reaches_past_the_sample(parquet):
    path = parquet("SELECT 1 AS a, i % 2 AS b, i % 3 AS c, i % 5 AS d FROM range(90000) r(i)")
    shown = subtab_cli.subtable(path, method="head-tail", k=5, l=2)
    assert (sorted(shown.rows), shown.columns) == ([1, 2, 3, 89999, 90000], ["a", "d"])


def test_head_tail_shows_counters_too(parquet):
    path = parquet("SELECT i AS id, i % 7 AS day FROM range(100) t(i)")
    assert list(subtab_cli.subtable(path, method="head-tail", k=4).columns) == ["id", "day"]


def test_each_greedy_row_adds_the_most_coverage():
    with open_table(PENGUINS, {"where": "year = 2008"}) as table:
        problem = MethodRunner(table, fit_bins(table.sample), Thresholds(), 0.5, "none").previewer()
        problem = problem.problem(3, 3)
    columns = (0, 1, 4)
    rows = greedy_rows(problem, columns)
    for at in range(3):
        coverages = [
            problem.score(Selection((*rows[:at], row), columns)).coverage
            for row in range(problem.coded.size)
        ]
        assert coverages[rows[at]] == max(coverages) > 0


def test_walks_follow_the_links_between_rows_values_and_columns():
    graph = TripartiteGraph(np.array([[0, 0, 1], [5, 6, 6]]))  # rows 0-2, columns 3-4, values 5-8
    links = {(0, 5), (1, 5), (2, 6), (0, 7), (1, 8), (2, 8), (3, 5), (3, 6), (4, 7), (4, 8)}
    walks = np.array(graph.walks(np.random.default_rng(0)))
    steps = np.sort([walks[:, :-1].ravel(), walks[:, 1:].ravel()], axis=0)
    assert set(map(tuple, steps.T.tolist())) == links


@needs_gensim
def test_compare_gives_every_method_the_score_that_evaluate_does(subtab):
    options = ("-k", 5, "-l", 4, "-f", "json")
    trials = subtab("evaluate", PENGUINS, "--compare", "--budget", 0.01, *options).json["methods"]
    assert tuple(trial["method"] for trial in trials) == METHODS
    assert trials[0]["rows"] == sorted(subtab(PENGUINS, *options).json["rows"])
    for trial in trials:
        alone = subtab_cli.evaluate(PENGUINS, rows=trial["rows"], show=trial["columns"])
        assert vars(alone.score) == trial["score"]


def test_a_sweep_varies_one_setting_at_a_time(subtab):
    options = ("--sweep", "bins=3,7", "--sweep", "support=0.3", "--method", "search", "-l", 4)
    trials = subtab("evaluate", PENGUINS, *options, "-f", "json").json["methods"]
    assert [(trial["bins"], trial["support"]) for trial in trials] == [(3, 0.1), (7, 0.1), (5, 0.3)]
    assert len({trial["describable"] for trial in trials}) == 3
    assert "support" in subtab("evaluate", PENGUINS, *options).out


def test_replay_counts_shown_columns_and_tests_that_a_shown_row_passes(subtab, parquet, tmp_path):
    path = parquet("SELECT i AS a, i % 3 AS b, i % 7 AS c FROM range(100) r(i)")
    (tmp_path / "session.sql").write_text(
        "SELECT * FROM t\n"
        "a = 0 AND b = 1 OR a = 50\n"
        "\n-- another session\n"
        "SELECT b, c FROM t\n"
        "SELECT b, max(a) AS top FROM t GROUP BY b ORDER BY top\n"
    )
    options = ("--replay", tmp_path / "session.sql", "--method", "head-tail", "-k", 2, "-l", 2)
    result = subtab("evaluate", path, *options, "-f", "json").json
    assert [(step["shown"], step["missed"]) for step in result["steps"]] == [
        (["a", "(a = 0)"], ["b", "(b = 1)", "(a = 50)"]),
        (["b"], ["a"]),
    ]
    assert result["methods"] == [{"method": "head-tail", "shown": 3, "parts": 7, "share": 3 / 7}]
    assert "43%" in subtab("evaluate", path, *options).out


@pytest.mark.parametrize(
    ("session", "words"),
    [
        ("year = 2008", "two queries"),
        ("year = 2008\nyeer = 1", '"year"'),
        ("year = 2008\nSELECT * FRM t", "FRM"),
        ("year = 2008\nFROM t; DROP TABLE t", "one SELECT"),
    ],
)
def test_a_faulty_session_is_named(subtab, session, words):
    assert subtab("evaluate", PENGUINS, "--replay", "-", "-q", stdin=session).fails(2, words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["subtable", "--method", "embeding"], '"embedding"'),
        (["subtable", "--budget", 1], "--budget is for"),
        (["subtable", "--method", "ran", "--embedding", "x"], "--method embedding"),
        (["evaluate", "--compare", "--budget", 0], "above 0"),
        (["evaluate", "--compare", "--rows", "1,2"], "their own rows"),
        (["evaluate", "--rows", "1,2", "-k", 3], "--compare"),
        (["evaluate", "--sweep", "alpha"], "bins, support or confidence"),
        (["evaluate", "--sweep", "bins=many"], "takes numbers"),
    ],
)
def test_wrong_options(subtab, arguments, words):
    assert subtab(*arguments, PENGUINS).fails(2, words)


def test_an_error_in_a_query_names_the_step(subtab):
    session = "year = 2008\nSELECT no_such_function(year) FROM t"
    done = subtab("evaluate", PENGUINS, "--replay", "-", "-q", stdin=session)
    assert done.fails(2, '--replay, in "SELECT no_such')
    assert "--sql" not in done.err


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("subtable", {"budget": 1}, "^budget is for"),
        ("subtable", {"k": 0}, "^k must be at least 1"),
        ("subtable", {"fits": None}, 'no option "fits"'),
        ("subtable", {"embedding": 3}, "^embedding takes a path or a result"),
        ("evaluate", {}, "subtable, or rows with show"),
        ("compare", {"sweep": "bins=1"}, "^bin_count must be"),
        ("replay", {"queries": ["year = 2008"]}, "^queries needs"),
    ],
)
def test_errors_in_python_name_the_keyword(function, options, message):
    with pytest.raises(subtab_cli.UsageError, match=message):
        getattr(subtab_cli, function)(PENGUINS, **options)


def test_results_equal_the_commands_json_and_compose(subtab):
    shown = subtab_cli.subtable(PENGUINS, k=4, target="sex")
    saved = subtab(PENGUINS, "-k", 4, "--target", "sex", "-f", "json").json
    assert shown.to_dict() == saved
    assert shown.to_arrow().column_names == shown.columns
    scored = subtab("evaluate", PENGUINS, "--subtable", "-", "-f", "json", stdin=json.dumps(saved))
    assert subtab_cli.evaluate(PENGUINS, shown).to_dict() == scored.json
    compared = subtab_cli.compare(PENGUINS, methods="miniature", k=4, target="sex")
    assert compared.to_dict()["score"] == scored.json["score"]
    replayed = subtab_cli.replay(PENGUINS, ["FROM t", "year = 2008"], methods="head-tail")
    assert replayed.to_arrow().to_pylist()[0]["parts"] == 2


def test_a_sub_table_of_other_columns_is_refused(subtab):
    document = json.dumps({"kind": "subtable", "version": 1, "rows": [1], "columns": ["dest"]})
    assert subtab("evaluate", PENGUINS, "--subtable", "-", stdin=document).fails(3, "other columns")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rows": [1.7, 2]}, "damaged"),
        ({"rows": "123"}, "damaged"),
        ({"rows": [1, 1]}, "damaged"),
        ({"columns": []}, "damaged"),
        ({"rows": [1, 345]}, "another table"),
        ({"targets": ["delay"]}, "other columns"),
    ],
)
def test_a_faulty_sub_table_file_is_refused(subtab, change, words):
    saved = {"kind": "subtable", "version": 1, "rows": [1, 344], "columns": ["sex"]} | change
    assert subtab("evaluate", PENGUINS, "--subtable", "-", stdin=json.dumps(saved)).fails(3, words)
