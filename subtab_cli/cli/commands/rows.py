"""Filter a table or convert its format, writing every selected row."""

from subtab_cli.cli.command import command
from subtab_cli.cli.output import RowsOutput
from subtab_cli.cli.source import Source
from subtab_cli.options.rows import RowsOptions


@command
def rows(options: RowsOptions, source: Source, output: RowsOutput) -> None:
    """\b
    Example: subtab rows telco.csv --where "Churn = 'Yes'" -o churned.parquet

    Write every selected row, in the source's order unless you give --sort. The rows are
    streamed, so a table may be larger than memory.
    """
    from subtab_cli.api.rows import selected_rows

    with selected_rows(source.data, options, output.rows_format()) as table:
        output.write_rows(table)
