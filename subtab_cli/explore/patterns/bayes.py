"""The default method: search for what the model expects the analyst to like, and vary it."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from subtab_cli.arrays import Array, Bits, Floats, Ints
from subtab_cli.explore.patterns import diversity as variety
from subtab_cli.explore.patterns.feedback import Rankings, Shown
from subtab_cli.explore.patterns.interest import Interest
from subtab_cli.explore.patterns.item_space import Ground
from subtab_cli.explore.patterns.kernels import Kernels
from subtab_cli.explore.patterns.pool import draw_pool
from subtab_cli.explore.patterns.space import Pattern, Patterns, joined
from subtab_cli.mining import bitsets

#: Patterns of each length in the pool, and typical ones that set the model's scale.
BREADTH, TYPICAL = 400, 400
#: A round scores some of the pool, and then climbs from the best to their neighbours.
STARTS, CLIMBS, PARENTS, NEIGHBOURS = 1000, 3, 30, 450
#: What a bit of joint entropy is worth, in the summed scores of a round.
VARIETY = 0.26
#: Until feedback says more, patterns whose rows differ from the rest get up to this bonus,
#: and single items, which say little, lose as much.
HUNCH = 0.6
#: Of two patterns that are otherwise as good, the shorter is easier to read.
BREVITY = 0.001
#: The cost of each earlier pattern with the same rows. They teach little, and bore.
STALE = 0.05
#: The share of the first round that is pairs of items.
PAIRS = 0.4
_TRIES = 12


class Bayes:
    def __init__(self, ground: Ground) -> None:
        self._ground, self._space = ground, ground.space
        self._pool = draw_pool(ground.space, BREADTH, ground.rng(1))
        self._typical = self._pool.typical(TYPICAL, ground.rng(2))
        self._kernels = Kernels(ground.space, self._typical)

    def learn(self, rankings: Rankings) -> Interest:
        return Interest(self._kernels, self._typical, rankings)

    def propose(
        self, rankings: Rankings, kept: Shown, seen: Shown, count: int, rng: np.random.Generator
    ) -> list[Pattern]:
        """Up to `count` frequent patterns to show beside the `kept` ones; none was `seen`."""
        space, appeal = self._space, self._appeal(rankings, seen)
        known = self._keys(seen)
        if not rankings:
            return self._opening(appeal, known, count)
        found = space.unseen(self._pool.patterns, known)
        found = found[rng.permutation(len(found))[:STARTS]]
        scores = appeal(found)
        liked = [ranking.best[0] for ranking in rankings[-5:]]
        for _ in range(CLIMBS):
            chosen = self._choose(found, scores, kept, count)
            best = rng.permutation(np.argsort(-scores, kind="stable")[: 5 * PARENTS])[:PARENTS]
            parents = joined([space.of([*chosen, *liked]), found[best]])
            near = space.neighbours(parents, NEIGHBOURS, rng)
            near = space.unseen(near, np.concatenate([known, space.keys(found.sets)]))
            found, scores = joined([found, near]), np.append(scores, appeal(near))
        return self._confirmed(found, scores, kept, count)

    def _opening(
        self, appeal: Callable[[Patterns], Floats], known: Array, count: int
    ) -> list[Pattern]:
        """Typical patterns, which set the scale, and some pairs, which isolate their items."""
        pool, chosen = self._pool.patterns, list[Pattern]()
        typical = count - round(PAIRS * count)
        for source, upto in (
            (self._typical, typical),
            (pool[pool.lengths == 2], count),
            (pool, count),
        ):
            if len(chosen) < upto:
                found = self._space.unseen(source, np.concatenate([known, self._keys(chosen)]))
                chosen += self._confirmed(found, appeal(found), chosen, upto - len(chosen))
        return chosen

    def _appeal(self, rankings: Rankings, seen: Shown) -> Callable[[Patterns], Floats]:
        interest, hunch = self.learn(rankings), HUNCH / (1 + len(rankings)) ** 1.5
        shown = self._space.of(seen).covers

        def appeal(patterns: Patterns) -> Floats:
            features = self._kernels.features(patterns)
            bonus = hunch * np.tanh(features.distinctness / 1.5) - BREVITY * patterns.lengths
            bonus -= hunch * (patterns.lengths == 1) + STALE * _repeats(patterns.covers, shown)
            return interest.expected(features) + bonus

        return appeal

    def _choose(self, found: Patterns, scores: Floats, kept: Shown, count: int) -> list[Pattern]:
        given, rows = self._space.of(kept).covers, self._space.rows
        return found[variety.choose(found.covers, scores, given, count, rows, VARIETY)].tuples()

    def _confirmed(self, found: Patterns, scores: Floats, kept: Shown, count: int) -> list[Pattern]:
        """Choose again in place of patterns that were frequent only in the searched rows.

        Each try asks for half a standard deviation more of those rows, so few tries are needed.
        """
        good: list[Pattern] = []
        counts, least = bitsets.count(found.covers), self._space.least
        left = np.ones(len(found), bool)
        for tries in range(1, _TRIES + 1):
            chosen = self._choose(found[left], scores[left], [*kept, *good], count - len(good))
            good += filter(self._ground.holds, chosen)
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
