"""Ranking patterns at a prompt."""

from pathlib import Path

from subtab_cli.cli.prompt import converse, show
from subtab_cli.errors import UsageError
from subtab_cli.explore.patterns.session import PatternSession
from subtab_cli.options.shared import whole_numbers
from subtab_cli.render.patterns import LearnedView, RoundView
from subtab_cli.render.view import View

_HINT = "Order them, best first, such as 3 1 2; the rest count as worse. ? for help."
_HELP = """
3 1 2 5 4   order this round, best first, and get the next
3 1         name only the best; the others count as worse
skip        get other patterns without ranking these
show        show this round again
learned     what your rankings have taught so far
best [N]    the best patterns so far
save FILE   keep the session in a new file; --state FILE goes on from it
quit        leave
"""


def explore(session: PatternSession) -> None:
    """Show the open round, and then follow the user's commands until they leave."""
    first = session.round()
    show(RoundView(first).terminal)
    if len(first.patterns) < 2:
        return

    def answer(line: str) -> None:
        if view := _execute(session, line):
            print()
            show(view.terminal)
            print()

    print(f"\n{_HINT}")
    converse("patterns> ", answer, _HELP)


def _execute(session: PatternSession, line: str) -> View | None:
    """Run one line of input, and return what to show, if anything."""
    word, _, rest = line.partition(" ")
    match word.lower(), rest.strip():
        case "", _:
            print(_HINT)
        case "skip", "":
            return RoundView(session.skip())
        case "show", "":
            return RoundView(session.round())
        case "learned", "":
            return LearnedView(session.learned())
        case "best", count:
            return RoundView(session.best(*whole_numbers(count, "best")[:1]))
        case "save", name if name:
            session.save_to(Path(name).expanduser())
            print("Saved. Each further round is saved there too.")
        case _ if word[0].isdigit():
            return RoundView(session.rank(whole_numbers(line, "a ranking")))
        case _:
            raise UsageError(f'cannot follow "{line}"; give an order such as 3 1 2, or ? for help')
    return None
