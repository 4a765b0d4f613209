"""Profiling an open table: summarize its columns, run the detectors, and look for causes."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from subtab_cli import notes
from subtab_cli.columns.semantic_types import SemanticType, semantic_type
from subtab_cli.options.profile import MIN_CONFIDENCE
from subtab_cli.quality.detectors import detectors
from subtab_cli.quality.fields import Field
from subtab_cli.quality.group_by import merged, subsets
from subtab_cli.quality.related import Relations, relate
from subtab_cli.quality.results import UNCOUNTED, ColumnProfile, Finding, Profile, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.quality.suspects import weighed
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.joints import joints
from subtab_cli.table.scans.statistics import summaries
from subtab_cli.table.scans.value_counts import count_values
from subtab_cli.table.table import Sample, Table

#: How many rows or values a finding lists for an overview. More would only slow it down.
LISTED = 20_000
#: How many it lists at first when all its rows are wanted. This bounds the memory that is used.
ALL_LISTED = 1_000_000
#: The limit for a second run, which is made only if a wanted finding had more than that.
UNLIMITED = 2**53
#: A wide table has many findings and many possible causes of each. To bound the time, only so many
#: pairs of a finding and a column are tried, the worst findings first, but at least a screenful.
_CAUSES_TRIED, _FEWEST_EXPLAINED = 25_000, 30


class Profiler:
    """Profiles a table. `types` come from the user's file. Findings' SQL is for `self.table`."""

    def __init__(
        self,
        table: Table,
        types: Sequence[SemanticType] = (),
        listed: int = LISTED,
        min_confidence: float = MIN_CONFIDENCE,
    ):
        self._min_confidence = min_confidence
        self.table = table.with_inferred_types()
        self._listed = listed
        spelled = [
            replace(type_, columns=[table.column(name).name for name in type_.columns])
            for type_ in types
        ]
        self._joints = tuple(joints(self.table))
        self._value_counts = count_values(self.table, self.table.sample, self._joints)
        self.types = {own.column.name: semantic_type(own, spelled) for own in self._value_counts}
        self._summaries = summaries(self.table, self._value_counts)

    @cached_property
    def relations(self) -> Relations:
        return Relations(self.table.sample, self.types)

    def profile(self, by: str | None = None, only: Sequence[str] = ()) -> Profile:
        """Run all detectors, or `only` some, on the table or within each group of `by`."""
        table, columns = self.table, self._columns()
        if by is None:
            found = self._detect(self._survey(table, table.sample), only)
        else:
            found = merged(
                (subset, self._detect(self._survey(subset.table, subset.sample), only))
                for subset in subsets(table, by)
            )
        found.sort(key=lambda one: (-one.severity.rank, not one.suspects, -one.count))
        sampled = len(table.sample.rows)
        return Profile(table.name, table.size, sampled, columns, self._related(found), by)

    def unlimited(self) -> "Profiler":
        """The same profiler, but its findings list all their rows, however many."""
        other = copy(self)
        other._listed = UNLIMITED
        return other

    def _columns(self) -> tuple[ColumnProfile, ...]:
        typed = {name: type_ for name, type_ in self.types.items() if type_}
        with blaming(option("type_file")):
            tests = [type_.rejects(self.table.column(name)) for name, type_ in typed.items()]
            rejected = dict(zip(typed, count_where(self.table, tests), strict=True))
        return tuple(
            ColumnProfile(name, typed[name].name, rejected[name], summary)
            if name in typed
            else ColumnProfile(name, summary.column.kind.value, summary.invalid, summary)
            for name, summary in zip(self.table.names, self._summaries, strict=True)
        )

    def _survey(self, table: Table, sample: Sample) -> Survey:
        counted = self._value_counts if table is self.table else count_values(table, sample)
        summed = self._summaries if table is self.table else summaries(table, counted)
        fields = tuple(
            Field(cells, tally, summary, self.types[tally.column.name])
            for cells, tally, summary in zip(sample.cells, counted, summed, strict=True)
        )
        known = self._joints if table is self.table else ()
        rows = sample.table if sample.whole else table
        return Survey(rows, sample, fields, self._listed, self._min_confidence, known)

    def _detect(self, survey: Survey, only: Sequence[str]) -> list[Finding]:
        chosen = detectors(only)
        if not survey.table.size:
            return []
        # Arithmetic on huge values overflows to infinity, which the detectors handle.
        with np.errstate(all="ignore"):
            steps = notes.track(chosen, "Looking for faults", len(chosen))
            found = _counted(survey.table, [one for detect in steps for one in detect(survey)])
            return [weighed(survey, one) for one in found]

    def _related(self, findings: Sequence[Finding]) -> tuple[Finding, ...]:
        """The findings with their related columns, where all of a finding's rows are known."""
        whole = [one for one in findings if not one.partial and one.kind != "missing-records"]
        whole = whole[: max(_FEWEST_EXPLAINED, _CAUSES_TRIED // len(self.table.columns))]
        if not whole:
            return tuple(findings)
        with notes.working("Looking for causes"):
            ranked = relate(
                self.table,
                self.relations,
                [one.where for one in whole],
                [one.count for one in whole],
                [one.columns for one in whole],
                [one.severity is not Severity.INFO for one in whole],
            )
        related = dict(zip(map(id, whole), ranked, strict=True))
        return tuple(replace(one, related=related.get(id(one), ())) for one in findings)


def _counted(table: Table, findings: Iterable[Finding]) -> list[Finding]:
    """The findings that hold in some row, each with its exact count."""
    findings = list(findings)
    counts = iter(count_where(table, [one.where for one in findings if one.count == UNCOUNTED]))
    exact = (
        replace(one, count=next(counts)) if one.count == UNCOUNTED else one for one in findings
    )
    return [one for one in exact if one.count]
