"""The options of `bin` and `apply_bins`."""

from collections.abc import Mapping
from typing import Annotated

from subtab_cli.artifacts import Stored
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts
from subtab_cli.options.shared import BinsOptions

#: The ways to cut a column into ranges. The first is the default.
METHOD_NAMES = ("disc", "kde", "quantile", "width", "gap")


class BinOptions(Reading, BinsOptions, total=False):
    #: A method's name, several of them as `NAME` or `COLUMN=NAME`, or names by column.
    method: Annotated[
        Mapping[str, str] | Texts,
        Option(
            metavar="[COLUMN=]METHOD",
            default=METHOD_NAMES[0],
            repeats=True,
            words=lambda: METHOD_NAMES,
            completes="columns",
            help="disc (least relaxation error), kde, quantile, width or gap; may repeat.",
        ),
    ]
    tah: Annotated[
        Stored | None,
        Option(metavar="FILE", help="Take bins from the hierarchies of `subtab tah`."),
    ]
