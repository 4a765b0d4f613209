"""Describing what happened to the changed cells of a column, and choosing examples of them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from subtab_cli.changes.effects import factor_words, offset_words
from subtab_cli.changes.results import ChangedCell
from subtab_cli.changes.sides import Sides
from subtab_cli.table.scans.counts import count_where
from subtab_cli.table.scans.fetch import least, select_rows
from subtab_cli.table.scans.pairing import Differences
from subtab_cli.table.scans.stacking import some_values
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import literal
from subtab_cli.words import plural

#: The changed cells that suggest what happened. Each suggestion is then counted on all of them.
_LOOKED_AT = 50
#: A factor or an offset fits a cell if it leaves under this share of the cell's change.
_ROUNDING = 0.01
#: A factor or an offset is stated to this many digits.
_DIGITS = 4


def describe_edits(sides: Sides, found: Differences, at: int, count: int) -> str:
    """What happened to most of a column's `count` changed cells, as words after its name."""
    edits = dict(_suggestions(sides, found, at))
    counts = count_where(found.table.filter(found.changed(at)), list(edits.values()))
    words, most = max(zip(edits, counts, strict=True), key=lambda pair: pair[1])
    rows = plural(count, "row")
    if most == count:
        return f"{words} in {rows}"
    return f"changed in {rows}" + (f" ({words} in {most:,})" if 2 * most >= count > 2 else "")


def _suggestions(sides: Sides, found: Differences, at: int) -> Iterator[tuple[str, str]]:
    """Words for a kind of edit, each with SQL for the cells that had it, the plainest first."""
    old, new = found.old(at), found.columns[at]
    yield "became missing", new.missing
    yield "got a value", old.missing
    if new.format:
        yield "became invalid", f"{new.invalid} AND NOT {old.invalid}"
        yield "is only written differently", f"{old.value} = {new.value}"
    elif new.kind is Kind.TEXT:
        a, b = (rf"regexp_replace({each.text}, '\s', '', 'g')" for each in (old, new))
        yield "changed only in spaces", f"{a} = {b}"
        yield "changed only in letter case", f"lower({old.text}) = lower({new.text})"
    if sides.hidden(at):
        return
    spell = str if new.kind.ordered or new.kind is Kind.BOOLEAN else literal
    numbers = [old.number, new.number] if new.kind.ordered else []
    looked = some_values(
        found.table.filter(found.changed(at)), [old.text, new.text, *numbers], _LOOKED_AT
    )
    (was, now), repeats = Counter(line[:2] for line in looked).most_common(1)[0]
    if was is not None and now is not None and (repeats > 1 or len(looked) == 1):
        a, b = (sides.shown(at, text, spell) for text in (was, now))
        yield (
            f"went from {a} to {b}",
            f"{old.text} = {literal(was)} AND {new.text} = {literal(now)}",
        )
    if (now := Counter(line[1] for line in looked).most_common(1)[0][0]) is not None:
        b = sides.shown(at, now, spell)
        yield f"became {b}", f"{new.text} = {literal(now)}"
    pairs = [line[2:] for line in looked if numbers and None not in line[2:]]
    if pairs := [(a, b) for a, b in pairs if math.isfinite(b - a) and a != b]:
        room = f"{_ROUNDING} * abs({new.number} - {old.number})"
        offset = median(b - a for a, b in pairs)
        fits = f"abs({new.number} - {old.number} - {literal(offset)}) <= {room}"
        yield f"is {offset_words(new, offset, _DIGITS)}", fits
        if new.kind.numeric and (factors := [b / a for a, b in pairs if a]):
            fits = f"abs({new.number} - {old.number} * {literal(median(factors))}) <= {room}"
            yield f"is {factor_words(median(factors), _DIGITS)}", fits


def example(sides: Sides, found: Differences, key: Sequence[int], at: int) -> ChangedCell:
    """The changed cell of a column that moved furthest, or else its first one."""
    old, new = found.old(at), found.columns[at]
    order = [f"-abs({new.number} - {old.number})"] if new.kind.ordered else []
    rows = least(found.table.filter(found.changed(at)), order, 1)
    texts = [*(found.columns[own].text for own in key), old.text, new.text]
    ((number, *cells),) = select_rows(found.table, rows, [found.new_row.sql, *texts]).values()
    *keys, was, now = (
        None if cell is None else sides.shown(own, cell)
        for own, cell in zip([*key, at, at], cells, strict=True)
    )
    return ChangedCell(tuple(keys), number, new.name, was, now)
