"""The column whose rate or mean a tour shows, and by which it is steered."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from subtab_cli.arrays import Floats
from subtab_cli.errors import UsageError
from subtab_cli.explore.tour.result import TargetMean
from subtab_cli.mining.transactions import parse_targets
from subtab_cli.segments.restating import restating
from subtab_cli.segments.targets import TargetMeasure, measures_of, refuse
from subtab_cli.spelling import option
from subtab_cli.table.predicates import Condition, IsInvalid, IsMissing
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.sums import sum_where
from subtab_cli.table.table import Sample, Table

#: For steering, this share of a number's values at each end is moved in to the next value, so that
#: a few outliers do not decide the map.
_WINSORIZED = 0.005


@dataclass(frozen=True, eq=False)
class TourTarget:
    """A column's mean, the rate of one value, or the rates of several. `at` is its position."""

    table: Table
    at: int
    measures: Sequence[TargetMeasure]

    @classmethod
    def of(cls, table: Table, text: str) -> "TourTarget":
        table = table.with_inferred_types()
        (at, value), *others = parse_targets(table, [text])
        if others:
            raise UsageError(f"{option('target')} takes one column")
        measures = measures_of(table, at, value)
        event = measures[0].event
        if isinstance(event, IsMissing | IsInvalid) and not count_where(table, [event])[0]:
            refuse(measures[0].column, f"is never {value}")
        return cls(table, at, measures)

    def features(self, sample: Sample) -> Floats:
        """A row for each sampled row, and a column for each measure, with a total variance of 1.

        An unknown value stands at the mean, which is 0, so it pulls a segment neither way.
        """
        features = np.zeros((len(sample.rows), len(self.measures)))
        for own, measure in zip(features.T, self.measures, strict=True):
            numbers = measure.numbers(sample)
            known = np.isfinite(numbers)
            if len(values := numbers[known]):
                ordered, cut = np.sort(values), int(_WINSORIZED * len(values))
                if not measure.event and ordered[cut] < ordered[-1 - cut]:
                    values = values.clip(ordered[cut], ordered[-1 - cut])
                values = values / (np.abs(values).max() or 1)  # so that no square overflows
                own[known] = values - values.mean()
        return features / (math.sqrt(features.var(axis=0).sum()) or 1)

    def restating(self, names: Sequence[str]) -> list[int]:
        """The positions in `names` of the columns that give the target away, in the sample."""
        return [*map(names.index, restating(self.table, self.measures, names))]

    def means(self, conditions: Sequence[Condition]) -> list[TargetMean]:
        """The exact figure under each condition. Of several values, it is the commonest one's."""
        wanted = [
            (each, measure.sql) for each in ("true", *conditions) for measure in self.measures
        ]
        sums = sum_where(self.table, wanted)
        overall, *found = np.reshape([each.mean for each in sums], (-1, len(self.measures)))
        known = [each.known for each in sums[len(self.measures) :: len(self.measures)]]
        return [
            TargetMean(self.measures[at].value, _known(own[at]), _known(overall[at]), rows)
            for own, rows in zip(found, known, strict=True)
            for at in [int(own.argmax())]
        ]


def _known(mean: float) -> float | None:
    return None if math.isnan(mean) else float(mean)
