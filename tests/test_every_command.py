"""Every command, on every awkward file: an answer or a one-line refusal, and never a traceback."""

import pytest
from helpers import ROOT

from subtab_cli.cli.app import COMMANDS

CASES = ROOT / "tests" / "cases"
FILES = sorted(path for path in CASES.rglob("[!.]*.*") if path.name != "expected.json")
UNREADABLE = {"empty.csv", "truncated.csv.gz"}

#: How to run a command, where `COMMAND FILE` is not enough.
INVOCATIONS = {
    "embed": ["embed", "-o", "cells.parquet"],
    "evaluate": ["evaluate", "--rows", "1"],
    "relax": ["relax", "--like", "1"],
    "tah": ["tah", "build"],
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_a_command_ends_without_a_traceback(subtab, command, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = subtab(*INVOCATIONS.get(command, [command]), path, "--quiet")
    if path.name in UNREADABLE:
        assert result.fails(3, path.name)
    else:
        assert result.code in (0, 1) or result.fails(2) or result.fails(3), result.err
        assert "\x1b" not in result.out + result.err
