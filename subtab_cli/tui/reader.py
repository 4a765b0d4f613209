"""A view of text that only scrolls."""

from abc import abstractmethod

from rich.text import Text

from subtab_cli.tui.view import Key, ScreenView, clamped, scrolling_keys


class Reader(ScreenView):
    def __init__(self) -> None:
        self.top = 0
        self._lines: list[Text] = []
        self._width, self._height = 0, 1

    @abstractmethod
    def content(self, width: int) -> list[Text]:
        """All the lines. They are made again only when the width changes."""

    def lines(self, width: int, height: int) -> list[Text]:
        if width != self._width:
            self._lines = [Text.assemble(" ", line) for line in self.content(width - 2)]
        self._width, self._height = width, height
        self.scroll(0)
        return self._lines[self.top : self.top + height]

    def bindings(self) -> list[Key]:
        return scrolling_keys(self.scroll, self._height - 1)

    def scroll(self, lines: int) -> None:
        self.top = clamped(self.top + lines, len(self._lines) - self._height + 1)

    def hint(self) -> str:
        return "↓ for more" if self.top + self._height < len(self._lines) else ""
