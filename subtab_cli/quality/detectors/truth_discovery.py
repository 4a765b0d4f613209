"""Truth discovery by majority vote, in tables where several sources report on the same entities.

The model of cells needs most rows to agree. Here most may disagree, provided that some column
names the source of each row and shows that some sources are wrong more often than others.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Flags, Floats, Ints
from subtab_cli.quality import violations
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import Finding
from subtab_cli.quality.survey import Survey
from subtab_cli.stats.dependencies import Dependency, dependencies
from subtab_cli.table.sampling.encoded import EncodedColumn
from subtab_cli.table.scans.dependencies import Violation, agreements

TURN = 88

# The thresholds below were chosen by experiment.
#: The least strength (Cohen's kappa) of a dependency that is put to the vote.
_WEAKEST = 0.3
#: The key has so many entities at least, and the median entity has so many reports.
_FEWEST_ENTITIES, _FEWEST_REPORTS = 10, 5
#: A vote says nothing about a column in which two random rows agree more often than this.
_MOST_CHANCE = 0.1
#: The key determines so many columns at least, and this share of those whose values repeat.
_FEWEST_COLUMNS, _COLUMNS_SHARE = 3, 0.6
#: A column's values repeat if under this share of them are distinct.
_DISTINCT_SHARE = 0.9
#: There are so many sources at least, with so many rows each on average.
_FEWEST_SOURCES, _ROWS_PER_SOURCE = 3, 5
#: In this share of the rows at least, a source reports on an entity for the first time.
_FIRST_REPORTS = 0.9
#: The source explains this share of the variance in how often a row is outvoted.
_EXPLAINED_VARIANCE = 0.25


def detect(survey: Survey) -> Iterator[Finding]:
    reported = _reported_columns(survey)
    if all(each.strength >= violations.STRONG for each in reported):
        return  # `dependencies` finds these, with a stricter test of each row
    for each in reported:
        survey.fields[each.key].voted = survey.fields[each.value].voted = True
    values_of = {own.column: own.blanks for own in (survey.fields[d.value] for d in reported)}
    entity = survey.fields[reported[0].key].column
    measured = agreements(survey.table, entity, values_of, survey.listed, survey.joints)
    for each, agreement in zip(reported, measured, strict=True):
        outvoted = violations.unclaimed(survey, each, agreement)
        values = [one for one in outvoted if one.value is not None]
        gaps = [one for one in outvoted if one.value is None]
        if wrong := values + _without_majority(values) + gaps:
            key, value = survey.fields[each.key], survey.fields[each.value]
            yield violations.BrokenDependency(key, value, wrong, agreement).finding()


def _without_majority(outvoted: list[Violation]) -> list[Violation]:
    """The commonest value of each entity that has no majority. It is in doubt too."""
    split = {each.key: each for each in outvoted if 2 * each.agreeing < each.size}
    return [replace(each, value=each.usual, count=each.agreeing) for each in split.values()]


def _reported_columns(survey: Survey) -> list[Dependency]:
    """The dependencies on the key of the entities, if the table has such a key and a source."""
    fields, by_key = survey.fields, defaultdict(list)
    naming = list(map(_may_name_entities, fields))
    if not any(naming):
        return []
    for each in dependencies([own.open_cells() for own in fields], _WEAKEST, survey.table.seed):
        if each.chance < _MOST_CHANCE and naming[each.key]:
            by_key[each.key].append(each)
    repeating = sum(
        1 < len(field.cells.values) < _DISTINCT_SHARE * field.cells.counts.sum() for field in fields
    )
    fewest = max(_FEWEST_COLUMNS, _COLUMNS_SHARE * (repeating - 1))
    wide = [own for own in by_key.values() if len(own) >= fewest]
    best = max(wide, key=lambda own: sum(each.strength * each.reach for each in own), default=None)
    if best is None:
        return []
    key, values = fields[best[0].key], [fields[each.value] for each in best]
    others = [field.cells for field in fields if field is not key and field not in values]
    return best if _has_source(key.cells, [own.cells for own in values], others) else []


def _may_name_entities(field: Field) -> bool:
    counts = field.cells.counts
    return len(counts) >= _FEWEST_ENTITIES and bool(np.median(counts) >= _FEWEST_REPORTS)


def _has_source(
    key: EncodedColumn, values: Sequence[EncodedColumn], others: Sequence[EncodedColumn]
) -> bool:
    """Whether one of `others` names the source of each row, and predicts which are outvoted.

    Without such a column, rows with one `key` and different `values` are probably all right.
    """
    keyed = key.codes >= 0
    entities = key.codes[keyed].astype(np.int64)
    outvoted = np.mean([_outvoted(entities, own.codes[keyed]) for own in values], axis=0)
    return any(
        _is_source(entities, own.codes[keyed], outvoted)
        for own in others
        if not own.column.kind.temporal
        and _FEWEST_SOURCES <= len(own.values) <= len(entities) / _ROWS_PER_SOURCE
    )


def _pairs(entities: Ints, codes: Ints) -> Ints:
    """One integer for each combination of an entity and a code."""
    return entities << 32 | (codes.astype(np.int64) - codes.min())


def _outvoted(entities: Ints, codes: Ints) -> Flags:
    """For each row, whether another value is commoner for its entity."""
    _, at, counts = np.unique(_pairs(entities, codes), return_inverse=True, return_counts=True)
    most = np.zeros(entities.max() + 1, dtype=int)
    np.maximum.at(most, entities, counts[at])
    return counts[at] < most[entities]


def _is_source(entities: Ints, codes: Ints, outvoted: Floats) -> bool:
    """A one-way analysis of variance of `outvoted`, grouped by a column's codes."""
    if len(np.unique(_pairs(entities, codes))) < _FIRST_REPORTS * len(entities):
        return False
    _, source, rows = np.unique(codes, return_inverse=True, return_counts=True)
    within = ((outvoted - (np.bincount(source, outvoted) / rows)[source]) ** 2).sum()
    return bool(within / (len(entities) - len(rows)) < (1 - _EXPLAINED_VARIANCE) * outvoted.var())
