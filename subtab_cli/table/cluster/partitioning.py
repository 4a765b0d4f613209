"""Tables whose rows are split into parts, one for each task.

Such a table reads from a view, and each task defines that view as its own part. Any row-by-row
query on the table is therefore split in the same way.
"""

import secrets
from collections.abc import Sequence
from itertools import accumulate
from operator import attrgetter
from typing import Any

from distributed import Future

from subtab_cli.table.cluster.tasks import Tasks, results, submit
from subtab_cli.table.engine.local import Engine, Scannable
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, identifier
from subtab_cli.table.table import Table

#: The relations that one task can query, by name. Each is SQL text, or a Dask future of rows on a
#: worker. The task receives them as `worker.Relations`.
Part = dict[str, Any]


class Partitioning:
    def __init__(self, engine: Engine, tasks: Tasks) -> None:
        self.engine, self.tasks = engine, tasks
        self._parts: dict[str, list[Part]] = {}
        self._shared: Part = {}

    def __len__(self) -> int:
        return len(self._parts)

    def view(self, here: str, parts: list[Part], queries: list[str]) -> str:
        """Create a view and return its name.

        The client defines it by the SQL `here`, and part i by `queries[i]`.
        """
        name = _new_name()
        self.engine.run(f"CREATE TEMP VIEW {name} AS {here}")
        self._parts[name] = [part | {name: own} for part, own in zip(parts, queries, strict=True)]
        return name

    def parts(self, table: Scannable) -> list[Part]:
        assert table.split_view is not None
        return self._parts[table.split_view]

    def forget(self, view: str | None) -> None:
        """Let the workers drop what they hold for a view."""
        if view is not None:
            self._parts[view] = []

    def in_turn(self, tables: Sequence[Table]) -> list[Part]:
        """All the parts of these tables, one table after another.

        Each part defines the other tables' views as empty, so that a query over all the tables
        reads only that part.
        """
        views = (table.split_view for table in tables if table.split_view)
        blank = {view: _blank(self.engine.describe(f"FROM {view}"), "false") for view in views}
        parts = (part for table in tables for part in self.parts(table))
        return [part | {view: blank[view] for view in blank.keys() - part} for part in parts]

    def held(self, stored: list[Future], columns: tuple[Column, ...], name: str) -> Table:
        """A table whose parts are the results of these tasks, each a `worker.StoredRows`."""
        sizes = results([submit(self.tasks.client, attrgetter("rows"), each) for each in stored])
        own = _new_name()
        return self.numbered([{own: each} for each in stored], list(sizes), ROW, own, columns, name)

    def numbered(
        self,
        parts: list[Part],
        sizes: list[int],
        number: str,
        relation: str,
        columns: tuple[Column, ...],
        name: str,
    ) -> Table:
        """A table with row numbers that run on from part to part.

        `sizes` are the parts' row counts, and `number` is SQL for a row's number within its part.
        """
        cells = ", ".join(f"{c.sql}::{c.type} AS {c.sql}" for c in columns)
        *starts, size = accumulate(sizes, initial=0)
        queries = [f"SELECT {number} + {n} AS {ROW}, {cells} FROM {relation}" for n in starts]
        numbered = [(ROW.strip('"'), "BIGINT"), *((column.name, column.type) for column in columns)]
        absent = _blank(numbered, "error('these rows are on the workers')")
        view = self.view(absent, parts, queries)
        return Table(
            self.engine, name, f"FROM {view}", size, len(columns), columns, split_view=view
        )

    def share(self, query: str) -> str:
        """Store a small result on the client and the workers, and return its name."""
        name = _new_name()
        self.engine.run(f"CREATE TEMP TABLE {name} AS {query}")
        rows = self.engine.connection.table(name).to_arrow_table()
        self._shared[name] = submit(self.tasks.client, list, [rows])
        return name

    def shared(self, query: str) -> Part:
        return {name: rows for name, rows in self._shared.items() if name in query}


def _new_name() -> str:
    """A name that no user's column or text can hold."""
    return f"on_workers_{secrets.token_hex(8)}"


def _blank(columns: Sequence[tuple[str, str]], condition: str) -> str:
    cells = ", ".join(f"NULL::{type_} AS {identifier(name)}" for name, type_ in columns)
    return f"SELECT {cells} FROM range(1) WHERE {condition}"
