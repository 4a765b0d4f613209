"""The itemset lattice, for searches that extend chosen itemsets and test whether they are rules."""

import math
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Ints
from subtab_cli.mining import bitsets
from subtab_cli.mining.items import Items, Thresholds
from subtab_cli.options.amounts import TOLERANCE

#: After this many candidates were infrequent, counting all triples to prune better may pay,
_PATIENCE = 100_000
#: and it is done once they exceed this share of the triples. Both were chosen by experiment.
_WASTED_SHARE = 0.25
#: The number of triples is estimated from about this many pairs.
_SAMPLED_PAIRS = 1000
#: Trying this many pairs of an itemset and an item takes about a second, as counting all triples
#: of so wide a table does.
_MOST_TRIED = 200_000_000


class Lattice:
    """Each method takes itemsets of one length, as the lines of an array of item numbers."""

    def __init__(
        self, items: Items, thresholds: Thresholds, most_triples: float = math.inf
    ) -> None:
        self.items, self.thresholds, self._most_triples = items, thresholds, most_triples
        #: An itemset counts only if it has an anchor: a target item, or any if there is no target.
        self.anchor = np.array(
            [column in (thresholds.targets or [column]) for column in items.column.tolist()], bool
        )
        bases = items.count.tolist() if thresholds.targets else [items.size] * len(items)
        least = np.array([thresholds.least(rows) for rows in bases], np.int64)
        self._least = np.where(self.anchor, least, items.size + 1)
        #: The support of each pair of items; 0 within a column.
        self.pairs = items.bits.total(bitsets.pair_supports, np.min_scalar_type(-items.size - 1))
        for column in set(items.column.tolist()):  # `np.unique` would import `numpy.ma`
            own = np.flatnonzero(items.column == column)
            self.pairs[own[:, None], own] = 0
        #: For each pair, an upper bound on the support of its frequent supersets.
        self.reach = self.pairs
        #: Whether pruning a long search would mean counting more than `most_triples` triples.
        self.too_large = False
        self._wasted = 0

    def least(self, sets: Ints) -> Ints:
        """The support that each itemset needs."""
        return self._least[sets].min(axis=1)

    def extend(self, sets: Ints, allowed: Flags) -> tuple[Ints, Ints, Ints]:
        """The frequent itemsets made of `sets[i]` and one item that `allowed[i]` marks.

        Returns the position of each one's parent, the itemsets and their supports.
        """
        least = self.least(sets)
        for members in sets.T:
            allowed = allowed & (self.reach[members, : allowed.shape[1]] >= least[:, None])
        parent, item = np.nonzero(allowed)
        grown = np.column_stack([sets[parent], item])
        counts = self.supports(grown)
        frequent = counts >= least[parent]
        self._wasted += len(grown) - int(frequent.sum())
        loose = self._can_tighten and self._wasted > _PATIENCE
        if loose and self._wasted > _WASTED_SHARE * self._triangles:
            self._tighten()
        return parent[frequent], grown[frequent], counts[frequent]

    def partnered(self) -> Flags:
        """Whether each item may be in a frequent itemset with others."""
        return self.reach.max(axis=1, initial=0) >= self._least.min(initial=self.items.size + 1)

    def prepare(self, candidates: int) -> bool:
        """Tighten `reach` at once if trying so many candidates would be slow. Says if it did."""
        if worthwhile := self._can_tighten and candidates > _MOST_TRIED:
            self._tighten()
        return worthwhile and not self.too_large

    def supports(self, sets: Ints) -> Ints:
        if sets.shape[1] == 1:
            return self.items.count[sets[:, 0]]
        if sets.shape[1] == 2:
            return self.pairs[sets[:, 0], sets[:, 1]].astype(np.int64)
        return self.items.supports(sets)

    def premises(self, sets: Ints) -> Ints:
        """For each itemset and each of its items, the support of the others."""
        others = (np.delete(sets, at, axis=1) for at in range(sets.shape[1]))
        return np.stack([self.supports(rest) for rest in others], axis=1)

    def confident(self, sets: Ints, counts: Ints) -> Flags:
        """Whether each itemset gives a confident rule. The best has one item as its conclusion."""
        return counts >= self.thresholds.confidence * self.premises(sets).min(axis=1) - TOLERANCE

    def frequent_pairs(self, among: Flags) -> Ints:
        """The frequent pairs of the items that `among` marks. Each starts with its anchor."""
        frequent = (self.pairs >= self._least[:, None]) & among[:, None] & among
        return np.argwhere(frequent if self.thresholds.targets else np.triu(frequent))

    def triples(self, among: Flags) -> tuple[Ints, Ints]:
        """The frequent itemsets of three items that `among` marks, and their supports."""
        pairs = self.frequent_pairs(among)
        _, sets, counts = self.extend(pairs, among & (np.arange(len(among)) > pairs[:, 1:]))
        return sets, counts

    @property
    def _can_tighten(self) -> bool:
        return self.reach is self.pairs and not self.too_large

    def _partners(self, item: int) -> Ints:
        """The earlier items with which an item makes a frequent pair."""
        return np.flatnonzero(self.pairs[item, :item] >= self._least.min())

    @cached_property
    def _degrees(self) -> Ints:
        return np.array([len(self._partners(item)) for item in range(len(self.pairs))])

    @cached_property
    def _triangles(self) -> float:
        """An estimate of the number of triples whose pairs are all frequent."""
        ends, least = self._degrees.cumsum(), self._least.min()
        step, found = int(ends[-1]) // _SAMPLED_PAIRS + 1, 0
        for pair in range(0, ends[-1], step):
            item = int(ends.searchsorted(pair, "right"))
            own = self._partners(item)
            other = own[pair - ends[item]]
            found += int((self.pairs[other, own[own < other]] >= least).sum())
        return step * found

    def _tighten(self) -> None:
        """Tighten `reach` by counting all triples, so that infrequent ones are not tried again."""
        if (self._degrees**2).sum() > self._most_triples:
            self.too_large = True
            return
        reach, least = np.zeros_like(self.pairs), self._least.min()
        for item in range(len(self.pairs)):
            if len(others := self._partners(item)) < 2:
                continue
            triples = self.items.bits.total(bitsets.triple_supports, item, others)
            np.fill_diagonal(triples, 0)
            frequent = np.nonzero(triples >= least)
            found, first, second = triples[frequent], others[frequent[0]], others[frequent[1]]
            reach[first, second] = np.maximum(reach[first, second], found)
            np.maximum.at(reach[item], first, found)
            np.maximum.at(reach[:, item], first, found)
        self.reach = reach
