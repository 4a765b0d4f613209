"""Which special formats are worth trying on a column that the usual ones do not fit."""

from collections import Counter
from collections.abc import Sequence

from subtab_cli.table.engine.relation import Relation
from subtab_cli.table.schema.column import kind_of
from subtab_cli.table.schema.formats import FORCED, Format
from subtab_cli.table.schema.log_times import HAS_CLOCK, log_formats
from subtab_cli.table.schema.money import ACCOUNTING, DASH, amount_formats, currency_of
from subtab_cli.table.schema.tags import has_tag
from subtab_cli.table.sql import literal, literals


def special_formats(common: Sequence[str], given: Sequence[Format], *, dash: bool) -> list[Format]:
    """The formats that a column's commonest cells suggest, of the kinds and styles `given` for it.

    With `dash`, a dash in the column stands for zero.
    """
    found: list[Format] = []
    currencies = Counter(filter(None, map(currency_of, common)))
    if currencies or dash:
        # If the user asked for numbers, they need not all state the currency.
        declared = any(format_ in FORCED for format_ in given)
        currency = max(currencies, key=currencies.__getitem__, default=None)
        found += amount_formats(currency, dash=dash, bare=declared)
    if any(map(HAS_CLOCK.search, common)):
        found += log_formats()
    allowed = {(kind_of(each.type), style) for each in given for style in (each.style, None)}
    return [each for each in found if (kind_of(each.type), each.style) in allowed]


def with_zero_dashes(counts: Relation, positions: Sequence[int]) -> set[int]:
    """Which of some columns have a dash for zero. In the others, a dash may mean "not known".

    `counts` has each distinct `position` and `cell`.
    """
    if not positions:
        return set()
    tests = (
        f"bool_or(regexp_full_match(cell, {literal(f' *{DASH} *')})) AS dash, "
        f"bool_or(regexp_full_match(cell, {literal(ACCOUNTING)})) AS shown, "
        f"bool_or({has_tag('cell')}) AS tagged"
    )
    work = f"SELECT position, {tests} FROM t WHERE position IN ({literals(positions)}) GROUP BY 1"
    found = counts.engine.run(
        f"SELECT position FROM {counts.engine.gather(counts, work)} GROUP BY 1 "
        "HAVING bool_or(dash) AND bool_or(shown) AND NOT bool_or(tagged)"
    )
    return {at for (at,) in found}
