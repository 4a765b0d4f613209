"""Choosing the library for a table's format, and reporting its errors."""

import re

from subtab_cli.errors import InputError, SubtabError, needing_extra
from subtab_cli.table.engine.errors import first_line
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.lakes.finding import Lake
from subtab_cli.table.sources.lakes.in_place import scan_in_place
from subtab_cli.table.table import Table


def read_lake(engine: Engine, lake: Lake, need: Need, seed: int) -> Table:
    if lake.format == "Iceberg":
        with needing_extra("iceberg", f"reading the Iceberg table {lake.name}"):
            from subtab_cli.table.sources.lakes.iceberg import read_iceberg as read
    else:
        with needing_extra("delta", f"reading the Delta Lake table {lake.name}"):
            from subtab_cli.table.sources.lakes.delta import read_delta as read
    try:
        found = read(engine, lake)
        if isinstance(found, Table):
            return found
        return scan_in_place(engine, found, lake.name, need, seed)
    except SubtabError:
        raise
    except Exception as error:  # the libraries' errors have no common base class
        reason = re.sub(r"\x1b\[[\d;]*m", "", first_line(error))
        raise InputError(f"cannot read the {lake.format} table {lake.name}: {reason}") from None
