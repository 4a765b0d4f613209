"""The options that say what counts as an item, for the commands that mine itemsets."""

from typing import Annotated

from subtab_cli.options.declare import Option

FlagColumns = Annotated[
    bool, Option("--flags", help="In columns of 0 and 1, or false and true, only 1 is an item.")
]
Basket = Annotated[
    str | None,
    Option(
        "--basket",
        metavar="ID,ITEM",
        completes="columns",
        help="Rows are order lines: group ITEM values by ID.",
    ),
]
ItemTarget = Annotated[
    list[str] | None,
    Option(
        "--target",
        repeats=True,
        metavar="COLUMN[=VALUE]",
        completes="columns",
        help="The column, or value, to explain.",
    ),
]
