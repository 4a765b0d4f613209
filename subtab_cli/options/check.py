"""The options of `check`, and of learning, updating and exporting its checks."""

from pathlib import Path
from typing import Annotated, TypedDict

from subtab_cli.artifacts import Stored
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts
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
    each: Annotated[bool, Option(help="Judge each SOURCE by itself, in one report.")]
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


class HistoryOptions(TypedDict, total=False):
    batch_by: Annotated[
        str | None,
        Option(
            metavar="COLUMN[:PERIOD]",
            completes="columns",
            help="Learn from each hour, day, week, month, quarter, year or value of a column.",
        ),
    ]
    last: Annotated[
        int | None, Option(metavar="N", minimum=1, help="Learn from the last N batches only.")
    ]


class LearnOptions(Reading, HistoryOptions, total=False):
    #: The command line names this file with `--output`.
    to: Annotated[str | Path | None, Option(python_only=True, help="Also write the checks here.")]
    force: Force


class AcceptOptions(Reading, total=False):
    #: The command line has these names after `--accept`.
    only: Annotated[
        Texts, Option(python_only=True, help="The checks to alter, by name, column or kind.")
    ]


class ContractOptions(TypedDict, total=False):
    to: Annotated[str | Path | None, Option(python_only=True, help="Also write the contract here.")]
    name: Annotated[
        str | None, Option(python_only=True, help="The contract's name; by default, the file's.")
    ]
    force: Force
