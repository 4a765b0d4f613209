"""Association rules and frequent itemsets, with exact counts over all rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Unpack

from subtab_cli.api.items import items_for
from subtab_cli.binning import BIN_COUNT
from subtab_cli.errors import UsageError
from subtab_cli.mining.request import Mine, Request
from subtab_cli.mining.results import Itemsets, Rule, Rules, condition
from subtab_cli.options.reading import Data, Reading
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.baskets import Baskets
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, free_name
from subtab_cli.table.table import Table, derive
from subtab_cli.words import plural


def rules(
    data: Data,
    *,
    min_support: float = 0.1,
    min_confidence: float = 0.6,
    min_lift: float = 0,
    min_conviction: float = 0,
    min_length: int = 1,
    max_length: int | None = None,
    max_then: int | None = None,
    all: bool = False,
    top: int | None = None,
    itemsets: Literal["frequent", "closed", "maximal"] | None = None,
    count: bool = False,
    miner: Literal["bitset", "apriori"] = "bitset",
    target: str | Sequence[str] = (),
    flags: bool = False,
    basket: str | Sequence[str] | None = None,
    bins: str | Path | None = None,
    bin_count: int = BIN_COUNT,
    **reading: Unpack[Reading],
) -> Rules | Itemsets:
    """Find values that occur together: the `top` rules worth reading, or `all` of them.

    `itemsets` gives itemsets instead, and `count` gives only the number of all there are. A
    `target` is `COLUMN` or `COLUMN=VALUE`. With `flags`, only 1 is an item in 0/1 columns, and
    `basket` names the ID and ITEM columns of order lines.
    """
    limits = (min_support, min_confidence, min_lift, min_conviction)
    lengths = (min_length, max_length, max_then)
    request = Request(*limits, *lengths, all, top, itemsets, count, miner)
    items = {"target": target, "flags": flags, "basket": basket}
    with open_table(data, reading) as table:
        return rules_of(table, request, **items, bins=bins, bin_count=bin_count)


def rules_of(table: Table, request: Request, **items: Any) -> Rules | Itemsets:
    """`rules` for an open table. The options that say what an item is are `items_for`'s."""
    return Mine(items_for(table, support=request.min_support, **items), request).answer()


def numbered_rule(found: Rules | Itemsets, number: int) -> Rule:
    """The rule that is listed with this number, from 1."""
    assert isinstance(found, Rules)
    if not 1 <= number <= len(found):
        raise UsageError(f"no rule {number}; these options list {plural(len(found), 'rule')}")
    return found[number - 1]


def rows_of(table: Table, rule: Rule, breaks: bool, basket: str | None = None) -> Table:
    """The rows, or baskets, that hold a rule's premise, with or without its conclusion."""
    from subtab_cli.table.queries.where import interpret

    if basket is not None:
        baskets = Baskets(table, *(table.columns[at] for at in table.positions(basket)))
        given, then = ([item.bin for item in side] for side in (rule.premise, rule.conclusion))
        return baskets.holding(given, then) if breaks else baskets.holding(given + then)
    premise, conclusion = (interpret(table, condition(s)) for s in (rule.premise, rule.conclusion))
    return table.filter(f"({premise}) AND ({conclusion}) IS {'NOT ' * breaks}TRUE")


def numbered(table: Table) -> Table:
    """The table with its rows' numbers as a first column."""
    number = Column(free_name("row", table.names), "BIGINT")
    return derive(table, {number: ROW} | {column: column.sql for column in table.columns})
