"""Ranking patterns at a prompt."""

from pathlib import Path

from subtab_cli.api.patterns import pattern_table
from subtab_cli.cli.prompt import converse, show
from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.results import Round, ShownPattern
from subtab_cli.explore.patterns.session import PatternSession
from subtab_cli.options.shared import whole_numbers
from subtab_cli.render.patterns import LearnedView, RoundView
from subtab_cli.render.view import View
from subtab_cli.table.table import Table

_HINT = "Order them, best first, such as 3 1 2; the rest count as worse. ? for help."
_HELP = """
3 1 2 5 4   order this round, best first, and get the next
3 1         name only the best; the others count as worse
dislike 4 5 name only the worst; 3 1 dislike 4 names both
skip        get other patterns without ranking these
rows N      preview a pattern's rows
where N     print the --where that selects them
undo [N]    take back a ranking or a skip
show        show this round again
learned     what your rankings have taught so far
best [N]    the best patterns so far
save FILE   keep the session in a new file; --state FILE goes on from it
quit        leave
"""


def explore(session: PatternSession, table: Table) -> None:
    """Show the open round, and then follow the user's commands until they leave."""
    listed = session.round()
    show(RoundView(listed).screen)
    if len(listed.patterns) < 2:
        return

    def answer(line: str) -> None:
        nonlocal listed
        word, _, rest = line.partition(" ")
        if word.lower() == "where":
            show(lambda _: [RoundView(listed).condition(_numbered(listed, "where", rest))])
            return
        is_rows = word.lower() == "rows"
        view = _rows(session, table, listed, rest) if is_rows else _execute(session, line)
        if isinstance(view, RoundView):
            listed = view.result
        if view:
            print()
            show(view.screen if isinstance(view, RoundView) else view.terminal)

    print(f"\n{_HINT}")
    converse("patterns> ", answer, _HELP)


def _rows(session: PatternSession, table: Table, listed: Round, text: str) -> View:
    """A preview of the rows of a pattern."""
    from subtab_cli.api.previews import subtable_of
    from subtab_cli.render.subtable import SubTableView

    rows = pattern_table(table, _numbered(listed, "rows", text), session.settings["basket"])
    return SubTableView(subtable_of(rows))


def _numbered(listed: Round, command: str, text: str) -> ShownPattern:
    """The pattern that a command names, by its number in the list that was shown last."""
    numbers, last = whole_numbers(text, command), len(listed.patterns)
    if len(numbers) != 1 or not 1 <= numbers[0] <= last:
        raise UsageError(f"{command} takes a number from 1 to {last}, as in: {command} 2")
    return listed.patterns[numbers[0] - 1]


def _execute(session: PatternSession, line: str) -> View | None:
    """Run one line of input, and return what to show, if anything."""
    word, _, rest = line.partition(" ")
    match word.lower(), rest.strip():
        case "", _:
            print(_HINT)
        case "skip", "":
            return RoundView(session.skip())
        case "undo", count:
            return RoundView(session.undo(*whole_numbers(count, "undo")[:1]))
        case "show", "":
            return RoundView(session.round())
        case "learned", "":
            return LearnedView(session.learned())
        case "best", count:
            return RoundView(session.best(*whole_numbers(count, "best")[:1]))
        case "save", name if name:
            session.save_to(Path(name).expanduser())
            print("Saved. Each further round is saved there too.")
        case _ if word[0].isdigit() or word.lower() == "dislike":
            best, _, worst = line.lower().partition("dislike")
            positions = whole_numbers(best, "a ranking"), whole_numbers(worst, "dislike")
            return RoundView(session.rank(*positions))
        case _:
            raise UsageError(f'cannot follow "{line}"; give an order such as 3 1 2, or ? for help')
    return None
