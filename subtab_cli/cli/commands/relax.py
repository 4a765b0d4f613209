"""Find near answers to a query that finds too few rows."""

from typing import Annotated

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import TABULAR, Output
from subtab_cli.cli.source import Source
from subtab_cli.cli.stderr import say
from subtab_cli.notes import note
from subtab_cli.options.declare import Option
from subtab_cli.options.relax import RelaxOptions


@command_with_formats("where")
def relax(
    options: RelaxOptions,
    source: Source,
    output: Output,
    all_rows: Annotated[
        bool,
        Option("--all", help="Write every answer, best first, as CSV or another table format."),
    ] = False,
) -> None:
    """\b
    Example: subtab relax flights.parquet --where "origin = 'LGA' AND dest = 'SFO'"

    Widen a condition along hierarchies of values until it finds enough rows, with the least error.
    Here --where is the condition to widen; filter with --sql. If too few rows are within reach,
    it prints those and says why. It holds value counts and a sample in memory.

    \b
    The time series most like one:
      subtab relax prices.csv --series symbol --like AAPL --on close
    """
    from subtab_cli.api.relax import relax, relaxed_rows
    from subtab_cli.render.relax import RelaxationView

    if all_rows:
        output.rows_format()
        with relaxed_rows(source.data, options) as (result, matches):
            output.write_rows(matches)
        if result.steps:
            note(f"widened to {result.where}")
    else:
        is_table = output.format() in TABULAR
        result = relax(source.data, **options)
        output.emit(RelaxationView(result))
        if (
            is_table
            and not result.series
            and len(result.rows) < result.count
            and "top" not in options
        ):
            note(f"wrote the best {len(result.rows):,} of {result.count:,} rows; --all writes all")
    if result.shortfall:
        say(result.shortfall)
