"""Proposing, for each measure, what in its own batch it stays closest to.

Every way to predict a value is tried, and the one that would expose most changed values is kept.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.quality.checks.sample_checks import Near, numbers_of
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn
from subtab_cli.quality.checks.suggest.ranges import FEWEST_TO_LEARN
from subtab_cli.quality.checks.suggest.tolerance import two_digits
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind

#: These limits bound the time: the groups and the other measures that are tried for each measure,
#: and the measures that get a check.
_GROUPS, _PARTNERS, _MOST_MEASURES = 4, 2, 60

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: A group has at least this many rows on average, so that its median is not one row's own value.
_GROUP_ROWS = 3
#: The limit is a multiple of this quantile of the good values' distances.
_QUANTILE, _MARGIN = 0.97, 1.5
#: A value may always be off by this share of its size, so that a very close relation may loosen.
_LEAST_SHARE = 0.1
#: A check must expose this share of the changed values.
_LEAST_POWER = 0.2
#: A later way must expose this much more than an earlier one.
_GAIN = 0.03


def propose_references(
    subjects: Sequence[TrainingColumn], clock: EncodedColumn | None
) -> Iterator[CandidateCheck]:
    measures = [each for each in subjects if _is_measure(each)][:_MOST_MEASURES]
    groups = sorted(filter(_is_grouping, subjects), key=lambda each: -len(each.cells.values))
    # The finest groupings predict best, and the coarsest have the steadiest medians.
    names = [each.name for each in dict.fromkeys([*groups[: _GROUPS - 1], *groups[-1:]])]
    along = clock.column.name if clock else None
    batches = [
        {each.name: each.batches[at] for each in subjects} for at in range(len(subjects[0].batches))
    ]
    for subject, partners in zip(measures, _partners(measures), strict=True):
        medians = [(by, None, None) for by in (None, *names)]
        ratios = [(None, None, per) for per in partners]
        neighbours = [(by, along, None) for by in (None, *names) if along]
        # A series may stray far from its median, however calm it has been so far.
        series = [*neighbours, *ratios, *medians[1:]]
        ways = series if subject.autocorrelated else [*medians, *ratios, *neighbours]
        best, most = None, _LEAST_POWER - _GAIN
        for by, order, per in ways:
            way = Near(columns=(subject.name,), within=1, by=by, along=order, per=per)
            for check in (way, replace(way, factor=2)):
                if (found := _fitted(check, batches[-1:])) and found[1] > most + _GAIN:
                    best, most = check, found[1]
        if best and (found := _fitted(best, batches)):
            yield CandidateCheck(found[0], Firmness.HABIT, subject.filled)


def _is_measure(subject: TrainingColumn) -> bool:
    numeric = all(
        own.ordered and own.column.kind.numeric for own in (subject.cells, *subject.batches)
    )
    return (
        numeric
        and len(subject.cells.values) > FEW_VALUES
        and not (subject.personal or subject.moving)
    )


def _is_grouping(subject: TrainingColumn) -> bool:
    last = subject.batches[-1]
    named = last.column.kind is Kind.TEXT or (last.column.kind is Kind.INTEGER and subject.moving)
    return named and 1 < len(last.values) <= last.counts.sum() / _GROUP_ROWS


def _partners(measures: Sequence[TrainingColumn]) -> list[list[str]]:
    """For each measure, the others whose ranks correlate best with its own."""
    if len(measures) < 2:
        return [[] for _ in measures]
    correlations = np.array(np.corrcoef([each.cells.codes for each in measures]))
    np.fill_diagonal(correlations, -np.inf)
    best = np.argsort(-correlations, kind="stable")[:, : min(_PARTNERS, len(measures) - 1)]
    return [[measures[at].name for at in own] for own in best]


def _fitted(way: Near, batches: Sequence[dict[str, EncodedColumn]]) -> tuple[Near, float] | None:
    """A check with limits that the batches keep, and the share of changed values that it exposes.

    The changes are doubling, halving, and taking another row's value.
    """
    limits = []
    for cells in batches:
        values, usual = way.compared(cells)
        with np.errstate(all="ignore"):
            distances = np.abs(np.log(values / usual) if way.factor > 1 else values - usual)
        # A value that is its own median says nothing about the spread.
        distances = distances[np.isfinite(distances) & (distances > 0)]
        if len(distances) >= FEWEST_TO_LEARN:
            limits.append(_MARGIN * float(np.quantile(distances, _QUANTILE)))
    if not limits or np.isnan(values).all() or not np.isfinite(max(limits)):
        return None
    if way.factor == 1:
        level = _LEAST_SHARE * float(np.nanmedian(np.abs(values)))
        check = replace(way, within=two_digits(max(*limits, level), 1))
    else:
        factor = max(two_digits(float(np.exp(min(max(limits), 50))), 1), 1 + _LEAST_SHARE)
        # Small counts differ by large factors, so a step or two is always allowed.
        whole = cells[way.columns[0]].column.kind is Kind.INTEGER
        check = replace(way, factor=factor, within=2 if whole else 0)
    changed = (2 * values, values / 2, np.random.default_rng(0).permutation(values))
    exposed = np.mean([check.outside(each, usual).sum() for each in changed])
    filled = np.nan_to_num(numbers_of(cells[way.columns[0]])) != 0
    return check, float(exposed / max(filled.sum(), 1))
