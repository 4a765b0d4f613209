"""Pairing the rows of two tables by a key, and keeping the rows that differ.

Keys and cells are compared by value. Missing cells are equal, however they are written. Among rows
that share a key, identical ones pair first and the rest in order. Rows with no key pair only if
they are identical.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.duplicates import hashed_key
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import ROW, all_of, any_of, literal, unique_names
from subtab_cli.table.storage.distributed import DistributedEngine
from subtab_cli.table.storage.staging import stage
from subtab_cli.table.table import Sample, Table

#: A join holds one side in memory, so it is run on ranges of the key of about this many bytes.
_JOIN_BYTES = 450e6
#: Unless the rows are in the key's order, each range reads both tables whole. So there are at most
#: this many, and DuckDB spills what does not fit.
_MOST_RANGES = 8
#: What a row takes in DuckDB's hash table beside its cells, and what a text and other cells take.
_ROW_BYTES, _TEXT_BYTES, _CELL_BYTES = 40, 24, 8
#: A hash is held by DuckDB and by NumPy while it is fetched.
_HASH_BYTES = 16
#: Twice the precision of a double. 1.01 - 1.0 is a little over 0.01, which must still pass.
_SLACK = 4.5e-16


@dataclass(frozen=True)
class Tolerance:
    """How far two values may be apart and still be equal. Dates and times count in seconds."""

    amount: float
    relative: bool = False


@dataclass(frozen=True)
class Differences:
    """A table of the rows that were added, removed or changed, in no order.

    First come the `columns`, with a removed row's old cells and any other row's new cells. Then
    come their old cells and their flags, where they changed, and the row's two numbers.
    """

    table: Table
    columns: tuple[Column, ...]

    def old(self, at: int) -> Column:
        own = self.table.columns[len(self.columns) + at]
        return replace(own, format=self.columns[at].format)

    def changed(self, at: int) -> str:
        return self.table.columns[2 * len(self.columns) + at].sql

    @property
    def old_row(self) -> Column:
        return self.table.columns[-2]

    @property
    def new_row(self) -> Column:
        return self.table.columns[-1]

    @property
    def added(self) -> str:
        return f"{self.old_row.sql} IS NULL"

    @property
    def removed(self) -> str:
        return f"{self.new_row.sql} IS NULL"


def comparable(column: Column) -> str:
    """SQL for a cell, which is NULL however it is missing."""
    spelled = column.floating or column.type == "VARCHAR"
    return f"if({column.missing}, NULL, {column.sql})" if spelled else column.sql


def count_keyless(table: Table, key: Sequence[Column]) -> int:
    """How many rows have no value in any column of the key."""
    return count_where(table, [all_of(column.missing for column in key)], rare=True)[0]


def has_distinct_hashes(table: Table, key: Sequence[Column]) -> bool:
    """Whether a quick test proves that no key repeats. False proves nothing."""
    if table.size * _HASH_BYTES > min(_JOIN_BYTES, table.engine.memory / 2):
        return False
    hashed = f"SELECT {hashed_key(list(map(comparable, key)))} AS h FROM t"
    (hashes,) = table.engine.arrays(f"FROM {table.engine.gather(table, hashed)}")
    hashes.sort()
    return not (hashes[1:] == hashes[:-1]).any()


def differences(
    old: Table,
    new: Table,
    sample: Sample,
    key: Sequence[int],
    tolerances: Mapping[int, Tolerance],
    *,
    unique: bool,
) -> Differences:
    """Pair two tables with the same columns, of which `sample` holds some rows.

    Say `unique` only if no key is repeated or missing, on either side.
    """
    engine, columns = new.engine, new.columns
    join = _Join(columns, key, tolerances, unique)
    if isinstance(engine, DistributedEngine) and old.split_view and new.split_view:
        table = _on_workers(engine, old, new, join)
    else:
        sides = [engine.gather(each, f"SELECT {join.cells()} FROM t") for each in (old, new)]
        queries = [
            join.query(*(f"(FROM {side} WHERE {within})" for side in sides))
            for within in _ranges(sample, key, max(old.size, new.size))
        ]
        table = stage(engine, queries, "the differences")
    extra = [f"{mark} {at}" for mark in ("#old", "#changed") for at in range(len(columns))]
    names = unique_names([*new.names, *extra, "#old row", "#new row"])
    named = [replace(own, name=name) for own, name in zip(table.columns, names, strict=True)]
    cells = ", ".join(f"{a.sql} AS {b.sql}" for a, b in zip(table.columns, named, strict=True))
    # These numbers do not depend on the join's order, so neither does a sample.
    source = f'SELECT coalesce(2 * nr, 2 * "or" + 1) AS {ROW}, {cells} FROM ({table.source})'
    table = replace(table, source=source, columns=(*columns, *named[len(columns) :]), seed=new.seed)
    return Differences(table, columns)


def _on_workers(engine: DistributedEngine, old: Table, new: Table, join: "_Join") -> Table:
    """Deal both tables' rows to shards by their key, and join each shard."""
    sides = enumerate([old, new])
    both = " UNION ALL ".join(
        f"SELECT {n} AS side, {join.cells()} FROM ({t.sql})" for n, t in sides
    )
    # The two sides of a split have the same parts, which must be read once.
    parts = [old] if old.split_view == new.split_view else [old, new]
    stacked = engine.stage(parts, both, "both tables", None)
    shard = ", ".join(map(comparable, join.named("c", join.key or range(len(join.columns)))))
    rows = f"SELECT * EXCLUDE ({ROW}), hash({shard}) AS shard FROM t"
    then = join.query(*(f"(FROM counts WHERE side = {side})" for side in (0, 1)))
    kept = engine.keep_counted(stacked, rows, then, together=["shard"])
    table = Table.of_counts(engine, "the differences", kept)
    return replace(table, source_rows=table.filter("true").size)


