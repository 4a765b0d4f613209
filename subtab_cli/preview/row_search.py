"""The best rows for a given set of columns, by swapping one row at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Bits, Floats, Ints
from subtab_cli.mining import bitsets

#: Candidates that each round scores exactly, shared among the slots.
_SHORTLIST = 100


@dataclass(frozen=True, eq=False)
class Arena:
    """The candidate rows, and the rules that they may show.

    `bits` holds the items over the candidates. The first `words` of them are a fair sample, on
    which coverage is measured: one of its cells is worth `cell`, and each time that two chosen
    rows share a bin costs `clash`.
    """

    codes: Ints
    bits: Bits
    item_column: Ints
    item_code: Ints
    rules: Ints
    words: int
    cell: float
    clash: float


class RowSearch:
    """The first slot never takes a row that is `barred`."""

    def __init__(self, arena: Arena, columns: Sequence[int]) -> None:
        self.arena = arena
        self.barred = np.zeros(arena.codes.shape[1], bool)
        self.codes = arena.codes[list(columns)]
        slot = np.full(len(arena.codes), -1)
        slot[list(columns)] = range(len(columns))
        slots = slot[arena.item_column]
        rules = arena.rules[(slots[arena.rules] >= 0).all(axis=1)]
        self.holding = np.bitwise_and.reduce(arena.bits[rules], axis=1)
        self.measured = np.ascontiguousarray(self.holding[:, : arena.words])

        # Each item of each rule, in the order of the columns and then of the items.
        members = rules.ravel()
        order = (slots[members] * len(slots) + members).argsort(kind="stable")
        members, self.rule = members[order], order // rules.shape[1]
        self.slot = slots[members]
        starts = np.diff(members, prepend=-1) != 0
        self.item_slot = self.slot[starts]
        reach = np.zeros((len(self.item_slot), arena.bits.shape[1]), np.uint64)
        bitsets.unite(reach, starts.cumsum() - 1, self.holding, self.rule[:, None])
        self.reach = reach[:, : arena.words]
        self.shows = bitsets.unpack(reach, self.codes.shape[1]).astype(np.float32)

    def start(self, k: int, given: Sequence[int] = ()) -> list[int]:
        """Fill `given` up to k rows greedily, as if a shown item covered all that it can reach."""
        worth = bitsets.count(self.reach).astype(np.float32)
        clashes = np.zeros(self.codes.shape[1])
        rows: list[int] = []
        for slot in range(k):
            gain = self.arena.cell * (worth @ self.shows) - self.arena.clash * clashes
            gain[rows] = -np.inf
            rows.append(given[slot] if slot < len(given) else int(gain.argmax()))
            worth *= 1 - self.shows[:, rows[-1]]
            clashes += self._alike(self.codes, rows[-1:])[0]
        return rows

    def improve(self, rows: Sequence[int], rounds: int) -> tuple[float, list[int]]:
        """Swap rows until none helps or the rounds end. Returns their value and the rows."""
        rows, value = list(rows), -np.inf
        covers = self._covers(np.array(rows))
        for _ in range(rounds):
            fresh = self._shortlist(rows, covers)
            pool = np.concatenate([rows, fresh])
            pooled = np.concatenate([covers, self._covers(fresh)])
            value, chosen = self._swap(pool, pooled, len(rows))
            if chosen == list(range(len(rows))):
                break
            rows, covers = pool[chosen].tolist(), pooled[chosen]
        return value, rows

    def vary(self, rows: list[int]) -> list[int]:
        """Replace rows that repeat another's bins, where that costs no diversity.

        The score is blind to them, and they cover nothing that their twin does not.
        """
        if len({codes.tobytes() for codes in self.codes.T[rows]}) == len(rows):
            return rows
        rows, width, alike = list(rows), len(self.codes), self._alike(self.codes, rows)
        clashes, twins = alike.sum(axis=0, dtype=np.intp), (alike == width).sum(axis=0)
        for slot, row in enumerate(rows):
            others = clashes - alike[slot]
            if twins[row] > 1 and (new := (others <= others[row]) & (twins == 0)).any():
                rows[slot] = int(new.argmax())
                own = self._alike(self.codes, [rows[slot]])[0]
                clashes, twins = others + own, twins + (own == width) - (alike[slot] == width)
        return rows

    def _covers(self, rows: Ints) -> Bits:
        """For each row and column, the measured rows that the row's rules describe there."""
        shown = (self.holding[:, rows >> 6] >> (rows & 63).astype(np.uint64)) & np.uint64(1)
        row, member = np.nonzero(shown.astype(bool)[self.rule].T)
        covers = np.zeros((len(rows) * len(self.codes), self.arena.words), np.uint64)
        keys = row * len(self.codes) + self.slot[member]
        bitsets.unite(covers, keys, self.measured, self.rule[member, None])
        return covers.reshape(len(rows), len(self.codes), self.arena.words)

    def _shortlist(self, rows: list[int], covers: Bits) -> Ints:
        """For each slot, the other rows with the best hope of gaining most there."""
        open_ = bitsets.count(self.reach & ~_without_each(covers)[:, self.item_slot])
        alike = self._alike(self.codes, rows)
        hope = np.float32(self.arena.cell) * (open_.astype(np.float32) @ self.shows)
        hope -= np.float32(self.arena.clash) * (alike.sum(axis=0, dtype=np.float32) - alike)
        hope[:, rows] = hope[0, self.barred] = -np.inf
        each = min(max(2, _SHORTLIST // len(rows)), hope.shape[1])
        listed = np.zeros(hope.shape[1], bool)
        listed[largest(hope, each)] = True
        listed[rows] = False
        return np.flatnonzero(listed)

    def _swap(self, pool: Ints, covers: Bits, k: int) -> tuple[float, list[int]]:
        """From a pool's first k rows, make the best swap with the pool while there is one."""
        codes, covers = self.codes[:, pool], covers.reshape(len(covers), -1)
        chosen, slots = list(range(k)), np.arange(k)
        for _ in range(3 * k):
            others = _without_each(covers[chosen])
            alike = self._alike(codes, chosen)
            gain: Floats = self.arena.cell * bitsets.count(covers & ~others[:, None])
            gain -= self.arena.clash * (alike.sum(axis=0) - alike)
            gain -= gain[slots, chosen][:, None]
            gain[:, chosen] = gain[0, self.barred[pool]] = 0
            slot, row = divmod(int(gain.argmax()), len(covers))
            if gain[slot, row] < 1e-9:
                break
            chosen[slot] = row
        covered = int(bitsets.count(np.bitwise_or.reduce(covers[chosen])))
        clashes = (int(self._alike(codes[:, chosen], slots).sum()) - k * len(codes)) / 2
        return self.arena.cell * covered - self.arena.clash * clashes, chosen

    @staticmethod
    def _alike(codes: Ints, rows: Sequence[int] | Ints) -> Ints:
        """For each of some rows and each row, the number of columns in which they share a bin."""
        same = codes[:, rows, None] == codes[:, None]
        return same.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(codes)))


def largest(values: Floats, count: int) -> Ints:
    """Where the `count` largest of each line of single floats are, in any order.

    Of equals, the first are taken. NumPy's own choice among them depends on the processor.

    >>> sorted(largest(np.arange(3000, dtype=np.float32) % 2, 3).tolist())
    [1, 3, 5]
    """
    keys = np.arange(values.shape[-1]) * 2.0**-44 - values
    return np.argpartition(keys, count - 1)[..., :count]


def _without_each(covers: Bits) -> Bits:
    """For each line, the union of all the others."""
    others = np.zeros_like(covers)
    others[1:] = np.bitwise_or.accumulate(covers[:-1])
    others[:-1] |= np.bitwise_or.accumulate(covers[:0:-1])[::-1]
    return others
