"""The result of `relax`."""

from dataclasses import dataclass

from subtab_cli.results import Result
from subtab_cli.table.scans.fetch import Records

#: A cell's value: a `Column.number`, a category, or None if it is missing or invalid.
Cell = float | str | None


@dataclass(frozen=True)
class RelaxationStep:
    """One widened condition, as SQL `before` and `after` it went up `level` levels.

    At level 0, its values were only respelled.
    `name` is that of the node it reached, if that has one. `count` is the number of rows that the
    query finds after this step and the earlier ones.
    """

    column: str
    before: str
    after: str
    level: int
    name: str | None
    count: int


@dataclass(frozen=True)
class Neighbourhood:
    """The lowest node of a tree that holds a point and its answers, with its relative error."""

    columns: tuple[str, ...]
    label: str
    error: float


@dataclass(frozen=True)
class SeriesMatch:
    """A series of `count` rows. `means` are the first measure's in each stage, or NaN."""

    name: str
    error: float
    count: int
    means: tuple[float, ...]


@dataclass(frozen=True)
class SimilarSeries:
    """The series of a `column` that `match` a template best. `stages` are their first times."""

    column: str
    time: str
    match: str
    stages: tuple[str, ...]
    template: SeriesMatch
    matches: tuple[SeriesMatch, ...]


@dataclass(frozen=True)
class AnswerOrder:
    """The SQL that selects the candidate rows, and orders them by `distance` and then `unmet`."""

    conditions: tuple[str, ...]
    distance: str
    unmet: str


@dataclass(frozen=True)
class Answers:
    """The rows that are listed, best first. Each tuple has one entry for each row."""

    records: Records
    distances: tuple[float, ...]
    #: The columns in which the row does not meet the original query.
    differing: tuple[tuple[str, ...], ...]
    #: The row's values in the columns that distances are measured in.
    points: tuple[tuple[Cell, ...], ...]
    ranking: AnswerOrder
    #: The column whose values identify the rows to a reader, if there is one.
    label: str | None = None

    def first(self, count: int) -> "Answers":
        records = Records(
            self.records.columns, self.records.cells[:count], self.records.rows[:count]
        )
        kept = self.distances[:count], self.differing[:count], self.points[:count]
        return Answers(records, *kept, self.ranking, self.label)


@dataclass(frozen=True)
class Relaxation(Result, view="relax.RelaxationView"):
    """The answers to a query, and how it was widened to find them."""

    #: The original query.
    asked: str
    #: The widened condition. For `nearest` rows it is their bounding box, which may hold others.
    where: str
    #: The number of answers, of which `answers` may list only the best.
    count: int
    #: The relaxation error: the mean distance of all `count` answers.
    error: float
    answers: Answers
    compared: tuple[str, ...]
    #: Which condition left the original query without rows, if it had none.
    blame: str | None = None
    steps: tuple[RelaxationStep, ...] = ()
    #: Why there are fewer answers than were asked for, if there are.
    shortfall: str | None = None
    #: Whether distances use scales or correlations from a sample. Rows and counts are always exact.
    sampled: bool = False
    #: Whether the answers are the nearest neighbours of a point or a row.
    nearest: bool = False
    #: The number of the row that the answers are like, and its cells as exact text.
    like: int | None = None
    like_cells: tuple[str | None, ...] = ()
    neighbourhoods: tuple[Neighbourhood, ...] = ()
    #: If series were compared, the nearest. The answers are their rows, and `error` is their mean.
    series: SimilarSeries | None = None

    @property
    def rows(self) -> tuple[int, ...]:
        """The numbers of the rows listed, best first."""
        return self.answers.records.rows

    @property
    def expected_error(self) -> float | None:
        """The error that the hierarchies predict: the mean error of the neighbourhoods."""
        errors = [each.error for each in self.neighbourhoods]
        return sum(errors) / len(errors) if errors else None
