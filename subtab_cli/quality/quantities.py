"""Turning text such as $1,200, 15% or 3.5 kg into numbers, without losing the unit or a digit."""

from collections.abc import Collection
from dataclasses import dataclass

from subtab_cli import notes
from subtab_cli.columns.name_hints import name_words
from subtab_cli.spelling import option
from subtab_cli.table.scans.counts import count_distinct, count_groups, count_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import FORMATS, Format, spells_nothing
from subtab_cli.table.sql import free_name, literal
from subtab_cli.table.table import Table, derive
from subtab_cli.words import listing, plural

_CURRENCY = r"(?:[A-Z]{1,2}\$|[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR)"
_SPACE = "[ \u00a0\u202f]"
_DIGITS = rf"[0-9](?:[0-9.,'’]|{_SPACE}[0-9])*"
_WORD = r"[\pL°][\pL²³/]{0,11}\.?"
#: A number with a currency before it, or with a sign or a word after it. One letter that touches
#: the number is usually part of a code, as in seat 12A, unless it is g or m.
_QUANTITY = (
    rf"[-−(]?{_CURRENCY}{_SPACE}?[-−(]?{_DIGITS}\)?"
    rf"|[-−+]?{_DIGITS}(?:{_SPACE}?(?:[%‰°gm]|{_CURRENCY}|[\pL°]{_WORD})|{_SPACE}{_WORD})"
)
#: In a quantity, this matches the unit.
_UNIT = r"[\pL°%‰$€£¥₹₩₽₺][^0-9 \x{a0}\x{202f}()\-−]*"
#: These make an ordinal or a time of day.
_NO_UNITS = {"st", "nd", "rd", "th", "am", "pm"}
#: With more different words after its numbers, a column holds phrases or codes.
_MOST_UNITS = 8
#: A column that is left as text gets a note if this share of its cells are quantities.
_NOTED_SHARE = 0.8
#: Amounts in these currencies are written with a decimal point, so $1,250 is not ambiguous.
_POINT_CURRENCIES = {"$", "£", "¥", "₹", "USD", "GBP", "US$"}
#: For each decimal mark, the formats of whole numbers and of all numbers.
_FORMATS = {
    mark: [each for each in FORMATS if each.style == style and not each.usual]
    for mark, style in ((".", "point"), (",", "comma"))
}


@dataclass(frozen=True)
class _QuantityParts:
    """SQL for the parts of a text column's cells."""

    column: Column

    @property
    def present(self) -> str:
        return f"NOT {spells_nothing(self.column.sql)}"

    @property
    def has_unit(self) -> str:
        return f"regexp_full_match(trim({self.column.sql}), {literal(_QUANTITY)})"

    @property
    def unit(self) -> str:
        return f"if({self.has_unit}, regexp_extract({self.column.sql}, {literal(_UNIT)}), NULL)"

    @property
    def number(self) -> str:
        bare = f"regexp_replace({self.column.sql}, {literal(f'{_SPACE}?{_UNIT}{_SPACE}?')}, '')"
        return f"regexp_replace(if({self.has_unit}, {bare}, {self.column.sql}), '^ *[+]', '')"


def converted(table: Table, mark: str | None, bare: Collection[str]) -> Table:
    """The table with numbers in each column that holds nothing but quantities.

    `mark` is the decimal mark, if it is known. The `bare` columns need no unit, since a repair
    may have removed it.
    """
    texts = [_QuantityParts(column) for column in table.columns if column.type == "VARCHAR"]
    sampled = count_where(table.sample.table, [each.has_unit for each in texts])
    likely = {
        each.column for each, n in zip(texts, sampled, strict=True) if n or each.column.name in bare
    }
    cells: dict[Column, str] = {}
    for column in table.columns:
        taken = [*table.names, *(each.name for each in cells)]
        new = _conversion(table, _QuantityParts(column), mark, taken) if column in likely else None
        cells |= new or {column: column.sql}
    if tuple(cells) == table.columns:
        notes.note("no column holds only money, percentages or quantities, so none was converted")
        return table
    return derive(table, cells)


def _conversion(
    table: Table, parts: _QuantityParts, mark: str | None, taken: list[str]
) -> dict[Column, str] | None:
    """The columns that replace one of text. One unit goes in the name, and several in a column."""
    name, present = parts.column.name, table.filter(parts.present)
    if count_distinct(present, [parts.unit]) > _MOST_UNITS:
        return None
    units = [unit for (unit,) in count_groups(present, [parts.unit])]
    if not units or _NO_UNITS.intersection(unit.lower() for unit in units if unit):
        return None
    if mark is None and _POINT_CURRENCIES.intersection(units):
        mark = "."
    if (format_ := _format(present, parts, mark)) is None:
        return None
    number, (unit, *others) = format_.value(parts.number), units
    if others:
        beside = free_name(f"{name}_unit", taken)
        spelled = listing([each or "none" for each in units])
        notes.note(f'converted "{name}" to numbers, with their units ({spelled}) in "{beside}"')
        return {Column(name, format_.type): number, Column(beside, "VARCHAR"): parts.unit}
    stated = unit is None or unit.lower() in name_words(name) or f"({unit})" in name
    new = name if stated else free_name(f"{name} ({unit})", taken)
    notes.note(f'converted "{name}" to numbers' + ("" if stated else f', named "{new}"'))
    return {Column(new, format_.type): number}


def _format(present: Table, parts: _QuantityParts, mark: str | None) -> Format | None:
    """The one way to read all the numbers exactly. If there is none, a note says why."""
    formats = [each for own in _FORMATS if mark in (own, None) for each in _FORMATS[own]]
    values = [each.value(parts.number) for each in formats]
    counts = count_where(present, [f"{value} IS NOT NULL" for value in values])
    fitting = [at for at, count in enumerate(counts) if count == present.size]
    kept = f'kept "{parts.column.name}" as text'
    if not fitting:
        if max(counts) >= _NOTED_SHARE * present.size:
            notes.note(
                f"{kept}: converting it would lose {plural(present.size - max(counts), 'cell')}"
            )
        return None
    differing = [f"{values[fitting[0]]} <> {values[at]}" for at in fitting[1:]]
    if any(count_where(present, differing)):
        notes.note(f"{kept}: its decimal mark may be a point or a comma; give {option('decimal')}")
        return None
    return formats[fitting[0]]
