"""Opening a source as a table, with the reading options applied."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace

from subtab_cli import files
from subtab_cli.errors import SubtabError, UsageError
from subtab_cli.options.declare import only
from subtab_cli.options.reading import Data, Reading, listed
from subtab_cli.redaction import redact
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import blaming, translating
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import recording_events
from subtab_cli.table.opened import Opened
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.scans.nesting import flattened, with_fields
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.casting.currencies import in_one_currency
from subtab_cli.table.sources.read import database_of, read_source, source_name
from subtab_cli.table.storage.examined import examined_only
from subtab_cli.table.table import Table

#: The options that select from an open table. The others say how to read a source, which is done.
_SELECTING = ("sql", "where", "columns", "exclude", "seed", "as_written")


@contextmanager
def open_table(
    data: Data, reading: Reading, *, need: Need = Need.ALL_ROWS, mentions: str | None = None
) -> Iterator[Table]:
    """Open a table for the duration of a block, and then delete its scratch files.

    With a lesser `need`, the table may be `sample_only`.
    A database does not send the columns that the options leave out, unless the SQL `mentions` them.
    """
    if isinstance(data, Opened):
        with _reporting(data.table.name, reading, data.inputs), data.table.engine.borrowed():
            yield _selected(data.table, reading)
    else:
        with _session(source_name(data), reading) as engine:
            yield _first_read(engine, data, reading, need, mentions)


@contextmanager
def keep_open(data: Data, reading: Reading, need: Need) -> Iterator[Table]:
    """As `open_table`, for a block that outlives the call and so must not guard or translate.

    The sample is drawn at once, so that it belongs to this table and not to a later call.
    """
    with ExitStack() as stack:
        inputs: frozenset[files.FileId] = frozenset()
        if isinstance(data, Opened):
            engine, inputs = data.table.engine, data.inputs
        else:
            engine = start_engine(reading.get("scheduler"), reading.get("memory_limit"))
            stack.enter_context(closing(engine))
        with _reporting(source_name(data), reading, inputs), engine.owning() as kept:
            stack.callback(engine.forget, kept)
            if isinstance(data, Opened):
                table = _selected(data.table, reading)
            else:
                table = _first_read(engine, data, reading, need)
            _ = table.sampled
        yield table


def _first_read(
    engine: Engine, data: Data, reading: Reading, need: Need, mentions: str | None = None
) -> Table:
    with recording_events() as events:
        table = _read(engine, data, reading, need, mentions)
        # A server that sampled the rows that match has applied the whole condition.
        is_applied = table.prefiltered and table.sample_only
        table = _narrow(table, {**reading, "where": None} if is_applied else reading)
    return replace(table, events=tuple(events))


def _selected(opened: Table, reading: Reading) -> Table:
    """What the options select of an open table. While the rows are the same, so is the sample."""
    for keyword, value in only(Reading, reading).items():
        if keyword not in _SELECTING and value is not None and value is not False:
            raise UsageError(f"{opened.name} is open already; give {option(keyword)} to open_table")
    _ = opened.engine.connection  # raises if the table is closed
    table, seed = opened, reading.get("seed") or opened.seed
    if seed != opened.seed:
        table = replace(table, seed=seed)
    if sql := reading.get("sql"):
        from subtab_cli.table.queries.query import run_query

        table = flattened(replace(run_query(table.engine, sql, table, seed), seed=seed))
    if not any(map(reading.get, ("where", "columns", "exclude"))):
        return table
    narrowed = _narrow(table, reading)
    same_rows = table is opened and not reading.get("where")
    return narrowed.with_rows_of(opened) if same_rows else narrowed


@contextmanager
def open_pair(old: Data, new: Data, reading: Reading) -> Iterator[tuple[Table, Table]]:
    """Open two tables on one engine. `columns` and `exclude` may name columns of just one."""
    if all(isinstance(data, str) and data == "-" for data in (old, new)):
        raise UsageError("only one of the two sources can be standard input")
    with _session(f"{source_name(old)} or {source_name(new)}", reading) as engine:
        tables, excluded_names = [], " ".join(listed(reading.get("exclude")))
        for data in (old, new):
            with translating(source_name(data)):
                tables.append(_read(engine, data, reading, Need.ALL_ROWS, excluded_names))
        tables = in_one_currency(tables)
        both = replace(tables[1], columns=tables[1].columns + tables[0].columns)
        named = [
            {both.names[at].lower() for at in both.positions(names)}
            for names in (reading.get("columns"), reading.get("exclude"))
        ]
        for at, table in enumerate(tables):
            wanted, excluded = ([n for n in table.names if n.lower() in own] for own in named)
            if named[0] and not wanted:
                raise UsageError(f"{table.name} has none of {option('columns')}")
            tables[at] = _narrow(table, {**reading, "columns": wanted, "exclude": excluded})
        yield tables[0], tables[1]


@contextmanager
def _session(name: str, reading: Reading) -> Iterator[Engine]:
    with (
        closing(start_engine(reading.get("scheduler"), reading.get("memory_limit"))) as engine,
        _reporting(name, reading),
    ):
        yield engine


@contextmanager
def _reporting(name: str, reading: Reading, inputs: Iterable[files.FileId] = ()) -> Iterator[None]:
    """Guard the inputs, and turn what the block raises into subtab's errors."""
    # The condition runs again in each scan, so it may raise anywhere in the caller's block.
    guard = blaming(option("where")) if reading.get("where") else nullcontext()
    with files.guarding_inputs(inputs), _hiding_secrets(), translating(name), guard:
        yield


