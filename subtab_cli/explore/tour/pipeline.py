"""A summarization pipeline: its steps, the possible next actions, and the ways to pick one."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.operators import Move, Origin
from subtab_cli.explore.tour.space import SegmentSpace, SegmentSummary
from subtab_cli.explore.tour.utility import Scale, Scales, novelty, weights_at
from subtab_cli.options.summarize import FACET, OPERATORS, TourSettings, Weights, operator_named
from subtab_cli.words import listing

#: The operators of a first step.
MAP, SWAP = "map", "swap"
#: The `place` of the whole table, which users call segment 0.
WHOLE = -1
#: How many segment descriptions the cache of moves may hold. One origin's moves hold about one for
#: each item, and its fixed size is counted as `_ORIGIN_OVERHEAD` more.
_CACHE_BUDGET = 400_000
_ORIGIN_OVERHEAD = 100
#: The scales are fitted on 200 random steps, in several walks so that one dead end matters little.
_RANDOM_WALKS, _WALK_STEPS = 8, 25
#: When every action has been taken before, the tour ends if this many steps showed nothing new.
_PATIENCE = 3
#: The most attributes that an error message lists.
_LISTED = 12

#: Gives a segment's moves.
Origins = Callable[[Description], Origin]


@dataclass(frozen=True)
class PipelineStep:
    """One step. `place` is the position, from 0, of its input in the step before, or `WHOLE`."""

    operator: str
    place: int | None
    column: int | None
    summary: SegmentSummary
    novelty: float
    utility: float


@dataclass(frozen=True)
class Action:
    """Move number `at` of the segment at position `place` in the last step."""

    place: int
    origin: Origin
    at: int

    @property
    def move(self) -> Move:
        return self.origin.moves[self.at]


def origins_in(space: SegmentSpace, operators: Sequence[str]) -> Origins:
    """A function that gives a segment's moves, with an LRU cache that pipelines can share."""
    return lru_cache(_CACHE_BUDGET // (len(space.items) + _ORIGIN_OVERHEAD))(
        partial(Origin, space, operators=operators)
    )


class Pipeline:
    """The steps taken so far.

    `seen` has the keys of all segments shown, and `described` their descriptions.
    """

    def __init__(self, origins: Origins, settings: TourSettings, scales: Scales) -> None:
        self.origins, self.settings, self.scales = origins, settings, scales
        self.steps: list[PipelineStep] = []
        self.seen: set[bytes] = set()
        self.described: set[Description] = set()
        self._taken: set[tuple[bytes, str, int | None]] = set()

    @property
    def weights(self) -> Weights:
        return weights_at(self.settings, len(self.seen))

    def actions(self) -> list[Action]:
        """Every action on the last step's segments, taken before or not."""
        places = range(len(self.steps[-1].summary.segments))
        return [action for place in places for action in self.actions_on(place)]

    def actions_on(self, place: int) -> list[Action]:
        """Every action on one segment of the last step, or on the whole table."""
        origin = self.origins(self.segment_at(place))
        return [Action(place, origin, at) for at in range(len(origin.moves))]

    def segment_at(self, place: int) -> Description:
        return () if place == WHOLE else self.steps[-1].summary.segments[place]

    def untaken(self, actions: Sequence[Action]) -> list[Action]:
        keys = self._keys
        return [
            action
            for action in actions
            if (keys[action.place], (move := action.move).operator, move.column) not in self._taken
        ]

    def open_actions(self) -> list[Action]:
        """The actions that a guide may pick: the untaken ones, or all if none is untaken."""
        actions = self.actions()
        stuck = not any(step.novelty for step in self.steps[-_PATIENCE:])
        return self.untaken(actions) or ([] if stuck else actions)

    def utility(self, summary: SegmentSummary, weights: Weights) -> float:
        fresh = novelty(summary, self.seen)
        return self.scales.utility(summary, fresh, weights, self.settings["utility"])

    def start(self, summary: SegmentSummary, operator: str = MAP) -> PipelineStep:
        return self._show(operator, None, None, summary)

    def take(self, action: Action) -> PipelineStep:
        move = action.move
        summary = action.origin.space.summary(move.segments)
        return self._show(move.operator, action.place, move.column, summary)

    def append(self, step: PipelineStep) -> None:
        if step.place is not None:
            self._taken.add((self._keys[step.place], step.operator, step.column))
        self.steps.append(step)
        self.seen.update(step.summary.keys)
        self.described.update(step.summary.segments)

    def rewound(self, length: int) -> "Pipeline":
        """A copy of this pipeline with only its first `length` steps."""
        pipeline = Pipeline(self.origins, self.settings, self.scales)
        for step in self.steps[:length]:
            pipeline.append(step)
        return pipeline

    @property
    def _keys(self) -> dict[int, bytes]:
        """The key of the segment at each place."""
        return {WHOLE: b"", **dict(enumerate(self.steps[-1].summary.keys))}

    def _show(
        self, operator: str, place: int | None, column: int | None, summary: SegmentSummary
    ) -> PipelineStep:
        rated = novelty(summary, self.seen), self.utility(summary, self.weights)
        self.append(PipelineStep(operator, place, column, summary, *rated))
        return self.steps[-1]


