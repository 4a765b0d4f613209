"""Preview, profile, check and explore tables too big to read.

The public functions live in `subtab_cli.api` and load on first use, so that importing this
package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from subtab_cli.errors import InputError as InputError
from subtab_cli.errors import LimitError as LimitError
from subtab_cli.errors import SubtabError as SubtabError
from subtab_cli.errors import UsageError as UsageError

if TYPE_CHECKING:
    from subtab_cli.api.bin import apply_bins as apply_bins
    from subtab_cli.api.bin import bin as bin
    from subtab_cli.api.check import check as check
    from subtab_cli.api.check import learn_checks as learn_checks
    from subtab_cli.api.compare import compare as compare
    from subtab_cli.api.embed import embed as embed
    from subtab_cli.api.embed import load_embedding as load_embedding
    from subtab_cli.api.evaluate import evaluate as evaluate
    from subtab_cli.api.patterns import emulate as emulate
    from subtab_cli.api.patterns import patterns as patterns
    from subtab_cli.api.patterns import rank_rules as rank_rules
    from subtab_cli.api.profile import profile as profile
    from subtab_cli.api.relax import relax as relax
    from subtab_cli.api.replay import replay as replay
    from subtab_cli.api.rules import rules as rules
    from subtab_cli.api.subtable import subtable as subtable
    from subtab_cli.api.summarize import summarize as summarize
    from subtab_cli.api.summarize import train_policy as train_policy
    from subtab_cli.api.tah import tah_build as tah_build
    from subtab_cli.api.tah import tah_edit as tah_edit
    from subtab_cli.api.tah import tah_show as tah_show

_MODULE_OF = {
    "apply_bins": "api.bin",
    "bin": "api.bin",
    "check": "api.check",
    "compare": "api.compare",
    "embed": "api.embed",
    "emulate": "api.patterns",
    "evaluate": "api.evaluate",
    "learn_checks": "api.check",
    "load_embedding": "api.embed",
    "patterns": "api.patterns",
    "profile": "api.profile",
    "rank_rules": "api.patterns",
    "relax": "api.relax",
    "replay": "api.replay",
    "rules": "api.rules",
    "subtable": "api.subtable",
    "summarize": "api.summarize",
    "tah_build": "api.tah",
    "tah_edit": "api.tah",
    "tah_show": "api.tah",
    "train_policy": "api.summarize",
}


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_MODULE_OF, "InputError", "LimitError", "SubtabError", "UsageError"])


def load_ipython_extension(shell: object) -> None:
    """`%load_ext subtab_cli` displays large frames as their sub-tables."""
    from subtab_cli.notebook.extension import load

    load(shell)


def unload_ipython_extension(shell: object) -> None:
    from subtab_cli.notebook.extension import unload

    unload(shell)
