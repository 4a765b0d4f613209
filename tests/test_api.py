"""The Python API as a whole: its exports, its results, its types and its errors."""

import ast
import inspect
import io
import re
import subprocess
import sys

import numpy as np
import pyarrow
import pytest
from helpers import PENGUINS, ROOT

import subtab_cli
from subtab_cli import Result, UsageError
from subtab_cli.options.declare import declared
from subtab_cli.options.patterns import PatternOptions, PatternSettings
from subtab_cli.options.reading import Reading
from subtab_cli.options.summarize import TourOptions, TourSettings

SOURCE = ROOT / "subtab_cli"
WHERE = "species = 'Gentoo' AND island = 'Dream'"
#: Command lines, each with the call that gives the same result.
CALLS = {
    "subtable -k 3": lambda: subtab_cli.subtable(PENGUINS, k=3),
    "evaluate --rows 1,200": lambda: subtab_cli.evaluate(PENGUINS, rows=[1, 200]),
    "bin": lambda: subtab_cli.bin(PENGUINS),
    "rules": lambda: subtab_cli.rules(PENGUINS),
    "rules --closed --top 5": lambda: subtab_cli.rules(PENGUINS, itemsets="closed", top=5),
    "profile": lambda: subtab_cli.profile(PENGUINS),
    "check": lambda: subtab_cli.check(PENGUINS),
    "tah build --columns island": lambda: subtab_cli.tah_build(PENGUINS, columns="island"),
    "relax --like 5": lambda: subtab_cli.relax(PENGUINS, like=5),
    "summarize --steps 2": lambda: subtab_cli.summarize(PENGUINS, steps=2),
    "patterns": lambda: subtab_cli.patterns(PENGUINS).round(),
}


@pytest.mark.parametrize("line", CALLS)
def test_a_result_has_the_forms_of_its_commands_output(subtab, line):
    result = CALLS[line]()
    assert isinstance(result, Result)
    assert getattr(subtab_cli, type(result).__name__) is type(result)
    assert result.to_dict() == subtab(*line.split(), PENGUINS, "-f", "json").json
    written = subtab(*line.split(), PENGUINS, "-f", "arrow").data
    assert result.to_arrow().equals(pyarrow.ipc.open_file(io.BytesIO(written)).read_all())
    assert "\n" in repr(result)
    assert result._repr_html_().startswith(("<pre", "<div"))


@pytest.mark.parametrize(
    ("line", "format_"),
    [
        ("check", "junit"),
        ("check", "github"),
        ("check", "table"),
        ("subtable -k 3", "html"),
        ("summarize --steps 2", "markdown"),
        ("rules", "csv"),
        ("tah build --columns island", "mermaid"),
    ],
)
def test_a_result_has_every_text_format_of_its_command(subtab, line, format_):
    printed = subtab(*line.split(), PENGUINS, "-f", format_).data.decode()
    assert CALLS[line]().to_text(format_) == printed


def test_a_result_is_saved_in_the_format_of_the_suffix(tmp_path):
    report, preview = CALLS["check"](), CALLS["subtable -k 3"]()
    for result, name, text in [
        (report, "report.xml", report.to_text("junit")),
        (report, "report.md", report.to_markdown()),
        (preview, "preview.html", preview.to_html()),
    ]:
        result.save(tmp_path / name)
        assert (tmp_path / name).read_text(encoding="utf-8") == text
    preview.save(tmp_path / "preview.arrow")
    assert pyarrow.ipc.open_file(tmp_path / "preview.arrow").read_all().equals(preview.to_arrow())
    assert report.to_html().startswith("<pre")
    with pytest.raises(UsageError, match="names none of the formats"):
        preview.save(tmp_path / "preview.xml")
    with pytest.raises(UsageError, match="parquet is not text"):
        preview.to_text("parquet")


def test_all_the_rows_of_a_rule_are_saved(monkeypatch):
    whole = subtab_cli.rule_rows(PENGUINS, 1).to_text("csv")
    monkeypatch.setattr(subtab_cli.RuleRows, "IN_JSON", 3)
    assert subtab_cli.rule_rows(PENGUINS, 1).to_text("csv") == whole