#: Picks the next action from a list that is not empty.
Guide = Callable[[Pipeline, Sequence[Action]], Action]


def top1(pipeline: Pipeline, actions: Sequence[Action]) -> Action:
    """Top1Sum: the action whose summary has the highest utility. The first wins a tie."""
    weights = pipeline.weights
    return max(actions, key=lambda each: pipeline.utility(each.origin.summaries[each.at], weights))


def at_random(pipeline: Pipeline, actions: Sequence[Action]) -> Action:
    """A random action, seeded by the step's number so that a resumed tour makes the same choice."""
    return random.Random(f"{pipeline.settings['seed']} {len(pipeline.steps)}").choice(actions)


def fit_scales(origins: Origins, first: SegmentSummary, seed: int) -> Scales:
    """The scales of the measures, from seeded random walks that start at the first summary."""
    rng, met = random.Random(seed), [(first, 1.0)]
    for _ in range(_RANDOM_WALKS):
        summary, seen = first, set(first.keys)
        for _ in range(_WALK_STEPS if first.segments else 0):
            origin = origins(rng.choice(summary.segments))
            if origin.moves:
                summary = origin.space.summary(rng.choice(origin.moves).segments)
                met.append((summary, novelty(summary, seen)))
                seen.update(summary.keys)
    return Scales(
        Scale.fit([summary.uniformity for summary, _ in met]),
        Scale.fit([summary.diversity for summary, _ in met]),
        Scale.fit([1 + fresh for _, fresh in met]),
        round(max(summary.separation for summary, _ in met), 9),
    )


@dataclass(frozen=True)
class ActionFilter:
    """The parts of the next action that the user names. The guide picks the parts that are None.

    `segment` is a position in the last step, from 1, or 0 for the whole table.
    """

    segment: int | None = None
    operator: str | None = None
    attribute: str | None = None

    def __bool__(self) -> bool:
        return self != ActionFilter()

    def __str__(self) -> str:
        of = {None: "", 0: " of the whole table"}.get(self.segment, f" of segment {self.segment}")
        on = "" if self.attribute is None else f" on {self.attribute}"
        return f"{operator_named(self.operator) if self.operator else 'action'}{of}{on}"


def matching(pipeline: Pipeline, wanted: ActionFilter, names: Sequence[str]) -> list[Action]:
    """The actions that pass a filter. Those already taken are left out, unless all were taken.

    At the start of a tour, a facet that names no segment is one of the whole table.
    """
    place = None if wanted.segment is None else check_place(pipeline, wanted.segment)
    operator = wanted.operator and operator_named(wanted.operator)
    column = None if wanted.attribute is None else _column(wanted.attribute, names)
    is_facet = operator == FACET or (not operator and column is not None)
    if place is None and is_facet and len(pipeline.steps) == 1:
        place = WHOLE
    near = pipeline.actions() if place is None else pipeline.actions_on(place)
    agreeing = [
        each
        for each in near
        if operator in (None, each.move.operator) and column in (None, each.move.column)
    ]
    if not agreeing:
        raise UsageError(f"no {wanted} is possible here; possible: {possible(near, names)}")
    return pipeline.untaken(agreeing) or agreeing


def check_place(pipeline: Pipeline, number: int) -> int:
    """The place, from 0, of the last step's segment with this number. Number 0 is `WHOLE`."""
    shown = len(pipeline.steps[-1].summary.segments)
    if not 0 <= number <= shown:
        choices = f"choose from 1 to {shown}" if shown > 1 else f"this step has {shown}"
        raise UsageError(f"no segment {number}; {choices}, or 0 for the whole table")
    return number - 1


def possible(actions: Sequence[Action], names: Sequence[str], most: int = _LISTED) -> str:
    """Some actions in words: each operator, with up to `most` of its attributes."""
    parts = []
    for operator in OPERATORS:
        if moves := [each.move for each in actions if each.move.operator == operator]:
            columns = sorted({move.column for move in moves if move.column is not None})
            on = f" on {listing([names[at] for at in columns], most)}" if columns else ""
            parts.append(operator + on)
    return "; ".join(parts) or "nothing"


def _column(name: str, names: Sequence[str]) -> int:
    """The position of an attribute. An exact match wins over one that ignores case."""
    for spell in (str, str.lower):
        if spell(name) in (spelled := list(map(spell, names))):
            return spelled.index(spell(name))
    hint = did_you_mean(name, names) or f"; choose from {listing(names, _LISTED)}"
    raise UsageError(f'the tour has no attribute "{name}"{hint}')
