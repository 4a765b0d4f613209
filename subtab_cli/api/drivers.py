"""The columns and segments that go with a high or a low target."""

from typing import Unpack

from subtab_cli.api.emptiness import explain_empty
from subtab_cli.attribution.analysis import analyse
from subtab_cli.attribution.results import Drivers
from subtab_cli.errors import UsageError
from subtab_cli.mining.transactions import parse_targets
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.drivers import DriversOptions
from subtab_cli.options.reading import Data
from subtab_cli.spelling import option
from subtab_cli.table.opening import open_table
from subtab_cli.words import listing


@public
def drivers(data: Data, **options: Unpack[DriversOptions]) -> Drivers:
    """Find the columns and the segments that go with a high or a low `target`.

    The target is a column of numbers, for its mean, or `COLUMN=VALUE`, for that value's rate. A
    column of categories stands for the rates of its values. Columns in `ignore` are set aside.
    """
    options = with_defaults(DriversOptions, options)
    with open_table(data, options) as table:
        if not options["target"]:
            raise UsageError(f"give {option('target')}, one of {listing(table.names, 8)}")
        (at, value), *others = parse_targets(table, [options["target"]])
        if others:
            raise UsageError(f"{option('target')} takes one column")
        ignored = table.positions(options["ignore"])
        if at in ignored:
            raise UsageError(f'{option("ignore")} names the target, "{table.names[at]}"')
        if not table.size:
            explain_empty(table, data, options)
            raise UsageError(f"{table.name} has no rows to explain")
        return analyse(table, at, value, ignored, options["top"])
