"""The options of every command that reads a table."""

import os
import stat
import sys
from dataclasses import dataclass, fields
from typing import Annotated, cast

from typer import Argument, Option

from subtab_cli.table.reading import Data, Reading


@dataclass(frozen=True)
class Source:
    sources: Annotated[
        list[str] | None,
        Argument(metavar="[SOURCE]...", help="Files, a glob, a folder, or - for standard input."),
    ] = None
    sql: Annotated[
        str | None,
        Option("--sql", metavar="QUERY", help="Work on this query's result; the source is t."),
    ] = None
    where: Annotated[
        str | None,
        Option("--where", metavar="CONDITION", help="Keep the rows that meet this SQL condition."),
    ] = None
    columns: Annotated[
        list[str] | None, Option("--columns", metavar="A,B", help="Keep only these columns.")
    ] = None
    exclude: Annotated[
        list[str] | None, Option("--exclude", metavar="A,B", help="Leave these columns out.")
    ] = None
    seed: Annotated[
        int, Option("--seed", metavar="N", help="The same input and seed give the same output.")
    ] = 0
    memory_limit: Annotated[
        str | None,
        Option("--memory-limit", metavar="SIZE", help="Spill to disk past this, such as 500MB."),
    ] = None

    @property
    def data(self) -> Data:
        """With no SOURCE, standard input, unless it is a terminal or the query needs none."""
        if self.sources:
            return self.sources
        if self.sql:
            from subtab_cli.table.query import needs_source

            return "-" if _piped() and needs_source(self.sql) else None
        return "-" if _piped() else None

    @property
    def reading(self) -> Reading:
        names = (field.name for field in fields(self) if field.name in Reading.__annotations__)
        return cast(Reading, {name: getattr(self, name) for name in names})


def _piped() -> bool:
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode) and sys.stdin is not None
    except OSError:
        return False
