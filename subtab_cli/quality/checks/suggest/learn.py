"""Learning a suite: propose checks from the batches' samples, then calibrate them on all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from subtab_cli.binning.fit import fit_bins
from subtab_cli.errors import InputError
from subtab_cli.notes import note, track
from subtab_cli.quality.checks.aggregate_checks import NoOtherColumns, RowCount
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.enforce import enforce, prepare
from subtab_cli.quality.checks.key_checks import Unique
from subtab_cli.quality.checks.suggest import tolerance
from subtab_cli.quality.checks.suggest.associations import propose_associations
from subtab_cli.quality.checks.suggest.calibrate import (
    Calibrated,
    CandidateCheck,
    Firmness,
    calibrate,
)
from subtab_cli.quality.checks.suggest.candidates import propose_column, propose_type
from subtab_cli.quality.checks.suggest.drift import (
    TrainingColumn,
    find_clock,
    is_autocorrelated,
    is_moving,
)
from subtab_cli.quality.checks.suggest.keys import propose_keys
from subtab_cli.quality.checks.suggest.ranges import FEWEST_TO_LEARN
from subtab_cli.quality.checks.suggest.references import propose_references
from subtab_cli.quality.checks.suggest.relations import propose_relations
from subtab_cli.quality.checks.suggest.times import propose_times
from subtab_cli.quality.checks.suite import OTHER_EVENTS, EventLevel, Suite
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.quality.results import Severity
from subtab_cli.table.scans.samples import pool
from subtab_cli.table.schema.column import Kind, kind_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: Up to this many rows, further keys and dependencies cost a run no noticeable time.
_SMALL_BATCH = 500_000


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
    calibrated = _calibrate(candidates, tables)
    sizes = tuple(table.size for table in tables)
    low, high = tolerance.size_limits(sizes)
    fewer, more = tolerance.usual_sizes(sizes)
    usual = RowCount(min=max(low, fewer), max=more, severity=Severity.WARNING)
    checks: list[Check] = [RowCount(min=low, max=high), usual]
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
    subjects, candidates = [], [CandidateCheck(Unique(), Firmness.LAW)]
    clock = find_clock(pooled.sample.cells)
    for cells, bins in zip(pooled.sample.cells, fit_bins(pooled.sample), strict=True):
        own = [batch[cells.column.name] for batch in batches]
        subject = TrainingColumn(
            cells,
            own,
            bins,
            personal=any(map(looks_personal, {cells, *own})),
            moving=is_moving(cells, own),
            autocorrelated=is_autocorrelated(cells, clock),
        )
        subjects.append(subject)
        nested = subject.name.lower() in tables[0].fields
        candidates += [propose_type(subject, own, nested=nested), *propose_column(subject)]
    if pooled.size < FEWEST_TO_LEARN:
        note(f"with fewer than {FEWEST_TO_LEARN} rows, little more than the schema is learned")
        return subjects, candidates
    candidates += propose_times(subjects, clock, tables)
    candidates += propose_references(subjects, clock)
    small = all(table.size <= _SMALL_BATCH for table in tables)
    candidates += [*propose_keys(subjects, small), *propose_relations(subjects, small)]
    return subjects, [*candidates, *propose_associations(subjects, candidates)]


def _may_learn(check: Check, tables: Sequence[Table]) -> bool:
    """A check may not contain personal values, or test the spelling of cells that were parsed."""
    if check.tests_spelling:
        stored = {kind_of(table.column(check.columns[0]).type) for table in tables}
        if stored != {Kind.TEXT}:
            return False
    return not holds_personal(check.literals)


def _calibrate(candidates: Sequence[CandidateCheck], tables: Sequence[Table]) -> list[Calibrated]:
    """Run the candidates on all rows of each batch, and keep those that get a useful tolerance."""
    checks, sizes = [each.check for each in candidates], [table.size for table in tables]
    steps = track(tables, "Learning", len(tables))
    verdicts = zip(*(enforce(prepare(table, checks), checks) for table in steps), strict=True)
    kept: dict[Check, Calibrated] = {}
    for candidate, own in zip(candidates, verdicts, strict=True):
        if found := calibrate(candidate, own, sizes):
            # Of two candidates for the same check, the stricter comes first and is kept.
            kept.setdefault(candidate.check, found)
    return list(kept.values())


def _event_levels(tables: Sequence[Table]) -> dict[str, EventLevel]:
    """The kinds of reader event that a good batch had become warnings, and all others errors."""
    seen: dict[str, EventLevel] = {e.kind.value: "warning" for t in tables for e in t.events}
    return {**seen, OTHER_EVENTS: "error"}
