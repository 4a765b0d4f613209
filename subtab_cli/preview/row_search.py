"""Local search for the best rows for a fixed set of columns, swapping one row at a time.

A slot is one of the k positions for a row. A match is a pair of chosen rows that share a bin in
one column; diversity falls linearly with the number of matches.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from subtab_cli.arrays import Bits, Flags, Floats, Ints
from subtab_cli.mining import bitsets
from subtab_cli.preview.problem import Problem
from subtab_cli.preview.result import rare_bins

#: A change in score below this is rounding error, and no improvement.
LEAST_GAIN = 1e-9
#: The candidates that each round scores exactly, divided among the slots. This count and the
#: following ones trade score for time, and were chosen by experiment.
_SHORTLIST = 100
_SWAPS_PER_SLOT = 3
#: The random restarts of `polish`, and the rounds of swaps in a full search and after a restart.
_RESTARTS = 3
_ROUNDS, _RESTART_ROUNDS = 4, 3
#: The most score to give up for one typical row. Diversity alone can select only unusual rows.
_TYPICAL_ROW_WORTH = 0.01


@dataclass(frozen=True, eq=False)
class CandidatePool:
    """The candidate rows, and the rules that they may show.

    `bits[i]` is the bitset of the candidates that hold item i. Coverage is measured on its first
    `words` 64-bit words, whose rows are a random sample. Each covered cell there adds `cell_value`
    to the score, and each match subtracts `match_cost`.
    """

    codes: Ints
    bits: Bits
    item_column: Ints
    item_code: Ints
    rules: Ints
    words: int
    cell_value: float
    match_cost: float


class RowSearch:
    """Row swaps for one set of columns. Rows flagged in `excluded` never enter the first slot."""

    def __init__(self, candidates: CandidatePool, columns: Sequence[int]) -> None:
        self.candidates = candidates
        self.excluded = np.zeros(candidates.codes.shape[1], bool)
        self.codes = candidates.codes[list(columns)]
        slot = np.full(len(candidates.codes), -1)
        slot[list(columns)] = range(len(columns))
        slots = slot[candidates.item_column]
        rules = candidates.rules[(slots[candidates.rules] >= 0).all(axis=1)]
        #: For each rule, the candidates in which it holds.
        self.holding = np.bitwise_and.reduce(candidates.bits[rules], axis=1)
        self.measured = np.ascontiguousarray(self.holding[:, : candidates.words])

        # Each item of each rule, in the order of the columns and then of the items.
        members = rules.ravel()
        order = (slots[members] * len(slots) + members).argsort(kind="stable")
        members, self.rule = members[order], order // rules.shape[1]
        self.slot = slots[members]
        starts = np.diff(members, prepend=-1) != 0
        self.item_slot = self.slot[starts]
        reach = np.zeros((len(self.item_slot), candidates.bits.shape[1]), np.uint64)
        bitsets.unite(reach, starts.cumsum() - 1, self.holding, self.rule[:, None])
        #: For each item, the measured rows in which any rule with that item holds.
        self.reach = reach[:, : candidates.words]
        #: For each item and candidate, 1 if such a rule holds in the candidate.
        self.shows = bitsets.unpack(reach, self.codes.shape[1]).astype(np.float32)

    def start(self, k: int, given: Sequence[int] = ()) -> list[int]:
        """Fill `given` up to k rows greedily, assuming that a shown item covers all its `reach`."""
        worth = bitsets.count(self.reach).astype(np.float32)
        matches = np.zeros(self.codes.shape[1])
        rows: list[int] = []
        for slot in range(k):
            gain = self.candidates.cell_value * (worth @ self.shows)
            gain = gain - self.candidates.match_cost * matches
            gain[rows] = -np.inf
            rows.append(given[slot] if slot < len(given) else int(gain.argmax()))
            worth *= 1 - self.shows[:, rows[-1]]
            matches += self._alike(self.codes, rows[-1:])[0]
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

        Such a row covers nothing new, but the score alone gives no reason to replace it.
        """
        if len({codes.tobytes() for codes in self.codes.T[rows]}) == len(rows):
            return rows
        rows, width, alike = list(rows), len(self.codes), self._alike(self.codes, rows)
        matches, duplicates = alike.sum(axis=0, dtype=np.intp), (alike == width).sum(axis=0)
        for slot, row in enumerate(rows):
            others = matches - alike[slot]
            if duplicates[row] > 1 and (new := (others <= others[row]) & (duplicates == 0)).any():
                rows[slot] = int(new.argmax())
                own = self._alike(self.codes, [rows[slot]])[0]
                matches = others + own
                duplicates = duplicates + (own == width) - (alike[slot] == width)
        return rows

    def _covers(self, rows: Ints) -> Bits:
        """For each row and column, the measured rows that the row's rules describe there."""
        shown = (self.holding[:, rows >> 6] >> (rows & 63).astype(np.uint64)) & np.uint64(1)
        row, member = np.nonzero(shown.astype(bool)[self.rule].T)
        covers = np.zeros((len(rows) * len(self.codes), self.candidates.words), np.uint64)
        keys = row * len(self.codes) + self.slot[member]
        bitsets.unite(covers, keys, self.measured, self.rule[member, None])
        return covers.reshape(len(rows), len(self.codes), self.candidates.words)

    def _shortlist(self, rows: list[int], covers: Bits) -> Ints:
        """For each slot, the unchosen rows with the highest estimated gain there."""
        open_ = bitsets.count(self.reach & ~_without_each(covers)[:, self.item_slot])
        alike = self._alike(self.codes, rows)
        estimate = np.float32(self.candidates.cell_value) * (open_.astype(np.float32) @ self.shows)
        estimate -= np.float32(self.candidates.match_cost) * (
            alike.sum(axis=0, dtype=np.float32) - alike
        )
        estimate[:, rows] = estimate[0, self.excluded] = -np.inf
        each = min(max(2, _SHORTLIST // len(rows)), estimate.shape[1])
        listed = np.zeros(estimate.shape[1], bool)
        listed[largest(estimate, each)] = True
        listed[rows] = False
        return np.flatnonzero(listed)

    def _swap(self, pool: Ints, covers: Bits, k: int) -> tuple[float, list[int]]:
        """Start from the pool's first k rows, and make the best swap until none improves."""
        codes, covers = self.codes[:, pool], covers.reshape(len(covers), -1)
        chosen, slots = list(range(k)), np.arange(k)
        for _ in range(_SWAPS_PER_SLOT * k):
            others = _without_each(covers[chosen])
            alike = self._alike(codes, chosen)
            gain: Floats = self.candidates.cell_value * bitsets.count(covers & ~others[:, None])
            gain -= self.candidates.match_cost * (alike.sum(axis=0) - alike)
            gain -= gain[slots, chosen][:, None]
            gain[:, chosen] = gain[0, self.excluded[pool]] = 0
            slot, row = divmod(int(gain.argmax()), len(covers))
            if gain[slot, row] < LEAST_GAIN:
                break
            chosen[slot] = row
        covered = int(bitsets.count(np.bitwise_or.reduce(covers[chosen])))
        matches = (int(self._alike(codes[:, chosen], slots).sum()) - k * len(codes)) / 2
        return self.candidates.cell_value * covered - self.candidates.match_cost * matches, chosen

    @staticmethod
    def _alike(codes: Ints, rows: Sequence[int] | Ints) -> Ints:
        """For each of some rows and each row, the number of columns in which they share a bin."""
        same = codes[:, rows, None] == codes[:, None]
        return same.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(codes)))


