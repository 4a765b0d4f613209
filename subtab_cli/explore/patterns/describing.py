"""What is said of a pattern: its conditions, its exact counts, and why it might matter."""

import numpy as np

from subtab_cli.explore.patterns.dataset import Dataset
from subtab_cli.explore.patterns.results import ItemShare, ShownPattern
from subtab_cli.explore.patterns.space import Pattern
from subtab_cli.mining import bitsets
from subtab_cli.mining.catalog import Item
from subtab_cli.mining.conditions import ConditionWriter

#: An item is worth naming beside a pattern if its share in the pattern's rows is this much higher.
_LEAST_GAIN = 0.1
#: Its count in the sample must also be this many standard deviations above chance, since the best
#: of many items is taken.
_LEAST_DEVIATIONS = 4


def describe(
    dataset: Dataset, pattern: Pattern, writer: ConditionWriter, shorten: bool
) -> ShownPattern:
    """With `shorten`, items that the others imply are listed apart from the conditions."""
    count, size = dataset.count(pattern), dataset.items.size
    needed = dataset.without_implied(pattern, exactly=True) if shorten else pattern
    (inside,) = dataset.by_target(np.array([pattern])).tolist()
    target = tuple(
        ItemShare(item, both / max(count, 1), total / size)
        for (item, total), both in zip(dataset.targets.items(), inside, strict=True)
    )
    chance = float((dataset.items.count[list(needed)] / size).prod())
    return ShownPattern(
        items=_named(dataset, pattern),
        count=count,
        share=count / size,
        where=writer.where(_named(dataset, needed)),
        lift=count / size / chance,
        implied=_named(dataset, tuple(at for at in pattern if at not in needed)),
        goes_with=_goes_with(dataset, pattern, count),
        target=target,
    )


def _named(dataset: Dataset, pattern: Pattern) -> tuple[Item, ...]:
    return tuple(dataset.names[at] for at in sorted(pattern, key=dataset.items.column.item))


def _goes_with(dataset: Dataset, pattern: Pattern, count: int) -> ItemShare | None:
    """The item whose share rises most in the pattern's rows, of another subject if one does."""
    space, items = dataset.space, dataset.items
    others = np.setdiff1d(space.frequent, pattern)
    cover = space.of([pattern]).covers
    rows = max(int(bitsets.count(cover)[0]), 1)
    overall = space.counts[others] / space.rows
    gains = bitsets.overlaps(cover, space.bits[others])[0] / rows - overall
    deviations = np.sqrt(overall * (1 - overall) * (1 / rows - 1 / space.rows))
    notable = gains >= np.maximum(_LEAST_GAIN, _LEAST_DEVIATIONS * deviations)
    if not notable.any():
        return None
    others, gains = others[notable], gains[notable]
    pairs = (np.column_stack([others, np.full(len(others), item)]) for item in pattern)
    related = np.logical_or.reduce([dataset.repeat_a_subject(each) for each in pairs])
    best = int(others[np.lexsort((-gains, related))[0]])
    share = dataset.count((*pattern, best)) / count
    return ItemShare(dataset.names[best], share, int(items.count[best]) / items.size)
