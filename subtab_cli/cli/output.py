"""Where a result goes, and in which format."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO, cast

from subtab_cli import files
from subtab_cli.cli.command import own_formats
from subtab_cli.cli.stderr import be_quiet
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option
from subtab_cli.render.formats import BINARY, FORMATS, format_named, suffix_format
from subtab_cli.render.formats import TABULAR as TABULAR

if TYPE_CHECKING:
    from subtab_cli.render.view import View
    from subtab_cli.table.scans.fetch import Records
    from subtab_cli.table.table import Table


def _format_option(formats: tuple[str, ...]) -> Option:
    """The option that picks one of these formats, of which the first is the default."""
    listed = f"{formats[0]} (default), {', '.join(formats[1:])}."
    return Option("-f --format", metavar="FORMAT", help=listed, words=lambda: formats)


@dataclass(frozen=True)
class Output:
    format_name: Annotated[str | None, _format_option(FORMATS)] = None
    path: Annotated[
        Path | None,
        Option("-o --output", metavar="FILE", help="Write here; the suffix picks the format."),
    ] = None
    quiet: Annotated[bool, Option("-q --quiet", help="Print no notes and no progress.")] = False
    escape_formulas: Annotated[
        bool,
        Option("--escape-formulas", help="In CSV, put ' before text that a spreadsheet would run."),
    ] = False

    def __post_init__(self) -> None:
        if self.quiet:
            be_quiet()

    @property
    def file(self) -> Path | None:
        return None if str(self.path) == "-" else self.path

    def format(self) -> str:
        """The format asked for, out of the usual ones and the running command's own.

        Call this before the work, so that a wrong format fails at once.
        """
        known = (*FORMATS, *own_formats())
        name = self.format_name
        if name is None and self.file is not None and self.file.suffix:
            name = suffix_format(self.file)
            if name not in known:
                raise UsageError(f"the suffix of {self.file} names no format here; give --format")
        name = format_named(name or "table", known)
        if name in BINARY and self.file is None and sys.stdout.isatty():
            raise UsageError(f"{name} is not for a terminal; give -o FILE")
        return name

    @property
    def width(self) -> int:
        from subtab_cli.render.terminal import width_of

        return width_of(None if self.file else sys.stdout)

    @contextmanager
    def stream(self) -> Iterator[BinaryIO]:
        """Standard output, or the file, which appears whole or not at all."""
        if self.file is None:
            yield sys.stdout.buffer
        else:
            with files.replacing(self.file) as draft, draft.open("wb") as out:
                yield out

    def rows_format(self) -> str:
        """The format for `write_rows`: CSV unless another is asked for. Call it before the work."""
        if self.format_name is None and not (self.file and self.file.suffix):
            return "csv"
        if (name := self.format()) not in TABULAR:
            raise UsageError(f'all rows cannot be written as "{name}"; choose {", ".join(TABULAR)}')
        return name

    def write_rows(self, content: "Table | Records") -> None:
        """Write all rows of an open table, which may be of any size, or of records."""
        from subtab_cli.table.export import export

        format_ = self.rows_format()
        with self.stream() as out:
            if self.file is None and sys.stdout.isatty():
                out = cast(BinaryIO, _EscapedLines(out))
            export(content, format_, out, escape_formulas=self.escape_formulas)

    def emit(self, view: "View") -> None:
        """Write a result."""
        if (format_ := self.format()) not in view.format_names():
            raise UsageError(f'this result cannot be written as "{format_}"')
        if format_ in TABULAR:
            self.write_rows(view.records())
            return
        with self.stream() as out:
            out.write(view.encoded(format_, None if self.file else sys.stdout))

    def emit_verdict(self, view: "View") -> None:
        """As `emit`, but a closed pipe, as with `| head`, leaves the exit code to the caller."""
        try:
            self.emit(view)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@dataclass(frozen=True)
class RowsOutput(Output):
    """For a command that writes only rows, so help and completion offer only their formats."""

    format_name: Annotated[str | None, _format_option(TABULAR)] = None


class _EscapedLines(io.RawIOBase):
    """Writes whole lines with control characters escaped, since a terminal would obey them."""

    def __init__(self, out: BinaryIO) -> None:
        self._out = out

    def write(self, data: Any) -> int:
        from subtab_cli.render.text import printable

        self._out.write("\n".join(map(printable, data.decode().split("\n"))).encode())
        return len(data)
