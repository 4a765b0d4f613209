"""Every command, on every kind of awkward file: an answer or a one-line refusal, no traceback.

The commands share one reader, so they take the files of a kind in turns, and each file is read by
some. With SUBTAB_TEST_ALL=1, every command gets every file, which takes minutes.
"""

import os
import re
from collections import defaultdict

import pytest
from helpers import ROOT

from subtab_cli.cli.app import COMMANDS as ALL_COMMANDS

#: `explore` needs a terminal.
COMMANDS = [name for name in ALL_COMMANDS if name != "explore"]
CASES = ROOT / "tests" / "cases"
FILES = sorted(path for path in CASES.rglob("[!.]*.*") if path.name != "expected.json")
UNREADABLE = {"empty.csv", "truncated.csv.gz"}
#: The exit codes other than 0 on readable files. Plain `check` fails on a fault of the data, and
#: the other commands only when there is no row to work on.
CODES = {
    "check": {"header_only.csv": 1, "late_text.csv.gz": 1, "late_text.xlsx": 1}
    | {path.name: 1 for path in FILES if "ragged" in path.name},
    "drivers": {"header_only.csv": 2},
    "diff": {"header_only.csv": 2},
    "embed": {"header_only.csv": 3},
    "evaluate": {"header_only.csv": 2},
    "relax": {"header_only.csv": 2},
    "tah": {"header_only.csv": 2},
}

#: Files that give a command much the same table. The first match counts, and a file that matches
#: none is a kind of its own.
KINDS = {
    "faults past the sample": r"late.*\.gz",
    "refused": r"^(empty|truncated|unclosed)",
    "layouts": r"^(title|footer|headerless|year_header|blank_rows|spaces_line|hash_rows|mixed_eol)",
    "encodings and containers": r"^(bom|cp1252|latin1|utf16|plain|data|hive|it's)|xlsx$",
    "quotes and ragged rows": r"^(apostrophes|quoted|stray|ragged)",
    "dates": r"^date|zone",
    "spellings": r"^(decimal|thousands|na_|yes_no)",
    "codes": r"^(codes|id20|zip)",
    "one column": r"^single_col",
}

#: How to run a command, where `COMMAND FILE` is not enough.
INVOCATIONS = {
    "drivers": ["drivers", "--sql", "FROM t, range(3) AS r(level)", "--target", "level"],
    "embed": ["embed", "-o", "cells.parquet"],
    "evaluate": ["evaluate", "--rows", "1"],
    "relax": ["relax", "--like", "1"],
    "rows": ["rows", "-o", "rows.csv"],
    "tah": ["tah", "build"],
}


def runs():
    kinds = defaultdict(list)
    for path in FILES:
        matches = (kind for kind, pattern in KINDS.items() if re.search(pattern, path.name))
        kinds[path if os.environ.get("SUBTAB_TEST_ALL") else next(matches, path)].append(path)
    for paths in kinds.values():
        for turn in range(max(len(paths), len(COMMANDS))):
            command, path = COMMANDS[turn % len(COMMANDS)], paths[turn % len(paths)]
            yield pytest.param(command, path, id=f"{path.name}-{command}")


@pytest.mark.parametrize(("command", "path"), list(runs()))
def test_a_command_ends_with_the_expected_code(subtab, command, path, tmp_path, monkeypatch):
    if command == "embed":
        pytest.importorskip("gensim")
    monkeypatch.chdir(tmp_path)
    sources = [path, path] if command == "diff" else [path]
    result = subtab(*INVOCATIONS.get(command, [command]), *sources, "--quiet")
    if path.name in UNREADABLE:
        assert result.fails(3, path.name)
    else:
        code = CODES.get(command, {}).get(path.name, 0)
        assert result.fails(code) if code > 1 else result.code == code, result.err
        assert "\x1b" not in result.out + result.err
