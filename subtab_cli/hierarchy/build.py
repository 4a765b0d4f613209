"""Building a table's hierarchies: of numbers, dates, categories and time series."""

from collections.abc import Iterator
from dataclasses import replace

from subtab_cli.errors import LimitError, UsageError
from subtab_cli.hierarchy.calendar import CALENDAR, calendar_cut, has_calendar, leaf_periods
from subtab_cli.hierarchy.categories import cluster
from subtab_cli.hierarchy.disc import disc_cut, grow
from subtab_cli.hierarchy.domains import Categories, Domain, Points
from subtab_cli.hierarchy.mdisc import greedy_cut, mdisc_cut
from subtab_cli.hierarchy.reader import DomainReader, EmptyColumnError, weights_by_name
from subtab_cli.hierarchy.scales import Compression, tail_dominates
from subtab_cli.hierarchy.sequences import Sequences
from subtab_cli.hierarchy.series_reader import SeriesReader
from subtab_cli.hierarchy.tree import Context, Hierarchy
from subtab_cli.notes import note, track
from subtab_cli.options.tah import DEFAULT_LEAVES, TahBuildOptions, is_informed
from subtab_cli.spelling import option
from subtab_cli.table.sampling.encoded import INVALID
from subtab_cli.table.scans.value_counts import cell_sql, count_combinations
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: Each context needs its own scans of the table, so their number is limited.
MOST_CONTEXTS = 100
#: The trees of hundreds of columns share this many leaves, or their file would take hundreds of
#: megabytes. Each still gets the second number, which is several times what a drawing shows.
_MOST_LEAVES, _FEWEST_LEAVES = 64_000, 64
#: A note names a column if this share of its cells are not of its type.
_MANY_INVALID = 0.01


def build(table: Table, options: TahBuildOptions) -> list[Hierarchy]:
    """The hierarchies that the options ask for. `options` includes the defaults.

    A hierarchy that cannot be built is left out with a note. If none can be, that is an error.
    """
    by = table.column(options["by"]) if options["by"] else None
    groups = _column_groups(table, options, by)
    options = options | {"weights": weights_by_name(table, options["weights"])}
    reader = DomainReader(table, options, expected=len(groups))
    leaves = min(DEFAULT_LEAVES, max(_FEWEST_LEAVES, _MOST_LEAVES // len(groups)))
    found: list[Hierarchy] = []
    failures: list[tuple[Exception, str]] = []
    for context, part in _contexts(reader, by) if by else [(None, reader)]:
        series = SeriesReader.of(part, options) if options["series"] else None
        for names in track(groups, "building hierarchies", len(groups)):
            try:
                columns = [part.table.column(name) for name in names]
                domain = (
                    series.sequences(columns[0], for_tree=True) if series else part.domain(columns)
                )
                found.append(_hierarchy(domain, options, context, leaves))
            except (EmptyColumnError, LimitError) as error:
                title = ", ".join(names) + (f" where {context}" if context else "")
                failures.append((error, title))
    if failures and not found:
        raise failures[0][0]
    _note_failures(failures)
    _note_invalid(table, {name for each in found for name in each.columns})
    return found


def _column_groups(table: Table, options: TahBuildOptions, by: Column | None) -> list[list[str]]:
    """For each tree to build, the names of its columns."""
    joint = options["joint"]
    columns = [table.columns[at] for at in table.positions(options["columns"])]
    if options["series"]:
        columns = SeriesReader.of(DomainReader(table), options).measures(columns)
    columns = columns or [column for column in table.columns if column.kind.ordered or not joint]
    names = [column.name for column in columns if column != by]
    if not names:
        kind = "column of numbers or dates" if joint else "column"
        raise UsageError(f"{table.name} has no {kind} left to build a tree of")
    return [names] if joint else [[name] for name in names]


def _hierarchy(
    domain: Domain, options: TahBuildOptions, context: Context | None, leaves: int
) -> Hierarchy:
    nary = options["nary"]
    if isinstance(domain, Categories):
        method = "informed" if is_informed(options) else "PKI"
        method = "evolutionary" if isinstance(domain, Sequences) else method
        root = cluster(domain, nary=nary)
    elif is_informed(options) and has_calendar(domain):
        size = options["leaf_size"]
        periods = None if size else leaf_periods(domain, leaves)
        root = grow(domain, calendar_cut, leaf_size=size, leaves=leaves, groups=periods)
        return Hierarchy(root, CALENDAR, context)
    else:
        joint = (greedy_cut, "greedy M-DISC") if options["greedy"] else (mdisc_cut, "M-DISC")
        cut, method = joint if domain.joint else (disc_cut, "DISC")
        scale = _cutting_scale(domain) if is_informed(options) else None
        method = "log-scale DISC" if scale else method
        root = grow(
            domain, cut, nary=nary, leaf_size=options["leaf_size"], leaves=leaves, scale=scale
        )
    return Hierarchy(root, f"n-ary {method}" if nary else method, context)


def _cutting_scale(points: Points) -> Compression | None:
    """The compressed scale of a column whose tail would otherwise take the first cuts."""
    dominated = not points.joint and tail_dominates(points.values[:, 0], points.counts)
    return points.compression if dominated else None


def _contexts(reader: DomainReader, by: Column) -> Iterator[tuple[Context, DomainReader]]:
    """Each value of `by`, with a reader of the rows that have this value."""
    table = reader.table
    key = cell_sql(by)
    found = count_combinations(table, [by], [key], f"{key} IS NOT NULL", MOST_CONTEXTS)
    if found is None:
        raise LimitError(
            f'{option("by")} takes at most {MOST_CONTEXTS} values, and "{by.name}" has more'
        )
    if not len(found[0]):
        raise EmptyColumnError(f'no row has a value in "{by.name}"')
    others = [at for at, column in enumerate(table.columns) if column.name != by.name]
    for value in found[0].tolist():
        part = table.filter(f"{key} = {literal(value)}").select(others).with_inferred_types()
        spelled = by.spell(value) if by.kind.ordered else value
        yield Context(by.name, spelled), replace(reader, table=part)


def _note_invalid(table: Table, names: set[str]) -> None:
    """Point out the trees that lack many cells, such as product codes that were read as numbers."""
    lacking = [
        cells.column.name
        for cells in table.sample.cells
        if cells.column.name in names and (cells.codes == INVALID).mean() >= _MANY_INVALID
    ]
    if lacking:
        remedy = option("types", f"{lacking[0]}=text")
        note(f"cells of another type in {listing(lacking)} are in no node; {remedy} keeps them")


def _note_failures(failures: list[tuple[Exception, str]]) -> None:
    if empty := [title for error, title in failures if isinstance(error, EmptyColumnError)]:
        note(f"left out {listing(empty)} (empty)")
    for error, title in failures:
        if isinstance(error, LimitError):
            note(f"left out {title}: {error}")
