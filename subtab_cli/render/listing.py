"""What lists of rules and of itemsets share. Lists of millions of lines are streamed."""

import json
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, cast

import numpy as np
from rich.text import Text

from subtab_cli import artifacts
from subtab_cli.arrays import Ints
from subtab_cli.mining.results import (
    Itemsets,
    MiningResult,
    Rules,
)
from subtab_cli.render.conditions import condition_lines, where_hint
from subtab_cli.render.terminal import render
from subtab_cli.render.text import hanging, plain, printable
from subtab_cli.render.view import View, markdown_table
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, plural

if TYPE_CHECKING:
    import pyarrow

R = TypeVar("R", Rules, Itemsets)
Row = tuple[str | None, ...]

#: The number of itemsets or rows shown by default, which fill a screen.
SHOWN = 20
#: A listing with more entries is streamed, since wrapping its lines with rich would be slow.
_LONG_LISTING = 200
#: The number of entries of a stream that are encoded at a time.
_PAGE = 5_000
#: The same for Arrow, whose readers prefer longer batches.
_ARROW_PAGE = 1 << 17
#: The most characters of an item on a screen.
_LONGEST_ITEM = 200


@dataclass(frozen=True)
class _LazyCells:
    """The cells of `Records`, generated again at each reading so that they take no memory."""

    make: Callable[[], Iterator[Row]]
    size: int

    def __iter__(self) -> Iterator[Row]:
        return self.make()

    def __len__(self) -> int:
        return self.size


@dataclass(frozen=True)
class Listing(View, Generic[R]):
    """A list of entries. `key` names it in JSON, and `types` has its columns as a table.

    `figures` names the measures, such as lift, that the terminal shows beside each count.
    """

    kind = "rules"
    key: ClassVar[str]
    types: ClassVar[dict[str, type]]
    figures: ClassVar[tuple[str, ...]]
    result: R

    @abstractmethod
    def _objects(self) -> Iterator[str]:
        """Each entry as JSON."""

    @abstractmethod
    def _cells(self) -> Iterator[Row]:
        """Each entry as a row of a table."""

    @abstractmethod
    def _arrays(self) -> list[Any]:
        """The same table as one array for each column, which is far quicker to convert."""

    @abstractmethod
    def _entries(self) -> Iterator[tuple[int, tuple[str, ...], list[tuple[str, ...]]]]:
        """For the terminal, each entry's count, its formatted measures, and its items' labels.

        A rule has two lists of labels, for its premise and its conclusion. An itemset has one.
        """

    @abstractmethod
    def _footer(self) -> Iterator[str]: ...

    @property
    def is_long(self) -> bool:
        return len(self.result) > _LONG_LISTING

    def where(self) -> str:
        return condition_lines(row[-1] for row in self._cells())

    def text(self) -> str:
        if len(self.result) > max(_LONG_LISTING, SHOWN):
            return replace(self, result=self.result[:SHOWN]).text()
        return super().text()

    def json_text(self) -> str:
        return "".join(self._json_pieces()) if self.is_long else super().json_text()

    def arrow(self) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.table(self._arrays(), list(self.types))

    def json(self) -> dict[str, Any]:
        return {**about(self.result), self.key: list(map(json.loads, self._objects()))}

    def records(self) -> Records:
        cells = cast(tuple[Row, ...], _LazyCells(self._cells, len(self.result)))
        return Records(Records.of(self.types, []).columns, cells)

    def terminal(self, width: int) -> Iterator[Text]:
        if len(self.result):
            header, lines = self._lines()
            yield Text(header, "bold")
            for lead, sides in lines:
                yield from _wrapped(lead, sides, width)
            yield Text()
        yield from self._notes()

    def stream(self, format_: str, to_stdout: bool) -> Iterator[bytes]:
        """What `terminal`, `json` or `markdown` gives, a page at a time and with no wrapping."""
        encoding, errors = "utf-8", "strict"
        if format_ == "json":
            pieces = self._json_pieces()
        elif format_ == "markdown":
            pieces = self._markdown_lines()
        else:
            encoding, errors = sys.stdout.encoding if to_stdout else "utf-8", "subtab"
            header, lines = self._lines()
            texts = (f"{lead}  {' → '.join(map(' & '.join, sides))}\n" for lead, sides in lines)
            pieces = chain([f"{header}\n"], texts, ["\n"])
        while page := "".join(islice(pieces, _PAGE)):
            yield page.encode(encoding, errors)
        if format_ == "table":
            yield render(self._notes(), sys.stdout if to_stdout else None)

    def _json_pieces(self) -> Iterator[str]:
        """The JSON document, with one line for each entry."""
        head = artifacts.dumps(self.kind, about(self.result)).removesuffix("\n}\n")
        objects = (f"{',' * bool(at)}\n    {text}" for at, text in enumerate(self._objects()))
        return chain([f'{head},\n  "{self.key}": ['], objects, ["\n  ]\n}\n"])

    def _markdown_lines(self) -> Iterator[str]:
        columns, cells, skipped = self.records().columns, self._cells(), 0
        while page := tuple(islice(cells, _PAGE)):
            yield from markdown_table(Records(columns, page)).splitlines(True)[skipped:]
            skipped = 2  # later pages have no header

    def _lines(self) -> tuple[str, Iterator[tuple[str, list[tuple[str, ...]]]]]:
        """The header, and each entry's aligned figures and its sides."""
        result, unit = self.result, f"{self.result.unit}s"
        widths = len(str(len(result))), max(len(f"{result.size:,}"), len(unit))
        pattern = "  ".join(f"{{:>{width}}}" for width in widths) + " {:>6}" * len(self.figures)
        lines = (
            (pattern.format(number, f"{count:,}", *figures), sides)
            for number, (count, figures, sides) in enumerate(self._entries(), 1)
        )
        return f"{pattern.format('#', unit, *self.figures)}  {self.key[:-1]}", lines

    def _notes(self) -> Iterator[Text]:
        yield from (plain(line, "dim") for line in self._footer())
        if len(self.result) and self.result.unit == "row":
            yield plain(where_hint(self.key.removesuffix("s")), "dim")
        if idle := [each.column for each in self.result.idle]:
            yield plain(f"Left out as constant or a recoding: {listing(idle)}.", "dim")

    def _fragments(self) -> list[str]:
        """Each item as JSON."""
        pairs = ({"column": item.column, "bin": item.bin} for item in self.result.names)
        return [json.dumps(pair, ensure_ascii=False) for pair in pairs]

    def _words(self, safe: bool) -> list[str]:
        return [printable(item.words) if safe else item.words for item in self.result.names]

    def _conditions(self, escape: Callable[[str], str] = str) -> tuple[str, list[str]]:
        """The start of every entry's `where`, and the part of it for each item."""
        writer = self.result.writer
        start = "".join(f"{each} AND " for each in writer.outer)
        return escape(start), [escape(writer.term(item)) for item in self.result.names]

    def _joined(self, sets: Ints) -> "pyarrow.ChunkedArray":
        """For each row of item numbers, padded with negatives, the labels joined by ` & `."""
        return _join(self._words(safe=False), sets, " & ")

    def _wheres(self, sets: Ints) -> "pyarrow.ChunkedArray":
        """For each row of item numbers, its condition."""
        outer: tuple[str, ...] = self.result.writer.outer
        terms: list[str] = self._conditions()[1]
        starts = np.tile(np.arange(len(outer), dtype=sets.dtype) + len(terms), (len(sets), 1))
        return _join([*terms, *outer], np.hstack([starts, sets]), " AND ")

    @property
    def _counted(self) -> str:
        return f"Exact, over {plural(self.result.size, self.result.unit)}."


