"""Setting a candidate check's tolerance from its results on the good batches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.enforce import Verdict
from subtab_cli.quality.checks.row_checks import HasType
from subtab_cli.quality.checks.suggest.tolerance import (
    rare_limit,
    rate_limit,
    round_up,
    unseen_limit,
)
from subtab_cli.quality.results import Severity

# The figures below were chosen by experiment on real series of batches (benchmarks/check.py).
#: A habit may always be broken in this share of its scope: after one batch, and after many.
_FIRST_HABIT, _LEAST_HABIT = 0.05, 0.03
#: A check is dropped if it would have to tolerate this share of its scope.
_USELESS_LAW, _USELESS_HABIT = 0.95, 0.3
#: A mix is reported as drift once it is this much further away than any good batch was, plus this
#: multiple of 1 / sqrt(rows) for sampling noise.
_MIX_DRIFT, _MIX_NOISE = 0.15, 2
#: It fails only if it has moved by the first share, and by the second more than that drift.
_MIX_DAMAGE, _BEYOND_DRIFT = 0.5, 0.35


class Firmness(Enum):
    """How a candidate's tolerance is set."""

    #: It is final, and the check is kept only if every good batch passes it.
    FIXED = "fixed"
    #: It is final, and the check is kept in any case, since it is about later batches only.
    AHEAD = "ahead"
    #: Good data has a reason to obey. If it always did, the amount of data sets the tolerance.
    LAW = "law"
    #: As a law, but a good row that breaks it would be a freak, and those do not come in bursts.
    EXTREME = "extreme"
    #: Good data obeys so far, perhaps by accident. A few percent may always offend.
    HABIT = "habit"
    #: A mix of values, which drifts. A change is reported, and only a drastic one fails.
    MIX = "mix"


@dataclass(frozen=True)
class CandidateCheck:
    """A proposed check that has not yet been run on all rows. Its `tolerate` can only rise."""

    check: Check
    firmness: Firmness
    #: The share of rows that could violate it, such as those with a value.
    scope: float = 1.0


class Calibrated(NamedTuple):
    check: Check
    #: The highest share that a good batch had, which the file gives in a comment.
    seen: float = 0.0


def calibrate(
    candidate: CandidateCheck, verdicts: Sequence[Verdict], sizes: Sequence[int]
) -> Calibrated | None:
    """The check with its tolerance, or None if it cannot run or would catch nothing."""
    check, firmness = candidate.check, candidate.firmness
    if firmness is Firmness.AHEAD:
        return Calibrated(check) if all(verdict.ran for verdict in verdicts) else None
    if firmness is Firmness.FIXED and all(verdict.passed for verdict in verdicts):
        return Calibrated(check)
    usable = all(verdict.ran and not verdict.measure.broken for verdict in verdicts)
    shares = [verdict.measure.share for verdict in verdicts]
    if isinstance(check, HasType):  # if no type fits, still check that the column exists
        found = _rate(candidate, shares, sizes) if usable else None
        return found or Calibrated(HasType(columns=check.columns, of="any"))
    if firmness is Firmness.FIXED or not usable:
        return None
    return (_mix if firmness is Firmness.MIX else _rate)(candidate, shares, sizes)


def _rate(
    candidate: CandidateCheck, shares: Sequence[float], sizes: Sequence[int]
) -> Calibrated | None:
    scope, habit = candidate.scope, candidate.firmness is Firmness.HABIT
    unseen = unseen_limit(sizes, bursts=candidate.firmness is not Firmness.EXTREME)
    limit = max(unseen * (scope if habit else 1), candidate.check.tolerate)
    if any(shares):
        rising = rate_limit(shares, min(sizes), scope)
        limit = max(limit, rising if habit else min(rising, rare_limit(shares, sizes)))
    if habit:
        limit = max(limit, scope * (_LEAST_HABIT + (_FIRST_HABIT - _LEAST_HABIT) / len(sizes)))
    if limit >= (_USELESS_HABIT if habit else _USELESS_LAW) * scope:
        return None
    return Calibrated(replace(candidate.check, tolerate=round_up(limit)), max(shares))


def _mix(
    candidate: CandidateCheck, shares: Sequence[float], sizes: Sequence[int]
) -> Calibrated | None:
    """A check that comes with `warn` set reports any share that is twice the worst seen."""
    check = candidate.check
    drift = max(shares) + _MIX_DRIFT + _MIX_NOISE / math.sqrt(max(min(sizes) * candidate.scope, 1))
    damage = max(_MIX_DAMAGE, drift + _BEYOND_DRIFT)
    if drift >= _USELESS_LAW:
        return None
    warn = round_up(drift if check.warn == 1 else 2 * max(shares))
    if check.severity is Severity.WARNING or damage >= _USELESS_LAW:
        return Calibrated(replace(check, warn=1.0, tolerate=warn, severity=Severity.WARNING))
    return Calibrated(replace(check, warn=warn, tolerate=round_up(damage)))
