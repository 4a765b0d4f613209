"""The columns in which a segment differs most from the whole table."""

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.result import Contrast, Lean
from subtab_cli.explore.tour.space import Space

MOST_CONTRASTS = 4
#: The least share of a segment's rows that would have to change bins to match the table.
_NOTABLE = 0.1
#: A mean rank this many standard deviations from the table's is low or high.
_LEANING = 0.25


def echoes(space: Space) -> Floats:
    """For each two columns, the share of the second's entropy that the first tells."""
    by_column = space.measures.by_column
    shares = space.split((), range(len(space.items))) / space.size
    terms = -shares * np.log(np.maximum(shares, 1e-300))
    joint = by_column(by_column(terms).T)
    own = joint.diagonal()
    return (own[:, None] + own - joint) / own


def contrasts(space: Space, segment: Description, echo: Floats) -> tuple[Contrast, ...]:
    """The strongest differences beyond those of chance.

    A column counts for less the more it `echo`es a condition or a column that is already shown.
    """
    (histogram,) = space.histograms([segment])
    size, overall = histogram[space.items.within(0)].sum(), space.whole / space.size
    gains = np.maximum(histogram / size - overall, 0) * space.items.telling
    moved = space.measures.by_column(gains)
    chance = space.measures.by_column(np.sqrt(overall * (1 - overall) / size)) / 2
    strength = np.where(moved - chance >= _NOTABLE, moved - chance, 0)
    told = space.items.columns[list(segment)].tolist()
    for _ in range(MOST_CONTRASTS):
        strength[told] = 0
        if strength.any():
            news = strength * (1.01 - echo[told].max(axis=0, initial=0))
            told.append(int(news.round(9).argmax()))
    return tuple(_contrast(space, histogram, column) for column in told[len(segment) :])


def _contrast(space: Space, histogram: Ints, column: int) -> Contrast:
    items, own = space.items, space.items.within(column)
    counts, overall, ranked = histogram[own], space.whole[own] / space.size, items.ranked[own]
    shares = counts / counts.sum()
    top = int(((shares - overall) * items.telling[own]).argmax())
    gain = items.names[column], items.label(own[top]), float(shares[top]), float(overall[top])
    if not ranked[top] or ranked.sum() < 3:
        return Contrast(*gain, None, ())
    lifts = tuple((counts / (overall * counts.sum() + 1))[ranked].round(3).tolist())
    rank = (counts * space.measures.positions[own]).sum() / counts[ranked].sum()
    lean: Lean = "middle" if abs(rank) < _LEANING else "high" if rank > 0 else "low"
    # Uneven bins, or a peak at each end, can set the word against the bars. A bin is clearer then.
    peak = int(np.argmax(lifts)) / (len(lifts) - 1)
    agrees = {"low": peak <= 0.5, "middle": 0 < peak < 1, "high": peak >= 0.5}[lean]
    return Contrast(*gain, lean, lifts) if agrees else Contrast(*gain, None, ())
