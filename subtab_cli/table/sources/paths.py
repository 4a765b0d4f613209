"""From what the user typed to files that can be read more than once."""

import glob
import shutil
import sys
from pathlib import Path

from subtab_cli import files
from subtab_cli.errors import InputError
from subtab_cli.table.engine import Engine
from subtab_cli.table.sql import literals


def locate(engine: Engine, given: str) -> list[Path]:
    """The files that a path, a glob or `-` names. A stream is copied to a scratch file."""
    if given == "-":
        files.protect(0)
        spool = engine.scratch()
        with spool.open("wb") as out:
            shutil.copyfileobj(sys.stdin.buffer, out)
        return [spool]
    names = [given] if Path(given).exists() else sorted(glob.glob(given, recursive=True))
    if not names:
        raise InputError(f"cannot read {given}: no such file")
    for name in names:
        files.protect(name)
    return [Path(name) for name in names]


def file_list(paths: list[Path]) -> str:
    """Paths as a SQL list in which DuckDB expands no glob."""
    return f"[{literals(glob.escape(str(path.absolute())) for path in paths)}]"
