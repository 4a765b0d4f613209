"""The bins file: JSON that people read and edit.

A range gives only the edge that it stays `below`, so that no edit can leave a gap or an overlap.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NotRequired, TypedDict

from subtab_cli import words
from subtab_cli.artifacts import Artifact, Stored, validate
from subtab_cli.binning.bins import Bin, ColumnBins
from subtab_cli.binning.fit import Bins
from subtab_cli.binning.values import held, number_of, typed
from subtab_cli.table.predicates import STEPS, edge_text, value_label
from subtab_cli.table.schema.column import Column, Kind

#: Codes are 16 bits wide.
MOST_IN_A_COLUMN = 60_000

#: A stored type for each kind of column that the file can name.
_STORED: dict[str, str] = {
    Kind.BOOLEAN: "BOOLEAN",
    Kind.INTEGER: "BIGINT",
    Kind.NUMBER: "DOUBLE",
    Kind.DATE: "DATE",
    Kind.TIMESTAMP: "TIMESTAMP",
    Kind.TIME: "TIME",
    Kind.TEXT: "VARCHAR",
    Kind.BINARY: "BLOB",
    Kind.NESTED: "VARCHAR[]",
}
_NUMBER = r"-?\d+(\.\d+)?"
_EDGE = r"-?\d[\d.,:e+ -]*"
#: Matches the labels that `Range` makes.
_SPAN = re.compile(rf"any|(<|>=) {_EDGE}|{_EDGE} to <?{_EDGE}")

_Scalar = bool | int | float | str


class BinEntry(TypedDict, total=False):
    """A bin in the file. It has just one of `below`, `values` and `takes`."""

    label: str | None
    below: _Scalar | None
    values: list[_Scalar]
    takes: str


class ColumnEntry(TypedDict):
    name: str
    type: NotRequired[str]
    #: Each is a `BinEntry`. They are validated column by column, so that an error names its column.
    bins: list[Any]


class BinsFile(TypedDict):
    columns: list[ColumnEntry]


def _is_one_line(value: object) -> bool:
    return isinstance(value, dict) and not value.keys() & {"columns", "bins"}


BINS_FILE = Artifact("bins", BinsFile, editable=True, inline=_is_one_line)


def column_entry(bins: ColumnBins, counts: Sequence[int], **more: object) -> dict[str, Any]:
    """A column as the file holds it. Empty `other`, `invalid` and `missing` bins are left out."""
    column, entries = bins.column, []
    for bin_, count in zip(bins.bins, counts, strict=True):
        entry: dict[str, Any] = {"label": bin_.label}
        if bin_.kind == "range":
            entry["below"] = None if bin_.high is None else typed(column, bin_.high)
        elif bin_.kind == "values":
            entry["values"] = [typed(column, value) for value in bin_.values]
        elif count or bin_.label != bin_.kind:
            entry["takes"] = bin_.kind
        else:
            continue
        entries.append(entry | {"count": count})
    return {"name": column.name, "type": column.kind.value, **more, "bins": entries}


def read_bins(source: Stored) -> Bins:
    with BINS_FILE.opened(source) as document:
        return parse_columns(document["columns"])


def parse_columns(entries: object) -> Bins:
    """The bins in a list of `ColumnEntry`. Raises a ValueError that says what is wrong."""
    found = []
    for entry in validate(entries, list[ColumnEntry]):
        name = _encodable(entry["name"])
        try:
            if (stored := _STORED.get(entry.get("type", ""))) is None:
                raise ValueError(f'"type" must be one of {", ".join(_STORED)}')
            bins = validate(entry["bins"], list[BinEntry])
            found.append(_parse_column(Column(name, stored), bins))
        except ValueError as error:
            raise ValueError(f'in column "{name}", {error}') from error
    _refuse_repeats((bins.column.name.lower() for bins in found), "the column")
    if not found:
        raise ValueError("it has no columns")
    return tuple(found)


def _parse_column(column: Column, entries: list[BinEntry]) -> ColumnBins:
    if len(entries) > MOST_IN_A_COLUMN:
        raise ValueError(f"there are more than {MOST_IN_A_COLUMN:,} bins")
    ranges, sets, rest = (
        [entry for entry in entries if key in entry] for key in ("below", "values", "takes")
    )
    if any(len(entry.keys() & {"below", "values", "takes"}) != 1 for entry in entries):
        raise ValueError('each bin needs just one of "below", "values" and "takes"')
    if ranges and sets:
        raise ValueError("ranges and values cannot be mixed")
    if any(entry["takes"] not in ("other", "invalid", "missing") for entry in rest):
        raise ValueError('"takes" must be other, invalid or missing')
    _refuse_repeats((entry["takes"] for entry in rest), '"takes" with')
    plain = _ranges(column, ranges) if ranges else _sets(column, sets)
    given = dict(enumerate(ranges or sets))
    by_kind = {entry["takes"]: entry for entry in rest}
    bins = tuple(
        _labelled(column, bin_, given.get(at) or by_kind.get(bin_.kind, {}))
        for at, bin_ in enumerate(plain.bins)
    )
    _refuse_repeats((bin_.label for bin_ in bins), "the label")
    return ColumnBins(column, bins)


def _ranges(column: Column, entries: list[BinEntry]) -> ColumnBins:
    if not column.kind.ordered:
        raise ValueError(f"a column of type {column.kind} can have no ranges")
    *tops, last = (entry["below"] for entry in entries)
    if last is not None or None in tops:
        raise ValueError('the last range, and no other, must have "below": null')
    edges = [number_of(column, _scalar(column, top)) for top in tops]
    if not all(map(math.isfinite, edges)) or any(a >= b for a, b in pairwise(edges)):
        raise ValueError("the edges must be finite and must rise")
    return ColumnBins.of_ranges(column, edges)


def _sets(column: Column, entries: list[BinEntry]) -> ColumnBins:
    lists = (entry["values"] for entry in entries)
    groups = [[held(column, _scalar(column, value)) for value in values] for values in lists]
    if not all(groups):
        raise ValueError('"values" is empty')
    _refuse_repeats((typed(column, value) for group in groups for value in group), "the value")
    return ColumnBins.of_groups(column, groups)


def _labelled(column: Column, bin_: Bin, entry: BinEntry) -> Bin:
    """A bin with the file's label if a person chose it.

    A label that looks generated is made anew, since the edges or values may have been edited.
    """
    label = _encodable(entry.get("label") or bin_.label)
    if bin_.kind == "range":
        bounds = [edge for edge in (bin_.low, bin_.high) if edge is not None]
        ends = {edge_text(column, edge - step) for edge in bounds for step in (0, *STEPS.values())}
        generated = bool(_SPAN.fullmatch(label)) or label in ends
    else:
        own, listed = {value_label(column, value) for value in bin_.values}, set(label.split(", "))
        generated = label in own or own >= listed or own <= listed or _is_other_number(label, bin_)
    return bin_ if generated else replace(bin_, label=label)


def _is_other_number(label: str, bin_: Bin) -> bool:
    """Whether a bin of one number is labelled with another."""
    single = len(bin_.values) == 1 and isinstance(bin_.values[0], float)
    return single and bool(re.fullmatch(_NUMBER, label)) and float(label) != bin_.values[0]


def _scalar(column: Column, value: _Scalar | None) -> float | str:
    """A JSON value or edge as a double, or as text where a double would change it."""
    # In a column of dates, a bare number counts seconds. It is allowed only for moments that have
    # no ISO form, so that the year 2020 is not taken for a time on 1970-01-01.
    bare = column.kind.temporal and re.fullmatch(_NUMBER, str(value))
    if bare and column.spell(seconds := float(str(value))) != words.exact(seconds):
        raise ValueError(f'{value} is no {column.kind}; write it like "{column.spell(0)}"')
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) >= 2**53):
        return str(value).lower()
    if isinstance(value, int | float):
        return float(value)
    return _encodable(str(value))


def _encodable(text: str) -> str:
    """Raise on a lone surrogate, which JSON can hold but UTF-8 cannot."""
    text.encode()
    return text


def _refuse_repeats(values: Iterable[object], what: str) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f'{what} "{value}" appears twice')
        seen.add(value)
