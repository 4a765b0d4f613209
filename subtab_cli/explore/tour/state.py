"""A tour's state file, which holds its settings, its scales and the steps taken."""

import hashlib
import math
from dataclasses import asdict
from typing import Any, TypedDict, cast

from subtab_cli.artifacts import Artifact
from subtab_cli.errors import InputError, UsageError
from subtab_cli.explore.resuming import Resumable, SavedState
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.pipeline import MAP, SWAP, WHOLE, Pipeline, PipelineStep, origins_in
from subtab_cli.explore.tour.space import SegmentSpace
from subtab_cli.explore.tour.utility import Scales, novelty, weights_at
from subtab_cli.options.declare import declared
from subtab_cli.options.summarize import OPERATORS, TourOptions, TourSettings, operator_named
from subtab_cli.spelling import option
from subtab_cli.table.predicates import Predicate, Range
from subtab_cli.table.scans.fingerprint import VERSION

#: The `horizon` of a tour whose length was never given. It is the length of the paper's pipelines.
_OPEN_HORIZON = 50


class _SavedStep(TypedDict):
    operator: str
    place: int | None
    column: int | None
    utility: float
    #: Each segment's item numbers, separated by spaces.
    segments: list[str]


class TourState(TypedDict):
    version: int
    fingerprint: str
    layout: str
    settings: TourSettings
    scales: Scales
    steps: list[_SavedStep]


def _normalise(values: dict[str, Any]) -> TourSettings:
    if (size := values["min_size"]) is not None and not 0 <= size < math.inf:
        raise UsageError(f"{option('min_size')} must be a share of the rows, or a row count")
    if size == 1:  # Only version 1 of the file can hold this, and there it means one row.
        values = {**values, "min_size": 0}
    if (least := values["min_uniformity"]) is not None and not 0 <= least < math.inf:
        raise UsageError(f"{option('min_uniformity')} must be a number from 0")
    names = OPERATORS if values["operators"] is None else values["operators"]
    chosen = set(map(operator_named, names.split(",") if isinstance(names, str) else names))
    values = {"horizon": _OPEN_HORIZON, "target": None, **values}
    values["operators"] = sorted(chosen, key=OPERATORS.index)
    declared(TourOptions)["steps"].check(values["horizon"])
    settings = cast(TourSettings, {key: values[key] for key in TourSettings.__annotations__})
    weights_at(settings, 0)  # raises if the weights cannot be parsed
    return settings


STATE = Artifact("tour-state", TourState, VERSION)
#: The other settings define segments and utilities, so they hold for a whole tour. `bins` may be
#: another path to the same bins, which the state's `layout` verifies.
TOURS = Resumable(
    STATE, TourOptions, _normalise, ("method", "weights", "operators", "policy", "bins", "horizon")
)


def state_body(fingerprint: str, space: SegmentSpace, pipeline: Pipeline) -> dict[str, Any]:
    steps = [
        _SavedStep(
            operator=step.operator,
            place=step.place,
            column=step.column,
            utility=step.utility,
            segments=[" ".join(map(str, segment)) for segment in step.summary.segments],
        )
        for step in pipeline.steps
    ]
    head = {"fingerprint": fingerprint, "layout": _layout(space), "settings": pipeline.settings}
    return {**head, "scales": asdict(pipeline.scales), "steps": steps}


def restore_pipeline(
    saved: SavedState[TourState], space: SegmentSpace, settings: TourSettings
) -> Pipeline:
    """The pipeline with the saved steps, each of which is checked against the space."""
    if saved.document["layout"] != _layout(space):
        raise InputError(f"{saved.name} was made with other bins or data; start another state file")
    origins = origins_in(space, settings["operators"])
    pipeline = Pipeline(origins, settings, saved.document["scales"])
    with STATE.blaming(saved.name):
        for step in saved.document["steps"]:
            pipeline.append(_step(step, space, pipeline))
        if not pipeline.steps:
            raise ValueError("it has no steps")
    return pipeline


def _layout(space: SegmentSpace) -> str:
    """A digest of each item's condition and count, since steps refer to items by number."""
    conditions = list(map(_hashed_text, space.items.predicates(range(len(space.items)))))
    return hashlib.sha256(ascii((conditions, space.whole.tolist())).encode()).hexdigest()[:16]


def _hashed_text(predicate: Predicate) -> str:
    """A condition's text in the digest. The file format spells an unbounded range as `x = x`."""
    if isinstance(predicate, Range) and not predicate.interval.comparisons():
        return f"{predicate.column.sql} = {predicate.column.sql}"
    return predicate.where


def _step(saved: _SavedStep, space: SegmentSpace, pipeline: Pipeline) -> PipelineStep:
    operator, place, column = saved["operator"], saved["place"], saved["column"]
    if pipeline.steps:
        places = range(WHOLE, len(pipeline.steps[-1].summary.segments))
        linked = operator in OPERATORS and place in places
    else:
        linked = operator in (MAP, SWAP) and place is None
    known = column is None or column in range(len(space.items.names))
    if not (linked and known and math.isfinite(saved["utility"])):
        raise ValueError(f"step {len(pipeline.steps) + 1} is not a possible one")
    summary = space.summary([_segment(text, space) for text in saved["segments"]])
    new = novelty(summary, pipeline.seen)
    return PipelineStep(operator, place, column, summary, new, saved["utility"])


def _segment(text: str, space: SegmentSpace) -> Description:
    segment = tuple(sorted(set(map(int, text.split()))))
    if not all(0 <= item < len(space.items) for item in segment) or not space.sizes([segment])[0]:
        raise ValueError(f'"{text}" is no segment')
    return segment
