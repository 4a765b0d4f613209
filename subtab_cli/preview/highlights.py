"""Choosing the rules to highlight in a sub-table: interesting ones that are not redundant."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.columns.name_hints import names_part_of_time
from subtab_cli.mining.catalog import Item
from subtab_cli.mining.lattice import Lattice
from subtab_cli.stats.association import shared_information
from subtab_cli.table.schema.column import Column

#: There is a letter and a colour for each of so many rules.
_MOST_RULES = 5
#: Only the first columns and the most interesting rules are examined, which bounds the time.
_MOST_COLUMNS, _MOST_CANDIDATES = 40, 300
#: A rule with less lift says little more than its conclusion's frequency. Chosen by experiment.
_LEAST_LIFT = 1.15
#: A rule that holds in fewer rows may well be chance.
_LEAST_ROWS = 5
#: How much each condition must add to the confidence. Chosen by experiment.
_LEAST_GAIN = 0.05
#: Two columns are redundant if their mutual information is this share of the smaller entropy.
#: Chosen by experiment.
_REDUNDANT = 0.68
#: The rows on which that is estimated.
_REDUNDANCY_ROWS = 4096
#: A factor on the interest of a rule with two conditions, which is harder to read than one.
_LENGTH_PENALTY = 0.8
#: Keeps a confidence that equals the threshold from failing it by rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Highlight:
    """A rule, and the positions in the sub-table of the rows in which it is highlighted."""

    premise: tuple[Item, ...]
    conclusion: Item
    support: float
    confidence: float
    lift: float
    rows: tuple[int, ...]

    @property
    def columns(self) -> list[str]:
        return [item.column for item in (*self.premise, self.conclusion)]


@dataclass(frozen=True)
class _CandidateRule:
    items: tuple[int, ...]  # the conclusion is the last
    count: int
    confidence: float
    lift: float
    interest: float


def highlights(
    coded: Coded, lattice: Lattice, rows: Sequence[int], columns: Sequence[int]
) -> tuple[Highlight, ...]:
    """Pick rules greedily by interest, with at most one for each shown row."""
    items = lattice.items
    shown = np.zeros(len(coded.codes), bool)
    shown[list(columns)[:_MOST_COLUMNS]] = True
    held = (coded.codes[:, list(rows)][items.column] == items.code[:, None]) & shown[
        items.column, None
    ]

    @cache
    def redundant(a: int, b: int) -> bool:
        one, other = coded.bins[a].column, coded.bins[b].column
        if _is_part_of(one, other) or _is_part_of(other, one):
            return True
        return shared_information(*coded.codes[[a, b], :_REDUNDANCY_ROWS]) >= _REDUNDANT

    def is_trivial(rule: _CandidateRule) -> bool:
        used = items.column[list(rule.items)].tolist()
        return any(redundant(*sorted(pair)) for pair in combinations(used, 2))

    def overlaps(used: set[int], old: set[int]) -> bool:
        """Whether two of a rule's columns are in an earlier rule, or redundant with its own."""
        return sum(any(a == b or redundant(*sorted((a, b))) for b in old) for a in used) >= 2

    def named(item: int) -> Item:
        return Item.of_bin(coded.bins[items.column[item]], int(items.code[item]))

    found: list[Highlight] = []
    column_sets: list[set[int]] = []
    free = np.ones(len(rows), bool)
    ranked = sorted(_productive_rules(lattice, held), key=lambda rule: -rule.interest)
    if lattice.thresholds.targets:
        # A reader who names a target asks what leads to it, not what follows from it.
        ranked = [rule for rule in ranked if lattice.anchor[rule.items[-1]]] or ranked
    likely = ranked[:_MOST_CANDIDATES]
    # A rule between redundant columns is shown only if there is no other rule.
    for rule in [rule for rule in likely if not is_trivial(rule)] or likely[:1]:
        used = set(items.column[list(rule.items)].tolist())
        holds = held[list(rule.items)].all(axis=0) & free
        if len(found) == _MOST_RULES:
            break
        if holds.any() and not any(overlaps(used, old) for old in column_sets):
            *premise, conclusion = map(named, rule.items)
            where = np.flatnonzero(holds)[: max(1, len(rows) // _MOST_RULES)]
            figures = (rule.count / items.size, rule.confidence, rule.lift)
            found.append(Highlight(tuple(premise), conclusion, *figures, tuple(where.tolist())))
            column_sets.append(used)
            free[where] = False
    return tuple(sorted(found, key=lambda highlight: highlight.rows))


def _is_part_of(part: Column, whole: Column) -> bool:
    """Whether a column such as `year` probably repeats a part of a column of dates."""
    return whole.kind.temporal and names_part_of_time(part.name)


def _productive_rules(lattice: Lattice, held: Ints) -> Iterator[_CandidateRule]:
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
        good = (confidence >= lattice.thresholds.confidence - _ROUNDING) & (
            confidence >= np.maximum(_LEAST_LIFT * base, without + _LEAST_GAIN)
        )
        for at, last in np.argwhere(good).tolist():
            members = sets[at].tolist()
            members.append(members.pop(last))
            certainty = float(confidence[at, last])
            lift = certainty / float(base[at, last])
            interest = math.sqrt(counts[at] / items.size) * certainty * math.log(lift)
            interest *= 1 if len(members) == 2 else _LENGTH_PENALTY
            yield _CandidateRule(tuple(members), int(counts[at]), certainty, lift, interest)
