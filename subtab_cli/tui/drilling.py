"""Going down the trail by a condition, and back."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import subtab_cli
from subtab_cli.api.explorer.steps import Step
from subtab_cli.api.explorer.subset import RowSubset
from subtab_cli.errors import SubtabError, UsageError
from subtab_cli.render.explorer.offers import relaxation_offer
from subtab_cli.tui.place import Place
from subtab_cli.tui.session import Prompt, Session
from subtab_cli.tui.worker import Job


def drill(session: Session, step: Step, if_empty: Callable[[], object] | None = None) -> None:
    """Open the rows that meet one more condition. If there are none, nothing changes."""
    subset, origin = session.place.subset.then(step), list(session.views)

    def work() -> Place | None:
        with ExitStack() as unless_shown:
            unless_shown.callback(subset.close)
            if not subset.opened.size:
                return None
            place = session.place_of(subset)
            unless_shown.pop_all()
            return place

    def done(place: Place | None) -> None:
        if place is not None:
            place.origin, session.views, session.prompt = origin, [], None
            session.places.append(place)
        elif if_empty is not None:
            if_empty()
        else:
            session.say(f"No rows would be left by {step.words}.")

    session.request("Finding the rows", work, done)


def go_back(session: Session, length: int) -> None:
    """Shorten the trail to so many places."""
    session.withdraw()
    session.prompt = None  # it is about the rows that are left
    left = session.places[length:]
    del session.places[length:]
    session.views = list(left[0].origin) if len(left) == 1 else []
    for place in left:
        _free(session, place.subset)


def undo(session: Session) -> None:
    if len(session.places) == 1:
        session.say("Nothing to undo: these are all the rows.")
    else:
        go_back(session, len(session.places) - 1)


def _free(session: Session, subset: RowSubset) -> None:
    session.worker.submit(Job("", subset.close, lambda _: None, session.complain))


def ask_where(session: Session, text: str = "") -> None:
    def submit(condition: str) -> None:
        drill(session, Step.typed(condition), partial(_offer_relaxation, session, prompt))

    names = session.place.overview.columns.values()
    example = _example(session)
    hint = f"SQL, such as {example}" if example else "A condition in SQL"
    words = [each.shape.column.sql for each in names]
    session.ask(prompt := Prompt("where", submit, hint, text, words))


def _example(session: Session) -> str:
    """The condition for the bin under the cursor, which shows how names and values are quoted."""
    place, name = session.place, session.layout.current
    row = place.row
    if row is None or name not in row.cells or name not in place.overview.columns:
        return ""
    return place.overview.condition(name, row.cells[name]).where


def _offer_relaxation(session: Session, prompt: Prompt) -> None:
    subset, condition = session.place.subset, prompt.text

    def work() -> "subtab_cli.Relaxation":
        try:
            return subtab_cli.relax(subset.opened, where=condition)
        except SubtabError as error:
            raise UsageError("no row meets this condition, and it cannot be widened") from error

    def done(nearest: "subtab_cli.Relaxation") -> None:
        session.say(relaxation_offer(nearest), "bold")
        if nearest.count and prompt.text == condition:
            prompt.offer = partial(drill, session, Step.typed(nearest.where))

    session.request("No rows; finding the nearest", work, done)
