"""What an exploration ends in: a file of its rows, or the command that gives its view."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path

from rich.text import Text

import subtab_cli
from subtab_cli import files
from subtab_cli.api.explorer.script import Call, script
from subtab_cli.render.explorer.lines import in_full
from subtab_cli.tui.reader import Reader
from subtab_cli.tui.session import Prompt, Session
from subtab_cli.tui.view import Key
from subtab_cli.words import plural


def ask_save(session: Session) -> None:
    place, hidden = session.place, session.layout.hidden
    subset, order = place.subset, place.order
    rows = plural(place.overview.size, "row")
    without = f", without {plural(len(hidden), 'hidden column')}" * bool(hidden)

    def write(path: Path) -> None:
        subtab_cli.rows(
            subset.opened,
            path,
            sort=order.column if order else None,
            descending=bool(order and order.descending),
            **subset.options(hidden),
        )

    def save(path: Path) -> None:
        def saved(_: None) -> None:
            session.prompt = None
            session.say(f"Saved {plural(subset.opened.size, 'row')} to {path}{without}.")

        session.request("Saving", lambda: write(path), saved)

    def submit(name: str) -> None:
        path = Path(os.path.expanduser(name.strip()))
        with files.guarding_inputs(session.source.known.inputs):
            files.refuse_input(path)
        if path.exists():
            session.say(f"{path} exists. Enter again replaces it.", "bold")
            prompt.offer = lambda: save(path)
        else:
            save(path)

    hint = f"Writes {rows}{without}{',' * bool(hidden)} as .csv, .parquet, .jsonl or .arrow"
    session.ask(prompt := Prompt("save to", submit, hint, default=_unused_name()))


def _unused_name() -> str:
    """A default that replaces nothing, however often Enter is pressed."""
    names = chain(["rows.csv"], (f"rows-{number}.csv" for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


def show_command(
    session: Session, hidden: Sequence[str], calls: Sequence[Call], *, offer_rows: bool = False
) -> None:
    """With `offer_rows`, the command that prints all the rows is shown too."""
    subset = session.place.subset

    def write() -> CommandView:
        for_rows = script(subset, hidden, [("rows", {})]) if offer_rows else None
        return CommandView(session, script(subset, hidden, calls), for_rows)

    session.request("Writing the command", write, lambda view: session.views.append(view))


class CommandView(Reader):
    title = "command"

    def __init__(self, session: Session, text: str, for_rows: str | None) -> None:
        super().__init__()
        self._session, self.text, self._for_rows = session, text, for_rows

    def content(self, width: int) -> list[Text]:
        lines = [
            Text("This gives the same view again:", "bold"),
            Text(),
            *in_full(self.text, width),
        ]
        if self._for_rows:
            rows = plural(self._session.place.overview.size, "row")
            heading = Text(f"This gives all of its {rows}:", "bold")
            lines += [Text(), heading, Text(), *in_full(self._for_rows, width)]
        return lines

    def bindings(self) -> list[Key]:
        leave, label = self._session.leave, "quit and print it"
        keys = [*super().bindings(), Key("enter y", partial(leave, self.text), label, label)]
        if self._for_rows:
            label = "the same, for all rows"
            keys.append(Key("a", partial(leave, self._for_rows), label, label))
        return keys
