"""Summarize each column, and find what is wrong and what goes with it."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import TABULAR, Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option
from subtab_cli.options.profile import ProfileOptions

if TYPE_CHECKING:
    from subtab_cli.api.profile import Profiled


@command_with_formats("html")
def profile(
    options: ProfileOptions,
    source: Source,
    output: Output,
    explain: Annotated[
        str | None,
        Option(
            metavar="FINDING",
            completes="columns",
            help="Draw a finding's causes and rows. Give its number, a column or KIND:COLUMN.",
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
    clean: Annotated[
        bool, Option(help="Print a query for --sql that makes the certain repairs.")
    ] = False,
    everything: Annotated[
        bool, Option("--all", help="Show every column, finding or cell in the terminal.")
    ] = False,
) -> None:
    """\b
    Example: subtab profile flights.parquet --explain 1

    Summarize each column exactly, and list what looks wrong, the worst first, each with its
    likely cause. The table is scanned a column at a time; a sample and a bounded number of value
    counts are held in memory. No file is ever changed. --format also takes html, as does
    -o report.html: one page with linked charts, which opens offline.
    """
    from subtab_cli.api.profile import profiling, rows_table
    from subtab_cli.render.profile import ProfileView

    modes = sum([explain is not None, cells, flagged is not None, clean])
    if modes > 1:
        raise UsageError("give only one of --explain, --cells, --flagged and --clean")
    if clean and output.format_name is not None:
        raise UsageError("--clean prints a query, which has no other format")
    page = not modes and output.format("html") == "html"
    if modes and not clean:  # a wrong format fails before the table is read
        _ = output.format() if flagged is None else output.rows_format()
    with profiling(source.data, all_rows=bool(modes) or page, **options) as found:
        if explain is not None:
            _explain(found, explain, output)
        elif cells:
            _cells(found, output, everything)
        elif flagged is not None:
            output.write_rows(rows_table(found, flagged))
        elif clean:
            _clean(found, output)
        elif page:
            _report(found, output)
        else:
            output.emit(ProfileView(found.profile, everything))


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


def _clean(found: "Profiled", output: Output) -> None:
    query = found.cleaning_query()
    with output.stream() as out:
        out.write(query.encode())
