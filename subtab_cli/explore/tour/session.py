"""A tour under way on an open table: stepping, undoing and keeping the state file true."""

from functools import cached_property
from pathlib import Path

from subtab_cli.binning.fit import Bins
from subtab_cli.errors import UsageError
from subtab_cli.explore.tour.actions import Wish, matching
from subtab_cli.explore.tour.attributes import space_of
from subtab_cli.explore.tour.episode import Guide, Walk, at_random, fit_scales, origins_in, top1
from subtab_cli.explore.tour.policy import Policy
from subtab_cli.explore.tour.report import Reporter
from subtab_cli.explore.tour.result import Tour
from subtab_cli.explore.tour.settings import Settings
from subtab_cli.explore.tour.state import Saved, save_state
from subtab_cli.explore.tour.swap import first_summary
from subtab_cli.explore.tour.training import train
from subtab_cli.notes import note, track
from subtab_cli.table.scans.fingerprint import Fingerprint
from subtab_cli.table.table import Table
from subtab_cli.words import plural


class Session:
    """It opens on SWAP's step, or where the `saved` state left off."""

    def __init__(
        self,
        table: Table,
        bins: Bins,
        settings: Settings,
        *,
        where: str | None = None,
        state: Path | None = None,
        saved: Saved | None = None,
    ) -> None:
        self.table, self.settings, self.state = table, settings, state
        self.fingerprint = Fingerprint(table)
        if saved:
            self.fingerprint.check(saved.path, saved.document)
        self.space = space_of(table, bins, settings)
        self.attributes = self.space.items.names
        self._reporter = Reporter(table, self.space, settings.truth, where)
        self._policy = self._load_policy(settings.policy) if settings.policy else None
        self.walk = self._open(saved)
        #: The steps that an earlier run took.
        self.earlier = len(self.walk.steps) if saved else 0

    def tour(self) -> Tour:
        return self._reporter.tour(self.walk)

    def step(self, wish: Wish | None = None) -> bool:
        """Take the guide's pick among the actions that agree with a wish. False if none is left."""
        if self.settings.method == "swap":
            raise UsageError("--method swap has only one step; go on with --method top1")
        actions = matching(self.walk, wish, self.attributes) if wish else self.walk.open_actions()
        if actions:
            self.walk.take(self._guide(self.walk, actions) if actions[1:] else actions[0])
            self.save()
        return bool(actions)

    def extend(self, length: int) -> None:
        """Step until the tour is so long, or until nothing is left to do."""
        missing = length - len(self.walk.steps)
        for _ in track(range(missing), "touring", missing):
            if not self.step():
                note(
                    f"the tour ends after {plural(len(self.walk.steps), 'step')}: no action is left"
                )
                break

    def undo(self, count: int = 1) -> None:
        later = len(self.walk.steps) - 1
        if not 1 <= count <= later:
            steps = plural(later, "step") if later else "no step"
            raise UsageError(f"the tour has {steps} to undo")
        self.walk = self.walk.rewound(later + 1 - count)
        self.earlier = min(self.earlier, len(self.walk.steps) - 1)
        self.save()

    def save(self) -> None:
        if self.state:
            save_state(self.state, self.fingerprint.digest, self.space, self.walk)

    def train(self, episodes: int | None = None) -> Policy:
        start = self.walk.rewound(1)
        if not start.open_actions():
            raise UsageError(f"{self.table.name} has too few segments to train a policy on")
        actor, curve = train(start, len(self.attributes), episodes)
        digest = self.fingerprint.digest
        return Policy(digest, tuple(self.attributes), self.settings.weights, actor, curve)

    @cached_property
    def _guide(self) -> Guide:
        if self.settings.method != "rl":
            return at_random if self.settings.method == "random" else top1
        if self._policy is None:
            note("training a policy for this run; keep one with --train --policy FILE")
        return self._policy or self.train()

    def _load_policy(self, path: str) -> Policy:
        policy = Policy.load(Path(path), self.fingerprint).over(self.attributes)
        if policy.weights != self.settings.weights:
            note(f"{path} was trained with --weights {policy.weights}")
        return policy

    def _open(self, saved: Saved | None) -> Walk:
        space, settings = self.space, self.settings
        origins = origins_in(space, settings.operators)
        if saved:
            return saved.walk(space, origins, settings)
        first = space.summary(first_summary(space, settings.min_uniformity))
        if (found := len(first.segments)) < settings.k:
            cause = "the table is too small or too uniform for more"
            if self.table.size > 1 and not self.attributes:
                cause = "no column is left that groups rows"
            elif settings.min_size or settings.min_uniformity:
                cause = "no more reach --min-size and --min-uniformity"
            note(f"found {plural(found, 'segment')}, not {settings.k}: {cause}")
        # Walks with all operators give one scale, on which subsets of them can be compared.
        scales = fit_scales(origins_in(space, Settings().operators), first, settings.seed)
        walk = Walk(origins, settings, scales)
        walk.start(first)
        return walk
