"""Evidence on the numbers of a column: how far each lies from the others, and from its row."""

import numpy as np

from subtab_cli.arrays import Array, Floats, Ints
from subtab_cli.quality.evidence.spelling import form_evidence

#: Larger numbers are cut to this, so that their differences stay finite.
LARGEST = 1e100
#: So many decimal places are told apart.
_DECIMALS = 4


def magnitude_evidence(values: Floats, counts: Ints) -> dict[str, Array]:
    """The features of each of some ascending numbers, which `counts` rows hold."""
    through = counts.cumsum() / counts.sum()
    shares = [0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99]
    places = through.searchsorted(shares)
    least, low, first, middle, third, high, most = values[places]
    steps = np.diff(values) if len(values) > 1 else np.ones(1)
    step = max(float(np.median(steps)), 1 / LARGEST)
    upper, distance = values > middle, np.abs(values - middle)
    # Each gap is the one towards the median. The widest on the way there isolates a cluster.
    gaps = np.where(upper, np.append(0, steps)[: len(values)], np.append(steps, 0)[: len(values)])
    jumps = np.log((distance + step) / (np.maximum(distance - gaps, 0) + step)) * (distance > 0)
    beyond = np.where(upper, 1 - through + counts / counts.sum(), through)
    jumps_in_tail = jumps * (beyond < 0.25)
    widest = np.where(
        upper,
        np.maximum.accumulate(jumps_in_tail * upper),
        np.maximum.accumulate((jumps_in_tail * ~upper)[::-1])[::-1],
    )
    sizes = np.log10(np.abs(values) + (values == 0) * step)
    spread = abs(sizes[places[4]] - sizes[places[2]]) + 0.02
    nearest = np.minimum(np.append(np.inf, steps), np.append(steps, np.inf))[: len(values)]
    beside = np.maximum(np.append(0, counts[:-1]), np.append(counts[1:], 1))
    scaled = values[:, None] * 10.0 ** np.arange(_DECIMALS)
    decimals = (np.abs(scaled - np.round(scaled)) > 1e-6).sum(axis=1)

    def outside(below: float, above: float) -> Floats:
        return np.log1p(distance / (np.where(upper, above - middle, middle - below) + step))

    return {
        "deviation": np.log1p(distance / (third - first + step)),
        "past_decile": outside(low, high),
        "past_percentile": outside(least, most),
        "log_deviation": np.log1p(np.abs(sizes - sizes[places[3]]) / spread),
        "log_spread": np.full(len(values), np.log(spread) / 2),
        "tail": np.full(len(values), np.log1p((high - low) / (third - first + step))),
        "upper": upper,
        "beyond": np.log(beyond.clip(1e-6)) / 3,
        "jump": jumps,
        "widest_jump": widest,
        "isolation": np.log1p(nearest / step) / 3,
        "beside_times": np.log(beside / counts) / 2,
        "zero": values == 0,
        "negative": values < 0,
        "whole": decimals == 0,
        "length": np.log1p(sizes.clip(0, 20)),
        **form_evidence("length", np.floor(sizes), counts),
        **form_evidence("shape", decimals, counts),
        **form_evidence("runs", np.sign(values), counts),
    }


def residual_evidence(name: str, residuals: Floats, scale: float) -> dict[str, Array]:
    """The size of each row's residual against the usual one, and of that against a `scale`."""
    known = np.isfinite(residuals)
    if not known.any():
        return {}
    sizes = np.where(known, np.abs(residuals), 0)
    # About 2,000 rows are enough for quantiles.
    some = np.sort(sizes[known][:: known.sum() // 2000 + 1])
    usual, large = some[[len(some) // 2, len(some) * 19 // 20]] + scale / 1000
    return {
        f"{name}_residual": np.log1p(sizes / usual) / 2,
        f"{name}_excess": np.log1p(sizes / large),
        f"{name}_fit": np.full(len(sizes), np.log(scale / usual) / 3),
    }


def from_adjacent(ranks: Floats) -> Floats:
    """How far each row's rank is from the median of itself and the two rows on each side."""
    padded = np.pad(ranks, 2, mode="edge")
    a, b, c, d = (padded[at : at + len(ranks)] for at in (0, 1, 3, 4))
    low, high = np.fmax(np.fmin(a, b), np.fmin(c, d)), np.fmin(np.fmax(a, b), np.fmax(c, d))
    return ranks - (low + high) / 2
