"""Reading delimited files in three steps: repair them, read every cell as text, infer types."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, groupby, zip_longest

from subtab_cli.arrays import Array
from subtab_cli.errors import InputError
from subtab_cli.notes import working
from subtab_cli.options.reading import Reading
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import DRAWN_FORMATS, FORMATS, Style
from subtab_cli.table.schema.tags import has_tag
from subtab_cli.table.sources.casting.storing import plan, store, store_sample, without_nulls
from subtab_cli.table.sources.csv.dialect import Layout
from subtab_cli.table.sources.csv.layout import find_layout, plain_layout
from subtab_cli.table.sources.csv.repair import WellFormedFile, make_well_formed
from subtab_cli.table.sources.csv.sampling import SampleCandidates
from subtab_cli.table.sources.drawn.read import drawn_as_csv
from subtab_cli.table.sources.files.encoding import as_utf8
from subtab_cli.table.sources.files.joining import (
    distinct_names,
    first_of_each,
    joined_names,
    partition_cells,
)
from subtab_cli.table.sql import ROW, identifier, literal, unique_names
from subtab_cli.table.storage.examined import examined_names, with_unexamined
from subtab_cli.table.storage.file import File, file_list
from subtab_cli.table.storage.limits import check_width, packed
from subtab_cli.table.table import Table, sample_size

#: DuckDB's `max_line_size` is at least this, and leaves room for a row's number in an excerpt.
_MIN_LINE_BYTES, _ROW_NUMBER_BYTES = 1 << 20, 64
#: DuckDB's buffer must hold several of the longest lines.
_LINES_PER_BUFFER = 4
#: Types are guessed from one row in `_GUESS_ONE_IN`, but from at least `_MIN_GUESS_ROWS`. Both
#: were chosen by experiment.
_MIN_GUESS_ROWS, _GUESS_ONE_IN = 2000, 50
#: One query reads files of about this total size. With more, DuckDB may keep a whole file in
#: memory until the files before it are written.
_PIECE_BYTES = 48 << 20


def read_delimited(
    engine: Engine,
    files: Sequence[File],
    name: str,
    reading: Reading,
    sample_only: bool,
    tags: bool = False,
    layouts: Sequence[Layout] = (),
) -> Table:
    """The files' table. With `tags`, they were written from a workbook, with typed cells tagged.

    Files whose `layouts` are given must be UTF-8.
    """
    candidates = SampleCandidates(engine, reading.get("seed", 0))
    parts, total = [], 0
    for file, layout in zip_longest(files, layouts):
        parts.append(
            prepare_file(engine, file, reading, candidates, total, from_sheet=tags, layout=layout)
        )
        total += parts[-1].rows
    every = names_of(parts, name)
    names = examined_names(every, reading)
    text = _text_table(engine, parts, names, name)

    def sampled(size: int) -> str:
        rows = candidates.sample(total, size)
        excerpts = [_excerpt(engine, run, rows) for run in _scan_groups(parts)]
        return text_query(excerpts, names, numbered=True)

    counts = count_where(text, [has_tag(column.sql) for column in text.columns]) if tags else ()
    table = typed(text, parts, sampled, reading, sample_only, list(compress(names, counts)))
    return with_unexamined(table, every, names)


def _text_table(
    engine: Engine, parts: Sequence[WellFormedFile], names: Sequence[str], name: str
) -> Table:
    columns = tuple(Column(own, "VARCHAR") for own in names)
    runs = packed(parts, lambda part: part.layout.end, _PIECE_BYTES)
    pieces = tuple(text_query(run, names) for run in runs)
    source, total = " UNION ALL ".join(pieces), sum(part.rows for part in parts)
    return Table(engine, name, source, total, len(names), columns, pieces=pieces)


def prepare_file(
    engine: Engine,
    file: File,
    reading: Reading,
    candidates: SampleCandidates | None = None,
    before: int = 0,
    *,
    from_sheet: bool = False,
    layout: Layout | None = None,
) -> WellFormedFile:
    """Decode and repair a file. `before` is the number of rows in the source's earlier files."""
    if layout is None:
        file = as_utf8(engine, file, reading.get("encoding"))
        copy, reading, plain = drawn_as_csv(engine, file, reading)
        layout = plain_layout(copy) if plain else find_layout(copy, reading, from_sheet=from_sheet)
        file, layout = copy, replace(layout, drawn=copy is not file)
    part = make_well_formed(engine, file, layout, candidates, before)
    part.report()
    return part


