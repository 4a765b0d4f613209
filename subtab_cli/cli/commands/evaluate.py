"""Score a sub-table exactly, or compare the methods that choose one."""

from pathlib import Path
from typing import Annotated, Any

from subtab_cli.cli import options
from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option


@command
def evaluate(
    scoring: options.Scoring,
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
        Option(
            "--show",
            repeats=True,
            metavar="A,B",
            completes="columns",
            help="The columns to score with --rows. [default: all]",
        ),
    ] = None,
    compare: Annotated[
        bool, Option("--compare", help="Score and time every method on the same bins and rules.")
    ] = False,
    sweep: Annotated[
        list[str] | None,
        Option(
            "--sweep",
            repeats=True,
            metavar="NAME[=A,B]",
            help="Compare while varying bins, support or confidence; may repeat.",
        ),
    ] = None,
    replay: Annotated[
        Path | None,
        Option(
            "--replay",
            metavar="FILE",
            help="Count the parts of each query in this file that the preview before it showed.",
        ),
    ] = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            repeats=True,
            metavar="METHODS",
            words=lambda: __import__("subtab_cli.preview.methods", fromlist=["NAMES"]).NAMES,
            help="Compare only these methods.",
        ),
    ] = None,
    budget: Annotated[
        float | None,
        Option("--budget", metavar="SECONDS", help="The time for each slow method. [default: 2]"),
    ] = None,
    k: Annotated[
        int | None, Option("-k", metavar="N", help="Rows for each method. [default: 10]")
    ] = None,
    l: Annotated[
        int | None, Option("-l", metavar="N", help="Columns for each method. [default: 10]")
    ] = None,
    label: Annotated[
        str | None,
        Option(
            "--label",
            metavar="auto|none|COLUMN",
            words=lambda: ["auto", "none"],
            completes="columns",
            help="The column that names the rows. [default: auto]",
        ),
    ] = None,
) -> None:
    """\b
    Example: subtab flights.parquet -f json | subtab evaluate flights.parquet --subtable -

    Score a sub-table by cell coverage and diversity, exactly, over all rows, or compare the
    methods that choose one. It holds one bit per row for each frequent bin.
    """
    output.format()
    shared = {**scoring.given, **source.reading}
    choosing = {"methods": methods, "budget": budget, "k": k, "l": l, "label": label}
    choosing = {name: value for name, value in choosing.items() if value is not None}
    if not (compare or sweep or replay):
        if choosing:
            raise UsageError("--method, --budget, -k, -l and --label need --compare or --replay")
        numbers = None if rows is None else options.whole_numbers(rows, "--rows")
        _score(source, output, shared | {"subtable": subtable, "rows": numbers, "show": show})
    elif subtable or rows or show:
        raise UsageError("--compare, --sweep and --replay choose their own rows and columns")
    else:
        _compare(source, output, sweep or [], replay, shared | choosing)


def _score(source: Source, output: Output, given: dict[str, Any]) -> None:
    from subtab_cli.api.evaluate import evaluate
    from subtab_cli.render.evaluate import EvaluationView

    output.emit(EvaluationView(evaluate(source.data, **given)))


def _compare(
    source: Source, output: Output, sweep: list[str], queries: Path | None, given: dict[str, Any]
) -> None:
    from subtab_cli.api.compare import compare
    from subtab_cli.api.replay import replay
    from subtab_cli.render.compare import ComparisonView, ReplayView

    if queries is None:
        output.emit(ComparisonView(compare(source.data, sweep=sweep, **given)))
    elif sweep:
        raise UsageError("give either --sweep or --replay")
    else:
        output.emit(ReplayView(replay(source.data, queries, **given)))
