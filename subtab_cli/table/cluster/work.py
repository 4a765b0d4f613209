"""What a worker does: run one query in a DuckDB of its own, and return the result as Arrow."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import pyarrow

from subtab_cli.table.engine import Engine

SHARD = '"#shard"'


@dataclass(frozen=True)
class Worker:
    """`protocols` are those of the URLs that queries may read."""

    memory_limit: str | None
    protocols: tuple[str, ...]

    def run(self, query: str, *inputs: pyarrow.Table) -> pyarrow.Table:
        """A query's result. It may read the `inputs`, united, as `inputs`."""
        with closing(Engine(self.memory_limit)) as engine:
            # Dask runs a task for each core already.
            engine.run("SET threads = 1; SET arrow_lossless_conversion = true")
            for protocol in self.protocols:
                engine.mount(protocol)
            if inputs:
                engine.connection.register("inputs", pyarrow.concat_tables(inputs))
            return engine.connection.sql(query).to_arrow_table()

    def deal(self, query: str, shards: int) -> Sequence[pyarrow.Table]:
        """A query's result, split by its last column, which holds the number of a shard."""
        result = self.run(f"FROM ({query}) ORDER BY {SHARD}")
        found = result.column(-1).value_counts().to_pylist()
        sizes = {entry["values"]: entry["counts"] for entry in found}
        rest, start, dealt = result.remove_column(result.num_columns - 1), 0, []
        for shard in range(shards):
            dealt.append(rest.slice(start, sizes.get(shard, 0)))
            start += sizes.get(shard, 0)
        # A slice would travel with all that it is a slice of.
        return [_copied(part) for part in dealt]


def _copied(table: pyarrow.Table) -> pyarrow.Table:
    sink = pyarrow.BufferOutputStream()
    with pyarrow.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return pyarrow.ipc.open_stream(sink.getvalue()).read_all()
