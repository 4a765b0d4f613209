"""Association rules and frequent itemsets, with exact counts over all rows."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Unpack, overload

from subtab_cli.api.items import items_for, with_restating, writer_for
from subtab_cli.api.stored import open_binned
from subtab_cli.errors import UsageError
from subtab_cli.mining.results import Itemsets, Rule, RuleCount, RuleRows, Rules, condition
from subtab_cli.mining.search import RuleSearch
from subtab_cli.mining.transactions import basket_columns, parse_targets
from subtab_cli.notes import note
from subtab_cli.options.declare import only, public, with_defaults
from subtab_cli.options.reading import Data, Texts, listed
from subtab_cli.options.rules import ItemsetKind, RuleSearchOptions, RulesOptions
from subtab_cli.options.shared import ItemOptions
from subtab_cli.segments.restating import note_set_aside
from subtab_cli.spelling import option
from subtab_cli.table.predicates import And, Not, Raw
from subtab_cli.table.sampling.encoded import MISSING
from subtab_cli.table.scans.baskets import Baskets
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import ROW, free_name
from subtab_cli.table.table import Table, derive
from subtab_cli.words import percent, plural

#: A target that is missing in more than this share of the rows visibly lowers every confidence.
_MANY_GAPS = 0.1


@overload
def rules(
    data: Data,
    *,
    itemsets: None = None,
    count: Literal[False] = False,
    **options: Unpack[RuleSearchOptions],
) -> Rules: ...
@overload
def rules(
    data: Data,
    *,
    itemsets: ItemsetKind,
    count: Literal[False] = False,
    **options: Unpack[RuleSearchOptions],
) -> Itemsets: ...
@overload
def rules(
    data: Data,
    *,
    itemsets: ItemsetKind | None = None,
    count: Literal[True],
    **options: Unpack[RuleSearchOptions],
) -> RuleCount: ...
@overload
def rules(data: Data, **options: Unpack[RulesOptions]) -> Rules | Itemsets | RuleCount: ...
@public
def rules(data: Data, **options: Unpack[RulesOptions]) -> Rules | Itemsets | RuleCount:
    """Find values that occur together: the `top` rules worth reading, or `all` of them.

    `itemsets` gives itemsets instead, and `count` gives only the number of all there are. A
    `target` is `COLUMN` or `COLUMN=VALUE`. With `flags`, only 1 is an item in 0/1 columns, and
    `basket` names the ID and ITEM columns of order lines.
    """
    is_listing = options.get("itemsets") or options.get("count")
    options = with_defaults(RulesOptions, options if is_listing else _for_target(options))
    kind, count = options["itemsets"], options["count"]
    _check_lengths(options, kind)
    with open_binned(data, options) as table:
        if count:
            return _search(table, options).count(kind)
        return _search(table, options).itemsets(kind) if kind else _rules(table, options)


@public
def rule_rows(
    data: Data,
    rule: Rule | int,
    *,
    breaks: bool = False,
    limit: int | None = None,
    output: str | Path | None = None,
    **options: Unpack[RuleSearchOptions],
) -> RuleRows:
    """The rows that follow a rule or, with `breaks`, hold its premise but not its conclusion.

    `rule` is a `Rule`, or its number (from 1) among those that `rules` lists for these options.
    The result holds all the rows, or the first `limit`. If they may not fit in memory, give a
    `limit` and an `output`: a table file, to which all rows are streamed.
    """
    from subtab_cli.table.export import write_table

    write = None if output is None else lambda rows: write_table(rows, output)
    return streamed_rule_rows(data, rule, options, breaks=breaks, limit=limit, write=write)


def streamed_rule_rows(
    data: Data,
    rule: Rule | int,
    options: RuleSearchOptions,
    *,
    breaks: bool,
    limit: int | None,
    write: Callable[[Table], None] | None,
) -> RuleRows:
    """`rule_rows` for the command line. `write` gets all the rows as an open table."""
    options = with_defaults(RuleSearchOptions, _for_target(options))
    _check_lengths(options, None)
    if limit is not None and limit < 0:
        raise UsageError(f"{option('limit')} must be at least 0")
    basket = options["basket"]
    with open_binned(data, options) as table:
        if isinstance(rule, Rule):
            rows = _rows(table, rule, breaks, basket)
            given = rows.size + _rows(table, rule, not breaks, basket).size
        else:
            rule = _numbered_rule(_rules(table, options), rule)
            rows, given = _rows(table, rule, breaks, basket), rule.given
        exported, everything = rows if basket else _with_row_numbers(rows), None
        if write is not None:
            write(exported)
        if limit is None:
            from subtab_cli.table.export import to_arrow

            everything, limit = to_arrow(exported), RuleRows.IN_JSON
        unit = "basket" if basket else "row"
        return RuleRows(rule, breaks, unit, rows.size, given, first(rows, limit), everything)


def _for_target(options: RuleSearchOptions) -> dict[str, object]:
    """In the default view of a target, confidence is the target's rate, which may well be low."""
    rates = options.get("target") and not options.get("all")
    return {"min_confidence": 0, **options} if rates else dict(options)


