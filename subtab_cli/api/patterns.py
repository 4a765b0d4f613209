"""Patterns that are learned from the order in which an analyst puts them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Self, cast

from subtab_cli import files, notes
from subtab_cli.api.items import items_for
from subtab_cli.errors import UsageError
from subtab_cli.explore.conditions import outer_conditions
from subtab_cli.explore.patterns import explain as insight
from subtab_cli.explore.patterns.emulation import MEASURES, Analyst
from subtab_cli.explore.patterns.item_space import Ground, workable_support
from subtab_cli.explore.patterns.results import Learned, RankedRules, Regrets, Round
from subtab_cli.explore.patterns.session import Session
from subtab_cli.explore.patterns.settings import Settings
from subtab_cli.explore.patterns.state import State, save_state
from subtab_cli.explore.resuming import holds_state, refuse_changes
from subtab_cli.mining.catalog import Catalog
from subtab_cli.mining.items import Thresholds
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fingerprint import Fingerprint, other_data
from subtab_cli.table.table import Table
from subtab_cli.words import plural

#: The lowest support that is picked unasked, for rows and for baskets.
_LOWEST, _LOWEST_FOR_BASKETS = 0.01, 0.001


@dataclass(frozen=True)
class Exploration:
    """An open session. With a state file, each change is saved at once.

    On a cluster, whose workers hold its rows, use it in a `with` block or `close` it.
    """

    session: Session
    #: None if the session cannot be saved.
    fingerprint: str | None
    #: What each pattern's condition starts with, so that it selects the rows that were counted.
    outer: tuple[str, ...] = ()
    close: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def round(self) -> Round:
        """The round that waits for its ranking."""
        return self._within(self.session.round())

    def rank(self, positions: Sequence[int]) -> Round:
        """Learn from positions in the open round, from 1 and best first; give the next round."""
        return self._within(self.session.rank(positions))

    def skip(self) -> Round:
        """Give another round, and learn nothing from this one."""
        return self._within(self.session.skip())

    def best(self, count: int = 10) -> Round:
        """The patterns shown so far that score highest now."""
        return self._within(self.session.best(count))

    def learned(self) -> Learned:
        return insight.learned(self.session)

    def save_to(self, path: str | Path) -> None:
        """Save the session in a new file, now and after each change."""
        if self.fingerprint is None:
            raise UsageError("this session was opened with savable=False")
        if holds_state(Path(path)):
            raise UsageError(f"{path} exists; name a new file")
        save = partial(save_state, Path(path), self.fingerprint, self.session)
        save(self.session.turns)
        self.session.save = save

    def _within(self, shown: Round) -> Round:
        found = (replace(p, where=" AND ".join([*self.outer, p.where])) for p in shown.patterns)
        return replace(shown, patterns=tuple(found))


def patterns(
    data: Data, *, state: str | Path | None = None, savable: bool = True, **options: Any
) -> Exploration:
    """Start to explore a table's frequent patterns, or go on from the file `state`.

    `options` are the fields of `Settings`, such as `min_support`, `target` and `flags`, and those
    for reading a table. A resumed session has the settings that it began with. With no
    `state`, `savable=False` rules out `save_to`, and spares the scan for the table's fingerprint.
    """
    return _open(data, state, options, savable=savable)


def rank_rules(data: Data, rules: str | Path, *, state: str | Path, **options: Any) -> RankedRules:
    """Order the output of `rules -f json` by the interest that the file `state` has learned."""
    listed = insight.RulesFile.load(Path(rules))
    with _open(data, state, options, listed.least) as opened:
        return insight.rank_rules(opened.session, listed)


def emulate(data: Data, measure: str, *, rounds: int | None = None, **options: Any) -> Regrets:
    """Let an analyst who likes `freq`, `chi2` or `surprise` rank some `rounds`, by default 30."""
    rounds = 30 if rounds is None else rounds
    if measure not in MEASURES:
        raise UsageError(f"--emulate must be one of {', '.join(MEASURES)}")
    if not 1 <= rounds <= 1000:
        raise UsageError("--rounds must be from 1 to 1,000")
    with _open(data, None, options) as opened:
        analyst = Analyst(opened.session.ground, measure, MEASURES[measure])
        return analyst.play(opened.session, rounds)


def _open(
    data: Data,
    state: str | Path | None,
    options: dict[str, Any],
    rarest: int | None = None,
    *,
    savable: bool = False,
) -> Exploration:
    """Items down to the count `rarest` are known, even if they are too rare for a pattern."""
    path = None if state is None else Path(state)
    saved = State.load(path) if path else None
    settings, reading = _settings(options, saved)
    with open_table(data, reading) as table:
        fingerprint = Fingerprint(table)
        if path is not None:
            files.refuse_input(path)
        verified = saved is None or fingerprint.check(saved.path, saved.document)
        catalog = _catalog(table, settings, rarest)
        key = table.names[table.positions(settings.basket)[0]] if settings.basket else None
        least = saved.least if saved else _least(catalog, settings)
        ground = Ground(catalog, least, settings.seed, settings.longest)
        turns = saved.turns(ground) if saved else []
        # In the state's own data, every pattern that was shown is frequent.
        if saved and not verified and not all(ground.holds(p) for t in turns for p in t.shown):
            raise other_data(saved.path)
        session = Session(ground, settings, turns, key)
        digest = fingerprint.digest if path or savable else None
        if path is not None:
            session.save = partial(save_state, path, fingerprint.digest, session)
        # A basket's condition is for --sql, whose result the user's --where then filters.
        outer = outer_conditions(None if key else reading.get("where"))
        return Exploration(session, digest, outer, table.engine.outlast())


def _settings(options: dict[str, Any], saved: State | None) -> tuple[Settings, Reading]:
    """Split the options. One that is None counts as not given."""
    names = {field.name for field in fields(Settings)}
    given = {name: value for name, value in options.items() if name in names and value is not None}
    if "target" in given:
        target = given["target"]
        given["target"] = (target,) if isinstance(target, str) else tuple(target)
    if not isinstance(given.get("basket", ""), str):
        given["basket"] = ",".join(given["basket"])
    if "bins" in given:
        given["bins"] = str(given["bins"])
    if saved is not None:  # the bins may come by another path: the rounds must only fit them
        refuse_changes(saved.path, saved.settings, given, [n for n in given if n != "bins"])
    settings = replace(saved.settings if saved else Settings(), **given)
    if settings.method != "letsip" and not saved and given.keys() & {"features", "range", "cell"}:
        raise UsageError("--features, --range and --cell need --method letsip")
    reading = {name: value for name, value in options.items() if name not in names}
    return settings, cast(Reading, reading | {"seed": settings.seed})


def _lowest(settings: Settings) -> float:
    return settings.min_support or (_LOWEST_FOR_BASKETS if settings.basket else _LOWEST)


def _catalog(table: Table, settings: Settings, rarest: int | None) -> Catalog:
    read = partial(
        items_for,
        table,
        target=settings.target,
        flags=settings.flags,
        basket=settings.basket,
        bins=settings.bins,
        bin_count=settings.bin_count,
    )
    support = _lowest(settings)
    if not settings.basket:  # with a target, a share would be taken of its rarest bin
        support = _as_support(Thresholds(support).least(table.size))
    catalog = read(support=support)
    if rarest is not None and rarest < Thresholds(support).least(catalog.items.size):
        catalog = read(support=_as_support(rarest))
    if not catalog.complete:
        notes.note(f"only the {len(catalog.names):,} commonest items are used, to bound memory")
    return catalog


def _as_support(count: int) -> float:
    """A count as a support, in which 1 would mean all rows."""
    return count if count > 1 else 1e-12


def _least(catalog: Catalog, settings: Settings) -> int:
    size = catalog.items.size
    if settings.min_support is not None:
        return Thresholds(settings.min_support).least(size)
    share = workable_support(catalog, _lowest(settings), settings.seed, settings.longest)
    least = Thresholds(share).least(size)
    rows = plural(least, catalog.unit)
    notes.note(f"using --min-support {share:g} ({rows}) and --max-length {settings.longest}")
    return least
