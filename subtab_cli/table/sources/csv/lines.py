"""Reading delimited text a record at a time, however irregular it is.

Text is held as Latin-1 here, so that a character is a byte and positions are the file's own.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from subtab_cli.errors import LimitError
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import LONGEST_ROW, size_text

_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Dialect:
    """A `spaced` file has a space after every delimiter, which is no part of the cell.

    With `gaps`, it takes two spaces or more to end a cell, and quotes mean nothing.
    """

    delimiter: str
    spaced: bool = False
    gaps: bool = False


class Record(NamedTuple):
    """`text` is the record as written, from byte `start`. A `loose` one has a stray quote."""

    fields: list[str]
    start: int
    text: str
    loose: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def cells(self) -> list[str]:
        """The fields as real text, without the spaces around them."""
        return [field.encode("latin-1").decode(errors="replace").strip() for field in self.fields]


def read_lines(file: File, start: int) -> Iterator[str]:
    """The lines from byte `start` on, with their ends, which may be of any kind."""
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
    if dialect.gaps:
        for line in lines:
            yield Record(split_loosely(line, dialect), start, line)
            start += len(line)
        return
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    while True:
        reader = csv.reader(
            feed(), delimiter=dialect.delimiter, skipinitialspace=dialect.spaced, strict=True
        )
        try:
            for fields in reader:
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


@cache
def _loose_field(delimiter: str) -> re.Pattern[str]:
    mark = re.escape(delimiter)
    ends = f" *(?={mark}|$)"
    return re.compile(
        rf'{mark}(?: *"((?:[^"]|"")*+)"{ends}| *"((?:[^"\\]|\\.)*+)"{ends}'
        rf'|"((?:[^"]|(?<!{mark})"(?!{ends})){{1,1000}}+)(?<!{mark})"{ends}|([^{mark}]*))'
    )


def split_loosely(line: str, dialect: Dialect) -> list[str]:
    r"""A line's fields, where a quote that does not close a field is part of its text.

    >>> split_loosely('"Weird" Al,"a "big" one", "b,c","say \\"hi\\"","open', Dialect(","))
    ['"Weird" Al', 'a "big" one', 'b,c', 'say "hi"', '"open']
    """
    if dialect.gaps:
        return re.split(" {2,}", bare) if (bare := line.strip(" \r\n")) else []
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
