"""Summarize each column, and find what is wrong and what goes with it."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import TABULAR, Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.clean import CleanOptions
from subtab_cli.options.declare import Option, only
from subtab_cli.options.profile import ProfileOptions
from subtab_cli.options.reading import Reading

if TYPE_CHECKING:
    from subtab_cli.api.profile import Profiled

#: With any other suffix, `--clean` writes a table.
_QUERY = ("", ".sql", ".txt")


@command_with_formats("html")
def profile(
    options: CleanOptions,
    source: Source,
    output: Output,
    explain: Annotated[
        str | None,
        Option(
            metavar="FINDING",
            completes="columns",
            help="Show a finding's rows and what goes with them. Give its number, a column or "
            "KIND:COLUMN.",
        ),
    ] = None,
    cells: Annotated[bool, Option(help="List the cells that are probably wrong.")] = False,
    flagged: Annotated[
        str | None,
        Option(
            metavar="FINDING|all",
            words=lambda: ["all"],
            help="Write the rows of a finding, or of all warnings and errors.",
        ),
    ] = None,
    similar: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            completes="columns",
            help="List the column's values that are a few edits apart, within each group of --by.",
        ),
    ] = None,
    clean: Annotated[
        bool,
        Option(help="Make the certain repairs: as a query for --sql, or in a table format."),
    ] = False,
    everything: Annotated[
        bool, Option("--all", help="Show every column, finding or cell in the terminal.")
    ] = False,
) -> None:
    """\b
    Example: subtab profile flights.parquet --explain 1

    Summarize each column exactly, and list what looks wrong, the worst first, each with what goes
    with it. The table is scanned a column at a time; a sample and a bounded number of value counts
    are held in memory. The source is never changed. -o report.html writes one page with linked
    charts, which opens offline.
    """
    from subtab_cli.api.profile import profiling, rows_table

    modes = sum([explain is not None, cells, flagged is not None, similar is not None, clean])
    if modes > 1:
        raise UsageError("give only one of --explain, --cells, --flagged, --similar and --clean")
    if _writes_table(clean, options, output):
        _cleaned_table(source, options, output)
        return
    page = not modes and output.format() == "html"
    if modes and not clean:  # a wrong format fails before the table is read
        _ = output.format() if flagged is None else output.rows_format()
    if similar is not None:
        _similar(source, similar, options, output, everything)
        return
    own = only(ProfileOptions, options)
    with profiling(source.data, all_rows=bool(modes) or page, **own) as found:
        if explain is not None:
            _explain(found, explain, output)
        elif cells:
            _cells(found, output, everything)
        elif flagged is not None:
            output.write_rows(rows_table(found, flagged))
        elif clean:
            _cleaning_query(found, output)
        elif page:
            _report(found, output)
        else:
            _summary(found, output, everything)


def _writes_table(clean: bool, options: CleanOptions, output: Output) -> bool:
    """Whether `--clean` writes the table, and not its query."""
    named = output.format_name or (output.file and output.file.suffix.lower() not in _QUERY)
    if not (clean and named) and options.keys() & {"convert", "changes"}:
        raise UsageError("--convert and --changes need --clean and a table, such as -o clean.csv")
    return bool(clean and named)


def _summary(found: "Profiled", output: Output, everything: bool) -> None:
    from subtab_cli.quality.group_statistics import with_groups
    from subtab_cli.render.groups import profile_view

    output.emit(profile_view(with_groups(found.profiler, found.profile), everything))


def _similar(
    source: Source, column: str, options: CleanOptions, output: Output, everything: bool
) -> None:
    from subtab_cli.api.profile import similar
    from subtab_cli.render.similar import SimilarValuesView

    found = similar(source.data, column, by=options.get("by"), **only(Reading, options))
    output.emit(SimilarValuesView(found, everything))


def _cleaned_table(source: Source, options: CleanOptions, output: Output) -> None:
    from subtab_cli.api.clean import cleaned

    with cleaned(source.data, output.rows_format(), output.file, options) as made:
        output.write_rows(made.table)


def _report(found: "Profiled", output: Output) -> None:
    from subtab_cli.api.report import report_of
    from subtab_cli.render.report.page import report_page

    page = report_page(report_of(found))
    with output.stream() as out:
        out.write(page.encode())


def _explain(found: "Profiled", name: str, output: Output) -> None:
    from subtab_cli.api.profile import fitted_explanation
    from subtab_cli.render.explanation import ExplanationView
    from subtab_cli.render.subtable import columns_that_fit

    fits = partial(columns_that_fit, output.width, False) if output.format() == "table" else None
    output.emit(ExplanationView(fitted_explanation(found, name, fits)))


def _cells(found: "Profiled", output: Output, everything: bool) -> None:
    from subtab_cli.api.profile import cells_table
    from subtab_cli.render.profile import CellsView

    cells = cells_table(found)
    if output.format() in TABULAR:
        output.write_rows(cells)
    else:
        output.emit(CellsView(found.profile, cells, everything))


def _cleaning_query(found: "Profiled", output: Output) -> None:
    query = found.cleaning_query()
    with output.stream() as out:
        out.write(query.encode())
