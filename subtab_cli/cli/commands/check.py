"""Gate data in CI, with checks that are learned from good batches."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from click.exceptions import Exit

from subtab_cli.cli import options
from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import FORMATS, Output, suffix_format
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.options.declare import Option

_FORMATS = ("junit", "github")


@command_with_formats("junit", "github")
def check(
    source: Source,
    output: Output,
    expect: Annotated[
        Path | None,
        Option("--expect", metavar="FILE", help="Run this file's checks and no others."),
    ] = None,
    learn: Annotated[
        bool, Option("--learn", help="Write a checks file; each SOURCE is one good batch.")
    ] = False,
    fail_on: Annotated[
        str,
        Option(
            "--fail-on",
            metavar="info|warning|error",
            words=lambda: ["info", "warning", "error"],
            help="The least severity that fails.",
        ),
    ] = "error",
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Pass a table with no rows.")
    ] = False,
    show_values: Annotated[
        bool, Option("--show-values", help="Do not mask the columns that look personal.")
    ] = False,
    no_rows: Annotated[
        bool, Option("--no-rows", help="Show no offending rows in the report.")
    ] = False,
    rows_to: Annotated[
        Path | None,
        Option("--rows-to", metavar="FILE", help="Write every offending row here, unmasked."),
    ] = None,
    force: options.Force = False,
) -> None:
    """\b
    Example: subtab check march.csv --learn -o checks.toml
             subtab check april.csv --expect checks.toml

    Exit with 1 if the data fails its checks, or with no --expect, if its profile has errors.
    --format also takes junit and github. Only samples are held in memory, and a hash of each row
    or key that must be unique, which spills to disk past --memory-limit.
    """
    if learn:
        if expect or rows_to or show_values or no_rows or allow_empty or fail_on != "error":
            raise UsageError("--learn only writes a checks file; enforce it in another run")
        _learn(source, output, force)
        return
    from subtab_cli.api.check import check
    from subtab_cli.render.check import CheckView

    output.format(*_FORMATS)
    if rows_to and output.file and rows_to.resolve() == output.file.resolve():
        raise UsageError("--rows-to and --output name the same file")
    report = check(
        source.data,
        expect=expect,
        fail_on=fail_on,
        allow_empty=allow_empty,
        show_values=show_values,
        no_rows=no_rows,
        rows_to=rows_to,
        escape_formulas=output.escape_formulas,
        **source.reading,
    )
    try:
        output.emit(CheckView(report), *_FORMATS)
        sys.stdout.flush()
    except BrokenPipeError:  # a reader that leaves early must not turn a failure into a pass
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not report.passed:
        raise Exit(1)


def _learn(source: Source, output: Output, force: bool) -> None:
    from subtab_cli.api.check import learn_checks

    if output.format_name not in (None, "toml"):
        raise UsageError("--learn writes TOML; leave --format out")
    if not output.format_name and output.file and suffix_format(output.file) in FORMATS[1:]:
        raise UsageError(f"--learn writes TOML; name the file {output.file.with_suffix('.toml')}")
    batches: Sequence[object] = [*(source.sources or ())] or [source.data]
    text = learn_checks(*batches, to=output.file, force=force, **source.reading)
    if output.file is None:
        with output.stream() as out:
            out.write(text.encode())
    else:
        note(f"wrote {output.file}; review it, then give it to --expect")