def test_results_stand_in_for_their_files(tmp_path):
    bins, trees = subtab_cli.bin(PENGUINS, bin_count=3), subtab_cli.tah_build(PENGUINS, nary=True)
    bins.save(tmp_path / "bins.json")
    trees.save(tmp_path / "trees.json")
    mined = subtab_cli.rules(PENGUINS, bins=bins).to_dict()
    assert mined == subtab_cli.rules(PENGUINS, bins=tmp_path / "bins.json").to_dict()
    assert mined != subtab_cli.rules(PENGUINS).to_dict()
    relaxed = subtab_cli.relax(PENGUINS, where=WHERE, tah=trees).to_dict()
    assert relaxed == subtab_cli.relax(PENGUINS, where=WHERE, tah=tmp_path / "trees.json").to_dict()
    checks = subtab_cli.learn_checks(PENGUINS)
    assert subtab_cli.check(PENGUINS, expect=checks).passed
    assert not subtab_cli.check(PENGUINS, expect=checks, exclude="sex").passed


def test_rules_are_ranked_by_a_session(tmp_path):
    session = subtab_cli.patterns(PENGUINS, state=tmp_path / "state.json")
    session.round()
    session.rank([2, 1])
    mined = subtab_cli.rules(PENGUINS, top=4)
    ranked = subtab_cli.rank_rules(PENGUINS, mined, state=tmp_path / "state.json")
    assert len(ranked.to_dict()["rules"]) == 4


def test_a_result_of_another_kind_is_refused():
    with pytest.raises(subtab_cli.InputError, match="another kind"):
        subtab_cli.rules(PENGUINS, bins=subtab_cli.subtable(PENGUINS))


def test_type_checkers_see_the_names_that_are_exported():
    tree = ast.parse((SOURCE / "__init__.py").read_text())
    (checking,) = (node for node in tree.body if isinstance(node, ast.If))
    assert sorted(name.name for node in checking.body for name in node.names) == subtab_cli.__all__
    assert re.fullmatch(r"\d+\.\d+\.\d+", subtab_cli.__version__)


def test_a_users_mypy_catches_mistakes_and_accepts_the_rest(tmp_path):
    lines = [
        "import subtab_cli",
        "sure: float = subtab_cli.rules('t.csv')[0].confidence",
        "subtab_cli.rules('t.csv', bins=subtab_cli.bin('t.csv'))",
        "report: subtab_cli.Profile = subtab_cli.profile(['a.csv', 'b.csv'])",
        "from subtab_cli import *",
        "everything: Rules = rules('t.csv', all=True)",
        "subtab_cli.patterns('t.csv', min_suport=0.1)  # wrong",
        "subtab_cli.subtable('t.csv', k='ten')  # wrong",
        "subtab_cli.profile(42)  # wrong",
        "subtab_cli.nonsense  # wrong",
    ]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", script]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = {number for number, line in enumerate(lines, 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"script\.py:(\d+): error", said))) == wrong, said


@pytest.mark.parametrize(
    "name",
    [
        "subtable",
        "evaluate",
        "bin",
        "embed",
        "rules",
        "profile",
        "check",
        "tah_build",
        "relax",
        "summarize",
        "patterns",
    ],
)
def test_a_function_lists_its_keywords_and_refuses_others(name):
    function = getattr(subtab_cli, name)
    assert inspect.signature(function).parameters["seed"].default == 0
    with pytest.raises(UsageError, match='no option "sead"; did you mean "seed"'):
        function(PENGUINS, sead=1)


def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_shell(subtab):
    with pytest.raises(UsageError, match=r"^bin_count must be from 2"):
        subtab_cli.rules(PENGUINS, bin_count=1)
    assert subtab("rules", PENGUINS, "--bin-count", 1).fails(2, "--bin-count must be from 2")
    with pytest.raises(UsageError, match=r"^types: no type"):
        subtab_cli.rules(PENGUINS, types={"year": "yr"})
    assert subtab("rules", PENGUINS, "--type", "year=yr").fails(2, "--type: no type")


