"""Beam search for the segment that differs most, repeated on the rows that are left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.segments.candidates import BinSpace, Narrowings
from subtab_cli.segments.dimensions import Clause, Dimension
from subtab_cli.segments.objectives import Objective
from subtab_cli.segments.refining import finished, with_best_thresholds
from subtab_cli.segments.scoring import BREVITY, Clauses, SegmentScorer, cost_of, length_of, meeting
from subtab_cli.table.predicates import And

_Scored = tuple[float, Clauses]

#: The nats by which a segment's evidence must exceed the cost of its conditions. With 2.5, 3%
#: of the searches for a random target found a segment.
LEAST_SURPLUS = 5.0
#: The segments that are narrowed further at each depth. A wider beam found no more.
_BEAM = 8
#: The beam search uses at most so many dimensions, which bounds its time on wide tables.
_MOST_DIMENSIONS = 50
#: A segment that is not reported is still taken out, so there are so many more rounds.
_SPARE_ROUNDS = 3
#: Two high segments, or two low ones, reword each other if they share more of the smaller's rows.
_MOST_OVERLAP = 0.5


@dataclass(frozen=True, eq=False)
class FoundSegment:
    """The sampled `rows` that meet all the `clauses`.

    `evidence` is the log-likelihood ratio that they differ from all other known rows. It is
    negative if they are lower. `score` is the higher, the more telling the segment.
    """

    clauses: tuple[Clause, ...]
    rows: Flags
    evidence: float
    score: float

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
    largest_share: float = 1.0,
) -> list[FoundSegment]:
    """Up to `most` segments that chance would not give, the most telling first.

    Each has up to `depth` conditions. A `direction` of 1 or -1 asks for only high or low ones.
    A segment holds at least `least_rows`, and at most `largest_share` of the known rows.
    """
    if not dimensions or not objective.known.any():
        return []
    space, known = BinSpace(dimensions, objective), objective.known
    found: list[FoundSegment] = []
    left = known
    overall = SegmentScorer(objective, known, 0, 0, np.inf)
    for _ in range(most + _SPARE_ROUNDS):
        scorer = SegmentScorer(objective, left, direction, least_rows, largest_share * known.sum())
        clauses = _best(_screened(space, scorer), scorer, depth)
        if not clauses:
            break
        rows = meeting(clauses, known)
        segment = FoundSegment(
            clauses, rows, objective.compare(rows, known), overall.score(clauses)
        )
        agrees = segment.evidence * objective.compare(rows & left, known) > 0
        agrees &= segment.evidence * objective.compare(rows, left) > 0
        # After the first, a segment of most rows says little but that earlier ones are not in it.
        if agrees and segment.surplus > 0 and (not found or 2 * rows.sum() <= known.sum()):
            found = _distinct([*found, segment])
        left = left & ~rows
        if len(found) == most or not left.any():
            break
    return found


def _distinct(segments: list[FoundSegment]) -> list[FoundSegment]:
    """The segments by their score, without those that reword a stronger one."""
    kept: list[FoundSegment] = []
    for segment in sorted(segments, key=lambda each: -each.score):
        rows = segment.rows
        alike = (each.rows for each in kept if each.evidence * segment.evidence > 0)
        shared = ((rows & other).sum() / min(rows.sum(), other.sum()) for other in alike)
        if max(shared, default=0) <= _MOST_OVERLAP:
            kept.append(segment)
    return kept


def _screened(space: BinSpace, scorer: SegmentScorer) -> BinSpace:
    """Of a wide table's dimensions, those whose single conditions are the most promising."""
    if len(space.dimensions) <= _MOST_DIMENSIONS:
        return space
    promise = np.concatenate([_promise(block, scorer) for block in space.blocks])
    return space.narrowed(np.sort(np.argsort(-promise, kind="stable")[:_MOST_DIMENSIONS]))


def _promise(space: BinSpace, scorer: SegmentScorer) -> Floats:
    """The strongest evidence for a single condition on each dimension."""
    options = Narrowings(space, space.histogram(scorer.rows))
    promise = np.zeros(len(space.dimensions))
    np.maximum.at(promise, options.owner, abs(scorer.evidence(options.sums)))
    return promise


def _best(space: BinSpace, scorer: SegmentScorer, depth: int) -> Clauses:
    """The conditions of the best segment, or none if chance would give as good a one."""
    score, clauses = _beam_search(space, scorer, depth)
    if score <= 0:
        return ()
    clauses = with_best_thresholds(scorer, clauses)
    for _ in range(len(clauses) if len(clauses) > 1 else 0):
        # The first conditions were chosen without the later ones, so each is chosen again.
        (_, other), _ = _narrowed(space, scorer, clauses[1:], 0)
        clauses = max((*clauses[1:], clauses[0]), other or clauses, key=scorer.score)
    clauses = with_best_thresholds(scorer, clauses)
    surplus = abs(scorer.measure(clauses)[0]) - cost_of(clauses)
    return finished(scorer, clauses) if surplus > LEAST_SURPLUS else ()


def _beam_search(space: BinSpace, scorer: SegmentScorer, depth: int) -> _Scored:
    best: _Scored = (-np.inf, ())
    beam: list[Clauses] = [()]
    for level in range(1, depth + 1):
        # The same rows, reached in another order or by a twin column, have the same score.
        distinct: dict[float, Clauses] = {}
        for parent in beam:
            own, promising = _narrowed(space, scorer, parent, _BEAM * (level < depth))
            best = own if own[0] > best[0] else best
            for score, clauses in promising:
                distinct.setdefault(round(score, 6), clauses)
        beam = [distinct[score] for score in sorted(distinct, reverse=True)[:_BEAM]]
    return best


def _narrowed(
    space: BinSpace, scorer: SegmentScorer, clauses: Clauses, keep: int
) -> tuple[_Scored, list[_Scored]]:
    """With one more condition: the best segment to report, and the `keep` best to narrow more."""
    options = Narrowings(space, space.histogram(meeting(clauses, scorer.rows)))
    cost, length = options.cost + cost_of(clauses), options.length + length_of(clauses)
    count, evidence = options.sums[0], scorer.evidence(options.sums)

    def scored(scores: Floats, at: int) -> _Scored:
        return float(scores[at]), (*clauses, options.clause(at))

    promise = np.where(evidence == 0, -np.inf, scorer.scores(evidence, count, cost, length))
    kept = options.best_each(promise, evidence > 0, keep) if keep else []
    scores = scorer.scores(scorer.overall(evidence, options.sums), count, cost, length)
    scores[count > scorer.most_rows] = 0
    best = scored(scores, int(scores.argmax())) if scores.max(initial=0) > 0 else (-np.inf, ())
    return best, [scored(promise, at) for at in kept]


def best_conditions(
    space: BinSpace, sums: Floats, least_surplus: float
) -> Iterator[tuple[Clause, Floats]]:
    """From one histogram: each dimension's best high condition and its sums, the best first."""
    options = Narrowings(space, sums)
    surplus = space.objective.evidence(options.sums, options.total) - options.cost
    scores = np.where(surplus > least_surplus, surplus * BREVITY**options.length, -np.inf)
    for at in options.best_each(scores, surplus > 0, len(space.dimensions)):
        yield options.clause(at), options.sums[:, at]
