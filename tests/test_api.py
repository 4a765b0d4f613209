"""The Python API as a whole: its exports, its results, its types and its errors."""

import ast
import inspect
import io
import re
import subprocess
import sys

import pyarrow
import pytest
from helpers import PENGUINS, ROOT

import subtab_cli
from subtab_cli import Result, UsageError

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


def test_no_two_classes_share_a_name():
    names = re.findall(r"^class (\w+)", "".join(p.read_text() for p in SOURCE.rglob("*.py")), re.M)
    assert len(names) == len(set(names))
