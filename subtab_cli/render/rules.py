"""Rules and itemsets. A long listing is streamed, since it may have millions of lines."""

import json
import math
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import chain, islice
from typing import Any, ClassVar, Generic, TypeVar, cast

from rich.text import Text

from subtab_cli import artifacts
from subtab_cli.mining.results import Itemsets, Mined, Rules, condition
from subtab_cli.render.terminal import render
from subtab_cli.render.text import hanging, plain, printable
from subtab_cli.render.view import View, markdown_table
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, percent, plural

R = TypeVar("R", Rules, Itemsets)
Cells = tuple[str | None, ...]

_MOST_IN_MEMORY = 200
_PAGE = 5_000


@dataclass(frozen=True)
class _Lazy:
    """Cells that are made anew whenever they are read."""

    make: Callable[[], Iterator[Cells]]
    size: int

    def __iter__(self) -> Iterator[Cells]:
        return self.make()

    def __len__(self) -> int:
        return self.size


@dataclass(frozen=True)
class Listing(View, Generic[R]):
    kind = "rules"
    key: ClassVar[str]
    types: ClassVar[dict[str, type]]
    figures: ClassVar[tuple[str, ...]]
    result: R

    @abstractmethod
    def _objects(self) -> Iterator[str]:
        """Each entry as JSON."""

    @abstractmethod
    def _cells(self) -> Iterator[Cells]: ...

    @abstractmethod
    def _entries(self) -> Iterator[tuple[int, tuple[str, ...], list[tuple[str, ...]]]]:
        """For the terminal, each entry's count, its `figures`, and the words of its sides."""

    @abstractmethod
    def _footer(self) -> Iterator[str]: ...

    @property
    def fits_in_memory(self) -> bool:
        return len(self.result) <= _MOST_IN_MEMORY

    def json(self) -> dict[str, Any]:
        return {**_about(self.result), self.key: list(map(json.loads, self._objects()))}

    def records(self) -> Records:
        cells = cast(tuple[Cells, ...], _Lazy(self._cells, len(self.result)))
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
            head = artifacts.dumps(self.kind, _about(self.result)).removesuffix("\n}\n")
            objects = (f"{',' * bool(at)}\n    {text}" for at, text in enumerate(self._objects()))
            pieces = chain([f'{head},\n  "{self.key}": ['], objects, ["\n  ]\n}\n"])
        elif format_ == "markdown":
            pieces = chain(self._markdown_lines())
        else:
            encoding, errors = sys.stdout.encoding if to_stdout else "utf-8", "subtab"
            header, lines = self._lines()
            texts = (f"{lead}  {' → '.join(map(' & '.join, sides))}\n" for lead, sides in lines)
            pieces = chain([f"{header}\n"], texts, ["\n"])
        while page := "".join(islice(pieces, _PAGE)):
            yield page.encode(encoding, errors)
        if format_ == "table":
            yield render(self._notes(), sys.stdout if to_stdout else None)

    def _markdown_lines(self) -> Iterator[str]:
        columns, cells, skipped = self.records().columns, self._cells(), 0
        while page := tuple(islice(cells, _PAGE)):
            yield from markdown_table(Records(columns, page)).splitlines(True)[skipped:]
            skipped = 2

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
        if idle := [each.column for each in self.result.idle]:
            yield plain(f"Left out as constant or a recoding: {listing(idle)}.", "dim")

    def _fragments(self) -> list[str]:
        pairs = ({"column": item.column, "bin": item.bin} for item in self.result.names)
        return [json.dumps(pair, ensure_ascii=False) for pair in pairs]

    def _words(self, safe: bool) -> list[str]:
        return [printable(item.words) if safe else item.words for item in self.result.names]

    @property
    def _counted(self) -> str:
        return f"Exact, over {plural(self.result.size, self.result.unit)}."


