"""Rules, itemsets, and their counts."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from rich.text import Text

from subtab_cli.mining.results import (
    Itemsets,
    RuleCount,
    Rules,
)
from subtab_cli.mining.subjects import ColumnGroup
from subtab_cli.render.listing import Listing, Row, about
from subtab_cli.render.text import hanging, markdown_text, plain
from subtab_cli.render.view import View
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, percent, plural

#: With fewer rules worth reading, the screen says how to get more.
_FEW_RULES = 4
#: On a screen: the most groups, and the most names in a group.
_SHOWN_GROUPS, _NAMED_COLUMNS = 5, 8


class RulesView(Listing[Rules]):
    key = "rules"
    types: ClassVar = (
        {"if": str, "then": str, "count": int}
        | dict.fromkeys(("support", "confidence", "lift", "conviction"), float)
        | {"where": str}
    )
    figures = ("conf.", "lift")

    def _objects(self) -> Iterator[str]:
        fragments, (start, terms) = self._fragments(), self._conditions(_in_json)
        fragment, term = fragments.__getitem__, terms.__getitem__
        for premise, then, count, _, *shares in self.result.rows(list(range(len(terms)))):
            support, confidence, lift, conviction = shares
            yield (
                f'{{"if": [{", ".join(map(fragment, premise))}], '
                f'"then": [{", ".join(map(fragment, then))}], "count": {count}, '
                f'"support": {support}, "confidence": {confidence}, "lift": {lift}, '
                f'"conviction": {"null" if conviction == math.inf else conviction}, '
                f'"where": "{start}{" AND ".join(map(term, premise + then))}"}}'
            )

    def _cells(self) -> Iterator[Row]:
        words, (start, terms) = self._words(safe=False), self._conditions()
        for premise, then, count, _, *shares in self.result.rows(list(range(len(terms)))):
            sides = (" & ".join(map(words.__getitem__, side)) for side in (premise, then))
            where = start + " AND ".join(map(terms.__getitem__, premise + then))
            yield *sides, str(count), *map(str, shares), where

    def _arrays(self) -> list[Any]:
        rules, size = self.result.arrays, self.result.size
        shares = rules.count / size, rules.confidence, rules.lift(size), rules.conviction(size)
        where = self._wheres(np.hstack([rules.premise, rules.conclusion]))
        sides = self._joined(rules.premise), self._joined(rules.conclusion)
        return [*sides, rules.count, *shares, where]

    def terminal(self, width: int) -> Iterator[Text]:
        if groups := self.result.groups:
            yield Text(
                "Columns that go together"
                if self.result.unit == "row"
                else "Items that go together",
                "bold",
            )
            for group in groups[:_SHOWN_GROUPS]:
                yield from hanging(
                    Text("·", "dim"), _group_line(group, self.result.unit, width - 3), width
                )
            if (more := len(groups) - _SHOWN_GROUPS) > 0:
                how = "groups" if current_flags() is None else "-f json"
                yield Text(f"   and {plural(more, 'more group')}; {how} has them all", "dim")
            yield Text()
        yield from super().terminal(width)

    def markdown(self) -> str:
        names = (markdown_text(", ".join(group.names)) for group in self.result.groups)
        groups = "".join(f"- {each}\n" for each in names)
        return (f"These go together:\n\n{groups}\n" if groups else "") + super().markdown()

    def _entries(self) -> Iterator[tuple[int, tuple[str, ...], list[tuple[str, ...]]]]:
        for premise, then, count, _, _, confidence, lift, _ in self.result.rows(self._words(True)):
            ratio = f"{lift:.2f}" if lift < 100 else f"{lift:.0f}"
            yield count, (percent(confidence), ratio), [premise, then]

    def _footer(self) -> Iterator[str]:
        result = self.result
        lower = f"lower {option('min_support')} or {option('min_confidence')}"
        all_ = option("all", True)
        if not (result.count or result.among):
            yield f"No rule in {plural(result.size, result.unit)}; {lower}."
        elif result.among is None:
            yield f"{_first_of(result, 'rule')}, by lift. {self._counted}"
        elif not result.count:
            yield f"No rule says more than its shorter forms or chance; {lower}, or see {all_}."
        else:
            in_python = current_flags() is None
            how = "rule_rows(data, N, breaks=True)" if in_python else option("break_", "N")
            yield f"{_first_of(result, 'rule')} worth reading. {self._counted}"
            if result.count < _FEW_RULES:
                yield f"A lower {option('min_support')} may give more."
            yield f"{how} lists the {result.unit}s that break rule N; {all_} lists every rule."


class ItemsetsView(Listing[Itemsets]):
    key = "itemsets"
    types: ClassVar = {"items": str, "length": int, "count": int, "support": float, "where": str}
    figures = ("share",)

    def _objects(self) -> Iterator[str]:
        fragments, (start, terms) = self._fragments(), self._conditions(_in_json)
        for items, count, share in self.result.rows(list(range(len(terms)))):
            yield (
                f'{{"items": [{", ".join(map(fragments.__getitem__, items))}], '
                f'"count": {count}, "support": {share}, '
                f'"where": "{start}{" AND ".join(map(terms.__getitem__, items))}"}}'
            )

    def _cells(self) -> Iterator[Row]:
        words, (start, terms) = self._words(safe=False), self._conditions()
        for items, count, share in self.result.rows(list(range(len(terms)))):
            named = " & ".join(map(words.__getitem__, items))
            where = start + " AND ".join(map(terms.__getitem__, items))
            yield named, str(len(items)), str(count), str(share), where

    def _arrays(self) -> list[Any]:
        sets, counts = self.result.sets, self.result.counts
        shares = counts / self.result.size
        return [self._joined(sets), (sets >= 0).sum(axis=1), counts, shares, self._wheres(sets)]

    def _entries(self) -> Iterator[tuple[int, tuple[str, ...], list[tuple[str, ...]]]]:
        for items, count, share in self.result.rows(self._words(safe=True)):
            yield count, (percent(share),), [items]

    def _footer(self) -> Iterator[str]:
        result = self.result
        # In Python the user has cut the list, with `top` or a slice, and needs no advice.
        cut = len(result) < result.count and current_flags() is not None
        rest = f"; {option('all')} lists them all" if cut else ""
        yield f"{_first_of(result, f'{result.kind} itemset')}{rest}. {self._counted}"


@dataclass(frozen=True)
class RuleCountView(View):
    kind = "rules"
    result: RuleCount

    def json(self) -> dict[str, Any]:
        return about(self.result)

    def records(self) -> Records:
        return Records.of({"count": int}, [[self.result.count]])

    def terminal(self, width: int) -> Iterator[Text]:
        yield Text(str(self.result.count))


def view_of(result: Rules | Itemsets | RuleCount) -> RulesView | ItemsetsView | RuleCountView:
    if isinstance(result, RuleCount):
        return RuleCountView(result)
    return RulesView(result) if isinstance(result, Rules) else ItemsetsView(result)


def _group_line(group: ColumnGroup, unit: str, room: int) -> Text:
    """A group's names and, if it fits on the line, its example."""
    line = plain(listing(group.names, _NAMED_COLUMNS))
    example = " with ".join(item.words for item in group.example)
    longer = Text.assemble(line, plain(f"  ({example})", "dim"))
    return longer if example and unit == "row" and longer.cell_len <= room else line


def _in_json(text: str) -> str:
    """Text as it stands between the quotes of a JSON string."""
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _first_of(result: Rules | Itemsets, noun: str) -> str:
    first = f"The first {len(result):,} of " if len(result) < result.count else ""
    return first + plural(result.count, noun)
