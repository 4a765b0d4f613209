"""What changed from one table to another."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from subtab_cli.api.emptiness import with_columns
from subtab_cli.changes.alignment import align
from subtab_cli.changes.comparison import PairedRows, column_changes, explained_rows, pair_rows
from subtab_cli.changes.keys import find_key, key_faults
from subtab_cli.changes.listing import listed_rows
from subtab_cli.changes.results import Diff, TargetChange
from subtab_cli.changes.sides import Masking, Sides
from subtab_cli.changes.splitting import split_columns, split_table
from subtab_cli.changes.tolerances import read_tolerances
from subtab_cli.errors import UsageError
from subtab_cli.notes import MASK
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.diff import DiffOptions
from subtab_cli.options.reading import Data, Texts
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.quality.pii.masking import masking_messages
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import blaming
from subtab_cli.table.export import table_format, write_table
from subtab_cli.table.opening import open_pair, open_table
from subtab_cli.table.table import FEWEST_SAMPLE_ROWS, Table, sample_size

#: Without a key, rows are paired by all their cells, which is slow. Past this many cells on a side,
#: that is done only if nothing else shows that the tables differ, or if the rows are to be written.
_MOST_KEYLESS_CELLS = 5_000_000


@public
def diff(old: Data, new: Data = None, **options: Unpack[DiffOptions]) -> Diff:
    """Compare two sources, or the two parts of one that `split` tells apart.

    Rows are paired by `key`, or by a key that is found, and `rows_to` gets all that differ. The
    change in the mean of `target` is split into mix and rate. `mask` hides personal values.
    """
    options = with_defaults(DiffOptions, options)
    _check_combination(new, options)
    personal = Masking(looks_personal, lambda text: holds_personal([text]))
    masking = personal if options["mask"] else Masking()
    with (
        masking_messages() if options["mask"] else nullcontext(set[str]()) as names,
        _opened(old, new, options, masking) as tables,
    ):
        names.update(name for table in tables for name in (*table.names, *table.left_out))
        for table in tables:
            if not table.size:
                raise UsageError(f"{table.name} has no rows, so there is nothing to compare")
        before, after, schema = align(*tables)
        # Paired rows need no search of the sample for shifts, so a small one is enough.
        size = FEWEST_SAMPLE_ROWS if options["key"] else sample_size(len(after.columns))
        old_names = {c.column: c.old for c in schema if c.kind == "renamed" and c.old}
        sides = Sides.of(before, after, size, masking, old_names)
        target = _target(sides, options) if options["target"] else None
        paired = _by_key(sides, tables, options)
        if not paired and max(before.size, after.size) * len(after.columns) <= _MOST_KEYLESS_CELLS:
            paired = pair_rows(sides, (), (), {})
        changes, categories = column_changes(sides, paired)
        differ = changes or categories or before.size != after.size
        if not paired and (options["rows_to"] or not differ):
            paired = pair_rows(sides, (), (), {})
        if paired and (path := options["rows_to"]):
            rows = listed_rows(paired.found, list(paired.edited))
            write_table(rows, path, escape_formulas=options["escape_formulas"])
        key = paired.key if paired else ()
        named = [each.column for each in changes] + [each.column for each in categories]
        shown = {*key, *map(after.position, named)}
        return Diff(
            names=(before.name, after.name),
            sizes=(before.size, after.size),
            schema=tuple(schema),
            changes=tuple(changes),
            categories=tuple(categories),
            compared=len(after.columns),
            key=tuple(after.names[at] for at in key),
            key_found=bool(key) and not options["key"],
            rows=explained_rows(sides, paired) if paired else None,
            target=target,
            masked=tuple(after.names[at] for at in sorted(shown) if sides.hidden(at)),
        )


def _check_combination(new: Data, options: DiffOptions) -> None:
    if (new is None) == (not options["split"]):
        raise UsageError(f"give two sources, or one source and {option('split')}")
    if options["key"] and options["no_key"]:
        raise UsageError(f"give {option('key')} or {option('no_key')}, not both")
    if options["by"] and not options["target"]:
        raise UsageError(f"{option('by')} names the groups for {option('target')}; give both")
    if options["rows_to"] is not None:
        table_format(Path(options["rows_to"]))  # an unknown suffix fails before the tables are read


@contextmanager
def _opened(
    old: Data, new: Data, options: DiffOptions, masking: Masking
) -> Iterator[tuple[Table, Table]]:
    if not (split := options["split"]):
        with open_pair(old, new, options) as (before, after):
            if before.name == after.name:
                before = replace(before, name=f"{before.name} (old)")
                after = replace(after, name=f"{after.name} (new)")
            yield before, after
        return
    with open_table(old, options, mentions=split) as table, blaming(option("split")):
        table = with_columns(table, split_columns(table, split))
        yield split_table(table, split, masking)


def _by_key(sides: Sides, tables: tuple[Table, Table], options: DiffOptions) -> PairedRows | None:
    """The rows paired by the key that was given or else found, or None if there is neither."""
    tolerances = read_tolerances(sides.new, options["tolerance"])
    if options["key"]:
        key = _shared_positions(sides, tables, options["key"])
        faults = [key_faults(table, key) for table in (sides.old, sides.new)]
        return pair_rows(sides, key, faults, tolerances)
    if not options["no_key"] and (found := find_key(sides)):
        return pair_rows(sides, found[0], found[1:], tolerances)
    if tolerances:
        raise UsageError(f"{option('tolerance')} is for paired rows; give {option('key')}")
    return None


def _shared_positions(sides: Sides, tables: tuple[Table, Table], names: Texts) -> list[int]:
    try:
        return sides.new.positions(names)
    except UsageError:
        for table in tables:  # the error then names the table that lacks the column
            table.positions(names)
        raise


def _target(sides: Sides, options: DiffOptions) -> TargetChange:
    from subtab_cli.changes.mix import Averaged, target_change
    from subtab_cli.mining.transactions import parse_targets
    from subtab_cli.segments.targets import measures_of

    (at, value), *others = parse_targets(sides.new, [str(options["target"])])
    if others:
        raise UsageError(f"{option('target')} takes one column")
    # The values that can be named are those of both sides' samples.
    both = sides.sample.table
    both = both.with_sample(replace(sides.sample, total=len(sides.second)))
    measure, *more = measures_of(both, at, value, masked=sides.hidden(at))
    if more:
        named = option("target", f"{measure.column.name}=VALUE")
        raise UsageError(f'"{measure.column.name}" has several values; give {named}')
    hidden = value is None and measure.event and sides.hidden(at)
    name = f"{measure.column.name} = {MASK}" if hidden else measure.words
    target = Averaged(name, at, bool(measure.event), measure.sql, measure.numbers(sides.sample))
    return target_change(sides, target, sides.new.positions(options["by"]))
