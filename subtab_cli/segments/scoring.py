"""How segments compete: by their evidence, less what chance would give, and by how they read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Array, Flags, Floats
from subtab_cli.segments.dimensions import Clause
from subtab_cli.segments.objectives import Objective

Clauses = tuple[Clause, ...]

#: The factor on a segment's score for each unit of its `Clause.length`. In a large table almost any
#: further condition is significant, so it must also be worth reading. Chosen by experiment.
BREVITY = 0.95
#: A segment is chosen by its evidence among the rows that are left, but up to this many times that
#: in all rows. Otherwise rows would seem high only since higher ones were taken out.
_LEFTOVER_RATIO = 5.0


def meeting(clauses: Clauses, among: Flags) -> Flags:
    """Which of some rows meet all the conditions."""
    for clause in clauses:
        among = among & clause.rows
    return among


def cost_of(clauses: Clauses) -> float:
    return sum(clause.cost for clause in clauses)


def length_of(clauses: Clauses) -> int:
    return sum(clause.length for clause in clauses)


@dataclass(frozen=True, eq=False)
class SegmentScorer:
    """Judges segments of the `rows` that earlier ones left. `find_segments` explains the rest."""

    objective: Objective
    rows: Flags
    direction: int
    least_rows: int
    most_rows: float

    @cached_property
    def _totals(self) -> tuple[Floats, Floats]:
        return self.objective.total(self.rows), self.objective.total(self.objective.known)

    def evidence(self, inside: Floats) -> Floats:
        """The signed evidence of each set of rows, given as sums. It is 0 for an unwanted one."""
        evidence = self.objective.evidence(inside, self._totals[0])
        return np.where(
            (evidence * self.direction < 0) | (inside[0] < self.least_rows), 0, evidence
        )

    def overall(self, evidence: Floats, inside: Floats) -> Floats:
        """The evidence of some sets, as far as they are unusual in the whole table too."""
        left, whole = self._totals
        if left[0] == whole[0]:
            return evidence
        limit = _LEFTOVER_RATIO * self.objective.evidence(inside, whole)
        return evidence.clip(np.minimum(limit, 0), np.maximum(limit, 0))

    def strength(self, evidence: Floats, count: Floats) -> Floats:
        """Both sides of a cut have the same evidence, but the smaller side is the unusual one.

        With this weight, a steady trend gives its top or bottom quarter, and rows that are all
        alike still beat any part of them.
        """
        return np.abs(evidence) * (1 - count / self._totals[1][0])

    def scores(self, evidence: Floats, count: Floats, cost: Array, length: Array) -> Floats:
        """The score of each segment. One that chance would give has a negative score."""
        surplus = np.abs(evidence) - cost
        weighted = self.strength(surplus, count) * BREVITY**length
        return np.where(surplus > 0, weighted, surplus)

    def measure(self, clauses: Clauses) -> tuple[float, float]:
        """A segment's signed evidence, and its score."""
        inside = self.objective.total(meeting(clauses, self.rows))
        evidence, cost, length = self.evidence(inside), cost_of(clauses), length_of(clauses)
        score = self.scores(evidence, inside[0], np.array(cost), np.array(length))
        return float(evidence[0]), float(score[0]) if inside[0] <= self.most_rows else -np.inf

    def score(self, clauses: Clauses) -> float:
        return self.measure(clauses)[1]
