"""Build, show and edit hierarchies of a column's values."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from subtab_cli import files
from subtab_cli.cli import options, pairs
from subtab_cli.cli.command import Argument, command, command_with_formats
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.options.declare import Option

if TYPE_CHECKING:
    from subtab_cli.api.tah import Hierarchies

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
Columns = Annotated[
    list[str] | None,
    Option(
        "--columns",
        repeats=True,
        metavar="A,B",
        completes="columns",
        help="The trees of these columns.",
    ),
]
Depth = Annotated[
    int | None,
    Option(
        "--depth",
        metavar="N",
        minimum=0,
        help="Levels to draw below the root; 0 for all. [default: 3, or all in a table of nodes]",
    ),
]


@dataclass(frozen=True)
class Choice:
    columns: Columns = None
    context: Annotated[
        str | None, Option("--context", metavar="VALUE", help="The tree for this value of --by.")
    ] = None


@command_with_formats("mermaid")
def build(
    output: Output,
    columns: Columns = None,
    *,
    source: Source,
    joint: Annotated[
        bool, Option("--joint", help="One tree over all the columns, by M-DISC.")
    ] = False,
    greedy: Annotated[
        bool, Option("--greedy", help="With --joint, rate each cut by its own column alone.")
    ] = False,
    nary: Annotated[bool, Option("--nary", help="Let a node have over two children.")] = False,
    by: Annotated[
        str | None,
        Option(
            "--by",
            metavar="COLUMN",
            completes="columns",
            help="One tree for each value of this column.",
        ),
    ] = None,
    leaf_size: Annotated[
        int | None,
        Option(
            "--leaf-size",
            metavar="N",
            help="The most distinct numbers in a leaf. [default: 1, or more past 256 values]",
        ),
    ] = None,
    weight: Annotated[
        list[str] | None,
        Option(
            "--weight",
            repeats=True,
            metavar="COLUMN=W",
            completes="columns",
            help="A column's weight as evidence; may repeat.",
        ),
    ] = None,
    popularity: Annotated[
        float,
        Option(
            "--popularity",
            metavar="N",
            help="Cluster only categories with so many rows, or this share of rows if below 1.",
        ),
    ] = 0,
    bin_count: options.BinCount = 5,
    depth: Depth = None,
    force: options.Force = False,
) -> None:
    """\b
    Example: subtab tah build flights.parquet --columns distance,carrier -o trees.json

    Build a hierarchy for each column. Here --columns names the trees, and the other columns
    remain as evidence for which categories are alike. It holds value counts and a sample in
    memory, and up to 200 MB to cluster 5,000 categories. -f mermaid exports the drawing.
    """
    from subtab_cli.api.tah import tah_build

    if output.format("mermaid") == "json":
        files.refuse_edited(output.file, force=force)
    result = tah_build(
        source.data,
        joint=joint,
        greedy=greedy,
        nary=nary,
        by=by,
        leaf_size=leaf_size,
        weights=pairs.weights(weight),
        popularity=popularity,
        bin_count=bin_count,
        **source.reading,
    )
    _emit(result, output, depth)


@command_with_formats("mermaid")
def show(
    file: File, choice: Choice, output: Output, depth: Depth = None, force: options.Force = False
) -> None:
    """\b
    Example: subtab tah show trees.json --columns carrier --depth 2

    Draw a file's hierarchies, or export them with -f mermaid. It holds only the file in memory.
    """
    from subtab_cli.api.tah import tah_show

    if output.format("mermaid") == "json":
        files.refuse_edited(output.file, force=force)
    _emit(tah_show(file, columns=choice.columns, context=choice.context), output, depth)


@command
def edit(
    file: File,
    action: Annotated[str, Argument(metavar="ACTION", help="name, add, move, delete or prune.")],
    words: Annotated[
        list[str], Argument(repeats=True, metavar="WORD", help="The nodes and names.")
    ],
    choice: Choice,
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

    result = tah_edit(file, action, *words, columns=choice.columns, context=choice.context)
    if not quiet:
        _emit(result, Output(), depth)


# The list of commands would otherwise show the start of each example.
build.short_help = "Build trees from a table."
show.short_help = "Draw a file's trees."
edit.short_help = "Name, add, move and delete nodes."
tah.commands.update(build=build, show=show, edit=edit)


def _emit(result: "Hierarchies", output: Output, depth: int | None) -> None:
    from subtab_cli.render.tah import HierarchiesView

    if (format_ := output.format("mermaid")) == "json":  # the file's own, compact layout
        with output.stream() as out:
            out.write(result.to_json().encode())
    else:
        drawn = format_ in ("table", "markdown", "mermaid")
        output.emit(HierarchiesView(result, depth if drawn else depth or 0), "mermaid")
