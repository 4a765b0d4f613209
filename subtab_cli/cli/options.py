"""Single options that several commands share, so that each means the same everywhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option

MinSupport = Annotated[
    float,
    Option(
        "--min-support",
        metavar="SHARE",
        help="The least share of rows that a rule holds in, or a row count if above 1.",
    ),
]
MinConfidence = Annotated[
    float, Option("--min-confidence", metavar="SHARE", help="The least confidence of a rule.")
]
BinsFile = Annotated[
    Path | None, Option("--bins", metavar="FILE", help="Use the bins that `subtab bin` wrote.")
]
BinCount = Annotated[
    int, Option("--bin-count", metavar="N", help="Ranges for each column of numbers or dates.")
]
Force = Annotated[bool, Option("--force", help="Replace a file that may hold edits.")]


@dataclass(frozen=True)
class Scoring:
    """What a sub-table's score depends on."""

    target: Annotated[
        list[str] | None,
        Option(
            "--target",
            repeats=True,
            metavar="COLUMN",
            completes="columns",
            help="The column to explain; may repeat.",
        ),
    ] = None
    alpha: Annotated[
        float,
        Option(
            "--alpha", metavar="SHARE", help="The weight of coverage against diversity, 0 to 1."
        ),
    ] = 0.5
    min_support: MinSupport = 0.1
    min_confidence: MinConfidence = 0.6
    bins: BinsFile = None
    bin_count: BinCount = 5

    @property
    def given(self) -> dict[str, Any]:
        return vars(self) | {"target": self.target or ()}


def whole_numbers(text: str, option: str) -> list[int]:
    """
    >>> whole_numbers("1, 5,7", "--rows")
    [1, 5, 7]
    """
    try:
        return [int(part) for part in text.replace(",", " ").split()]
    except ValueError:
        raise UsageError(f'{option} takes whole numbers such as 1,5,7, not "{text}"') from None
