"""A guided tour of a table's segments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

from subtab_cli import artifacts
from subtab_cli.api.binning import bins_for
from subtab_cli.errors import UsageError
from subtab_cli.explore.resuming import refuse_changes
from subtab_cli.explore.tour.actions import Wish
from subtab_cli.explore.tour.policy import KIND as POLICY
from subtab_cli.explore.tour.policy import Policy
from subtab_cli.explore.tour.result import Tour
from subtab_cli.explore.tour.session import Session
from subtab_cli.explore.tour.settings import FIXED, Settings, operators_named
from subtab_cli.explore.tour.state import Saved
from subtab_cli.notes import note
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table.opening import open_table
from subtab_cli.words import plural

DEFAULT_STEPS = 5


class TourOptions(Reading, total=False):
    """An option that is None or absent has its value in the state, or else its default."""

    k: int | None
    method: str | None
    weights: str | None
    operators: str | Sequence[str] | None
    utility: str | None
    min_size: float | None
    min_uniformity: float | None
    bins: str | Path | None
    bin_count: int | None
    truth: str | None
    policy: str | Path | None


_OWN = TourOptions.__annotations__.keys() - Reading.__annotations__.keys()


def summarize(
    data: Data,
    *,
    steps: int | None = None,
    state: str | Path | None = None,
    segment: int | None = None,
    operator: str | None = None,
    attribute: str | None = None,
    undo: int = 0,
    **options: Unpack[TourOptions],
) -> Tour:
    """Tour a table: k uniform and different segments a step, each step cut from the one before.

    `steps` is the length of the whole tour, with SWAP's first step and those in `state`. Without
    it, a tour is 5 steps long, or grows by one if it has a `state`. `segment`, `operator` and
    `attribute` each bind the next step, and the method picks the rest. `undo` first takes so many
    steps back.
    """
    wish = Wish(segment, operator, attribute)
    if steps is None and not (state or wish or options.get("method") == "swap"):
        steps = DEFAULT_STEPS
    with open_tour(data, state=state, steps=steps, **options) as session:
        if undo:
            session.undo(undo)
        taken = len(session.walk.steps)
        if wish:
            if steps is not None and steps <= taken:
                raise UsageError(f"this action would be step {taken + 1}, past --steps {steps}")
            session.step(wish)
        if steps is None and not (wish or undo):
            steps = session.earlier + 1
        elif steps is not None and steps < taken:
            note(f"the tour already has {plural(taken, 'step')}; --undo takes one back")
        if session.settings.method != "swap":
            session.extend(steps or 1)
        elif (steps or 1) > 1:
            note("--method swap has only one step")
        session.save()
        return replace(session.tour(), earlier=session.earlier)


def train_policy(
    data: Data,
    path: str | Path | None = None,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    **options: Unpack[TourOptions],
) -> Policy:
    """Train RLSum on tours of so many `steps`, and save it at `path` for `policy` to name."""
    if episodes is not None and episodes < 1:
        raise UsageError("--episodes must be at least 1")
    with open_tour(data, steps=steps, **options) as session:
        if path is not None:
            artifacts.refuse_other_kind(Path(path), POLICY)
        policy = session.train(episodes)
        if path is not None:
            policy.save(Path(path))
        return policy


@contextmanager
def open_tour(
    data: Data,
    *,
    state: str | Path | None = None,
    steps: int | None = None,
    **options: Unpack[TourOptions],
) -> Iterator[Session]:
    """A tour to steer step by step. Evolving weights run their course in `steps` steps."""
    path = None if state is None else Path(state)
    saved = Saved.load(path) if path else None
    given = {name: value for name, value in options.items() if name in _OWN}
    settings = _settings(given | {"horizon": steps, "seed": options.get("seed")}, saved)
    reading = {name: value for name, value in options.items() if name not in _OWN}
    with open_table(data, cast(Reading, reading | {"seed": settings.seed})) as table:
        # A value that the sample missed is too rare for a segment of the default size.
        bins = bins_for(table, settings.bins, settings.bin_count, scan=bool(settings.min_size))
        yield Session(table, bins, settings, where=options.get("where"), state=path, saved=saved)


def _settings(options: dict[str, Any], saved: Saved | None) -> Settings:
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: str(given[name]) for name in ("bins", "policy") if name in given}
    if "operators" in given:
        given["operators"] = operators_named(given["operators"])
    if "policy" in given and given.setdefault("method", "rl") != "rl":
        raise UsageError("--policy goes with --method rl")
    if given.get("method", "rl") != "rl":
        given["policy"] = None
    if saved is None:
        return Settings(**given)
    refuse_changes(saved.path, saved.settings, given, FIXED)
    if saved.settings.method == "swap":  # it has taken its one step
        given.setdefault("method", "top1")
    return replace(saved.settings, **given)
