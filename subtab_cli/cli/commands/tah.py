"""Build, show and edit hierarchies of a column's values."""

from pathlib import Path
from typing import Annotated

import click

from subtab_cli.cli.command import Argument, command, command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.options.declare import Option
from subtab_cli.options.shared import Force
from subtab_cli.options.tah import DEFAULT_DEPTH, TahBuildOptions, TreeSelection

tah = click.Group(
    "tah",
    no_args_is_help=False,
    help="""\b
Example: subtab tah build flights.parquet --columns distance,carrier -o trees.json

Type abstraction hierarchies: trees of a column's values, from the general to the specific.
`subtab relax` widens conditions along them, and `subtab bin --tah` cuts bins from them. Only
value counts and a sample are held in memory.
""",
)

File = Annotated[Path, Argument(metavar="FILE", help="The JSON that `subtab tah build` wrote.")]
Depth = Annotated[
    int | None,
    Option(
        metavar="N",
        minimum=0,
        help="Levels to draw below the root; 0 for all. "
        f"[default: {DEFAULT_DEPTH}, or all in a table of nodes]",
    ),
]


@command_with_formats("mermaid")
def build(
    options: TahBuildOptions,
    source: Source,
    output: Output,
    depth: Depth = None,
    force: Force = False,
) -> None:
    """\b
    Example: subtab tah build flights.parquet --columns distance,carrier -o trees.json

    Build a hierarchy for each column. Here --columns names the trees, and the other columns
    remain as evidence for which categories are alike. It holds value counts and a sample in
    memory, and up to 200 MB to cluster 5,000 categories. -f mermaid exports the drawing.

    \b
    A tree of time series:
      subtab tah build prices.csv --series symbol --columns close
    """
    from subtab_cli.api.tah import tah_build
    from subtab_cli.render.tah import HierarchiesView

    _check_output(output, force=force)
    output.emit(HierarchiesView(tah_build(source.data, **options), depth))


@command_with_formats("mermaid")
def show(
    file: File, options: TreeSelection, output: Output, depth: Depth = None, force: Force = False
) -> None:
    """\b
    Example: subtab tah show trees.json --columns carrier --depth 2

    Draw a file's hierarchies, or export them with -f mermaid. It holds only the file in memory.
    """
    from subtab_cli.api.tah import tah_show
    from subtab_cli.render.tah import HierarchiesView

    _check_output(output, force=force)
    output.emit(HierarchiesView(tah_show(file, **options), depth))


@command
def edit(
    file: File,
    action: Annotated[str, Argument(metavar="ACTION", help="name, add, move, delete or prune.")],
    words: Annotated[
        list[str], Argument(repeats=True, metavar="WORD", help="The nodes and names.")
    ],
    options: TreeSelection,
    depth: Depth = None,
    quiet: Annotated[bool, Option("-q --quiet", help="Do not draw the result.")] = False,
) -> None:
    """\b
    Example: subtab tah edit trees.json --columns distance add long 2000..

    Change one hierarchy in its file, and compute its figures again. An edit that would lose a
    value or overlap ranges is refused. It holds only the file in memory.

    \b
      name NODE NAME [NODE NAME]...  name nodes; an empty name removes one
      add NAME NODE...               gather nodes under a new one
      move NODE... PARENT            move nodes with their subtrees
      delete NODE...                 remove nodes; their children move up
      prune NODE...                  remove the subtrees below nodes

    A NODE is an id such as @3, a name, a label, a value, or a range such as 500..999 or 2000..
    with its bounds included. Put -- before words that start with a minus.
    """
    from subtab_cli.api.tah import tah_edit
    from subtab_cli.render.tah import HierarchiesView

    result = tah_edit(file, action, *words, **options)
    if not quiet:
        Output().emit(HierarchiesView(result, depth))


# The list of commands would otherwise show the start of each example.
build.short_help = "Build trees from a table."
show.short_help = "Draw a file's trees."
edit.short_help = "Name, add, move and delete nodes."
tah.commands.update(build=build, show=show, edit=edit)


def _check_output(output: Output, *, force: bool) -> None:
    """Before the work, refuse a wrong format or a hierarchies file that would be overwritten."""
    from subtab_cli.hierarchy.file import HIERARCHIES

    if output.format() == "json" and output.file:
        HIERARCHIES.refuse_overwrite(output.file, force=force)
