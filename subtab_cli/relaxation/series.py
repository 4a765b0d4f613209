"""The time series that are most like one of them: the question for evolutionary hierarchies.

Every series is measured, since a tree could miss a neighbour just across a node's boundary.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.errors import UsageError
from subtab_cli.hierarchy.domains import DISTANCE_DECIMALS
from subtab_cli.hierarchy.reader import EmptyColumnError
from subtab_cli.hierarchy.sequences import Sequences
from subtab_cli.hierarchy.series_reader import SeriesReader
from subtab_cli.notes import note
from subtab_cli.options.tah import SeriesOptions
from subtab_cli.relaxation.constraints import read_constraints
from subtab_cli.relaxation.relaxer import Relaxer
from subtab_cli.relaxation.results import Relaxation, SeriesMatch, SimilarSeries
from subtab_cli.relaxation.spelling import nearest_spellings
from subtab_cli.spelling import option
from subtab_cli.table.predicates import And, In
from subtab_cli.table.queries.conjuncts import Conjunct
from subtab_cli.table.sql import lookup
from subtab_cli.words import listing, shortened

#: A message lists this many names of series, each cut to this length, to stay on one line.
_MOST_EXAMPLES, _LONGEST_EXAMPLE = 5, 30


def like_series(
    relaxer: Relaxer,
    name: str,
    on: Sequence[str],
    filters: Sequence[Conjunct],
    options: SeriesOptions,
) -> Relaxation:
    """The `at_least` series whose course in the columns `on` is most like that of the one named.

    The filters choose the rows that make up the series, such as a span of time.
    """
    controls = relaxer.controls
    kept = relaxer.acceptable(read_constraints(filters, relaxer.hierarchies, "where"))
    table = relaxer.table.filter(kept).with_inferred_types() if kept.parts else relaxer.table
    series = SeriesReader.of(replace(relaxer.reader, table=table), options)
    names, counts = series.names
    template = _position(series, name)
    domains = _domains(series, template, on)
    weights = [controls.weights.get(each.measure, 1.0) for each in domains]
    errors = _mean_errors([each.distances_from(template) for each in domains], weights)
    errors[template] = np.nan
    ranked = np.argsort(errors, kind="stable")[: np.isfinite(errors).sum()][: controls.at_least]
    means = errors[ranked].cumsum() / np.arange(1, len(ranked) + 1)
    found = ranked if controls.max_error is None else ranked[means <= controls.max_error]

    def match(at: int, error: float) -> SeriesMatch:
        curve = domains[0].means[domains[0].places(np.array([at]))].reshape(-1)
        return SeriesMatch(names[at], error, int(counts[at]), tuple(curve.tolist()))

    matches = tuple(match(at, float(errors[at])) for at in found.tolist())
    query = And((In(series.key, tuple(each.name for each in matches)), *kept.parts))
    distance = lookup(series.key.category, {m.name: m.error for m in matches}, "0", "DOUBLE")
    shortfall = None
    if len(found) < min(controls.at_least, len(names) - 1):
        capped = f"more would pass {option('max_error')}"
        cause = capped if len(found) < len(ranked) else "no other covers enough of the same time"
        shortfall = f"found {len(found):,} series of the {controls.at_least:,} asked for: {cause}"
    return Relaxation(
        asked=In(series.key, (names[template],)).where,
        where=query.where,
        count=sum(each.count for each in matches),
        error=round(float(means[len(found) - 1]), DISTANCE_DECIMALS) if matches else 0.0,
        answers=relaxer.rank(relaxer.table.filter(query), [], controls.top, distance=distance),
        compared=tuple(each.measure for each in domains),
        shortfall=shortfall,
        series=SimilarSeries(
            series.key.name,
            series.time.name,
            series.match,
            tuple(map(series.time.spell, domains[0].starts.tolist())),
            match(template, 0.0),
            matches,
        ),
    )


def _position(series: SeriesReader, name: str) -> int:
    """The position of the series with this name, or with the only name that it is a typo of."""
    names, _ = series.names
    if name in names:
        return names.index(name)
    close = nearest_spellings(name, names)
    if len(close) == 1 and not series.key.kind.ordered:
        note(f'taking "{name}" for "{close[0]}"')
        return names.index(close[0])
    examples = [shortened(each, _LONGEST_EXAMPLE) for each in close or names]
    held = listing(examples, _MOST_EXAMPLES)
    raise UsageError(f'no series "{name}" in "{series.key.name}", which holds {held}')


def _domains(series: SeriesReader, template: int, on: Sequence[str]) -> list[Sequences]:
    """The series of each measure in which the template has a course."""
    domains, lacking = [], []
    for measure in series.measures([series.reader.table.column(name) for name in on]):
        try:
            domain = series.sequences(measure)
        except EmptyColumnError:
            domain = None
        if domain and domain.seen[template]:
            domains.append(domain)
        else:
            lacking.append(measure.name)
    subject = f'"{series.names[0][template]}" has fewer than two values in time'
    if not domains:
        raise UsageError(f"{subject}, in {listing(lacking)}")
    if lacking:
        note(f"not comparing {listing(lacking)}, where {subject}")
    return domains


def _mean_errors(distances: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """Each series' weighted mean distance. It is NaN unless all measures with a weight have one."""
    if not any(weights):
        raise UsageError(f"{option('weights')} leaves no column with a weight above 0")
    weighted = [each * weight for each, weight in zip(distances, weights, strict=True) if weight]
    return (np.sum(weighted, axis=0) / sum(weights)).round(DISTANCE_DECIMALS)
