"""Matching the columns of two tables, and giving each pair one type in which to compare them."""

from collections.abc import Iterator, Sequence

from subtab_cli.changes.renames import likely_renames, plain_name
from subtab_cli.changes.results import SchemaChange
from subtab_cli.errors import UsageError
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sources.casting.widening import widened
from subtab_cli.table.table import Table, derive

_MOMENTS = (Kind.DATE, Kind.TIMESTAMP)


def align(old: Table, new: Table) -> tuple[Table, Table, list[SchemaChange]]:
    """Both tables in the columns that they share, under the new names, and their differences."""
    pairs = _matches(old, new)
    if not pairs:
        raise UsageError(f"{old.name} and {new.name} have no column in common")
    pairs |= likely_renames(old, new, pairs)
    pairs = dict(sorted(pairs.items(), key=lambda pair: pair[1]))
    changes = list(_name_changes(old, new, pairs))
    olds, news = {}, {}
    for was, now in ((old.columns[i], new.columns[j]) for i, j in pairs.items()):
        type_, *cells = was.type, was.sql, now.sql
        if was.type != now.type:
            if _is_empty(old, was):
                type_, cells[0] = now.type, "NULL"
            elif _is_empty(new, now):
                cells[1] = "NULL"
            else:
                type_, *cells = _common(old, was, new, now)
                kind = "stored" if was.kind is now.kind else "retyped"
                changes.append(SchemaChange(kind, now.name, was.type, now.type))  # type: ignore[arg-type]
        # A column whose meaning the user settled keeps it.
        column = now if type_ == was.type == now.type else Column(now.name, type_)
        olds[column], news[column] = cells
    return derive(old, olds), derive(new, news), changes


def _matches(old: Table, new: Table) -> dict[int, int]:
    """The new position of each old column with the same name, but for case and punctuation."""
    pairs: dict[int, int] = {}
    for spell in (str, str.lower, plain_name):
        taken = set(pairs.values())
        free = {spell(name): at for at, name in enumerate(new.names) if at not in taken}
        for at, name in enumerate(map(spell, old.names)):
            if at not in pairs and name and name in free:
                pairs[at] = free.pop(name)
    return pairs


def _name_changes(old: Table, new: Table, pairs: dict[int, int]) -> Iterator[SchemaChange]:
    kept = set(pairs.values())
    for at, column in enumerate(new.columns):
        if at not in kept:
            yield SchemaChange("added", column.name, new=column.type)
    for at, column in enumerate(old.columns):
        if at not in pairs:
            yield SchemaChange("removed", column.name, old=column.type)
        elif (name := new.columns[pairs[at]].name) != column.name:
            yield SchemaChange("renamed", name, column.name, name)
    if list(pairs) != sorted(pairs):
        places = {at: place for place, at in enumerate(sorted(pairs))}
        _, furthest = max(enumerate(pairs), key=lambda each: abs(each[0] - places[each[1]]))
        yield SchemaChange("moved", new.columns[pairs[furthest]].name)


def _is_empty(table: Table, column: Column) -> bool:
    """Whether a column is text only because it has no value."""
    return column.type == "VARCHAR" and count_where(table, [column.missing]) == [table.size]


def _common(old: Table, was: Column, new: Table, now: Column) -> Sequence[str]:
    """A type in which no two values of either column become equal, then each one's SQL."""
    if type_ := widened([was.type, now.type]):
        return type_, was.sql, now.sql
    if was.kind.numeric and now.kind.numeric and _fits_double(old, was) and _fits_double(new, now):
        return "DOUBLE", was.number, now.number
    if was.kind in _MOMENTS and now.kind in _MOMENTS and "_NS" not in was.type + now.type:
        return "TIMESTAMP", was.sql, now.sql
    return "VARCHAR", _as_text(old, was), _as_text(new, now)


def _fits_double(table: Table, column: Column) -> bool:
    rounded = f"try_cast(({column.number})::VARCHAR AS {column.type}) IS DISTINCT FROM {column.sql}"
    return column.floating or count_where(table, [rounded]) == [0]


def _as_text(table: Table, column: Column) -> str:
    """SQL for a cell as text, in which each number or moment has just one spelling."""
    if column.type == "VARCHAR":
        column = table.sample.table.column(column.name)
    if not column.kind.ordered and column.kind is not Kind.BOOLEAN:
        return column.text
    text = f"({column.value})::VARCHAR"
    if column.kind is Kind.NUMBER:
        text = rf"regexp_replace({text}, '\.0+$|(\.\d*[1-9])0+$', '\1')"
    elif column.kind is Kind.TIMESTAMP:
        text = rf"regexp_replace({text}, '( 00:00:00)?(\+00)?$', '')"
    return f"if({column.invalid}, {column.text}, {text})"
