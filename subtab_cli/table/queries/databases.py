"""Reading a database: one of its tables, or a query on several."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from subtab_cli.errors import UsageError
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import QUERY_FAULTS
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.inputs import other_relations
from subtab_cli.table.queries.pushdown import is_mentioned, needed_columns, pushed_condition
from subtab_cli.table.queries.query import described, reads_source, run_query
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.databases.database import (
    CatalogEntry,
    Database,
    Pushdown,
    named,
    quoted,
)
from subtab_cli.table.sources.databases.duckdb_file import DuckDBFile
from subtab_cli.table.sources.files.kinds import refuse_foreign_options
from subtab_cli.table.sources.read import changes_types, with_types
from subtab_cli.table.sql import ROW, unique_names
from subtab_cli.table.table import Table

#: If no row matches, a table of up to this many is read whole, so that a note can say why.
_EXPLAINED_ROWS = 100_000


def read_database(database: Database, reading: Reading, need: Need, mentions: str) -> Table:
    """The table that the options ask for. The columns that `mentions` names are kept in it."""
    refuse_foreign_options(reading, {"database"}, database.name)
    if sql := reading.get("sql"):
        return _query(database, sql, reading)
    entry, where = database.choose(reading.get("table")), reading.get("where") or ""
    if where:
        _refuse_other_table(database, where)
    if changes_types(reading):  # then values mean something else here than in the database
        return with_types(database.read(entry, Pushdown()), reading)
    names = database.column_names(entry)
    columns = needed_columns(names, reading, f"{where} {mentions}")
    pushdown = Pushdown(columns, need=need, seed=reading.get("seed", 0))
    if where:
        _refuse_unknown_column(database, entry, where)
        pushed = pushed_condition(database.engine, where, names, database.operands(entry))
        # The server can sample the rows that match only if it can tell which those are.
        need = need if pushed.is_whole else Need.ALL_ROWS
        pushdown = replace(pushdown, condition=pushed.sql, need=need)
    table = database.read(entry, pushdown)
    is_small = 0 < table.source_rows <= _EXPLAINED_ROWS
    if table.prefiltered and is_small and not table.filter("true").size:
        table = database.read(entry, Pushdown(columns))
    left_out = tuple(name for name in names if name not in (pushdown.columns or names))
    # The size of the sample depends on the width, and must not depend on what was left out.
    return replace(table, width=len(names), left_out=left_out)


def _refuse_other_table(database: Database, where: str) -> None:
    """A condition runs after the database is closed, so it cannot look into its other tables."""
    tree = syntax.parse_expression(database.engine, where, option("where"))
    if other_relations(tree) and (found := _tables_in(tree, database.entries(), has_source=True)):
        name = next(iter(found.values())).name
        raise UsageError(f'{option("where")} cannot read the table "{name}"; use {option("sql")}')


def _refuse_unknown_column(database: Database, entry: CatalogEntry, where: str) -> None:
    """Report a misspelt column now, and not after all the rows have been sent."""
    engine, names = database.engine, unique_names(database.column_names(entry))
    tree = syntax.parse_expression(engine, where, option("where"))
    if any("." in name for name in syntax.column_names(tree)) or other_relations(tree):
        return
    columns = tuple(Column(name, "VARCHAR") for name in names)
    source = ", ".join([f"SELECT 0 AS {ROW}", *(f"NULL AS {column.sql}" for column in columns)])
    blank = Table(engine, database.name_of(entry), source, 0, len(columns), columns)
    try:
        engine.describe(blank.filter(syntax.unparse(engine, tree)).sql)
    except QUERY_FAULTS as error:  # any other fault may be due to the missing types
        blank.explain_unknown(str(error))


def _query(database: Database, sql: str, reading: Reading) -> Table:
    """A server runs a query itself, unless it is on `t`. DuckDB runs any other."""
    engine, wanted, tree = database.engine, database.named_table or reading.get("table"), None
    with suppress(UsageError):  # the server's dialect may allow what DuckDB's does not
        tree = syntax.parse_query(engine, sql, option("sql"))
    entries = database.entries()
    has_source = wanted is not None or (tree and reads_source(tree) and not named(entries, ["t"]))
    if not has_source and (result := database.query(sql)) is not None:
        return with_types(described(result, tree) if tree else result, reading)
    tree = tree or syntax.parse_query(engine, sql, option("sql"))
    source = None
    if has_source:
        entry = database.choose(wanted)
        pushdown = Pushdown() if changes_types(reading) else _used(database, entry, sql, tree)
        source = with_types(database.read(entry, pushdown), reading)
    with ExitStack() as stack:
        if isinstance(database, DuckDBFile):
            stack.enter_context(database.in_use())
        else:
            for path, entry in _tables_in(tree, entries, has_source=bool(has_source)).items():
                _define(stack, path, database.read(entry, _used(database, entry, sql, tree)))
        result = run_query(engine, sql, source, reading.get("seed", 0), has_own_t=not has_source)
    return result if has_source else with_types(result, reading)


def _tables_in(
    tree: Node, entries: list[CatalogEntry], *, has_source: bool
) -> dict[tuple[str, ...], CatalogEntry]:
    """The database's tables that a query names, by the names that it uses."""
    paths = {
        tuple(map(str.lower, path := node["qualified_name"]["path"])): path
        for node in syntax.walk(tree)
        if node.get("type") == "BASE_TABLE"
    }
    if has_source:
        paths.pop(("t",), None)
    return {key: entry for key, path in paths.items() if (entry := named(entries, path))}


def _used(database: Database, entry: CatalogEntry, sql: str, tree: Node) -> Pushdown:
    """Only the columns that a query names, unless it can use others without naming them."""
    nodes = list(syntax.walk(tree))
    relations = {
        str(node.get(key)).lower()
        for node in nodes
        if node.get("type") == "BASE_TABLE"
        for key in ("table_name", "alias")
    }
    uses_all = not relations.isdisjoint(map(str.lower, syntax.column_names(tree))) or any(
        node.get("class") in ("STAR", "POSITIONAL_REFERENCE")
        or node.get("ref_type") == "NATURAL"
        or node.get("type") in ("PIVOT", "SHOW_REF")
        or node.get("column_name_alias")
        for node in nodes
    )
    names = database.column_names(entry)
    used = [name for name in names if is_mentioned(name, sql)]
    return Pushdown() if uses_all else Pushdown(used or names[:1])


def _define(stack: ExitStack, path: tuple[str, ...], table: Table) -> None:
    """Let queries call a table by a name, which may have a schema, until the stack closes."""
    engine, name = table.engine, ".".join(map(quoted, path[-2:]))
    if len(path) > 1:
        engine.run(f"CREATE SCHEMA IF NOT EXISTS {quoted(path[-2])}")
    engine.run(f"CREATE OR REPLACE VIEW {name} AS SELECT * EXCLUDE ({ROW}) FROM ({table.sql})")
    stack.callback(engine.run, f"DROP VIEW IF EXISTS {name}")
