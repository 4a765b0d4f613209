"""The rule to highlight in each shown row: one that tells something, and is not told twice."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.mining.lattice import Lattice
from subtab_cli.stats.information import cross_counts, mutual_information

_MOST_RULES = 5
_MOST_COLUMNS = 40
_CONSIDERED = 300
_LEAST_LIFT = 1.15
#: Below this many rows a rule may well be chance.
_LEAST_ROWS = 5
#: What a second condition must add to the confidence.
_LEAST_GAIN = 0.05
#: Two columns restate each other if one holds this share of the other's information.
_RESTATES = 0.68


@dataclass(frozen=True)
class Term:
    """A column's name, the label of one of its bins, and both in words."""

    column: str
    bin: str
    text: str


@dataclass(frozen=True)
class Highlight:
    """A rule, and the positions in the sub-table of the rows in which it is highlighted."""

    premise: tuple[Term, ...]
    conclusion: Term
    support: float
    confidence: float
    lift: float
    rows: tuple[int, ...]

    @property
    def columns(self) -> list[str]:
        return [term.column for term in (*self.premise, self.conclusion)]


@dataclass(frozen=True)
class _Rule:
    items: tuple[int, ...]  # the conclusion is the last
    count: int
    confidence: float
    lift: float
    interest: float


def highlights(
    coded: Coded, lattice: Lattice, rows: Sequence[int], columns: Sequence[int]
) -> tuple[Highlight, ...]:
    items = lattice.items
    shown = np.zeros(len(coded.codes), bool)
    shown[list(columns)[:_MOST_COLUMNS]] = True
    held = (coded.codes[:, list(rows)][items.column] == items.code[:, None]) & shown[
        items.column, None
    ]

    @cache
    def restate(a: int, b: int) -> bool:
        shared, *own = mutual_information(
            cross_counts(coded.codes[a, :4096], coded.codes[b, :4096])
        )
        return shared >= _RESTATES * min(own) > 0

    def echoes(rule: _Rule) -> bool:
        used = items.column[list(rule.items)].tolist()
        return any(restate(*sorted(pair)) for pair in combinations(used, 2))

    def retells(used: set[int], old: set[int]) -> bool:
        return sum(any(a == b or restate(*sorted((a, b))) for b in old) for a in used) >= 2

    def term(item: int) -> Term:
        bins, code = coded.bins[items.column[item]], int(items.code[item])
        return Term(bins.column.name, bins.bins[code].label, bins.describe(code))

    found: list[Highlight] = []
    told: list[set[int]] = []
    free = np.ones(len(rows), bool)
    likely = sorted(_telling(lattice, held), key=lambda rule: -rule.interest)[:_CONSIDERED]
    # A rule that restates a column is shown only for want of any other.
    for rule in [rule for rule in likely if not echoes(rule)] or likely[:1]:
        used = set(items.column[list(rule.items)].tolist())
        holds = held[list(rule.items)].all(axis=0) & free
        if len(found) == _MOST_RULES:
            break
        if holds.any() and not any(retells(used, old) for old in told):
            *premise, conclusion = map(term, rule.items)
            where = np.flatnonzero(holds)[: max(1, len(rows) // _MOST_RULES)]
            figures = (rule.count / items.size, rule.confidence, rule.lift)
            found.append(Highlight(tuple(premise), conclusion, *figures, tuple(where.tolist())))
            told.append(used)
            free[where] = False
    return tuple(sorted(found, key=lambda highlight: highlight.rows))


def _telling(lattice: Lattice, held: Ints) -> Iterator[_Rule]:
    """The shown rules of two or three items in which every condition raises the confidence."""
    items, among = lattice.items, held.sum(axis=1) > 0
    pairs = lattice.frequent_pairs(among)
    for sets, counts in ((pairs, lattice.supports(pairs)), lattice.triples(among)):
        keep = (held[sets].min(axis=1).sum(axis=1) > 0) & (counts >= _LEAST_ROWS)
        sets, counts = sets[keep], counts[keep]
        confidence = counts[:, None] / lattice.premises(sets)
        base = items.count[sets] / items.size
        without = base
        if sets.shape[1] == 3:
            singly = [
                lattice.pairs[sets, other] / items.count[other]
                for other in (np.roll(sets, 1, axis=1), np.roll(sets, 2, axis=1))
            ]
            without = np.maximum(*singly)
        good = (confidence >= lattice.thresholds.confidence - 1e-9) & (
            confidence >= np.maximum(_LEAST_LIFT * base, without + _LEAST_GAIN)
        )
        for at, last in np.argwhere(good).tolist():
            members = sets[at].tolist()
            members.append(members.pop(last))
            sure, lift = float(confidence[at, last]), float(confidence[at, last] / base[at, last])
            interest = math.sqrt(counts[at] / items.size) * sure * math.log(lift)
            about_target = lattice.thresholds.targets and lattice.anchor[members[-1]]
            interest *= (3 if about_target else 1) * (1 if len(members) == 2 else 0.8)
            yield _Rule(tuple(members), int(counts[at]), sure, lift, interest)
