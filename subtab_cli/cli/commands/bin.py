"""Cut columns into bins, as a file to edit or as a binned table."""

from typing import Annotated

from subtab_cli import files
from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.options.bin import BinOptions
from subtab_cli.options.declare import Option
from subtab_cli.options.shared import Force


@command
def bin(
    options: BinOptions,
    source: Source,
    output: Output,
    apply: Annotated[
        bool, Option(help="Write all rows, with each cell's bin in its place.")
    ] = False,
    force: Force = False,
) -> None:
    """\b
    Example: subtab bin flights.parquet --method distance=kde -o bins.json

    Show each column's bins as a histogram. As JSON they are a file that you can edit, and that
    other commands take with --bins. Only a sample and one batch of rows are held in memory.
    """
    from subtab_cli.api.bin import bin, binned_table
    from subtab_cli.render.bin import BinningView

    if apply:
        output.rows_format()
        with binned_table(source.data, **options) as table:
            output.write_rows(table)
        return
    if output.format() == "json":
        files.refuse_edited(output.file, force=force)
    output.emit(BinningView(bin(source.data, **options)))
