"""Which columns of a very wide table a preview examines, since each costs some milliseconds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from subtab_cli.options.reading import Reading
from subtab_cli.table.table import Table

#: Examining so many columns takes about as long as five previews of a narrow table.
MOST_EXAMINED = 1000
#: People put what a row is about in the first columns, and its outcome in the last ones.
_FIRST, _LAST = 100, 50
#: From so many names that differ only in their digits, the columns are taken to be alike.
_FAMILY = 10
#: Multiples of the golden ratio fall evenly between whole numbers, however many are taken.
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Glance(Reading, total=False):
    """Reading options that allow a table to hold only some of its columns."""

    #: The names of those that it must hold. Without this key, it holds all.
    needed: Sequence[str]


def examined_names(names: Sequence[str], reading: Reading) -> list[str]:
    """The columns at both ends, those with names of their own, and an even spread of the others."""
    needed = cast(Glance, reading).get("needed")
    if needed is None or len(names) <= MOST_EXAMINED:
        return list(names)
    wanted = set(map(str.lower, needed))
    stems = [re.sub(r"\d+", "", name) for name in names]
    family = Counter(stems)

    def priority(at: int) -> tuple[bool, int, float]:
        is_sure = names[at].lower() in wanted or not _FIRST <= at < len(names) - _LAST
        return not is_sure, min(family[stems[at]], _FAMILY), at * _GOLDEN_RATIO % 1

    return [names[at] for at in sorted(sorted(range(len(names)), key=priority)[:MOST_EXAMINED])]


def with_unexamined(table: Table, names: Sequence[str], examined: Sequence[str]) -> Table:
    """Record which of a source's `names` are not among the `examined` ones that a table holds."""
    held = set(examined)
    return replace(table, unexamined=tuple(name for name in names if name not in held))


def examined_only(table: Table, reading: Reading) -> Table:
    """The table in its examined columns, unless its reader has left out the others already."""
    if len(examined := examined_names(table.names, reading)) == len(table.columns):
        return table
    held = set(examined)
    narrowed = table.with_columns([column for column in table.columns if column.name in held])
    return with_unexamined(narrowed, [*table.names, *table.unexamined], examined)
