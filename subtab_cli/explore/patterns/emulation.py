"""The paper's emulated users, who rank by a quality measure that is hidden from the learner."""

from collections.abc import Callable

import numpy as np

from subtab_cli import notes
from subtab_cli.arrays import Floats, Ints
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.explore.patterns.dataset import Dataset
from subtab_cli.explore.patterns.diversity import joint_entropy
from subtab_cli.explore.patterns.results import Regrets
from subtab_cli.explore.patterns.session import PatternSession
from subtab_cli.spelling import option

#: Percentile ranks need every frequent pattern in memory, so their number is limited.
MOST_RANKED = 2_000_000
#: Values are rounded to this many decimals, so that floating-point noise does not break ties.
_DIGITS = 10

#: Gives the quality of patterns of one length, from their ascending items and their counts.
QualityMeasure = Callable[[Dataset, Ints, Ints], Floats]


def frequency(dataset: Dataset, sets: Ints, counts: Ints) -> Floats:
    return counts / dataset.items.size


def surprise(dataset: Dataset, sets: Ints, counts: Ints) -> Floats:
    """How far the frequency exceeds the product of the items' frequencies."""
    size = dataset.items.size
    return np.maximum(counts / size - (dataset.items.count / size)[sets].prod(axis=1), 0)


def chi_square(dataset: Dataset, sets: Ints, counts: Ints) -> Floats:
    """Pearson's chi-square between holding the pattern and the target's bin.

    Rows in none of the target's bins form one more class.
    """
    if len({item.column for item in dataset.targets}) != 1:
        measure = option("measure", "chi2")
        raise UsageError(f"{measure} needs the label: give one {option('target')}")
    sizes, size = list(dataset.targets.values()), dataset.items.size
    inside = dataset.by_target(sets)
    inside = np.column_stack([inside, counts - inside.sum(axis=1)])
    shares = np.append(sizes, size - sum(sizes)) / size
    expected = counts[:, None] * shares
    variance = expected * (1 - counts[:, None] / size)
    return ((inside - expected) ** 2 / np.where(variance > 0, variance, np.inf)).sum(axis=1)


MEASURES: dict[str, QualityMeasure] = {"freq": frequency, "chi2": chi_square, "surprise": surprise}


class EmulatedUser:
    """Ranks patterns by a measure, and knows its value for every frequent pattern."""

    def __init__(self, dataset: Dataset, name: str, measure: QualityMeasure) -> None:
        if (levels := dataset.listed(MOST_RANKED)) is None:
            raise LimitError(
                f"regrets need a list of all frequent patterns, and there are over "
                f"{MOST_RANKED:,}; raise {option('min_support')}"
            )
        if not levels:
            raise UsageError(f"no pattern is frequent; lower {option('min_support')}")
        self._name, self._measure = name, measure
        self._longest = dataset.longest if len(levels) == dataset.longest else None
        values = [measure(dataset, level.sets, level.counts) for level in levels]
        self._all = np.sort(np.concatenate(values).round(_DIGITS))

    def play(self, session: PatternSession, rounds: int) -> Regrets:
        """Rank each round, and record its regrets. Tied patterns stay in the order shown."""
        dataset, regrets = session.dataset, []
        session.round()
        for done in notes.track(range(1, rounds + 1), "Emulating a user", rounds):
            shown = session.history[-1].shown
            values = [
                self._measure(dataset, np.array([p]), np.array([dataset.count(p)])) for p in shown
            ]
            ranks = self._percentiles(np.concatenate(values).round(_DIGITS))
            entropy = joint_entropy(dataset.items, shown) / len(shown)
            regrets.append((1 - float(ranks.mean()), 1 - float(ranks.max()), 1 - entropy))
            if done < rounds:
                session.rank((np.argsort(-ranks, kind="stable") + 1).tolist())
        among = len(self._all), dataset.least, self._longest
        return Regrets(self._name, session.settings["method"], *among, *zip(*regrets, strict=True))

    def _percentiles(self, values: Floats) -> Floats:
        """The share of frequent patterns with a lower value. Those with the same count half."""
        below, up_to = self._all.searchsorted(values), self._all.searchsorted(values, "right")
        return (below + up_to) / (2 * len(self._all))
