"""The views of a round of patterns, the learned interest, ranked rules and regrets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.text import Text

from subtab_cli.explore.patterns.results import (
    ItemShare,
    LearnedInterest,
    RankedRules,
    Regrets,
    Round,
    ShownPattern,
)
from subtab_cli.mining.catalog import Item
from subtab_cli.render.conditions import condition_lines, where_hint, where_line
from subtab_cli.render.text import hanging, plain
from subtab_cli.render.view import View, markdown_table
from subtab_cli.spelling import current_flags
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, packed, percent, plural

#: The terminal form lists this many items and rules, to fit on one screen.
_SHOWN_ITEMS = 5
_SHOWN_RULES = 20
#: A weaker correlation of a trait with the score is not worth reporting.
_MIN_CORRELATION = 0.2
#: A smaller effect of an item would print as 0.00.
_MIN_EFFECT = 0.005
#: A lift within this factor of 1 is too near chance to be the only reason to read a pattern.
_NOTABLE_LIFT = 1.5
#: What it means when the score falls, and when it rises, with a trait.
_LEANINGS = {
    "frequency": ("patterns that hold in few rows", "patterns that hold in many rows"),
    "length": ("short patterns", "long patterns"),
    "mean item": ("patterns of rare items", "patterns of common items"),
    "distinctness": ("rows that look like the rest", "rows that differ from the rest"),
}


@dataclass(frozen=True)
class RoundView(View):
    kind = "patterns"
    result: Round

    def json(self) -> dict[str, Any]:
        result = self.result
        return {
            "round": result.number,
            "rows": result.rows,
            "unit": result.unit,
            "min_count": result.min_count,
            "patterns": list(map(_pattern, result.patterns)),
        }

    def where(self) -> str:
        return condition_lines(each.where for each in self.result.patterns)

    def records(self) -> Records:
        types = {"position": int, "pattern": str, "count": int, "share": float}
        types |= {"interest": float, "target": str, "where": str, "lift": float}
        rows = (
            (
                at,
                pattern_words(p.conditions),
                p.count,
                p.share,
                p.interest,
                _target_shares(p) or None,
                p.where,
                p.lift,
            )
            for at, p in enumerate(self.result.patterns, 1)
        )
        return Records.of(types, rows)

    def markdown(self) -> str:
        numbered, unit = enumerate(self.result.patterns, 1), self.result.unit
        rows = (
            (at, pattern_words(p.conditions), pattern_figures(p, unit), p.where)
            for at, p in numbered
        )
        types = {"position": int, "pattern": str, "figures": str, "where": str}
        return markdown_table(Records.of(types, rows))

    def terminal(self, width: int) -> Iterator[Text]:
        yield from self.screen(width)
        if self.result.patterns and self.result.unit == "row":
            yield plain(where_hint("pattern"), "dim")

    def screen(self, width: int) -> Iterator[Text]:
        """The round as the prompt shows it."""
        result = self.result
        title = "Best patterns so far" if result.best else f"Round {result.number}"
        scope = f"patterns in at least {result.min_count:,} of {plural(result.rows, result.unit)}"
        yield Text.assemble((title, "bold"), (f" · {scope}", "dim"))
        for at, found in enumerate(result.patterns, 1):
            lead = Text(f"{at:>{len(str(len(result.patterns)))}}", "bold cyan")
            blank = Text(" " * len(lead))
            yield from hanging(lead, plain(pattern_words(found.conditions), "bold"), width)
            for line in packed(_figures(found, result.unit), " · ", width - len(lead) - 2):
                yield from hanging(blank, plain(line), width)
            yield self.condition(found, len(lead) + 2)

    def condition(self, found: ShownPattern, indent: int = 0) -> Text:
        """What selects a pattern's rows. That of baskets has a subquery, so it goes in `sql`."""
        if self.result.unit == "row":
            return where_line(indent, found.where)
        return where_line(indent, f"FROM t WHERE {found.where}", "sql")


