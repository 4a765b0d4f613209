"""`--sql`: a user's query as a table whose rows come in an order that repeats."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

from subtab_cli import spelling
from subtab_cli.errors import UsageError
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.queries import syntax
from subtab_cli.table.queries.functions import kinds_called, reads_clock
from subtab_cli.table.queries.inputs import other_relations, protecting_files
from subtab_cli.table.queries.syntax import Node
from subtab_cli.table.scans.nesting import unflattened, with_leaves
from subtab_cli.table.schema.fields import StructField, struct_fields
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Table


def run_query(
    engine: Engine,
    query: str,
    source: Table | None,
    seed: int,
    origin: str | None = None,
    *,
    has_own_t: bool = False,
) -> Table:
    """Stage the result of a query in which `source`, if there is one, is `t`.

    Errors name the query's `origin`, which is the option `sql` by default. With `has_own_t`, the
    caller has seen to it that the engine knows any table `t` that the query reads.
    """
    origin = origin or spelling.option("sql")
    tree = syntax.parse_query(engine, query, origin)
    added: list[StructField] = []
    if source is not None:
        source = unflattened(source)
        added = _quoted_fields(source, tree)
        source = with_leaves(source, added)
        source.refuse_ambiguous(syntax.column_names(tree))
        engine.run(f"CREATE OR REPLACE TEMP VIEW t AS SELECT * EXCLUDE ({ROW}) FROM ({source.sql})")
    elif reads_source(tree) and not has_own_t:
        raise UsageError(f"{origin} reads t, but there is no SOURCE; name a file or pipe one in")
    with blaming(origin, source):
        if isinstance(engine, DistributedEngine) and (kept := engine.query(source, tree)):
            return described(kept, tree, added)
    with (
        blaming(origin, source),
        protecting_files(engine, other_relations(tree)),
        _repeatable(engine, tree, seed),
    ):
        # The view takes the query as typed, with any final semicolon or comment.
        engine.run(f'CREATE OR REPLACE TEMP VIEW "#query" AS {query}')
        table = stage(engine, 'FROM "#query"', "the query's result")
    engine.run('DROP VIEW "#query"; DROP VIEW IF EXISTS temp.t')
    return described(table, tree, added)


def _quoted_fields(source: Table, tree: Node) -> list[StructField]:
    """The fields that a query names as columns, as in `"actor.login"`, which `t` then needs."""
    named = {name.lower() for name in syntax.column_names(tree) if "." in name}
    fields = (field for struct in struct_fields(source.columns) for field in struct.walk())
    return [field for field in fields if field.path[1:] and field.name.lower() in named]


def described(result: Table, tree: Node, added: Sequence[StructField] = ()) -> Table:
    """A query's result, knowing whether it is sorted and which columns the query listed.

    Fields that were `added` to `t` are left out where only a `*` took them along with their struct.
    """
    selected = tree.get("select_list", ())
    named = set(result.names)
    if any(node["class"] == "STAR" for node in selected):
        named &= {node["alias"] or syntax.column_name(node) for node in selected}
    if copies := {field.name for field in added if field.path[0] in result.names} - named:
        kept = [column for column in result.columns if column.name not in copies]
        result = result.project(", ".join(column.sql for column in kept))
        result = replace(result, columns=tuple(kept), width=len(kept))
    is_sorted = any(modifier["type"] == "ORDER_MODIFIER" for modifier in tree["modifiers"])
    return replace(result, named=frozenset(named), is_sorted=is_sorted)


def needs_source(query: str) -> bool:
    """Whether a query reads `t`, rather than only files of its own."""
    with closing(Engine()) as engine:
        return reads_source(syntax.parse_query(engine, query, spelling.option("sql")))


def reads_source(tree: Node) -> bool:
    """Whether a query names the table `t` without defining it."""
    nodes = list(syntax.walk(tree))
    named = any(str(node.get("table_name")).lower() == "t" for node in nodes)
    return named and not any(node.get("key") == "t" for node in nodes)


def is_row_by_row(tree: Node) -> bool:
    """Whether a query only selects and projects, so that it keeps its source's order."""
    nodes = list(syntax.walk(tree))
    plain = (
        tree["type"] == "SELECT_NODE"
        and tree["from_table"]["type"] in ("BASE_TABLE", "TABLE_FUNCTION")
        and tree["aggregate_handling"] == "STANDARD_HANDLING"
        and not any(tree.get(key) for key in ("modifiers", "group_sets", "having", "sample"))
        and not tree["from_table"].get("sample")
        and not tree["cte_map"].get("map")
        and not any(
            node.get("class") in ("SUBQUERY", "WINDOW") or reads_clock(node) for node in nodes
        )
    )
    return plain and not kinds_called(tree)


@contextmanager
def _repeatable(engine: Engine, tree: Node, seed: int) -> Iterator[None]:
    """Run on one thread unless the query is row by row.

    With several, the order of groups, joins and ties, and the rounding of sums, vary between runs.
    """
    if is_row_by_row(tree):
        yield
        return
    with engine.single_thread():
        engine.run(f"SELECT setseed({seed % 2**31 / 2**31})")
        yield
