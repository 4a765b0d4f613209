"""The options of `diff`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts


class DiffOptions(Reading, total=False):
    split: Annotated[
        str | None,
        Option(
            metavar="COLUMN|CONDITION",
            completes="columns",
            help="Split one source by a column's two values; or the new rows meet a condition.",
        ),
    ]
    key: Annotated[
        Texts,
        Option(
            metavar="A,B",
            repeats=True,
            completes="columns",
            help="The columns that identify a row. [default: a key that is found]",
        ),
    ]
    no_key: Annotated[bool, Option(help="Do not look for a key.")]
    #: A number, entries such as `price=1%`, or each column's amount by its name.
    tolerance: Annotated[
        float | Mapping[str, float | str] | Texts,
        Option(
            metavar="[COLUMN=]AMOUNT",
            completes="columns",
            repeats=True,
            help="Numbers this close are equal, such as 0.01 or price=1%; may repeat.",
        ),
    ]
    target: Annotated[
        str | None,
        Option(
            metavar="COLUMN[=VALUE]",
            completes="columns",
            help="Split the change in this mean or rate into mix and rate.",
        ),
    ]
    by: Annotated[
        Texts,
        Option(
            metavar="A,B",
            repeats=True,
            completes="columns",
            help="The groups for --target. [default: the columns whose mix explains most]",
        ),
    ]
    rows_to: Annotated[
        str | Path | None,
        Option(metavar="FILE", help="Write every added, removed and changed row here, unmasked."),
    ]
    mask: Annotated[
        bool, Option(help="Mask the columns that look personal, as Markdown and --exit-code do.")
    ]
    #: The command line has this flag among its output options.
    escape_formulas: Annotated[
        bool, Option(python_only=True, help="In CSV, put ' before text that a spreadsheet runs.")
    ]
