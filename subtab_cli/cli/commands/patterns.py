"""Find patterns that interest you, learned from how you order a few at a time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from subtab_cli.cli import options, resuming
from subtab_cli.cli.command import command
from subtab_cli.cli.item_options import Basket, FlagColumns
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.explore.resuming import holds_state, refuse_as_output
from subtab_cli.notes import note
from subtab_cli.options.declare import Option


def _option(name: str, metavar: str, help_: str) -> Any:
    return Option(name, metavar=metavar, help=help_)


@dataclass(frozen=True)
class Setup:
    """What a session is begun with. Options that are not given come from its state file."""

    k: Annotated[int | None, _option("-k", "N", "Patterns in a round. [default: 5]")] = None
    keep: Annotated[
        int | None, _option("--keep", "N", "Show the best N again in the next round. [default: 1]")
    ] = None
    min_support: Annotated[
        float | None,
        _option(
            "--min-support",
            "SHARE",
            "The least share of rows that a pattern holds in, or a row count if above 1. "
            "[default: picked to suit the table]",
        ),
    ] = None
    max_length: Annotated[
        int | None,
        _option(
            "--max-length", "N", "The most items in a pattern. [default: 5; 40 with a support]"
        ),
    ] = None
    target: Annotated[
        list[str] | None,
        _option("--target", "COLUMN[=VALUE]", "Show how this differs in each pattern's rows."),
    ] = None
    flags: FlagColumns = False
    basket: Basket = None
    bins: options.BinsFile = None
    bin_count: resuming.BinCount = None
    method: Annotated[
        str | None, _option("--method", "bayes|letsip", "letsip is the paper's. [default: bayes]")
    ] = None
    features: Annotated[
        str | None,
        _option("--features", "ILFT", "letsip: items, length, frequency, rows. [default: ILFT]"),
    ] = None
    range: Annotated[
        float | None, _option("--range", "A", "letsip: the lowest quality. [default: 0.1]")
    ] = None
    cell: Annotated[
        str | None,
        _option("--cell", "random|topM", "letsip: what to take from a cell. [default: top1]"),
    ] = None


@command
def patterns(
    setup: Setup,
    source: Source,
    output: Output,
    state: resuming.State = None,
    rank: Annotated[
        str | None,
        _option("--rank", "3,1,2", "Positions in the last round, best first; the rest are worse."),
    ] = None,
    learned: Annotated[bool, Option("--learned", help="Show what was learned.")] = False,
    best: Annotated[int | None, _option("--best", "N", "List the best patterns so far.")] = None,
    rules: Annotated[
        Path | None,
        _option("--rules", "FILE", "Order the output of `rules -f json` (or -) by interest."),
    ] = None,
    emulate: Annotated[
        str | None,
        _option("--emulate", "freq|chi2|surprise", "Play an emulated user; report the regrets."),
    ] = None,
    rounds: Annotated[
        int | None, _option("--rounds", "N", "Rounds to emulate. [default: 30]")
    ] = None,
) -> None:
    """\b
    Example: subtab patterns flights.parquet --target arr_delay --state mine.json

    Show five patterns, hear your order, and show five better ones. In a terminal this asks for
    each order; a script gives it with --state and --rank. Memory holds one bit for each row and
    frequent bin, which spills past --memory-limit. The patterns themselves are never all listed.
    """
    from subtab_cli.api import patterns as api
    from subtab_cli.cli.patterns_prompt import explore
    from subtab_cli.cli.prompt import at_terminal
    from subtab_cli.render import patterns as views

    asks = {"--rank": rank, "--learned": learned or None, "--best": best, "--rules": rules}
    _check([name for name, value in asks.items() if value is not None], emulate, state, output)
    if rounds is not None and emulate is None:
        raise UsageError("--rounds goes with --emulate")
    given = resuming.given(setup, source) | {"flags": setup.flags or None}
    positions = None if rank is None else options.whole_numbers(rank, "--rank")
    if emulate is not None:
        output.emit(views.RegretsView(api.emulate(source.data, emulate, rounds=rounds, **given)))
        return
    if rules is not None and state is not None:
        ranked = api.rank_rules(source.data, rules, state=state, **given)
        output.emit(views.RankedRulesView(ranked))
        return
    prompting = output.format() == "table" and output.file is None and at_terminal()
    with api.patterns(source.data, state=state, savable=prompting, **given) as session:
        if learned:
            output.emit(views.LearnedView(session.learned()))
        elif best is not None:
            output.emit(views.RoundView(session.best(best)))
        elif positions is not None:
            with (
                session.session.undoing_on_error()
            ):  # or a retry would rank a round that nobody saw
                output.emit(views.RoundView(session.rank(positions)))
        elif prompting:
            explore(session)
        else:
            output.emit(views.RoundView(shown := session.round()))
            if state is None and shown.patterns:
                note("to rank these, add --state FILE, and then run again with --rank 3,1,2")


def _check(asks: list[str], emulate: str | None, state: Path | None, output: Output) -> None:
    """Refuse what cannot work before the table is read, and before the state changes."""
    output.format()
    if len(asks) > 1:
        raise UsageError(f"give {asks[0]} and {asks[1]} in separate runs")
    if emulate is not None and (asks or state):
        raise UsageError("--emulate plays a session of its own; leave out --state and --rank")
    if asks and not (state and holds_state(state)):
        raise UsageError(f"{asks[0]} needs the --state FILE of an earlier round")
    refuse_as_output(state, output.file)