def test_notes_and_results_name_no_flag_in_python(caplog):
    with caplog.at_level("INFO", "subtab"):
        subtab_cli.subtable(PENGUINS, where="year = 1")
    assert "call relax with the same data and where" in caplog.text
    tour = repr(subtab_cli.summarize(PENGUINS, steps=2))
    assert "--" not in tour + caplog.text


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("patterns", {"cell": 20}, "cell must be random"),
        ("check", {"expect": {"kind": "checks"}}, "expect takes a path or a result, not dict"),
        ("summarize", {"state": 3}, "state takes a path or a result, not int"),
        ("patterns", {"state": {}}, "state takes a path or a result, not dict"),
        ("subtable", {"where": ["year = 2007"]}, "where takes text, not list"),
        ("evaluate", {"rows": 3}, "rows takes a list, not int"),
    ],
)
def test_a_value_of_the_wrong_type_is_a_usage_error(function, options, message):
    with pytest.raises(UsageError, match=message):
        getattr(subtab_cli, function)(PENGUINS, **options)


def test_any_iterable_stands_for_a_list():
    assert list(subtab_cli.subtable(PENGUINS, columns=np.array(["sex", "year"])).columns) == [
        "sex",
        "year",
    ]


def test_a_closed_table_says_so():
    with subtab_cli.open_tour(PENGUINS) as session:
        pass
    with pytest.raises(UsageError, match="the table is closed"):
        session.rows(1)
    with subtab_cli.profiling(PENGUINS) as found:
        pass
    with pytest.raises(UsageError, match="the table is closed"):
        found.cells()


def test_check_names_the_kind_of_a_wrong_result():
    with pytest.raises(subtab_cli.InputError, match="another kind: bins, not checks"):
        subtab_cli.check(PENGUINS, expect=subtab_cli.bin(PENGUINS))


def test_a_pattern_session_stands_in_for_its_state_file(tmp_path):
    session, rules = subtab_cli.patterns(PENGUINS, k=4), subtab_cli.rules(PENGUINS)
    session.round()
    session.rank([2, 1])
    assert repr(session) == "<PatternSession over 344 rows: 2 rounds shown, 1 ranked>"
    session.save_to(file := tmp_path / "state.json")
    ranked = subtab_cli.rank_rules(PENGUINS, rules, state=session).to_dict()
    assert ranked == subtab_cli.rank_rules(PENGUINS, rules, state=file).to_dict()
    saved, copy = file.read_text(), subtab_cli.patterns(PENGUINS, state=session)
    assert copy.round() == session.round()
    copy.skip()
    assert (len(session.history), file.read_text()) == (2, saved)
    with pytest.raises(subtab_cli.InputError, match="PatternSession object was made for other"):
        subtab_cli.patterns(PENGUINS, state=session, where="year = 2007")


def test_a_tour_stands_in_for_its_state_file(tmp_path):
    short = subtab_cli.summarize(PENGUINS, steps=2, k=4, state=tmp_path / "state.json")
    longer = subtab_cli.summarize(PENGUINS, state=short)
    assert len(longer.steps) == 3
    assert longer == subtab_cli.summarize(PENGUINS, state=tmp_path / "state.json")
    with pytest.raises(subtab_cli.InputError, match="Tour object was made with other bins or data"):
        subtab_cli.summarize(PENGUINS, state=short, where="year = 2007")
    with pytest.raises(subtab_cli.InputError, match="another kind: tour-state, not patterns-state"):
        subtab_cli.patterns(PENGUINS, state=short)


def test_a_segments_rows_are_data_for_any_function():
    with subtab_cli.open_tour(PENGUINS) as session:
        segment, rows = session.tour().steps[0].sets[0], session.rows(1)
        assert repr(session).endswith("penguins.csv: 1 step>")
    assert subtab_cli.subtable(rows).total_rows == segment.count


def test_binned_rows_are_returned_unless_they_are_written(tmp_path):
    subtab_cli.apply_bins(PENGUINS, tmp_path / "binned.arrow")
    written = pyarrow.ipc.open_file(tmp_path / "binned.arrow").read_all()
    assert subtab_cli.apply_bins(PENGUINS).equals(written)


@pytest.mark.parametrize(
    ("settings", "group"), [(PatternSettings, PatternOptions), (TourSettings, TourOptions)]
)
def test_a_state_file_stores_every_option_of_its_session(settings, group):
    own = declared(group).keys() - declared(Reading).keys() | {"seed"}
    assert {{"horizon": "steps"}.get(key, key) for key in settings.__annotations__} == own


def test_no_two_classes_share_a_name():
    names = re.findall(r"^class (\w+)", "".join(p.read_text() for p in SOURCE.rglob("*.py")), re.M)
    assert len(names) == len(set(names))
