"""CSV and its kin: made regular, read strictly as text, then typed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, groupby

from subtab_cli.arrays import Array
from subtab_cli.errors import InputError
from subtab_cli.notes import working
from subtab_cli.options.reading import Reading
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import FORMATS, Style
from subtab_cli.table.schema.tags import has_tag
from subtab_cli.table.sources.casting.storing import plan, store, store_sample, without_nulls
from subtab_cli.table.sources.csv.layout import find_layout
from subtab_cli.table.sources.csv.repair import Tidy, tidy
from subtab_cli.table.sources.csv.sampling import Picker
from subtab_cli.table.sources.files.encoding import as_utf8
from subtab_cli.table.sources.files.joining import (
    distinct_names,
    first_of_each,
    joined_names,
    name_of_files,
    partition_cells,
)
from subtab_cli.table.sql import ROW, identifier, literal, unique_names
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.limits import check_width, packed
from subtab_cli.table.table import Table, sample_size

_LEAST_LINE_SIZE = 1 << 20
_FEWEST_GUESS_ROWS = 2000
#: Given several files, DuckDB may hold all the rows of one until those before it are written.
_PIECE_BYTES = 48 << 20


def read_delimited(
    engine: Engine,
    files: Sequence[File],
    name: str,
    reading: Reading,
    sample_only: bool,
    tags: bool = False,
) -> list[Table]:
    """A table for each run of files that share a default decimal mark, which is usually just one.

    With `tags`, the files were written from a workbook, and its typed cells are tagged.
    """
    picker = Picker(engine, reading.get("seed", 0))
    parts, total = [], 0
    for file in files:
        parts.append(tidied(engine, file, reading, picker, total, from_sheet=tags))
        total += parts[-1].rows
    runs = decimal_runs(parts, reading)

    def read(run: Sequence[Tidy]) -> Table:
        own_name = name if len(runs) == 1 else name_of_files([part.file for part in run])
        text = _text_table(engine, run, own_name)

        def sampled(size: int) -> str:
            rows = picker.sample(total, size)
            excerpts = [_excerpt(engine, alike, rows) for alike in _alike(run)]
            return text_query(excerpts, text.names, numbered=True)

        counts = count_where(text, [has_tag(c.sql) for c in text.columns]) if tags else ()
        tagged = list(compress(text.names, counts))
        return typed(text, run, sampled, reading, sample_only and len(runs) == 1, tagged)

    return list(map(read, runs))


def decimal_runs(parts: Sequence[Tidy], reading: Reading) -> list[list[Tidy]]:
    """The runs of files to type together.

    Files with semicolons are typed apart from others, since 1.125 may mean 1125 only in the former.
    """
    if reading.get("decimal"):
        return [list(parts)]
    return [list(run) for _, run in groupby(parts, lambda part: _habits([part]))]


def _text_table(engine: Engine, parts: Sequence[Tidy], name: str) -> Table:
    names = names_of(parts, name)
    columns = tuple(Column(own, "VARCHAR") for own in names)
    runs = packed(parts, lambda part: part.layout.end, _PIECE_BYTES)
    pieces = tuple(text_query(run, names) for run in runs)
    source, total = " UNION ALL ".join(pieces), sum(part.rows for part in parts)
    return Table(engine, name, source, total, len(names), columns, pieces=pieces)


def tidied(
    engine: Engine,
    file: File,
    reading: Reading,
    picker: Picker | None = None,
    before: int = 0,
    *,
    from_sheet: bool = False,
) -> Tidy:
    """Decode and repair a file. `before` is the number of rows in the source's earlier files."""
    text_file = as_utf8(engine, file, reading.get("encoding"))
    layout = find_layout(text_file, reading, from_sheet=from_sheet)
    part = tidy(engine, text_file, layout, picker, before)
    part.report()
    return part


def names_of(parts: Sequence[Tidy], name: str) -> list[str]:
    """The columns of all the files together."""
    names = joined_names([(part.file.name, _cells(part)) for part in parts])
    check_width(len(names), name)
    for header, file in first_of_each((part.names, part.file) for part in parts).items():
        distinct_names(header, file.name)
    return names


