"""What an exploration ends in: a file of its rows, or the command that gives its view."""

from collections.abc import Sequence
from functools import partial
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
            session.prompt = None if session.prompt is prompt else session.prompt
            session.say(f"Saved {plural(subset.opened.size, 'row')} to {path}.")

        session.run("Saving", lambda: write(path), saved)

    def submit(name: str) -> None:
        path = Path(name.strip()).expanduser()
        with files.guarding_inputs(session.source.known.inputs):
            files.refuse_input(path)
        if path.exists():
            session.say(f"{path} exists. Enter again replaces it.", "bold")
            prompt.offer = lambda: save(path)
        else:
            save(path)

    hint = f"Writes all {rows} as .csv, .parquet, .jsonl or .arrow"
    session.ask(prompt := Prompt("save to", submit, hint))


def show_command(session: Session, hidden: Sequence[str], calls: Sequence[Call]) -> None:
    subset = session.place.subset
    session.request(
        "Writing the command",
        lambda: script(subset, hidden, calls),
        lambda text: session.views.append(CommandView(session, text)),
    )


class CommandView(Reader):
    title = "command"

    def __init__(self, session: Session, text: str) -> None:
        super().__init__()
        self._session, self.text = session, text

    def content(self, width: int) -> list[Text]:
        return [
            Text("This gives the same view again:", "bold"),
            Text(),
            *in_full(self.text, width),
        ]

    def bindings(self) -> list[Key]:
        leave = partial(self._session.leave, self.text)
        return [
            *super().bindings(),
            Key("enter y", leave, "quit and print it", "quit and print it"),
        ]
