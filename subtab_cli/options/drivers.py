"""The options of `drivers`."""

from typing import Annotated

from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts

#: By default, so many segments are listed, or one for each value of a target with more.
TOP_SEGMENTS = 5


class DriversOptions(Reading, total=False):
    """What to explain, and with which columns."""

    target: Annotated[
        str | None,
        Option(
            metavar="COLUMN[=VALUE]",
            completes="columns",
            help="The number whose mean, or the value whose rate, is to be explained.",
        ),
    ]
    ignore: Annotated[
        Texts,
        Option(
            metavar="A,B",
            repeats=True,
            completes="columns",
            help="Set these columns aside, such as those known only after the target.",
        ),
    ]
    top: Annotated[
        int | None,
        Option(
            metavar="N", minimum=1, help=f"List at most so many segments. [default: {TOP_SEGMENTS}]"
        ),
    ]
