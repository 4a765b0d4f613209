"""The options of `patterns`, `rank_rules` and `emulate`."""

from typing import Annotated, TypedDict

from subtab_cli.options.amounts import SHARE_OR_COUNT
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading
from subtab_cli.options.shared import ItemOptions

#: What an emulated user can rank by.
MEASURE_NAMES = ("freq", "chi2", "surprise")
#: The most items that a pattern can have.
LONGEST = 40
#: The default `max_length` if no `min_support` is given. In a wide table, a typical frequent
#: pattern has dozens of items, which is too many to read.
READABLE_LENGTH = 5


class PatternOptions(Reading, ItemOptions, total=False):
    k: Annotated[
        int, Option(metavar="N", default=5, minimum=2, maximum=20, help="Patterns in a round.")
    ]
    keep: Annotated[
        int, Option(metavar="N", default=1, help="Show the best N again in the next round.")
    ]
    min_support: Annotated[
        float | None,
        Option(
            metavar=SHARE_OR_COUNT,
            help="The fewest rows that a pattern holds in. [default: picked to suit the table]",
        ),
    ]
    max_length: Annotated[
        int | None,
        Option(
            metavar="N",
            minimum=1,
            maximum=LONGEST,
            help="The most items in a pattern. "
            f"[default: {READABLE_LENGTH}; {LONGEST} with a support]",
        ),
    ]
    method: Annotated[
        str,
        Option(
            default="bayes",
            choices=("bayes", "letsip"),
            help="How your interest is learned. letsip follows the LetSIP paper.",
        ),
    ]
    features: Annotated[
        str, Option(metavar="ILFT", default="ILFT", help="letsip: items, length, frequency, rows.")
    ]
    range: Annotated[float, Option(metavar="A", default=0.1, help="letsip: the lowest quality.")]
    cell: Annotated[
        str,
        Option(
            metavar="random|topM",
            default="top1",
            words=lambda: ["random", "top1", "top2", "top3"],
            help="letsip: what to take from a cell.",
        ),
    ]


class EmulateOptions(PatternOptions, total=False):
    rounds: Annotated[
        int, Option(metavar="N", default=30, minimum=1, maximum=1000, help="Rounds to emulate.")
    ]


class PatternSettings(TypedDict):
    """The values of `PatternOptions` that a session runs with, as its state file stores them."""

    k: int
    keep: int
    method: str
    min_support: int | float | None
    max_length: int | None
    target: list[str]
    flags: bool
    basket: str | None
    bins: str | None
    bin_count: int
    features: str
    range: float
    cell: str
    seed: int
