"""Explaining a target: rank the columns and search a sample, then count over all rows."""

import math
from collections.abc import Collection, Sequence

from subtab_cli import notes
from subtab_cli.attribution.pictures import pictured
from subtab_cli.attribution.results import (
    Baseline,
    DriverColumn,
    Drivers,
    DriverSegment,
    Restatement,
)
from subtab_cli.options.drivers import TOP_SEGMENTS
from subtab_cli.segments.dimensions import Dimension, dimensions_of
from subtab_cli.segments.explained import RESTATES, SampledTarget, explained, may_restate
from subtab_cli.segments.search import FoundSegment, find_segments
from subtab_cli.segments.targets import TargetMeasure, measures_of, refuse
from subtab_cli.table.sampling.hashing import sample_key
from subtab_cli.table.scans.samples import sample_with
from subtab_cli.table.scans.sums import RowSums, sum_where
from subtab_cli.table.table import Sample, Table, sample_size

#: The search takes this many times the usual sample, so that it finds segments of 1% of the rows.
_SAMPLES = 2
#: If the sample has fewer rows with an event, about twice so many are fetched from all rows.
_ENOUGH_EVENTS = 500
#: A column that explains less is not listed, however significant it is in a long table.
_LEAST_EXPLAINED = 0.001
#: A segment of a mean has at least this share of the rows, so that it is no mere list of outliers.
_LEAST_SHARE = 0.002
_FEWEST_ROWS = 5


def analyse(
    table: Table, at: int, value: str | None, ignored: Collection[int], top: int | None
) -> Drivers:
    """The drivers of the column at a position, or of one value of it."""
    table = table.with_sample(table.draw_sample(_SAMPLES * sample_size(table.width)))
    table = table.with_inferred_types()
    measures = measures_of(table, at, value)
    totals = sum_where(table, [("true", measure.sql) for measure in measures])
    if measures[0].event and totals[0].mean in (0, 1):
        refuse(measures[0].column, f"is {'always' if totals[0].mean else 'never'} {value}")
    top = top or max(TOP_SEGMENTS, len(measures))
    sample, targets = _sampled(table, measures, totals[0])
    with notes.working("Searching for segments"):
        kept = (cells for place, cells in enumerate(sample.cells) if place not in {at, *ignored})
        dimensions = dimensions_of(kept)
        columns = _ranked(dimensions, targets)
        restating = [each for each in columns if _restates(each, sample, measures[0])]
        aside = {each.column for each in restating}
        found = _search([each for each in dimensions if each.name not in aside], targets, top)
    baselines = list(map(_baseline, measures, totals))
    wanted = [(segment.predicate, measures[own].sql) for own, segment in found]
    segments = (
        _confirmed(segment, sums, baselines[own], totals[own])
        for (own, segment), sums in zip(found, sum_where(table, wanted), strict=True)
    )
    return Drivers(
        rows=table.size,
        sampled=len(sample.rows),
        targets=tuple(baselines),
        columns=tuple(each for each in columns if each.column not in aside),
        segments=tuple(segments),
        restating=tuple(_restatement(each, dimensions, targets) for each in restating),
        ignored=tuple(table.names[place] for place in ignored),
    )


def _sampled(
    table: Table, measures: Sequence[TargetMeasure], total: RowSums
) -> tuple[Sample, list[SampledTarget]]:
    """The sample to search, with more rows of a rare event, as in a case-control study."""
    sample, event = table.sample, measures[0].event
    targets = [SampledTarget(measure, measure.numbers(sample)) for measure in measures]
    if sample.whole or len(targets) > 1 or not event:
        return sample, targets
    events = round(total.mean * total.known)
    if (targets[0].numbers == 1).sum() >= min(_ENOUGH_EVENTS, events):
        return sample, targets
    drawn = f"{sample_key(table.seed)} < {2 * _ENOUGH_EVENTS / events * 2.0**64}"
    sample = sample_with(table, range(len(table.columns)), f"({event.sql}) AND {drawn}")
    numbers = measures[0].numbers(sample)
    odds = (numbers == 1).sum() / max((numbers == 0).sum(), 1)
    return sample, [SampledTarget(measures[0], numbers, total.mean / (1 - total.mean) / odds)]


def _ranked(
    dimensions: Sequence[Dimension], targets: Sequence[SampledTarget]
) -> list[DriverColumn]:
    """The columns that explain something, the best first, each in its best dimension."""
    whole = sum(target.deviance for target in targets)
    parts = [explained(each, targets, len(dimensions)) for each in dimensions]
    best: dict[str, DriverColumn] = {}
    for own, dimension in sorted(zip(parts, dimensions, strict=True), key=lambda p: -p[0].sum()):
        if own.sum() > _LEAST_EXPLAINED * whole and dimension.name not in best:
            share = min(round(float(own.sum() / whole), 6), 1.0)
            best[dimension.name] = pictured(dimension, targets[int(own.argmax())], share)
    return list(best.values())


def _restates(column: DriverColumn, sample: Sample, measure: TargetMeasure) -> bool:
    cells = sample.cells_of(column.column)
    return column.explains >= RESTATES and may_restate(cells, measure)


def _restatement(
    column: DriverColumn, dimensions: Sequence[Dimension], targets: Sequence[SampledTarget]
) -> Restatement:
    found = []
    if len(targets) == 1 and targets[0].measure.event:
        own = [each for each in dimensions if each.name == column.column]
        objective = targets[0].objective
        found = find_segments(own, objective, most=1, depth=1, direction=1)
    return Restatement(column.column, column.explains, found[0].predicate.words if found else None)


def _search(
    dimensions: Sequence[Dimension], targets: Sequence[SampledTarget], top: int
) -> list[tuple[int, FoundSegment]]:
    """Segments, each with its target's position. Of several values, each gets its high ones."""
    found = []
    for at, target in enumerate(targets):
        least = 0 if target.measure.event else math.ceil(_LEAST_SHARE * len(target.known))
        segments = find_segments(
            dimensions,
            target.objective,
            most=math.ceil(top / len(targets)),
            direction=int(len(targets) > 1),
            least_rows=max(least, _FEWEST_ROWS),
        )
        found += [(turn, -each.score, at, each) for turn, each in enumerate(segments)]
    chosen = sorted(found, key=lambda each: each[:3])[:top]
    return [(at, segment) for _, _, at, segment in sorted(chosen, key=lambda each: each[1:3])]


def _baseline(measure: TargetMeasure, total: RowSums) -> Baseline:
    name, words, level = measure.column.name, measure.words, total.mean
    return Baseline(
        name, measure.value, "rate" if measure.event else "mean", words, total.known, level
    )


def _confirmed(
    segment: FoundSegment, sums: RowSums, baseline: Baseline, total: RowSums
) -> DriverSegment:
    additive = total.mean > 0 and not total.negative
    return DriverSegment(
        words=segment.predicate.words,
        where=segment.predicate.where,
        columns=tuple(segment.columns),
        count=sums.rows,
        known=sums.known,
        target=baseline,
        level=sums.mean,
        share=round(sums.mean / total.mean * sums.known / total.known, 9) if additive else None,
        high=segment.evidence > 0,
    )
