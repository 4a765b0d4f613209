"""Which patterns are worth reading before anything is known about the user."""

import numpy as np

from subtab_cli.arrays import Array, Bits, Floats
from subtab_cli.explore.patterns.dataset import Dataset
from subtab_cli.explore.patterns.space import PAD, Pattern, Patterns, joined
from subtab_cli.mining import bitsets

#: The search scores at most this many pairs of items, which is all of them in most tables.
_PAIRS = 8000
#: It then takes this many steps, each to this many neighbours of the best few patterns.
_CLIMBS, _NEIGHBOURS, _PARENTS = 2, 3000, 40
#: With a target, each item multiplies a pattern's worth by this, so it must earn its place.
_PER_ITEM = 0.93
#: A pattern's change in the target counts in full only if each item brings this part of it.
_ITEM_PART = 0.3
#: The factor for each subject that a pattern shares with one that was chosen before it.
_SHARED_SUBJECT = 0.5
#: The factor for a pattern with two columns that go together, or one that restates the target.
_NO_NEWS = 0.01
#: Softens the factor for columns that are only loosely related. All three were chosen by reading.
_NOVELTY_POWER = 0.5
#: The z-score that the best of many patterns reaches by chance.
_CHANCE = 3


class Opening:
    """Finds concise patterns whose items attract each other or, if `steered`, move the target."""

    def __init__(self, dataset: Dataset, steered: bool) -> None:
        self._dataset, self._space = dataset, dataset.space
        self._steered = steered and bool(dataset.targets)

    def worth(self, patterns: Patterns) -> Floats:
        """The z-score of an effect, less what chance gives, and less for related columns."""
        dataset, counts = self._dataset, bitsets.count(patterns.covers).clip(1)
        effects = self._target_gain(patterns) if self._steered else self._attraction(patterns)
        obvious = dataset.repeat_a_subject(patterns.sets) | dataset.restate_a_target(patterns.sets)
        factors = np.where(obvious, _NO_NEWS, 1) * dataset.novelty(patterns.sets) ** _NOVELTY_POWER
        return np.logaddexp(np.sqrt(counts) * effects - _CHANCE, 0) * factors

    def _attraction(self, patterns: Patterns) -> Floats:
        """The log of the least lift of one item given the others, so that every item counts."""
        space, counts = self._space, bitsets.count(patterns.covers)[:, None]
        expected = space.without_each(patterns) * space.counts[patterns.sets] / max(space.rows, 1)
        lifts = np.where(patterns.sets == PAD, np.inf, counts.clip(1) / expected.clip(1e-9))
        return np.log(lifts.min(axis=1))

    def _target_gain(self, patterns: Patterns) -> Floats:
        """The largest change in the share of a target's bin, in standard deviations.

        Each item must bring a part of that change, so that none only narrows a shorter pattern.
        """
        shares, known = self._target_shares(patterns.covers)
        overall, _ = self._target_shares(self._space.bits[[PAD]])
        signs, gains = np.sign(shares - overall), np.abs(shares - overall)
        # How often the target is known says nothing of its values.
        gaps = self._dataset.catalog.target_gaps
        gains[:, gaps[gaps >= 0]] = 0
        shorter = self._space.covers_without_each(patterns)
        for items, covers in zip(patterns.sets.T, shorter, strict=True):
            added = (signs * (shares - self._target_shares(covers)[0])).clip(0) / _ITEM_PART
            gains = np.where(items[:, None] == PAD, gains, np.minimum(gains, added))
        gains *= np.sqrt(known / (overall * (1 - overall)).clip(1e-18))
        return gains.max(axis=1) * _PER_ITEM**patterns.lengths

    def _target_shares(self, covers: Bits) -> tuple[Floats, Floats]:
        """For each cover and target bin, the bin's share of the rows that count, and their share.

        For a value, only the rows that have a value count.
        """
        gaps, sizes = self._dataset.catalog.target_gaps, bitsets.count(covers)[:, None]
        inside = bitsets.overlaps(covers, self._dataset.sampled_targets)
        known = sizes - np.where(gaps >= 0, inside[:, gaps], 0)
        return inside / known.clip(1), known / sizes.clip(1)

    def search(
        self, pool: Patterns, known: Array, rng: np.random.Generator
    ) -> tuple[Patterns, Floats]:
        """Concise patterns whose keys are not `known`, with their worth."""
        space, singles = self._space, pool[pool.lengths == 1]
        parent, item, _ = space.extensions(singles, concise=True)
        some = rng.permutation(len(item))[:_PAIRS]
        found = space.unseen(
            joined([pool, space.extended(singles[parent[some]], item[some])]), known
        )
        found = found[space.concise(found)]
        worth = self.worth(found)
        for _ in range(_CLIMBS):
            parents = found[np.argsort(-worth, kind="stable")[:_PARENTS]]
            near = space.neighbours(parents, _NEIGHBOURS, rng, concise=True)
            near = space.unseen(near, np.concatenate([known, space.keys(found.sets)]))
            found, worth = joined([found, near]), np.append(worth, self.worth(near))
        return found, worth

    def discounts(self, patterns: Patterns, chosen: Pattern) -> Floats:
        """The factor for each pattern's worth once another was chosen.

        It is low if they share subjects, or if one holds mostly where the other does or does not.
        """
        subjects, rows = self._dataset.item_subjects, max(self._space.rows, 1)
        shared = np.isin(subjects[patterns.sets], subjects[list(chosen)]).sum(axis=1)
        cover = self._space.of([chosen]).covers
        own, other = bitsets.count(patterns.covers) / rows, bitsets.count(cover) / rows
        covariance = bitsets.overlaps(cover, patterns.covers)[0] / rows - own * other
        explained = covariance**2 / (own * (1 - own) * other * (1 - other)).clip(1e-12)
        return _SHARED_SUBJECT**shared * (1 - explained).clip(_NO_NEWS)
