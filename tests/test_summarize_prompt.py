import json

import pexpect
import pytest
from helpers import COMMAND, PENGUINS

from subtab_cli.cli.touring import parse_action
from subtab_cli.explore.tour.pipeline import ActionFilter


def start(folder):
    arguments = [*COMMAND[1:], "summarize", str(PENGUINS), "--state", "state.json"]
    child = pexpect.spawn(COMMAND[0], arguments, cwd=folder, encoding="utf-8", timeout=120)
    child.expect_exact("tour> ")
    return child


def answer(child, line):
    child.sendline(line)
    child.expect_exact("tour> ")
    return child.before


def exit_code(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_a_tour_at_the_prompt_survives_mistakes_and_ctrl_c(tmp_path):
    child = start(tmp_path)
    assert "Step 1" in child.before
    assert "Step 2" in answer(child, "")
    assert "by-superset of segment 1" in answer(child, "1 superset")
    assert "possible:" in answer(child, "neighbors species")
    assert 'did you mean "undo"' in answer(child, "udno")
    assert "has 2 steps to undo" in answer(child, "undo 5")
    assert "Step 2" in answer(child, "undo")
    assert "by-superset" in answer(child, "actions 1")
    assert "island" in answer(child, "rows 1")
    assert "--where" in answer(child, "where 1")
    assert "export the tour" in answer(child, "help")
    assert "Saved" in answer(child, "save tour.json")
    child.sendintr()
    assert exit_code(child) == 130
    assert len(json.loads((tmp_path / "tour.json").read_text())["steps"]) == 2

    child = start(tmp_path)
    assert "Step 2" in child.before
    assert "Step 4" in answer(child, "next 2")
    child.sendeof()
    assert exit_code(child) == 0


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("3", ActionFilter(3)),
        ("by-facet 2 body mass", ActionFilter(2, "by-facet", "body mass")),
        ("facet", ActionFilter(None, "facet")),
        ("facet facet", ActionFilter(None, "facet", "facet")),
        ("1 facet 2020", ActionFilter(1, "facet", "2020")),
        ("on 2020", ActionFilter(None, None, "2020")),
        ("on time", ActionFilter(None, None, "on time")),
    ],
)
def test_a_line_names_any_part_of_an_action(line, wanted):
    assert parse_action(line, ["body mass", "2020", "on time"]) == wanted
