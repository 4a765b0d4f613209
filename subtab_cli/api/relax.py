"""Near answers for a condition that finds too few rows, for a point, or for a row."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from subtab_cli.api.emptiness import with_columns
from subtab_cli.artifacts import name_of
from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.file import load
from subtab_cli.hierarchy.reader import DomainReader, weights_by_name
from subtab_cli.hierarchy.series_reader import check_series_options
from subtab_cli.notes import working
from subtab_cli.options.declare import only, public, with_defaults
from subtab_cli.options.reading import Data, Reading, Texts
from subtab_cli.options.relax import DEFAULT_LISTED, DEFAULT_NEIGHBOURS, RelaxOptions
from subtab_cli.options.tah import CorrelationOptions
from subtab_cli.relaxation.constraints import read_constraints
from subtab_cli.relaxation.hierarchies import GivenHierarchies
from subtab_cli.relaxation.matches import all_matches
from subtab_cli.relaxation.nearest import find_row, like_row, near_point
from subtab_cli.relaxation.relaxer import Controls, Relaxer
from subtab_cli.relaxation.results import Relaxation
from subtab_cli.relaxation.search import relax_where
from subtab_cli.relaxation.series import like_series
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.export import table_format, write_table
from subtab_cli.table.opening import open_table
from subtab_cli.table.queries.conjuncts import Conjunct, mentioned, split
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: The listed rows are held in memory with all their cells, so their number is limited.
MOST_LISTED = 100_000


@public
def relax(data: Data, **options: Unpack[RelaxOptions]) -> Relaxation:
    """Widen `where` until it has `at_least` rows, with the least error.

    Or find the rows that are nearest to the point `near`, or most `like` a row in the columns
    `on`; `where` then only filters. The row is given by its number or by a condition. Hierarchies
    come from `tah`, which is a file or the result of `tah_build`, or else are built. The columns in
    `fixed` stay as asked, and those in `order` are widened first. No answer has a value in
    `reject`. With too few rows, the result has a `shortfall`. With `series`, `like` names one of
    that column's time series, and the answers are the `at_least` series whose course over `time` is
    most like it.
    """
    if options.get("series") and (top := options.get("top")):  # the list is one of series
        options["at_least"] = min(options.get("at_least") or top, top)
    with _relaxing(data, options) as (result, _):
        return result


@public
def relax_rows(data: Data, output: str | Path, **options: Unpack[RelaxOptions]) -> Relaxation:
    """As `relax`, and also write all its answers, however many, to a file in a table format."""
    table_format(Path(output))
    with relaxed_rows(data, options) as (result, matches):
        write_table(matches, output)
        return result


@contextmanager
def relaxed_rows(data: Data, options: RelaxOptions) -> Iterator[tuple[Relaxation, Table]]:
    """The result and the table that `relax_rows` writes, which is open within the block."""
    if options.get("top"):
        raise UsageError(f"{option('top')} limits the rows, so it cannot go with writing all")
    with _relaxing(data, {**options, "top": DEFAULT_LISTED}) as (result, table):
        yield result, all_matches(table, result)


@contextmanager
def _relaxing(data: Data, options: RelaxOptions) -> Iterator[tuple[Relaxation, Table]]:
    reading = only(Reading, options)
    where = reading.pop("where", None)
    check_series_options(options)
    options = with_defaults(RelaxOptions, options)
    _check_combination(options)
    tah = options["tah"]
    stored = load(tah) if tah else []
    with open_table(data, reading, mentions=where) as opened, blaming(option("where")):
        needed = mentioned(opened, where) if where else set()
        table = with_columns(opened, needed).with_inferred_types()
        hierarchies = GivenHierarchies.for_table(table, stored)
        if tah and not hierarchies.active and not hierarchies.inactive:
            raise UsageError(f"{name_of(tah)} has no tree of the columns of {table.name}")
        conjuncts = split(table, where) if where else []
        point = _equalities(table, options["near"])
        hierarchies = hierarchies.in_contexts_of([*conjuncts, *point])
        method = with_defaults(CorrelationOptions, {"method": options["method"]})
        relaxer = Relaxer(DomainReader(table, method), hierarchies, _controls(hierarchies, options))
        like, on = options["like"], _names(table, options["on"])
        with working("relaxing"):
            if options["series"]:
                result = like_series(relaxer, str(like), on, conjuncts, options)
            elif like is not None:
                result = like_row(relaxer, find_row(table, like), on, conjuncts)
            elif point:
                result = near_point(relaxer, point, conjuncts)
            else:
                result = relax_where(relaxer, conjuncts)
        yield result, table


def _check_combination(options: RelaxOptions) -> None:
    """Refuse options that do not go together."""
    has_row, has_point = options["like"] is not None, bool(options["near"])
    where, like, near = option("where"), option("like"), option("near")
    if has_row and has_point:
        raise UsageError(f"give {like} or {near}, not both")
    if options["series"] and not has_row:
        raise UsageError(f"{option('series')} needs {like}, the name of the series to match")
    if options["series"] and (
        options["tah"] or options["fixed"] or options["max_level"] is not None
    ):
        others = listing([option("tah"), option("fixed"), option("max_level")])
        raise UsageError(f"{option('series')} measures every series, so {others} do not apply")
    if not (has_row or has_point or options["where"]):
        raise UsageError(f"nothing to relax; give {where}, {like} or {near}")
    if options["on"] and not has_row:
        raise UsageError(f"{option('on')} names the columns that {like} compares; give both")
    if options["order"] and (has_row or has_point):
        raise UsageError(
            f"{option('order')} is for widening {where}; "
            f"use {option('weights')} with {like} and {near}"
        )


def _controls(hierarchies: GivenHierarchies, options: RelaxOptions) -> Controls:
    """The options checked against the table, with the defaults that depend on other options."""
    table = hierarchies.table
    wants_neighbours = options["like"] is not None or options["near"]
    at_least = options["at_least"] or (DEFAULT_NEIGHBOURS if wants_neighbours else 1)
    top = options["top"] or max(at_least, DEFAULT_LISTED)
    if top > MOST_LISTED:
        every = "relax_rows" if current_flags() is None else option("all")
        raise LimitError(
            f"relax lists at most {MOST_LISTED:,} rows; lower {option('top')}, "
            f"or write them all with {every}"
        )
    rejected = read_constraints(_equalities(table, options["reject"]), hierarchies, "reject")
    for each in rejected:
        if each.column:  # a misspelled value would let in the rows that it was meant to reject
            hierarchies.refuse_unknown(each.column, each.values)
    return Controls(
        at_least=at_least,
        top=top,
        fixed=_names(table, options["fixed"]),
        order=_names(table, options["order"]),
        weights=weights_by_name(table, options["weights"]),
        rejected=rejected,
        max_level=options["max_level"],
        max_error=options["max_error"],
    )


def _names(table: Table, names: Texts) -> list[str]:
    return [table.names[at] for at in table.positions(names)]


def _equalities(table: Table, values: Mapping[str, object] | None) -> list[Conjunct]:
    """For each column, the condition that it equals a value, or one of a list of values."""
    lists = {name: v if isinstance(v, list | tuple) else [v] for name, v in (values or {}).items()}
    return [
        Conjunct.among(table.column(name), [str(value) for value in own])
        for name, own in lists.items()
        if own
    ]
