"""The options of `evaluate`, whose command also runs `compare` and `replay`."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from subtab_cli.options.declare import Option, reworded
from subtab_cli.options.reading import Texts
from subtab_cli.options.shared import whole_numbers
from subtab_cli.options.subtable import METHODS, PreviewOptions, ScoreOptions
from subtab_cli.spelling import option

#: What a sweep can vary, and the values that it tries unless others are given.
SWEEPS = {
    "bins": (3, 5, 7, 10),
    "support": (0.05, 0.1, 0.2, 0.3),
    "confidence": (0.5, 0.6, 0.7, 0.8),
}
#: Texts such as `support` or `bins=3,5,7`, or the values for each name.
Sweep = Texts | Mapping[str, Sequence[float]]


class EvaluateOptions(ScoreOptions, total=False):
    rows: Annotated[
        Sequence[int] | None,
        Option(
            metavar="1,5,7",
            parse=lambda text: whole_numbers(text, option("rows")),
            help="The numbers of the rows to score.",
        ),
    ]
    show: Annotated[
        Texts,
        Option(
            metavar="A,B",
            repeats=True,
            completes="columns",
            help="The columns to score with --rows. [default: all]",
        ),
    ]


class MethodsOptions(PreviewOptions, total=False):
    """The options for running several methods on one table."""

    k: Annotated[int, reworded(PreviewOptions, "k", "Rows for each method.")]
    l: Annotated[int, reworded(PreviewOptions, "l", "Columns for each method.")]
    methods: Annotated[
        Texts,
        Option(
            "--method",
            metavar="METHODS",
            repeats=True,
            words=lambda: METHODS,
            help="Compare only these methods.",
        ),
    ]
    #: None gives each slow method a fixed number of tries instead.
    budget: Annotated[
        float | None, Option(metavar="SECONDS", default=2, help="The time for each slow method.")
    ]


class CompareOptions(MethodsOptions, total=False):
    sweep: Annotated[
        Sweep,
        Option(
            metavar="NAME[=A,B]",
            repeats=True,
            words=lambda: SWEEPS,
            help="Compare while varying bins, support or confidence; may repeat.",
        ),
    ]
