"""Score a sub-table exactly, over all rows."""

from pathlib import Path
from typing import Annotated

from typer import Option

from subtab_cli.cli import options
from subtab_cli.cli.command import command, new_app
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source

app = new_app()


@command(app)
def evaluate(
    source: Source,
    output: Output,
    subtable: Annotated[
        Path | None,
        Option("--subtable", metavar="FILE", help="A sub-table's JSON, or - for standard input."),
    ] = None,
    rows: Annotated[
        str | None, Option("--rows", metavar="1,5,7", help="The numbers of the rows to score.")
    ] = None,
    show: Annotated[
        list[str] | None,
        Option("--show", metavar="A,B", help="The columns to score with --rows. [default: all]"),
    ] = None,
    target: options.Target = None,
    alpha: options.Alpha = 0.5,
    min_support: options.MinSupport = 0.1,
    min_confidence: options.MinConfidence = 0.6,
    bins: options.BinsFile = None,
    bin_count: options.BinCount = 5,
) -> None:
    """\b
    Example: subtab flights.parquet -f json | subtab evaluate flights.parquet --subtable -

    Score a sub-table by cell coverage and diversity, exactly, over all rows. It holds one bit per
    row for each frequent bin.
    """
    from subtab_cli.api.evaluate import evaluate
    from subtab_cli.render.evaluate import EvaluationView

    output.format()
    result = evaluate(
        source.data,
        subtable,
        rows=None if rows is None else options.whole_numbers(rows, "--rows"),
        show=show,
        target=target or (),
        alpha=alpha,
        min_support=min_support,
        min_confidence=min_confidence,
        bins=bins,
        bin_count=bin_count,
        **source.reading,
    )
    output.emit(EvaluationView(result))
