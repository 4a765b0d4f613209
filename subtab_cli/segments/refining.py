"""Finishing a segment: exact thresholds, no needless condition, and then round thresholds."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.binning.edges import on_steps, roundest
from subtab_cli.segments.dimensions import Among, Between, Clause
from subtab_cli.segments.scoring import Clauses, SegmentScorer, meeting

#: Rounding a threshold may lose this many nats of evidence, or this share of it. Chosen by
#: experiment.
_ROUNDING_NATS, _ROUNDING_SHARE = 0.5, 0.01
#: A listed category must add this to the score, since it was picked for looking extreme.
_LEAST_PER_CATEGORY = 2.0


def finished(scorer: SegmentScorer, clauses: Clauses) -> Clauses:
    """The conditions as they are reported, in the order of their own evidence."""
    while simpler := next(_simplifications(scorer, clauses), None):
        clauses = simpler
    clauses = _merged(with_best_thresholds(scorer, clauses, rounded=True))
    sign, objective = np.sign(scorer.measure(clauses)[0]), scorer.objective
    return tuple(sorted(clauses, key=lambda c: -sign * objective.compare(c.rows, objective.known)))


def _simplifications(scorer: SegmentScorer, clauses: Clauses) -> Iterator[Clauses]:
    """The segment less a condition that keeps out only similar rows, or less a category."""
    rows, (evidence, score) = meeting(clauses, scorer.rows), scorer.measure(clauses)
    for at, clause in reversed(list(enumerate(clauses))):
        others = clauses[:at] + clauses[at + 1 :]
        wider = meeting(others, scorer.rows)
        alike = np.sign(evidence) * scorer.objective.compare(rows, wider) < clause.cost
        if others and (alike or scorer.score(others) >= score) and scorer.score(others) > 0:
            yield others
        if isinstance(clause, Among) and len(clause.codes) > 1:
            for code in clause.codes:
                fewer = replace(clause, codes=tuple(c for c in clause.codes if c != code))
                if scorer.score((*others, fewer)) > max(score - _LEAST_PER_CATEGORY, 0):
                    yield (*others, fewer)


def with_best_thresholds(scorer: SegmentScorer, clauses: Clauses, rounded: bool = False) -> Clauses:
    """The conditions with each threshold moved to the best of all its column's values."""
    moved = list(clauses)
    for at, clause in enumerate(clauses):
        if isinstance(clause, Between):
            others = meeting((*moved[:at], *moved[at + 1 :]), scorer.rows)
            if clause.low is not None:
                clause = replace(clause, low=_threshold(scorer, clause, True, others, rounded))
            if clause.high is not None:
                clause = replace(clause, high=_threshold(scorer, clause, False, others, rounded))
            moved[at] = clause
    return tuple(moved)


def _threshold(
    scorer: SegmentScorer, clause: Between, low: bool, others: Flags, rounded: bool
) -> float | None:
    """The best place for one end of a range, among the rows that meet the other conditions."""
    cells, (start, stop) = clause.dimension.cells, clause.span
    values, at = cells.values, np.flatnonzero(others & (cells.codes >= 0))
    # At position i are the sums of the rows below the value i.
    below = scorer.objective.sums(at, cells.codes[at, None] + 1, len(values) + 1).cumsum(axis=1)
    kept = below[:, [stop]] - below if low else below - below[:, [start]]
    finite = np.r_[False, np.isfinite(values[1:]), False]
    possible = finite & (kept[0] > 0) & (kept[0] <= scorer.most_rows)
    evidence = np.zeros(len(possible))
    evidence[possible] = scorer.evidence(kept[:, possible])
    strength = scorer.strength(evidence, kept[0]) * (
        evidence * evidence[start if low else stop] > 0
    )
    if not strength[best := int(strength.argmax())]:
        return clause.low if low else clause.high
    first, last = _plateau(strength, best)
    kind, ends = cells.column.kind, values[[first - 1, best, last]].tolist()
    if not rounded or not np.isfinite(ends[0]):
        return ends[1]
    return on_steps(kind, [roundest(ends[0], ends[1], ends[2], kind)])[0]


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
