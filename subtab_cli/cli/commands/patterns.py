"""Find patterns that interest you, learned from how you order a few at a time."""

from pathlib import Path
from typing import Annotated

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.prompt import wants_prompt
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.explore.resuming import file_of, holds_state, refuse_as_output
from subtab_cli.notes import note
from subtab_cli.options.declare import Option, only
from subtab_cli.options.patterns import MEASURE_NAMES, EmulateOptions, PatternOptions
from subtab_cli.options.shared import StateFile, whole_numbers


@command_with_formats("where")
def patterns(
    options: EmulateOptions,
    source: Source,
    output: Output,
    state: StateFile = None,
    rank: Annotated[
        str | None,
        Option(
            metavar="3,1,2", help="Positions in the last round, best first; the rest are worse."
        ),
    ] = None,
    dislike: Annotated[
        str | None, Option(metavar="4,5", help="Positions that are worse than all the others.")
    ] = None,
    undo: Annotated[bool, Option(help="Take the last ranking back.")] = False,
    learned: Annotated[bool, Option(help="Show what was learned.")] = False,
    best: Annotated[
        int | None, Option(metavar="N", minimum=1, help="List the best patterns so far.")
    ] = None,
    rules: Annotated[
        Path | None,
        Option(metavar="FILE", help="Order the output of `rules -f json` (or -) by interest."),
    ] = None,
    measure: Annotated[
        str | None,
        Option(
            "--emulate", choices=MEASURE_NAMES, help="Play an emulated user; report the regrets."
        ),
    ] = None,
) -> None:
    """\b
    Example: subtab patterns flights.parquet --target arr_delay --state mine.json

    Show five patterns, read your order, and show five better ones. In a terminal this asks for
    each order; a script gives it with --state and --rank. Each pattern shows how much commoner it
    is than chance or, with --target, how that column differs in its rows. Memory holds one bit for
    each row and frequent bin, which spills past --memory-limit. The patterns are never all listed.
    """
    from subtab_cli.api import patterns as api
    from subtab_cli.cli.patterns_prompt import explore
    from subtab_cli.render import patterns as views

    prompting = wants_prompt(output)
    tasks = {
        "--dislike" if rank is None else "--rank": dislike if rank is None else rank,
        "--learned": learned or None,
        "--best": best,
        "--rules": rules,
        "--undo": undo or None,
    }
    _check([flag for flag, value in tasks.items() if value is not None], measure, file_of(state))
    refuse_as_output(state, output.file)
    if measure is not None:
        output.emit(views.RegretsView(api.emulate(source.data, measure, **options)))
        return
    if "rounds" in options:
        raise UsageError("--rounds goes with --emulate")
    given = only(PatternOptions, options)
    ranking = whole_numbers(rank or "", "--rank"), whole_numbers(dislike or "", "--dislike")
    if rules is not None and state is not None:
        output.emit(views.RankedRulesView(api.rank_rules(source.data, rules, state=state, **given)))
        return
    with api.session_on_table(source.data, state, given, savable=prompting) as (session, table):
        if learned:
            output.emit(views.LearnedView(session.learned()))
        elif best is not None:
            output.emit(views.RoundView(session.best(best)))
        elif rank is not None or dislike is not None:
            # If the new round cannot be written, a retry must rank the old round again.
            with session.undoing_on_error():
                output.emit(views.RoundView(session.rank(*ranking)))
        elif undo:
            with session.undoing_on_error():
                output.emit(views.RoundView(session.undo()))
        elif prompting:
            explore(session, table)
        else:
            output.emit(views.RoundView(shown := session.round()))
            if state is None and shown.patterns:
                note("to rank these, add --state FILE, and then run again with --rank 3,1,2")


def _check(tasks: list[str], measure: str | None, state: Path | None) -> None:
    """Refuse flags that do not go together, before the table is read or the state changes."""
    if len(tasks) > 1:
        raise UsageError(f"give {tasks[0]} and {tasks[1]} in separate runs")
    if measure is not None and (tasks or state):
        raise UsageError("--emulate plays a session of its own; leave out --state and --rank")
    if tasks and not (state and holds_state(state)):
        raise UsageError(f"{tasks[0]} needs the --state FILE of an earlier round")
