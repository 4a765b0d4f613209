"""Broken dependencies: one column fixes another in all but a few rows."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import EXAMPLES, Field, Survey, quoted
from subtab_cli.quality.truth_discovery import has_source
from subtab_cli.stats.dependencies import Dependency, dependencies
from subtab_cli.table.sampling.encoded import MISSING, EncodedColumn
from subtab_cli.table.scans.dependencies import Agreement, Violation, agreements
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import among, lookup
from subtab_cli.table.table import Table
from subtab_cli.words import percent

TURN = 90

_FIRM = 0.8
#: Records of one thing from several sources may agree this little, if they do so in most columns.
_LOOSE = 0.3
_MOST = 30
#: Exceptions that are no slips are worth knowing if they are at most this share of the rows.
_NOTABLE = 0.01


@dataclass(frozen=True)
class _Breach:
    key: Field
    value: Field
    severity: Severity
    violations: Sequence[Violation]
    found: Agreement

    @property
    def where(self) -> str:
        key, value = self.key.column, self.value.column
        keys = among(key.text, sorted({each.key for each in self.violations}))
        gap = f"{value.missing} OR {among(value.text, self.value.blanks)}"
        pair = f"{key.text} || '→' || CASE WHEN {gap} THEN '' ELSE {value.text} END"
        pairs = [f"{each.key}→{each.value or ''}" for each in self.violations]
        return f"{keys} AND {among(pair, pairs)}"


def detect(survey: Survey) -> Iterator[Finding]:
    fields = survey.fields
    found = dependencies([_unclaimed(field) for field in fields], _LOOSE, survey.table.seed)
    loose = _records_of_one_thing(found, fields)
    covered = {
        at
        for each in loose
        if each.strength < _FIRM
        for at in (each.key, *(d.value for d in loose))
    }
    firm = [each for each in found if each.strength >= _FIRM and each.value not in covered]
    loose = loose if covered else set()
    chosen = _best([each for each in found if each in loose] + firm, survey)
    breaches = [
        breach
        for each, measured in _measured(survey, chosen[:_MOST], loose)
        for breach in _breaches(survey, each, measured, each in loose)
    ]
    wrong = {b.value: b for b in breaches if b.severity is Severity.WARNING}
    for breach in breaches:
        # Where a third column shows that the key is what is wrong, its dependents are right.
        doubt = wrong.get(breach.key)
        yield _finding(breach, doubt if doubt and doubt.key is not breach.value else None)


def _unclaimed(field: Field) -> EncodedColumn:
    cells = field.cells
    if not field.claimed:
        return cells
    taken = np.array([value in field.claimed for value in cells.values.tolist()] + [False] * 2)
    return replace(cells, codes=np.where(taken[cells.codes], MISSING, cells.codes))


def _records_of_one_thing(found: list[Dependency], fields: Sequence[Field]) -> set[Dependency]:
    """The dependencies on a key that several sources report on, and that fixes most columns."""
    by_key = defaultdict(list)
    for each in found:
        counts = fields[each.key].cells.counts
        if each.chance < 0.1 and len(counts) >= 10 and np.median(counts) >= 5:
            by_key[each.key].append(each)
    repeating = sum(1 < len(f.cells.values) < 0.9 * f.cells.counts.sum() for f in fields)
    ample = [own for own in by_key.values() if len(own) >= max(3, 0.6 * (repeating - 1))]
    best = max(ample, key=lambda own: sum(d.strength * d.reach for d in own), default=None)
    if best is None:
        return set()
    key, values = fields[best[0].key], [fields[each.value] for each in best]
    others = [field.cells for field in fields if field is not key and field not in values]
    return set(best) if has_source(key.cells, [own.cells for own in values], others) else set()


def _best(found: list[Dependency], survey: Survey) -> list[Dependency]:
    """For each column, the key that fixes it best, and the firmest of those first."""

    def merit(each: Dependency) -> float:
        return each.reach * max(each.strength, 0) ** 4

    by_value = defaultdict(list)
    for each in found:
        by_value[each.value].append(each)
    chosen: dict[int, Dependency] = {}
    for value, own in by_value.items():
        best = max(map(merit, own))
        # Of two columns that fix each other, only a third can tell which is wrong.
        chosen[value] = min(
            (each for each in own if merit(each) >= 0.9 * best),
            key=lambda d: (d.key in chosen and chosen[d.key].key == d.value, -merit(d)),
        )
    if survey.sample.whole:
        chosen = {at: each for at, each in chosen.items() if not _holds(each, survey.fields)}
    return sorted(chosen.values(), key=lambda each: -merit(each))


def _holds(dependency: Dependency, fields: Sequence[Field]) -> bool:
    """Whether the sample has no exception, which spares a scan where it is the whole table."""
    key, value = fields[dependency.key].cells, fields[dependency.value].cells
    seen = np.zeros(len(key.values) + 2, dtype=int)
    seen[key.codes] = value.codes
    return bool(((seen[key.codes] == value.codes) | (key.codes < 0)).all())


def _measured(
    survey: Survey, chosen: list[Dependency], loose: set[Dependency]
) -> Iterator[tuple[Dependency, Agreement]]:
    """The exact agreement of each dependency, in a scan for each key."""

    def measure(table: Table, own: list[Dependency]) -> Iterator[tuple[Dependency, Agreement]]:
        values = {fields[each.value].column: fields[each.value].blanks for each in own}
        known = survey.joints if table is survey.table else ()
        found = (
            agreements(table, fields[own[0].key].column, values, survey.listed, known)
            if own
            else []
        )
        return zip(own, found, strict=True)

    fields, by_key = survey.fields, defaultdict(list)
    for each in chosen:
        by_key[each.key].append(each)
    for own in by_key.values():
        rough = [each for each in own if each.agreement < 0.98 and each not in loose]
        # Many exceptions that are no slips show in the sample, and are not worth a scan.
        for each, found in measure(survey.sample.table, [] if survey.sample.whole else rough):
            if found.violating > _NOTABLE * found.rows and not any(
                _breaches(survey, each, found, loose=False)
            ):
                own.remove(each)
        for each, found in measure(survey.table, own):
            key, value = fields[each.key], fields[each.value]
            gaps = key.summary.missing or value.summary.missing or value.blanks
            value.implied = not (found.violations or gaps or key.implied)
            yield each, found


def _breaches(
    survey: Survey, dependency: Dependency, found: Agreement, loose: bool
) -> Iterator[_Breach]:
    key, value = survey.fields[dependency.key], survey.fields[dependency.value]
    taken = {text for text in value.claimed if isinstance(text, str)}
    taken |= set(map(value.column.spell, value.claimed_numbers))
    violations = [
        each
        for each in found.violations
        if each.key not in key.claimed and each.usual not in taken and each.value not in taken
    ]
    rate = found.violating / max(found.rows, 1)
    others = [each for each in violations if each.value is not None]
    slips = others + _contested(others) if loose else _slips(others, rate, dependency)
    # A measure names nothing, so two different things may well share one.
    measured = key.column.kind is Kind.NUMBER and not key.type
    if not loose and (measured or (value.column.kind.numeric and _one_sided(slips))):
        slips = []
    gaps = [each for each in violations if each.value is None]
    if not loose:
        gaps = [each for each in gaps if _firm(rate, dependency) and _fills(each, dependency)]
        # Where the key fills few of a column's gaps, or there are very many, they are by design.
        absent = value.summary.missing + value.rows_of(value.blanks)
        filled = sum(each.count for each in gaps)
        if value.blamed_gaps or not 0.3 * absent <= filled <= 0.25 * survey.table.size:
            gaps = []
    if slips or gaps:
        yield _Breach(key, value, Severity.WARNING, slips + gaps, found)
    elif others and rate <= _NOTABLE and not measured:
        yield _Breach(key, value, Severity.INFO, others, found)


def _contested(violations: list[Violation]) -> list[Violation]:
    """The commonest value of each key that gives it no majority, which is thus in doubt too."""
    split = {each.key: each for each in violations if 2 * each.agreeing < each.size}
    return [replace(each, value=each.usual, count=each.agreeing) for each in split.values()]


def _slips(violations: list[Violation], rate: float, dependency: Dependency) -> list[Violation]:
    """The exceptions that look like slips, which fall evenly, and not like facts, which gather."""
    against: Counter[str] = Counter()
    for each in violations:
        against[each.key] += each.count

    def scattered(each: Violation) -> bool:
        expected = rate * each.size
        return against[each.key] <= 1.5 + expected + 3 * math.sqrt(expected)

    even = list(filter(scattered, violations))
    if sum(each.count for each in even) < 0.7 * against.total() or not _firm(rate, dependency):
        return []
    return [each for each in even if each.agreeing >= max(2, 2 * against[each.key])]


def _firm(rate: float, dependency: Dependency) -> bool:
    # A column with one usual value is often right by luck, so it must agree all the more.
    return rate <= 0.12 * (1 - dependency.chance) ** 3


def _one_sided(slips: list[Violation]) -> bool:
    """Whether many numbers all miss their usual value on one side, as parts of a total do."""
    try:
        above = [float(each.value or 0) > float(each.usual) for each in slips]
    except ValueError:
        return False
    return len(above) >= 20 and not 0.1 <= sum(above) / len(above) <= 0.9


def _fills(gap: Violation, dependency: Dependency) -> bool:
    """Whether the other rows with a gap's key leave no doubt about what belongs in it."""
    return gap.agreeing >= max(0.8 * gap.size, gap.count, 1 if dependency.chance < 0.3 else 4)


