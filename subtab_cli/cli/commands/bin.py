"""Cut columns into bins, as a file to edit or as a binned table."""

from pathlib import Path
from typing import Annotated

from subtab_cli import files
from subtab_cli.cli import options
from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.options.declare import Option


@command
def bin(
    source: Source,
    output: Output,
    method: Annotated[
        list[str] | None,
        Option(
            "--method",
            repeats=True,
            metavar="[COLUMN=]METHOD",
            words=lambda: ["disc", "kde", "quantile", "width", "gap"],
            completes="columns",
            help="disc (least relaxation error), kde, quantile, width or gap; may repeat. "
            "[default: disc]",
        ),
    ] = None,
    bin_count: options.BinCount = 5,
    bins: options.BinsFile = None,
    tah: Annotated[
        Path | None,
        Option("--tah", metavar="FILE", help="Take bins from the hierarchies of `subtab tah`."),
    ] = None,
    apply: Annotated[
        bool, Option("--apply", help="Write all rows, with each cell's bin in its place.")
    ] = False,
    force: options.Force = False,
) -> None:
    """\b
    Example: subtab bin flights.parquet --method distance=kde -o bins.json

    Show each column's bins as a histogram. As JSON they are a file that you can edit, and that
    other commands take with --bins. Only a sample and one batch of rows are held in memory.
    """
    from subtab_cli.api.bin import bin, binned_table
    from subtab_cli.binning.file import dumps
    from subtab_cli.render.bin import BinningView

    if apply:
        output.rows_format()
        with binned_table(source.data, method or (), bin_count, bins, tah, source.reading) as table:
            output.write_rows(table)
        return
    editable = output.format() == "json"
    if editable:
        files.refuse_edited(output.file, force=force)
    result = bin(
        source.data, method=method or (), bin_count=bin_count, bins=bins, tah=tah, **source.reading
    )
    if editable:
        with output.stream() as out:
            out.write(dumps(result.document()).encode())
    else:
        output.emit(BinningView(result))