class RulesView(Listing[Rules]):
    key = "rules"
    types: ClassVar = {"if": str, "then": str, "count": int} | dict.fromkeys(
        ("support", "confidence", "lift", "conviction"), float
    )
    figures = ("conf.", "lift")

    def json(self) -> dict[str, Any]:
        document = super().json()
        if self.result.among is not None and self.result.unit == "row":
            for entry, rule in zip(document["rules"], self.result, strict=True):
                entry["where"] = condition(rule.premise + rule.conclusion)
        return document

    def _objects(self) -> Iterator[str]:
        for premise, then, count, _, *shares in self.result.rows(self._fragments()):
            support, confidence, lift, conviction = shares
            yield (
                f'{{"if": [{", ".join(premise)}], "then": [{", ".join(then)}], "count": {count}, '
                f'"support": {support}, "confidence": {confidence}, "lift": {lift}, '
                f'"conviction": {"null" if conviction == math.inf else conviction}}}'
            )

    def _cells(self) -> Iterator[Cells]:
        for premise, then, count, _, *shares in self.result.rows(self._words(safe=False)):
            yield " & ".join(premise), " & ".join(then), str(count), *map(str, shares)

    def _entries(self) -> Iterator[tuple[int, tuple[str, ...], list[tuple[str, ...]]]]:
        for premise, then, count, _, _, confidence, lift, _ in self.result.rows(self._words(True)):
            ratio = f"{lift:.2f}" if lift < 100 else f"{lift:.0f}"
            yield count, (percent(confidence), ratio), [premise, then]

    def _footer(self) -> Iterator[str]:
        result = self.result
        if not (result.count or result.among):
            yield f"No rule in {plural(result.size, result.unit)}; {_LOWER}."
        elif result.among is None:
            yield f"{_of(result, 'rule')}, by lift. {self._counted}"
        elif not result.count:
            yield f"No rule says more than its shorter forms or chance; {_LOWER}, or see --all."
        else:
            yield f"{plural(result.count, 'rule')} worth reading. {self._counted}"
            yield f"--break N lists the {result.unit}s that break rule N; --all lists every rule."
        if result.kin:
            groups = "; ".join(map(listing, result.kin[:3]))
            yield f"These mostly agree, and count as one subject: {groups}."


class ItemsetsView(Listing[Itemsets]):
    key = "itemsets"
    types: ClassVar = {"items": str, "length": int, "count": int, "support": float}
    figures = ("share",)

    def _objects(self) -> Iterator[str]:
        for items, count, share in self.result.rows(self._fragments()):
            yield f'{{"items": [{", ".join(items)}], "count": {count}, "support": {share}}}'

    def _cells(self) -> Iterator[Cells]:
        for items, count, share in self.result.rows(self._words(safe=False)):
            yield " & ".join(items), str(len(items)), str(count), str(share)

    def _entries(self) -> Iterator[tuple[int, tuple[str, ...], list[tuple[str, ...]]]]:
        for items, count, share in self.result.rows(self._words(safe=True)):
            yield count, (percent(share),), [items]

    def _footer(self) -> Iterator[str]:
        result = self.result
        rest = "; --all lists them all" if len(result) < result.count else ""
        yield f"{_of(result, f'{result.sort} itemset')}{rest}. {self._counted}"


@dataclass(frozen=True)
class CountView(View):
    kind = "rules"
    result: Mined

    def json(self) -> dict[str, Any]:
        return _about(self.result)

    def records(self) -> Records:
        return Records.of({"count": int}, [[self.result.count]])

    def terminal(self, width: int) -> Iterator[Text]:
        yield Text(str(self.result.count))


def view_of(result: Rules | Itemsets) -> RulesView | ItemsetsView:
    return RulesView(result) if isinstance(result, Rules) else ItemsetsView(result)


_LOWER = "lower --min-support or --min-confidence"


def _about(result: Mined) -> dict[str, Any]:
    idle = list(map(asdict, result.idle))
    return {"count": result.count, "total": result.size, "unit": result.unit, "idle": idle}


def _of(result: Rules | Itemsets, noun: str) -> str:
    first = f"The first {len(result):,} of " if len(result) < result.count else ""
    return first + plural(result.count, noun)


def _wrapped(lead: str, sides: list[tuple[str, ...]], width: int) -> Iterator[Text]:
    """An entry on one line or, broken between its items, on several."""
    pieces = [
        Text.assemble((joint, "dim"), plain(words, "bold" * place, 200))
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
