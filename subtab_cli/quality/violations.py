"""Counting and reporting the values that lose the vote of `truth_discovery`."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.quality.fields import EXAMPLES, Field, quoted
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.stats.dependencies import Dependency
from subtab_cli.table.scans.dependencies import Agreement, Violation
from subtab_cli.table.sql import among, lookup
from subtab_cli.words import percent

#: The strength (Cohen's kappa) from which a dependency counts as holding. Chosen by experiment.
STRONG = 0.8


@dataclass(frozen=True)
class BrokenDependency:
    """The `violations` to report of the dependency of `value` on `key`."""

    key: Field
    value: Field
    violations: Sequence[Violation]
    agreement: Agreement

    def finding(self) -> Finding:
        key, value = self.key, self.value
        pairs = [f"{each.key}→{each.value or ''}" for each in self.violations]
        where, count = among(value.signature([key]), pairs), sum(v.count for v in self.violations)
        clearest = sorted(
            self.violations, key=lambda each: (each.value is None, each.count / each.agreeing)
        )
        majorities = {v.key: v.usual for v in self.violations if 2 * v.agreeing >= v.size}
        return Finding(
            "broken-dependency",
            (key.name, value.name),
            Severity.WARNING,
            count,
            self._message(),
            where,
            tuple(map(_example, clearest[:EXAMPLES])),
            (value.name,),
            {value.name: lookup(key.column.text, majorities, value.column.text)},
            partial=not self.agreement.complete,
        )

    def _message(self) -> str:
        held = percent(1 - self.agreement.violating / max(self.agreement.rows, 1))
        verbs = {"lack" if each.value is None else "differ from" for each in self.violations}
        return (
            f"{self.key.name} determines {self.value.name} in {held} of rows; "
            f"these {' or '.join(sorted(verbs, reverse=True))} the usual value"
        )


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


def _example(each: Violation) -> str:
    held = quoted(each.value) if each.value else "a gap"
    return f"{quoted(each.key)} has {held} → {quoted(each.usual)}"
