"""A guided tour of a table's segments."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from subtab_cli.api.binning import bins_for
from subtab_cli.api.stored import open_binned
from subtab_cli.errors import UsageError
from subtab_cli.explore.resuming import SavedState, file_of
from subtab_cli.explore.tour.pipeline import ActionFilter
from subtab_cli.explore.tour.result import Tour
from subtab_cli.explore.tour.rlsum import POLICY, Policy
from subtab_cli.explore.tour.session import TourSession
from subtab_cli.explore.tour.state import TOURS, TourState
from subtab_cli.notes import note
from subtab_cli.options.amounts import refuse_all_rows
from subtab_cli.options.declare import only, public
from subtab_cli.options.reading import Data, Reading
from subtab_cli.options.summarize import (
    DEFAULT_STEPS,
    OpenTourOptions,
    SummarizeOptions,
    TourSettings,
    TrainOptions,
)
from subtab_cli.spelling import option
from subtab_cli.table.table import Table
from subtab_cli.words import plural


@public
def summarize(data: Data, *, undo: int = 0, **options: Unpack[SummarizeOptions]) -> Tour:
    """Map a table into a few segments, and tour it. Each later step starts from one segment.

    `steps` is the length of the whole tour, including the first step and those in `state`. Without
    it, a tour is 5 steps long, or grows by one if it has a `state`. `segment`, `operator` and
    `attribute` each restrict the next step, and the method picks the rest. `undo` first removes
    that many steps.
    """
    wanted = ActionFilter(options.get("segment"), options.get("operator"), options.get("attribute"))
    if not (options.get("state") or wanted or options.get("method") == "swap"):
        options.setdefault("steps", DEFAULT_STEPS)
    steps = options.get("steps")
    with open_tour(data, **only(OpenTourOptions, options)) as session:
        if undo:
            session.undo(undo)
        taken = len(session.pipeline.steps)
        if wanted:
            if steps is not None and steps <= taken:
                limit = option("steps", steps)
                raise UsageError(f"this action would be step {taken + 1}, past {limit}")
            session.step(wanted.segment, wanted.operator, wanted.attribute)
        if steps is None and not (wanted or undo):
            steps = session.earlier + 1
        elif steps is not None and steps < taken:
            note(f"the tour already has {plural(taken, 'step')}; {option('undo')} takes one back")
        if session.settings["method"] != "swap":
            session.extend(steps or 1)
        elif (steps or 1) > 1:
            note(f"{option('method', 'swap')} has only one step")
        session.save()
        return session.tour()


@public
def train_policy(
    data: Data, path: str | Path | None = None, **options: Unpack[TrainOptions]
) -> Policy:
    """Train RLSum on tours of `steps` steps, and save the policy at `path` if that is given.

    `summarize` takes the result, or its file, as `policy`.
    """
    with open_tour(data, **only(OpenTourOptions, options)) as session:
        if path is not None:
            POLICY.refuse_overwrite(Path(path))
        policy = session.train(options.get("episodes"))
        if path is not None:
            policy.save(path)
        return policy


@public
@contextmanager
def open_tour(data: Data, **options: Unpack[OpenTourOptions]) -> Iterator[TourSession]:
    """Open a tour to steer step by step, in a `with` block.

    Here `steps` only says at which step evolving weights reach their final values.
    """
    refuse_all_rows("min_size", options.get("min_size"))
    settings, saved = _resumed(options)
    bins = options.get("bins", settings["bins"])
    reading = {**only(Reading, options), "seed": settings["seed"], "bins": bins}
    with open_binned(data, reading, state=saved.document if saved else None) as table:
        yield _session(table, options, settings, saved)


def _resumed(options: OpenTourOptions) -> tuple[TourSettings, SavedState[TourState] | None]:
    settings, saved = TOURS.resume(options.get("state"), _given_settings(options))
    if saved and settings["method"] == "swap" and "method" not in options:
        settings["method"] = "top1"  # SWAP has only one step, which the state already holds
    return settings, saved


def _session(
    table: Table,
    options: OpenTourOptions,
    settings: TourSettings,
    saved: SavedState[TourState] | None,
) -> TourSession:
    # A value that the sample missed is too rare for a segment of the default size, so all rows are
    # scanned for such values only if `min_size` is given.
    stored, scan = options.get("bins", settings["bins"]), bool(settings["min_size"])
    return TourSession(
        table,
        bins_for(table, stored, settings["bin_count"], scan=scan),
        settings,
        where=options.get("where"),
        policy=options.get("policy", settings["policy"]),
        state=file_of(options.get("state")),
        saved=saved,
    )


def _given_settings(options: OpenTourOptions) -> dict[str, Any]:
    """The given options, with the settings that they imply."""
    given: dict[str, Any] = dict(options)
    if "steps" in given:
        given["horizon"] = given["steps"]
    if "policy" in given and given.setdefault("method", "rl") != "rl":
        raise UsageError(f"{option('policy')} goes with {option('method', 'rl')}")
    if given.get("method", "rl") != "rl":
        given["policy"] = None
    return given
