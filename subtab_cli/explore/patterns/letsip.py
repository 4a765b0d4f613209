"""LetSIP, from Dzyuba and van Leeuwen's "Learning what matters: sampling interesting patterns".

It learns a logistic quality function from the rankings, and samples patterns by that quality.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Bits, Floats, Ints
from subtab_cli.explore.patterns.dataset import Dataset, RandomStream
from subtab_cli.explore.patterns.feedback import Rankings, Shown
from subtab_cli.explore.patterns.space import Pattern, Patterns, PatternSpace, draw_pool, stacked
from subtab_cli.mining import bitsets
from subtab_cli.notes import note
from subtab_cli.options.patterns import PatternSettings

#: The paper's bounds on the summed weights of a cell, where no weight is above 1.
MIN_CELL_WEIGHT, MAX_CELL_WEIGHT = 6.7, 49.4
#: The paper's L1 regularisation parameter.
_PENALTY = 0.001
#: Cells are cut from a list of all frequent patterns. To bound memory, a longer list is replaced by
#: a sample of `_SAMPLED` patterns, from a pool with `_POOL_BREADTH` of each length.
MOST_LISTED = 500_000
_SAMPLED, _POOL_BREADTH = 20_000, 4000
#: The most cells that a round draws, since they may keep giving patterns that it already has.
_TRIES = 40
#: Patterns are converted to bit masks this many at a time, to bound memory.
_BLOCK = 4096


class XorSampler:
    """Weighted sampling from random XOR cells, as in Flexics.

    An XOR constraint keeps the patterns that have an odd, or an even, number of some random items.
    Each constraint halves the patterns, so a few of them leave a small random subset, the *cell*.

    `masks` has a bit for each item of each pattern. `weigh` takes positions of patterns, and gives
    their weights, from `floor` to 1.
    """

    def __init__(self, masks: Bits, weigh: Callable[[Ints], Floats], floor: float) -> None:
        self._words, self._weigh, self._floor = np.ascontiguousarray(masks.T), weigh, floor

    def draw(self, top: int | None, rng: np.random.Generator) -> Ints:
        """From a new cell, its `top` heaviest patterns, or else one in proportion to its weight."""
        members, weights = self._cell(rng)
        if top is None:
            return rng.choice(members, 1, p=weights / weights.sum())
        return members[np.lexsort((rng.random(len(members)), -weights))[:top]]

    def _cell(self, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Add constraints until the cell is light enough, and start again if it gets too light."""
        everything = np.arange(self._words.shape[1])
        members, words = everything, self._words
        while True:
            if len(members) * self._floor <= MAX_CELL_WEIGHT:
                weights = self._weigh(members)
                if weights.sum() <= MAX_CELL_WEIGHT:
                    if weights.sum() >= MIN_CELL_WEIGHT or members is everything:
                        return members, weights
                    members, words = everything, self._words
            items = rng.integers(2**64, size=(len(words), 1), dtype=np.uint64)
            parity = np.bitwise_count(np.bitwise_xor.reduce(words & items)) & 1
            inside = np.flatnonzero(parity == rng.integers(2))
            members, words = members[inside], words.take(inside, axis=1)


@dataclass(frozen=True, eq=False)
class Logistic:
    """The quality A + (1 - A) / (1 + exp(-weights . features)), where A is the option `range`."""

    space: PatternSpace
    settings: PatternSettings
    weights: Floats | None = None

    def features(self, patterns: Patterns) -> Floats:
        """The chosen ones of the paper's features: Items, Length, Frequency and Transactions."""
        space = self.space
        kinds = {
            "I": space.flags(patterns.sets),
            "L": patterns.lengths[:, None] / space.items,
            "F": bitsets.count(patterns.covers)[:, None] / space.rows,
            "T": bitsets.unpack(patterns.covers, space.rows),
        }
        return np.hstack([kinds[kind] for kind in self.settings["features"]], dtype=float)

    def score(self, patterns: Patterns) -> Floats:
        sums = np.zeros(len(patterns))
        if self.weights is not None:
            sums = self.features(patterns) @ self.weights
        return self.settings["range"] + (1 - self.settings["range"]) * (1 + np.tanh(sums / 2)) / 2


class LetSip:
    """Proposes the patterns of each round."""

    def __init__(self, dataset: Dataset, settings: PatternSettings) -> None:
        self._dataset, self._settings, space = dataset, settings, dataset.space
        if (levels := dataset.listed(MOST_LISTED)) is not None:
            self._sets = stacked([level.sets for level in levels])
        else:
            note(f"over {MOST_LISTED:,} patterns are frequent; cells are cut from a sample of them")
            pool = draw_pool(space, _POOL_BREADTH, dataset.rng(RandomStream.POOL))
            typical = pool.typical(_SAMPLED, dataset.rng(RandomStream.TYPICAL))
            self._sets = space.unseen(typical, space.keys(typical.sets[:0])).sets
        blocks = np.array_split(self._sets, len(self._sets) // _BLOCK + 1)
        self._masks = np.vstack([bitsets.pack(space.flags(b)[:, space.frequent]) for b in blocks])

    def admits(self, pattern: Pattern, beside: Shown) -> bool:
        """The paper lets a round show any frequent patterns."""
        return pattern not in beside

    def learn(self, rankings: Rankings) -> Logistic:
        """Minimise the L1-regularised logistic loss of all ranked pairs by coordinate descent."""
        space = self._dataset.space
        blank = Logistic(space, self._settings)
        if not (pairs := [pair for ranking in rankings for pair in ranking.pairs()]):
            return blank
        from sklearn.linear_model import LogisticRegression

        better, worse = (blank.features(space.of(side)) for side in zip(*pairs, strict=True))
        # The solver needs two classes, so each pair is added in reverse too, with the same loss.
        examples = np.vstack([better - worse, worse - better])
        model = LogisticRegression(
            C=1 / (_PENALTY * len(examples)),
            l1_ratio=1,
            solver="liblinear",
            fit_intercept=False,
            tol=0.01,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore"):  # the paper also stops before convergence
            model.fit(examples, np.repeat([1, 0], len(pairs)))
        return Logistic(space, self._settings, model.coef_[0])

    def propose(
        self, rankings: Rankings, kept: Shown, seen: Shown, count: int, rng: np.random.Generator
    ) -> list[Pattern]:
        """Up to `count` patterns from random cells. Those `seen` before may come again."""
        dataset, quality = self._dataset, self.learn(rankings)
        sampler = XorSampler(
            self._masks,
            lambda members: quality.score(dataset.space.covered(self._sets[members])),
            self._settings["range"],
        )
        cell = self._settings["cell"]
        top = None if cell == "random" else int(cell.removeprefix("top"))
        found: list[Pattern] = []
        for _ in range(_TRIES if len(self._sets) else 0):
            drawn = dataset.space.covered(self._sets[sampler.draw(top, rng)]).tuples()
            found += [p for p in drawn if p not in (*kept, *found) and dataset.holds(p)]
            if len(found) >= count:
                break
        return found[:count]