def _check_lengths(options: RuleSearchOptions, itemsets: ItemsetKind | None) -> None:
    longest = options["max_length"]
    if longest is not None and options["min_length"] > longest:
        raise UsageError(f"{option('min_length')} is above {option('max_length')}")
    if longest == 1 and not itemsets:
        raise UsageError(f"a rule has at least two items; raise {option('max_length')}")


def _rules(table: Table, options: RuleSearchOptions) -> Rules:
    search = _search(table, options, selective=not options["all"])
    found = search.rules()
    if restating := search.catalog.restating:
        used = {item.column for rule in found for item in rule.premise}
        note_set_aside([name for name in restating if name not in used])
    return found


def _search(table: Table, options: RuleSearchOptions, selective: bool = False) -> RuleSearch:
    """A `selective` search knows the columns that restate a target."""
    catalog = items_for(table, support=options["min_support"], **only(ItemOptions, options))
    catalog = with_restating(table, catalog) if selective else catalog
    _note_gaps(table, options)
    return RuleSearch(catalog, options, writer_for(table, options["where"], options["basket"]))


def _note_gaps(table: Table, options: RuleSearchOptions) -> None:
    """Unlike the rates of `drivers`, a confidence counts the rows in which a target is missing."""
    for at, value in parse_targets(table, listed(options["target"])):
        gaps = int((table.sample.cells[at].codes == MISSING).sum()) / max(len(table.sample.rows), 1)
        if gaps > _MANY_GAPS and value != "missing":
            note(
                f"confidence and lift count the {percent(gaps)} of rows with no {table.names[at]}; "
                f"to compare the others, select them with {option('where')}"
            )


def _numbered_rule(found: Rules, number: int) -> Rule:
    if not 1 <= number <= len(found):
        raise UsageError(f"no rule {number}; these options list {plural(len(found), 'rule')}")
    return found[number - 1]


def _rows(table: Table, rule: Rule, breaks: bool, basket: Texts) -> Table:
    """The rows, or baskets, that hold a rule's premise, with or without its conclusion."""
    from subtab_cli.table.queries.where import interpret

    # Only in a rule about baskets do both sides come from one column.
    if bool(basket) != (rule.premise[0].column == rule.conclusion[0].column):
        raise UsageError(f"{option('basket')} must be the same as when the rule was found")
    if basket:
        baskets = Baskets(table, *basket_columns(table, basket))
        given, then = ([item.bin for item in side] for side in (rule.premise, rule.conclusion))
        return baskets.holding(given, then) if breaks else baskets.holding(given + then)
    premise, conclusion = (interpret(table, condition(s)) for s in (rule.premise, rule.conclusion))
    return table.filter(
        And((Raw(premise), Not(Raw(conclusion)) if breaks else Raw(conclusion))).sql
    )


def _with_row_numbers(table: Table) -> Table:
    number = Column(free_name("row", table.names), "BIGINT")
    return derive(table, {number: ROW} | {column: column.sql for column in table.columns})
