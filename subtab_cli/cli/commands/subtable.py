"""Preview a table as a few informative rows and columns (the default)."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from subtab_cli.cli import options
from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.loading import loading
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.options.declare import Option

if TYPE_CHECKING:
    from subtab_cli.preview.result import SubTable
    from subtab_cli.render.subtable import SubTableView


@command_with_formats("html")
def subtable(
    scoring: options.Scoring,
    source: Source,
    output: Output,
    k: Annotated[int, Option("-k", metavar="N", help="Rows to show.")] = 10,
    l: Annotated[
        int | None,
        Option("-l", metavar="N", help="Columns to show. [default: 10, or as many as fit]"),
    ] = None,
    label: Annotated[
        str,
        Option(
            "--label",
            metavar="auto|none|COLUMN",
            words=lambda: ["auto", "none"],
            completes="columns",
            help="The column that names the rows.",
        ),
    ] = "auto",
    method: Annotated[
        str | None,
        Option(
            "--method",
            metavar="METHOD",
            words=lambda: __import__("subtab_cli.preview.methods", fromlist=["NAMES"]).NAMES,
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
) -> None:
    """\b
    Example: subtab flights.parquet --where "month = 7" --target arr_delay

    Preview a table as a few real rows and columns that show its rules and its variety. The table
    is read once, and only a sample of it is held in memory. A --target is always shown, and only
    rules about it count. -f html gives a page.
    """
    from subtab_cli.api.subtable import subtable

    format_ = output.format("html")
    wide = format_ != "table" or l is not None
    with loading("subtab_cli.api.previews", "subtab_cli.render.subtable"):
        result = subtable(
            source.data,
            k=k,
            l=10 if l is None else l,
            label=label,
            method=method,
            embedding=embedding,
            budget=budget,
            fits=None if wide else lambda shown: _view(shown).columns_that_fit(output.width),
            **scoring.given,
            **source.reading,
        )
    if format_ == "html":
        from subtab_cli.render.subtable_html import SubTablePage

        output.emit(SubTablePage(result), "html")
    else:
        output.emit(_view(result))


def _view(result: "SubTable") -> "SubTableView":
    from subtab_cli.render.subtable import SubTableView

    return SubTableView(result)
