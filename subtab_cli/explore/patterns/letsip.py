"""LetSIP, from Dzyuba and van Leeuwen's "Learning what matters: sampling interesting patterns"."""

import warnings
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.explore.patterns.feedback import Rankings, Shown
from subtab_cli.explore.patterns.item_space import Ground
from subtab_cli.explore.patterns.pool import draw_pool
from subtab_cli.explore.patterns.settings import Settings
from subtab_cli.explore.patterns.space import Pattern, Patterns, Space, stacked
from subtab_cli.explore.patterns.xor_sampler import Cells
from subtab_cli.mining import bitsets
from subtab_cli.notes import note

MOST_LISTED = 500_000
_PENALTY = 0.001
_TRIES = 40


@dataclass(frozen=True, eq=False)
class Logistic:
    """The quality A + (1 - A) / (1 + exp(-w . features)), which lies between A and 1."""

    space: Space
    settings: Settings
    weights: Floats | None = None

    def features(self, patterns: Patterns) -> Floats:
        space = self.space
        kinds = {
            "I": space.flags(patterns.sets),
            "L": patterns.lengths[:, None] / space.items,
            "F": bitsets.count(patterns.covers)[:, None] / space.rows,
            "T": bitsets.unpack(patterns.covers, space.rows),
        }
        return np.hstack([kinds[kind] for kind in self.settings.features], dtype=float)

    def score(self, patterns: Patterns) -> Floats:
        sums = np.zeros(len(patterns))
        if self.weights is not None:
            sums = self.features(patterns) @ self.weights
        return self.settings.range + (1 - self.settings.range) * (1 + np.tanh(sums / 2)) / 2


class LetSip:
    def __init__(self, ground: Ground, settings: Settings) -> None:
        self._ground, self._settings, space = ground, settings, ground.space
        if (levels := ground.listed(MOST_LISTED)) is not None:
            self._sets = stacked([level.sets for level in levels])
        else:
            note(f"over {MOST_LISTED:,} patterns are frequent; cells are cut from a sample of them")
            typical = draw_pool(space, 4000, ground.rng(1)).typical(20_000, ground.rng(2))
            self._sets = space.unseen(typical, space.keys(typical.sets[:0])).sets
        blocks = np.array_split(self._sets, len(self._sets) // 4096 + 1)
        self._masks = np.vstack([bitsets.pack(space.flags(b)[:, space.frequent]) for b in blocks])

    def learn(self, rankings: Rankings) -> Logistic:
        """Minimise the L1-regularised logistic loss of all ranked pairs by coordinate descent."""
        space = self._ground.space
        blank = Logistic(space, self._settings)
        if not (pairs := [pair for ranking in rankings for pair in ranking.pairs()]):
            return blank
        from sklearn.linear_model import LogisticRegression

        better, worse = (blank.features(space.of(side)) for side in zip(*pairs, strict=True))
        # The solver wants two classes, and a pair in reverse has the same loss.
        examples = np.vstack([better - worse, worse - better])
        model = LogisticRegression(
            C=1 / (_PENALTY * len(examples)),
            l1_ratio=1,
            solver="liblinear",
            fit_intercept=False,
            tol=0.01,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore"):  # the paper stops short of convergence too
            model.fit(examples, np.repeat([1, 0], len(pairs)))
        return Logistic(space, self._settings, model.coef_[0])

    def propose(
        self, rankings: Rankings, kept: Shown, seen: Shown, count: int, rng: np.random.Generator
    ) -> list[Pattern]:
        """Up to `count` patterns from random cells. Those `seen` before may come again."""
        ground, quality = self._ground, self.learn(rankings)
        cells = Cells(
            self._masks,
            lambda members: quality.score(ground.space.covered(self._sets[members])),
            self._settings.range,
        )
        found: list[Pattern] = []
        for _ in range(_TRIES if len(self._sets) else 0):
            drawn = ground.space.covered(self._sets[cells.draw(self._settings.top, rng)]).tuples()
            found += [p for p in drawn if p not in (*kept, *found) and ground.holds(p)]
            if len(found) >= count:
                break
        return found[:count]
