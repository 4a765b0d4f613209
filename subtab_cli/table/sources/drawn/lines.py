"""The lines of a drawing, and the cells at given positions in them."""

import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import TextIO

from subtab_cli.errors import LimitError
from subtab_cli.table.storage.limits import LONGEST_ROW, size_text

#: Stands for the second half of a character that takes two columns on the screen.
_FILLER = "\0"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
#: Lines are delimited text if this share of them hold the same delimiter. It leaves room for
#: titles and a footer.
_DELIMITED_SHARE = 0.7


class Lines:
    """An iterator over lines without their ends. `number` is that of the last one taken."""

    def __init__(self, text: TextIO, name: str) -> None:
        self._text, self.name = text, name
        self._ahead: deque[str] = deque()
        self.number = 0
        #: The line on which the drawing first shows that rows or columns were left out.
        self.elision: int | None = None
        #: The first row with no first cell and no number, which may be the rest of a wrapped row.
        self.unkeyed: int | None = None

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        if not self._ahead and not self._read():
            raise StopIteration
        self.number += 1
        return self._ahead.popleft()

    def skip(self, count: int) -> None:
        for _ in islice(self, count):
            pass

    def put_back(self, line: str) -> None:
        self._ahead.appendleft(line)
        self.number -= 1

    def peek(self, count: int, characters: int = LONGEST_ROW) -> list[str]:
        """Up to `count` of the next lines, which stay to be taken. Fewer past `characters`."""
        characters -= sum(map(len, islice(self._ahead, count)))
        while len(self._ahead) < count and characters > 0 and self._read():
            characters -= len(self._ahead[-1])
        return list(islice(self._ahead, count))

    def mark_elision(self) -> None:
        self.elision = self.elision or self.number

    def _read(self) -> bool:
        if line := self._text.readline(LONGEST_ROW + 1):
            if len(line) > LONGEST_ROW:
                limit = size_text(LONGEST_ROW)
                raise LimitError(f"{self.name} has a row over the limit of {limit}")
            self._ahead.append((_COLOUR.sub("", line) if "\x1b" in line else line).rstrip("\r\n"))
        return bool(line)


@dataclass(frozen=True)
class Drawing:
    """A table that starts after `titles` lines. `rows` takes its lines, and leaves those below."""

    titles: int
    rows: Callable[[Lines], Iterator[list[str]]]
    #: Whether the first row is sure to hold the names, since the drawing sets it apart.
    has_header: bool = True
    #: Whether only spaces show the columns, so that the user should be told of the guess.
    guessed: bool = False


def on_screen(line: str) -> str:
    """The line with one character for each column that it takes on a screen."""
    if line.isascii():
        return line
    return "".join(
        char + _FILLER if unicodedata.east_asian_width(char) in "WF" else char
        for char in unicodedata.normalize("NFC", line.replace("\N{NO-BREAK SPACE}", " "))
    )


def between(line: str, cuts: Sequence[int]) -> list[str]:
    """The parts of a line from `on_screen` around the positions `cuts`, which belong to none."""
    spans = pairwise((-1, *cuts, len(line)))
    return [line[start + 1 : end].replace(_FILLER, "") for start, end in spans]


def are_delimited(lines: Sequence[str]) -> bool:
    """Whether most of the lines hold the same one of the usual delimiters."""
    filled = [line for line in lines if line.strip()]
    counts = Counter(mark for line in filled for mark in ",;\t|\x01\x1f" if mark in line)
    return max(counts.values(), default=0) > _DELIMITED_SHARE * len(filled)
