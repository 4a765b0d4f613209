"""`subtab_cli.subtable`, with a result that knows how to show itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec

from subtab_cli.api import subtable as api
from subtab_cli.preview.result import SubTable
from subtab_cli.render.subtable_html import SubTablePage
from subtab_cli.render.terminal import render, width_of

P = ParamSpec("P")


@dataclass(frozen=True, repr=False)
class ShownSubTable(SubTable):
    """A sub-table that prints as it does in a terminal, and is HTML in a notebook."""

    def __repr__(self) -> str:
        return render(SubTablePage(self).terminal(width_of(None)), None).decode().rstrip("\n")

    def _repr_html_(self) -> str:
        return SubTablePage(self).fragment()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self))


def _shown(function: Callable[P, SubTable]) -> Callable[P, ShownSubTable]:
    @wraps(function)
    def showing(*arguments: P.args, **options: P.kwargs) -> ShownSubTable:
        return ShownSubTable(**vars(function(*arguments, **options)))

    return showing


subtable = _shown(api.subtable)