def about(result: MiningResult) -> dict[str, Any]:
    idle = list(map(asdict, result.idle))
    fields = {"count": result.count, "total": result.size, "unit": result.unit, "idle": idle}
    if isinstance(result, Rules) and result.among is not None:
        return fields | {"groups": [list(group.names) for group in result.groups]}
    return fields


def _join(texts: list[str], sets: Ints, separator: str) -> "pyarrow.ChunkedArray":
    """For each row of positions in `texts`, padded with negatives, those texts joined."""
    import pyarrow
    from pyarrow import compute

    known, pages = pyarrow.array(texts, "str"), []
    # In pages, since one array holds at most 2 GB of text.
    for page in np.split(sets, range(_ARROW_PAGE, len(sets), _ARROW_PAGE)):
        used = page >= 0
        offsets = np.append(0, used.sum(axis=1).cumsum())
        lists = pyarrow.LargeListArray.from_arrays(offsets, known.take(page[used]))
        pages.append(compute.binary_join(lists, separator))
    return pyarrow.chunked_array(pages)


def _wrapped(lead: str, sides: list[tuple[str, ...]], width: int) -> Iterator[Text]:
    """An entry on one line or, if it is too wide, on several that break between items."""
    pieces = [
        Text.assemble((joint, "dim"), plain(words, "bold" * place, _LONGEST_ITEM))
        for place, side in enumerate(sides)
        for joint, words in zip(chain(["→ " * place], ["& "] * len(side)), side, strict=False)
    ]
    lines, room = [pieces[0]], width - len(lead) - 2
    for piece in pieces[1:]:
        if lines[-1].cell_len + 1 + piece.cell_len <= room:
            lines[-1] = Text.assemble(lines[-1], " ", piece)
        else:
            lines.append(Text.assemble("  ", piece))
    for at, line in enumerate(lines):
        yield from hanging(Text(" " * len(lead) if at else lead), line, width)
