"""The options of `profile --clean` that apply to a cleaned table."""

from pathlib import Path
from typing import Annotated

from subtab_cli.options.declare import Option
from subtab_cli.options.profile import ProfileOptions


class CleanOptions(ProfileOptions, total=False):
    convert: Annotated[
        bool, Option(help="With --clean, turn money, percentages and quantities into numbers.")
    ]
    changes: Annotated[
        str | Path | None,
        Option(metavar="FILE", help="With --clean, write each repair to this table."),
    ]
