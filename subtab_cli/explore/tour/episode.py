"""A tour as it is walked: its steps, the actions that are open, and who picks among them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.operators import Move, Origin
from subtab_cli.explore.tour.settings import Settings, Weights
from subtab_cli.explore.tour.space import Space, Summary
from subtab_cli.explore.tour.utility import Scale, Scales, novelty

SWAP = "swap"
#: Kept segments times items. A segment's moves hold about one description for each item.
_CACHED = 400_000
_WALKS, _WALK_STEPS = 8, 25
#: A dead end is the tour's end once so many steps have shown nothing new.
_PATIENCE = 3

Origins = Callable[[Description], Origin]


@dataclass(frozen=True)
class Step:
    """`place` is where the segment that it came from stood in the step before, from 0."""

    operator: str
    place: int | None
    column: int | None
    summary: Summary
    novelty: float
    utility: float


@dataclass(frozen=True)
class Action:
    """The move number `at` of the segment in some `place` of the last step."""

    place: int
    origin: Origin
    at: int

    @property
    def move(self) -> Move:
        return self.origin.moves[self.at]


def origins_in(space: Space, operators: Sequence[str]) -> Origins:
    """A source of segments' moves that remembers recent ones, for many walks to share."""
    return lru_cache(_CACHED // (len(space.items) + 100))(
        partial(Origin, space, operators=operators)
    )


class Walk:
    def __init__(self, origins: Origins, settings: Settings, scales: Scales) -> None:
        self.origins, self.settings, self.scales = origins, settings, scales
        self.steps: list[Step] = []
        self.seen: set[bytes] = set()
        self.described: set[Description] = set()
        self._taken: set[tuple[bytes, str, int | None]] = set()

    @property
    def weights(self) -> Weights:
        return self.settings.weights_at(len(self.seen))

    def actions(self) -> list[Action]:
        """Every action on the last step's segments, taken before or not."""
        origins = enumerate(map(self.origins, self.steps[-1].summary.segments))
        return [Action(place, each, at) for place, each in origins for at in range(len(each.moves))]

    def untaken(self, actions: Sequence[Action]) -> list[Action]:
        keys = self.steps[-1].summary.keys
        return [
            action
            for action in actions
            if (keys[action.place], (move := action.move).operator, move.column) not in self._taken
        ]

    def open_actions(self) -> list[Action]:
        """The actions that a guide may pick. None is repeated, except to leave a dead end."""
        actions = self.actions()
        stuck = not any(step.novelty for step in self.steps[-_PATIENCE:])
        return self.untaken(actions) or ([] if stuck else actions)

    def utility(self, summary: Summary, weights: Weights) -> float:
        fresh = novelty(summary, self.seen)
        return self.scales.utility(summary, fresh, weights, self.settings.utility)

    def start(self, summary: Summary) -> Step:
        return self._show(SWAP, None, None, summary)

    def take(self, action: Action) -> Step:
        move = action.move
        summary = action.origin.space.summary(move.segments)
        return self._show(move.operator, action.place, move.column, summary)

    def append(self, step: Step) -> None:
        if step.place is not None:
            self._taken.add((self.steps[-1].summary.keys[step.place], step.operator, step.column))
        self.steps.append(step)
        self.seen.update(step.summary.keys)
        self.described.update(step.summary.segments)

    def rewound(self, length: int) -> "Walk":
        """This walk as it was after so many steps."""
        walk = Walk(self.origins, self.settings, self.scales)
        for step in self.steps[:length]:
            walk.append(step)
        return walk

    def _show(self, operator: str, place: int | None, column: int | None, summary: Summary) -> Step:
        rated = novelty(summary, self.seen), self.utility(summary, self.weights)
        self.append(Step(operator, place, column, summary, *rated))
        return self.steps[-1]


#: Picks one of some actions, of which there is at least one.
Guide = Callable[[Walk, Sequence[Action]], Action]


def top1(walk: Walk, actions: Sequence[Action]) -> Action:
    """Top1Sum: the action whose summary has the highest utility, and the first of several."""
    weights = walk.weights
    return max(actions, key=lambda each: walk.utility(each.origin.summaries[each.at], weights))


def at_random(walk: Walk, actions: Sequence[Action]) -> Action:
    """Any action. The draw depends on the step's number, so a resumed walk goes the same way."""
    return random.Random(f"{walk.settings.seed} {len(walk.steps)}").choice(actions)


def fit_scales(origins: Origins, first: Summary, seed: int) -> Scales:
    """The scales of the measures, from seeded random walks that start at the first summary."""
    draw, met = random.Random(seed), [(first, 1.0)]
    for _ in range(_WALKS):
        summary, seen = first, set(first.keys)
        for _ in range(_WALK_STEPS if first.segments else 0):
            origin = origins(draw.choice(summary.segments))
            if origin.moves:
                summary = origin.space.summary(draw.choice(origin.moves).segments)
                met.append((summary, novelty(summary, seen)))
                seen.update(summary.keys)
    return Scales(
        Scale.fit([summary.uniformity for summary, _ in met]),
        Scale.fit([summary.diversity for summary, _ in met]),
        Scale.fit([1 + fresh for _, fresh in met]),
    )
