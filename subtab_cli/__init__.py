"""Preview, profile, check and explore tables too big to read.

The public names load on first use, so that importing this package costs nothing. They are listed
twice: as imports for type checkers, and in `_NAMES` for run time. A test keeps the two equal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from subtab_cli.version import __version__ as __version__

_NAMES = {
    "api.bin": "apply_bins bin",
    "api.check": "check learn_checks",
    "api.checks_file": "accept_changes export_checks",
    "api.clean": "clean",
    "api.compare": "compare",
    "api.drivers": "drivers",
    "api.diff": "diff",
    "api.embed": "embed load_embedding",
    "api.evaluate": "evaluate",
    "api.open_table": "OpenTable open_table",
    "api.patterns": "emulate patterns rank_rules",
    "api.profile": "Explanation Profiled profile profiling similar",
    "api.relax": "relax relax_rows",
    "api.replay": "replay",
    "api.report": "HtmlReport profile_report",
    "api.rows": "rows",
    "api.rules": "rule_rows rules",
    "api.subtable": "subtable",
    "api.summarize": "open_tour summarize train_policy",
    "api.tah": "Hierarchies tah_build tah_edit tah_show",
    "attribution.results": "Drivers",
    "binning.summary": "Binning",
    "changes.results": "Diff",
    "errors": "InputError LimitError SubtabError UsageError",
    "explore.patterns.results": "LearnedInterest RankedRules Regrets Round",
    "explore.patterns.session": "PatternSession",
    "explore.tour.result": "Tour",
    "explore.tour.rlsum": "Policy",
    "explore.tour.session": "TourSession",
    "mining.catalog": "Item",
    "mining.results": "Itemset Itemsets Rule RuleCount RuleRows Rules",
    "preview.comparison": "Comparison",
    "preview.embedding": "Embedding Neighbours",
    "preview.replay": "Replay",
    "preview.result": "SubTable",
    "preview.score": "Evaluation",
    "quality.checks.report": "Backtest CheckReport Outcome",
    "quality.checks.suite": "LearnedChecks",
    "quality.checks.workflows.accept": "AcceptedChanges CheckChange",
    "quality.checks.workflows.odcs": "DataContract",
    "quality.group_statistics": "GroupedProfile",
    "quality.similar_values": "SimilarValues",
    "quality.results": "ColumnProfile Finding Profile Severity",
    "relaxation.results": "Relaxation",
    "results": "Result",
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names.split()}

if TYPE_CHECKING:
    from subtab_cli.api.bin import apply_bins as apply_bins
    from subtab_cli.api.bin import bin as bin
    from subtab_cli.api.check import check as check
    from subtab_cli.api.check import learn_checks as learn_checks
    from subtab_cli.api.checks_file import accept_changes as accept_changes
    from subtab_cli.api.checks_file import export_checks as export_checks
    from subtab_cli.api.clean import clean as clean
    from subtab_cli.api.compare import compare as compare
    from subtab_cli.api.diff import diff as diff
    from subtab_cli.api.drivers import drivers as drivers
    from subtab_cli.api.embed import embed as embed
    from subtab_cli.api.embed import load_embedding as load_embedding
    from subtab_cli.api.evaluate import evaluate as evaluate
    from subtab_cli.api.open_table import OpenTable as OpenTable
    from subtab_cli.api.open_table import open_table as open_table
    from subtab_cli.api.patterns import emulate as emulate
    from subtab_cli.api.patterns import patterns as patterns
    from subtab_cli.api.patterns import rank_rules as rank_rules
    from subtab_cli.api.profile import Explanation as Explanation
    from subtab_cli.api.profile import Profiled as Profiled
    from subtab_cli.api.profile import profile as profile
    from subtab_cli.api.profile import profiling as profiling
    from subtab_cli.api.profile import similar as similar
    from subtab_cli.api.relax import relax as relax
    from subtab_cli.api.relax import relax_rows as relax_rows
    from subtab_cli.api.replay import replay as replay
    from subtab_cli.api.report import HtmlReport as HtmlReport
    from subtab_cli.api.report import profile_report as profile_report
    from subtab_cli.api.rows import rows as rows
    from subtab_cli.api.rules import rule_rows as rule_rows
    from subtab_cli.api.rules import rules as rules
    from subtab_cli.api.subtable import subtable as subtable
    from subtab_cli.api.summarize import open_tour as open_tour
    from subtab_cli.api.summarize import summarize as summarize
    from subtab_cli.api.summarize import train_policy as train_policy
    from subtab_cli.api.tah import Hierarchies as Hierarchies
    from subtab_cli.api.tah import tah_build as tah_build
    from subtab_cli.api.tah import tah_edit as tah_edit
    from subtab_cli.api.tah import tah_show as tah_show
    from subtab_cli.attribution.results import Drivers as Drivers
    from subtab_cli.binning.summary import Binning as Binning
    from subtab_cli.changes.results import Diff as Diff
    from subtab_cli.errors import InputError as InputError
    from subtab_cli.errors import LimitError as LimitError
    from subtab_cli.errors import SubtabError as SubtabError
    from subtab_cli.errors import UsageError as UsageError
    from subtab_cli.explore.patterns.results import LearnedInterest as LearnedInterest
    from subtab_cli.explore.patterns.results import RankedRules as RankedRules
    from subtab_cli.explore.patterns.results import Regrets as Regrets
    from subtab_cli.explore.patterns.results import Round as Round
    from subtab_cli.explore.patterns.session import PatternSession as PatternSession
    from subtab_cli.explore.tour.result import Tour as Tour
    from subtab_cli.explore.tour.rlsum import Policy as Policy
    from subtab_cli.explore.tour.session import TourSession as TourSession
    from subtab_cli.mining.catalog import Item as Item
    from subtab_cli.mining.results import Itemset as Itemset
    from subtab_cli.mining.results import Itemsets as Itemsets
    from subtab_cli.mining.results import Rule as Rule
    from subtab_cli.mining.results import RuleCount as RuleCount
    from subtab_cli.mining.results import RuleRows as RuleRows
    from subtab_cli.mining.results import Rules as Rules
    from subtab_cli.preview.comparison import Comparison as Comparison
    from subtab_cli.preview.embedding import Embedding as Embedding
    from subtab_cli.preview.embedding import Neighbours as Neighbours
    from subtab_cli.preview.replay import Replay as Replay
    from subtab_cli.preview.result import SubTable as SubTable
    from subtab_cli.preview.score import Evaluation as Evaluation
    from subtab_cli.quality.checks.report import Backtest as Backtest
    from subtab_cli.quality.checks.report import CheckReport as CheckReport
    from subtab_cli.quality.checks.report import Outcome as Outcome
    from subtab_cli.quality.checks.suite import LearnedChecks as LearnedChecks
    from subtab_cli.quality.checks.workflows.accept import AcceptedChanges as AcceptedChanges
    from subtab_cli.quality.checks.workflows.accept import CheckChange as CheckChange
    from subtab_cli.quality.checks.workflows.odcs import DataContract as DataContract
    from subtab_cli.quality.group_statistics import GroupedProfile as GroupedProfile
    from subtab_cli.quality.results import ColumnProfile as ColumnProfile
    from subtab_cli.quality.results import Finding as Finding
    from subtab_cli.quality.results import Profile as Profile
    from subtab_cli.quality.results import Severity as Severity
    from subtab_cli.quality.similar_values import SimilarValues as SimilarValues
    from subtab_cli.relaxation.results import Relaxation as Relaxation
    from subtab_cli.results import Result as Result
else:
    # Type checkers must not see these two, or they would accept any name.
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext subtab_cli` displays large frames as their sub-tables."""
    from subtab_cli.notebook.extension import load

    load(shell)


def unload_ipython_extension(shell: object) -> None:
    from subtab_cli.notebook.extension import unload

    unload(shell)
