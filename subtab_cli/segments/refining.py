"""Finishing a segment: exact thresholds, no idle condition, and then round thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.binning.edges import on_steps, roundest
from subtab_cli.segments.dimensions import Among, Between, Clause
from subtab_cli.segments.objectives import Objective

Clauses = tuple[Clause, ...]

#: Rounding a threshold may lose this many nats of evidence, or this share of it. Chosen by
#: experiment.
_ROUNDING_NATS, _ROUNDING_SHARE = 0.5, 0.005
#: The evidence that rows differ from a segment, when they were not chosen among many (p = 0.014).
_DISTINCT = 3.0


def meeting(clauses: Clauses, among: Flags) -> Flags:
    """Which of some rows meet all the conditions."""
    for clause in clauses:
        among = among & clause.rows
    return among


def cost_of(clauses: Clauses) -> float:
    return sum(clause.cost for clause in clauses)


@dataclass(frozen=True)
class Refiner:
    """Improves segments of some `rows`. `sizes` are the fewest and the most rows of a segment."""

    objective: Objective
    rows: Flags
    sizes: tuple[int, float]

    def surplus(self, clauses: Clauses) -> float:
        evidence = self.objective.compare(meeting(clauses, self.rows), self.rows)
        return abs(evidence) - cost_of(clauses)

    def sharpened(self, clauses: Clauses) -> Clauses:
        """The conditions with each threshold moved to the best of all the column's values."""
        return self._moved(clauses, rounded=False)

    def finished(self, clauses: Clauses) -> Clauses:
        """The conditions as they are reported, in the order of their own evidence."""
        while simpler := next(filter(None, self._simplifications(clauses)), None):
            clauses = simpler
        clauses = _merged(self._moved(clauses, rounded=True))
        sign = np.sign(self.objective.compare(meeting(clauses, self.rows), self.rows))
        alone = {each: sign * self.objective.compare(each.rows, self.rows) for each in clauses}
        return tuple(sorted(clauses, key=lambda each: -alone[each]))

    def _simplifications(self, clauses: Clauses) -> Iterator[Clauses]:
        """The segment less a condition that keeps out only similar rows, or less a category."""
        rows = meeting(clauses, self.rows)
        sign = np.sign(self.objective.compare(rows, self.rows))
        for at, clause in reversed(list(enumerate(clauses))):
            others = clauses[:at] + clauses[at + 1 :]
            wider = meeting(others, self.rows)
            if sign * self.objective.compare(rows, wider) < clause.cost and not wider.all():
                yield others
            if isinstance(clause, Among) and len(clause.codes) > 1:
                least = self.surplus(clauses) - _DISTINCT
                for code in clause.codes:
                    fewer = replace(clause, codes=tuple(c for c in clause.codes if c != code))
                    if self.surplus((*others, fewer)) > least:
                        yield (*others, fewer)

    def _moved(self, clauses: Clauses, rounded: bool) -> Clauses:
        moved = list(clauses)
        for at in range(len(moved)):
            for end in ("low", "high"):
                clause = moved[at]
                if isinstance(clause, Between) and getattr(clause, end) is not None:
                    others = meeting((*moved[:at], *moved[at + 1 :]), self.rows)
                    edge = self._threshold(clause, end == "low", others, rounded)
                    moved[at] = (
                        replace(clause, low=edge) if end == "low" else replace(clause, high=edge)
                    )
        return tuple(moved)

    def _threshold(self, clause: Between, low: bool, others: Flags, rounded: bool) -> float | None:
        """The best place for one end of a range, among the rows that meet the `others`."""
        objective, cells = self.objective, clause.dimension.cells
        values, (start, stop) = cells.values, clause.span
        at = np.flatnonzero(others & (cells.codes >= 0))
        sums = objective.sums(at, cells.codes[at, None] + 1, len(values) + 1).cumsum(axis=1)
        # At position i, the threshold lies just below the value i.
        inside = np.s_[:, stop, None] if low else np.s_[:, start, None]
        kept = sums[inside] - sums if low else sums - sums[inside]
        now = start if low else stop
        possible = (kept[0] >= self.sizes[0]) & np.r_[False, np.isfinite(values[1:]), False]
        evidence = np.zeros(len(possible))
        evidence[possible] = objective.evidence(kept[:, possible], objective.total(self.rows))
        if not evidence[now]:
            return clause.low if low else clause.high
        evidence *= np.sign(evidence[now])
        allowed = np.where(kept[0] <= max(self.sizes[1], kept[0, now]), evidence, 0)
        best, widest = int(allowed.argmax()), int(evidence.argmax())
        if not rounded:
            return float(values[best])
        if abs(objective.evidence(kept[:, [best]], kept[:, [widest]])[0]) < _DISTINCT:
            # The limit on the size has cut through rows that are all alike.
            best, allowed = widest, evidence
        first, last = _plateau(allowed, best)
        kind = cells.column.kind
        below, above = float(values[first - 1]), float(values[last])
        if not np.isfinite(below):
            return float(values[best])
        return on_steps(kind, [roundest(below, float(values[best]), above, kind)])[0]


def _plateau(evidence: Floats, best: int) -> tuple[int, int]:
    """The first and last of the positions around the best that are nearly as good."""
    loss = max(_ROUNDING_NATS, _ROUNDING_SHARE * evidence[best])
    worse = np.flatnonzero(evidence <= max(evidence[best] - loss, 0))
    return int(worse[worse < best][-1]) + 1, int(worse[worse > best][0]) - 1


def _merged(clauses: Clauses) -> Clauses:
    """The conditions, with the ranges of one column made into one."""
    merged: dict[object, Clause] = {}
    for clause in clauses:
        key = clause.dimension if isinstance(clause, Between) else clause
        earlier = merged.get(key)
        if isinstance(clause, Between) and isinstance(earlier, Between):
            low = max((x for x in (earlier.low, clause.low) if x is not None), default=None)
            high = min((x for x in (earlier.high, clause.high) if x is not None), default=None)
            clause = Between(clause.dimension, earlier.cost + clause.cost, low, high)
        merged[key] = clause
    return tuple(merged.values())
