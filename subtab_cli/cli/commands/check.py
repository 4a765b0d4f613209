"""Gate data in CI, with checks that are learned from good batches."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import click
from click.exceptions import Exit

from subtab_cli.cli.command import Command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.options.check import CheckOptions, HistoryOptions
from subtab_cli.options.declare import Option, declared
from subtab_cli.options.reading import Data, Reading
from subtab_cli.options.shared import Force
from subtab_cli.render.formats import FORMATS, suffix_format
from subtab_cli.spelling import option

_FORMATS = ("junit", "github")
_ACCEPT = "--accept"


class _CheckCommand(Command):
    """click has no option that takes any number of values, which `--accept` does."""

    def __init__(self, function: Callable[..., None]) -> None:
        super().__init__(function, _FORMATS)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, list(_one_check_each(args)))


def _one_check_each(arguments: Sequence[str]) -> Iterator[str]:
    """The words after `--accept` are its values, up to the next option or file.

    >>> list(_one_check_each(["--accept", "price", "-q"]))
    ['--accept=', '--accept=price', '-q']
    """
    accepting = False
    for word in arguments:
        if word == _ACCEPT:
            accepting, word = True, ""
        elif word.startswith("-") or os.path.isfile(word):
            accepting = False
        yield f"{_ACCEPT}={word}" if accepting else word


@_CheckCommand
def check(
    options: CheckOptions,
    source: Source,
    output: Output,
    history: HistoryOptions,
    learn: Annotated[
        bool, Option(help="Write a checks file; each SOURCE is one good batch.")
    ] = False,
    accept: Annotated[
        list[str] | None,
        Option(
            metavar="[CHECK...]",
            repeats=True,
            help="Alter the --expect file's failed checks, or only these, so that the data passes.",
        ),
    ] = None,
    export: Annotated[
        bool, Option(help="Write the --expect file as an Open Data Contract Standard file.")
    ] = False,
    force: Force = False,
) -> None:
    """\b
    Example: subtab check march.csv --learn -o checks.toml
             subtab check april.csv --expect checks.toml

    Run the checks of --expect, and exit with 1 if the data fails them. Without --expect, fail on
    the errors that `subtab profile` finds. If the checks cover several tables, each SOURCE is a
    file that is named after its table, or NAME=FILE.
    Only samples are held in memory, and a hash of each row or key that must be unique, which
    spills to disk past --memory-limit.
    """
    if learn + export + (accept is not None) > 1:
        raise UsageError("give only one of --learn, --accept and --export")
    for key in history if not learn else ():
        raise UsageError(f"{option(key)} goes with --learn")
    own = declared(CheckOptions)
    changed = {key for key, value in options.items() if value != own[key].default}
    changed -= {*declared(Reading), "escape_formulas"}
    if learn:
        if changed:
            raise UsageError("--learn only writes a checks file; enforce it in another run")
        _learn(source, output, history, force)
    elif export or accept is not None:
        mode = "--export" if export else _ACCEPT
        if "expect" not in changed:
            raise UsageError(f"{mode} needs --expect FILE")
        for key in sorted(changed - {"expect"}):
            raise UsageError(f"{option(key)} does not go with {mode}")
        if accept is None:
            _export(str(options["expect"]), source, output, force)
        else:
            _accept(str(options["expect"]), list(filter(None, accept)), source, output)
    else:
        _enforce(options, source, output)


def _enforce(options: CheckOptions, source: Source, output: Output) -> None:
    from subtab_cli.api.check import check
    from subtab_cli.quality.checks.report import UNREADABLE
    from subtab_cli.render.check import CheckView

    output.format()
    rows_to = options.get("rows_to")
    if rows_to and output.file and Path(rows_to).resolve() == output.file.resolve():
        raise UsageError("--rows-to and --output name the same file")
    report = check(source.data, **options)
    output.emit_verdict(CheckView(report))
    if not report.passed:
        raise Exit(InputError.exit_code if any(e.kind == UNREADABLE for e in report.checks) else 1)


def _learn(source: Source, output: Output, history: HistoryOptions, force: bool) -> None:
    from subtab_cli.api.check import learn_checks

    if output.format_name not in (None, "toml"):
        raise UsageError("--learn writes TOML; leave --format out")
    if not output.format_name and output.file and suffix_format(output.file) in FORMATS[1:]:
        raise UsageError(f"--learn writes TOML; name the file {output.file.with_suffix('.toml')}")
    batches: Sequence[Data] = [source.data]
    if source.sources and "batch_by" not in history:
        batches = source.sources
    text = learn_checks(*batches, to=output.file, force=force, **history, **source.reading)
    if output.file is None:
        with output.stream() as out:
            out.write(text.encode())
    else:
        note(f"wrote {output.file}; review it, then give it to --expect")


def _accept(expect: str, only: list[str], source: Source, output: Output) -> None:
    from subtab_cli.api.checks_file import accept_changes
    from subtab_cli.render.checks_file import AcceptedView

    if output.file is not None:  # if writing it failed, the checks would have changed unseen
        raise UsageError("--accept edits the --expect file, and prints its changes; leave -o out")
    output.format()
    accepted = accept_changes(source.data, expect, only=only, **source.reading)
    output.emit_verdict(AcceptedView(accepted))
    if not accepted.passed:
        raise Exit(1)


def _export(expect: str, source: Source, output: Output, force: bool) -> None:
    from subtab_cli.api.checks_file import export_checks

    if source.sources:
        raise UsageError("--export reads only the --expect file; name no SOURCE")
    if output.format_name not in (None, "yaml"):
        raise UsageError("--export writes YAML; leave --format out")
    if not output.format_name and output.file and suffix_format(output.file) in FORMATS[1:]:
        raise UsageError(f"--export writes YAML; name the file {output.file.with_suffix('.yaml')}")
    contract = export_checks(expect, to=output.file, force=force)
    if output.file is None:
        with output.stream() as out:
            out.write(contract.to_yaml().encode())
