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
from subtab_cli.explore.patterns.opening import Opening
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
ENTROPY_WEIGHT = 0.22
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
#: The share of pairs of items in a first round of patterns that need not be concise.
PAIRS = 0.4
#: Among concise patterns, those that are worth reading gain up to this many times the early bonus,
WORTH_BONUS = 2.0
#: and those with two columns that go together lose this much, divided by the number of rankings,
#: so that a user who likes them gets them.
ONE_SUBJECT_PENALTY = 0.3
#: How often patterns that pass only in the sample are replaced before giving up.
_TRIES = 12


class Bayes:
    """Proposes the patterns of each round."""

    def __init__(self, dataset: Dataset, concise: bool, steered: bool) -> None:
        """If `concise`, no item of a pattern is implied. `steered` is as for `Opening`."""
        self._dataset, self._space, self._concise = dataset, dataset.space, concise
        self._pool = draw_pool(dataset.space, BREADTH, dataset.rng(RandomStream.POOL), concise)
        self._typical = self._pool.typical(TYPICAL, dataset.rng(RandomStream.TYPICAL))
        self._kernels = Kernels(dataset.space, self._typical)
        self._opening = Opening(dataset, steered)

    def admits(self, pattern: Pattern, beside: Shown) -> bool:
        """Whether a round may show this pattern beside those, judging by the whole table."""
        dataset = self._dataset
        is_wordy = self._concise and dataset.without_implied(pattern) != pattern
        return dataset.holds(pattern) and not is_wordy and dataset.differs(pattern, beside)

    def learn(self, rankings: Rankings) -> InterestModel:
        return InterestModel(self._kernels, self._typical, rankings)

    def propose(
        self, rankings: Rankings, kept: Shown, seen: Shown, count: int, rng: np.random.Generator
    ) -> list[Pattern]:
        """Up to `count` frequent patterns to show beside the `kept` ones; none was `seen`."""
        space, known = self._space, self._keys(seen)
        if not rankings and self._concise:
            return self._worth_reading(known, count, rng)
        acquisition = self._acquisition(rankings, seen)
        if not rankings:
            return self._most_telling(acquisition, known, count)
        found = space.unseen(self._pool.patterns, known)
        found = found[rng.permutation(len(found))[:STARTS]]
        scores = acquisition(found)
        liked = [ranking.best[0] for ranking in rankings[-RECENT:] if ranking.best]
        for _ in range(CLIMBS):
            chosen = self._choose(found, scores, kept, count)
            # Patterns with the rows of a kept one cannot be shown, so climbing from them is wasted.
            useful = scores - ~space.distinct(found.covers, space.of(kept).covers)
            best = rng.permutation(np.argsort(-useful, kind="stable")[:ELITE])[:PARENTS]
            parents = joined([space.of([*chosen, *liked]), found[best]])
            near = space.neighbours(parents, NEIGHBOURS, rng, self._concise)
            near = space.unseen(near, np.concatenate([known, space.keys(found.sets)]))
            found, scores = joined([found, near]), np.append(scores, acquisition(near))
        return self._confirmed(found, scores, kept, count)

    def _worth_reading(self, known: Array, count: int, rng: np.random.Generator) -> list[Pattern]:
        """The patterns most worth reading, about different subjects and different rows."""
        found, worth = self._opening.search(self._pool.patterns, known, rng)
        chosen: list[Pattern] = []
        for _ in range(count * _TRIES):
            if len(chosen) == count or not len(found):
                break
            at = np.lexsort((found.lengths, -worth.round(9)))[:1]
            left = np.arange(len(found)) != at
            if self.admits(best := found[at].tuples()[0], chosen):
                chosen.append(best)
                worth *= self._opening.discounts(found, best)
                left &= self._space.distinct(found.covers, found.covers[at])
            found, worth = found[left], worth[left]
        return chosen

    def _most_telling(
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
        earlier = self._space.of(seen)
        shown, typical_worth = (
            earlier.covers,
            self._opening.worth(earlier).sum() / max(len(seen), 1) + 1e-9,
        )

        def acquisition(patterns: Patterns) -> Floats:
            features = self._kernels.features(patterns)
            distinct = np.tanh(features.distinctness / DISTINCT_SCALE)
            repeats = _repeats(patterns.covers, shown)
            bonus = early * distinct - LENGTH_PENALTY * patterns.lengths
            bonus -= early * (patterns.lengths == 1) + REPEAT_PENALTY * repeats
            if self._concise:
                worth = self._opening.worth(patterns) / typical_worth
                bonus += WORTH_BONUS * early * np.tanh(worth)
                penalty = ONE_SUBJECT_PENALTY / max(len(rankings), 1)
                bonus -= penalty * self._dataset.repeat_a_subject(patterns.sets)
            return interest.expected(features) + bonus

        return acquisition

    def _choose(self, found: Patterns, scores: Floats, kept: Shown, count: int) -> list[Pattern]:
        given = self._space.of(kept).covers
        chosen = diversity.choose(self._space, found.covers, scores, given, count, ENTROPY_WEIGHT)
        return found[chosen].tuples()

    def _confirmed(self, found: Patterns, scores: Floats, kept: Shown, count: int) -> list[Pattern]:
        """Choose patterns, and replace those that pass in the sample but not in all rows.

        Each retry raises the required count in the sample by half a standard deviation, so few
        retries are needed.
        """
        good: list[Pattern] = []
        counts, least = bitsets.count(found.covers), self._space.least
        left = np.ones(len(found), bool)
        for tries in range(1, _TRIES + 1):
            chosen = self._choose(found[left], scores[left], [*kept, *good], count - len(good))
            for pattern in chosen:
                if self.admits(pattern, [*kept, *good]):
                    good.append(pattern)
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
