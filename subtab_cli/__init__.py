"""Preview, profile, check and explore tables too big to read.

The public functions live in `subtab_cli.api` and load on first use, so that importing this
package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subtab_cli.api.evaluate import evaluate as evaluate
    from subtab_cli.api.subtable import subtable as subtable

_MODULE_OF = {
    "evaluate": "evaluate",
    "subtable": "subtable",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.api.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)
