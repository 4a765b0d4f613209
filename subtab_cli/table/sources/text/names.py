"""The names of columns, where the header has several rows or another width than the table."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, takewhile, zip_longest

from subtab_cli.table.sources.text.shapes import (
    Row,
    are_labels,
    are_types,
    is_all_text,
    is_year,
    shape,
    value_columns,
)

# These limits were chosen by experiment.
_MAX_HEADER_ROWS = 4
_MAX_UNIT_LENGTH = 15
#: A shorter name may be part of a cell by chance.
_MIN_ECHO_LENGTH = 3

#: A header that starts with such a name has named the rows' labels, even if it is one name short.
_KEY_NAME = re.compile(r"(.*[ _])?(id|key|no|nr|index|name|date|time|timestamp)|#", re.IGNORECASE)
_BRACKETED = re.compile(r"[\[(].*[\])]|-*")
_UNIT = re.compile(
    r"[\[(].+[\])]|[%‰$€£¥°].*|(?:[nuµμmcdhkMG]?(?:m|g|s|l|L|Pa|bar|Wh?|V|A|Hz|J|N|mol|B)"
    r"|h|hrs?|min|sec|K|t|ft|in|mi|lbs?|oz|pct|ppm|rpm|mph|kcal|deg ?[CF]?|USD|EUR|GBP|CHF|pcs"
    r"|seconds|minutes|hours|days|years)"
    r"[23²³]?(?:[/ ].+)?"
)


def header_rows(rows: Sequence[Row], sure: bool) -> int:
    """How many of the first `rows` belong to the header, which the first one starts.

    If it is `sure` where the header is, only units and the names that it lacks may follow.
    """
    top = rows[0]
    if all(top) and not all(shape(cell) == "text" or is_year(cell) for cell in top):
        return 1
    block = list(takewhile(lambda row: _has_no_values(row, top), rows[1 : _MAX_HEADER_ROWS + 1]))
    data = list(filter(any, rows[1 + len(block) :]))
    values = value_columns(data)
    for count, row in enumerate(block[: _MAX_HEADER_ROWS - 1], 1):
        labels = [row[at] for at in values if at < len(row) and row[at]]
        if count > 1 and _names_index(row):
            return count + 1
        # Years under the names of groups are names too, unless the rows below hold years.
        words = [cell for cell in labels if not is_year(cell) or any(map(is_year, data[0][1:]))]
        more = (
            bool(labels)
            and all(shape(cell) == "text" for cell in words)
            and (
                is_units(row, data)
                or (not sure and are_types(row))
                or (_lacks_names(top, row, labels) and _is_complete(joined(rows[: count + 1])))
                or (
                    not sure
                    and len(labels) == len(values)
                    and not _is_like(row, top, data)
                    and _describes(row, labels, top, block[count:])
                )
            )
        )
        if not more:
            return count + (count == 1 and not values and _is_above_text(top, row, rows[2:]))
    return 1 + len(block[: _MAX_HEADER_ROWS - 1])


def _is_like(row: Row, top: Row, data: Sequence[Row]) -> bool:
    """Whether a row with words above the numbers of the `data` is a row of data all the same.

    It is if its other cells are written like those below, and its words are not plainly names.
    """
    values = value_columns(data)
    texts = [at for at, cell in enumerate(row) if cell and at not in values]
    is_alike = bool(texts) and all(
        any(_pattern(row[at]) == _pattern(other[at]) for other in data if at < len(other))
        for at in texts
    )
    are_titles = len(values) > 2 and all(cell[:1].isupper() for cell in row)
    are_names = are_titles or "date" in values.values() or _echoes(row, top)
    return is_alike and not are_names


def _pattern(cell: str) -> list[str]:
    """The kinds of a cell's characters, such as capitals and digits, in their order."""
    return [kind for kind, _ in groupby(cell, unicodedata.category)]


def _lacks_names(top: Row, row: Row, labels: Sequence[str]) -> bool:
    """Whether `top` lacks names. A last one counts only if a `row` has several `labels` for it."""
    has_last = len(row) == len(top) and bool(row[-1]) and len(labels) > 1 and are_labels(labels)
    return not _is_complete(top) or (not top[-1] and has_last)


def _is_above_text(top: Row, row: Row, data: Sequence[Row]) -> bool:
    """Whether a `row` holds the names that `top` lacks, in a table with no numbers or dates.

    A name does not come again in its column. That tells something only where all other cells do,
    where the row has the same names for several groups, or where it has no first cell, unlike all
    the rows below.
    """
    columns = list(zip(*filter(any, data), strict=False))
    if all(top[1:]) or not len(top) == len(row) == len(columns):
        return False
    repeats = any(min(Counter(cells).values()) > 1 < len(set(cells)) for cells in columns)
    is_merged = bool(top[0]) and not row[0] and all(columns[0])
    is_shown = is_merged or (not all(top[1:-1]) and (repeats or names_groups(top, row)))
    # A group's first column has a name below the group's, as do its others.
    is_grouped = all(row[at - 1] and row[at] for at in range(1, len(top)) if not top[at])
    is_named = is_grouped and _is_complete(joined([top, row]))
    is_new = all(name not in own for name, own in zip(row, columns, strict=True) if name)
    return is_shown and is_named and is_new and all(map(any, columns))


