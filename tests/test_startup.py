"""Start-up is half of a short run, so heavy libraries load only where they are needed."""

import subprocess
import sys

import pytest
from helpers import FLIGHTS, PENGUINS

from subtab_cli.cli.app import COMMANDS

HEAVY = {"pandas", "pyarrow", "gensim", "sklearn", "scipy", "distributed", "pydantic", "textual"}


def imported(*command_lines):
    script = (
        "import sys; from subtab_cli.cli.main import run\n"
        f"assert not any(map(run, {[list(map(str, line)) for line in command_lines]}))\n"
        "print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(done.stderr.decode().split())


def test_help_needs_neither_duckdb_nor_numpy():
    loaded = imported(["--help"], *([name, "--help"] for name in COMMANDS))
    assert "click" in loaded
    assert not loaded & (HEAVY | {"duckdb", "numpy", "rich"})


@pytest.mark.parametrize("table", [FLIGHTS, PENGUINS])
def test_a_preview_loads_nothing_heavy(table):
    loaded = imported([table, "-k", "5", "--alpha", "0.4"])
    assert "duckdb" in loaded
    assert not loaded & HEAVY


def test_a_previews_scan_starts_without_numpy():
    script = (
        "import sys, subtab_cli.api.subtable as api\n"
        "with api.open_binned(sys.argv[1], {}) as table: table.sampled\n"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, FLIGHTS], check=True)
