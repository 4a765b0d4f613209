"""The options of `rows`."""

from typing import Annotated

from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading


class RowsOptions(Reading, total=False):
    sort: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            completes="columns",
            help="Order the rows by this column's values; missing ones come last.",
        ),
    ]
    descending: Annotated[bool, Option(help="With --sort, put the greatest first.")]
