"""A screenful of rules: each adds to all its shorter forms, and says what the others do not."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.mining.catalog import Catalog
from subtab_cli.mining.counting import Counter
from subtab_cli.mining.frequent import Level, Miner, TooMany
from subtab_cli.mining.items import Items
from subtab_cli.mining.rule_generation import Splits, Supports, first_items
from subtab_cli.notes import note

LONGEST = 4
#: A rule must beat its best shorter form by this much confidence,
LEAST_GAIN = 0.05
#: and must be right in this share of the rows in which that form would be wrong.
LEAST_MENDED = 0.2
#: Rules that share so much of their rows say the same.
SAME_ROWS = 0.8
_MOST_ITEMSETS = 500_000
_PAIRED_ITEMS = 1500
#: A rule is compared with every part of its premise, and those double with each item.
_DEEPEST = 8
_POOL = 50_000
#: The search's budget, in passes over all rows, of which a table counts as having at least so many.
_PASSES, _FEWEST_ROWS = 60_000, 300_000
_RULES_PER_SUBJECTS = 2
_TRIES_PER_RULE = 100
#: Under so many rows hardly a rule could be told from chance, so none is held back for it.
_FEW_ROWS = 100


def search(counter: Counter, least: Ints, longest: int) -> list[Level]:
    """The frequent itemsets of as many lengths as a fixed budget allows. Notes what it left out."""
    levels, whole = _within_budget(counter, least, longest)
    if not whole and len(levels) < 2 and np.ptp(least) == 0:
        note(f"only the {_PAIRED_ITEMS:,} commonest items were searched; raise --min-support")
        rare = np.arange(len(least)) < len(least) - _PAIRED_ITEMS
        least = np.where(rare, counter.items.size + 1, least)
        levels, whole = _within_budget(counter, least, longest)
    if not whole:
        note(f"only rules of up to {len(levels)} items were searched; raise --min-support for more")
    return levels


def _within_budget(counter: Counter, least: Ints, longest: int) -> tuple[list[Level], bool]:
    budget = _PASSES * max(counter.items.size, _FEWEST_ROWS) / 64
    # There is no rule without pairs, so they are allowed more.
    miner, levels = Miner(counter, least, _PAIRED_ITEMS * (_PAIRED_ITEMS + 1) // 2), []
    try:
        for level in miner.levels(min(longest, _DEEPEST)):
            levels.append(level)
            if len(levels) == 2:
                miner.limit, miner.budget = _MOST_ITEMSETS, counter.work + budget
    except TooMany:
        return levels, False
    return levels, not len(levels) == _DEEPEST < longest


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rules that no shorter one explains, and the information that each adds, in nats.

    Unless they are `significant`, chance may have made any of them.
    """

    rules: Splits
    information: Floats
    significant: bool


def productive(blocks: Iterable[Splits], supports: Supports) -> Candidates:
    """Those of some rules with one conclusion that improve on every part of their premise."""
    parts, gains = [], [np.empty(0)]
    for block in blocks:
        shorter = _best_shorter(block, supports)
        gain = block.confidence - shorter + 1e-9
        kept = (gain >= LEAST_GAIN) & (gain >= LEAST_MENDED * (1 - shorter))
        parts.append(rules := block.take(kept))
        gains.append(rules.given * _divergence(rules.confidence, shorter[kept]))
    rules, information = Splits.join(parts), np.concatenate(gains).round(6)
    # Chance gives so much information with a probability of at most exp(-information).
    tested = np.array([1, *map(len, supports.levels)]).cumsum()
    sure = information >= np.log(5 * tested[(rules.premise >= 0).sum(axis=1) + 1])
    if not sure.any() and supports.counter.items.size < _FEW_ROWS:
        return Candidates(rules, information, False)
    return Candidates(rules.take(sure), information[sure], True)


