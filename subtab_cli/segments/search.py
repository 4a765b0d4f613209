"""Beam search for the segment that differs most, repeated on the rows that are left."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.segments.candidates import BinSpace, Narrowings
from subtab_cli.segments.dimensions import Clause, Dimension
from subtab_cli.segments.objectives import Objective
from subtab_cli.segments.refining import Clauses, Refiner, cost_of, meeting
from subtab_cli.table.predicates import And

#: The nats by which a segment's evidence must exceed the cost of its conditions. With 0, a tenth
#: of the searches for a random target found a segment.
LEAST_SURPLUS = 5.0
#: The segments that are narrowed further at each depth. A wider beam found no more.
_BEAM = 8
#: A segment rewords earlier ones if they hold more than this share of its rows.
_MOST_OVERLAP = 0.5


@dataclass(frozen=True, eq=False)
class FoundSegment:
    """The sampled `rows` that meet all the `clauses`.

    `evidence` is the log-likelihood ratio that they differ from all other known rows. It is
    negative if they are lower.
    """

    clauses: tuple[Clause, ...]
    rows: Flags
    evidence: float

    @cached_property
    def predicate(self) -> And:
        return And(self.clauses)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(clause.dimension.name for clause in self.clauses))

    @property
    def surplus(self) -> float:
        """The evidence beyond what the best of so many tries would have by chance."""
        return abs(self.evidence) - cost_of(self.clauses)


def find_segments(
    dimensions: Sequence[Dimension],
    objective: Objective,
    *,
    most: int = 5,
    depth: int = 3,
    direction: int = 0,
    least_rows: int = 5,
    largest_share: float = 0.25,
) -> list[FoundSegment]:
    """Up to `most` segments that chance would not give, the most telling first.

    Each has up to `depth` conditions. A `direction` of 1 or -1 asks for only high or low ones.
    A segment holds more than `largest_share` of the known rows only if no part of it stands out.
    """
    if not dimensions or not objective.known.any():
        return []
    space, known = BinSpace(dimensions, objective), objective.known
    sizes = least_rows, max(largest_share * known.sum(), least_rows)
    found: list[FoundSegment] = []
    left = known.copy()
    # A segment that is not reported is still taken out, so there are a few more rounds.
    for _ in range(most + 2):
        search = _Round(space, left, sizes, direction)
        clauses = search.best(depth)
        if not clauses:
            break
        rows = meeting(clauses, known)
        segment = FoundSegment(clauses, rows, objective.compare(rows, known))
        new = (rows & left).sum() >= (1 - _MOST_OVERLAP) * rows.sum()
        agrees = segment.evidence * objective.compare(rows, left) > 0
        if new and agrees and segment.surplus > 0:
            found.append(segment)
        left = left & ~rows
        if len(found) == most or not left.any():
            break
    return found


class _Round:
    """One search among the rows that earlier segments have `left`."""

    def __init__(self, space: BinSpace, left: Flags, sizes: tuple[int, float], direction: int):
        self.space, self.left, self.sizes, self.direction = space, left, sizes, direction
        self.objective = space.objective
        self.total = self.objective.total(left)

    def evidence(self, inside: Floats) -> Floats:
        evidence = self.objective.evidence(inside, self.total)
        return np.where(evidence * self.direction < 0, 0, evidence)

    def best(self, depth: int) -> Clauses:
        """The conditions of the best segment, or none if chance would give as good a one."""
        surplus, clauses = self._beam_search(depth)
        if surplus <= 0:
            return ()
        refiner = Refiner(self.objective, self.left, self.sizes)
        clauses = refiner.sharpened(clauses)
        for _ in range(len(clauses) * (len(clauses) > 1)):
            # The first conditions were chosen without the later ones, so each is chosen again.
            other = self._narrow(clauses[1:], 0)[0][1]
            clauses = max((*clauses[1:], clauses[0]), other, key=refiner.surplus)
        clauses = refiner.sharpened(clauses)
        return refiner.finished(clauses) if refiner.surplus(clauses) > LEAST_SURPLUS else ()

    def _beam_search(self, depth: int) -> tuple[float, Clauses]:
        best: tuple[float, Clauses] = (-np.inf, ())
        beam: list[Clauses] = [()]
        for level in range(1, depth + 1):
            results = [self._narrow(clauses, _BEAM * (level < depth)) for clauses in beam]
            best = max([best, *(own for own, _ in results)], key=lambda pair: pair[0])
            ranked = sorted((pair for _, more in results for pair in more), key=lambda p: -p[0])
            # The same rows, reached in another order or by a twin column, have the same promise.
            distinct = {round(promise, 6): clauses for promise, clauses in reversed(ranked)}
            beam = [distinct[promise] for promise in sorted(distinct, reverse=True)[:_BEAM]]
        return best

    def _narrow(
        self, clauses: Clauses, keep: int
    ) -> tuple[tuple[float, Clauses], list[tuple[float, Clauses]]]:
        """With one more condition: the best segment, and the `keep` most promising ones."""
        options = Narrowings(self.space, meeting(clauses, self.left), self.evidence)
        (least, largest), strength = self.sizes, np.abs(options.evidence)
        cost = np.where(options.count >= least, options.cost + cost_of(clauses), np.inf)
        surplus = np.where(options.count <= largest, strength - cost, -np.inf)
        best: tuple[float, Clauses] = (-np.inf, ())
        if surplus.max(initial=-np.inf) > -np.inf:
            at = int(surplus.argmax())
            best = float(surplus[at]), (*clauses, options.clause(at))
        # Both sides of a cut have the same evidence. The smaller is the likelier to hold a segment.
        promise = strength * (1 - options.count / self.total[0]) - cost
        kept = options.best_each(promise, keep) if keep else []
        return best, [(float(promise[at]), (*clauses, options.clause(at))) for at in kept]
