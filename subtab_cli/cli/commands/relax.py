"""Find near answers to a query that finds too few rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from subtab_cli.cli import pairs
from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.cli.stderr import say
from subtab_cli.options.declare import Option


@dataclass(frozen=True)
class Query(Source):
    where: Annotated[
        str | None,
        Option(
            "--where", metavar="CONDITION", help="What to widen; a filter with --like or --near."
        ),
    ] = None


@command
def relax(
    source: Query,
    output: Output,
    at_least: Annotated[
        int | None,
        Option(
            "--at-least", metavar="N", help="Rows wanted. [default: 1, or 10 near a row or point]"
        ),
    ] = None,
    tah: Annotated[
        Path | None,
        Option("--tah", metavar="FILE", help="Use the hierarchies that `subtab tah build` wrote."),
    ] = None,
    like: Annotated[
        int | None, Option("--like", metavar="ROW", help="Find the rows most like this one.")
    ] = None,
    on: Annotated[
        list[str] | None,
        Option(
            "--on",
            repeats=True,
            metavar="A,B",
            completes="columns",
            help="The columns that --like compares.",
        ),
    ] = None,
    near: Annotated[
        list[str] | None,
        Option(
            "--near",
            repeats=True,
            metavar="A=1,B=2",
            completes="columns",
            help="Find the rows nearest to this point.",
        ),
    ] = None,
    fixed: Annotated[
        list[str] | None,
        Option(
            "--fixed",
            repeats=True,
            metavar="A,B",
            completes="columns",
            help="These columns stay as asked.",
        ),
    ] = None,
    order: Annotated[
        list[str] | None,
        Option(
            "--order",
            repeats=True,
            metavar="A,B",
            completes="columns",
            help="Relax A first, and B only if that is not enough.",
        ),
    ] = None,
    weight: Annotated[
        list[str] | None,
        Option(
            "--weight",
            repeats=True,
            metavar="COLUMN=W",
            completes="columns",
            help="How much a column's error counts; may repeat.",
        ),
    ] = None,
    reject: Annotated[
        list[str] | None,
        Option(
            "--reject",
            repeats=True,
            metavar="COLUMN=A,B",
            completes="columns",
            help="Values that no answer may have; may repeat.",
        ),
    ] = None,
    max_level: Annotated[
        int | None,
        Option("--max-level", metavar="N", help="Climb no hierarchy more than N levels."),
    ] = None,
    max_error: Annotated[
        float | None, Option("--max-error", metavar="E", help="Accept no greater relaxation error.")
    ] = None,
    top: Annotated[
        int | None,
        Option(
            "--top", metavar="N", help="List at most so many. [default: 20, or --at-least if more]"
        ),
    ] = None,
) -> None:
    """\b
    Example: subtab relax flights.parquet --where "origin = 'LGA' AND dest = 'SFO'"

    Widen a condition along hierarchies of values until it finds enough rows, with the least error.
    Here --where is the condition to widen; filter with --sql. If too few rows are within reach,
    it prints those and says why. It holds value counts and a sample in memory.
    """
    from subtab_cli.api.relax import relax
    from subtab_cli.render.relax import RelaxationView

    output.format()
    result = relax(
        source.data,
        at_least=at_least,
        tah=tah,
        like=like,
        near=pairs.point(near),
        on=on,
        fixed=fixed,
        order=order,
        weights=pairs.weights(weight),
        reject=pairs.value_lists(reject, "--reject"),
        max_level=max_level,
        max_error=max_error,
        top=top,
        **source.reading,
    )
    output.emit(RelaxationView(result))
    if result.shortfall:
        say(result.shortfall)
