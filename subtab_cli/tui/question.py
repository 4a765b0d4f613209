"""What the Ask views share: an answer from the worker, listed so that Enter shows its rows."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Generic, TypeVar

from subtab_cli.api.explorer.script import Call
from subtab_cli.notes import collecting
from subtab_cli.render.explorer.entry import ListEntry, remarks
from subtab_cli.tui.leaving import show_command
from subtab_cli.tui.listing import ListView
from subtab_cli.tui.session import Session
from subtab_cli.tui.view import Key

T = TypeVar("T")


class Question(ListView, Generic[T]):
    """A question about the rows of a place, and perhaps about its column `target`."""

    #: The word for this kind of question, and what the progress bar says.
    name: str
    activity: str
    answer: T

    def __init__(self, session: Session, target: str | None = None) -> None:
        super().__init__(session)
        self.place, self.target = session.place, target
        self.subset = self.place.subset
        self._notes: list[str] = []
        self._hidden = session.layout.hidden
        self.options = self.subset.options(self._hidden)
        self.title = f"{self.name} of {target}" if target else self.name

    @abstractmethod
    def find(self) -> T:
        """Runs on the worker. It imports what it needs, so that the explorer starts sooner."""

    @abstractmethod
    def answer_entries(self, width: int) -> Iterable[ListEntry]: ...

    @abstractmethod
    def calls(self) -> Sequence[Call]:
        """The commands that give the answer."""

    def open(self) -> None:
        """Show the answer, in place of any other view. Each is found only once."""
        key = (self.name, self.target, self._hidden)
        if known := self.place.answers.get(key):
            self.session.views = [known]
            return

        def found(answer: T) -> None:
            self._take(answer)
            self.place.answers[key] = self
            self.session.views = [self]

        self.session.request(self.activity, partial(self._noting, self.find), found)

    def show(self, answer: T) -> None:
        self.answer, self.cursor = answer, 0
        self.changed()

    def advance(self, work: Callable[[], T]) -> None:
        self.session.request(self.activity, partial(self._noting, work), self._take)

    def entries(self, width: int) -> Iterable[ListEntry]:
        return [*self.answer_entries(width), *remarks(self._notes, width)]

    def bindings(self) -> list[Key]:
        command = partial(show_command, self.session, self._hidden, self.calls())
        return [
            *super().bindings(),
            Key(
                "enter",
                self.pick,
                "show rows" * bool(self.current),
                "show the entry's rows",
                "Drill",
            ),
            Key("y", command, "command", "the command for this view", "Leave"),
        ]

    def target_key(self) -> Key:
        """For a question that may be about the column under the cursor, or about none."""
        other = None if self.target else self.session.layout.current
        label = f"focus on {other}" if other else "drop the focus"
        return Key(
            "t", type(self)(self.session, other).open, label, "ask about the cursor's column", "Ask"
        )

    def _noting(self, work: Callable[[], T]) -> T:
        with collecting() as notes:
            answer = work()
        self._notes = notes
        return answer

    def _take(self, answer: T) -> None:
        """The notes stand under the answer, and leave the status line to the view's hint."""
        self.session.message = self.session.prompt = None
        self.show(answer)
