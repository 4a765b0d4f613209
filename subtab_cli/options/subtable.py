"""The options of `subtable`, and the names of the methods that choose a sub-table."""

import math
from typing import Annotated

from subtab_cli.artifacts import Stored
from subtab_cli.errors import UsageError, one_of
from subtab_cli.options.amounts import SHARE
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts
from subtab_cli.options.shared import BinsOptions, RuleThresholds
from subtab_cli.spelling import option

#: The default weight of coverage in the score, as in the SubTab paper.
ALPHA = 0.5
QUICK_METHODS = ("miniature", "search", "embedding", "head-tail", "nc")
#: These keep trying until their budget is spent.
SLOW_METHODS = ("ran", "mab", "greedy", "semi-greedy", "embdi")
METHODS = (*QUICK_METHODS, *SLOW_METHODS)
#: The default k with `transpose`, where each row takes a column of the screen.
TRANSPOSED_ROWS = 4
#: The values of `label` that name no column.
LABEL_MODES = ("auto", "none")
_ALIASES = {"default": "miniature", "random": "ran", "head": "head-tail"}


class ScoreOptions(Reading, RuleThresholds, BinsOptions, total=False):
    """What a sub-table's score depends on."""

    target: Annotated[
        Texts,
        Option(
            metavar="COLUMN[=VALUE]",
            repeats=True,
            completes="columns",
            help="The column, or the value, to explain; may repeat.",
        ),
    ]
    alpha: Annotated[
        float,
        Option(
            metavar=SHARE,
            default=ALPHA,
            minimum=0,
            maximum=1,
            help="The weight of coverage against diversity, 0 to 1.",
        ),
    ]


class PreviewOptions(ScoreOptions, total=False):
    """The options that apply to every method."""

    k: Annotated[int, Option(metavar="N", default=10, minimum=1, help="Rows to show.")]
    l: Annotated[int, Option(metavar="N", default=10, minimum=1, help="Columns to show.")]
    label: Annotated[
        str,
        Option(
            metavar="auto|none|COLUMN",
            default="auto",
            words=lambda: LABEL_MODES,
            completes="columns",
            help="The column that names the rows.",
        ),
    ]


class SubTableOptions(PreviewOptions, total=False):
    method: Annotated[
        str | None,
        Option(
            metavar="METHOD",
            words=lambda: METHODS,
            help="miniature keeps the table's proportions, search optimises the SubTab paper's "
            "score, and embedding is that paper's method. The baselines are "
            "head-tail, nc, ran, mab, greedy, semi-greedy and embdi. "
            "[default: miniature; search with --alpha]",
        ),
    ]
    exact: Annotated[bool, Option(help="Read every row and column, however large the source is.")]
    transpose: Annotated[bool, Option(help="Give a line to every column, and show a few rows.")]
    embedding: Annotated[
        Stored | None, Option(metavar="FILE", help="Choose by the vectors of `subtab embed`.")
    ]
    budget: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="The time for a slow baseline. [default: a fixed number of tries]",
        ),
    ]


def method_name(typed: str) -> str:
    """The entry of `METHODS` that a name or an alias stands for, in any case."""
    return one_of(_ALIASES.get(typed.lower(), typed.lower()), METHODS, "method")


def check_budget(budget: float | None) -> None:
    if budget is not None and not 0 < budget < math.inf:
        raise UsageError(f"{option('budget')} must be a number of seconds above 0")
