"""The default method: a local search for diverse patterns that the Gaussian process scores high.

The constants were chosen by experiment, on the emulated users of `benchmarks/patterns.py`.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from subtab_cli.arrays import Array, Bits, Floats, Ints
from subtab_cli.explore.patterns import diversity
from subtab_cli.explore.patterns.dataset import Dataset, RandomStream
from subtab_cli.explore.patterns.feedback import Rankings, Shown
from subtab_cli.explore.patterns.gaussian_process import InterestModel, Kernels
from subtab_cli.explore.patterns.space import Pattern, Patterns, draw_pool, joined
from subtab_cli.mining import bitsets

#: The pool's patterns of each length, and the size of the sample that scores are relative to.
BREADTH, TYPICAL = 400, 400
#: A round scores `STARTS` patterns of the pool, and then takes `CLIMBS` hill-climbing steps. Each
#: step scores up to `NEIGHBOURS` neighbours of `PARENTS` patterns, drawn from the `ELITE` best.
STARTS, CLIMBS, PARENTS, NEIGHBOURS = 1000, 3, 30, 450
ELITE = 5 * PARENTS
#: The search also starts from the user's favourites in this many of the latest rankings.
RECENT = 5
#: The weight of one bit of joint entropy, against the summed scores of a round.
ENTROPY_WEIGHT = 0.26
#: In early rounds, patterns whose rows differ from the rest gain up to this much, and single items
#: lose as much. It shrinks by the number of rankings to the power `EARLY_DECAY`.
EARLY_BONUS = 0.6
EARLY_DECAY = 1.5
#: The z-score of distinctness at which that bonus starts to level off.
DISTINCT_SCALE = 1.5
#: The penalty for each item. It breaks ties in favour of the shorter pattern.
LENGTH_PENALTY = 0.001
#: The penalty for each earlier pattern with the same rows, since ranking it again adds little.
REPEAT_PENALTY = 0.05
#: The share of the first round that is pairs of items.
PAIRS = 0.4
#: How often patterns that are frequent only in the sample are replaced before giving up.
_TRIES = 12


class Bayes:
    """Proposes the patterns of each round."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._space = dataset, dataset.space
        self._pool = draw_pool(dataset.space, BREADTH, dataset.rng(RandomStream.POOL))
        self._typical = self._pool.typical(TYPICAL, dataset.rng(RandomStream.TYPICAL))
        self._kernels = Kernels(dataset.space, self._typical)

    def learn(self, rankings: Rankings) -> InterestModel:
        return InterestModel(self._kernels, self._typical, rankings)

    def propose(
        self, rankings: Rankings, kept: Shown, seen: Shown, count: int, rng: np.random.Generator
    ) -> list[Pattern]:
        """Up to `count` frequent patterns to show beside the `kept` ones; none was `seen`."""
        space, acquisition = self._space, self._acquisition(rankings, seen)
        known = self._keys(seen)
        if not rankings:
            return self._first_round(acquisition, known, count)
        found = space.unseen(self._pool.patterns, known)
        found = found[rng.permutation(len(found))[:STARTS]]
        scores = acquisition(found)
        liked = [ranking.best[0] for ranking in rankings[-RECENT:]]
        for _ in range(CLIMBS):
            chosen = self._choose(found, scores, kept, count)
            best = rng.permutation(np.argsort(-scores, kind="stable")[:ELITE])[:PARENTS]
            parents = joined([space.of([*chosen, *liked]), found[best]])
            near = space.neighbours(parents, NEIGHBOURS, rng)
            near = space.unseen(near, np.concatenate([known, space.keys(found.sets)]))
            found, scores = joined([found, near]), np.append(scores, acquisition(near))
        return self._confirmed(found, scores, kept, count)

    def _first_round(
        self, acquisition: Callable[[Patterns], Floats], known: Array, count: int
    ) -> list[Pattern]:
        """Typical patterns, and some pairs, whose ranks show the effect of single items."""
        pool, chosen = self._pool.patterns, list[Pattern]()
        typical = count - round(PAIRS * count)
        for source, upto in (
            (self._typical, typical),
            (pool[pool.lengths == 2], count),
            (pool, count),
        ):
            if len(chosen) < upto:
                found = self._space.unseen(source, np.concatenate([known, self._keys(chosen)]))
                chosen += self._confirmed(found, acquisition(found), chosen, upto - len(chosen))
        return chosen

    def _acquisition(self, rankings: Rankings, seen: Shown) -> Callable[[Patterns], Floats]:
        """The function that the search maximises: expected interest, with bonuses and penalties."""
        interest, early = self.learn(rankings), EARLY_BONUS / (1 + len(rankings)) ** EARLY_DECAY
        shown = self._space.of(seen).covers

        def acquisition(patterns: Patterns) -> Floats:
            features = self._kernels.features(patterns)
            distinct = np.tanh(features.distinctness / DISTINCT_SCALE)
            repeats = _repeats(patterns.covers, shown)
            bonus = early * distinct - LENGTH_PENALTY * patterns.lengths
            bonus -= early * (patterns.lengths == 1) + REPEAT_PENALTY * repeats
            return interest.expected(features) + bonus

        return acquisition

    def _choose(self, found: Patterns, scores: Floats, kept: Shown, count: int) -> list[Pattern]:
        given, rows = self._space.of(kept).covers, self._space.rows
        chosen = diversity.choose(found.covers, scores, given, count, rows, ENTROPY_WEIGHT)
        return found[chosen].tuples()

    def _confirmed(self, found: Patterns, scores: Floats, kept: Shown, count: int) -> list[Pattern]:
        """Choose patterns, and replace those that are frequent in the sample but not in all rows.

        Each retry raises the required count in the sample by half a standard deviation, so few
        retries are needed.
        """
        good: list[Pattern] = []
        counts, least = bitsets.count(found.covers), self._space.least
        left = np.ones(len(found), bool)
        for tries in range(1, _TRIES + 1):
            chosen = self._choose(found[left], scores[left], [*kept, *good], count - len(good))
            good += filter(self._dataset.holds, chosen)
            if len(good) == count or not chosen:
                break
            left &= ~np.isin(self._space.keys(found.sets), self._keys(chosen))
            if (surer := left & (counts >= least + tries * least**0.5 / 2)).sum() >= count:
                left = surer
        return good

    def _keys(self, patterns: Shown) -> Array:
        return self._space.keys(self._space.of(patterns).sets)


def _repeats(covers: Bits, shown: Bits) -> Ints:
    """How many of the `shown` sets of rows equal each cover."""
    times = Counter(map(bytes, shown))
    return np.array([times[bytes(cover)] for cover in covers], int)
