"""The options of `tah build`, `tah show` and `tah edit`."""

from collections.abc import Iterable, Mapping
from typing import Annotated, TypedDict

from subtab_cli.errors import UsageError
from subtab_cli.options.amounts import SHARE_OR_COUNT
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts
from subtab_cli.options.shared import BinCount
from subtab_cli.spelling import option

#: About how many leaves a tree of numbers has by default. More would make its file hard to edit.
DEFAULT_LEAVES = 256
#: How many levels below the root are drawn by default, so that a tree fits on one screen.
DEFAULT_DEPTH = 3


def parse_weights(texts: Iterable[str]) -> dict[str, float]:
    """
    >>> parse_weights(["a=2", "b=c=0.5"])
    {'a': 2.0, 'b=c': 0.5}
    """
    weights = {}
    for text in texts:
        name, _, number = text.rpartition("=")
        try:
            weights[name.strip()] = float(number if name else "")
        except ValueError:
            raise UsageError(f'{option("weights")} takes COLUMN=NUMBER, not "{text}"') from None
    return weights


def weights_option(help_: str) -> Option:
    return Option(
        "--weight",
        metavar="COLUMN=W",
        repeats=True,
        parse=parse_weights,
        completes="columns",
        help=help_,
    )


_COLUMNS = Option(
    metavar="A,B", repeats=True, completes="columns", help="The trees of these columns."
)


#: The slides' methods go together, so each of these names chooses them all.
COBASE_METHODS = ("cobase", "pki", "disc")


class MethodOption(TypedDict, total=False):
    method: Annotated[
        str,
        Option(
            default="informed",
            choices=("informed", *COBASE_METHODS),
            help="How to compare values. cobase, pki and disc all choose CoBase's methods.",
        ),
    ]


def is_informed(options: MethodOption) -> bool:
    return options["method"] not in COBASE_METHODS


class SeriesOptions(TypedDict, total=False):
    """How a table holds time series: a row for each series and time."""

    series: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            completes="columns",
            help="Compare time series: one for each value of this column.",
        ),
    ]
    time: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            completes="columns",
            help="The time of --series. [default: the only column of dates]",
        ),
    ]
    match: Annotated[
        str,
        Option(
            default="shape",
            choices=("shape", "level"),
            help="Whether series are alike by their rises and falls, or by their values.",
        ),
    ]


class CorrelationOptions(BinCount, MethodOption, total=False):
    """How the other columns decide which categories of a column are alike."""

    weights: Annotated[
        Mapping[str, float] | None, weights_option("A column's weight as evidence; may repeat.")
    ]
    popularity: Annotated[
        float,
        Option(
            metavar=SHARE_OR_COUNT,
            default=0,
            minimum=0,
            help="Cluster only the categories that have so many rows.",
        ),
    ]


class TahBuildOptions(Reading, CorrelationOptions, SeriesOptions, total=False):
    #: Declared again for its help: it chooses the trees, and the other columns are still read.
    columns: Annotated[Texts, _COLUMNS]
    joint: Annotated[bool, Option(help="One tree over all the columns, by M-DISC.")]
    greedy: Annotated[bool, Option(help="With --joint, rate each cut by its own column alone.")]
    nary: Annotated[bool, Option(help="Let a node have over two children.")]
    by: Annotated[
        str | None,
        Option(
            metavar="COLUMN", completes="columns", help="One tree for each value of this column."
        ),
    ]
    leaf_size: Annotated[
        int | None,
        Option(
            metavar="N",
            minimum=1,
            help="The most distinct numbers in a leaf. "
            f"[default: 1, or more past {DEFAULT_LEAVES} values]",
        ),
    ]


class TreeSelection(TypedDict, total=False):
    """Which of a file's hierarchies to show or edit."""

    columns: Annotated[Texts, _COLUMNS]
    context: Annotated[str | None, Option(metavar="VALUE", help="The tree for this value of --by.")]
