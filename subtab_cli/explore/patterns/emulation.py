"""The paper's emulated analysts, who rank by a measure that the learner is never told."""

from collections.abc import Callable

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Floats, Ints
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.explore.patterns.diversity import joint_entropy
from subtab_cli.explore.patterns.item_space import Ground
from subtab_cli.explore.patterns.results import Regrets
from subtab_cli.explore.patterns.session import Session

MOST_RANKED = 2_000_000

#: The values of patterns of one length, from their ascending items and their counts.
Measure = Callable[[Ground, Ints, Ints], Floats]


def frequency(ground: Ground, sets: Ints, counts: Ints) -> Floats:
    return counts / ground.items.size


def surprise(ground: Ground, sets: Ints, counts: Ints) -> Floats:
    """How far the frequency exceeds the product of the items' frequencies."""
    size = ground.items.size
    return np.maximum(counts / size - (ground.items.count / size)[sets].prod(axis=1), 0)


def chi_square(ground: Ground, sets: Ints, counts: Ints) -> Floats:
    """Pearson's statistic of holding the pattern against the target's bins, and the rest."""
    if len({item.column for item in ground.targets}) != 1:
        raise UsageError("--emulate chi2 needs the label: give one --target")
    sizes, size = list(ground.targets.values()), ground.items.size
    inside = ground.by_target(sets)
    inside = np.column_stack([inside, counts - inside.sum(axis=1)])
    shares = np.append(sizes, size - sum(sizes)) / size
    expected = counts[:, None] * shares
    variance = expected * (1 - counts[:, None] / size)
    return ((inside - expected) ** 2 / np.where(variance > 0, variance, np.inf)).sum(axis=1)


MEASURES: dict[str, Measure] = {"freq": frequency, "chi2": chi_square, "surprise": surprise}


class Analyst:
    """Someone who likes patterns by a measure, and knows where each stands among all."""

    def __init__(self, ground: Ground, name: str, measure: Measure) -> None:
        if (levels := ground.listed(MOST_RANKED)) is None:
            raise LimitError(
                f"regrets need a list of all frequent patterns, and there are over "
                f"{MOST_RANKED:,}; raise --min-support"
            )
        if not levels:
            raise UsageError("no pattern is frequent; lower --min-support")
        self._name, self._measure = name, measure
        self._longest = ground.longest if len(levels) == ground.longest else None
        values = [measure(ground, level.sets, level.counts) for level in levels]
        self._all = np.sort(np.concatenate(values).round(10))

    def play(self, session: Session, rounds: int) -> Regrets:
        """Rank so many rounds. Patterns of equal value stay in the order shown."""
        ground, shortfalls = session.ground, []
        session.round()
        for done in notes.track(range(1, rounds + 1), "Emulating an analyst", rounds):
            shown = session.turns[-1].shown
            values = [
                self._measure(ground, np.array([p]), np.array([ground.count(p)])) for p in shown
            ]
            ranks = self._percentiles(np.concatenate(values).round(10))
            entropy = joint_entropy(ground.items, shown) / len(shown)
            shortfalls.append((1 - float(ranks.mean()), 1 - float(ranks.max()), 1 - entropy))
            if done < rounds:
                session.rank((np.argsort(-ranks, kind="stable") + 1).tolist())
        among = len(self._all), ground.least, self._longest
        return Regrets(self._name, session.settings.method, *among, *zip(*shortfalls, strict=True))

    def _percentiles(self, values: Floats) -> Floats:
        """The share of frequent patterns with a lower value. Those with the same count half."""
        below, up_to = self._all.searchsorted(values), self._all.searchsorted(values, "right")
        return (below + up_to) / (2 * len(self._all))
