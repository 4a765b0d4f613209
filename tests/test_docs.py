"""The docs are true: generated files are fresh, examples run, and links lead somewhere."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

import subtab_cli
from subtab_cli.cli.app import root

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATE = runpy.run_path(str(ROOT / "docs" / "generate.py"))


def test_generated_files_are_fresh():
    for path, text in GENERATE["generated"]().items():
        assert (ROOT / path).read_text(encoding="utf-8") == text, "run python docs/generate.py"


def test_each_commands_help_opens_with_an_example_and_it_has_a_page():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES if page.stem != "reference")
    for name, command in GENERATE["commands"](root()):
        assert command.help.replace("\b", "").strip().startswith("Example"), name
        assert name in manual


def test_every_public_function_loads_and_says_what_it_does():
    assert "subtable" in dir(subtab_cli)
    assert all(getattr(subtab_cli, name).__doc__ for name in dir(subtab_cli))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def anchors(page):
    """The anchor that GitHub gives each heading."""
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def examples(page, language):
    """The blocks in a language, but for those that set a checkout up: `.ci/run` runs those."""
    pattern = rf"^```{language}\n(.*?)^```"
    blocks = re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return "\n".join(block for block in blocks if ".venv" not in block)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page, "(?:sh|python)")], ids=lambda page: page.name
)
def test_examples_run_and_print_what_the_page_quotes(page, tmp_path):
    """A block marked `output` quotes lines that the page's examples print."""
    printed = ""
    if "embed" in examples(page, "(?:sh|python)"):
        pytest.importorskip("gensim")
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for language, command in [("sh", ["bash", "-exo", "pipefail"]), ("python", [sys.executable])]:
        done = subprocess.run(
            [*command, "-c", examples(page, language)],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "COLUMNS": "84"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        printed += done.stdout
    assert printed or len(list(tmp_path.iterdir())) > 1, "the examples neither print nor write"
    lines = {" ".join(line.split()) for line in printed.splitlines()}
    quoted = (" ".join(line.split()) for line in examples(page, "output").splitlines())
    assert not [line for line in quoted if line not in {*lines, "", "..."}]
