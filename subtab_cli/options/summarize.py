"""The options of `summarize`, `open_tour` and `train_policy`."""

from typing import Annotated, NotRequired, TypedDict

from subtab_cli.artifacts import Stored
from subtab_cli.errors import one_of
from subtab_cli.options.amounts import SHARE_OR_COUNT
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts
from subtab_cli.options.shared import BinsOptions, StateFile

FACET, SUPERSET, DISTRIB, NEIGHBORS = "by-facet", "by-superset", "by-distrib", "by-neighbors"
OPERATORS = (FACET, SUPERSET, DISTRIB, NEIGHBORS)

#: The weights of uniformity, diversity and novelty. They sum to 1.
Weights = tuple[float, float, float]
PRESETS: dict[str, Weights] = {
    "balanced": (1 / 3, 1 / 3, 1 / 3),
    "high-uniformity": (0.8, 0.1, 0.1),
    "high-diversity": (0.1, 0.8, 0.1),
    "high-novelty": (0.1, 0.1, 0.8),
    "low-novelty": (0.45, 0.45, 0.1),
}
INCREASING, DECREASING = "increasing-novelty", "decreasing-novelty"
SCHEMES = (*PRESETS, INCREASING, DECREASING)

DEFAULT_K = 10
DEFAULT_STEPS = 5
MOST_STEPS = 1000
#: The default `min_size`, as a share of the rows.
MIN_SIZE = 0.0025
#: By default, training runs as many episodes as it takes to reach this number of steps.
TRAINING_STEPS = 2400


class TourOptions(Reading, BinsOptions, total=False):
    """What every function that runs a tour takes."""

    steps: Annotated[
        int | None,
        Option(
            metavar="N",
            minimum=1,
            maximum=MOST_STEPS,
            help="Run the tour to N steps in all, with no prompt. [default: a prompt in a "
            f"terminal; else {DEFAULT_STEPS}, or one more with --state]",
        ),
    ]
    k: Annotated[
        int,
        Option(
            metavar="N",
            default=DEFAULT_K,
            minimum=1,
            maximum=50,
            help="Segments in a step, at most.",
        ),
    ]
    target: Annotated[
        str | None,
        Option(
            metavar="COLUMN[=VALUE]",
            completes="columns",
            help="Show this rate or mean in each segment, and seek segments that differ in it.",
        ),
    ]
    method: Annotated[
        str,
        Option(
            default="top1",
            choices=("swap", "top1", "rl", "random"),
            help="How the steps after the map are picked. swap replaces the map with the first "
            "step of the EDA4Sum paper.",
        ),
    ]
    weights: Annotated[
        str,
        Option(
            metavar="NAME|U,D,N",
            default="balanced",
            words=lambda: SCHEMES,
            help=f"The weights of uniformity, diversity and novelty: {', '.join(SCHEMES)}, or "
            "three numbers.",
        ),
    ]
    operators: Annotated[
        Texts,
        Option(
            metavar="NAMES", words=lambda: OPERATORS, help="Use only these, such as facet,superset."
        ),
    ]
    utility: Annotated[
        str,
        Option(
            default="screen",
            choices=("screen", "paper"),
            help="Reward a full screen of new, sizeable segments, or only EDA4Sum's three "
            "measures.",
        ),
    ]
    min_size: Annotated[
        float | None,
        Option(
            metavar=SHARE_OR_COUNT,
            help=f"The fewest rows in a segment. [default: {MIN_SIZE}]",
        ),
    ]
    min_uniformity: Annotated[
        float | None,
        Option(metavar="X", help="The threshold of --method swap. [default: the median]"),
    ]
    truth: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            completes="columns",
            help="Hide this column, and count how many of its groups the tour finds.",
        ),
    ]
    policy: Annotated[
        Stored | None, Option(metavar="FILE", help="The policy that guides, or that --train saves.")
    ]


class OpenTourOptions(TourOptions, total=False):
    state: StateFile


class SummarizeOptions(OpenTourOptions, total=False):
    segment: Annotated[
        int | None,
        Option(
            "--set", metavar="N", help="Take the next step from this segment; 0 is the whole table."
        ),
    ]
    operator: Annotated[
        str | None,
        Option(
            metavar="OPERATOR",
            words=lambda: OPERATORS,
            help="The next step's operator: by-facet, by-superset, by-distrib or by-neighbors.",
        ),
    ]
    attribute: Annotated[
        str | None,
        Option(metavar="COLUMN", completes="columns", help="The next step's column."),
    ]


class TrainOptions(TourOptions, total=False):
    episodes: Annotated[
        int | None,
        Option(
            metavar="N",
            minimum=1,
            help=f"Tours to train on. [default: {TRAINING_STEPS:,} steps' worth]",
        ),
    ]


class TourSettings(TypedDict):
    """The values of `TourOptions` that a tour runs with, as its state file stores them."""

    k: int
    method: str
    weights: str
    operators: list[str]
    utility: str
    min_size: int | float | None
    min_uniformity: int | float | None
    bin_count: int
    bins: str | None
    truth: str | None
    #: Version 0.1.0 stored none.
    target: NotRequired[str | None]
    policy: str | None
    seed: int
    #: The latest `steps` that was given. Evolving weights reach their final values at that step.
    horizon: int


def operator_named(name: str) -> str:
    """An operator's full name, from a name in any case and with or without `by-`.

    >>> operator_named("facet"), operator_named("By-Distrib")
    ('by-facet', 'by-distrib')
    """
    return one_of("by-" + name.strip().lower().removeprefix("by-"), OPERATORS, "operator")
