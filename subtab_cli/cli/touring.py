"""The interactive prompt of `summarize`."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from subtab_cli.api.previews import subtable_of
from subtab_cli.artifacts import has_content
from subtab_cli.cli import prompt
from subtab_cli.cli.output import Output
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.explore.resuming import refuse_as_output
from subtab_cli.explore.tour.pipeline import WHOLE, ActionFilter, check_place
from subtab_cli.explore.tour.session import TourSession
from subtab_cli.options.summarize import MOST_STEPS, OPERATORS
from subtab_cli.render.subtable import SubTableView
from subtab_cli.render.summarize import TourView
from subtab_cli.render.text import hanging, plain

#: The most attributes listed for each operator when `actions` shows all segments.
_LISTED_ATTRIBUTES = 6

HELP = """
Enter            let subtab pick the next step
next N           let it pick N steps
3 facet origin   name any of segment, operator and column; subtab picks the rest
                   facet      split the segment by a column
                   superset   drop some of its conditions
                   distrib    shift all of its conditions together
                   neighbors  move one condition a bin down and a bin up
0 facet origin   split the whole table, which is segment 0
actions [N]      list what is possible, for one segment or for all
rows N           preview a segment's rows
where N          print the --where that selects them
undo [N]         go back
show, history    show this step again, or list the steps so far
save FILE        export the tour, as .md or .json
quit             leave
"""


def parse_action(line: str, attributes: list[str]) -> ActionFilter:
    """Read a segment's number and an operator, in either order, and then an attribute.

    >>> parse_action("facet 3 on Dep Time", ["Dep Time"])
    ActionFilter(segment=3, operator='facet', attribute='Dep Time')
    """
    wanted, known = ActionFilter(), {name.lower() for name in attributes}
    while line:
        word, rest = _first_word(line)
        is_operator = f"by-{word.lower().removeprefix('by-')}" in OPERATORS
        named = line.lower() in known
        if wanted.segment is None and re.fullmatch(r"\d{1,9}", word) and not (named and rest):
            wanted = replace(wanted, segment=int(word))
        elif is_operator and not (wanted.operator or named):
            wanted = replace(wanted, operator=word)
        elif word == "on" and rest and not named:
            return replace(wanted, attribute=rest)
        else:
            return replace(wanted, attribute=line)
        line = rest
    return wanted


def _first_word(line: str) -> tuple[str, str]:
    word, _, rest = line.partition(" ")
    return word, rest.strip()


def _number(text: str, default: int | None = None) -> int:
    if not text and default is not None:
        return default
    if not re.fullmatch(r"\d{1,9}", text):
        raise UsageError("that takes a number, as in: rows 3")
    return int(text)


@dataclass(frozen=True)
class TourPrompt:
    """Steers a tour by the commands in `HELP`."""

    session: TourSession
    #: The files that `save` wrote, which it may write again.
    _exported: set[Path] = field(default_factory=set)

    def run(self) -> None:
        self.session.save()
        self._show("")
        prompt.show(self._view.footer)
        print("Enter goes on. Or type 3 for a step from segment 3, rows 3, where 3, or help.")
        prompt.converse("tour> ", self._answer, HELP)

    @property
    def _view(self) -> TourView:
        return TourView(self.session.tour())

    def _answer(self, line: str) -> None:
        commands = {
            "": self._next,
            "next": self._next,
            "undo": self._undo,
            "show": self._show,
            "history": lambda _: prompt.show(self._view.history),
            "actions": self._actions,
            "rows": self._rows,
            "where": self._where,
            "save": self._save,
        }
        word, rest = _first_word(line)
        if word.lower() in commands:
            commands[word.lower()](rest)
            return
        attributes = self.session.attributes
        wanted = parse_action(line, attributes)
        is_attribute = line.lower() in map(str.lower, attributes)
        if wanted == ActionFilter(attribute=line) and not is_attribute:
            operators = (name.removeprefix("by-") for name in OPERATORS)
            hint = did_you_mean(word, [*commands, "help", "quit", *operators, *attributes])
            raise UsageError(f'cannot follow "{line}"{hint or "; ? for help"}')
        self.session.step(wanted.segment, wanted.operator, wanted.attribute)
        self._show("")

    def _show(self, _rest: str) -> None:
        view = self._view
        print()
        prompt.show(lambda width: view.screen(view.tour.steps[-1], width))

    def _next(self, rest: str) -> None:
        for _ in range(min(_number(rest, 1), MOST_STEPS)):
            if not self.session.step():
                raise UsageError("no new action is left here; undo, or name one")
            self._show("")

    def _undo(self, rest: str) -> None:
        self.session.undo(_number(rest, 1))
        self._show("")

    def _actions(self, rest: str) -> None:
        shown = range(1, len(self.session.pipeline.steps[-1].summary.segments) + 1)
        for number in [_number(rest)] if rest else shown:
            text = self.session.actions(number, None if rest else _LISTED_ATTRIBUTES)
            prompt.show(partial(hanging, plain(f"{number:>2}"), plain(text)))

    def _rows(self, rest: str) -> None:
        prompt.show(SubTableView(subtable_of(self.session.segment_table(_number(rest)))).terminal)

    def _where(self, rest: str) -> None:
        view, place = self._view, check_place(self.session.pipeline, _number(rest))
        if place == WHOLE:
            raise UsageError("segment 0 is the whole table, which needs no condition")
        prompt.show(partial(view.selection, view.tour.steps[-1].sets[place]))

    def _save(self, rest: str) -> None:
        if not rest:
            raise UsageError("name a file, as in: save tour.md")
        path = Path(rest).expanduser()
        refuse_as_output(self.session.state, path)
        if has_content(path) and path not in self._exported:
            raise UsageError(f"{path} exists; name a new file")
        Output(path=path).emit(self._view)
        self._exported.add(path)
        prompt.show(lambda _: [plain(f"Saved {path}.")])
