"""Violations of approximate functional dependencies, such as a ZIP code with two cities."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from subtab_cli.quality import violations
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.quality.violations import BrokenDependency, violation_rate
from subtab_cli.stats.dependencies import Dependency
from subtab_cli.table.scans.dependencies import Agreement, Violation
from subtab_cli.table.schema.column import Kind

TURN = 90

# The thresholds below were chosen by experiment.
#: Violations that are probably real are reported as info, up to this share of the rows.
_NOTABLE_SHARE = 0.01
#: A dependency with less agreement than this is tested on the sample before it gets a scan.
_SCANNED_AGREEMENT = 0.98
#: Errors are at most this share of the rows, times (1 - agreement by chance) to this power.
_ERROR_RATE, _CHANCE_POWER = 0.12, 3
#: A key's violations count as random up to their Poisson mean, so many deviations and so many rows.
_DEVIATIONS, _SLACK_ROWS = 3, 1.5
#: This share of all violating rows must be spread at random.
_SPREAD_SHARE = 0.7
#: So many wrong numbers are one-sided if under this share lies on one side of the usual value.
_FEWEST_SIDED, _SIDE_SHARE = 20, 0.1
#: Gaps are errors if the key fills this share of them, and they are at most that share of the rows.
_FILLED_GAPS_SHARE, _MOST_GAPS_SHARE = 0.3, 0.25
#: A key fills a gap if this share of its rows agree.
_FILLING_SHARE = 0.8
#: Where two random rows agree this often, so many rows must agree to fill a gap.
_HIGH_CHANCE, _FILLING_ROWS = 0.3, 4


def detect(survey: Survey) -> Iterator[Finding]:
    strong = [
        each
        for each in survey.dependencies
        if each.strength >= violations.STRONG and not survey.fields[each.value].voted
    ]
    chosen = violations.best(survey, strong)
    measured = violations.measure(survey, chosen, partial(_worth_scan, survey))
    found = [broken for pair in measured if (broken := _judge(survey, *pair))]
    for broken in found:
        broken.blame()
    yield from (broken.finding() for broken in found)


def _worth_scan(survey: Survey, own: list[Dependency]) -> list[Dependency]:
    """Drop the dependencies whose violations in the sample are many and look real."""
    if survey.sample.whole:
        return own
    weak = [each for each in own if each.agreement < _SCANNED_AGREEMENT]
    dropped = {
        each
        for each, found in violations.agreements_in(survey, survey.sample.table, weak)
        if violation_rate(found) > _NOTABLE_SHARE and not _judge(survey, each, found)
    }
    return [each for each in own if each not in dropped]


def _judge(survey: Survey, dependency: Dependency, found: Agreement) -> BrokenDependency | None:
    """A warning for violations that look like errors, or else info for a few that look real."""
    key, value = survey.fields[dependency.key], survey.fields[dependency.value]
    unclaimed, rate = violations.unclaimed(survey, dependency, found), violation_rate(found)
    differing = [each for each in unclaimed if each.value is not None]
    # A measurement is no identifier, so two different things may well share one.
    key_is_measure = key.column.kind is Kind.NUMBER and not key.type
    errors: list[Violation] = []
    # A column with one dominant value often agrees by luck, so it is allowed fewer violations.
    if rate <= _ERROR_RATE * (1 - dependency.chance) ** _CHANCE_POWER:
        errors = [] if key_is_measure else _wrong_values(value, differing, rate)
        errors += _wrong_gaps(survey, dependency, [v for v in unclaimed if v.value is None])
    if errors:
        return BrokenDependency(key, value, Severity.WARNING, errors, found)
    if differing and rate <= _NOTABLE_SHARE and not key_is_measure:
        return BrokenDependency(key, value, Severity.INFO, differing, found)
    return None


def _wrong_values(field: Field, differing: list[Violation], rate: float) -> list[Violation]:
    """The violations that are spread evenly over the keys, which are probably errors.

    Those that are concentrated in a few keys are probably real.
    """
    by_key: Counter[str] = Counter()
    for each in differing:
        by_key[each.key] += each.count

    def is_random(each: Violation) -> bool:
        expected = rate * each.size
        return by_key[each.key] <= _SLACK_ROWS + expected + _DEVIATIONS * math.sqrt(expected)

    spread = list(filter(is_random, differing))
    if sum(each.count for each in spread) < _SPREAD_SHARE * by_key.total():
        return []
    outvoted = [each for each in spread if each.agreeing >= 2 * by_key[each.key]]
    return [] if field.column.kind.numeric and _one_sided(outvoted) else outvoted


def _one_sided(differing: list[Violation]) -> bool:
    """Whether nearly all numbers lie on one side of the usual value, as parts of a total do."""
    try:
        above = [float(each.value or 0) > float(each.usual) for each in differing]
    except ValueError:
        return False
    if len(above) < _FEWEST_SIDED:
        return False
    return not _SIDE_SHARE <= sum(above) / len(above) <= 1 - _SIDE_SHARE


def _wrong_gaps(survey: Survey, dependency: Dependency, gaps: list[Violation]) -> list[Violation]:
    """The gaps whose value follows from other rows with the same key.

    If that is true of few of a column's gaps, or of very many rows, the gaps are intended.
    """
    field = survey.fields[dependency.value]
    fewest = 1 if dependency.chance < _HIGH_CHANCE else _FILLING_ROWS
    fillable = [g for g in gaps if g.agreeing >= max(_FILLING_SHARE * g.size, g.count, fewest)]
    absent = field.summary.missing + field.rows_of(field.blanks)
    filled = sum(each.count for each in fillable)
    unintended = _FILLED_GAPS_SHARE * absent <= filled <= _MOST_GAPS_SHARE * survey.table.size
    return fillable if unintended and not field.blamed_gaps else []
