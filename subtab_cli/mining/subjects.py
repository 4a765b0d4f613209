"""Subjects: groups of columns that go together, such as a day's open, high, low and close.

A rule or a pattern within one subject only says again that its columns go together. In baskets,
each item is a column of its own.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from subtab_cli.arrays import Array, Bits, Flags, Floats, Ints
from subtab_cli.columns.related import RELATED, relations
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.mining import bitsets
from subtab_cli.mining.catalog import Catalog, Item
from subtab_cli.stats.association import phi_coefficients

#: Only this many of the commonest items are compared, since the cost grows with their square.
COMPARED_ITEMS = 1500
#: They are compared on a sample of rows, in 64-bit words: this many for all pairs together, and
#: within these bounds for one item.
_SAMPLED_WORDS, _FEWEST_WORDS, _MOST_WORDS = 10_000_000, 32, 512
#: Two columns are also related if an item of each has this correlation, so nearly the same rows,
_SAME_ITEMS = 0.8
#: and both the items and their absence are this common. A few rows with gaps do not relate columns.
_LEAST_SHARE, _FEWEST_ROWS = 0.1, 15
#: Keeps rules between two copies of a column in order among themselves.
_LEAST_NOVELTY = 0.001
#: The factor for the novelty of an itemset with a range of identifiers.
_ID_RANGE = 0.05
#: Two items are a poor example of a relation if their correlation is lower.
_TELLING_EXAMPLE = 0.3


@dataclass(frozen=True)
class ColumnGroup:
    """Columns, or items of baskets, that go together. The `example` is two items that do."""

    names: tuple[str, ...]
    example: tuple[Item, ...]


class Subjects:
    """The relations between a catalog's columns, estimated on a sample. Targets have none."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, items = catalog, catalog.items
        compared = np.flatnonzero(~catalog.is_target)[-COMPARED_ITEMS:]
        #: The compared items, by column. `_starts` has the position of each column's first item.
        self._compared = compared[items.column[compared].argsort(kind="stable")]
        self._columns, self._starts = np.unique(items.column[self._compared], return_index=True)
        rows = _spread_rows(items.size, len(compared))
        self._rows = len(rows)
        self._bits = np.vstack([items.in_rows(rows), bitsets.pack(np.ones(len(rows), bool))])
        self._pairs = bitsets.pair_supports(self._bits[self._compared])
        self._phi = phi_coefficients(self._pairs / max(len(rows), 1))
        # Other items, and the padding of itemsets, get one more place that is related to nothing.
        places = np.full(max(items.column.max(initial=0) + 1, 1), len(self._columns))
        places[self._columns] = np.arange(len(self._columns))
        self._place = np.append(places[items.column], len(self._columns))
        closeness = self._relations()
        self._closeness = np.pad(closeness, (0, 1))
        self._strength = closeness * (closeness >= RELATED)
        self._group = _clusters(self._strength)
        self._related = np.pad((self._strength > 0) | (self._group[:, None] == self._group), (0, 1))

    @cached_property
    def of_items(self) -> Ints:
        """A number for each item, which it shares with the others of its subject."""
        subject = np.arange(self._catalog.items.column.max(initial=0) + 1)
        subject[self._columns] = self._columns[self._group]
        return subject[self._catalog.items.column]

    def repeat_a_subject(self, sets: Ints) -> Flags:
        """Whether each itemset, padded with -1, has items of two columns that go together."""
        return self._highest(self._related, sets) > 0

    def novelty(self, sets: Ints) -> Floats:
        """How little each itemset's two closest columns go together, from nearly 0 to 1.

        It is also low for a range of identifiers, which means little to a reader.
        """
        novelty = (1 - self._highest(self._closeness, sets)).clip(_LEAST_NOVELTY)
        return novelty * np.where(self._is_id_range[sets].any(axis=1), _ID_RANGE, 1)

    @cached_property
    def _is_id_range(self) -> Flags:
        """For each item, and then for the padding."""
        ordered = (cells for cells in self._catalog.cells if cells.ordered)
        ids = {cells.column.name for cells in ordered if role_of(cells) is Role.IDENTIFIER}
        return np.array([*(item.column in ids for item in self._catalog.names), False])

    def _highest(self, of_pairs: Array, sets: Ints) -> Floats:
        found = np.zeros(len(sets))
        for first, second in combinations(self._place[sets].T, 2):
            found = np.maximum(found, of_pairs[first, second])
        return found

    def groups(self) -> tuple[ColumnGroup, ...]:
        """The subjects of several columns, largest first, and then the relations between them."""
        members: list[Ints] = [
            np.flatnonzero(self._group == each) for each in np.unique(self._group)
        ]
        found = sorted((each for each in members if len(each) > 1), key=len, reverse=True)
        between: dict[frozenset[int], Ints] = {}
        for pair in _strongest_first(self._strength):
            between.setdefault(frozenset(self._group[pair].tolist()), pair)
        found += [pair for subjects, pair in between.items() if len(subjects) > 1]
        return tuple(map(self._describe, found))

    def expected_confidence(self, premises: Ints, conclusions: Ints) -> Floats:
        """The highest confidence that each rule would have through a column of another subject.

        If the premise only changes the mix of that column's bins, the confidence is the mean of the
        conclusion's rates in those bins. Rows in none of a column's items are one more bin.
        """
        if not len(self._columns) or not len(premises):
            return np.zeros(len(premises))
        covers = np.bitwise_and.reduce(self._bits[premises], axis=1)
        sizes, given = self._by_bin(self._bits[-1:]), self._by_bin(covers)
        then, at = np.unique(conclusions, return_inverse=True)
        rates = self._by_bin(self._bits[then]) / sizes.clip(1)
        own, rest = np.split(given * rates[at], [len(self._compared)], axis=1)
        expected = np.add.reduceat(own, self._starts, axis=1) + rest
        for places in self._place[np.column_stack([premises, conclusions])].T:
            expected[self._related[places, :-1]] = 0
        return expected.max(axis=1) / bitsets.count(covers).clip(1)

    def _by_bin(self, covers: Bits) -> Ints:
        """Each cover's rows in each compared item, and then in the rest of each column."""
        inside = bitsets.overlaps(covers, self._bits[self._compared]).astype(int)
        rest = bitsets.count(covers)[:, None] - np.add.reduceat(inside, self._starts, axis=1)
        return np.hstack([inside, rest])

    def _relations(self) -> Floats:
        if not len(self._columns):
            return np.zeros((0, 0))
        counts = self._pairs.diagonal()
        least = max(_LEAST_SHARE * self._rows, _FEWEST_ROWS)
        common = np.minimum(counts, self._rows - counts) >= least
        alike = self._phi * ((self._phi >= _SAME_ITEMS) & common & common[:, None])
        found = np.maximum.reduceat(np.maximum.reduceat(alike, self._starts), self._starts, axis=1)
        if cells := self._catalog.cells:
            found = np.maximum(found, relations([cells[at] for at in self._columns]))
        np.fill_diagonal(found, 0)
        return found.round(6)

    def _describe(self, places: Ints) -> ColumnGroup:
        own = np.flatnonzero(np.isin(self._place[self._compared], places))
        items = [self._catalog.names[at] for at in self._compared[own]]
        column = self._place[self._compared[own]]
        phi = np.where(column[:, None] < column, self._phi[np.ix_(own, own)].round(3), 0)
        example = [items[at] for at in divmod(int(phi.argmax()), len(own))]
        names = (item.bin if self._catalog.unit == "basket" else item.column for item in items)
        telling = phi.max() >= _TELLING_EXAMPLE
        return ColumnGroup(tuple(dict.fromkeys(names)), tuple(example) if telling else ())


def _spread_rows(size: int, items: int) -> Ints:
    """Evenly spaced runs of 64 rows, as many as comparing each two of so many items allows."""
    words = min(_MOST_WORDS, max(_FEWEST_WORDS, 2 * _SAMPLED_WORDS // max(items, 1) ** 2))
    stride = max(1, -(-size // (64 * words)))
    rows = (np.arange(0, size, 64 * stride)[:, None] + np.arange(64)).ravel()
    return rows[rows < size]


def _strongest_first(strength: Floats) -> Ints:
    """The related pairs of columns."""
    pairs = np.argwhere(np.triu(strength) > 0)
    return pairs[np.argsort(-strength[tuple(pairs.T)], kind="stable")]


def _clusters(strength: Floats) -> Ints:
    """For each column, the first of its group. Two groups join if half their pairs are related.

    Connected components would also join columns that are only related through others.
    """
    group = np.arange(len(strength))
    for first, second in _strongest_first(strength).tolist():
        if group[first] != group[second]:
            one, other = group == group[first], group == group[second]
            if (strength[np.ix_(one, other)] > 0).mean() >= 0.5:
                group[one | other] = min(group[first], group[second])
    return group
