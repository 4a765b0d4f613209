"""Find values that occur together, as association rules or itemsets."""

from typing import Annotated

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import TABULAR, Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option, only
from subtab_cli.options.rules import RuleSearchOptions, RulesOptions


@command_with_formats("where")
def rules(
    options: RulesOptions,
    source: Source,
    output: Output,
    frequent: Annotated[bool, Option("--itemsets", help="List frequent itemsets.")] = False,
    closed: Annotated[
        bool, Option(help="List itemsets that lose rows with any further item.")
    ] = False,
    maximal: Annotated[
        bool, Option(help="List itemsets that are part of no longer frequent one.")
    ] = False,
    follow: Annotated[
        int | None, Option(metavar="N", help="List the rows that follow rule N.")
    ] = None,
    break_: Annotated[
        int | None, Option(metavar="N", help="List the rows that break rule N.")
    ] = None,
) -> None:
    """\b
    Example: subtab rules flights.parquet --target arr_delay

    Find values that occur together, with exact counts over all rows. By default it shows a
    screenful of rules that differ from each other and from their shorter forms. It holds one bit
    per row for each frequent bin, and stops at 5,000,000 itemsets or rules.
    """
    if closed and maximal:
        raise UsageError("give --closed or --maximal, not both")
    if closed or maximal or frequent:
        options["itemsets"] = "closed" if closed else "maximal" if maximal else "frequent"
    numbers = [number for number in (follow, break_) if number is not None]
    if not numbers:
        _list(options, source, output)
    elif len(numbers) > 1 or "itemsets" in options or options.get("count"):
        raise UsageError("--follow or --break takes one rule; leave out --itemsets and --count")
    else:
        _list_rows(only(RuleSearchOptions, options), source, output, numbers[0], follow is None)


def _list(options: RulesOptions, source: Source, output: Output) -> None:
    from subtab_cli.api import rules as api
    from subtab_cli.render.listing import SHOWN, Listing
    from subtab_cli.render.rules import view_of

    format_ = output.format()
    if format_ == "table" and "itemsets" in options and not options.get("all"):
        options.setdefault("top", SHOWN)
    view = view_of(api.rules(source.data, **options))
    if isinstance(view, Listing) and view.is_long and format_ not in (*TABULAR, "where"):
        with output.stream() as out:
            out.writelines(view.stream(format_, output.file is None))
    else:
        output.emit(view)


def _list_rows(
    options: RuleSearchOptions, source: Source, output: Output, number: int, breaks: bool
) -> None:
    from subtab_cli.api.rules import rule_rows, streamed_rule_rows
    from subtab_cli.mining.results import RuleRows
    from subtab_cli.render.listing import SHOWN
    from subtab_cli.render.rule_rows import RuleRowsView

    if (format_ := output.format()) in TABULAR:
        write = output.write_rows
        streamed_rule_rows(source.data, number, options, breaks=breaks, limit=0, write=write)
    else:
        limit = RuleRows.IN_JSON if format_ == "json" else SHOWN
        found = rule_rows(source.data, number, breaks=breaks, limit=limit, **options)
        output.emit(RuleRowsView(found))