def _ranges(sample: Sample, key: Sequence[int], rows: int) -> list[str]:
    """Conditions that split the rows by one column of the key. Equal keys meet the same one."""
    table = sample.table
    size = sum(_TEXT_BYTES if each.type == "VARCHAR" else _CELL_BYTES for each in table.columns)
    budget = min(_JOIN_BYTES, table.engine.memory / 2)
    count = min(math.ceil(rows * (size + _ROW_BYTES) / budget), _MOST_RANGES)
    for at in key if count > 1 else ():
        own = table.columns[at]
        if own.kind is Kind.NESTED:
            continue
        shares = [step / count for step in range(1, count)]
        cut = f"quantile_disc({comparable(own)}, {shares})::VARCHAR[]"
        ((cuts,),) = table.engine.run(f"SELECT {cut} FROM ({table.source})")
        if cuts and len(set(cuts)) == len(cuts):
            cell = replace(own, name=f"c{at}")
            edges = [f"{literal(each)}::{own.type}" for each in cuts]
            inner = [f"c{at} >= {low} AND c{at} < {high}" for low, high in pairwise(edges)]
            later = (f"{each} AND NOT {cell.missing}" for each in [*inner, f"c{at} >= {edges[-1]}"])
            return [f"c{at} < {edges[0]} OR {cell.missing}", *later]
    return ["true"]