def _pattern(found: ShownPattern) -> dict[str, Any]:
    target = list(map(_share, found.target))
    return {
        "items": list(map(_item, found.items)),
        "implied": list(map(_item, found.implied)),
        "description": pattern_words(found.conditions),
        "count": found.count,
        "share": found.share,
        "lift": found.lift,
        "goes_with": found.goes_with and _share(found.goes_with),
        "where": found.where,
        "kept": found.kept,
        **({"target": target} if target else {}),
        **({} if found.interest is None else {"interest": found.interest}),
    }


def _item(item: Item) -> dict[str, Any]:
    return {"column": item.column, "bin": item.bin}


def _share(found: ItemShare) -> dict[str, Any]:
    return _item(found.item) | {"share": found.share, "overall": found.overall}


def pattern_words(items: Iterable[Item]) -> str:
    return ", ".join(item.words for item in items)


def pattern_figures(found: ShownPattern, unit: str) -> str:
    return " · ".join(_figures(found, unit))


def _figures(found: ShownPattern, unit: str) -> list[str]:
    parts = [
        f"{percent(found.share)} of {unit}s ({found.count:,})",
        *_reasons(found),
        f"always with {listing([item.words for item in found.implied])}" if found.implied else "",
        "" if found.interest is None else f"interest {found.interest:.2f}",
        "kept" if found.kept else "",
    ]
    return list(filter(None, parts))


def _reasons(found: ShownPattern) -> Iterator[str]:
    """Why a pattern might matter: the target's rate, or else its lift and what goes with it."""
    if found.target:
        yield _target_shares(found)
        return
    if len(found.conditions) > 1:
        times = f"{found.lift:,.{1 if found.lift < 10 else 0}f}"
        yield f"{'about' if times == '1.0' else f'{times} times'} as common as by chance"
    if found.goes_with and 1 / _NOTABLE_LIFT < found.lift < _NOTABLE_LIFT:
        yield _compared(found.goes_with)
    elif len(found.conditions) == 1 and not found.implied:
        yield "otherwise much like the rest"


def _target_shares(found: ShownPattern) -> str:
    """For each target column, the bin whose share rises most in the pattern's rows.

    A value's shares are of the rows that have a value, as in `drivers` and `summarize`.
    """
    columns = dict.fromkeys(each.item.column for each in found.target)
    return " · ".join(
        _strongest([each for each in found.target if each.item.column == column], found.count)
        for column in columns
    )


def _strongest(shares: list[ItemShare], rows: int) -> str:
    """The gaps are named only if they gain more than a value, and that gain may be chance."""
    gap = next((each for each in shares if each.item.is_gap), None)
    values = [each for each in shares if each is not gap]
    if gap is None or gap.share == 1 or not values:
        return _compared(gap or max(values, key=_gain))
    known, all_known = 1 - gap.share, 1 - gap.overall
    among = (ItemShare(each.item, each.share / known, each.overall / all_known) for each in values)
    best = max(among, key=_gain)
    # Two standard errors of a share are at most 1 / √n.
    if _gain(best) < min(_gain(gap), (rows * known) ** -0.5):
        return _compared(gap)
    return f"{_compared(best)}, where known"


def _gain(found: ItemShare) -> float:
    return found.share - found.overall


def _compared(found: ItemShare) -> str:
    return f"{found.item.words}: {percent(found.share)} here, {percent(found.overall)} overall"


