"""How far a good next batch may be from the known ones: sampling noise, and drift beyond it.

Shares are compared as angles, 2 asin(sqrt(p)), on which the noise of n rows is 1 / sqrt(n)
whatever the share. Drift is a guess for one batch, which grows if stretches of its own rows differ.
Each further batch replaces more of the guess with what was seen.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.table.sampling.encoded import INVALID, EncodedColumn

#: The guess counts for as much as this many batches.
_GUESS_WEIGHT = 2
_FEWEST_GROUPS = 500
_LARGEST_GROUP = 0.02
#: Drift in a distribution's total variation, and in the logarithm of a batch's size.
_SHIFT, _GROWTH = 0.2, math.log(1.4)


@dataclass(frozen=True)
class Rate:
    count: int
    size: int


def angle(share: float) -> float:
    return 2 * math.asin(math.sqrt(min(max(share, 0.0), 1.0)))


def share_at(angle_: float) -> float:
    return math.sin(min(max(angle_, 0.0), math.pi) / 2) ** 2


def deviations(risk: float) -> float:
    """How far out a normal variable lies with this probability."""
    return -statistics.NormalDist().inv_cdf(risk)


@dataclass(frozen=True)
class Clustering:
    """Rows may come in identical groups, such as a party's bookings, which offend together.

    Variances are wider by the `size` of the average row's group. The `largest` is a share.
    """

    size: float = 1.0
    largest: float = 0.0


def clustering(columns: Sequence[EncodedColumn], size: int) -> Clustering:
    """The groups in batches of at least `size` rows; none if chance would repeat rows as well."""
    rows = len(columns[0].codes)
    by_chance = rows * math.prod(
        float(((np.bincount(cells.codes - INVALID) / rows) ** 2).sum()) for cells in columns
    )
    if by_chance >= 0.001:
        return Clustering()
    hashes = np.zeros(rows, np.int64)
    for cells in columns:
        hashes = hashes * 1_000_003 + cells.codes
    groups = np.unique(hashes, return_counts=True)[1]
    usual = max(1.0, min(float((groups**2).sum() / rows), size / _FEWEST_GROUPS))
    return Clustering(usual, min(int(groups.max() - 1) / min(rows, size), _LARGEST_GROUP))


def unsteadiness(rates: Sequence[Rate], scope: float = 1.0) -> float:
    """The standard deviation of some rates' angles, less what sampling explains."""
    seen = [(rate.count, rate.size * scope) for rate in rates if rate.size * scope >= 1]
    if len(seen) < 2:
        return 0.0
    angles = [angle((count + 0.375) / (size + 0.75)) for count, size in seen]
    noise = statistics.fmean(1 / size for _, size in seen)
    return math.sqrt(max(0.0, statistics.variance(angles) - 1.5 * noise))


def _blend(guess: float, seen: float, batches: int) -> float:
    # A deviation from few batches may be far too small, and real batches have heavy tails.
    seen *= 4 + 4 / batches
    return math.sqrt(
        (_GUESS_WEIGHT * guess**2 + (batches - 1) * seen**2) / (_GUESS_WEIGHT + batches - 1)
    )


def noise_limit(rates: Sequence[Rate], z: float) -> float:
    """The highest share that sampling alone would give a batch as small as the smallest."""
    count, size = sum(rate.count for rate in rates), sum(rate.size for rate in rates)
    least = max(min(rate.size for rate in rates), 1)
    reach = angle((count + 0.375) / (size + 0.75)) + z * math.sqrt(1 / max(size, 1) + 1 / least)
    return min(1.0, (share_at(reach) * (least + 0.75) - 0.375) / least) if reach < math.pi else 1.0


def rate_limit(
    rates: Sequence[Rate], z: float, guess: float, scope: float = 1.0, novelty: float = 0.0
) -> float:
    """The share of rows that a next batch may reach, given its `rates` in the known ones.

    `guess` is the drift, as an angle within the `scope`.
    """
    usual = sum(rate.count for rate in rates) / max(sum(rate.size for rate in rates), 1)
    scope = max(scope, usual, 1e-9)
    turn = _blend(guess, unsteadiness(rates, scope), len(rates))
    novel = _blend(novelty, 0, len(rates)) * (scope - usual)
    drift = scope * share_at(angle(usual / scope) + turn) - usual + novel
    worst = max(rate.count / max(rate.size, 1) for rate in rates)
    return max(usual + math.hypot(noise_limit(rates, z) - usual, drift), worst + drift / 4)


def shift_noise(shares: Sequence[float], rows: float, z: float = 0.0) -> float:
    """The total variation that sampling so many rows gives on average, and z deviations more."""
    spread = sum(math.sqrt(share * (1 - share)) for share in shares)
    return (0.4 * spread + 0.42 * z) / math.sqrt(max(rows, 1))


def shift_limit(shifts: Sequence[float], within: float, noise: float) -> float:
    """The total variation that a next batch may reach, given the known batches' own `shifts`."""
    seen = math.sqrt(sum(shift**2 for shift in shifts) / max(len(shifts) - 1, 1))
    drift = _blend(_SHIFT + min(1.5 * within, 0.3), seen / 2, len(shifts))
    return max(math.hypot(noise, drift), max(shifts) + drift / 4)


def size_limits(sizes: Sequence[int]) -> tuple[int, int]:
    """The fewest and the most rows of a next batch.

    >>> size_limits([10_000]), size_limits([10_000] * 7)
    ((7100, 15000), (8400, 12000))
    """
    logs = [math.log(size) for size in sizes]
    seen = statistics.stdev(logs) * 0.6 if len(sizes) > 1 else 0.0
    room = math.hypot(_blend(_GROWTH, seen, len(sizes)), 3 / math.sqrt(min(sizes)))
    low = min(statistics.fmean(logs) - room, min(logs) - room / 4)
    high = max(statistics.fmean(logs) + room, max(logs) + room / 4)
    return max(1, int(_two_digits(math.exp(low), -1))), math.ceil(_two_digits(math.exp(high), 1))


def round_up(share: float) -> float:
    """
    >>> round_up(0.01234), round_up(0.9951)
    (0.013, 0.9951)
    """
    if not 0 < share < 1:
        return min(max(share, 0.0), 1.0)
    return _two_digits(share, 1) if share < 0.9 else round(1 - _two_digits(1 - share, -1), 12)


def _two_digits(number: float, direction: int) -> float:
    power = math.floor(math.log10(number)) - 1
    return float(f"{direction * math.ceil(direction * number / 10**power - 1e-9)}e{power}")
