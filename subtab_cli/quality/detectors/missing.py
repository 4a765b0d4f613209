"""Missing values. Gaps that fall in the same rows are one finding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.quality.assessment import Reason
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.quality.suspects import findings
from subtab_cli.table.sampling.encoded import MISSING
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.sql import all_of, any_of

TURN = 95

#: More findings than this are hard to read, so similar patterns of gaps are then joined.
_MOST_PATTERNS = 12
#: The Jaccard similarity from which two patterns are joined. Chosen by experiment.
_SIMILARITY = 0.8


def detect(survey: Survey) -> Iterator[Finding]:
    message = "gaps that are scattered like errors, so values were probably lost"
    # Scattered gaps are common, so they count as errors only in a table that has other errors.
    if any(one.reason is not Reason.GAP for own in survey.suspects for one in own):
        yield from findings(survey, Reason.GAP, "lost-values", message)
    groups = _same_rows(survey)
    empty = [group for group in groups if group[0].summary.missing == survey.table.size]
    rest = [group for group in groups if group not in empty]
    for group in empty:
        yield replace(_finding(group, "no value in any row"), kind="empty-column")
    for cluster in _clusters(rest) if len(rest) > _MOST_PATTERNS else ([group] for group in rest):
        if len(cluster) == 1:
            yield _finding(cluster[0], "missing together" if len(cluster[0]) > 1 else "missing")
        else:
            names = tuple(field.name for group in cluster for field in group)
            where = any_of(group[0].column.missing for group in cluster)
            message = "missing, mostly together"
            yield Finding("missing", names, Severity.INFO, UNCOUNTED, message, where)


def _finding(group: Sequence[Field], message: str) -> Finding:
    names, first = tuple(field.name for field in group), group[0]
    count = first.summary.missing
    return Finding("missing", names, Severity.INFO, count, message, first.column.missing)


def _same_rows(survey: Survey) -> list[list[Field]]:
    """The columns that have gaps, grouped if all their gaps are in the same rows."""
    alike = defaultdict(list)
    for field in survey.fields:
        if count := field.summary.missing:
            alike[count, np.packbits(field.cells.codes == MISSING).tobytes()].append(field)
    groups = list(alike.values())
    if survey.sample.whole:
        return groups
    several = [group for group in groups if len(group) > 1]
    together = count_where(survey.table, [all_of(f.column.missing for f in g) for g in several])
    for group, count in zip(several, together, strict=True):
        if count != group[0].summary.missing:
            groups.remove(group)
            groups += [[field] for field in group]
    return groups


def _clusters(groups: list[list[Field]]) -> Iterator[list[list[Field]]]:
    """Greedy clusters: the group with the most gaps, and those with gaps in similar rows."""
    groups = sorted(groups, key=lambda group: -group[0].summary.missing)
    gaps = np.array([np.packbits(group[0].cells.codes == MISSING) for group in groups])
    left = np.arange(len(groups))
    while len(left):
        both = np.bitwise_count(gaps[left] & gaps[left[0]]).sum(axis=1)
        either = np.bitwise_count(gaps[left] | gaps[left[0]]).sum(axis=1)
        close = (both >= _SIMILARITY * either) & (both > 0)
        close[0] = True
        yield [groups[at] for at in left[close]]
        left = left[~close]
