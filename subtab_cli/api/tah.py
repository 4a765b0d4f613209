"""Type abstraction hierarchies: trees of a column's values, from the general to the specific."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from subtab_cli import files
from subtab_cli.artifacts import Stored, name_of
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.hierarchy import edit as editing
from subtab_cli.hierarchy import file as document
from subtab_cli.hierarchy.bins import cut_bins
from subtab_cli.hierarchy.build import Method, build
from subtab_cli.hierarchy.fitting import column_for, weights_by_name
from subtab_cli.hierarchy.survey import Survey
from subtab_cli.hierarchy.tree import Hierarchy
from subtab_cli.options.reading import Data, Reading
from subtab_cli.options.shared import BIN_COUNT, MOST_BINS
from subtab_cli.results import Result
from subtab_cli.table.opening import open_table
from subtab_cli.table.schema.column import Column
from subtab_cli.table.table import Table
from subtab_cli.words import listing


@dataclass(frozen=True)
class Hierarchies(Result, view="tah.HierarchiesView"):
    hierarchies: tuple[Hierarchy, ...]

    def to_json(self) -> str:
        return document.dumps(self.hierarchies)

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the file that `tah=` takes. An existing one is replaced only with `force`."""
        files.refuse_edited(Path(path), force=force)
        with files.replacing(Path(path)) as draft:
            draft.write_text(self.to_json(), encoding="utf-8")


def tah_build(
    data: Data,
    *,
    joint: bool = False,
    greedy: bool = False,
    nary: bool = False,
    by: str | None = None,
    leaf_size: int | None = None,
    weights: Mapping[str, float] | None = None,
    popularity: float = 0,
    bin_count: int = BIN_COUNT,
    **reading: Unpack[Reading],
) -> Hierarchies:
    """Build a hierarchy for each of `columns`, or one over all of them if they are `joint`.

    The other columns remain as evidence for categories, by their `weights`, unless they are in
    `exclude`. A category with fewer rows than `popularity`, a count or a share, is not
    clustered. `by` names a column with one tree for each of its values.
    """
    if leaf_size is not None and leaf_size < 1:
        raise UsageError("--leaf-size must be at least 1")
    if not 0 <= popularity < math.inf:
        raise UsageError("--popularity must be a share or a number of rows")
    if not 2 <= bin_count <= MOST_BINS:
        raise UsageError(f"--bin-count must be from 2 to {MOST_BINS}")
    if greedy and not joint:
        raise UsageError("--greedy is a way to build --joint trees; give both")
    wanted = reading.pop("columns", None)
    with open_table(data, reading) as opened:
        table = opened.with_inferred_types()
        context = table.column(by) if by else None
        names = _tree_columns(table, wanted, context, joint)
        survey = Survey(table, weights_by_name(table, weights), popularity, bin_count)
        survey = survey.reading(1 if joint else len(names))
        groups = [names] if joint else [[name] for name in names]
        return Hierarchies(tuple(build(survey, groups, Method(nary, greedy, leaf_size), context)))


def tah_show(
    path: str | Path, *, columns: str | Sequence[str] | None = None, context: str | None = None
) -> Hierarchies:
    """Read a file's hierarchies: all, or those with any of `columns` and in one `context`."""
    return Hierarchies(tuple(_choose(document.load(Path(path)), columns, context)))


def tah_edit(
    path: str | Path,
    action: str,
    *words: str,
    columns: str | Sequence[str] | None = None,
    context: str | None = None,
) -> Hierarchies:
    """Edit one hierarchy in its file, and return it. A refused edit leaves the file as it was.

    The actions and their words are those of `subtab tah edit`.
    """
    if str(path) == "-":
        raise UsageError("tah edit changes a file in place, so it cannot read standard input")
    hierarchies = document.load(Path(path), updating=True)
    chosen = _choose(hierarchies, columns, context)
    if len(chosen) > 1:
        contexts = len({tuple(each.columns) for each in chosen}) == 1
        titles = listing([each.title for each in chosen])
        option = "--context" if contexts else "--columns"
        raise UsageError(f"{path} has trees of {titles}; choose one with {option}")
    edited = editing.edit(chosen[0], action, words)
    every = tuple(edited if each is chosen[0] else each for each in hierarchies)
    Hierarchies(every).save(path, force=True)
    return Hierarchies((edited,))


def bins_from_hierarchies(table: Table, tah: Stored, count: int) -> dict[str, ColumnBins]:
    """Bins by column name, for the table's columns that have a tree of their own in a file.

    Named nodes become bins. A tree without names is cut into at most `count`.
    """
    table, bins = table.with_inferred_types(), {}
    for hierarchy in document.load(tah):
        own, *others = hierarchy.domain.columns
        if not others and not hierarchy.context and (column := column_for(table, own)):
            bins[column.name] = cut_bins(hierarchy, column, count)
    if not bins:
        raise UsageError(
            f"{name_of(tah)} has no tree of one column of {table.name}; "
            "--joint and --by trees give no bins"
        )
    return bins


def _tree_columns(
    table: Table, wanted: str | Sequence[str] | None, by: Column | None, joint: bool
) -> list[str]:
    columns = [table.columns[at] for at in table.positions(wanted)] or [
        column for column in table.columns if column.kind.ordered or not joint
    ]
    names = [column.name for column in columns if column != by]
    if not names:
        kind = "column of numbers or dates" if joint else "column"
        raise UsageError(f"{table.name} has no {kind} left to build a tree of")
    return names


def _choose(
    hierarchies: list[Hierarchy], columns: str | Sequence[str] | None, context: str | None
) -> list[Hierarchy]:
    known = {name.lower(): name for each in hierarchies for name in each.columns}
    given = [columns] if isinstance(columns, str) else columns or ()
    names = [
        n.strip() for text in given for n in ([text] if text.lower() in known else text.split(","))
    ]
    for name in names:
        if name.lower() not in known:
            raise UsageError(f'no tree of "{name}"{did_you_mean(name, known.values())}')
    wanted = {known[name.lower()] for name in names}
    chosen = [each for each in hierarchies if not wanted or wanted & set(each.columns)]
    if context is None:
        return chosen
    values = [each.context.value for each in chosen if each.context]
    if context not in values:
        raise UsageError(f'no tree in the context "{context}"{did_you_mean(context, values)}')
    return [each for each in chosen if each.context and each.context.value == context]
