"""Preview a table as a few informative rows and columns (the default)."""

from pathlib import Path
from typing import Annotated

from typer import Option

from subtab_cli.cli import options
from subtab_cli.cli.command import command, new_app
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source

app = new_app()


@command(app)
def subtable(
    source: Source,
    output: Output,
    k: Annotated[int, Option("-k", metavar="N", help="Rows to show.")] = 10,
    l: Annotated[
        int | None,
        Option("-l", metavar="N", help="Columns to show. [default: 10, or as many as fit]"),
    ] = None,
    target: options.Target = None,
    label: Annotated[
        str,
        Option("--label", metavar="auto|none|COLUMN", help="The column that names the rows."),
    ] = "auto",
    method: Annotated[
        str | None,
        Option(
            "--method",
            metavar="NAME",
            help="search, the paper's embedding, or a baseline: head-tail, nc, ran, mab, greedy, "
            "semi-greedy or embdi. [default: search]",
        ),
    ] = None,
    embedding: Annotated[
        Path | None,
        Option("--embedding", metavar="FILE", help="Choose by the vectors of `subtab embed`."),
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            "--budget",
            metavar="SECONDS",
            help="The time for a slow baseline. [default: a fixed number of tries]",
        ),
    ] = None,
    alpha: options.Alpha = 0.5,
    min_support: options.MinSupport = 0.1,
    min_confidence: options.MinConfidence = 0.6,
    bins: options.BinsFile = None,
    bin_count: options.BinCount = 5,
) -> None:
    """\b
    Example: subtab flights.parquet --where "month = 7" --target arr_delay

    Preview a table as a few real rows and columns that show its rules and its variety. The table
    is read once, and only a sample of it is held in memory.
    """
    from subtab_cli.api.subtable import subtable
    from subtab_cli.render.subtable import SubTableView

    format_ = output.format("html")
    narrows = format_ == "table" and l is None
    result = subtable(
        source.data,
        k=k,
        l=10 if l is None else l,
        target=target or (),
        label=label,
        method=method,
        embedding=embedding,
        budget=budget,
        alpha=alpha,
        min_support=min_support,
        min_confidence=min_confidence,
        bins=bins,
        bin_count=bin_count,
        fits=(lambda shown: SubTableView(shown).columns_that_fit(output.width))
        if narrows
        else None,
        **source.reading,
    )
    if format_ == "html":
        from subtab_cli.render.subtable_html import SubTablePage

        output.emit(SubTablePage(result), "html")
    else:
        output.emit(SubTableView(result))
