"""Which table a command reads: SOURCE or standard input, and the options for reading it."""

import os
import stat
import sys
from dataclasses import dataclass
from typing import Annotated

import click

from subtab_cli.cli.command import Argument
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Data, Reading


@dataclass(frozen=True)
class Source:
    reading: Reading
    sources: Annotated[
        list[str] | None,
        Argument(
            "SOURCE",
            "Files, a glob, a folder, a database, a URL, or - for standard input.",
            repeats=True,
        ),
    ] = None
    tee: Annotated[
        bool, Option(help="Pass standard input on untouched, and put the result on stderr.")
    ] = False

    def __post_init__(self) -> None:
        if self.tee:
            if self.sources not in (None, [], ["-"]) or not (self.sources or _piped()):
                raise UsageError("--tee passes on standard input; pipe a table in and name no file")
            from subtab_cli.cli.tee import teeing

            click.get_current_context().with_resource(teeing())

    @property
    def data(self) -> Data:
        """The named sources, or else `-` if standard input is piped.

        It is None if nothing is piped, or if `--sql` needs no source.
        """
        if self.sources:
            return self.sources
        if sql := self.reading.get("sql"):
            from subtab_cli.table.queries.query import needs_source

            return "-" if _piped() and needs_source(sql) else None
        return "-" if _piped() else None


def _piped() -> bool:
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode) and sys.stdin is not None
    except OSError:
        return False
