"""Setting a candidate check's tolerance from its results on the good batches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from subtab_cli.quality.checks.aggregate_checks import Distribution, TopShare
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.enforce import Verdict
from subtab_cli.quality.checks.row_checks import HasType
from subtab_cli.quality.checks.suggest import tolerance
from subtab_cli.quality.checks.suggest.tolerance import Rate, overdispersion, rate_limit, round_up

#: The accepted probability that sampling noise alone fails a good batch. It is divided among the
#: columns (a Bonferroni correction).
_FALSE_ALARM = 0.001

# The figures below were chosen by experiment with benchmarks/check.py.
#: A check with no violation so far may take this much more of that probability, since most such
#: checks never have one.
_CLEAN_FACTOR = 10
#: A check that was selected as the best of many takes this much less, for selection bias.
_SELECTION_FACTOR = 100
#: The prior for drift between batches, on the arcsine scale, and the most that variation within a
#: batch may add to it: for a rate of violations, and for the share of the commonest value.
_RATE_DRIFT, _MOST_ADDED_RATE_DRIFT = 0.1, 0.2
_TOP_DRIFT, _MOST_ADDED_TOP_DRIFT = 0.4, 0.4
#: Batches are taken to differ this many times as much as the segments of one batch do.
_SEGMENT_FACTOR = 2
#: A check is dropped as useless if it would have to tolerate this share of its scope.
_USELESS, _USELESS_SELECTED, _USELESS_CONSTANT, _USELESS_DISTANCE = 0.99, 0.5, 0.5, 0.7
#: Other values come in bursts if the commonest has this share and fills over this many segments.
_BURST_TOP, _BURST_SEGMENTS = 0.9, 2
#: A column counts as stuck at the latest when its other values are this many times rarer.
_STUCK_RATIO = 50


class Novelty:
    """The share of its scope that may violate a check in a good batch, even if none did so far.

    Each was chosen by experiment with benchmarks/check.py.
    """

    OUTLIER = 0.005
    DEFAULT = 0.01
    FORMAT = RULE = CONSTANT = 0.02
    NEAR_ZERO = 0.025
    CATEGORY = 0.03
    EXPLAINED_GAPS = 0.15


@dataclass(frozen=True)
class CandidateCheck:
    """A proposed check that has not yet been run on all rows."""

    check: Check
    #: The share of rows that could violate it, such as those with a value.
    scope: float = 1.0
    novelty: float = Novelty.DEFAULT
    #: Whether it was selected as the best of many, and so looks better on the sample than it is.
    selected: bool = False
    #: Whether its limits are final. It is then kept only if every good batch passes it.
    calibrated: bool = False
    #: Whether it says where its column has a value, and covers nearly all rows that have one.
    explains_gaps: bool = False


@dataclass(frozen=True)
class CandidateResults:
    """How a candidate did on the good batches."""

    candidate: CandidateCheck
    #: Its verdict on each batch, and each batch's number of rows.
    verdicts: Sequence[Verdict]
    sizes: Sequence[int]
    #: For each run of adjacent rows in the pooled sample, its size and the counts of the check's
    #: row sets. Keys and dependencies have none, since they compare rows across segments.
    segments: Sequence[tuple[int, Sequence[int]]]
    column_count: int
    clustering: tolerance.Clustering

    def z(self, *, violated: bool) -> float:
        """How many standard errors of sampling noise to allow."""
        risk = _FALSE_ALARM / self.column_count * (1 if violated else _CLEAN_FACTOR)
        risk /= _SELECTION_FACTOR if self.candidate.selected else 1
        return tolerance.z_score(risk) * math.sqrt(self.clustering.design_effect)


class Calibrated(NamedTuple):
    check: Check
    #: The highest share that a good batch had, which the file gives in a comment.
    seen: float = 0.0


def calibrate(results: CandidateResults) -> Calibrated | None:
    """The check with its limits, or None if it cannot run or would catch nothing."""
    check, verdicts = results.candidate.check, results.verdicts
    usable = all(verdict.ran and not verdict.measure.broken for verdict in verdicts)
    if results.candidate.calibrated and all(verdict.passed for verdict in verdicts):
        return Calibrated(check)
    if isinstance(check, HasType):  # if no type fits, still check that the column exists
        return (usable and _rate(results)) or Calibrated(HasType(columns=check.columns, of="any"))
    if results.candidate.calibrated or not usable:
        return None
    if isinstance(check, Distribution):
        return _distribution(results, check)
    if isinstance(check, TopShare):
        return _constant(results, check) if check.min else _top_share(results, check)
    return _rate(results)


def _rate(results: CandidateResults) -> Calibrated | None:
    candidate = results.candidate
    pairs = zip(results.verdicts, results.sizes, strict=True)
    rates = [Rate(verdict.measure.count or 0, size) for verdict, size in pairs]
    worst = max(rate.share for rate in rates)
    if results.segments:
        segments = [Rate(counts[0], size) for size, counts in results.segments]
        within = _SEGMENT_FACTOR * overdispersion(segments, candidate.scope)
    else:  # with no segments to compare, assume that a higher rate varies more
        within = tolerance.arcsine(worst) / 2
    prior = _RATE_DRIFT + min(within, _MOST_ADDED_RATE_DRIFT)
    z = results.z(violated=worst > 0)
    limit = rate_limit(rates, z, prior, candidate.scope, candidate.novelty)
    limit = max(limit, worst + results.clustering.largest)
    if limit >= (_USELESS_SELECTED if candidate.selected else _USELESS) * candidate.scope:
        return None
    return Calibrated(replace(candidate.check, tolerate=round_up(limit)), worst)


def _constant(results: CandidateResults, check: TopShare) -> Calibrated | None:
    """The least share of the commonest value, in a column that has been constant."""
    others = [Rate(size - top, size) for top, size in (each.counts for each in results.verdicts)]
    limit = rate_limit(others, results.z(violated=False), _RATE_DRIFT, novelty=Novelty.CONSTANT)
    if limit >= _USELESS_CONSTANT:
        return None
    return Calibrated(replace(check, min=round(1 - round_up(limit), 12)))


def _top_share(results: CandidateResults, check: TopShare) -> Calibrated | None:
    rates = [Rate(*verdict.counts) for verdict in results.verdicts]
    segments = [Rate(*counts) for _, counts in results.segments]
    prior = _TOP_DRIFT + min(_SEGMENT_FACTOR * overdispersion(segments), _MOST_ADDED_TOP_DRIFT)
    worst, z = max(rate.share for rate in rates), results.z(violated=True)
    by_chance = tolerance.noise_limit(rates, z)
    # If the other values are rare and come in bursts, a good batch may have none of them.
    constant_segments = sum(rate.count == rate.size for rate in segments)
    if by_chance >= 1 or worst == 1 or (worst > _BURST_TOP and constant_segments > _BURST_SEGMENTS):
        return None
    limit = min(rate_limit(rates, z, prior), max(by_chance, 1 - (1 - worst) / _STUCK_RATIO))
    return Calibrated(replace(check, max=round_up(limit)), worst)


def _distribution(results: CandidateResults, check: Distribution) -> Calibrated | None:
    values = [verdict.counts[-1] for verdict in results.verdicts]
    # Both the next batch and the learned shares are samples, so their variances add.
    rows = 1 / (1 / max(min(values), 1) + 1 / max(sum(values), 1))
    within = [
        max(0.0, check.total_variation(counts) - tolerance.distance_noise(check.shares, counts[-1]))
        for _, counts in results.segments
        if counts[-1]
    ]
    limit = tolerance.distance_limit(
        [verdict.measure.share for verdict in results.verdicts],
        fmean(within or [0.0]),
        tolerance.distance_noise(check.shares, rows, results.z(violated=True)),
    )
    if limit >= _USELESS_DISTANCE:
        return None
    return Calibrated(replace(check, tolerate=round_up(limit)))
