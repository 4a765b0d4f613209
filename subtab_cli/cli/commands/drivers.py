"""Find the columns and segments that go with a high or low target."""

from subtab_cli.cli.command import command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.options.drivers import DriversOptions


@command_with_formats("where")
def drivers(options: DriversOptions, source: Source, output: Output) -> None:
    """\b
    Example: subtab drivers customers.csv --target churn=yes

    Rank the columns by how much of a target they explain, and list the segments of rows in which
    its rate or mean is unusually high or low. It searches a sample, which it holds in memory, and
    counts each segment over all rows.
    """
    from subtab_cli.api.drivers import drivers
    from subtab_cli.render.drivers import DriversView

    output.format()
    output.emit(DriversView(drivers(source.data, **options)))
