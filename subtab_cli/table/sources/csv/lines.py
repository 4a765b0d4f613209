"""Reading delimited text one record at a time, even if it is malformed.

Text is decoded as Latin-1 here, so that each character is one byte and offsets in the text are
offsets in the file.
"""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import NamedTuple

from subtab_cli.errors import LimitError
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import LONGEST_ROW, size_text

_CHUNK_BYTES = 1 << 20


class Quoting(Enum):
    """The ways besides that of RFC 4180 to keep a delimiter in a cell, as notes name them."""

    BACKSLASH = "a backslash as an escape"
    LINE = "each line without the quotes around it"
    SINGLE = "single quotes as quotes"


@dataclass(frozen=True)
class Dialect:
    """How cells are separated. If `spaced`, spaces after a delimiter are not part of the cell."""

    delimiter: str
    spaced: bool = False
    quoting: Quoting | None = None


class Record(NamedTuple):
    """`text` is the record as written, from byte `start`. It is `loose` if a quote is invalid."""

    fields: list[str]
    start: int
    text: str
    loose: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def cells(self) -> list[str]:
        """The fields decoded as UTF-8, without the spaces around them."""
        return [field.encode("latin-1").decode(errors="replace").strip() for field in self.fields]


def read_lines(file: File, start: int) -> Iterator[str]:
    """The lines from byte `start` on, each with its line end: LF, CRLF or CR."""
    with file.path.open(encoding="latin-1", newline="") as text:
        text.seek(start)
        while line := text.readline(LONGEST_ROW + 1):
            if len(line) > LONGEST_ROW:
                raise LimitError(
                    f"{file.name} has a row over the limit of {size_text(LONGEST_ROW)}"
                )
            yield line


def read_records(file: File, start: int, dialect: Dialect) -> Iterator[Record]:
    """The records from byte `start` on. One with a stray quote is taken to end with its line."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    lines = read_lines(file, start)
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for fields in _parse(feed(), dialect, strict=True):
                text = "".join(taken)
                yield Record(fields, start, text)
                start += len(text)
                taken.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error):
                raise LimitError(
                    f"{file.name}: the quote on line {line_number(file, start):,} is not closed "
                    f"within {size_text(LONGEST_ROW)}, the limit for a row"
                ) from error
            yield Record(split_loosely(taken[0], dialect), start, taken[0], loose=True)
            start += len(taken[0])
            returned.extendleft(reversed(taken[1:]))
            taken.clear()


def _parse(lines: Iterable[str], dialect: Dialect, strict: bool = False) -> Iterator[list[str]]:
    mark, quoting = dialect.delimiter, dialect.quoting
    escapes = quoting in (Quoting.BACKSLASH, Quoting.SINGLE)
    if escapes:
        # `csv` drops every backslash, so those that escape nothing, as in \N, are doubled first.
        idle = re.compile(rf"""(\\[\\"'\r\n{re.escape(mark)}])|\\""")
        lines = (idle.sub(lambda found: found[1] or "\\\\", line) for line in lines)
    if quoting is Quoting.SINGLE:
        # SQL writes a missing cell as NULL, and text in quotes.
        null = re.compile(rf"('[^']*')|(?<![^{re.escape(mark)}])NULL(?![^{re.escape(mark)}\r\n])")
        lines = (null.sub(lambda found: found[1] or "''", line) for line in lines)
    elif quoting is Quoting.LINE and mark != ";":
        # Where Excel's delimiter is a semicolon, it may add one for each empty column.
        lines = (re.sub(r'";+(?=[\r\n]|$)', '"', line) for line in lines)
    reader = csv.reader(
        lines,
        delimiter=mark,
        quotechar="'" if quoting is Quoting.SINGLE else '"',
        escapechar="\\" if escapes else None,
        skipinitialspace=dialect.spaced,
        strict=strict,
    )
    if quoting is Quoting.LINE:
        inner = Dialect(mark, dialect.spaced)
        return (split_loosely(row[0], inner) if len(row) == 1 else row for row in reader)
    return reader


@cache
def _loose_field(delimiter: str) -> re.Pattern[str]:
    """A regex for a delimiter and a field.

    Its groups are a quoted field with doubled quotes, one with backslash escapes, one with
    unescaped quotes (of limited length, to bound the search), and an unquoted field.
    """
    mark = re.escape(delimiter)
    ends = f" *(?={mark}|$)"
    return re.compile(
        rf'{mark}(?: *=?"((?:[^"]|"")*+)"{ends}| *"((?:[^"\\]|\\.)*+)"{ends}'
        rf'|"((?:[^"]|(?<!{mark})"(?!{ends})){{1,1000}}+)(?<!{mark})"{ends}|([^{mark}]*))'
    )


def split_loosely(line: str, dialect: Dialect) -> list[str]:
    r"""A line's fields, where a quote that does not close a field is part of its text.

    >>> split_loosely('"Weird" Al,"a "big" one", "b,c","say \\"hi\\"","open', Dialect(","))
    ['"Weird" Al', 'a "big" one', 'b,c', 'say "hi"', '"open']
    """
    if dialect.quoting in (Quoting.LINE, Quoting.SINGLE) or (dialect.quoting and '"' not in line):
        return next(_parse([line.rstrip("\r\n")], dialect), [])
    line, fields = dialect.delimiter + line.rstrip("\r\n"), []
    for found in _loose_field(dialect.delimiter).finditer(line):
        doubled, escaped, inner, bare = found.groups()
        if doubled is not None:
            fields.append(doubled.replace('""', '"'))
        elif escaped is not None:
            fields.append(re.sub(r'\\(["\\])', r"\1", escaped))
        else:
            fields.append(inner or (bare.lstrip(" ") if dialect.spaced else bare))
    return fields


def line_number(file: File, position: int) -> int:
    """The number, from 1, of the line that holds the byte at `position`."""
    number = 1
    with file.path.open("rb") as stream:
        while position > 0 and (chunk := stream.read(min(position, _CHUNK_BYTES))):
            position -= len(chunk)
            number += chunk.count(b"\n") or chunk.count(b"\r")
    return number


def describe_line(file: File, position: int) -> str:
    """Where a byte is, for a message: "line 7 of a.csv"."""
    return f"line {line_number(file, position):,} of {file.name}"