def _finding(breach: _Breach, doubt: _Breach | None) -> Finding:
    key, value, found = breach.key, breach.value, breach.found
    clearest = sorted(
        breach.violations, key=lambda each: (each.value is None, each.count / each.agreeing)
    )
    usual = lookup(key.column.text, _majorities(breach.violations), value.column.text)
    held = percent(1 - found.violating / max(found.rows, 1))
    wrong = breach.severity is Severity.WARNING
    gaps = sum(each.value is None for each in breach.violations)
    fault = (
        "differ from" if not gaps else "lack" if gaps == len(clearest) else "lack or differ from"
    )
    return Finding(
        "broken-dependency",
        (key.name, value.name),
        breach.severity,
        UNCOUNTED if doubt else sum(each.count for each in breach.violations),
        f"{key.name} fixes {value.name} in {held} of rows; these {fault} the usual value",
        f"{breach.where} AND NOT ({doubt.where})" if doubt else breach.where,
        tuple(map(_example, clearest[:EXAMPLES])),
        (value.name,) if wrong else (),
        {value.name: usual} if wrong else {},
        partial=not found.complete,
    )


def _majorities(violations: Sequence[Violation]) -> dict[str, str]:
    return {each.key: each.usual for each in violations if 2 * each.agreeing >= each.size}


def _example(each: Violation) -> str:
    held = quoted(each.value) if each.value else "a gap"
    return f"{quoted(each.key)} has {held} → {quoted(each.usual)}"
