"""The result of `drivers`."""

from dataclasses import dataclass
from typing import Literal

from subtab_cli.results import Result


@dataclass(frozen=True)
class Baseline:
    """A target over all rows: a column's mean, or the rate of one `value` of it.

    `known` rows have a value in the column. Only they count towards a rate or a mean.
    """

    column: str
    value: str | None
    measure: Literal["rate", "mean"]
    words: str
    known: int
    level: float


@dataclass(frozen=True)
class DriverGroup:
    """A bin of a column, with its share of the known rows and the target's `level` in it."""

    label: str
    share: float
    level: float
    words: str
    where: str


@dataclass(frozen=True)
class DriverColumn:
    """A column that `explains` a share of the target's deviance, as measured on the sample.

    `groups` show the level of `target` along it: in its own order if it is `ordered`, and otherwise
    from low to high. `name` is the column's, or one such as `day (by month)`.
    """

    column: str
    name: str
    explains: float
    target: str
    ordered: bool
    groups: tuple[DriverGroup, ...]


@dataclass(frozen=True)
class DriverSegment:
    """The `count` rows that meet `where`. `level` is the rate or mean of the `known` ones.

    `share` is their part of the `target`'s total, or None if it has negative values. `high`
    says whether most of their values rank above the others', whatever a few extreme ones do.
    """

    words: str
    where: str
    columns: tuple[str, ...]
    count: int
    known: int
    target: Baseline
    level: float
    share: float | None
    high: bool


@dataclass(frozen=True)
class Restatement:
    """A column that was set aside since it gives the target away, for a rate by `words`."""

    column: str
    explains: float
    words: str | None


@dataclass(frozen=True, eq=False)
class Drivers(Result, view="drivers.DriversView"):
    """What goes with some `targets`: one, or one for each common value of a column of categories.

    `columns` and `segments` come with the most telling first. They were found among `sampled` of
    the table's `rows`. The figures of targets and segments are exact.
    """

    rows: int
    sampled: int
    targets: tuple[Baseline, ...]
    columns: tuple[DriverColumn, ...]
    segments: tuple[DriverSegment, ...]
    restating: tuple[Restatement, ...]
    ignored: tuple[str, ...]
