"""Hierarchies that a table already holds: a parent column, or prefixes that the values share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.hierarchy.profiles import Profiles

#: A column is a parent if this share of the rows agree with the other rows of their value, beyond
#: chance. It leaves room for typing errors, and for a few towns of one name in several states.
_AGREEING = 0.95
#: Agreement is believed if at least this many rows would disagree by chance.
_FEWEST_BY_CHANCE = 3
#: A grouping must put this share of the values with at least one other.
_GROUPED = 0.7
#: A grouping that may be an accident must explain this share of the variance between the values.
_EXPLAINED = 0.25
#: A part of a text: a run of letters or a run of digits, and what separates it from the next.
_PART = re.compile(r"[\W_]*(?:[^\W\d_]+|\d+)[\W_]*")


@dataclass(frozen=True, eq=False)
class Grouping:
    """A code for each of some values, or -1 where a value is in no group.

    It is `certain` if it needs no support from the other columns.
    """

    codes: Ints
    certain: bool

    @cached_property
    def sizes(self) -> Ints:
        sizes = np.bincount(self.codes[self.codes >= 0])
        return sizes[sizes > 0]

    @property
    def useful(self) -> bool:
        return len(self.sizes) > 1 and self.sizes[self.sizes > 1].sum() >= _GROUPED * len(
            self.codes
        )

    def lies_within(self, other: "Grouping") -> bool:
        """Whether the other has fewer groups, and each of these groups is inside one of them."""
        both = (self.codes >= 0) & (other.codes >= 0)
        pairs = self.codes[both] * (other.codes.max() + 1) + other.codes[both]
        nested = len(np.unique(pairs)) == len(np.unique(self.codes[both]))
        return nested and len(other.sizes) < len(self.sizes)


@dataclass(frozen=True)
class HeldGroups:
    """Finds the groups that a table holds for sets of a domain's known values."""

    domain: Profiles

    def split(self, places: Ints) -> list[Ints]:
        """The groups of the values at these places, or an empty list if the table holds none.

        Of several groupings, the one that best explains the other columns is chosen. If its groups
        lie within those of another, as states do in regions, the other comes first.
        """
        if len(places) <= 2:
            return []
        names = [self.domain.values[at] for at in self.domain.known[places].tolist()]
        parents = (Grouping(each.codes[places], each.certain) for each in self._parents)
        useful = [each for each in (*parents, *_prefixes(names)) if each.useful]
        rated = [(self._explained(places, each), each) for each in useful]
        rated = [(share, each) for share, each in rated if each.certain or share >= _EXPLAINED]
        if not rated:
            return []
        best = max(rated, key=lambda pair: (pair[1].certain, pair[0]))[1]
        coarser = (each for _, each in rated if best.lies_within(each))
        codes = min(coarser, key=lambda each: len(each.sizes), default=best).codes
        return [places[codes == code] for code in np.unique(codes)]

    @cached_property
    def _parents(self) -> list[Grouping]:
        """The attributes that the values determine, each as the bin of every known value."""
        found = []
        for attribute, table in zip(self.domain.attributes, self.domain.tables, strict=True):
            rows = table.sum(axis=1)
            if not attribute.values or not rows.any():
                continue
            # A value's first row agrees with itself, so only its other rows count.
            repeats = int(rows.sum()) - np.count_nonzero(rows)
            by_chance = repeats * (1 - table.sum(axis=0).max() / rows.sum())
            if (rows - table.max(axis=1)).sum() <= (1 - _AGREEING) * by_chance:
                codes = np.where(rows > 0, table.argmax(axis=1), -1)
                found.append(Grouping(codes, certain=by_chance >= _FEWEST_BY_CHANCE))
        return found

    def _explained(self, places: Ints, grouping: Grouping) -> float:
        """The share of the variance between the values that groups explain: the adjusted R²."""
        points = self.domain.coordinates[places]
        points = points - points.mean(axis=0)
        order = grouping.codes.argsort(kind="stable")
        _, starts, sizes = np.unique(grouping.codes[order], return_index=True, return_counts=True)
        between = (np.square(np.add.reduceat(points[order], starts)).sum(axis=1) / sizes).sum()
        left = 1 - between / (np.square(points).sum() or 1)
        return round(float(1 - left * (len(places) - 1) / (len(places) - len(sizes))), 6)


def _prefixes(names: Sequence[str]) -> Iterator[Grouping]:
    """The names grouped by their first part that differs, and codes also by their next character.

    The letters of a code such as A1, and the parts of one such as 10-20-3, are there to group it.
    A first word, number or character may be shared by accident.
    """
    shared = len(shared_prefix(names))
    parts = [part.group() if (part := _PART.match(name, shared)) else "" for name in names]
    is_code = not any(" " in name for name in names)
    yield Grouping(_coded(parts), certain=is_code and not any(map(str.isdigit, parts)))
    if is_code and len(set(map(len, names))) == 1:
        shared = _common_length(names)
        yield Grouping(_coded([name[shared] for name in names]), certain=False)


def shared_prefix(names: Sequence[str]) -> str:
    """The whole parts with which all the names begin.

    >>> shared_prefix(["US-CA-1", "US-CO-2"]), shared_prefix(["A1", "A2"])
    ('US-', 'A')
    """
    common, end = _common_length(names), 0
    while (part := _PART.match(names[0], end)) and part.end() <= common:
        if any((own := _PART.match(name, end)) is None or own.end() > common for name in names):
            break
        end = part.end()
    return names[0][:end]


def _common_length(names: Sequence[str]) -> int:
    """The length of the names' common prefix, which is that of the first and last in order."""
    pairs = zip(min(names), max(names), strict=False)
    return next((at for at, (a, b) in enumerate(pairs) if a != b), len(min(names)))


def _coded(keys: Sequence[str]) -> Ints:
    codes: dict[str, int] = {}
    return np.array([codes.setdefault(key, len(codes)) for key in keys])
