"""Using a learned score: describing it, and ranking association rules by it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.artifacts import Artifact, Stored, name_of, validate
from subtab_cli.explore.patterns.dataset import Dataset, NamedItem, RandomStream
from subtab_cli.explore.patterns.feedback import RoundRecord
from subtab_cli.explore.patterns.gaussian_process import STATISTICS, Kernels
from subtab_cli.explore.patterns.results import LearnedInterest, RankedRules, rounded
from subtab_cli.explore.patterns.space import Patterns, draw_pool, joined

#: Gives the learned interest of each pattern, from 0 to 1.
ScoreFunction = Callable[[Patterns], Floats]

#: The statistics whose correlation with the score is reported.
_TRAITS = ("frequency", "length", "mean item", "distinctness")
#: The score is described on 1,500 patterns from a pool with 200 of each length, which is quick.
_POOL_BREADTH, _DESCRIBED = 200, 1500
#: The ridge penalty, which shrinks the effect of an item that is in few of those patterns.
_RIDGE = 5.0
#: Rules are scored this many at a time, to bound memory.
_BLOCK = 4096


def learned_interest(
    dataset: Dataset, score: ScoreFunction, history: Sequence[RoundRecord]
) -> LearnedInterest:
    """Describe any score by its correlation with traits, and by a ridge regression on items."""
    space = dataset.space
    pool = draw_pool(space, _POOL_BREADTH, dataset.rng(RandomStream.EXPLAINED_POOL))
    typical = pool.typical(_DESCRIBED, dataset.rng(RandomStream.EXPLAINED_TYPICAL))
    some = joined([typical, space.of(pattern for record in history for pattern in record.shown)])
    scores = score(some)
    scores = scores - scores.mean()
    statistics = Kernels(space, some).features(some).statistics
    traits = {name: _correlation(statistics[:, STATISTICS.index(name)], scores) for name in _TRAITS}
    flags = space.flags(some.sets)
    used = np.flatnonzero(flags.any(axis=0))
    has = flags[:, used] - flags[:, used].mean(axis=0)
    effects = np.linalg.solve(has.T @ has + _RIDGE * np.eye(len(used)), has.T @ scores)
    order = np.argsort(-effects, kind="stable")
    items = tuple((dataset.names[used[at]], rounded(effects[at])) for at in order)
    return LearnedInterest(sum(bool(record.ranking) for record in history), traits, items)


def _correlation(a: Floats, centred: Floats) -> float:
    """Pearson's correlation, or 0 if either side is constant."""
    spread = float(a.std() * centred.std())
    return rounded(float((a * centred).mean()) / spread) if spread > 1e-9 else 0.0


class _RulesDocument(TypedDict, total=False):
    """Entries keep all their keys, because the ranked result repeats them."""

    rules: list[dict[str, Any]]
    itemsets: list[dict[str, Any]]


_RULES = Artifact("rules", _RulesDocument)
_RuleEntry = TypedDict("_RuleEntry", {"if": list[NamedItem], "then": list[NamedItem], "count": int})


class _ItemsetEntry(TypedDict):
    items: list[NamedItem]
    count: int


@dataclass(frozen=True)
class StoredRules:
    """The JSON `entries` of a result of `rules`. `key` is `rules` or `itemsets`."""

    name: str
    key: str
    entries: list[dict[str, Any]]

    @classmethod
    def load(cls, source: Stored) -> "StoredRules":
        with _RULES.opened(source) as document:
            if "itemsets" in document:
                validate(document["itemsets"], list[_ItemsetEntry])
                return cls(name_of(source), "itemsets", document["itemsets"])
            validate(document["rules"], list[_RuleEntry])
            return cls(name_of(source), "rules", document["rules"])

    @property
    def least(self) -> int | None:
        """The lowest count of any entry."""
        return min((max(1, entry["count"]) for entry in self.entries), default=None)


def rank_rules(dataset: Dataset, score: ScoreFunction, rules: StoredRules) -> RankedRules:
    """Order rules by the score of the pattern that has the items of both their sides."""
    sides = ("items",) if rules.key == "itemsets" else ("if", "then")
    words = {(item.column, item.bin): item.words for item in dataset.catalog.names}

    def in_words(items: list[NamedItem]) -> str:
        names = ((item["column"], item["bin"]) for item in items)
        return ", ".join(words.get(name, " ".join(name)) for name in names)

    patterns = [
        dataset.read([item for side in sides for item in entry[side]], rules.name)
        for entry in rules.entries
    ]
    blocks = (patterns[at : at + _BLOCK] for at in range(0, len(patterns), _BLOCK))
    scores = [rounded(each) for block in blocks for each in score(dataset.space.of(block))]
    order = sorted(range(len(scores)), key=lambda at: -scores[at])
    entries = tuple(rules.entries[at] for at in order)
    worded = tuple(" → ".join(in_words(entry[side]) for side in sides) for entry in entries)
    return RankedRules(rules.key, entries, worded, tuple(scores[at] for at in order))