def _best_shorter(rules: Splits, supports: Supports) -> Floats:
    """The highest confidence that any part of a premise gives its conclusion, the empty one too."""
    best, leads = rules.base / supports.counter.items.size, first_items(rules)
    length = rules.premise.shape[1]
    for size in range(1, length):
        for kept in combinations(range(length), size):
            part = rules.premise[:, kept]
            both = np.sort(np.column_stack([part, rules.conclusion]), axis=1)
            best = np.maximum(best, supports.of(both, leads) / supports.of(part, leads))
    return best


def _divergence(share: Floats, expected: Floats) -> Floats:
    rest = np.maximum(1 - share, 1e-300)
    return share * np.log(share / expected) + rest * np.log(rest / (1 - expected))


def choose(candidates: Candidates, catalog: Catalog, family: Ints, most: int) -> Splits:
    """Up to `most` rules, the most telling first. A choice lowers the merit of its like."""
    merit, items = _merits(candidates, catalog), catalog.items
    pool = np.argsort(-merit, kind="stable")[: max(_POOL, most)]
    rules, merit = candidates.rules.take(pool), merit[pool]
    chosen: list[int] = []
    members = np.column_stack([rules.premise, rules.conclusion])
    # Each target is a subject of its own, so that a rare class gets its turn.
    subject = np.where(catalog.is_target, family.max(initial=0) + 1 + np.arange(len(items)), family)
    subjects = np.append(subject, -1)[members]
    for _ in range(most * _TRIES_PER_RULE):
        if len(chosen) == most or not merit.any():
            break
        merit[best := int(merit.argmax())] = 0
        if not _repeats(best, chosen, members, rules.count, items):
            chosen.append(best)
            merit *= _novelty(subjects, members, chosen, catalog)
    return rules.take(np.array(chosen, np.intp))


def _merits(candidates: Candidates, catalog: Catalog) -> Floats:
    rules, items = candidates.rules, catalog.items
    merit = candidates.information * rules.confidence / (rules.premise >= 0).sum(axis=1)
    if catalog.is_target.any():
        leads = first_items(rules)
        share = items.count[leads] / items.size
        merit /= np.maximum(-share * np.log(share), 1e-12)
        # What leads to a target matters more than what follows from it, and that more than
        # what follows from it together with something else.
        merit *= np.where(rules.conclusion[:, 0] == leads, 1, 0.25)
        merit *= (rules.conclusion[:, 0] == leads) | ((rules.premise >= 0).sum(axis=1) == 1)
    return merit


def _novelty(subjects: Ints, members: Ints, places: list[int], catalog: Catalog) -> Floats:
    """What is left of each rule's merit once the last of `places` is chosen."""
    chosen = places[-1]
    own = np.unique(subjects[chosen][subjects[chosen] >= 0])
    shared = sum((subjects == each).any(axis=1) for each in own)
    same = (shared == len(own)) & np.isin(subjects, [*own, -1]).all(axis=1)
    left = np.where(same, 0.3, 0.7**shared)
    # About the same subjects, only other bins of the very same columns are another fact.
    columns = np.append(catalog.items.column, -1)[members]
    reworded = ~np.isin(columns, [*columns[chosen], -1]).all(axis=1)
    spent = len(own) == 1 or np.take(same, places).sum() >= _RULES_PER_SUBJECTS
    left[same & (reworded | spent)] = 0
    left[np.isin(members, [*members[chosen], -1]).all(axis=1)] = 0
    return left


def _repeats(rule: int, chosen: list[int], members: Ints, counts: Ints, items: Items) -> bool:
    """Whether one of the chosen rules holds in nearly the same rows as this one."""
    count, sizes = counts[rule], counts[chosen]
    near = np.minimum(count, sizes) >= SAME_ROWS * np.maximum(count, sizes)
    sets = np.hstack([np.tile(members[rule], (near.sum(), 1)), members[chosen][near]])
    both = items.supports(np.where(sets < 0, sets[:, :1], sets))
    return bool((both >= SAME_ROWS * (count + sizes[near] - both)).any())