@contextmanager
def _hiding_secrets() -> Iterator[None]:
    """Drop an error's cause if it quotes a credential, since a traceback would print it."""
    try:
        yield
    except SubtabError as error:
        if (cause := str(error.__cause__)) != redact(cause):
            raise error from None
        raise


def _read(engine: Engine, data: Data, reading: Reading, need: Need, mentions: str | None) -> Table:
    table = replace(_stored(engine, data, reading, need, mentions), seed=reading.get("seed", 0))
    named = [part.strip() for names in listed(reading.get("columns")) for part in names.split(",")]
    return examined_only(with_fields(flattened(table), named), reading)


def _stored(
    engine: Engine, data: Data, reading: Reading, need: Need, mentions: str | None
) -> Table:
    """The source, or the result of the query on it, with its structs as they are stored."""
    sql, seed = reading.get("sql"), reading.get("seed", 0)
    if database := database_of(engine, data):
        from subtab_cli.table.queries.databases import read_database

        with closing(database):
            return read_database(database, reading, need, mentions or "")
    need = Need.ALL_ROWS if sql or reading.get("where") else need
    table = None if data is None else read_source(engine, data, reading, need)
    if sql:
        from subtab_cli.table.queries.query import run_query

        table = run_query(engine, sql, table, seed)
    if table is None:
        raise UsageError(f"no table to read; name a file, pipe one in or give {option('sql')}")
    return table


def _narrow(table: Table, reading: Reading) -> Table:
    if condition := reading.get("where"):
        from subtab_cli.table.queries.where import narrow

        table = narrow(table, condition)
    wanted = table.positions(reading.get("columns")) or range(len(table.columns))
    unread = tuple(Column(name, "VARCHAR") for name in (*table.unexamined, *table.left_out))
    excluded = set(table.with_columns(table.columns + unread).positions(reading.get("exclude")))
    kept = [at for at in wanted if at not in excluded]
    if not kept:
        raise UsageError(f"{option('exclude')} leaves no column")
    narrowed = table.select(kept)
    if reading.get("columns"):
        narrowed = replace(narrowed, named=frozenset(narrowed.names))
    later = enumerate(table.unexamined, len(table.columns))
    return replace(
        narrowed,
        left_out=tuple(sorted({*table.names, *table.left_out} - {*narrowed.names})),
        unexamined=tuple(name for at, name in later if at not in excluded),
    )


def start_engine(scheduler: str | None, memory_limit: str | None) -> Engine:
    if scheduler is None:
        return Engine(memory_limit)
    try:
        from subtab_cli.table.cluster.engine import ClusterEngine
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{option('scheduler')} needs Dask; install subtab with its extra `cluster`"
        ) from error
    return ClusterEngine(scheduler, memory_limit)
