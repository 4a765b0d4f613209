"""What every result of a public function can do."""

import json
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pyarrow


class Result:
    """A result has the forms of its command's output: JSON, a table, text and HTML.

    A subclass names the `View` that gives them: `class Rules(Result, view="rules.RulesView")`.
    The view is imported from `subtab_cli.render` on first use, so features do not depend on it.
    """

    _view_path: ClassVar[str]

    def __init_subclass__(cls, view: str | None = None, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if view is not None:
            cls._view_path = view
        # `dataclass` keeps a `__repr__` only if the class itself defines one.
        if "__repr__" not in vars(cls):
            cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `-f json`."""
        return json.loads(self.to_json())

    def to_json(self) -> str:
        """The text that the command prints with `-f json`."""
        return self._view().json_text()

    def to_arrow(self) -> "pyarrow.Table":
        """What the command writes with `-f arrow`."""
        return self._view().arrow()

    def to_text(self, format: str = "table", *, escape_formulas: bool = False) -> str:
        """What the command prints with `-f FORMAT`, such as `csv`, or `junit` for a check."""
        return self._view().formatted(format, escape_formulas=escape_formulas)

    def to_markdown(self) -> str:
        """What the command prints with `-f markdown`."""
        return self.to_text("markdown")

    def to_html(self) -> str:
        """The page of `-f html` if the result has one, and otherwise what a notebook shows."""
        return self.to_text("html") if "html" in self._view().format_names() else self._repr_html_()

    def save(self, path: str | Path) -> None:
        """Write what the command writes with `-o PATH`. The suffix picks the format."""
        self._view().save(Path(path))

    def __repr__(self) -> str:
        return self._view().text()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(self._view().text())

    def _repr_html_(self) -> str:
        return self._view().html_fragment()

    def _view(self) -> Any:
        module, _, name = self._view_path.rpartition(".")
        return getattr(import_module(f"subtab_cli.render.{module}"), name)(self)
