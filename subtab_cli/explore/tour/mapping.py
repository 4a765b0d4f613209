"""The map, a tour's first step: a few segments that share no row and hold nearly all of them.

They are the leaves of a small tree, whose cuts leave as much of the table's variation as they can
between the leaves. The tree is found by a beam search, since the best first cut need not lead to
the best tree.
"""

from dataclasses import dataclass
from functools import cache

from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.space import SegmentSpace
from subtab_cli.explore.tour.splits import Split, Splitter
from subtab_cli.explore.tour.unions import unions_of
from subtab_cli.options.summarize import DEFAULT_K
from subtab_cli.segments.restating import note_set_aside
from subtab_cli.words import packed

#: The most segments, unless more than the default k are asked for.
MOST_SEGMENTS = 7
#: Of a terminal of 80 by 24, the lines that are left for the segments, and the width that is left
#: for a name beside the segment's number and size.
_LINES, _NAME_WIDTH = 17, 58
#: The width that a target takes from the name: its figure, and a value if it has several.
_FIGURE_WIDTH, _VALUE_WIDTH = 10, 16
#: The trees that are kept at each size, and the cuts that are tried in each leaf.
_BEAM, _CUTS = 4, 3
#: A further segment must add this part to what the map explains, to be worth reading.
_LEAST_ADDITION = 0.02
#: Each column that a tree names, and each line that a name takes beyond its first, multiplies the
#: tree's merit by this. Of two nearly equal trees, the simpler one so wins.
_MORE_TO_READ = 0.98


@dataclass(frozen=True)
class _Tree:
    leaves: tuple[Description, ...]
    gain: float

    def cut(self, at: int, split: Split) -> "_Tree":
        leaves = (*self.leaves[:at], *split.parts, *self.leaves[at + 1 :])
        return _Tree(leaves, round(self.gain + split.gain, 9))


def map_of(space: SegmentSpace) -> list[Description]:
    """The map's segments, in the order of the tree or from the highest target to the lowest.

    If no cut is possible, it has the whole table.
    """
    if not space.items:
        return []
    leaves = _best_leaves(space) if space.k > 1 else ((),)
    segments = [_without_implied(space, leaf) for leaf in leaves]
    if (target := space.target) is not None and target.shape[1] == 1:
        segments.sort(key=lambda each: -round(target[space.members(each)].mean(), 9))
    return segments


def _splitter(space: SegmentSpace) -> Splitter:
    """It cuts no range of codes and no copy of the target, unless nothing else tells anything."""
    if 0 < len(aside := space.restating | space.code_ranges) < len(space.items.names):
        splitter = Splitter(space, aside)
        if any(split.real for split in splitter.best((), 1)):
            note_set_aside([space.items.names[at] for at in sorted(space.restating)])
            return splitter
    return Splitter(space)


def _best_leaves(space: SegmentSpace) -> tuple[Description, ...]:
    splitter, fitted = _splitter(space), space.k <= DEFAULT_K

    width = _NAME_WIDTH
    if space.target is not None:
        width -= _FIGURE_WIDTH + _VALUE_WIDTH * (space.target.shape[1] > 1)

    @cache
    def splits(leaf: Description) -> list[Split]:
        return splitter.best(leaf, _CUTS)

    @cache
    def wraps(leaf: Description) -> int:
        phrases = [each.words for each in unions_of(space.items, _without_implied(space, leaf))]
        return sum(-(-len(line) // width) for line in packed(phrases, ", ", width)) - 1

    def merit(tree: _Tree) -> float:
        columns = {space.items.column(item) for leaf in tree.leaves for item in leaf}
        return tree.gain * _MORE_TO_READ ** (len(columns) + sum(map(wraps, tree.leaves)))

    def fits(tree: _Tree) -> bool:
        return not fitted or sum(2 + wraps(leaf) for leaf in tree.leaves) <= _LINES

    # The first cut is made even if it tells nothing, so that any table with groups has a map.
    beam = [_Tree(split.parts, split.gain) for split in splits(())]
    found = list(beam)
    for _ in range(2, min(space.k, MOST_SEGMENTS) if fitted else space.k):
        grown = (
            tree.cut(at, split)
            for tree in beam
            for at, leaf in enumerate(tree.leaves)
            for split in splits(leaf)
            if split.real and (not fitted or split.gain >= _LEAST_ADDITION * tree.gain)
        )
        distinct = {frozenset(tree.leaves): tree for tree in grown if fits(tree)}
        beam = sorted(distinct.values(), key=merit, reverse=True)[:_BEAM]
        found += beam
    return max(found, key=merit).leaves if found else ((),)


def _without_implied(space: SegmentSpace, segment: Description) -> Description:
    """The segment without the unions of bins that its other conditions imply.

    A sample cannot show that, and segments could then overlap in the rows that it lacks.
    """
    for own in space.items.by_column(segment).values() if space.exact else ():
        shorter = tuple(item for item in segment if item not in own)
        if own[1:] and len(set(space.sizes([segment, shorter]))) == 1:
            segment = shorter
    return segment