def names_from(header: Sequence[Row]) -> list[str]:
    """The first row of a header if it names each column, and else all its rows joined."""
    index = header[-1] if len(header) > 2 and _names_index(header[-1]) else []
    levels = header[:-1] if index else header
    names, below = list(levels[0]), levels[-1]
    if _lacks_names(names, below, list(filter(None, below[-2:]))):
        names = joined(levels)
    if not any(names[:1]) and len(levels) > 1:
        names[0] = levels[-1][0]
    return [own or name for own, name in zip_longest(index, names, fillvalue="")]


def names_groups(row: Row, below: Row) -> bool:
    """Whether a row holds the names of groups, without which those `below` it would repeat."""
    return len(row) > 2 and not _is_complete(below) and _is_complete(joined([row, below]))


def joined(header: Sequence[Row]) -> list[str]:
    """Each column's names from top to bottom. That of a group stands over its first column only.

    >>> joined([["Shop", "2023", "", "2024", ""], ["", "Units", "Sales", "Units", "Sales"]])
    ['Shop', '2023 Units', '2023 Sales', '2024 Units', '2024 Sales']
    """
    names, groups = [], [""] * len(header)
    for *upper, last in zip_longest(*header, fillvalue=""):
        start = next((at for at, name in enumerate(upper) if name), len(upper)) if last else 0
        own = [*groups[:start], *upper[start:]]
        groups = own if last else [""] * len(header)
        names.append(" ".join(dict.fromkeys(filter(None, [*own, last]))))
    return names


def _is_complete(names: Row) -> bool:
    """Whether the names differ, and none is missing but that of an index or after a last comma."""
    inner = [*names[1:-1], *filter(None, names[-1:] if names[1:] else ())]
    return all(inner) and len({*names[:1], *inner}) == len(inner) + 1


def _has_no_values(row: Row, top: Row) -> bool:
    """Whether a row may hold names. Years may be names, below the names of groups."""
    kept = row if _is_complete(top) else [cell for cell in row if not is_year(cell)]
    has_cells = any(row) and not is_horizontal_rule(row)
    return has_cells and all(shape(cell) in ("text", None) for cell in kept)


def _names_index(row: Row) -> bool:
    """Whether only a row's first cells are filled, as pandas names the index under its levels."""
    filled = len(list(takewhile(bool, row)))
    return 0 < 2 * filled <= len(row) and not any(row[filled:])


def _describes(row: Row, labels: Sequence[str], top: Row, following: Sequence[Row]) -> bool:
    """Whether a row's `labels`, which stand over numbers, are more names and not bad cells."""
    if any(map(_names_index, following[:1])):
        return True
    return are_labels(labels) and (len(labels) > 1 or (_echoes(row, top) and " " in labels[0]))


def _echoes(row: Row, top: Row) -> bool:
    """Whether a row's cell holds the name above it, or is a part of that name."""
    pairs = zip(map(str.lower, top), map(str.lower, row), strict=False)
    by_length = (sorted(pair, key=len) for pair in pairs)
    return any(len(short) >= _MIN_ECHO_LENGTH and short in long for short, long in by_length)


def is_horizontal_rule(row: Row) -> bool:
    """Whether a row holds only runs of dashes or equals signs, and so no marks of missing cells."""
    return all(re.fullmatch(r"(:?-+:?|=+)?", cell) for cell in row) and any(c[2:] for c in row)


def is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the header holds units of measurement."""
    columns = value_columns(below)
    units = [cell for at, cell in enumerate(row) if at in columns and cell]
    others = [cell for at, cell in enumerate(row) if at not in columns]
    if not is_all_text(units) or max(map(len, units)) > _MAX_UNIT_LENGTH:
        return False
    # Other words, such as "unknown" or "?", are more likely bad cells in a row of data.
    known = any(map(_UNIT.fullmatch, units)) or (len(row) > 1 and set(units) == {"-"})
    return known and all(map(_BRACKETED.fullmatch, others))


def has_row_labels(names: Row, below: Sequence[Row], width: int, is_quoted: bool) -> bool:
    """Whether each row starts with a distinct label that has no name in the header, as R writes."""
    if len(below) < 2 or any(len(row) < width for row in below):
        return False
    if not is_quoted and _KEY_NAME.fullmatch(names[0]):
        return False
    return len({row[0] for row in below if len(row) == len(names) + 1 and row[-1]}) == len(below)


def resized(names: list[str], below: Sequence[list[str]], width: int) -> list[str]:
    """The header with empty names added or removed, if the rows below agree on another width."""
    named = len(names)
    if below and all(len(row) == width for row in below) and not any(names[width:]):
        names = names[:width]
    if len(below) == 1 and not any(below[0][named:]):
        return [*names, *[""] * (len(below[0]) - len(names))]
    if len(below) < 2 or any(len(row) < width for row in below):
        return names
    return [*names, *[""] * (width - len(names))]
