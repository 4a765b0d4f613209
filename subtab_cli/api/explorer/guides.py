"""A tour and a pattern session as values, so that a cancelled step leaves nothing half done."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from subtab_cli.api.explorer.script import Call
from subtab_cli.api.open_table import OpenTable
from subtab_cli.api.patterns import open_session
from subtab_cli.api.summarize import open_tour
from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.results import Round
from subtab_cli.explore.patterns.session import PatternSession
from subtab_cli.explore.tour.pipeline import ActionFilter
from subtab_cli.explore.tour.result import Tour
from subtab_cli.options.declare import only
from subtab_cli.options.patterns import PatternOptions
from subtab_cli.options.reading import Reading
from subtab_cli.options.summarize import OpenTourOptions


@dataclass(frozen=True, eq=False)
class Touring:
    """A tour so far, the step that it suggests, and the `calls` of `summarize` that repeat it."""

    tour: Tour
    suggestion: ActionFilter | None
    calls: tuple[Call, ...]
    before: "Touring | None"
    _opened: OpenTable
    _options: OpenTourOptions

    @classmethod
    def start(cls, opened: OpenTable, reading: Reading, target: str | None) -> "Touring":
        options = only(OpenTourOptions, {**reading, "target": target})
        with open_tour(opened, **options) as session:
            calls = (("summarize", {"target": target, "steps": 1}),)
            return cls(session.tour(), session.suggestion(), calls, None, opened, options)

    def step(
        self, segment: int | None = None, operator: str | None = None, attribute: str | None = None
    ) -> "Touring":
        """The tour with one more step. The method picks whatever is not named."""
        resumed: OpenTourOptions = {**self._options, "state": self.tour}
        with open_tour(self._opened, **resumed) as session:
            if not (action := session.suggestion(segment, operator, attribute)):
                raise UsageError("no new step is left here")
            session.step(action.segment, action.operator, action.attribute)
            tour, suggestion = session.tour(), session.suggestion()
        # As text, segment 0 is not taken for an option that was left out.
        named = {"set": str(action.segment), "operator": action.operator}
        calls = (*self.calls, ("summarize", named | {"attribute": action.attribute}))
        return Touring(tour, suggestion, calls, self, self._opened, self._options)


@dataclass(frozen=True, eq=False)
class Rating:
    """A round of patterns, and the `calls` of `patterns` that lead to it."""

    round: Round
    calls: tuple[Call, ...]
    _session: PatternSession

    @classmethod
    def start(cls, opened: OpenTable, reading: Reading, target: str | None) -> "Rating":
        options = only(PatternOptions, {**reading, "target": target} if target else reading)
        session = open_session(opened, None, options)
        return cls(session.round(), (("patterns", {"target": target}),), session)

    def rated(self, liked: Sequence[int], disliked: Sequence[int]) -> "Rating":
        """The next round, after some positions in this one were liked or disliked."""
        if not (liked or disliked):
            raise UsageError("first like or dislike one of the patterns")
        session = copy(self._session)
        rank, dislike = (",".join(map(str, own)) for own in (liked, disliked))
        call = ("patterns", {"rank": rank, "dislike": dislike})
        return Rating(session.rank(liked, disliked), (*self.calls, call), session)
