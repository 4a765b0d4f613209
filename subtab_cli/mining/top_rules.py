"""Choosing a few rules that are productive, significant and different from each other.

A rule is productive if it is more confident than every rule with the same conclusion and a part
of its premise (Webb, "Discovering significant patterns"). The choice among those is greedy.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.mining.catalog import Catalog
from subtab_cli.mining.counting import SupportCounter
from subtab_cli.mining.frequent import ItemsetArrays, Miner, TooMany
from subtab_cli.mining.items import Items
from subtab_cli.mining.redundancy import nearly_same
from subtab_cli.mining.rule_generation import RuleArrays, SupportIndex, first_items
from subtab_cli.mining.subjects import Subjects
from subtab_cli.notes import note
from subtab_cli.options.amounts import TOLERANCE
from subtab_cli.spelling import option

# Limits that keep the search to seconds.
_MOST_ITEMSETS = 500_000
#: The pairs of this many items are always searched, since there is no rule without pairs.
_PAIRED_ITEMS = 1500
#: If a row holds more items than this, their pairs are too many to try, so only those of the
#: commonest items are.
_ITEMS_PER_ROW = 300
#: A rule is compared with every part of its premise, and those double with each item.
_LONGEST_RULE = 8
#: The counting budget, in passes over one item's rows. Short tables get that of `_BUDGET_ROWS`.
_BUDGET_PASSES, _BUDGET_ROWS = 60_000, 300_000
#: Only this many of the best-scoring rules take part in the greedy choice.
_POOL = 50_000
_TRIES_PER_RULE = 100

# What makes a rule productive and significant. The first three were chosen by experiment.
#: The confidence that a rule must add to that of its best shorter form.
_LEAST_IMPROVEMENT = 0.05
#: The share of that form's errors that the rule must remove.
_LEAST_ERROR_REDUCTION = 0.2
#: A rule about a target may instead multiply that form's confidence by this, as for a rare one.
_LEAST_RATIO = 1.5
#: A lower ratio will do for a premise of one item, which cannot be a shorter rule with padding.
_LEAST_LIFT = 1.25
#: The probability that any rule passes by chance. It is lenient because the bound is loose.
_SIGNIFICANCE = 0.2
#: With fewer rows hardly any rule is significant, so the test is skipped if none passes.
_FEW_ROWS = 100

# How rules are scored and kept different. All were chosen by experiment.
#: After a choice, the factor for the score of a rule about the same subjects,
_SAME_SUBJECTS = 0.3
#: and otherwise the factor for each subject that a rule shares with the chosen one.
_SHARED_SUBJECT = 0.7
_RULES_PER_SUBJECTS = 2
#: A rule lies within another if this share of its rows does.
_CONTAINED = 0.9
#: Only this many of the best rules are tested for a third column that explains them.
_TESTED = 1500
#: A rule that is wholly explained keeps this share of its information, and so comes last. It is not
#: dropped, because columns can explain each other's rules in a circle.
_LEAST_LEFT = 1e-4


def itemsets_within_budget(
    counter: SupportCounter, least: Ints, longest: int
) -> list[ItemsetArrays]:
    """The frequent itemsets of as many lengths as the budget allows. Notes what it left out."""
    items, untargeted = counter.items, len(set(least.tolist())) == 1
    is_wide = len(items) > _PAIRED_ITEMS and items.count.sum() > _ITEMS_PER_ROW * items.size
    levels, complete = ([], False) if is_wide and untargeted else _mine(counter, least, longest)
    if not complete and len(levels) < 2 and untargeted:
        note_items_left_out(_PAIRED_ITEMS)
        rare = np.arange(len(least)) < len(least) - _PAIRED_ITEMS
        least = np.where(rare, items.size + 1, least)
        levels, complete = _mine(counter, least, longest)
    if not complete:
        searched = f"only rules of up to {len(levels)} items were searched"
        note(f"{searched}; raise {option('min_support')} for more")
    return levels


def note_items_left_out(searched: int) -> None:
    note(f"only the {searched:,} commonest items were searched; raise {option('min_support')}")


def _mine(counter: SupportCounter, least: Ints, longest: int) -> tuple[list[ItemsetArrays], bool]:
    """The levels that were finished within the limits, and whether those are all."""
    budget = _BUDGET_PASSES * max(counter.items.size, _BUDGET_ROWS) / 64
    miner, levels = Miner(counter, least, _PAIRED_ITEMS * (_PAIRED_ITEMS + 1) // 2), []
    try:
        for level in miner.levels(min(longest, _LONGEST_RULE)):
            levels.append(level)
            if len(levels) == 2:  # the tighter limits start once the pairs are known
                miner.limit, miner.budget = _MOST_ITEMSETS, counter.work + budget
    except TooMany:
        return levels, False
    return levels, not len(levels) == _LONGEST_RULE < longest


@dataclass(frozen=True, eq=False)
class ProductiveRules:
    """Rules with the `information`, in nats, that each adds to its best shorter form.

    `significant` is false if the table was too short for the test against chance.
    """

    rules: RuleArrays
    information: Floats
    significant: bool

    def take(self, chosen: Ints | Flags) -> "ProductiveRules":
        return ProductiveRules(self.rules.take(chosen), self.information[chosen], self.significant)


def productive(blocks: Iterable[RuleArrays], supports: SupportIndex) -> ProductiveRules:
    """The productive and significant ones among rules that have one item as their conclusion."""
    parts, gains = [], [np.empty(0)]
    for block in blocks:
        shorter = _best_shorter(block, supports)
        gain = block.confidence - shorter + TOLERANCE
        kept = (gain >= _LEAST_IMPROVEMENT) & (gain >= _LEAST_ERROR_REDUCTION * (1 - shorter))
        if supports.targeted:
            ratios = np.where(block.premise_lengths == 1, _LEAST_LIFT, _LEAST_RATIO)
            kept |= block.confidence >= ratios * shorter
        parts.append(rules := block.take(kept))
        gains.append(rules.given * _divergence(rules.confidence, shorter[kept]))
    rules, information = RuleArrays.join(parts), np.concatenate(gains).round(6)
    # By the Chernoff bound, the p-value is at most exp(-information). The Bonferroni correction
    # is for the number of itemsets that are no longer than the rule.
    tests = np.array([1, *map(len, supports.levels)]).cumsum()
    passes = information >= np.log(tests[rules.premise_lengths + 1] / _SIGNIFICANCE)
    if not passes.any() and supports.counter.items.size < _FEW_ROWS:
        return ProductiveRules(rules, information, False)
    return ProductiveRules(rules.take(passes), information[passes], True)


def among_known(candidates: ProductiveRules, catalog: Catalog) -> ProductiveRules:
    """The rules about a target's value that also hold among the rows where it has a value.

    A premise that only marks where the target was recorded raises the rates of all its values.
    """
    rules, items = candidates.rules, catalog.items
    gaps = catalog.target_gaps[rules.conclusion.ravel()]
    at = np.flatnonzero(gaps >= 0)
    rules, gaps = rules.take(at), gaps[at, None]
    premises = np.where(rules.premise < 0, gaps, rules.premise)
    known = rules.given - items.supports(np.hstack([gaps, premises]))
    rate, overall = rules.count / known, rules.base / (items.size - items.count[gaps[:, 0]])
    gain = known * _divergence(rate, overall.clip(max=1 - TOLERANCE)) * (rate > overall)
    information, kept = candidates.information.copy(), np.ones(len(candidates.rules), bool)
    information[at] = np.minimum(information[at], gain.round(6))
    kept[at] = gain > candidates.significant * np.log(len(items) / _SIGNIFICANCE)
    return replace(candidates, information=information).take(kept)


def not_restating(candidates: ProductiveRules, catalog: Catalog) -> ProductiveRules:
    """The rules whose premises have no column that gives the target away, or else all rules."""
    kept = catalog.restates[candidates.rules.premise].sum(axis=1) == 0
    return candidates.take(kept) if kept.any() else candidates


def surprising(
    candidates: ProductiveRules, catalog: Catalog, subjects: Subjects
) -> ProductiveRules:
    """The rules that join different subjects, weighed by how surprising they are.

    Their information is lowered by how closely their columns go together, and by the share of it
    that a third column explains. If all rules lie within subjects, they are kept.
    """
    rules = candidates.rules
    members = np.column_stack([rules.premise, rules.conclusion])
    within = subjects.repeat_a_subject(members)
    candidates = replace(candidates, information=candidates.information * subjects.novelty(members))
    if within.all():
        return candidates
    across = candidates.take(~within)
    across = across.take(np.argsort(-_scores(across, catalog), kind="stable")[:_TESTED])
    rules = across.rules
    expected = subjects.expected_confidence(rules.premise, rules.conclusion[:, 0])
    expected = expected.clip(TOLERANCE, 1 - TOLERANCE)
    chance = rules.base / catalog.items.size
    left = _divergence(rules.confidence, expected) / _divergence(rules.confidence, chance)
    left = np.where(rules.confidence > expected, left, 0).clip(_LEAST_LEFT, 1)
    return replace(across, information=across.information * np.sqrt(left).round(6))


def _best_shorter(rules: RuleArrays, supports: SupportIndex) -> Floats:
    """The highest confidence that a proper subset of each premise gives, the empty one included."""
    best, firsts = rules.base / supports.counter.items.size, first_items(rules)
    length = rules.premise.shape[1]
    for size in range(1, length):
        for kept in combinations(range(length), size):
            part = rules.premise[:, kept]
            both = np.sort(np.column_stack([part, rules.conclusion]), axis=1)
            best = np.maximum(best, supports.of(both, firsts) / supports.of(part, firsts))
    return best


def _divergence(share: Floats, expected: Floats) -> Floats:
    """The Kullback-Leibler divergence between two Bernoulli distributions."""
    rest = np.maximum(1 - share, 1e-300)
    return share * np.log(share / expected) + rest * np.log(rest / (1 - expected))


def choose(candidates: ProductiveRules, catalog: Catalog, groups: Ints, most: int) -> RuleArrays:
    """Up to `most` rules, the best first. Each choice lowers the score of similar rules.

    Rules are similar if they share subjects. A subject is a number in `groups`, or a target.
    """
    scores, items = _scores(candidates, catalog), catalog.items
    pool = np.argsort(-scores, kind="stable")[: max(_POOL, most)]
    rules, scores = candidates.rules.take(pool), scores[pool]
    chosen: list[int] = []
    room = items.size - rules.count.min(initial=items.size)
    members = np.column_stack([rules.premise, rules.conclusion])
    # Each target item is a subject of its own, so that a rare class gets rules too.
    subject = np.where(catalog.is_target, groups.max(initial=0) + 1 + np.arange(len(items)), groups)
    subjects = np.append(subject, -1)[members]
    for _ in range(most * _TRIES_PER_RULE):
        if len(chosen) == most or not scores.any():
            break
        scores[best := int(scores.argmax())] = 0
        if not _is_redundant(best, chosen, rules, members, items, room):
            chosen.append(best)
            scores *= _discounts(subjects, members, chosen, catalog)
    return rules.take(np.array(chosen, np.intp))


def _scores(candidates: ProductiveRules, catalog: Catalog) -> Floats:
    """The information that each rule adds, times its confidence, for each item of its premise."""
    rules, items = candidates.rules, catalog.items
    scores = candidates.information * rules.confidence / rules.premise_lengths
    if catalog.is_target.any():
        targets = first_items(rules)
        # Dividing by the entropy of being in a class makes rare and common classes comparable.
        share = items.count[targets] / items.size
        scores /= np.maximum(np.log(2) - _divergence(share, np.array(0.5)), 1e-12)
    return scores


def _discounts(subjects: Ints, members: Ints, chosen: list[int], catalog: Catalog) -> Floats:
    """The factor for each rule's score after the last of the `chosen` rules was taken."""
    last = chosen[-1]
    own = np.unique(subjects[last][subjects[last] >= 0])
    shared = sum((subjects == each).any(axis=1) for each in own)
    same = (shared == len(own)) & np.isin(subjects, [*own, -1]).all(axis=1)
    factors = np.where(same, _SAME_SUBJECTS, _SHARED_SUBJECT**shared)
    # A rule about the same subjects that uses other, correlated columns only rewords this one.
    columns = np.append(catalog.items.column, -1)[members]
    reworded = ~np.isin(columns, [*columns[last], -1]).all(axis=1)
    enough = len(own) == 1 or np.take(same, chosen).sum() >= _RULES_PER_SUBJECTS
    factors[same & (reworded | enough)] = 0
    factors[np.isin(members, [*members[last], -1]).all(axis=1)] = 0
    # Unless a target's gaps were asked for, one rule about them is enough.
    if (conclusion := members[last, -1]) in catalog.target_gaps:
        factors[members[:, -1] == conclusion] = 0
    return factors


def _is_redundant(
    rule: int, chosen: list[int], rules: RuleArrays, members: Ints, items: Items, room: int
) -> bool:
    """Whether a chosen rule holds in nearly the same rows as this one, or already says as much.

    It does if it reaches the same conclusion about as surely, in nearly all of this one's rows.
    """
    count, sizes = rules.count[rule], rules.count[chosen]
    as_sure = sizes / rules.given[chosen] > count / rules.given[rule] - _LEAST_IMPROVEMENT
    rivals = as_sure & (members[chosen, -1] == members[rule, -1])
    near = rivals | nearly_same(count, sizes, np.minimum(count, sizes), room)
    sets = np.hstack([np.tile(members[rule], (near.sum(), 1)), members[chosen][near]])
    both = items.supports(np.where(sets < 0, sets[:, :1], sets))
    contained = rivals[near] & (both >= _CONTAINED * count)
    return bool((contained | nearly_same(count, sizes[near], both, room)).any())
