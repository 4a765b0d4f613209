"""What widening a condition and finding the nearest rows have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from subtab_cli.columns.roles import label_column
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.domains import DISTANCE_DECIMALS, Categories, Points
from subtab_cli.hierarchy.reader import DomainReader, EmptyColumnError
from subtab_cli.notes import note
from subtab_cli.options.tah import is_informed
from subtab_cli.relaxation.constraints import Constraint, conjunction
from subtab_cli.relaxation.hierarchies import GivenHierarchies
from subtab_cli.relaxation.levels import (
    Generalization,
    Relaxable,
    mean_distance,
    sum_of,
)
from subtab_cli.relaxation.results import AnswerOrder, Answers, RelaxationStep
from subtab_cli.spelling import option
from subtab_cli.table.predicates import SECONDS_PER_DAY, And, Interval, Not
from subtab_cli.table.scans.fetch import Records, least_with_values, select_rows
from subtab_cli.table.scans.value_counts import cell_sql
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural


@dataclass(frozen=True)
class Controls:
    """CoBase's relaxation controls: the options of the same names, resolved against the table.

    Columns have their exact names. `rejected` selects the values that no answer may have.
    """

    at_least: int = 1
    top: int = 1
    fixed: Sequence[str] = ()
    order: Sequence[str] = ()
    weights: Mapping[str, float] = field(default_factory=dict)
    rejected: Sequence[Constraint] = ()
    max_level: int | None = None
    max_error: float | None = None


@dataclass(frozen=True)
class Relaxer:
    """The table, hierarchies and controls of one query."""

    reader: DomainReader
    hierarchies: GivenHierarchies
    controls: Controls

    @property
    def table(self) -> Table:
        return self.reader.table

    def acceptable(self, constraints: Sequence[Constraint]) -> And:
        """The condition that a row meets the constraints and has no rejected value."""
        return conjunction([*constraints, *(each.negated() for each in self.controls.rejected)])

    def note_unused_controls(self, constraints: Sequence[Constraint]) -> None:
        """Tell the user if a control names a column that the query does not compare."""
        controls, compared = self.controls, compared_columns(constraints)
        named = dict.fromkeys([*controls.fixed, *controls.order, *controls.weights])
        if unused := [name for name in named if name not in compared]:
            options = listing([option("fixed"), option("order"), option("weights")])
            note(f"{options} act on compared columns, not on {listing(unused)}")

    def respelled(self, constraint: Constraint) -> Constraint:
        """A constraint with the real values in place of those that its column never holds."""
        column = constraint.column
        if column is None or column.name in self.controls.fixed:
            return constraint
        real = self.hierarchies.meant(column, constraint.values)
        if set(real) <= set(constraint.values):
            return constraint
        return replace(Constraint.of_values(column, real), typed=constraint.predicate)

    def with_whole_days(self, constraint: Constraint) -> Constraint:
        """A constraint in which a date stands for its whole day. In SQL it is only midnight."""
        column = constraint.column
        if column is None or not constraint.names_days or column.name in self.controls.fixed:
            return constraint
        cells = self.table.sample.cells_of(column.name)
        if not (cells.values[np.isfinite(cells.values)] % SECONDS_PER_DAY).any():
            return constraint
        starts = (each.low for each in constraint.intervals)
        days = [Interval.half_open(start, start + SECONDS_PER_DAY) for start in starts]
        return Constraint.of_intervals(column, days)

    def partition(
        self, constraints: Sequence[Constraint], blame: str | None, *, required: bool = True
    ) -> tuple[list[Relaxable], list[Constraint]]:
        """The constraints that may be widened, and those that stay fixed.

        If one is `required` and none may be widened, that is an error. Its message starts with
        `blame`, the reason why the query found no row.
        """
        relaxables, fixed, obstacles = [], [], []
        for each in constraints:
            if each.column and each.column.name in self.controls.fixed:
                self.hierarchies.refuse_unknown(each.column, each.values)
                fixed.append(each)
            elif isinstance(found := self._relaxable(each), Relaxable):
                relaxables.append(found)
            else:
                fixed.append(each)
                obstacles.append(f"{each.predicate.where} cannot be widened: {found}")
        if required and not relaxables:
            cause = obstacles[0] if obstacles else f"{option('fixed')} leaves no condition to widen"
            raise UsageError(f"{blame or 'there are too few rows'}, and {cause}")
        for obstacle in obstacles:
            note(obstacle)
        return relaxables, fixed

    def levels(self, relaxable: Relaxable) -> list[Generalization]:
        """The generalizations of a constraint that the controls allow, from level 0 up."""
        rejected = (each for each in self.controls.rejected if each.column == relaxable.column)
        levels = relaxable.generalizations({value for each in rejected for value in each.values})
        highest = self.controls.max_level
        return [each for each in levels if highest is None or each.level <= highest]

    def rank(
        self,
        table: Table,
        relaxables: Sequence[Relaxable],
        limit: int,
        fixed: Sequence[Constraint] = (),
        distance: str = "0",
    ) -> Answers:
        """The `limit` rows of a filtered table that are nearest to the constraints.

        Without constraints, they are ranked by the SQL `distance`. Of the `fixed` constraints,
        those that were respelled are marked as differing too.
        """
        distance = mean_distance(relaxables) if relaxables else distance
        # A row on an open bound has distance 0 but does not match, so it must lose the tie.
        tested = [each.constraint for each in relaxables if not each.constraint.is_point]
        tested += [each for each in fixed if each.typed]
        differs = [Not(each.asked).sql for each in tested]
        unmet = sum_of([f"({sql})::INTEGER" for sql in differs] or ["0"])
        ranked = least_with_values(table, [distance, unmet], limit)
        texts = [column.text for column in table.columns]
        values = [cell_sql(each.column) for each in relaxables]
        # These rows are known to pass the filter. Without it, DuckDB can skip straight to them.
        unfiltered = replace(table, conditions=())
        found = select_rows(unfiltered, list(ranked), [*texts, *values, *differs])
        lines, width = [found[row] for row in ranked], len(texts)
        points = slice(width, width + len(values))

        def differing(line: tuple[Any, ...]) -> tuple[str, ...]:
            flags = {
                each.constraint: each.constraint.is_point
                and cell != each.constraint.intervals[0].low
                for each, cell in zip(relaxables, line[points], strict=True)
            } | dict(zip(tested, line[points.stop :], strict=True))
            return compared_columns([each for each, flag in flags.items() if flag])

        label = label_column(self.table.sample)
        return Answers(
            records=Records(table.columns, tuple(line[:width] for line in lines), tuple(ranked)),
            distances=tuple(round(float(own[0]), DISTANCE_DECIMALS) for own in ranked.values()),
            differing=tuple(map(differing, lines)),
            points=tuple(line[points] for line in lines),
            ranking=AnswerOrder(table.conditions, distance, unmet),
            label=None if label is None else self.table.names[label],
        )

    def shortfall(self, count: int, fixed: Sequence[Constraint], *, capped: bool) -> str | None:
        """Why `count` is fewer rows than were asked for, or None if it is enough.

        `capped` says that a higher `max_error` would have given more.
        """
        controls = self.controls
        if count >= controls.at_least:
            return None
        found = f"found {plural(count, 'row')} of the {controls.at_least:,} asked for"
        if capped:
            return f"{found}: more would pass {option('max_error')} {controls.max_error:g}"
        if controls.max_level is not None:
            return f"{found} within {option('max_level', controls.max_level)}"
        if staying := [part.where for part in self.acceptable(fixed).parts]:
            return f"{found}: no widening gives more with {listing(staying)} fixed"
        return f"{found}: no other row has a value in every column compared"

    def _relaxable(self, constraint: Constraint) -> Relaxable | str:
        """A constraint with its column's domain, or else the reason why it cannot be widened."""
        column, values = constraint.column, constraint.values
        if column is None:
            return constraint.obstacle
        hierarchy = self.hierarchies.of_column(column)
        try:
            domain = hierarchy.domain if hierarchy else self.reader.domain([column])
        except (EmptyColumnError, LimitError) as error:
            return str(error)
        if (
            hierarchy
            and isinstance(domain, Categories)
            and not any(v in domain.positions for v in values)
        ):
            return "its hierarchy does not hold the value"
        weight = self.controls.weights.get(column.name, 1.0)
        informed = is_informed(self.reader.options)
        scale = domain.compression if informed and isinstance(domain, Points) else None
        return Relaxable(
            constraint,
            column,
            domain,
            weight,
            hierarchy=hierarchy,
            compression=scale,
            even=informed,
        )


def respelling_step(typed: Constraint, meant: Constraint, count: int) -> RelaxationStep:
    (name,) = compared_columns([meant])
    return RelaxationStep(name, typed.predicate.where, meant.predicate.where, 0, None, count)


def compared_columns(constraints: Sequence[Constraint]) -> tuple[str, ...]:
    return tuple(each.column.name for each in constraints if each.column)
