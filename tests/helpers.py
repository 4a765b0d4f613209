"""What the tests share beside fixtures."""

import json
import subprocess
import sys
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FLIGHTS = ROOT / "fixtures" / "flights.parquet"
PENGUINS = ROOT / "fixtures" / "penguins.csv"
AIRPORTS = ROOT / "fixtures" / "airports.csv"
COMMAND = [sys.executable, "-m", "subtab_cli"]

needs_gensim = pytest.mark.skipif(not find_spec("gensim"), reason="gensim is not installed")


@dataclass
class Result:
    code: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        def refuse(constant):
            raise AssertionError(f"{constant} is not strict JSON")

        assert self.data, self.err
        return json.loads(self.data, parse_constant=refuse)

    def fails(self, code, *words):
        """Whether it ended with this code and one line that holds all the words."""
        lines = self.err.splitlines()
        return self.code == code and len(lines) == 1 and all(word in lines[0] for word in words)


def process(*arguments, stdin=b"", **options):
    """Run a command line as a process of its own, for what depends on streams or signals."""
    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=120, **options)
    return Result(done.returncode, done.stdout, done.stderr.decode())