def largest(values: Floats, count: int) -> Ints:
    """The positions of the `count` largest float32 values along the last axis, in any order.

    Ties go to the first position, by a tiny offset. NumPy's own order depends on the processor.

    >>> sorted(largest(np.arange(3000, dtype=np.float32) % 2, 3).tolist())
    [1, 3, 5]
    """
    keys = np.arange(values.shape[-1]) * 2.0**-44 - values
    return np.argpartition(keys, count - 1)[..., :count]


def _without_each(covers: Bits) -> Bits:
    """For each bitset, the union of all the others, from prefix and suffix unions."""
    others = np.zeros_like(covers)
    others[1:] = np.bitwise_or.accumulate(covers[:-1])
    others[:-1] |= np.bitwise_or.accumulate(covers[:0:-1])[::-1]
    return others


def polish(problem: Problem, search: RowSearch, rows: list[int], columns: list[int]) -> list[int]:
    """The search's last step: improve `rows` with restarts, and try to include a typical row.

    `rows` may be empty. `columns` are the table positions of the search's columns.
    """
    k, random = problem.k, Random(problem.seed)
    value, rows = search.improve(search.start(k, rows), _ROUNDS)
    for _ in range(_RESTARTS):
        kept = {*random.sample(rows, k // 2), random.randrange(search.codes.shape[1])}
        value, rows = max(
            (value, rows), search.improve(search.start(k, sorted(kept)), _RESTART_ROUNDS)
        )
    rare, atypical = _atypical(problem, search, columns)
    if not atypical[rows].all() or not rare[rows].any() or atypical.all():
        return rows
    search.excluded = atypical
    typical = int(atypical.argmin())
    starts = ([typical, *rows[1:]], [typical, *rows[:-1]], search.start(k, [typical]))
    with_typical, typical_rows = max(search.improve(start, _ROUNDS) for start in starts)
    return typical_rows if with_typical >= value - _TYPICAL_ROW_WORTH else rows


def _atypical(problem: Problem, search: RowSearch, columns: list[int]) -> tuple[Flags, Flags]:
    """Which candidates have a rare cell, and which have one or a likelihood below the median."""
    coded, size = problem.coded, search.codes.shape[1]
    rare, likelihood = np.zeros(size, bool), np.zeros(size)
    for column, codes in zip(columns, search.codes, strict=True):
        rare |= rare_bins(coded, column)[codes]
        likelihood += np.log(coded.counts[column][codes])
    sampled = np.sort(likelihood[: 64 * search.candidates.words])
    return rare, rare | (likelihood < sampled[len(sampled) // 2])
