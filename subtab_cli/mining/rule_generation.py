"""Generating the confident rules of frequent itemsets, as Apriori does, on arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.mining.counting import SupportCounter
from subtab_cli.mining.frequent import ItemsetArrays, padded
from subtab_cli.options.amounts import TOLERANCE

#: This many itemsets or rules are handled at a time, which bounds the memory.
_CHUNK = 1 << 15


@dataclass(frozen=True, eq=False)
class RuleArrays:
    """Rule i is `premise[i]` → `conclusion[i]`. Item numbers ascend, and -1 fills short lines.

    `count` rows hold both sides, `given` the premise and `base` the conclusion.
    """

    premise: Ints
    conclusion: Ints
    count: Ints
    given: Ints
    base: Ints

    @classmethod
    def join(cls, parts: Sequence["RuleArrays"]) -> "RuleArrays":
        def joined(name: str) -> Ints:
            return np.concatenate([np.empty(0, np.int64), *(getattr(p, name) for p in parts)])

        sides = padded([p.premise for p in parts]), padded([p.conclusion for p in parts])
        return cls(*sides, joined("count"), joined("given"), joined("base"))

    def __len__(self) -> int:
        return len(self.count)

    def take(self, chosen: Ints | Flags | slice) -> "RuleArrays":
        return RuleArrays(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def premise_lengths(self) -> Ints:
        return (self.premise >= 0).sum(axis=1)

    @property
    def confidence(self) -> Floats:
        return self.count / self.given

    def lift(self, size: int) -> Floats:
        return self.count * size / (self.given * self.base)

    def conviction(self, size: int) -> Floats:
        """How many times more often a rule would fail by chance; infinite if it never fails."""
        failures = (self.given - self.count) * size
        expected = self.given * (size - self.base)
        return np.divide(expected, failures, out=np.full(len(self), np.inf), where=failures > 0)


class SupportIndex:
    """Looks up the support of any subset of a frequent itemset.

    It is a prefix tree in arrays: an itemset's key is the position of its prefix and its last item.
    """

    def __init__(
        self, levels: Sequence[ItemsetArrays], counter: SupportCounter, targeted: bool
    ) -> None:
        self.levels, self.counter, self.targeted = levels, counter, targeted
        self._keys: list[Ints] = []
        for level in levels[1:]:
            self._keys.append(self._key(self._find(level.sets[:, :-1]), level.sets[:, -1]))
        self._untargeted: dict[int, Ints] = {}

    def of(self, parts: Ints, firsts: Ints) -> Ints:
        """The support of each of `parts`, a subset of an itemset that starts with `firsts[i]`."""
        length = parts.shape[1]
        if length == 1:
            return self.counter.items.count[parts[:, 0]]
        if not self.targeted:
            return self.levels[length - 1].counts[self._find(parts)]
        # Only itemsets that start with a target are listed. Other parts are counted once, and
        # stored at the position of the itemset that adds the target to them.
        counts, led = np.empty(len(parts), np.int64), parts[:, 0] == firsts
        counts[led] = self.levels[length - 1].counts[self._find(parts[led])]
        if not led.all():
            if length not in self._untargeted:
                self._untargeted[length] = self.counter.supports(self.levels[length].sets[:, 1:])
            whole = np.column_stack([firsts[~led], parts[~led]])
            counts[~led] = self._untargeted[length][self._find(whole)]
        return counts

    def _key(self, parents: Ints, items: Ints) -> Ints:
        return parents.astype(np.int64) * len(self.counter.items) + items

    def _find(self, sets: Ints) -> Ints:
        places = sets[:, 0]
        for keys, items in zip(self._keys, sets.T[1:], strict=False):
            places = keys.searchsorted(self._key(places, items))
        return places


def confident_rules(
    supports: SupportIndex, confidence: float, shortest: int = 2, max_then: int | None = None
) -> Iterator[RuleArrays]:
    """Every rule of at least `shortest` items, in blocks. In a block, all have the same shape."""
    parts = [
        level.take(slice(start, start + _CHUNK))
        for level in supports.levels[max(shortest, 2) - 1 :]
        for start in range(0, len(level), _CHUNK)
    ]
    for part in notes.track(parts, "Splitting itemsets into rules", len(parts)):
        whole = RuleArrays(part.sets, part.sets[:, :0], part.counts, part.counts, part.counts)
        yield from _moved(whole, supports, confidence, max_then or part.sets.shape[1])


def _moved(
    rules: RuleArrays, supports: SupportIndex, confidence: float, moves: int
) -> Iterator[RuleArrays]:
    """The confident rules made by moving up to `moves` items from premise to conclusion.

    Items move in ascending order, so no rule is made twice. A move never raises the confidence, so
    only confident rules are taken further.
    """
    if not moves or rules.premise.shape[1] == 1:
        return
    parts, firsts = [], first_items(rules)
    last = rules.conclusion.max(axis=1, initial=-1)
    for at, item in enumerate(rules.premise.T):
        own = np.flatnonzero(item > last)
        premise = np.delete(rules.premise[own], at, axis=1)
        given = supports.of(premise, firsts[own])
        kept = rules.count[own] >= confidence * given - TOLERANCE
        own = own[kept]
        conclusion = np.column_stack([rules.conclusion[own], item[own]])
        base = supports.of(conclusion, firsts[own])
        parts.append(RuleArrays(premise[kept], conclusion, rules.count[own], given[kept], base))
    found = RuleArrays.join(parts)
    for start in range(0, len(found), _CHUNK):
        yield (block := found.take(slice(start, start + _CHUNK)))
        yield from _moved(block, supports, confidence, moves - 1)


def first_items(rules: RuleArrays) -> Ints:
    """The first item of each rule's itemset: its target, if there are targets."""
    return np.column_stack([rules.premise[:, :1], rules.conclusion[:, :1]]).min(axis=1)
