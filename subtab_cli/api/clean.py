"""Writing a table with the certain repairs of its profile."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from subtab_cli import files
from subtab_cli.api.profile import profiling, repairable
from subtab_cli.errors import UsageError
from subtab_cli.options.clean import CleanOptions
from subtab_cli.options.declare import only, public
from subtab_cli.options.profile import ProfileOptions
from subtab_cli.options.reading import Data
from subtab_cli.quality.quantities import converted
from subtab_cli.quality.repairing import Cleaned, announce, repaired
from subtab_cli.spelling import option
from subtab_cli.table.export import table_format, to_arrow, write_table
from subtab_cli.table.rereading import as_written, rereadable

if TYPE_CHECKING:
    import pyarrow


@public
def clean(data: Data, path: str | Path, **options: Unpack[CleanOptions]) -> "pyarrow.Table":
    """Write the table with its certain repairs to `path`, and give a row for each change.

    `convert` also turns money, percentages and quantities into numbers. The other options are
    those of `profile`.
    """
    with cleaned(data, table_format(Path(path)), Path(path), options) as made:
        write_table(made.table, path)
        return to_arrow(made.changes)


@contextmanager
def cleaned(
    data: Data, format_: str, path: Path | None, options: CleanOptions
) -> Iterator[Cleaned]:
    """The cleaned table, for the block to write in a format, to `path` if there is one."""
    if log := options.get("changes"):
        table_format(Path(log))  # a wrong suffix fails before the table is read
        if path is not None and Path(log).resolve() == path.resolve():
            raise UsageError(f"{option('changes')} needs another file than the cleaned table's")
    # Only CSV holds text. In the other formats, the stored types lose nothing.
    spelled = format_ == "csv"
    with (
        rereadable(data) if spelled else nullcontext(data) as source,
        profiling(source, **only(ProfileOptions, options)) as found,
    ):
        for output in filter(None, (path, log)):
            files.refuse_input(Path(output))
        findings = repairable(found)
        written = as_written(found.table, source, options) if spelled else None
        made = repaired(found.table, findings, written)
        announce(made.changes, findings)
        if options.get("convert"):
            bare = {name for one in findings if one.kind == "unit-text" for name in one.columns}
            numbers = converted(made.table, options.get("decimal"), bare, found.table.columns)
            made = replace(made, table=numbers)
        yield made
        if log:
            write_table(made.changes, log)
