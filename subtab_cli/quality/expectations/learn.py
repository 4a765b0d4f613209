"""Learning checks from good batches: propose on their samples, then try on all of their rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from subtab_cli.binning.fit import fit_bins
from subtab_cli.errors import InputError
from subtab_cli.notes import note, track
from subtab_cli.quality.expectations import tolerance
from subtab_cli.quality.expectations.cells import HasType, NotMissing
from subtab_cli.quality.expectations.check import Batch, Check
from subtab_cli.quality.expectations.enforce import Verdict, enforce, prepare
from subtab_cli.quality.expectations.moving import moves_on, wanders
from subtab_cli.quality.expectations.personal import looks_personal
from subtab_cli.quality.expectations.proposal import FEWEST, Proposal, Subject
from subtab_cli.quality.expectations.propose import propose_column, propose_type
from subtab_cli.quality.expectations.propose_relations import propose_relations
from subtab_cli.quality.expectations.relations import Unique
from subtab_cli.quality.expectations.suite import Suite
from subtab_cli.quality.expectations.tolerance import Rate, rate_limit, round_up, unsteadiness
from subtab_cli.quality.expectations.wholes import Distribution, NoOtherColumns, RowCount, TopShare
from subtab_cli.quality.results import Severity
from subtab_cli.table.breaches import Rows, count_by
from subtab_cli.table.pooling import pool
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table
from subtab_cli.words import listing

_STRETCHES = 8
#: The chance that sampling alone fails a good batch, before it is shared among the columns.
_RISK = 0.001
#: Guesses of drift, as angles: in a rate of offenders, and in the share of the commonest value.
_DRIFT, _TOP_DRIFT = 0.1, 0.4
_BURST = 0.15


@dataclass(frozen=True)
class Learned:
    """`seen` has, for a check, the highest share that it met in a good batch."""

    suite: Suite
    sizes: tuple[int, ...]
    moving: frozenset[str]
    seen: dict[Check, float]


@dataclass(frozen=True)
class _Trial:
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


def learn(tables: Sequence[Table]) -> Learned:
    """Checks that each of these batches passes, and that a next one like them should."""
    for table in (table for table in tables if not table.size):
        raise InputError(f"cannot learn from {table.name}: it has no rows")
    names = _common_columns(tables)
    pooled = pool(tables, names).understood()
    subjects, proposals = _propose(pooled, tables)
    checks = [proposal.check for proposal in proposals]
    sizes = [table.size for table in tables]
    steps = track(tables, "Learning", len(tables))
    verdicts = zip(*(enforce(prepare(table, checks), checks) for table in steps), strict=True)
    clustering = tolerance.clustering([subject.cells for subject in subjects], min(sizes))
    kept: dict[tuple[str, tuple[str, ...], str], tuple[Check, float]] = {}
    for proposal, own, stretches in zip(
        proposals, verdicts, _stretches(pooled, checks), strict=True
    ):
        if settled := _settle(_Trial(proposal, own, sizes, stretches, len(names), clustering)):
            # Of two proposals for one thing, the stricter comes first.
            kept.setdefault((settled[0].key, settled[0].columns, settled[0].title), settled)
    low, high = tolerance.size_limits(sizes)
    table_checks: list[Check] = [RowCount(min=low, max=high)]
    if all(len(table.names) == len(names) for table in tables):
        table_checks.append(NoOtherColumns(severity=Severity.WARNING))
    personal = {subject.name.lower(): True for subject in subjects if subject.personal}
    suite = Suite((*table_checks, *(check for check, _ in kept.values())), personal)
    moving = frozenset(subject.name for subject in subjects if subject.moving)
    return Learned(suite, tuple(sizes), moving, dict(kept.values()))


def _common_columns(tables: Sequence[Table]) -> list[str]:
    every = dict.fromkeys(name for table in tables for name in table.names)
    common = set(every).intersection(*(table.names for table in tables))
    if not common:
        raise InputError("the batches have no column in common")
    if others := [name for name in every if name not in common]:
        note(f"learned nothing about {listing(others)}, which some batches lack")
    return [name for name in every if name in common]


def _propose(pooled: Table, tables: Sequence[Table]) -> tuple[list[Subject], list[Proposal]]:
    batches = [{cells.column.name: cells for cells in table.sample.cells} for table in tables]
    subjects, proposals = [], [Proposal(Unique())]
    # Without a clock, rows that resemble their neighbours have merely been sorted.
    timed = any(column.kind.temporal for column in pooled.columns)
    for cells, bins in zip(pooled.sample.cells, fit_bins(pooled.sample), strict=True):
        own = [batch[cells.column.name] for batch in batches]
        personal = any(map(looks_personal, {cells, own[0], own[-1]}))
        wandering = timed and wanders(cells)
        subjects.append(subject := Subject(cells, bins, personal, moves_on(cells, own), wandering))
        proposals += [propose_type(subject, own), *propose_column(subject)]
    if pooled.size < FEWEST:
        note(f"with fewer than {FEWEST} rows, little more than the schema is learned")
        return subjects, proposals
    relations = propose_relations(subjects)
    # Gaps that a rule accounts for, such as those of cancelled orders, come in bursts. The rule
    # catches any other gap, so their rate need not.
    explained = {NotMissing(columns=each.check.columns[:1]) for each in relations if each.explains}
    relaxed = [replace(p, novelty=_BURST) if p.check in explained else p for p in proposals]
    return subjects, relaxed + relations


def _stretches(pooled: Table, checks: Sequence[Check]) -> list[list[tuple[int, list[int]]]]:
    """For each check, each stretch's size and its answers to the check's questions."""
    sample = pooled.sample
    batch = Batch(sample.table, {cells.column.name: cells for cells in sample.cells})
    asked: list[Sequence[Rows]] = [check.questions(batch) for check in checks]
    conditions = [[rows for rows in own if isinstance(rows, str)] for own in asked]
    starts = sample.rows[[len(sample.rows) * at // _STRETCHES for at in range(1, _STRETCHES)]]
    stretch = " + ".join(f"({ROW} >= {start})::INTEGER" for start in starts)
    every = list(dict.fromkeys(["true", *(each for own in conditions for each in own)]))
    parts = [counts for _, counts in sorted(count_by(sample.table, every, stretch).items())]
    return [
        [(part["true"], [part[each] for each in own]) for part in parts if own]
        for own in conditions
    ]


def _settle(trial: _Trial) -> tuple[Check, float] | None:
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


def _settle_rate(trial: _Trial) -> tuple[Check, float] | None:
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


def _settle_top(trial: _Trial, check: TopShare) -> tuple[Check, float] | None:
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


def _settle_distribution(trial: _Trial, check: Distribution) -> tuple[Check, float] | None:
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
