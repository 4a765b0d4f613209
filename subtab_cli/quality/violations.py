"""Choosing approximate functional dependencies, counting their violations and reporting them.

The detectors `dependencies` and `truth_discovery` share this. They differ in which violations they
take for errors.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import EXAMPLES, Field, Survey, quoted
from subtab_cli.stats.dependencies import Dependency
from subtab_cli.table.scans.dependencies import Agreement, Violation, agreements
from subtab_cli.table.sql import among, lookup
from subtab_cli.table.table import Table
from subtab_cli.words import percent

#: The strength (Cohen's kappa) from which a dependency counts as holding. Chosen by experiment.
STRONG = 0.8
#: Only so many dependencies are checked, since each key costs a scan.
_MOST_DEPENDENCIES = 30
#: A key's score is its reach times its strength to this power. Chosen by experiment.
_STRENGTH_POWER = 4
#: Keys that score this share of the best one count as equally good.
_NEARLY_BEST = 0.9


@dataclass(frozen=True)
class BrokenDependency:
    """The `violations` to report of the dependency of `value` on `key`."""

    key: Field
    value: Field
    severity: Severity
    violations: Sequence[Violation]
    agreement: Agreement

    @property
    def where(self) -> str:
        """SQL for the violating rows."""
        key, value = self.key.column, self.value.column
        keys = among(key.text, sorted({each.key for each in self.violations}))
        gap = f"{value.missing} OR {among(value.text, self.value.blanks)}"
        pair = f"{key.text} || '→' || CASE WHEN {gap} THEN '' ELSE {value.text} END"
        pairs = [f"{each.key}→{each.value or ''}" for each in self.violations]
        return f"{keys} AND {among(pair, pairs)}"

    def blame(self) -> None:
        """Record in which rows the dependent column is wrong, for findings that have it as key."""
        if self.severity is Severity.WARNING:
            self.value.contradicted = self.key, self.where

    def finding(self) -> Finding:
        """The finding, without the rows in which a third column shows the key to be wrong."""
        key, value = self.key, self.value
        where, count = self.where, sum(each.count for each in self.violations)
        if key.contradicted and key.contradicted[0] is not value:
            where, count = f"{where} AND NOT ({key.contradicted[1]})", UNCOUNTED
        clearest = sorted(
            self.violations, key=lambda each: (each.value is None, each.count / each.agreeing)
        )
        majorities = {v.key: v.usual for v in self.violations if 2 * v.agreeing >= v.size}
        wrong = self.severity is Severity.WARNING
        return Finding(
            "broken-dependency",
            (key.name, value.name),
            self.severity,
            count,
            self._message(),
            where,
            tuple(map(_example, clearest[:EXAMPLES])),
            (value.name,) if wrong else (),
            {value.name: lookup(key.column.text, majorities, value.column.text)} if wrong else {},
            partial=not self.agreement.complete,
        )

    def _message(self) -> str:
        held = percent(1 - violation_rate(self.agreement))
        verbs = {"lack" if each.value is None else "differ from" for each in self.violations}
        return (
            f"{self.key.name} determines {self.value.name} in {held} of rows; "
            f"these {' or '.join(sorted(verbs, reverse=True))} the usual value"
        )


def violation_rate(agreement: Agreement) -> float:
    return agreement.violating / max(agreement.rows, 1)


def best(survey: Survey, found: Sequence[Dependency]) -> list[Dependency]:
    """For each column, its dependency on the key that determines it best, the strongest first."""

    def score(each: Dependency) -> float:
        return each.reach * max(each.strength, 0) ** _STRENGTH_POWER

    by_value = defaultdict(list)
    for each in found:
        by_value[each.value].append(each)
    chosen: dict[int, Dependency] = {}
    for value, own in by_value.items():
        top = max(map(score, own))
        # Avoid choosing both A → B and B → A, which cannot tell which of the two is wrong.
        chosen[value] = min(
            (each for each in own if score(each) >= _NEARLY_BEST * top),
            key=lambda d: (d.key in chosen and chosen[d.key].key == d.value, -score(d)),
        )
    # If the sample is the whole table, a dependency that holds in it needs no scan.
    broken = [d for d in chosen.values() if not (survey.sample.whole and _holds(d, survey.fields))]
    return sorted(broken, key=lambda each: -score(each))[:_MOST_DEPENDENCIES]


def measure(
    survey: Survey,
    chosen: Sequence[Dependency],
    worth_scan: Callable[[list[Dependency]], list[Dependency]] = list,
) -> Iterator[tuple[Dependency, Agreement]]:
    """The exact agreement of each dependency, in one scan for each key.

    `worth_scan` can drop some of a key's dependencies before the scan.
    """
    by_key = defaultdict(list)
    for each in chosen:
        by_key[each.key].append(each)
    for own in by_key.values():
        for each, found in agreements_in(survey, survey.table, worth_scan(own)):
            key, value = survey.fields[each.key], survey.fields[each.value]
            gaps = key.summary.missing or value.summary.missing or value.blanks
            value.implied = not (found.violations or gaps or key.implied)
            yield each, found


def agreements_in(
    survey: Survey, table: Table, own: Sequence[Dependency]
) -> list[tuple[Dependency, Agreement]]:
    """The agreement of some dependencies on one key, in the survey's table or in its sample."""
    if not own:
        return []
    fields = survey.fields
    values = {fields[each.value].column: fields[each.value].blanks for each in own}
    known = survey.joints if table is survey.table else ()
    found = agreements(table, fields[own[0].key].column, values, survey.listed, known)
    return list(zip(own, found, strict=True))


def unclaimed(survey: Survey, dependency: Dependency, agreement: Agreement) -> list[Violation]:
    """The violations that involve no value which an earlier detector has claimed."""
    key, value = survey.fields[dependency.key], survey.fields[dependency.value]
    taken = {text for text in value.claimed if isinstance(text, str)}
    taken |= set(map(value.column.spell, value.claimed_numbers))
    return [
        each
        for each in agreement.violations
        if each.key not in key.claimed and each.usual not in taken and each.value not in taken
    ]


def _holds(dependency: Dependency, fields: Sequence[Field]) -> bool:
    """Whether the sample has no violation."""
    key, value = fields[dependency.key].cells, fields[dependency.value].cells
    # Two more slots take the negative codes of missing and invalid keys.
    seen = np.zeros(len(key.values) + 2, dtype=int)
    seen[key.codes] = value.codes
    return bool(((seen[key.codes] == value.codes) | (key.codes < 0)).all())


def _example(each: Violation) -> str:
    held = quoted(each.value) if each.value else "a gap"
    return f"{quoted(each.key)} has {held} → {quoted(each.usual)}"
