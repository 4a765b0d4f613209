"""Find near answers to a query that finds too few rows."""

from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.cli.stderr import say
from subtab_cli.options.relax import RelaxOptions


@command
def relax(options: RelaxOptions, source: Source, output: Output) -> None:
    """\b
    Example: subtab relax flights.parquet --where "origin = 'LGA' AND dest = 'SFO'"

    Widen a condition along hierarchies of values until it finds enough rows, with the least error.
    Here --where is the condition to widen; filter with --sql. If too few rows are within reach,
    it prints those and says why. It holds value counts and a sample in memory.
    """
    from subtab_cli.api.relax import relax
    from subtab_cli.render.relax import RelaxationView

    output.format()
    result = relax(source.data, **options)
    output.emit(RelaxationView(result))
    if result.shortfall:
        say(result.shortfall)
