"""The options of every command that reads a table."""

import os
import stat
import sys
from dataclasses import dataclass, fields
from typing import Annotated, cast

from typer import Argument, Context, Option

from subtab_cli.errors import UsageError
from subtab_cli.table.reading import Data, Reading


@dataclass(frozen=True)
class Source:
    sources: Annotated[
        list[str] | None,
        Argument(metavar="SOURCE", help="Files, a glob, a folder, or - for standard input."),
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

    scheduler: Annotated[
        str | None,
        Option(
            "--scheduler",
            metavar="ADDRESS|local",
            help="Run the scans on a Dask cluster; local starts one here.",
        ),
    ] = None
    sheet: Annotated[
        str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number.")
    ] = None
    table: Annotated[
        str | None, Option("--table", metavar="NAME", help="A table or view of a DuckDB file.")
    ] = None
    delimiter: Annotated[
        str | None,
        Option("--delimiter", metavar="CHAR", help="What separates cells, such as ';' or tab."),
    ] = None
    encoding: Annotated[
        str | None,
        Option("--encoding", metavar="NAME", help="The text's encoding, such as cp1252."),
    ] = None
    no_header: Annotated[bool, Option("--no-header", help="The first line is a row.")] = False
    skip: Annotated[
        int | None, Option("--skip", metavar="N", help="The header comes after this many lines.")
    ] = None
    null: Annotated[
        list[str] | None,
        Option("--null", metavar="TEXT", help="This text is missing in any column; may repeat."),
    ] = None
    decimal: Annotated[
        str | None, Option("--decimal", metavar=".|,", help="The decimal mark in numbers.")
    ] = None
    date_format: Annotated[
        str | None,
        Option("--date-format", metavar="FORMAT", help="How dates are written, such as %d/%m/%y."),
    ] = None
    types: Annotated[
        list[str] | None,
        Option(
            "--type",
            metavar="COLUMN=TYPE",
            help="text, integer, number, boolean, date, time or timestamp; may repeat.",
        ),
    ] = None
    tee: Annotated[
        bool,
        Option("--tee", help="Pass standard input on untouched, and put the result on stderr."),
    ] = False
    #: Typer fills this in. It ends with the command.
    context: Context = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.tee:
            if self.sources not in (None, [], ["-"]) or not (self.sources or _piped()):
                raise UsageError("--tee passes on standard input; pipe a table in and name no file")
            from subtab_cli.cli.tee import teeing

            self.context.with_resource(teeing())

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
