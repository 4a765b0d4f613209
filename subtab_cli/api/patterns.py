"""Frequent patterns, chosen by a model that learns from how a user ranks them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Unpack

from subtab_cli import files
from subtab_cli.api.items import items_for, with_restating, writer_for
from subtab_cli.api.stored import open_binned
from subtab_cli.artifacts import Stored
from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns import explain
from subtab_cli.explore.patterns.dataset import Dataset, automatic_support
from subtab_cli.explore.patterns.emulation import MEASURES, EmulatedUser
from subtab_cli.explore.patterns.results import RankedRules, Regrets, ShownPattern
from subtab_cli.explore.patterns.session import PatternSession
from subtab_cli.explore.patterns.state import SESSIONS, restore_history
from subtab_cli.explore.resuming import file_of
from subtab_cli.mining.catalog import Catalog
from subtab_cli.mining.items import Thresholds
from subtab_cli.mining.transactions import basket_columns
from subtab_cli.notes import note
from subtab_cli.options.declare import only, public, with_defaults
from subtab_cli.options.patterns import (
    LONGEST,
    READABLE_LENGTH,
    EmulateOptions,
    PatternOptions,
    PatternSettings,
)
from subtab_cli.options.reading import Data, Reading
from subtab_cli.options.shared import State
from subtab_cli.segments.restating import note_set_aside
from subtab_cli.spelling import option
from subtab_cli.table.predicates import And
from subtab_cli.table.scans.baskets import Baskets
from subtab_cli.table.scans.fingerprint import Fingerprint, other_data
from subtab_cli.table.table import Table
from subtab_cli.words import plural

#: The lowest support that is picked automatically. Baskets are sparse, so theirs is lower.
_LOWEST_SUPPORT, _LOWEST_BASKET_SUPPORT = 0.01, 0.001
#: A share that one row of any table reaches. A support of 1 would mean all rows.
_ONE_ROW = 1e-12


@public
def patterns(
    data: Data, *, state: State | None = None, **options: Unpack[PatternOptions]
) -> PatternSession:
    """Start to explore a table's frequent patterns, or go on from a `state` file or a session.

    A resumed session keeps the options that it began with.
    """
    return open_session(data, state, options, savable=True)


@public
def rank_rules(
    data: Data, rules: Stored, *, state: State, **options: Unpack[PatternOptions]
) -> RankedRules:
    """Order rules or itemsets by the interest that `state`, a session or its file, has learned.

    `rules` is the result of `rules`, or the file that `subtab rules -f json` wrote.
    """
    stored = explain.StoredRules.load(rules)
    with session_on_table(data, state, options, rarest=stored.least) as (session, _):
        return explain.rank_rules(session.dataset, session.scorer(), stored)


@public
def emulate(data: Data, measure: str, **options: Unpack[EmulateOptions]) -> Regrets:
    """Let an emulated user rank each round by `freq`, `chi2` or `surprise`, and measure regret."""
    if measure not in MEASURES:
        raise UsageError(f"{option('measure')} must be one of {', '.join(MEASURES)}")
    with session_on_table(data, None, only(PatternOptions, options), steered=False) as (session, _):
        user = EmulatedUser(session.dataset, measure, MEASURES[measure])
        return user.play(session, with_defaults(EmulateOptions, options)["rounds"])


def open_session(
    data: Data, state: State | None, options: PatternOptions, *, savable: bool = False
) -> PatternSession:
    """Open a session that outlives its table. On a cluster, it must be closed."""
    with session_on_table(data, state, options, savable=savable, lasting=True) as (session, _):
        return session


@contextmanager
def session_on_table(
    data: Data,
    state: State | None,
    options: PatternOptions,
    *,
    rarest: int | None = None,
    savable: bool = False,
    steered: bool = True,
    lasting: bool = False,
) -> Iterator[tuple[PatternSession, Table]]:
    """Open a session and its table. A `lasting` session can be used after the block, until closed.

    Items in at least `rarest` rows are loaded even if they are not frequent.

    Saving needs the table's fingerprint, which costs a scan. It is taken only if there is a state
    file or the session must be `savable`. Unless `steered`, no round depends on the target, which
    an emulated user must keep from the learner.
    """
    settings, saved = SESSIONS.resume(state, options)
    tuned = options.keys() & {"features", "range", "cell"}
    if tuned and settings["method"] != "letsip" and not saved:
        names = f"{option('features')}, {option('range')} and {option('cell')}"
        raise UsageError(f"{names} need {option('method', 'letsip')}")
    path, basket = file_of(state), settings["basket"]
    bins = options.get("bins", settings["bins"])
    reading = {**only(Reading, options), "seed": settings["seed"], "bins": bins}
    with open_binned(data, reading, state=saved.document if saved else None) as table:
        fingerprint = Fingerprint(table)
        if path is not None:
            files.refuse_input(path)
        verified = saved is None or fingerprint.check(saved.name, dict(saved.document))
        catalog = _catalog(table, settings, bins, rarest)
        if steered and settings["method"] != "letsip":
            catalog = with_restating(table, catalog)
            note_set_aside(() if saved else catalog.restating)
        least = max(1, saved.document["min_count"]) if saved else _min_count(catalog, settings)
        dataset = Dataset(catalog, least, settings["seed"], _max_length(settings))
        history = restore_history(saved, dataset) if saved else []
        # If the fingerprint could not be compared, at least every saved pattern must be frequent.
        shown = (pattern for record in history for pattern in record.shown)
        if saved and not verified and not all(map(dataset.holds, shown)):
            raise other_data(saved.name)
        session = PatternSession(
            dataset,
            settings,
            history,
            state=path,
            fingerprint=fingerprint.digest if path or savable else None,
            writer=writer_for(table, options.get("where"), basket),
            steered=steered,
            release=table.engine.outlast() if lasting else lambda: None,
        )
        yield session, table


def pattern_table(table: Table, pattern: ShownPattern, basket: str | None) -> Table:
    """The rows of an open table that hold a pattern, or the lines of the baskets that do."""
    if basket:
        baskets = Baskets(table, *basket_columns(table, basket))
        return baskets.holding([item.bin for item in pattern.conditions])
    return table.filter(And(tuple(item.predicate for item in pattern.conditions)))


def _max_length(settings: PatternSettings) -> int:
    """With a given support, all its patterns are wanted. Otherwise they are kept short."""
    default = READABLE_LENGTH if settings["min_support"] is None else LONGEST
    return settings["max_length"] or default


def _lowest_support(settings: PatternSettings) -> float:
    default = _LOWEST_BASKET_SUPPORT if settings["basket"] else _LOWEST_SUPPORT
    return settings["min_support"] or default


def _catalog(
    table: Table, settings: PatternSettings, bins: Stored | None, rarest: int | None
) -> Catalog:
    """The items that can be in a frequent pattern, and those in at least `rarest` rows."""
    read = partial(
        items_for,
        table,
        target=settings["target"],
        flags=settings["flags"],
        basket=settings["basket"],
        bins=bins,
        bin_count=settings["bin_count"],
    )
    support = _lowest_support(settings)
    # `items_for` takes a share of the target's rarest bin, and here it must be of all rows.
    if not settings["basket"]:
        support = _as_support(Thresholds(support).least(table.size))
    catalog = read(support=support)
    if rarest is not None and rarest < Thresholds(support).least(catalog.items.size):
        catalog = read(support=_as_support(rarest))
    if not catalog.complete:
        note(f"only the {len(catalog.names):,} commonest items are used, to bound memory")
    return catalog


def _as_support(count: int) -> float:
    return count if count > 1 else _ONE_ROW


def _min_count(catalog: Catalog, settings: PatternSettings) -> int:
    """The support of a new session, as a number of rows or baskets."""
    size, longest = catalog.items.size, _max_length(settings)
    if settings["min_support"] is not None:
        return Thresholds(settings["min_support"]).least(size)
    share = automatic_support(catalog, _lowest_support(settings), settings["seed"], longest)
    least = Thresholds(share).least(size)
    rows = plural(least, catalog.unit)
    note(f"using {option('min_support', share)} ({rows}) and {option('max_length', longest)}")
    return least
