"""Gate data in CI, with checks that are learned from good batches."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from click.exceptions import Exit

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.notes import note
from subtab_cli.options.check import CheckOptions
from subtab_cli.options.declare import Option, declared
from subtab_cli.options.reading import Data, Reading
from subtab_cli.options.shared import Force
from subtab_cli.render.formats import FORMATS, suffix_format

_FORMATS = ("junit", "github")


@command_with_formats(*_FORMATS)
def check(
    options: CheckOptions,
    source: Source,
    output: Output,
    learn: Annotated[
        bool, Option(help="Write a checks file; each SOURCE is one good batch.")
    ] = False,
    force: Force = False,
) -> None:
    """\b
    Example: subtab check march.csv --learn -o checks.toml
             subtab check april.csv --expect checks.toml

    Exit with 1 if the data fails its checks, or with no --expect, if its profile has errors.
    --format also takes junit and github. Only samples are held in memory, and a hash of each row
    or key that must be unique, which spills to disk past --memory-limit.
    """
    if learn:
        own = declared(CheckOptions)
        changed = {key for key, value in options.items() if value != own[key].default}
        if changed - {*declared(Reading), "escape_formulas"}:
            raise UsageError("--learn only writes a checks file; enforce it in another run")
        _learn(source, output, force)
        return
    from subtab_cli.api.check import check
    from subtab_cli.render.check import CheckView

    output.format(*_FORMATS)
    rows_to = options.get("rows_to")
    if rows_to and output.file and Path(rows_to).resolve() == output.file.resolve():
        raise UsageError("--rows-to and --output name the same file")
    report = check(source.data, **options)
    try:
        output.emit(CheckView(report), *_FORMATS)
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`; the exit code must still give the verdict
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not report.passed:
        raise Exit(1)


def _learn(source: Source, output: Output, force: bool) -> None:
    from subtab_cli.api.check import learn_checks

    if output.format_name not in (None, "toml"):
        raise UsageError("--learn writes TOML; leave --format out")
    if not output.format_name and output.file and suffix_format(output.file) in FORMATS[1:]:
        raise UsageError(f"--learn writes TOML; name the file {output.file.with_suffix('.toml')}")
    batches: Sequence[Data] = [*(source.sources or ())] or [source.data]
    text = learn_checks(*batches, to=output.file, force=force, **source.reading)
    if output.file is None:
        with output.stream() as out:
            out.write(text.encode())
    else:
        note(f"wrote {output.file}; review it, then give it to --expect")
