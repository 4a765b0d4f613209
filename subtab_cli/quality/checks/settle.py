"""Giving a proposed check its limits, from how it fared in the good batches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from subtab_cli.quality.checks import tolerance
from subtab_cli.quality.checks.aggregate_checks import Distribution, TopShare
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.enforce import Verdict
from subtab_cli.quality.checks.proposal import Proposal
from subtab_cli.quality.checks.row_checks import HasType
from subtab_cli.quality.checks.tolerance import Rate, rate_limit, round_up, unsteadiness

#: The chance that sampling alone fails a good batch, before it is shared among the columns.
_RISK = 0.001
#: Guesses of drift, as angles: in a rate of offenders, and in the share of the commonest value.
_DRIFT, _TOP_DRIFT = 0.1, 0.4


@dataclass(frozen=True)
class Trial:
    """A proposal's verdicts in each batch, and its counts in each stretch of the sample's rows."""

    proposal: Proposal
    verdicts: Sequence[Verdict]
    sizes: Sequence[int]
    stretches: Sequence[tuple[int, Sequence[int]]]
    columns: int
    clustering: tolerance.Clustering

    def z(self, seen: bool) -> float:
        """Most rates that are 0 in the good batches are always 0, and take no part of the risk."""
        risk = _RISK / self.columns * (1 if seen else 10) / (100 if self.proposal.picked else 1)
        return tolerance.deviations(risk) * math.sqrt(self.clustering.size)


def settle(trial: Trial) -> tuple[Check, float] | None:
    """The check with its limits and the most that it met, unless it would catch nothing."""
    check, verdicts = trial.proposal.check, trial.verdicts
    usable = all(verdict.ran and not verdict.measure.broken for verdict in verdicts)
    if trial.proposal.settled and all(verdict.passed for verdict in verdicts):
        return check, 0.0
    if isinstance(check, HasType):  # the column must be there, whatever else is known
        return (usable and _settle_rate(trial)) or (HasType(columns=check.columns, of="any"), 0.0)
    if trial.proposal.settled or not usable:
        return None
    if isinstance(check, Distribution):
        return _settle_distribution(trial, check)
    return _settle_top(trial, check) if isinstance(check, TopShare) else _settle_rate(trial)


def _settle_rate(trial: Trial) -> tuple[Check, float] | None:
    proposal = trial.proposal
    rates = [
        Rate(v.measure.count or 0, n) for v, n in zip(trial.verdicts, trial.sizes, strict=True)
    ]
    worst = max(rate.count / rate.size for rate in rates)
    if trial.stretches:
        stretches = [Rate(counts[0], size) for size, counts in trial.stretches]
        within = 2 * unsteadiness(stretches, proposal.scope)
    else:  # repeats and dependencies are not local to a stretch; where there are any, they vary
        within = tolerance.angle(worst) / 2
    guess = _DRIFT + min(within, 0.2)
    limit = rate_limit(rates, trial.z(worst > 0), guess, proposal.scope, proposal.novelty)
    limit = max(limit, worst + trial.clustering.largest)
    if limit >= (0.5 if proposal.picked else 0.99) * proposal.scope:
        return None
    return replace(proposal.check, tolerate=round_up(limit)), worst


def _settle_top(trial: Trial, check: TopShare) -> tuple[Check, float] | None:
    rates = [Rate(*verdict.counts) for verdict in trial.verdicts]
    if check.min:
        others = [Rate(rate.size - rate.count, rate.size) for rate in rates]
        limit = rate_limit(others, trial.z(False), _DRIFT, novelty=0.02)
        return (replace(check, min=round(1 - round_up(limit), 12)), 0.0) if limit < 0.5 else None
    stretches = [Rate(*counts) for _, counts in trial.stretches]
    guess = _TOP_DRIFT + min(2 * unsteadiness(stretches), 0.4)
    worst = max(rate.count / max(rate.size, 1) for rate in rates)
    by_chance = tolerance.noise_limit(rates, trial.z(True))
    # Rare values that come in bursts may well stay away from a whole batch.
    bursts = worst > 0.9 and sum(rate.count == rate.size for rate in stretches) > 2
    if by_chance >= 1 or worst == 1 or bursts:
        return None
    limit = min(rate_limit(rates, trial.z(True), guess), max(by_chance, 1 - (1 - worst) / 50))
    return replace(check, max=round_up(limit)), worst


def _settle_distribution(trial: Trial, check: Distribution) -> tuple[Check, float] | None:
    values = [verdict.counts[-1] for verdict in trial.verdicts]
    rows = 1 / (1 / max(min(values), 1) + 1 / max(sum(values), 1))
    within = [
        max(0.0, check.shift(counts) - tolerance.shift_noise(check.shares, counts[-1]))
        for _, counts in trial.stretches
        if counts[-1]
    ]
    limit = tolerance.shift_limit(
        [verdict.measure.share for verdict in trial.verdicts],
        fmean(within or [0.0]),
        tolerance.shift_noise(check.shares, rows, trial.z(True)),
    )
    return (replace(check, tolerate=round_up(limit)), 0.0) if limit < 0.7 else None
