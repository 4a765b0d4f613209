"""Learning checks from good batches: propose on their samples, then try on all of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.binning.fit import fit_bins
from subtab_cli.errors import InputError
from subtab_cli.notes import note, track
from subtab_cli.quality.checks import tolerance
from subtab_cli.quality.checks.aggregate_checks import NoOtherColumns, RowCount
from subtab_cli.quality.checks.check import Batch, Check
from subtab_cli.quality.checks.enforce import enforce, prepare
from subtab_cli.quality.checks.key_checks import Unique
from subtab_cli.quality.checks.moving import moves_on, wanders
from subtab_cli.quality.checks.personal import looks_personal
from subtab_cli.quality.checks.proposal import FEWEST, Proposal, Subject
from subtab_cli.quality.checks.propose import propose_column, propose_type
from subtab_cli.quality.checks.propose_relations import propose_relations
from subtab_cli.quality.checks.reader import learn_levels
from subtab_cli.quality.checks.row_checks import NotMissing
from subtab_cli.quality.checks.settle import Trial, settle
from subtab_cli.quality.checks.suite import Suite
from subtab_cli.quality.pii.values import holds_personal
from subtab_cli.quality.results import Severity
from subtab_cli.table.scans.counts import count_by
from subtab_cli.table.scans.samples import pool
from subtab_cli.table.scans.violations import Rows
from subtab_cli.table.schema.column import Kind, kind_of
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table
from subtab_cli.words import listing

_STRETCHES = 8
_BURST = 0.15


@dataclass(frozen=True)
class Learned:
    """`seen` has, for a check, the highest share that it met in a good batch."""

    suite: Suite
    sizes: tuple[int, ...]
    moving: frozenset[str]
    seen: dict[Check, float]


def learn(tables: Sequence[Table]) -> Learned:
    """Checks that each of these batches passes, and that a next one like them should."""
    for table in (table for table in tables if not table.size):
        raise InputError(f"cannot learn from {table.name}: it has no rows")
    names = _common_columns(tables)
    pooled = pool(tables, names).with_inferred_types()
    subjects, proposals = _propose(pooled, tables)
    proposals = [proposal for proposal in proposals if _may_learn(proposal.check, tables)]
    checks = [proposal.check for proposal in proposals]
    sizes = [table.size for table in tables]
    steps = track(tables, "Learning", len(tables))
    verdicts = zip(*(enforce(prepare(table, checks), checks) for table in steps), strict=True)
    clustering = tolerance.clustering([subject.cells for subject in subjects], min(sizes))
    kept: dict[tuple[str, tuple[str, ...], str], tuple[Check, float]] = {}
    for proposal, own, stretches in zip(
        proposals, verdicts, _stretches(pooled, checks), strict=True
    ):
        if settled := settle(Trial(proposal, own, sizes, stretches, len(names), clustering)):
            # Of two proposals for one thing, the stricter comes first.
            kept.setdefault((settled[0].key, settled[0].columns, settled[0].title), settled)
    low, high = tolerance.size_limits(sizes)
    table_checks: list[Check] = [RowCount(min=low, max=high)]
    if all(len(table.names) == len(names) for table in tables):
        table_checks.append(NoOtherColumns(severity=Severity.WARNING))
    personal = {subject.name.lower(): True for subject in subjects if subject.personal}
    levels = learn_levels(event for table in tables for event in table.events)
    suite = Suite((*table_checks, *(check for check, _ in kept.values())), personal, levels=levels)
    moving = frozenset(subject.name for subject in subjects if subject.moving)
    return Learned(suite, tuple(sizes), moving, dict(kept.values()))


def _may_learn(check: Check, tables: Sequence[Table]) -> bool:
    """No check may quote a secret, or judge text that the reader has parsed in some batch."""
    if check.judges_text:
        stored = {kind_of(table.column(check.columns[0]).type) for table in tables}
        if stored != {Kind.TEXT}:
            return False
    return not holds_personal(check.quoted)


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
        personal = any(map(looks_personal, {cells, *own}))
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
    found = sorted(count_by(sample.table, every, stretch).items())
    parts = [dict(zip(every, counts, strict=True)) for _, counts in found]
    return [
        [(part["true"], [part[each] for each in own]) for part in parts if own]
        for own in conditions
    ]
