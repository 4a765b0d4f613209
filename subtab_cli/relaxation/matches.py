"""All answers to a relaxed query, as a table on disk."""

from dataclasses import replace

from subtab_cli.hierarchy.domains import DISTANCE_DECIMALS
from subtab_cli.relaxation.results import Relaxation
from subtab_cli.table.sql import ROW, free_name, numbered
from subtab_cli.table.storage.staging import collect
from subtab_cli.table.table import Table


def all_matches(table: Table, result: Relaxation) -> Table:
    """Each answer's `row`, `error` and cells, best first. `table` is the one that was searched."""
    ranking = result.answers.ranking
    order = [ranking.distance, ranking.unmet, ROW]
    error = f"round(({ranking.distance})::DOUBLE, {DISTANCE_DECIMALS})"
    cells = numbered([*order, error, *(column.sql for column in table.columns)])
    names = [free_name(name, table.names) for name in ("#distance", "#unmet", "row", "error")]
    # Nearest rows are the best few of all candidates, so each part gives only its own best.
    best = f" ORDER BY 1, 2, 3 LIMIT {result.count}" if result.nearest else ""
    candidates = replace(table, conditions=ranking.conditions)
    ranked = collect(candidates, f"SELECT {cells} FROM t{best}", [*names, *table.names], len(order))
    return ranked.filter(f"{ROW} <= {result.count}").select(range(2, len(ranked.columns)))