def typed(
    raw: Table,
    parts: Sequence[Tidy],
    sampled: Callable[[int], str],
    reading: Reading,
    sample_only: bool,
    tagged: Sequence[str] = (),
) -> Table:
    """The files' `raw` text with types. `sampled` gives the source of a sample of some size."""
    text, name, total = without_nulls(raw, reading), raw.name, raw.size
    typing = plan(text, reading, dict.fromkeys(text.names, FORMATS), _habits(parts), tagged)
    size = sample_size(text.width)
    sample_only = sample_only and total > size
    if not sample_only:
        # Every cell will be checked, so the sample need only make a second pass unlikely.
        size = min(size, max(_FEWEST_GUESS_ROWS, total // 50))
    sample = without_nulls(raw.with_source(sampled(size)), reading) if total > size else None
    if sample is not None and sample_only:
        table = replace(store_sample(text, typing, sample), sample_only=True)
    else:
        with working(f"typing {name}"):
            table = store(text, typing, sample)
    if table.size != total:
        raise InputError(f"{name} changed while it was read")
    return _without_padding(table, parts)


def _habits(parts: Sequence[Tidy]) -> tuple[Style, ...]:
    """Semicolons are for places that write decimal commas, so they leave 1,250 in doubt."""
    return () if any(part.layout.dialect.delimiter == ";" for part in parts) else ("point",)


def _cells(part: Tidy) -> dict[str, str]:
    """SQL for each of a file's columns, by name."""
    own = {name: f"c{at}" for at, name in enumerate(unique_names(part.names))}
    return own | partition_cells(part.file, own)


def _alike(parts: Sequence[Tidy]) -> list[list[Tidy]]:
    """The runs of files that one scan can read."""

    def form(part: Tidy) -> object:
        return (
            part.names,
            part.headed,
            part.layout.dialect,
            part.layout.newline,
            part.file.partitions,
        )

    return [list(run) for _, run in groupby(parts, form)]


def _scan(run: Sequence[Tidy], numbered: bool) -> str:
    """A relation with the files' fields. Only excerpts are `numbered`."""
    part = run[0]
    types = ["n: 'BIGINT'"] * numbered + [f"c{at}: 'VARCHAR'" for at in range(len(part.names))]
    line = max(_LEAST_LINE_SIZE, *(each.longest + 64 for each in run))
    # Strict mode is the default. Naming it makes DuckDB 2.0 misread CRLF.
    options = (
        f"columns = {{{', '.join(types)}}}, header = {part.headed}, "
        f"delim = {literal(part.layout.dialect.delimiter)}, "
        f"new_line = '{ascii(part.layout.newline)[1:-1]}', "
        f"max_line_size = {line}, buffer_size = {4 * line}, "
        """quote = '"', escape = '"', comment = '', auto_detect = false, """
        "compression = 'none', hive_partitioning = false"
    )
    return f"read_csv({file_list(each.path for each in run)}, {options})"


def text_query(parts: Sequence[Tidy], names: Sequence[str], numbered: bool = False) -> str:
    """A query for all the files' text, by name."""
    selects = []
    for run in _alike(parts):
        known = {name.lower(): sql for name, sql in _cells(run[0]).items()}
        own = (
            f"{known.get(name.lower(), 'NULL::VARCHAR')} AS {identifier(name)}" for name in names
        )
        row = "n" if numbered else "0"
        selects.append(f"SELECT {row} AS {ROW}, {', '.join(own)} FROM {_scan(run, numbered)}")
    return " UNION ALL ".join(selects)


def _excerpt(engine: Engine, run: Sequence[Tidy], rows: Array) -> Tidy:
    """A file of those of the `rows` that some files hold, each with its number in front."""
    path, mark = engine.scratch(), run[0].layout.dialect.delimiter.encode()
    with path.open("wb") as out:
        for part in run:
            numbers = part.picked[:, 0]
            sampled = rows.take(rows.searchsorted(numbers), mode="clip") == numbers
            with part.path.open("rb", buffering=0) as stream:
                for number, start, end in part.picked[sampled].tolist():
                    stream.seek(start)
                    out.write(b"%d%b%b" % (number, mark, stream.read(end - start)))
    return replace(run[0], path=path, headed=False, longest=max(part.longest for part in run))


def _without_padding(table: Table, parts: Sequence[Tidy]) -> Table:
    """Drop the columns with neither a name nor a cell, which spare delimiters leave."""
    unnamed = {
        new
        for part in parts
        for old, new in zip(part.names, unique_names(part.names), strict=True)
        if not old and any(part.names)
    }
    suspects = [c for c in table.columns if c.name in unnamed and c.type == "VARCHAR"]
    if not suspects:
        return table
    counts = count_where(table, [f"NOT {column.missing}" for column in suspects])
    empty = {column for column, count in zip(suspects, counts, strict=True) if not count}
    return replace(table, columns=tuple(c for c in table.columns if c not in empty))