@dataclass(frozen=True)
class LearnedView(View):
    kind = "patterns-learned"
    result: LearnedInterest

    def json(self) -> dict[str, Any]:
        items = [_item(item) | {"effect": effect} for item, effect in self.result.items]
        return {"rankings": self.result.rankings, "traits": self.result.traits, "items": items}

    def records(self) -> Records:
        traits = [("trait", name, value) for name, value in self.result.traits.items()]
        items = [("item", item.words, effect) for item, effect in self.result.items]
        return Records.of({"kind": str, "name": str, "value": float}, traits + items)

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        yield Text(f"Learned from {plural(result.rankings, 'ranking')}", "bold")
        traits = sorted(result.traits.items(), key=lambda trait: -abs(trait[1]))
        leanings = [
            (_LEANINGS[name][r > 0], abs(r)) for name, r in traits if abs(r) >= _MIN_CORRELATION
        ]
        items = [(item.words, effect) for item, effect in result.items]
        liked = [each for each in items[:_SHOWN_ITEMS] if each[1] >= _MIN_EFFECT]
        disliked = [each for each in items[::-1][:_SHOWN_ITEMS] if each[1] <= -_MIN_EFFECT]
        yield from _section("You lean to (correlation with interest)", leanings, width)
        yield from _section("Items that raise interest, which runs from 0 to 1", liked, width)
        yield from _section("Items that lower it", disliked, width)


def _section(title: str, lines: Sequence[tuple[str, float]], width: int) -> Iterator[Text]:
    if lines:
        yield Text()
        yield Text(title, "dim")
    for words, value in lines:
        yield from hanging(Text(f"{value:+.2f}", "cyan"), plain(words), width)


@dataclass(frozen=True)
class RankedRulesView(View):
    kind = "rules"
    result: RankedRules

    def json(self) -> dict[str, Any]:
        pairs = zip(self.result.entries, self.result.interests, strict=True)
        entries = [entry | {"interest": interest} for entry, interest in pairs]
        return {"count": len(entries), self.result.key: entries}

    def records(self) -> Records:
        result = self.result
        counts = (int(entry["count"]) for entry in result.entries)
        types = {"interest": float, "count": int, result.key.removesuffix("s"): str}
        return Records.of(types, zip(result.interests, counts, result.words, strict=True))

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        noun = result.key.removesuffix("s")
        yield Text(f"{plural(len(result.entries), noun)} by learned interest", "bold")
        shown = zip(result.entries[:_SHOWN_RULES], result.words, result.interests, strict=False)
        for entry, words, interest in shown:
            body = Text.assemble(plain(words), (f" ({int(entry['count']):,})", "dim"))
            yield from hanging(Text(f"{interest:.2f}", "cyan"), body, width)
        if (more := len(result.entries) - _SHOWN_RULES) > 0:
            how = "to_arrow() or to_dict()" if current_flags() is None else "-f csv or -f json"
            yield Text(f"{more:,} more; {how} gives all", "dim")


@dataclass(frozen=True)
class RegretsView(View):
    kind = "patterns-regret"
    result: Regrets

    @property
    def _series(self) -> dict[str, tuple[float, ...]]:
        names = ("mean_quality", "max_quality", "joint_entropy")
        return {name: getattr(self.result, name) for name in names}

    def json(self) -> dict[str, Any]:
        result, series = self.result, self._series
        return {
            "measure": result.measure,
            "method": result.method,
            "frequent": result.frequent,
            "min_count": result.min_count,
            "max_length": result.max_length,
            "regret": {name: sum(values) for name, values in series.items()},
            "rounds": [
                dict(zip(series, row, strict=True)) for row in zip(*series.values(), strict=True)
            ],
        }

    def records(self) -> Records:
        rows = enumerate(zip(*self._series.values(), strict=True), 1)
        types = {"round": int, **dict.fromkeys(self._series, float)}
        return Records.of(types, ((at, *row) for at, row in rows))

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        rounds = plural(len(result.mean_quality), "round")
        yield Text(f"Regret of {result.method} over {rounds} ranked by {result.measure}", "bold")
        for name, values in self._series.items():
            yield Text(f"{name.replace('_', ' '):<14}{sum(values):6.2f}")
        among = plural(result.frequent, "frequent pattern")
        if result.max_length is not None:
            among += f" of at most {plural(result.max_length, 'item')}"
        yield Text(f"Lower is better. Quality is the percentile rank among {among}.", "dim")
