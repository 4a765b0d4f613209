"""Reading `--target COLUMN` and `--target COLUMN=VALUE`, and finding the bins that they name."""

from collections.abc import Sequence
from dataclasses import replace

from subtab_cli.binning.bins import Bin, ColumnBins, value_label
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.notes import note
from subtab_cli.table.scans.counts import count_groups
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import literal
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A column's position, and the value that the user named, if any.
Targets = Sequence[tuple[int, str | None]]


def parse_targets(table: Table, targets: Sequence[str]) -> Targets:
    """The targets in a user's words. A column's name may itself hold an equals sign."""
    found: list[tuple[int, str | None]] = []
    for text in targets:
        cuts = [at for at, char in enumerate(text) if char == "=" and text not in table.names]
        if cuts:
            cut = next((at for at in cuts if text[:at].strip() in table.names), cuts[0])
            found.append((table.position(text[:cut].strip()), text[cut + 1 :].strip()))
        else:
            found += [(at, None) for at in table.positions(text)]
    return found


def with_values(bins: ColumnBins, values: Sequence[float | str]) -> ColumnBins:
    """Bins in which these values are no longer `other`. Those of named values keep their codes."""
    named = {value for each in bins.bins for value in each.values}
    new = (value for value in values if value not in named)
    own = (Bin(value_label(bins.column, value), "values", values=(value,)) for value in new)
    return replace(bins, bins=(*bins.bins[:-3], *own, *bins.bins[-3:]))


def named_bin(table: Table, bins: ColumnBins, text: str) -> tuple[ColumnBins, str]:
    """The label of the bin that a label or a value names, and bins that have that bin."""
    column, labels = bins.column, [each.label for each in bins.bins if each.in_rules]
    if text in labels:
        return bins, text
    is_text = not column.kind.ordered and column.kind is not Kind.BOOLEAN
    wanted = literal(text) if is_text else f"try_cast({literal(text)} AS {column.value_type})"
    value = column.number if column.kind.ordered else column.text
    found = count_groups(table.filter(f"{column.value} = {wanted}"), [bins.sql, value])
    if not found and bins.ranged and not column.format:
        # A number that no row holds lies in a range all the same.
        alone = f"FROM (SELECT {wanted} AS {column.sql}) WHERE NOT {column.missing}"
        found = dict.fromkeys(table.engine.run(f"SELECT {bins.sql}, {value} {alone}"), 0)
    if not found:
        hint = did_you_mean(text, labels) or f"; its bins are {listing(labels, 8)}"
        raise UsageError(f'--target: no row has "{text}" in "{column.name}"{hint}')
    code, held = next(iter(found))
    if bins.bins[code].kind == "other":
        return with_values(bins, [held]), value_label(column, held)
    if bins.ranged:
        note(f"--target takes the bin that holds {text}: {bins.describe(code)}")
    return bins, bins.bins[code].label
