"""Turning text such as $1,200, 15% or 3.5 kg into numbers, without losing the unit or a digit."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from subtab_cli import notes
from subtab_cli.columns.name_hints import name_words
from subtab_cli.spelling import option
from subtab_cli.table.scans.counts import count_distinct, count_groups, count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import FORMATS, Format, spells_nothing
from subtab_cli.table.schema.money import CURRENCY, CURRENCY_SIGNS, POINT_CURRENCIES
from subtab_cli.table.sql import free_name, literal
from subtab_cli.table.table import Table, derive
from subtab_cli.words import listing, plural

_SPACE = "[ \u00a0\u202f]"
_DIGITS = rf"[0-9](?:[0-9.,'’]|{_SPACE}[0-9])*"
_WORD = r"[\pL°][\pL²³/]{0,11}\.?"
#: A number with a currency before it, or with a sign or a word after it. One letter that touches
#: the number is usually part of a code, as in seat 12A, unless it is g or m.
_QUANTITY = (
    rf"[-−(]?{CURRENCY}{_SPACE}?[-−(]?{_DIGITS}\)?"
    rf"|[-−+]?{_DIGITS}(?:{_SPACE}?(?:[%‰°gm]|{CURRENCY}|[\pL°]{_WORD})|{_SPACE}{_WORD})"
)
#: In a quantity, this matches the unit.
_UNIT = rf"[\pL°%‰{CURRENCY_SIGNS}][^0-9 \x{{a0}}\x{{202f}}()\-−]*"
#: These make an ordinal or a time of day.
_NO_UNITS = {"st", "nd", "rd", "th", "am", "pm"}
#: With more different words after its numbers, a column holds phrases or codes.
_MOST_UNITS = 8
#: A column that is left as text gets a note if this share of its cells are quantities.
_NOTED_SHARE = 0.8
#: For each decimal mark, the formats of whole numbers and of all numbers.
_FORMATS = {
    mark: [each for each in FORMATS if each.style == style and not each.usual]
    for mark, style in ((".", "point"), (",", "comma"))
}


def converted(
    table: Table, mark: str | None, bare: Collection[str], read: Sequence[Column]
) -> Table:
    """The table with numbers in each column that holds nothing but quantities.

    `mark` is the decimal mark, if it is known. The `bare` columns need no unit, since a repair
    may have removed it. `read` has the columns as they were read, which know their currencies.
    """
    texts = [column for column in table.columns if column.type == "VARCHAR"]
    sampled = count_where(table.sample.table, list(map(_has_unit, texts)))
    likely = {own for own, n in zip(texts, sampled, strict=True) if n or own.name in bare}
    amounts = {c.name: c.read_as for c in read if c.read_as and c.currency}
    # Parsing names its text many times, so a first step puts the digits in their own column.
    split: dict[Column, str] = {}
    parsed: dict[Column, str] = {}
    for column in table.columns:
        taken = [*table.names, *(each.name for each in split)]
        if (money := amounts.get(column.name)) and _holds_amounts(table, column, money):
            split[own := Column(_named(column.name, money.currency, taken), column.type)] = (
                column.sql
            )
            value = money.value(own.sql) if own.type == "VARCHAR" else own.sql
            parsed[Column(own.name, money.type)] = value
            continue
        found = _conversion(table, column, mark, taken) if column in likely else None
        if found is None:
            split[column] = parsed[column] = column.sql
            continue
        name, format_, units = found
        split[digits := Column(name, "VARCHAR")] = _digits(column)
        parsed[Column(name, format_.type)] = format_.value(digits.sql)
        if units is not None:
            split[units], parsed[units] = _unit(column), units.sql
    if tuple(parsed) == table.columns and not amounts:
        notes.note("no column holds only money, percentages or quantities, so none was converted")
        return table
    return derive(derive(table, split), parsed)


def _has_unit(column: Column) -> str:
    return f"regexp_full_match(trim({column.sql}), {literal(_QUANTITY)})"


def _unit(column: Column) -> str:
    return f"if({_has_unit(column)}, regexp_extract({column.sql}, {literal(_UNIT)}), NULL)"


def _digits(column: Column) -> str:
    """SQL for a cell without its unit and any plus sign."""
    bare = f"regexp_replace({column.sql}, {literal(f'{_SPACE}?{_UNIT}{_SPACE}?')}, '')"
    return f"regexp_replace(if({_has_unit(column)}, {bare}, {column.sql}), '^ *[+]', '')"


def _conversion(
    table: Table, column: Column, mark: str | None, taken: list[str]
) -> tuple[str, Format, Column | None] | None:
    """The new name and the format of a column's numbers, and a column for their units.

    That is needed only if there are several. A single unit goes in the name.
    """
    name, present = column.name, table.filter(f"NOT {spells_nothing(column.sql)}")
    if count_distinct(present, [_unit(column)]) > _MOST_UNITS:
        return None
    units = [unit for (unit,) in count_groups(present, [_unit(column)])]
    if not units or _NO_UNITS.intersection(unit.lower() for unit in units if unit):
        return None
    if mark is None and POINT_CURRENCIES.intersection(units):
        mark = "."
    if (format_ := _format(derive(present, {column: _digits(column)}), mark)) is None:
        return None
    unit, *others = units
    if others:
        beside = free_name(f"{name}_unit", taken)
        spelled = listing([each or "none" for each in units])
        notes.note(f'converted "{name}" to numbers, with their units ({spelled}) in "{beside}"')
        return name, format_, Column(beside, "VARCHAR")
    return _named(name, unit, taken), format_, None


def _named(name: str, unit: str | None, taken: list[str]) -> str:
    """The name of a converted column, which states its unit."""
    stated = unit is None or unit.lower() in name_words(name) or f"({unit})" in name
    new = name if stated else free_name(f"{name} ({unit})", taken)
    notes.note(f'converted "{name}" to numbers' + ("" if stated else f', named "{new}"'))
    return new


def _holds_amounts(table: Table, column: Column, money: Format) -> bool:
    """Whether a column that was read as money is numbers, or text that is all in that format."""
    if column.type != "VARCHAR":
        return True
    return not count_where(table, [replace(column, format=money).invalid])[0]


def _format(present: Table, mark: str | None) -> Format | None:
    """The one way to read a table's only column exactly. If there is none, a note says why."""
    (column,) = present.columns
    formats = [each for own in _FORMATS if mark in (own, None) for each in _FORMATS[own]]
    values = [each.value(column.sql) for each in formats]
    counts = count_where(present, [f"{value} IS NOT NULL" for value in values])
    fitting = [at for at, count in enumerate(counts) if count == present.size]
    kept = f'kept "{column.name}" as text'
    if not fitting:
        if max(counts) >= _NOTED_SHARE * present.size:
            lost = plural(present.size - max(counts), "cell")
            notes.note(f"{kept}: converting it would lose {lost}")
        return None
    differing = [f"{values[fitting[0]]} <> {values[at]}" for at in fitting[1:]]
    if any(count_where(present, differing)):
        notes.note(f"{kept}: its decimal mark may be a point or a comma; give {option('decimal')}")
        return None
    return formats[fitting[0]]
