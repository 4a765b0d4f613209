"""How far a good next batch may go, given what the good batches did and how much data they were.

Shares are compared after the arcsine transform, 2 asin(sqrt(p)). On that scale the standard error
of n rows is 1 / sqrt(n), whatever the share.
"""

import math
import statistics
from collections.abc import Sequence

# The figures below were chosen by experiment on real series of batches (benchmarks/check.py).
#: What never happened in n rows may happen in this many of the next n: if it comes in bursts, as
#: most exceptions do, and if it comes alone. The second is the 99% bound of a Poisson count.
_UNSEEN_ROWS, _UNSEEN_ALONE = 40, 5
#: That share is at most the first of these, and below the second nothing is tolerated.
_MOST_UNSEEN, _LEAST_UNSEEN = 0.05, 0.001
#: What was rare may become at most this many times as common.
_RARE_FACTOR = 10
#: A small batch may always have this many such rows, unless nothing is tolerated.
_STRAY_ROWS = 2
#: The standard errors of sampling noise that a share may rise by.
_STANDARD_ERRORS = 3
#: The drift that is assumed between batches, on the arcsine scale. The second is added for one
#: batch, and less of it for more. So is the third times the share, since common events vary more.
_LEAST_DRIFT, _FIRST_DRIFT, _RELATIVE_DRIFT = 0.1, 0.07, 0.25
#: A limit lies this many of the batches' standard deviations beyond the worst of them.
_DEVIATIONS = 3
#: A batch may be this share of the smallest good one, or this multiple of the largest.
_SHRINKING, _GROWTH = 0.6, 3
#: That share rises by up to this much with more batches, unless they vary.
_STEADINESS = 0.15
#: A size further than this factor from all good ones is reported as drift.
_SIZE_DRIFT = 1.3


def _arcsine(share: float) -> float:
    return 2 * math.asin(math.sqrt(min(max(share, 0.0), 1.0)))


def unseen_limit(sizes: Sequence[int], *, bursts: bool = True) -> float:
    """The share of rows that may do what no row of batches of these sizes did.

    >>> unseen_limit([500]), unseen_limit([10_000]), unseen_limit([100_000])
    (0.05, 0.004, 0.0)
    """
    share = (_UNSEEN_ROWS if bursts else _UNSEEN_ALONE) / sum(sizes)
    return 0.0 if share < _LEAST_UNSEEN else min(max(share, _STRAY_ROWS / min(sizes)), _MOST_UNSEEN)


def rare_limit(shares: Sequence[float], sizes: Sequence[int]) -> float:
    """A cap for what was rare in much data, so that a few exceptions do not excuse thousands."""
    return _RARE_FACTOR * max(shares) + _UNSEEN_ROWS / sum(sizes)


def rate_limit(shares: Sequence[float], rows: float, scope: float = 1.0) -> float:
    """The share that the next batch may reach, given those of good batches with so many `rows`.

    `scope` is the share of the rows that could offend at all.
    """
    scope = max(scope, *shares, 1e-9)
    angles = [_arcsine(share / scope) for share in shares]
    common = min(max(angles), math.pi - max(angles))
    drift = _LEAST_DRIFT + (_FIRST_DRIFT + _RELATIVE_DRIFT * common) / len(angles)
    seen = _DEVIATIONS * statistics.stdev(angles) if len(angles) > 1 else 0.0
    noise = _STANDARD_ERRORS / math.sqrt(max(rows * scope, 1))
    return scope * math.sin(min(max(angles) + math.hypot(drift, seen, noise), math.pi) / 2) ** 2


def size_limits(sizes: Sequence[int]) -> tuple[int, int]:
    """The fewest and the most rows of a next batch that is not damaged.

    >>> size_limits([10_000]), size_limits([4_000, 10_000, 7_000])
    ((6000, 30000), (1000, 30000))
    """
    logs = [math.log(size) for size in sizes]
    seen = _DEVIATIONS * statistics.stdev(logs) if len(sizes) > 1 else 0.0
    margin = max(seen, 2 * _STANDARD_ERRORS / math.sqrt(min(sizes)))
    shrinking = _SHRINKING + _STEADINESS * (1 - 1 / len(sizes))
    return _rounded(min(shrinking, math.exp(-margin)) * min(sizes), _GROWTH * max(sizes))


def usual_sizes(sizes: Sequence[int]) -> tuple[int, int]:
    """The sizes beyond which a batch is reported as drift."""
    return _rounded(min(sizes) / _SIZE_DRIFT, max(sizes) * _SIZE_DRIFT)


def _rounded(low: float, high: float) -> tuple[int, int]:
    return max(1, int(two_digits(low, -1))), math.ceil(two_digits(high, 1))


def round_up(share: float) -> float:
    """A share rounded up to two significant digits, or near 1, those of its distance from 1.

    >>> round_up(0.01234), round_up(0.9951)
    (0.013, 0.9951)
    """
    if not 0 < share < 1:
        return min(max(share, 0.0), 1.0)
    return two_digits(share, 1) if share < 0.9 else round(1 - two_digits(1 - share, -1), 12)


def two_digits(number: float, direction: int) -> float:
    """A number rounded to two significant digits: up if `direction` is 1, and down if -1."""
    if not number:
        return 0.0
    power = math.floor(math.log10(abs(number))) - 1
    return float(f"{direction * math.ceil(direction * number / 10**power - 1e-9)}e{power}")
