"""What the user names of the next action, and the actions that agree with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.explore.tour.episode import Action, Walk
from subtab_cli.explore.tour.settings import OPERATORS, operator_named
from subtab_cli.words import listing


@dataclass(frozen=True)
class Wish:
    """`segment` is a place in the last step, from 1. What is None is left to the guide."""

    segment: int | None = None
    operator: str | None = None
    attribute: str | None = None

    def __bool__(self) -> bool:
        return self != Wish()

    def __str__(self) -> str:
        of = "" if self.segment is None else f" of segment {self.segment}"
        on = "" if self.attribute is None else f" on {self.attribute}"
        return f"{operator_named(self.operator) if self.operator else 'action'}{of}{on}"


def matching(walk: Walk, wish: Wish, names: Sequence[str]) -> list[Action]:
    """The actions that agree with a wish, and of those the untaken ones if there are any."""
    place = None if wish.segment is None else check_place(walk, wish.segment)
    operator = wish.operator and operator_named(wish.operator)
    column = None if wish.attribute is None else _column(wish.attribute, names)
    near = [each for each in walk.actions() if place in (None, each.place)]
    agreeing = [
        each
        for each in near
        if operator in (None, each.move.operator) and column in (None, each.move.column)
    ]
    if not agreeing:
        raise UsageError(f"no {wish} is possible here; possible: {possible(near, names)}")
    return walk.untaken(agreeing) or agreeing


def check_place(walk: Walk, number: int) -> int:
    """The place, from 0, of the last step's segment with this number."""
    shown = len(walk.steps[-1].summary.segments)
    if not 1 <= number <= shown:
        choices = f"choose from 1 to {shown}" if shown > 1 else f"this step has {shown}"
        raise UsageError(f"no segment {number}; {choices}")
    return number - 1


def possible(actions: Sequence[Action], names: Sequence[str], most: int = 12) -> str:
    """The operators among some actions, each with at `most` so many of its attributes."""
    parts = []
    for operator in OPERATORS:
        if moves := [each.move for each in actions if each.move.operator == operator]:
            columns = sorted({move.column for move in moves if move.column is not None})
            on = f" on {listing([names[at] for at in columns], most)}" if columns else ""
            parts.append(operator + on)
    return "; ".join(parts) or "nothing"


def _column(name: str, names: Sequence[str]) -> int:
    for spell in (str, str.lower):
        if spell(name) in (spelled := list(map(spell, names))):
            return spelled.index(spell(name))
    hint = did_you_mean(name, names) or f"; choose from {listing(names, 12)}"
    raise UsageError(f'the tour has no attribute "{name}"{hint}')
