"""Learning a suite: propose checks from the batches' samples, then calibrate them on all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from subtab_cli.binning.fit import fit_bins
from subtab_cli.errors import InputError
from subtab_cli.notes import note, track
from subtab_cli.quality.checks.aggregate_checks import NoOtherColumns, RowCount
from subtab_cli.quality.checks.check import Batch, Check
from subtab_cli.quality.checks.enforce import enforce, prepare
from subtab_cli.quality.checks.key_checks import Unique
from subtab_cli.quality.checks.row_checks import NotMissing
from subtab_cli.quality.checks.suggest import tolerance
from subtab_cli.quality.checks.suggest.calibrate import (
    Calibrated,
    CandidateCheck,
    CandidateResults,
    Novelty,
    calibrate,
)
from subtab_cli.quality.checks.suggest.candidates import propose_column, propose_type
from subtab_cli.quality.checks.suggest.drift import TrainingColumn, is_autocorrelated, is_moving
from subtab_cli.quality.checks.suggest.ranges import FEWEST_TO_LEARN
from subtab_cli.quality.checks.suggest.relations import propose_relations
from subtab_cli.quality.checks.suite import OTHER_EVENTS, EventLevel, Suite
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.quality.results import Severity
from subtab_cli.table.scans.counts import count_by
from subtab_cli.table.scans.samples import pool
from subtab_cli.table.schema.column import Kind, kind_of
from subtab_cli.table.sql import ROW
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: The pooled sample is cut into this many runs of adjacent rows, whose differences estimate drift.
_SEGMENTS = 8


@dataclass(frozen=True)
class SuggestedSuite:
    """A learned suite, with the facts that its file gives in comments."""

    suite: Suite
    #: The number of rows in each batch.
    sizes: tuple[int, ...]
    #: The columns that will hold new values in later batches.
    moving: frozenset[str]
    #: For each check, the highest share that a good batch had.
    seen: Mapping[Check, float]


def learn(tables: Sequence[Table]) -> SuggestedSuite:
    """Checks that each of these batches passes, and that a similar next batch should pass."""
    for table in (table for table in tables if not table.size):
        raise InputError(f"cannot learn from {table.name}: it has no rows")
    names = _common_columns(tables)
    pooled = pool(tables, names).with_inferred_types()
    subjects, candidates = _propose(pooled, tables)
    candidates = [each for each in candidates if _may_learn(each.check, tables)]
    calibrated = _calibrate(candidates, tables, pooled)
    sizes = tuple(table.size for table in tables)
    low, high = tolerance.size_limits(sizes)
    checks: list[Check] = [RowCount(min=low, max=high)]
    if all(len(table.names) == len(names) for table in tables):
        checks.append(NoOtherColumns(severity=Severity.WARNING))
    checks += [each.check for each in calibrated]
    personal = {subject.name.lower(): True for subject in subjects if subject.personal}
    suite = Suite(tuple(checks), personal, levels=_event_levels(tables))
    moving = frozenset(subject.name for subject in subjects if subject.moving)
    return SuggestedSuite(suite, sizes, moving, dict(calibrated))


def _common_columns(tables: Sequence[Table]) -> list[str]:
    every = dict.fromkeys(name for table in tables for name in table.names)
    common = set(every).intersection(*(table.names for table in tables))
    if not common:
        raise InputError("the batches have no column in common")
    if others := [name for name in every if name not in common]:
        note(f"learned nothing about {listing(others)}, which some batches lack")
    return [name for name in every if name in common]


def _propose(
    pooled: Table, tables: Sequence[Table]
) -> tuple[list[TrainingColumn], list[CandidateCheck]]:
    batches = [{cells.column.name: cells for cells in table.sample.cells} for table in tables]
    subjects, candidates = [], [CandidateCheck(Unique())]
    # In a table with no date or time, autocorrelation is taken to come from sorting, not drift.
    timed = any(column.kind.temporal for column in pooled.columns)
    for cells, bins in zip(pooled.sample.cells, fit_bins(pooled.sample), strict=True):
        own = [batch[cells.column.name] for batch in batches]
        subject = TrainingColumn(
            cells,
            bins,
            personal=any(map(looks_personal, {cells, *own})),
            moving=is_moving(cells, own),
            autocorrelated=timed and is_autocorrelated(cells),
        )
        subjects.append(subject)
        candidates += [propose_type(subject, own), *propose_column(subject)]
    if pooled.size < FEWEST_TO_LEARN:
        note(f"with fewer than {FEWEST_TO_LEARN} rows, little more than the schema is learned")
        return subjects, candidates
    relations = propose_relations(subjects)
    # Gaps that a rule explains, such as those of cancelled orders, come in bursts. That rule
    # catches any other gap, so the column's own `not_missing` can be lenient.
    explained = {NotMissing(columns=r.check.columns[:1]) for r in relations if r.explains_gaps}
    lenient = [
        replace(each, novelty=Novelty.EXPLAINED_GAPS) if each.check in explained else each
        for each in candidates
    ]
    return subjects, lenient + relations


def _may_learn(check: Check, tables: Sequence[Table]) -> bool:
    """A check may not contain personal values, or test the spelling of cells that were parsed."""
    if check.tests_spelling:
        stored = {kind_of(table.column(check.columns[0]).type) for table in tables}
        if stored != {Kind.TEXT}:
            return False
    return not holds_personal(check.literals)


def _calibrate(
    candidates: Sequence[CandidateCheck], tables: Sequence[Table], pooled: Table
) -> list[Calibrated]:
    """Run the candidates on all rows of each batch, and keep those that get a useful tolerance."""
    checks, sizes = [each.check for each in candidates], [table.size for table in tables]
    steps = track(tables, "Learning", len(tables))
    verdicts = zip(*(enforce(prepare(table, checks), checks) for table in steps), strict=True)
    clustering = tolerance.clustering(pooled.sample.cells, min(sizes))
    kept: dict[tuple[str, tuple[str, ...], str], Calibrated] = {}
    for candidate, own, segments in zip(
        candidates, verdicts, _segment_counts(pooled, checks), strict=True
    ):
        results = CandidateResults(candidate, own, sizes, segments, len(pooled.names), clustering)
        if found := calibrate(results):
            # Of two candidates for the same thing, the stricter comes first and is kept.
            kept.setdefault((found.check.key, found.check.columns, found.check.title), found)
    return list(kept.values())


def _segment_counts(pooled: Table, checks: Sequence[Check]) -> list[list[tuple[int, list[int]]]]:
    """For each check, the size of each segment and the counts of the check's conditions in it."""
    sample = pooled.sample
    batch = Batch(sample.table, {cells.column.name: cells for cells in sample.cells})
    conditions = [[r for r in check.row_sets(batch) if isinstance(r, str)] for check in checks]
    starts = sample.rows[[len(sample.rows) * at // _SEGMENTS for at in range(1, _SEGMENTS)]]
    cases = " ".join(f"WHEN {ROW} < {start} THEN {at}" for at, start in enumerate(starts))
    every = list(dict.fromkeys(["true", *(each for own in conditions for each in own)]))
    found = sorted(count_by(sample.table, every, f"CASE {cases} ELSE {len(starts)} END").items())
    parts = [dict(zip(every, counts, strict=True)) for _, counts in found]
    return [
        [(part["true"], [part[each] for each in own]) for part in parts if own]
        for own in conditions
    ]


def _event_levels(tables: Sequence[Table]) -> dict[str, EventLevel]:
    """The kinds of reader event that a good batch had become warnings, and all others errors."""
    seen: dict[str, EventLevel] = {e.kind.value: "warning" for t in tables for e in t.events}
    return {**seen, OTHER_EVENTS: "error"}
