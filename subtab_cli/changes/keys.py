"""Finding columns that identify the same row in both tables."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np

from subtab_cli.arrays import Flags
from subtab_cli.changes.results import KeyFaults
from subtab_cli.changes.sides import Sides
from subtab_cli.columns.name_hints import names_identifier
from subtab_cli.table.scans.duplicates import count_repeated_keys
from subtab_cli.table.scans.pairing import comparable, count_keyless, has_distinct_hashes
from subtab_cli.table.scans.stacking import agreement
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Table

#: A key that is found may be repeated or missing in this share of the rows, as dirty data has it.
_MOST_FAULTS = 0.01
#: A key has up to this many columns, out of so many of the first, where tables keep their keys.
_LONGEST_KEY, _FIRST_COLUMNS = 4, 8
#: The keys that are tried. Each takes a scan.
_MOST_TRIED = 4
#: At least this share of the smaller table's keys must be in the other table.
_LEAST_OVERLAP = 0.5
#: Paired rows must agree in this share of the cells in which unrelated rows differ. Otherwise the
#: column merely numbers the rows of each table. From `_SURE`, no better key is sought.
_LEAST_AGREEMENT, _SURE = 0.25, 0.9


def key_faults(table: Table, key: Sequence[int]) -> KeyFaults:
    columns = [table.columns[at] for at in key]
    missing = count_keyless(table, columns)
    if has_distinct_hashes(table, columns):
        return KeyFaults(0, missing)
    repeated = count_repeated_keys(table, list(map(comparable, columns)))
    return KeyFaults(repeated - max(missing - 1, 0), missing)


def find_key(sides: Sides) -> tuple[tuple[int, ...], KeyFaults, KeyFaults] | None:
    """The positions of the key that best pairs the rows, with its faults on each side."""
    from_old = sides.old.size <= sides.new.size
    rows = sides.sample.rows[sides.second != from_old]
    scored = []
    for key in islice(_candidates(sides), _MOST_TRIED):
        overlap, agreed = agreement(sides.sample, rows, sides.new if from_old else sides.old, key)
        if overlap >= _LEAST_OVERLAP and agreed >= _LEAST_AGREEMENT:
            scored.append((overlap * agreed, key))
            if agreed >= _SURE:
                break
    for _, key in sorted(scored, key=lambda pair: -pair[0]):
        old, new = key_faults(sides.old, key), key_faults(sides.new, key)
        shares = (
            (f.repeated + f.missing) / t.size for f, t in ((old, sides.old), (new, sides.new))
        )
        if max(shares) <= _MOST_FAULTS:
            return key, old, new
    return None


def _candidates(sides: Sides) -> Iterator[tuple[int, ...]]:
    """The least sets of columns that are unique in each side's sample, the likeliest first."""
    columns = sides.new.columns
    usable = [
        at
        for at, cells in enumerate(sides.cells)
        if cells.column.kind not in (Kind.NUMBER, Kind.NESTED)
        and len(cells.values) > 1
        and (cells.codes < 0).mean() <= _MOST_FAULTS
    ]
    usable.sort(key=lambda at: not names_identifier(columns[at].name))
    found: list[set[int]] = []
    for length in range(1, min(_LONGEST_KEY, len(columns) - 1) + 1):
        for key in combinations(usable if length == 1 else usable[:_FIRST_COLUMNS], length):
            if not any(each <= {*key} for each in found) and all(
                _is_unique(sides, key, rows) for rows in (~sides.second, sides.second)
            ):
                found.append({*key})
                yield tuple(sorted(key))


def _is_unique(sides: Sides, key: Sequence[int], rows: Flags) -> bool:
    combined = np.zeros(rows.sum(), np.int64)
    for cells in (sides.cells[at] for at in key):
        # An overflow can only merge combinations, and the key is confirmed by value later.
        combined = combined * (len(cells.values) + 2) + cells.codes[rows]
    combined.sort()
    # Repeats are rarer in a sample than in its table, by the share of the rows that it holds.
    allowed = _MOST_FAULTS * len(combined) * len(sides.second) / sides.sample.total
    return bool((combined[1:] == combined[:-1]).sum() <= allowed)
