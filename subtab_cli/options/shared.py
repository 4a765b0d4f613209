"""The options that several commands share, so that each means the same everywhere."""

from pathlib import Path
from typing import Annotated, TypedDict

from subtab_cli.artifacts import HasState, Stored
from subtab_cli.errors import UsageError
from subtab_cli.options.amounts import SHARE, SHARE_OR_COUNT
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Texts

BIN_COUNT = 5
MOST_BINS = 1000
MIN_SUPPORT = 0.1
MIN_CONFIDENCE = 0.6

Force = Annotated[bool, Option(help="Replace a file that may hold edits.")]
#: A state file, or an earlier session or tour to go on from, which is left unchanged.
State = str | Path | HasState
StateFile = Annotated[
    State | None,
    Option(metavar="FILE", help="Keep the session here, and go on from what it holds."),
]


class BinCount(TypedDict, total=False):
    bin_count: Annotated[
        int,
        Option(
            metavar="N",
            default=BIN_COUNT,
            minimum=2,
            maximum=MOST_BINS,
            help="Ranges for each column of numbers or dates.",
        ),
    ]


class BinsOptions(BinCount, total=False):
    """Where a command's bins come from."""

    bins: Annotated[
        Stored | None, Option(metavar="FILE", help="Use the bins that `subtab bin` wrote.")
    ]


class RuleThresholds(TypedDict, total=False):
    min_support: Annotated[
        float,
        Option(
            metavar=SHARE_OR_COUNT,
            default=MIN_SUPPORT,
            help="The fewest rows that a rule holds in, such as 0.05, 5% or 200.",
        ),
    ]
    min_confidence: Annotated[
        float,
        Option(
            metavar=SHARE,
            default=MIN_CONFIDENCE,
            minimum=0,
            maximum=1,
            help="The least confidence of a rule.",
        ),
    ]


class ItemOptions(BinsOptions, total=False):
    """What counts as an item, for the commands that mine itemsets."""

    target: Annotated[
        Texts,
        Option(
            metavar="COLUMN[=VALUE]",
            repeats=True,
            completes="columns",
            help="The column, or value, to explain.",
        ),
    ]
    flags: Annotated[
        bool, Option(help="In columns of 0 and 1, or false and true, only 1 is an item.")
    ]
    basket: Annotated[
        Texts,
        Option(
            metavar="ID,ITEM",
            completes="columns",
            help="Rows are order lines: group ITEM values by ID.",
        ),
    ]


def whole_numbers(text: str, subject: str) -> list[int]:
    """The numbers in a text, separated by commas or spaces. An error names the `subject`.

    >>> whole_numbers("1, 5,7", "--rank")
    [1, 5, 7]
    """
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise UsageError(f'{subject} takes whole numbers such as 1,5,7, not "{text}"') from None
