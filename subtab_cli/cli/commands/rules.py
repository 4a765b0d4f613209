"""Find values that occur together, as association rules or itemsets."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from subtab_cli.cli import item_options, options
from subtab_cli.cli.command import command
from subtab_cli.cli.output import TABULAR, Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option

if TYPE_CHECKING:
    from subtab_cli.mining.results import Itemsets, Rule, Rules
    from subtab_cli.table.table import Table


#: Rows and itemsets shown on a screen, and rows in JSON, which is built in memory.
_SHOWN, _IN_JSON = 20, 10_000


@dataclass(frozen=True)
class Limits:
    min_support: options.MinSupport = 0.1
    min_confidence: options.MinConfidence = 0.6
    min_lift: Annotated[
        float, Option("--min-lift", metavar="RATIO", help="The least lift of a rule.")
    ] = 0
    min_conviction: Annotated[
        float, Option("--min-conviction", metavar="RATIO", help="The least conviction of a rule.")
    ] = 0
    min_length: Annotated[
        int, Option("--min-length", metavar="N", help="The fewest items, on both sides together.")
    ] = 1
    max_length: Annotated[
        int | None,
        Option("--max-length", metavar="N", help="The most items. [default: 4; any with --all]"),
    ] = None
    max_then: Annotated[
        int | None,
        Option("--max-then", metavar="N", help="With --all, the most items in a conclusion."),
    ] = None


@command
def rules(
    limits: Limits,
    source: Source,
    output: Output,
    target: item_options.ItemTarget = None,
    top: Annotated[
        int | None, Option("--top", metavar="N", help="List at most so many. [default: 15 rules]")
    ] = None,
    all_: Annotated[bool, Option("--all", help="List everything, with no pruning.")] = False,
    count: Annotated[bool, Option("--count", help="Only count what --all would list.")] = False,
    itemsets: Annotated[bool, Option("--itemsets", help="List frequent itemsets.")] = False,
    closed: Annotated[
        bool, Option("--closed", help="List itemsets that lose rows with any further item.")
    ] = False,
    maximal: Annotated[
        bool, Option("--maximal", help="List itemsets that are part of no longer frequent one.")
    ] = False,
    follow: Annotated[
        int | None, Option("--follow", metavar="N", help="List the rows that follow rule N.")
    ] = None,
    break_: Annotated[
        int | None, Option("--break", metavar="N", help="List the rows that break rule N.")
    ] = None,
    flags: item_options.FlagColumns = False,
    basket: item_options.Basket = None,
    bins: options.BinsFile = None,
    bin_count: options.BinCount = 5,
    miner: Annotated[
        str,
        Option(
            "--miner",
            metavar="bitset|apriori",
            words=lambda: ["bitset", "apriori"],
            help="apriori is the paper's, and far slower.",
        ),
    ] = "bitset",
) -> None:
    """\b
    Example: subtab rules flights.parquet --target arr_delay

    Find values that occur together, with exact counts over all rows. By default it shows a
    screenful of rules that differ from each other and from their shorter forms. It holds one bit
    per row for each frequent bin, and stops at 5,000,000 itemsets or rules.
    """
    from subtab_cli.api.rules import numbered_rule, rows_of, rules_of
    from subtab_cli.mining.request import Request
    from subtab_cli.table.opening import open_table

    if closed and maximal:
        raise UsageError("give --closed or --maximal, not both")
    sort = "closed" if closed else "maximal" if maximal else "frequent" if itemsets else None
    numbers = [number for number in (follow, break_) if number is not None]
    if numbers and (len(numbers) > 1 or sort or count):
        raise UsageError("--follow or --break takes one rule; leave out --itemsets and --count")
    if output.format() == "table" and sort and not all_ and top is None:
        top = _SHOWN
    request = Request(**asdict(limits), all=all_, top=top, itemsets=sort, count=count, miner=miner)
    items = {"target": target or (), "flags": flags, "basket": basket}
    with open_table(source.data, source.reading) as table:
        found = rules_of(table, request, **items, bins=bins, bin_count=bin_count)
        if numbers:
            rule, breaks = numbered_rule(found, numbers[0]), break_ is not None
            _emit_rows(output, rows_of(table, rule, breaks, basket), rule, breaks, found.unit)
        else:
            _emit(output, found, count)


def _emit(output: Output, found: "Rules | Itemsets", count: bool) -> None:
    from subtab_cli.render.rules import CountView, view_of

    view = view_of(found)
    if count or output.format() in TABULAR or view.fits_in_memory:
        output.emit(CountView(found) if count else view)
    else:
        with output.stream() as out:
            out.writelines(view.stream(output.format(), output.file is None))


def _emit_rows(output: Output, rows: "Table", rule: "Rule", breaks: bool, unit: str) -> None:
    from subtab_cli.api.rules import numbered
    from subtab_cli.mining.results import RuleRows
    from subtab_cli.render.rule_rows import RuleRowsView
    from subtab_cli.table.scans.fetch import first

    if output.format() in TABULAR:
        output.write_rows(rows if unit == "basket" else numbered(rows))
    else:
        shown = first(rows, _IN_JSON if output.format() == "json" else _SHOWN)
        output.emit(RuleRowsView(RuleRows(rule, breaks, unit, rows.size, shown)))
