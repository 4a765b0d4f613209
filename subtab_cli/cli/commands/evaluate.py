"""Score a sub-table exactly, or compare the methods that choose one."""

from pathlib import Path
from typing import Annotated

from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option, only
from subtab_cli.options.evaluate import CompareOptions, EvaluateOptions, MethodsOptions


@command
def evaluate(
    scoring: EvaluateOptions,
    comparing: CompareOptions,
    source: Source,
    output: Output,
    subtable: Annotated[
        Path | None, Option(metavar="FILE", help="A sub-table's JSON, or - for standard input.")
    ] = None,
    compare: Annotated[
        bool, Option(help="Score and time every method on the same bins and rules.")
    ] = False,
    queries: Annotated[
        Path | None,
        Option(
            "--replay",
            metavar="FILE",
            help="Count the parts of each query in this file that the preview before it showed.",
        ),
    ] = None,
) -> None:
    """\b
    Example: subtab flights.parquet -f json | subtab evaluate flights.parquet --subtable -

    Score a sub-table by cell coverage and diversity, exactly, over all rows, or compare the
    methods that choose one. It holds one bit per row for each frequent bin.
    """
    from subtab_cli.render.evaluate import ComparisonView, EvaluationView, ReplayView

    output.format()
    if not (compare or queries or "sweep" in comparing):
        if comparing.keys() - scoring.keys():
            raise UsageError("--method, --budget, -k, -l and --label need --compare or --replay")
        if subtable is None and "rows" not in scoring:
            raise UsageError("give --subtable FILE, or --rows 1,5,7 with --show a,b, or --compare")
        from subtab_cli.api.evaluate import evaluate

        output.emit(EvaluationView(evaluate(source.data, subtable, **scoring)))
    elif subtable or scoring.keys() - comparing.keys():
        raise UsageError("--compare, --sweep and --replay choose their own rows and columns")
    elif queries is None:
        from subtab_cli.api.compare import compare as compare_methods

        output.emit(ComparisonView(compare_methods(source.data, **comparing)))
    elif "sweep" in comparing:
        raise UsageError("give either --sweep or --replay")
    else:
        from subtab_cli.api.replay import replay

        output.emit(ReplayView(replay(source.data, queries, **only(MethodsOptions, comparing))))