def names_of(parts: Sequence[WellFormedFile], name: str) -> list[str]:
    """The columns of all the files together."""
    names = joined_names([(part.file.name, _cells(part)) for part in parts])
    check_width(len(names), name)
    for header, file in first_of_each((part.names, part.file) for part in parts).items():
        distinct_names(header, file.name)
    return names


def typed(
    raw: Table,
    parts: Sequence[WellFormedFile],
    sampled: Callable[[int], str],
    reading: Reading,
    sample_only: bool,
    tagged: Sequence[str] = (),
) -> Table:
    """Convert the `raw` text to typed columns. `sampled(n)` gives SQL for a sample of n rows.

    Files with semicolons are typed apart from others, since 1.125 may mean 1125 only in the former.
    """
    runs = [list(run) for _, run in groupby(parts, _default_styles)]
    together = len(runs) == 1 or bool(reading.get("decimal"))
    size = sample_size(raw.width)
    sample_only = sample_only and together and raw.size > size
    if not sample_only:
        # A small sample is enough, since a wrong guess is caught and only costs a second pass.
        size = min(size, max(_MIN_GUESS_ROWS, raw.size // _GUESS_ONE_IN))
    sample = sampled(size) if raw.size > size else None
    formats = DRAWN_FORMATS if all(part.layout.drawn for part in parts) else FORMATS

    def convert(text: Table, sample: str | None, styles: tuple[Style, ...]) -> Table:
        drawn = without_nulls(text.with_source(sample), reading) if sample else None
        text = without_nulls(text, reading)
        type_plan = plan(text, reading, dict.fromkeys(text.names, formats), styles, tagged)
        if drawn is not None and sample_only:
            return replace(store_sample(text, type_plan, drawn), sample_only=True)
        with working(f"typing {raw.name}"):
            return store(text, type_plan, drawn)

    if together:
        table = convert(raw, sample, _default_styles(parts[0]))
    else:
        from subtab_cli.table.sources.casting.union import union

        tables = [convert(*each) for each in _split(raw, sample, runs)]
        table = union(tables, raw.name, {"as_written": reading.get("as_written", ())})
    if table.size != raw.size:
        raise InputError(f"{raw.name} changed while it was read")
    return _without_padding(table, parts)


def _split(
    raw: Table, sample: str | None, runs: Sequence[Sequence[WellFormedFile]]
) -> Iterator[tuple[Table, str | None, tuple[Style, ...]]]:
    """For each run of files: its rows of `raw`, its rows of the `sample`, and its styles."""
    end = 0
    for run in runs:
        start, end = end, end + sum(part.rows for part in run)
        within = f"{ROW} > {start} AND {ROW} <= {end}"
        if raw.split_view:  # only text that a cluster holds has its rows numbered already
            source = f"FROM ({raw.source}) WHERE {within}"
            text = replace(raw, source=source, source_rows=end - start)
        else:
            text = _text_table(raw.engine, run, raw.names, raw.name)
        yield text, sample and f"FROM ({sample}) WHERE {within}", _default_styles(run[0])


def _default_styles(part: WellFormedFile) -> tuple[Style, ...]:
    """The decimal mark to assume. None is assumed with semicolons, which often go with commas."""
    return () if part.layout.dialect.delimiter == ";" else ("point",)


def _cells(part: WellFormedFile) -> dict[str, str]:
    """SQL for each of a file's columns, by name."""
    own = {name: f"c{at}" for at, name in enumerate(unique_names(part.names))}
    if part.layout.formulas:
        bare = """nullif(regexp_replace({}, '^="([^"]*)"$', '\\1'), '')"""
        own = {name: bare.format(cell) for name, cell in own.items()}
    if part.layout.escapes:
        own = {name: _unescaped(cell) for name, cell in own.items()}
    return own | partition_cells(part.file, own)


def _unescaped(cell: str) -> str:
    """SQL for a cell with the characters that its escapes stand for."""
    piece = r"replace(replace(replace(x, '\n', chr(10)), '\t', chr(9)), '\r', chr(13))"
    pieces = rf"list_transform(split({cell}, '\\'), lambda x: {piece})"
    return rf"CASE WHEN contains({cell}, '\') THEN array_to_string({pieces}, '\') ELSE {cell} END"


def _scan_groups(parts: Sequence[WellFormedFile]) -> list[list[WellFormedFile]]:
    """Group consecutive files that one call of `read_csv` can read."""

    def form(part: WellFormedFile) -> object:
        return (
            part.names,
            part.has_header,
            part.layout.dialect,
            part.layout.newline,
            part.layout.formulas,
            part.layout.escapes,
            part.file.partitions,
        )

    return [list(run) for _, run in groupby(parts, form)]


def _scan(run: Sequence[WellFormedFile], numbered: bool) -> str:
    """SQL that reads the files. If `numbered`, each row starts with its number, as in excerpts."""
    part = run[0]
    types = ["n: 'BIGINT'"] * numbered + [f"c{at}: 'VARCHAR'" for at in range(len(part.names))]
    line = max(_MIN_LINE_BYTES, *(each.longest + _ROW_NUMBER_BYTES for each in run))
    # Threads guess where their rows start, and may take a line within a cell for a row.
    parallel = not any(each.multiline for each in run)
    # Strict mode is the default. Naming it makes DuckDB 2.0 misread CRLF.
    options = (
        f"columns = {{{', '.join(types)}}}, header = {part.has_header}, "
        f"delim = {literal(part.layout.dialect.delimiter)}, "
        f"new_line = '{ascii(part.layout.newline)[1:-1]}', "
        f"max_line_size = {line}, buffer_size = {_LINES_PER_BUFFER * line}, "
        f"parallel = {parallel}, "
        """quote = '"', escape = '"', comment = '', auto_detect = false, """
        "nullstr = ['', '\\N'], compression = 'none', hive_partitioning = false"
    )
    return f"read_csv({file_list(each.path for each in run)}, {options})"


def text_query(
    parts: Sequence[WellFormedFile], names: Sequence[str], numbered: bool = False
) -> str:
    """A query for the text of all the files, with their columns matched by name."""
    selects = []
    for run in _scan_groups(parts):
        known = {name.lower(): sql for name, sql in _cells(run[0]).items()}
        own = (
            f"{known.get(name.lower(), 'NULL::VARCHAR')} AS {identifier(name)}" for name in names
        )
        row = "n" if numbered else "0"
        selects.append(f"SELECT {row} AS {ROW}, {', '.join(own)} FROM {_scan(run, numbered)}")
    return " UNION ALL ".join(selects)


def _excerpt(engine: Engine, run: Sequence[WellFormedFile], rows: Array) -> WellFormedFile:
    """Copy the rows with the given numbers to a small file, each preceded by its number."""
    path, mark = engine.scratch(), run[0].layout.dialect.delimiter.encode()
    with path.open("wb") as out:
        for part in run:
            numbers = part.candidates[:, 0]
            sampled = rows.take(rows.searchsorted(numbers), mode="clip") == numbers
            with part.path.open("rb", buffering=0) as stream:
                for number, start, end in part.candidates[sampled].tolist():
                    stream.seek(start)
                    out.write(b"%d%b%b" % (number, mark, stream.read(end - start)))
    longest, multiline = max(part.longest for part in run), any(part.multiline for part in run)
    return replace(run[0], path=path, has_header=False, longest=longest, multiline=multiline)


def _without_padding(table: Table, parts: Sequence[WellFormedFile]) -> Table:
    """Drop the columns with no name and no values, which come from trailing delimiters."""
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
