"""Relaxing a user's conditions: what is fixed, what is widened, and what to say."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.columns.roles import label_column
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.domains import Categories
from subtab_cli.hierarchy.survey import EmptyColumnError
from subtab_cli.notes import note
from subtab_cli.relaxation.constraints import Request
from subtab_cli.relaxation.diagnosis import blame
from subtab_cli.relaxation.hierarchies import Library
from subtab_cli.relaxation.levels import Rung, Wish
from subtab_cli.relaxation.results import Controls, Relaxation, joined, rank
from subtab_cli.relaxation.search import widen
from subtab_cli.relaxation.unknown import refuse_unknown
from subtab_cli.table.sql import all_of
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural


@dataclass(frozen=True)
class Relaxer:
    library: Library
    controls: Controls

    @property
    def table(self) -> Table:
        return self.library.table

    @property
    def label(self) -> str | None:
        at = label_column(self.table.sample)
        return None if at is None else self.table.names[at]

    @property
    def barred(self) -> list[Request]:
        """The conditions that keep unacceptable values out."""
        return [request.negated() for request in self.controls.rejected]

    def check_rejected(self) -> None:
        """Refuse a mistyped category, which would let in the very rows meant to stay out."""
        for request in self.controls.rejected:
            if request.column:
                refuse_unknown(self.library, request.column, request.values)

    def note_idle_controls(self, requests: Sequence[Request]) -> None:
        controls = self.controls
        named = dict.fromkeys([*controls.fixed, *controls.order, *controls.weights])
        if idle := [name for name in named if name not in _names(requests)]:
            note(f"--fixed, --order and --weight act on compared columns, not on {listing(idle)}")

    def meeting(self, requests: Sequence[Request]) -> Table:
        """The acceptable rows that meet some requests."""
        return self.table.filter(all_of(each.test for each in [*requests, *self.barred]))

    def blame(self, requests: Sequence[Request]) -> tuple[int, str | None]:
        every = [*requests, *self.barred]
        return blame(self.table, [each.text for each in every], [each.test for each in every])

    def as_asked(self, requests: Sequence[Request], count: int) -> Relaxation:
        """The result of conditions that need no widening."""
        answers = rank(self.meeting(requests), [], self.controls.limit, self.label)
        where = joined([*requests, *self.barred])
        return Relaxation(joined(requests), where, count, 0.0, answers, _names(requests))

    def widen(self, requests: Sequence[Request], reason: str | None) -> Relaxation:
        controls = self.controls
        wishes, fixed = self.wishes(requests, reason)
        found = widen(self.meeting(fixed), wishes, list(map(self.ladder, wishes)), controls)
        wider = {w.request: rung.request for w, rung in zip(wishes, found.rungs, strict=True)}
        widened = [wider.get(request, request) for request in requests]
        return Relaxation(
            joined(requests),
            joined([*widened, *self.barred]),
            found.count,
            found.error,
            rank(self.meeting(widened), wishes, controls.limit, self.label),
            _names(requests),
            reason,
            found.steps,
            self.shortfall(found.count, found.capped, fixed),
            any(wish.domain.sampled for wish in wishes),
        )

    def wishes(
        self, requests: Sequence[Request], reason: str | None, *, needed: bool = True
    ) -> tuple[list[Wish], list[Request]]:
        """The requests that may be widened, of which one is `needed`, and those that stay."""
        wishes, fixed, obstacles = [], [], []
        for request in requests:
            if request.column and request.column.name in self.controls.fixed:
                refuse_unknown(self.library, request.column, request.values)
                fixed.append(request)
            elif isinstance(found := self._wish(request), Wish):
                wishes.append(found)
            else:
                fixed.append(request)
                obstacles.append(f"{request.text} cannot be widened: {found}")
        if needed and not wishes:
            cause = obstacles[0] if obstacles else "--fixed leaves no condition to widen"
            raise UsageError(f"{reason or 'there are too few rows'}, and {cause}")
        for obstacle in obstacles:
            note(obstacle)
        return wishes, fixed

    def ladder(self, wish: Wish) -> list[Rung]:
        own = (each for each in self.controls.rejected if each.column == wish.column)
        rungs = wish.ladder(self.library, {value for each in own for value in each.values})
        top = self.controls.max_level
        return rungs if top is None else rungs[: top + 1]

    def shortfall(self, count: int, capped: bool, fixed: Sequence[Request]) -> str | None:
        """Why there are too few answers, if there are."""
        controls = self.controls
        if count >= controls.at_least:
            return None
        found = f"found {plural(count, 'row')} of the {controls.at_least:,} asked for"
        if capped:
            return f"{found}: more would pass --max-error {controls.max_error:g}"
        if controls.max_level is not None:
            return f"{found} within --max-level {controls.max_level}"
        if staying := [request.text for request in [*fixed, *self.barred]]:
            return f"{found}: no widening gives more with {listing(staying)} fixed"
        return f"{found}: no other row has a value in every column compared"

    def _wish(self, request: Request) -> Wish | str:
        """The wish for a request, or why it can have none."""
        column = request.column
        if column is None:
            return request.obstacle
        try:
            domain = self.library.domain(column)
        except (EmptyColumnError, LimitError) as error:
            refuse_unknown(self.library, column, request.values)
            return str(error)
        if isinstance(domain, Categories):
            strays = [value for value in request.values if value not in domain.positions]
            refuse_unknown(self.library, column, strays, domain.values)
            if len(strays) == len(request.values):
                return "its hierarchy does not hold the value"
        return Wish(request, column, domain, self.controls.weights.get(column.name, 1.0))


def _names(requests: Sequence[Request]) -> tuple[str, ...]:
    return tuple(request.column.name for request in requests if request.column)
