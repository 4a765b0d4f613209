"""CSV and its kin: read strictly as text, then typed from each column's distinct values."""

from pathlib import Path

from subtab_cli.errors import InputError
from subtab_cli.table.engine import Engine
from subtab_cli.table.inference import best_formats
from subtab_cli.table.sources.paths import file_list
from subtab_cli.table.sql import literal
from subtab_cli.table.staging import stage
from subtab_cli.table.table import Table

_FIXED = """quote = '"', escape = '"', comment = '', all_varchar = true, header = true"""


def read_delimited(engine: Engine, paths: list[Path], name: str) -> Table:
    if not any(path.stat().st_size for path in paths):
        raise InputError(f"{name} is empty")
    first = file_list(paths[:1])[1:-1]
    sniff = f"SELECT Delimiter FROM sniff_csv({first}, {_FIXED}, strict_mode = false)"
    options = f"delim = {literal(engine.run(sniff)[0][0])}, skip = 0, hive_partitioning = false"
    scan = f"FROM read_csv({file_list(paths)}, {_FIXED}, {options}, union_by_name = true)"
    text = stage(engine, scan, name)
    formats = {column: fit for column, (fit, share) in best_formats(text).items() if share == 1}
    cells = (
        formats[column.name].value(column.sql) if column.name in formats else column.sql
        for column in text.columns
    )
    return stage(engine, f"SELECT {', '.join(cells)} FROM ({text.sql})", name, text.names)
