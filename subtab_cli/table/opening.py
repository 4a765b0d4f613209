"""Opening a source as a table, with the reading options applied."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

from subtab_cli import files
from subtab_cli.errors import SubtabError, UsageError
from subtab_cli.options.reading import Data, Reading
from subtab_cli.redaction import redact
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import blaming, translating
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import recording_events
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.read import read_source, source_name
from subtab_cli.table.table import Table


@contextmanager
def open_table(data: Data, reading: Reading, *, need: Need = Need.ALL_ROWS) -> Iterator[Table]:
    """Open a table for the duration of a block, and then delete its scratch files.

    With a lesser `need`, the table may be `sample_only`. A query or a condition needs all rows.
    """
    with _session(source_name(data), reading) as engine:
        with recording_events() as events:
            table = _narrow(_read(engine, data, reading, need), reading)
        yield replace(table, events=tuple(events))


@contextmanager
def open_pair(old: Data, new: Data, reading: Reading) -> Iterator[tuple[Table, Table]]:
    """Open two tables on one engine. `columns` and `exclude` may name columns of just one."""
    if all(isinstance(data, str) and data == "-" for data in (old, new)):
        raise UsageError("only one of the two sources can be standard input")
    with _session(f"{source_name(old)} or {source_name(new)}", reading) as engine:
        tables = []
        for data in (old, new):
            with translating(source_name(data)):
                tables.append(_read(engine, data, reading, Need.ALL_ROWS))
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
    # The condition runs again in each scan, so it may raise anywhere in the caller's block.
    guard = blaming(option("where")) if reading.get("where") else nullcontext()
    with (
        files.guarding_inputs(),
        closing(start_engine(reading.get("scheduler"), reading.get("memory_limit"))) as engine,
        _hiding_secrets(),
        translating(name),
        guard,
    ):
        yield engine


@contextmanager
def _hiding_secrets() -> Iterator[None]:
    """Drop an error's cause if it quotes a credential, since a traceback would print it."""
    try:
        yield
    except SubtabError as error:
        if (cause := str(error.__cause__)) != redact(cause):
            raise error from None
        raise


def _read(engine: Engine, data: Data, reading: Reading, need: Need) -> Table:
    sql, seed = reading.get("sql"), reading.get("seed", 0)
    need = Need.ALL_ROWS if sql or reading.get("where") else need
    table = None if data is None else read_source(engine, data, reading, need)
    if sql:
        from subtab_cli.table.queries.query import run_query

        table = run_query(engine, sql, table, seed)
    if table is None:
        raise UsageError(f"no table to read; name a file, pipe one in or give {option('sql')}")
    return replace(table, seed=seed)


def _narrow(table: Table, reading: Reading) -> Table:
    if condition := reading.get("where"):
        from subtab_cli.table.queries.where import narrow

        table = narrow(table, condition)
    wanted = table.positions(reading.get("columns")) or range(len(table.columns))
    excluded = set(table.positions(reading.get("exclude")))
    kept = [at for at in wanted if at not in excluded]
    if not kept:
        raise UsageError(f"{option('exclude')} leaves no column")
    narrowed = table.select(kept)
    if reading.get("columns"):
        narrowed = replace(narrowed, named=frozenset(narrowed.names))
    return replace(narrowed, left_out=tuple(sorted({*table.names} - {*narrowed.names})))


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
