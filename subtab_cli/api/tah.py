"""Type abstraction hierarchies: trees of a column's values, from the general to the specific."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from subtab_cli.artifacts import Stored, name_of
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.hierarchy.bins import cut_bins
from subtab_cli.hierarchy.build import build
from subtab_cli.hierarchy.edit import edit
from subtab_cli.hierarchy.file import artifact_for, load, to_document
from subtab_cli.hierarchy.reader import matching_column
from subtab_cli.hierarchy.series_reader import check_series_options
from subtab_cli.hierarchy.tree import Hierarchy
from subtab_cli.options.amounts import refuse_all_rows
from subtab_cli.options.declare import only, public, with_defaults
from subtab_cli.options.reading import Data, Reading, listed
from subtab_cli.options.tah import TahBuildOptions, TreeSelection
from subtab_cli.results import Result
from subtab_cli.spelling import option
from subtab_cli.table.opening import open_table
from subtab_cli.table.table import Table
from subtab_cli.words import listing


@dataclass(frozen=True)
class Hierarchies(Result, view="tah.HierarchiesView"):
    """Some trees. Any `tah=` takes this object, or the file that `save` writes."""

    hierarchies: tuple[Hierarchy, ...]

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the file. It may hold edits, so an existing one is replaced only with `force`."""
        artifact_for(self.hierarchies).save(path, to_document(self.hierarchies), force=force)

    def draw(self, depth: int | None = None) -> str:
        """The trees as text, down to `depth` levels below the root, or all levels for 0."""
        return replace(self._view(), depth=depth).text()

    def to_mermaid(self, depth: int | None = None) -> str:
        """The trees as a Mermaid flowchart. `depth` is as in `draw`."""
        return replace(self._view(), depth=depth).mermaid()


@public
def tah_build(data: Data, **options: Unpack[TahBuildOptions]) -> Hierarchies:
    """Build a hierarchy for each of `columns`, or one over all of them if they are `joint`.

    The other columns decide which categories are alike, by their `weights`, unless they are in
    `exclude`. A category with fewer rows than `popularity`, a count or a share, is not
    clustered. `by` names a column with one tree for each of its values. With `series`, each tree
    clusters that column's values by the course of one of `columns` over `time`.
    """
    if options.get("greedy") and not options.get("joint"):
        raise UsageError(f"{option('greedy')} is a way to build {option('joint')} trees; give both")
    refuse_all_rows("popularity", options.get("popularity"))
    check_series_options(options)
    if options.get("series") and options.get("joint"):
        raise UsageError(f"give {option('series')} or {option('joint')}, not both")
    reading = only(Reading, options)
    reading.pop("columns", None)
    with open_table(data, reading) as table:
        trees = build(table.with_inferred_types(), with_defaults(TahBuildOptions, options))
        return Hierarchies(tuple(trees))


@public
def tah_show(path: Stored, **options: Unpack[TreeSelection]) -> Hierarchies:
    """The hierarchies of a file or a result: all, or those with any of `columns` in a `context`."""
    return Hierarchies(tuple(_select(load(path), options)))


@public
def tah_edit(
    path: Stored, action: str, *words: str, **options: Unpack[TreeSelection]
) -> Hierarchies:
    """Edit one hierarchy. The actions and their words are those of `subtab tah edit`.

    A file is changed in place, unless the edit is refused, and the edited hierarchy is returned.
    A result is not changed: an edited copy is returned, with all its hierarchies.
    """
    if not isinstance(path, Result) and str(path) == "-":
        raise UsageError("tah edit changes a file in place, so it cannot read standard input")
    hierarchies = load(path, updating=True)
    chosen = _select(hierarchies, options)
    if len(chosen) > 1:
        same_columns = len({tuple(_names(each)) for each in chosen}) == 1
        titles = listing([each.title for each in chosen])
        remedy = option("context" if same_columns else "columns")
        raise UsageError(f"{name_of(path)} has trees of {titles}; choose one with {remedy}")
    edited = edit(chosen[0], action, words)
    updated = Hierarchies(tuple(edited if each is chosen[0] else each for each in hierarchies))
    if isinstance(path, Result):
        return updated
    updated.save(path, force=True)
    return Hierarchies((edited,))


def bins_from_hierarchies(table: Table, tah: Stored, count: int) -> dict[str, ColumnBins]:
    """Bins by column name, for each column of the table that has a tree of its own in `tah`.

    Named nodes become bins. A tree without names is cut into at most `count` bins.
    """
    table, bins = table.with_inferred_types(), {}
    for hierarchy in load(tah):
        own, *others = hierarchy.domain.columns
        if not others and not hierarchy.context and (column := matching_column(table, own)):
            bins[column.name] = cut_bins(hierarchy, column, count)
    if not bins:
        raise UsageError(
            f"{name_of(tah)} has no tree of one column of {table.name}; "
            f"{option('joint')} and {option('by')} trees give no bins"
        )
    return bins


def _names(hierarchy: Hierarchy) -> list[str]:
    return [*hierarchy.columns, *hierarchy.measures]


def _select(hierarchies: list[Hierarchy], selection: TreeSelection) -> list[Hierarchy]:
    known = {name.lower(): name for each in hierarchies for name in _names(each)}
    wanted = set()
    for text in listed(selection.get("columns")):
        for name in map(str.strip, [text] if text.lower() in known else text.split(",")):
            if name.lower() not in known:
                raise UsageError(f'no tree of "{name}"{did_you_mean(name, known.values())}')
            wanted.add(known[name.lower()])
    chosen = [each for each in hierarchies if not wanted or wanted & set(_names(each))]
    if (context := selection.get("context")) is None:
        return chosen
    values = [each.context.value for each in chosen if each.context]
    if context not in values:
        raise UsageError(f'no tree in the context "{context}"{did_you_mean(context, values)}')
    return [each for each in chosen if each.context and each.context.value == context]
