"""The bins file: JSON that people read and edit.

A range gives only the edge that it stays `below`, so that no edit can leave a gap or an overlap.
"""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from subtab_cli import artifacts, words
from subtab_cli.artifacts import Document
from subtab_cli.binning.bins import Bin, ColumnBins, edge_text, value_label
from subtab_cli.binning.fit import Bins
from subtab_cli.binning.values import held, number_of, typed
from subtab_cli.table.schema.column import Column, Kind

KIND = "bins"
#: Codes are 16 bits wide.
MOST_IN_A_COLUMN = 60_000

_STORED = {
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
_REST = ("other", "invalid", "missing")
_FORMS: dict[type, str] = {str: "text in quotes", list: "a list", dict: "an object"}
_NUMBER = r"-?\d+(\.\d+)?"
_EDGE = r"-?\d[\d.,:e+ -]*"
_SPAN = re.compile(rf"any|(<|>=) {_EDGE}|{_EDGE} to <?{_EDGE}")


def column_entry(bins: ColumnBins, counts: Sequence[int], **more: object) -> Document:
    """A column as the file holds it. The bins that every column has are left out if empty."""
    column, entries = bins.column, []
    for bin_, count in zip(bins.bins, counts, strict=True):
        entry: Document = {"label": bin_.label}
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


def dumps(body: Mapping[str, Any]) -> str:
    """The file's text, with one bin on each line."""

    def lines(value: Any, indent: str) -> str:
        inner = indent + "  "
        if isinstance(value, dict) and value.keys() & {"columns", "bins"}:
            parts = (f"{inner}{json.dumps(key)}: {lines(value[key], inner)}" for key in value)
            return "{\n" + ",\n".join(parts) + f"\n{indent}}}"
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(inner + lines(v, inner) for v in value) + f"\n{indent}]"
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    return lines({"kind": KIND, "version": 1, **body}, "") + "\n"


def read_bins(path: artifacts.Stored) -> Bins:
    with artifacts.opened(path, KIND) as document:
        return parse_columns(document["columns"])


def parse_columns(entries: Iterable[Document]) -> Bins:
    """The bins of a file's columns. Faults raise what `artifacts.reading` reports as damage."""
    found = []
    for entry in entries:
        name = _expect(entry["name"], str, "a column's name")
        try:
            if (stored := _STORED.get(entry.get("type", ""))) is None:
                raise ValueError(f'"type" must be one of {", ".join(_STORED)}')
            found.append(_parse_column(Column(name, stored), entry["bins"]))
        except (AttributeError, TypeError, ValueError) as error:
            raise ValueError(f'in column "{name}", {error}') from error
    _refuse_repeats((bins.column.name.lower() for bins in found), "the column")
    if not found:
        raise ValueError("it has no columns")
    return tuple(found)


def _parse_column(column: Column, entries: list[Document]) -> ColumnBins:
    if len(_expect(entries, list, '"bins"')) > MOST_IN_A_COLUMN:
        raise ValueError(f"there are more than {MOST_IN_A_COLUMN:,} bins")
    for entry in entries:
        _expect(entry, dict, "a bin")
    ranges, sets, rest = (
        [entry for entry in entries if key in entry] for key in ("below", "values", "takes")
    )
    if any(len(entry.keys() & {"below", "values", "takes"}) != 1 for entry in entries):
        raise ValueError('each bin needs just one of "below", "values" and "takes"')
    if ranges and sets:
        raise ValueError("ranges and values cannot be mixed")
    if any(entry["takes"] not in _REST for entry in rest):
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


def _ranges(column: Column, entries: list[Document]) -> ColumnBins:
    if not column.kind.ordered:
        raise ValueError(f"a column of type {column.kind} can have no ranges")
    *tops, last = (entry["below"] for entry in entries)
    if last is not None or None in tops:
        raise ValueError('the last range, and no other, must have "below": null')
    edges = [number_of(column, _scalar(column, top)) for top in tops]
    if not all(map(math.isfinite, edges)) or any(a >= b for a, b in pairwise(edges)):
        raise ValueError("the edges must be finite and must rise")
    return ColumnBins.of_ranges(column, edges)


def _sets(column: Column, entries: list[Document]) -> ColumnBins:
    lists = (_expect(entry["values"], list, '"values"') for entry in entries)
    groups = [[held(column, _scalar(column, value)) for value in values] for values in lists]
    if not all(groups):
        raise ValueError('"values" is empty')
    _refuse_repeats((typed(column, value) for group in groups for value in group), "the value")
    return ColumnBins.of_groups(column, groups)


def _labelled(column: Column, bin_: Bin, entry: Document) -> Bin:
    """A bin with the file's label, unless that only spells what the bin held before an edit."""
    label = _expect(entry.get("label") or bin_.label, str, "a label")
    if bin_.kind == "range":
        bounds = [edge for edge in (bin_.low, bin_.high) if edge is not None]
        ends = {edge_text(column, edge - step) for edge in bounds for step in (0, 1, 86400)}
        stale = bool(_SPAN.fullmatch(label)) or label in ends
    else:
        own, listed = {value_label(column, value) for value in bin_.values}, set(label.split(", "))
        stale = label in own or own >= listed or own <= listed or _is_other_number(label, bin_)
    return bin_ if stale else replace(bin_, label=label)


def _is_other_number(label: str, bin_: Bin) -> bool:
    """Whether a bin of one number is labelled with another."""
    single = len(bin_.values) == 1 and isinstance(bin_.values[0], float)
    return single and bool(re.fullmatch(_NUMBER, label)) and float(label) != bin_.values[0]


def _scalar(column: Column, value: object) -> float | str:
    # The year 2020 would be read as seconds, which stand only for years that have no ISO form.
    bare = column.kind.temporal and re.fullmatch(_NUMBER, str(value))
    if bare and column.spell(seconds := float(str(value))) != words.exact(seconds):
        raise ValueError(f'{value} is no {column.kind}; write it like "{column.spell(0)}"')
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) >= 2**53):
        return str(value).lower()
    if isinstance(value, int | float):
        return float(value)
    return _expect(value, str, "a value or an edge")


def _expect(value: Any, type_: type, what: str) -> Any:
    if not isinstance(value, type_):
        raise TypeError(f"{what} cannot be {json.dumps(value)[:40]}; write {_FORMS[type_]}")
    if isinstance(value, str):
        value.encode()  # JSON can spell half a character, which nothing else takes
    return value


def _refuse_repeats(values: Iterable[object], what: str) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise ValueError(f'{what} "{value}" appears twice')
        seen.add(value)
