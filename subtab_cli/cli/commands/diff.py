"""Say what changed from one table to another."""

from pathlib import Path
from typing import Annotated

from click.exceptions import Exit

from subtab_cli.cli.command import Argument, command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option
from subtab_cli.options.diff import DiffOptions


@command_with_formats("where")
def diff(
    options: DiffOptions,
    output: Output,
    sources: Annotated[
        list[str] | None,
        Argument("SOURCE", "OLD and NEW, or the source to --split. Quote a glob.", repeats=True),
    ] = None,
    exit_code: Annotated[bool, Option(help="Exit with 1 if the tables differ.")] = False,
    show_values: Annotated[
        bool, Option(help="Do not mask the columns that look personal.")
    ] = False,
) -> None:
    """\b
    Example: subtab diff march.csv april.csv --key order_id
             subtab diff flights.parquet --split "month >= 7" --target arr_delay

    Report changes of schema, the columns that changed most, and the segment that a change is
    confined to. With a key, count the added, removed and changed rows exactly. It holds samples
    and a part of one table in memory, which spills to disk past --memory-limit.
    """
    from subtab_cli.api.diff import diff
    from subtab_cli.render.diff import DiffView

    for_ci = output.format() == "markdown" or exit_code
    rows_to = options.get("rows_to")
    if rows_to and output.file and Path(rows_to).resolve() == output.file.resolve():
        raise UsageError("--rows-to and --output name the same file")
    if show_values and options.get("mask"):
        raise UsageError("give --mask or --show-values, not both")
    options["mask"] = options.get("mask", for_ci and not show_values)
    if options.get("split") and len(sources or ()) != 2:
        result = diff(Source(options, sources).data, **options)
    elif sources and len(sources) == 2:
        result = diff(sources[0], sources[1], **options)
    else:
        raise UsageError("give two sources, OLD and NEW, or one source and --split")
    output.emit_verdict(DiffView(result))
    if exit_code and result.differs:
        raise Exit(1)