@dataclass(frozen=True)
class _Join:
    """Builds the query. Its inputs have a row's number as `r`, and its cells as `c0`, `c1`..."""

    columns: Sequence[Column]
    key: Sequence[int]
    tolerances: Mapping[int, Tolerance]
    unique: bool

    def cells(self) -> str:
        return ", ".join([f"{ROW} AS r", *(f"{c.sql} AS c{n}" for n, c in enumerate(self.columns))])

    def named(self, prefix: str, positions: Sequence[int]) -> list[Column]:
        return [replace(self.columns[at], name=f"{prefix}{at}") for at in positions]

    def query(self, old: str, new: str) -> str:
        every = range(len(self.columns))
        inputs = ", ".join(
            f'{side} AS NOT MATERIALIZED (SELECT r AS "{side}r", '
            f"{', '.join(f'c{at} AS {side}{at}' for at in every)} FROM {rows})"
            for side, rows in (("o", old), ("n", new))
        )
        if self.unique:
            joined = f"o FULL JOIN n ON {self._same('o', 'n', self.key)}"
        else:
            inputs += f", {self._turns()}"
            same = self._same("o", "n", self.key)
            joined = f"o_turns FULL JOIN n_turns ON {same} AND oturn = nturn"
        paired, tests = '"or" IS NOT NULL AND nr IS NOT NULL', list(map(self._differs, every))
        cells = [
            *(f"if(nr IS NULL, o{at}, n{at}) AS c{at}" for at in every),
            *(f"if({paired} AND {tests[at]}, o{at}, NULL) AS was{at}" for at in every),
            *(f"{paired} AND {tests[at]} AS changed{at}" for at in every),
        ]
        return (
            f'WITH {inputs} SELECT {", ".join(cells)}, "or", nr FROM {joined} '
            f'WHERE "or" IS NULL OR nr IS NULL OR {any_of(tests)}'
        )

    def _same(self, left: str, right: str, positions: Sequence[int]) -> str:
        pairs = zip(self.named(left, positions), self.named(right, positions), strict=True)
        return all_of(f"{comparable(a)} IS NOT DISTINCT FROM {comparable(b)}" for a, b in pairs)

    def _turns(self) -> str:
        """Each side without the ambiguous rows that have a twin, and with the others numbered."""
        every = range(len(self.columns))
        keys = {s: ", ".join(map(comparable, self.named(s, self.key))) or "0" for s in "on"}
        keyless = {s: all_of(c.missing for c in self.named(s, self.key)) for s in "on"}
        repeated = " UNION ".join(
            f"SELECT {keys[s]} FROM {s} GROUP BY ALL HAVING count(*) > 1 OR bool_or({keyless[s]})"
            for s in "on"
        )
        names = ", ".join(f"k{at}" for at in self.key) or "k"
        parts = [f"ambiguous({names}) AS MATERIALIZED ({repeated})"]
        for s in "on":
            cells = ", ".join(map(comparable, self.named(s, every)))
            copy = f'row_number() OVER (PARTITION BY {cells} ORDER BY "{s}r") AS {s}copy'
            own = f"{s} SEMI JOIN ambiguous ON {self._same(s, 'k', self.key)}"
            parts.append(f"{s}_copies AS MATERIALIZED (SELECT *, {copy} FROM {own})")
        for s, other in ("on", "no"):
            twin = f"{self._same(s, other, every)} AND ocopy = ncopy"
            turn = f'row_number() OVER (PARTITION BY {keys[s]} ORDER BY "{s}r")'
            parts.append(
                f"{s}_turns AS (SELECT *, 0 AS {s}turn FROM {s} "
                f"ANTI JOIN ambiguous ON {self._same(s, 'k', self.key)} "
                f"UNION ALL SELECT * EXCLUDE ({s}copy), if({keyless[s]}, NULL, {turn}) "
                f"FROM {s}_copies ANTI JOIN {other}_copies ON {twin})"
            )
        return ", ".join(parts)

    def _differs(self, at: int) -> str:
        if at in self.key or not self.key:  # with no key, only identical rows pair
            return "false"
        (old,), (new,) = self.named("o", [at]), self.named("n", [at])
        tests = [f"{old.sql} IS DISTINCT FROM {new.sql}"]
        if comparable(new) != new.sql:
            tests.append(f"NOT ({old.missing} AND {new.missing})")
        if tolerance := self.tolerances.get(at):
            a, b = old.number, new.number
            larger = f"greatest(abs({a}), abs({b}))"
            allowed = f"{literal(tolerance.amount)} * {larger if tolerance.relative else 1}"
            gap = f"abs({a} - {b})"
            if new.value_type in ("BIGINT", "UBIGINT"):  # doubles would round these
                gap = f"abs(({old.value})::HUGEINT - ({new.value})::HUGEINT)"
            else:
                allowed += f" + {_SLACK} * {larger}"
            tests.append(f"({gap} <= {allowed} AND isfinite({a} - {b})) IS NOT TRUE")
        return all_of(tests)
