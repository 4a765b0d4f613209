"""Rounding and formatting a column's exact cells for display."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from subtab_cli.table.schema.column import Column, Kind

MISSING = "∅"
_LEVELS = " ▁▂▃▄▅▆▇█"

#: The significant digits of a column's typical number, and the most decimals of any.
_DIGITS = 4
_MOST_DECIMALS = 6
#: DECIMAL cells up to this length, such as sums of money, are shown exactly.
_LONGEST_EXACT = 16
#: From this size, numbers need no decimals. Below `_SMALL`, they would lose too much without.
_LARGE, _SMALL = 1e4, 100
#: Outside these sizes, numbers are shown in scientific notation.
_TINY, _HUGE = 1e-4, 1e15
#: The typical size is the median, but at least the maximum divided by this, to limit the width.
_TYPICAL_RATIO = 5
#: The digits of the longest number for which thousands are separated. Longer ones are usually IDs.
_GROUPED_DIGITS = range(5, 16)
#: After four digits, a point cannot be a thousands separator.
_PLAIN_NUMBER = re.compile(r"-?[1-9][0-9]{3,}(\.[0-9]+)?")
#: In DuckDB's text for a nested value: a quoted text or key, a bracket or comma, or the rest.
_NESTED_TOKEN = re.compile(r"'(?:[^'\\]|\\.)*':?|[][{}(),]|[^][{}(),']+", re.DOTALL)
#: No cell on a screen is wider, so the rest of a longer item is not put together.
_LONGEST_ITEM = 1000
_TYPE_NAMES = {
    Kind.BOOLEAN: "bool",
    Kind.INTEGER: "int",
    Kind.NUMBER: "num",
    Kind.TIMESTAMP: "datetime",
}


def type_name(column: Column) -> str:
    name = _TYPE_NAMES.get(column.kind, column.kind.value)
    return f"{name} {column.currency}" if column.currency else name


def readable(
    column: Column, cells: Sequence[str | None], grouped: bool | None = None
) -> list[str | None]:
    """The cells for display. Numbers get the same decimals, and text is unchanged.

    Times drop trailing parts that are zero in every cell, and fractions of a second unless those
    are needed to tell two cells apart. `grouped` says whether to separate thousands; by default
    that is judged from the cells.
    """
    present = [cell for cell in cells if cell is not None]
    if column.kind is Kind.NESTED:
        return [cell and _brief(cell) for cell in cells]
    if column.format and grouped and not any("," in cell for cell in present):
        # Numbers that are stored as text stay as they were typed, but for their separators.
        return [f"{Decimal(c):,}" if c and _PLAIN_NUMBER.fullmatch(c) else c for c in cells]
    if column.format or not present:
        return list(cells)
    longest = max(map(len, present))
    if grouped is None:
        grouped = column.kind.numeric and _grouped([abs(float(cell)) for cell in present])
    if column.kind is Kind.NUMBER and (column.floating or longest > _LONGEST_EXACT):
        present = _numbers([float(cell) for cell in present], grouped)
    elif column.kind.numeric and grouped:
        present = [f"{Decimal(cell):,}" for cell in present]
    elif column.kind in (Kind.TIMESTAMP, Kind.TIME):
        present = _moments(present)
    shown = iter(present)
    return [None if cell is None else next(shown) for cell in cells]


def _brief(cell: str) -> str:
    """A list, map or struct as its length and then its items, so that a cut keeps the length.

    Fields that are NULL are left out, since records of several shapes share one struct type.

    >>> _brief("[bug, 'a, b']"), _brief("[]"), _brief("[{'id': 1, 'tags': [x, y]}]")
    ("[2] bug, 'a, b'", '[0]', '[1] {id: 1, tags: [x, y]}')
    >>> _brief("{'react': NULL, 'vue': 3.4}")
    '{1} vue: 3.4'
    """
    if cell[0] + cell[-1] not in ("[]", "{}"):
        return cell
    items, depth = [""], 0
    for token in _NESTED_TOKEN.findall(cell, 1, len(cell) - 1):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if token == "," and not depth:
            items.append("")
        elif len(items[-1]) < _LONGEST_ITEM:
            items[-1] += token[1:-2] + ":" if token.endswith("':") else token
    kept = [item.strip() for item in items if item and not item.endswith((": NULL", "=NULL"))]
    return f"{cell[0]}{len(kept)}{cell[-1]} {', '.join(kept)}".rstrip()


def _grouped(sizes: Sequence[float]) -> bool:
    """Whether to separate thousands. Not if all are equally long, as years and ZIP codes are.

    >>> _grouped([950, 12000]), _grouped([10001, 94110]), _grouped([12, 2013])
    (True, False, False)
    """
    lengths = {len(str(int(size))) for size in sizes if 0 < size < math.inf}
    return len(lengths) > 1 and max(lengths) in _GROUPED_DIGITS


def _numbers(numbers: list[float], grouped: bool = False) -> list[str]:
    """
    >>> _numbers([1.5, 20.25, 3.0]), _numbers([1234.567, 0.001]), _numbers([0.123456, 1e-9])
    (['1.50', '20.25', '3.00'], ['1234.57', '0.001'], ['0.1235', '1e-09'])
    """
    sizes = sorted(abs(number) for number in numbers if number and math.isfinite(number))
    typical = max(sizes[len(sizes) // 2], sizes[-1] / _TYPICAL_RATIO) if sizes else 1
    most = max(2 if typical < _LARGE else 0, _DIGITS - 1 - math.floor(math.log10(typical)))
    if sizes and (spread := sizes[-1] - sizes[0]):  # close values need more decimals
        most = max(most, 1 - math.floor(math.log10(spread)))
    most = min(most, _MOST_DECIMALS)
    decimals = next((d for d in range(most) if all(round(x, d) == x for x in sizes)), most)
    comma = "," if grouped else ""

    def spell(number: float) -> str:
        # Beside large numbers, 8.6 must not become 9, nor 0.004 become 0.00.
        lost = not round(number, decimals) or (not decimals and abs(number) < _SMALL)
        if abs(number) >= _HUGE or (number and (typical < _TINY or lost)):
            return f"{number:.3g}"
        return f"{number:{comma}.{decimals}f}"

    return list(map(spell, numbers))


def _moments(cells: list[str]) -> list[str]:
    """
    >>> _moments(["2013-01-01 05:00:00", "2013-01-01 06:30:00"]), _moments(["2013-01-01 00:00:00"])
    (['2013-01-01 05:00', '2013-01-01 06:30'], ['2013-01-01'])
    """
    zone = "Z" if all(cell.endswith("+00") for cell in cells) else ""
    bare = [cell.removesuffix("+00") for cell in cells] if zone else cells
    seconds = [re.sub(r"(?<=:\d\d)\.\d+", "", cell) for cell in bare]
    if seconds != bare and len(set(seconds)) == len(set(bare)) > 1:
        return [cell + zone for cell in seconds]
    for zero in [":00"] if zone else [" 00:00:00", ":00"]:
        if all(cell.endswith(zero) for cell in bare):
            return [cell.removesuffix(zero) + zone for cell in bare]
    return [cell + zone for cell in bare]


def sparkline(counts: Sequence[float]) -> str:
    """One bar for each count. Only a count of zero is blank.

    >>> sparkline([1000, 500, 0, 1])
    '█▄ ▁'
    """
    top = max(counts, default=0) or 1
    return "".join(_LEVELS[math.ceil(8 * count / top)] for count in counts)
