"""The options of `check` and `learn_checks`."""

from pathlib import Path
from typing import Annotated

from subtab_cli.artifacts import Stored
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading
from subtab_cli.options.shared import Force


class CheckOptions(Reading, total=False):
    expect: Annotated[
        Stored | None, Option(metavar="FILE", help="Run this file's checks and no others.")
    ]
    fail_on: Annotated[
        str,
        Option(
            choices=("info", "warning", "error"),
            default="error",
            help="The least severity that fails.",
        ),
    ]
    allow_empty: Annotated[bool, Option(help="Pass a table with no rows.")]
    show_values: Annotated[bool, Option(help="Do not mask the columns that look personal.")]
    no_rows: Annotated[bool, Option(help="Show no offending rows in the report.")]
    rows_to: Annotated[
        str | Path | None, Option(metavar="FILE", help="Write every offending row here, unmasked.")
    ]
    #: The command line has this flag among its output options.
    escape_formulas: Annotated[
        bool, Option(python_only=True, help="In CSV, put ' before text that a spreadsheet runs.")
    ]


class LearnOptions(Reading, total=False):
    #: The command line names this file with `--output`.
    to: Annotated[str | Path | None, Option(python_only=True, help="Also write the checks here.")]
    force: Force
