"""Reading databases and lakes against their bare libraries, and memory as the rows grow.

It needs PostgreSQL's programs, and starts a server of its own.
"""

import subprocess
import sys
from pathlib import Path

from common import SUBTAB, arguments, flights, print_table, side_by_side

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from postgres_server import running_postgres

#: Each script gets a Parquet file, and a location to which it writes the rows as `flights`.
WRITE = {
    "PostgreSQL": """
from adbc_driver_postgresql.dbapi import connect
with connect(target, autocommit=True) as connection, connection.cursor() as cursor:
    cursor.adbc_ingest("flights", rows, mode="replace")
    cursor.executescript("VACUUM ANALYZE flights")""",
    "SQLite": """
import sqlite3
with sqlite3.connect(target) as connection:
    connection.execute(f"CREATE TABLE flights ({', '.join(rows.column_names)})")
    insert = f"INSERT INTO flights VALUES ({', '.join('?' * rows.num_columns)})"
    for batch in rows.to_batches(50_000):
        cells = (c.cast("string") if "time" in str(c.type) else c for c in batch.columns)
        connection.executemany(insert, zip(*(c.to_pylist() for c in cells)))""",
    "Delta Lake": "import deltalake; deltalake.write_deltalake(target, rows)",
    "Iceberg": """
from pyiceberg.catalog.sql import SqlCatalog
catalog = SqlCatalog("bench", uri="sqlite://", warehouse=target)
catalog.create_namespace("bench")
catalog.create_table("bench.flights", rows.schema, location=target).append(rows)""",
}
#: The usual way to get all rows from each library.
BARE = {
    "PostgreSQL": """
from adbc_driver_postgresql.dbapi import connect
with connect(target) as connection, connection.cursor() as cursor:
    cursor.execute("TABLE flights").fetch_arrow_table()""",
    "SQLite": "import sqlite3; sqlite3.connect(target).execute('SELECT * FROM flights').fetchall()",
    "Delta Lake": "import deltalake, pyarrow; pyarrow.table(deltalake.DeltaTable(target).scan())",
    "Iceberg": """
import glob
from pyiceberg.table import StaticTable
StaticTable.from_metadata(max(glob.glob(f"{target}/metadata/*.json"))).scan().to_arrow()""",
}
# A lake's files are scanned in place, so opening them alone would read no cell.
READ = """
import os
from subtab_cli.table.opening import open_table
with open_table(target, {}) as table:
    if os.path.isdir(target):
        for batch in table.engine.batches(table, "FROM t"): pass
"""


def script(code, *words):
    return [sys.executable, "-c", f"import sys; target = sys.argv[1]\n{code}", *map(str, words)]


def written(options, kind, copies, server):
    target = server
    if kind != "PostgreSQL":
        target = options.work.absolute() / f"flights{copies}.{kind.split()[0].lower()}"
    if kind == "PostgreSQL" or not target.exists():
        load = "import pyarrow.parquet; rows = pyarrow.parquet.read_table(sys.argv[2])\n"
        subprocess.run(script(load + WRITE[kind], target, flights(options, copies)), check=True)
    return target


def rows(options, server):
    for kind in WRITE:
        for copies in (3, 9) if options.growth else (3,):
            target = written(options, kind, copies, server)
            commands = {
                "ours": script(READ, target),
                "bare": script(BARE[kind], target),
                "preview": [SUBTAB, target],
            }
            ours, bare, preview = side_by_side(commands, options.runs).values()
            ratios = f"{ours.seconds / bare.seconds:.2f}x", f"{ours.cpu / bare.cpu:.2f}x"
            yield kind, f"{copies // 3}M x 19", ours, bare, *ratios, preview


if __name__ == "__main__":
    given = arguments(
        __doc__, growth="also three times the rows, for which bare SQLite needs 2.3 GB"
    )
    with running_postgres() as url:
        header = ["Source", "Size", "subtab reads all", "Bare library", "Time", "CPU", "Preview"]
        print_table(header, rows(given, url))
