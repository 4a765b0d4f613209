"""A tour in progress on an open table: taking steps, undoing them and saving the state."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subtab_cli.artifacts import Stored, name_of
from subtab_cli.binning.fit import Bins
from subtab_cli.errors import UsageError
from subtab_cli.explore.resuming import SavedState
from subtab_cli.explore.tour.items import Description
from subtab_cli.explore.tour.mapping import map_of
from subtab_cli.explore.tour.pipeline import (
    MAP,
    SWAP,
    Action,
    ActionFilter,
    Guide,
    Pipeline,
    at_random,
    check_place,
    fit_scales,
    matching,
    origins_in,
    possible,
    top1,
)
from subtab_cli.explore.tour.report import Reporter
from subtab_cli.explore.tour.result import Tour
from subtab_cli.explore.tour.rlsum import Policy, train
from subtab_cli.explore.tour.space import space_of
from subtab_cli.explore.tour.state import STATE, TourState, restore_pipeline, state_body
from subtab_cli.explore.tour.swap import first_summary
from subtab_cli.explore.tour.target import TourTarget
from subtab_cli.notes import note, track
from subtab_cli.options.summarize import OPERATORS, TourSettings
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fingerprint import Fingerprint
from subtab_cli.table.table import Table
from subtab_cli.words import listing, plural

if TYPE_CHECKING:
    import pyarrow


class TourSession:
    """What `open_tour` gives. It starts with the map or SWAP's summary, or with the `saved` steps.

    If there is a `state` file, every change is saved to it at once.
    """

    def __init__(
        self,
        table: Table,
        bins: Bins,
        settings: TourSettings,
        *,
        where: str | None = None,
        policy: Stored | None = None,
        state: Path | None = None,
        saved: SavedState[TourState] | None = None,
    ) -> None:
        self.table, self.settings, self.state = table, settings, state
        self._fingerprint = Fingerprint(table)
        if saved and state:
            self._fingerprint.check(saved.name, saved.document)
        named = settings.get("target")
        target = TourTarget.of(table, named) if named and table.size else None
        self.space = space_of(table, bins, settings, target)
        self.attributes = self.space.items.names
        self._reporter = Reporter(table, self.space, settings["truth"], target, where)
        self._policy = self._load_policy(policy) if policy else None
        self.pipeline = restore_pipeline(saved, self.space, settings) if saved else self._start()
        #: The number of steps that came from the state file.
        self.earlier = len(self.pipeline.steps) if saved else 0

    def __repr__(self) -> str:
        return f"<TourSession over {self.table.name}: {plural(len(self.pipeline.steps), 'step')}>"

    def tour(self) -> Tour:
        """The steps so far, with their segments counted over all rows."""
        tour = self._reporter.tour(self.pipeline)
        return replace(tour, earlier=self.earlier, _state=self.state_document())

    def state_document(self) -> dict[str, Any]:
        """The state, for a `state=` that is given this session.

        It has no fingerprint, which would cost a scan. Its `layout` still ties it to the sample.
        """
        return STATE.document(state_body("", self.space, self.pipeline))

    def step(
        self, segment: int | None = None, operator: str | None = None, attribute: str | None = None
    ) -> bool:
        """Take one step, or return False if no action is left.

        `segment` counts from 1 in the last step, and 0 is the whole table. The method picks
        whatever is not named.
        """
        if self.settings["method"] == "swap":
            swap, greedy = option("method", "swap"), option("method", "top1")
            raise UsageError(f"{swap} has only one step; go on with {greedy}")
        if action := self._chosen(ActionFilter(segment, operator, attribute)):
            self.pipeline.take(action)
            self.save()
        return bool(action)

    def suggestion(
        self, segment: int | None = None, operator: str | None = None, attribute: str | None = None
    ) -> ActionFilter | None:
        """The action that `step` would take with these arguments, or None if none is left."""
        if not (action := self._chosen(ActionFilter(segment, operator, attribute))):
            return None
        column = action.move.column
        name = None if column is None else self.attributes[column]
        return ActionFilter(action.place + 1, action.move.operator, name)

    def extend(self, length: int) -> None:
        """Take steps until the tour has `length` of them, or until no action is left."""
        missing = length - len(self.pipeline.steps)
        for _ in track(range(missing), "touring", missing):
            if not self.step():
                taken = plural(len(self.pipeline.steps), "step")
                note(f"the tour ends after {taken}: no action is left")
                break

    def undo(self, count: int = 1) -> None:
        """Remove the last `count` steps. The first step cannot be removed."""
        later = len(self.pipeline.steps) - 1
        if not 1 <= count <= later:
            steps = plural(later, "step") if later else "no step"
            raise UsageError(f"the tour has {steps} to undo")
        self.pipeline = self.pipeline.rewound(later + 1 - count)
        self.earlier = min(self.earlier, len(self.pipeline.steps) - 1)
        self.save()

    def actions(self, segment: int, most: int | None = None) -> str:
        """The actions on a segment of the last step, in words, with up to `most` attributes."""
        own = self.pipeline.actions_on(check_place(self.pipeline, segment))
        return possible(own, self.attributes, most or len(self.attributes))

    def rows(self, segment: int) -> "pyarrow.Table":
        """All the rows of a segment of the last step. Any function takes them as its `data`."""
        from subtab_cli.table.export import to_arrow

        return to_arrow(self.segment_table(segment))

    def segment_table(self, segment: int) -> Table:
        """`rows` as an open table, which the prompt previews at any size."""
        items = self.pipeline.segment_at(check_place(self.pipeline, segment))
        return self.table.filter(self._reporter.predicate(items))

    def save(self) -> None:
        """Write the state file, if there is one."""
        if self.state:
            STATE.save(self.state, state_body(self._fingerprint.digest, self.space, self.pipeline))

    def train(self, episodes: int | None = None) -> Policy:
        """Train an RLSum policy on tours that start from this tour's first step."""
        start = self.pipeline.rewound(1)
        if not start.open_actions():
            raise UsageError(f"{self.table.name} has too few segments to train a policy on")
        actor, curve = train(start, len(self.attributes), episodes)
        digest = self._fingerprint.digest
        return Policy(digest, tuple(self.attributes), self.settings["weights"], actor, curve)

    @cached_property
    def _guide(self) -> Guide:
        if self.settings["method"] != "rl":
            return at_random if self.settings["method"] == "random" else top1
        if self._policy is None:
            in_shell = f"{option('train')} {option('policy', 'FILE')}"
            how = "train_policy" if current_flags() is None else in_shell
            note(f"training a policy for this run; keep one with {how}")
        return self._policy or self.train()

    def _chosen(self, wanted: ActionFilter) -> Action | None:
        pipeline = self.pipeline
        actions = matching(pipeline, wanted, self.attributes) if wanted else pipeline.open_actions()
        return self._guide(pipeline, actions) if actions[1:] else next(iter(actions), None)

    def _load_policy(self, source: Stored) -> Policy:
        policy = Policy.load(source, self._fingerprint).over(self.attributes)
        if policy.weights != self.settings["weights"]:
            note(f"{name_of(source)} was trained with {option('weights', policy.weights)}")
        return policy

    def _start(self) -> Pipeline:
        space, settings = self.space, self.settings
        operator = SWAP if settings["method"] == SWAP else MAP
        first = space.summary(self._first_segments(operator))
        # The scales are fitted with all operators, so that utilities can be compared between tours
        # that allow different operators.
        scales = fit_scales(origins_in(space, OPERATORS), first, settings["seed"])
        pipeline = Pipeline(origins_in(space, settings["operators"]), settings, scales)
        pipeline.start(first, operator)
        return pipeline

    def _first_segments(self, operator: str) -> list[Description]:
        """The map, or SWAP's summary. A note says why there is no map, or no k segments."""
        space, settings = self.space, self.settings
        if operator == SWAP:
            found = first_summary(space, settings["min_uniformity"])
            lack = f"found {plural(len(found), 'segment')}, not {space.k}" * (len(found) < space.k)
        else:
            if settings["min_uniformity"] is not None:
                note(f"{option('min_uniformity')} has no effect without {option('method', SWAP)}")
            found = map_of(space)
            lack = "" if found[1:] or space.k == 1 else "found no map"
        if lack:
            cause = "the table is too small or too uniform"
            limits = [option(name) for name in ("min_size", "min_uniformity") if settings.get(name)]
            if self.table.size > 1 and not self.attributes:
                cause = "no column is left that groups rows"
            elif limits:
                cause = f"too few segments reach {listing(limits)}"
            note(f"{lack}: {cause}")
        return found
