"""What fills the middle of the screen, and the keys that it answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from rich.text import Text

Group = Literal["Move", "Drill", "Ask", "Leave"]

_SPELLED = {"enter": "Enter", "escape": "Esc", "tab": "Tab", "space": "Space"}


@dataclass(frozen=True)
class Key:
    """One line declares a key for the keyboard, the footer and the help.

    `names` are characters or Textual's names of keys, separated by spaces. A key is in the footer
    if it has a `label`, and in the help if it has a `help`.
    """

    names: str
    action: Callable[[], object]
    label: str = ""
    help: str = ""
    group: Group = "Move"

    @property
    def spelled(self) -> str:
        name = self.names.split()[0]
        return _SPELLED.get(name, name)


class ScreenView(ABC):
    #: What the trail calls the view.
    title = ""

    @abstractmethod
    def lines(self, width: int, height: int) -> list[Text]:
        """At most `height` lines."""

    @abstractmethod
    def bindings(self) -> list[Key]: ...

    @abstractmethod
    def scroll(self, lines: int) -> None:
        """Move down by so many lines or entries, or up if that is negative."""

    def hint(self) -> str:
        """What the status line says when there is no news."""
        return ""

    def click(self, x: int, y: int) -> None:  # noqa: B027
        """A click on a cell of `lines`."""

    def rest(self) -> None:  # noqa: B027
        """Called while the user and the worker are both idle."""


def scrolling_keys(scroll: Callable[[int], object], page: int) -> list[Key]:
    far = 1 << 62
    steps = {"up k": -1, "down j": 1, "pageup ctrl+b": -page, "pagedown ctrl+f": page}
    steps |= {"home ctrl+home": -far, "end ctrl+end G": far}
    return [Key(names, partial(scroll, step)) for names, step in steps.items()]


def clamped(number: int, count: int) -> int:
    """The nearest position among so many, or 0 if there are none."""
    return max(0, min(number, count - 1))


def top_showing(top: int, first: int, last: int, height: int) -> int:
    """The nearest first line of a window that shows some lines, or at least the first of them."""
    return min(max(top, last - height + 1), first)
