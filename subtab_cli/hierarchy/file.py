"""The hierarchies file.

Each tree is stored with its domain, under the key `evidence`, so that editing needs no table.
Reading uses only the domain, the nesting, the names and the leaves' values. Counts, errors and
correlations are computed again, so editing the file by hand cannot make them wrong.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any, NotRequired, TypedDict

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.artifacts import Artifact, Stored, validate
from subtab_cli.hierarchy.domains import Attribute, Categories, Domain, Points
from subtab_cli.hierarchy.tree import Context, Hierarchy, Node, find_defect
from subtab_cli.table.schema.column import Column


class _NodeEntry(TypedDict):
    """A leaf has `values` if it holds categories, and otherwise `low` and `high`."""

    children: list["_NodeEntry"]
    name: NotRequired[str | None]
    values: NotRequired[list[str]]
    low: NotRequired[float | list[float]]
    high: NotRequired[float | list[float]]


class _PointsEntry(TypedDict):
    #: One list for each column.
    values: list[list[float]]
    counts: list[int]


class _SparseRow(TypedDict):
    """A row of `Categories.together`: the positions of its nonzero counts, and those counts."""

    at: list[int]
    rows: list[int]


class _CategoriesEntry(TypedDict):
    values: list[str]
    counts: list[int]
    attributes: list[Attribute]
    seen: list[int]
    together: list[_SparseRow]


class _HierarchyEntry(TypedDict):
    columns: list[str]
    types: list[str]
    context: Context | None
    method: str
    sampled: bool
    root: _NodeEntry
    #: A `_PointsEntry` or a `_CategoriesEntry`, depending on `types`.
    evidence: dict[str, Any]


class _HierarchiesFile(TypedDict):
    hierarchies: list[_HierarchyEntry]


def _is_inline(value: Any) -> bool:
    """Each node and each flat list takes one line, or a deep tree would be mostly indentation."""
    if isinstance(value, list):
        return not isinstance(value[0], dict | list)
    return value.keys().isdisjoint(("hierarchies", "root", "counts"))


HIERARCHIES = Artifact("hierarchies", _HierarchiesFile, editable=True, inline=_is_inline)


def to_document(hierarchies: Iterable[Hierarchy]) -> dict[str, Any]:
    """The file's content, without its `kind` and `version`."""
    return {"hierarchies": [_write_hierarchy(hierarchy) for hierarchy in hierarchies]}


def load(source: Stored, *, updating: bool = False) -> list[Hierarchy]:
    """The hierarchies of a file or a result. See `Artifact.opened` for `updating`."""
    with HIERARCHIES.opened(source, updating=updating) as document:
        if not document["hierarchies"]:
            raise ValueError("it holds no hierarchy")
        return [_read_hierarchy(entry) for entry in document["hierarchies"]]


def _write_hierarchy(hierarchy: Hierarchy) -> dict[str, Any]:
    return {
        "columns": hierarchy.columns,
        "types": [column.value_type for column in hierarchy.domain.columns],
        "context": asdict(hierarchy.context) if hierarchy.context else None,
        "method": hierarchy.method,
        "sampled": hierarchy.domain.sampled,
        "root": _write_node(hierarchy.root, hierarchy.ids),
        "evidence": _write_evidence(hierarchy.domain),
    }


def _write_node(node: Node, ids: dict[Node, str]) -> dict[str, Any]:
    domain = node.domain
    entry: dict[str, Any] = {
        "id": ids[node],
        "label": node.label,
        "name": node.name,
        "count": node.count,
    }
    if isinstance(domain, Points):
        low, high = (end.tolist() if domain.joint else end.item() for end in node.box)
        entry |= {"low": low, "high": high, "error": _rounded(node.error)}
    elif not node.children:
        entry["values"] = node.values
    entry["correlation"] = _rounded(node.correlation)
    return entry | {"children": [_write_node(child, ids) for child in node.children]}


def _rounded(figure: float | None) -> float | None:
    """A figure to 12 digits. Later ones depend on the order of summing, so they vary."""
    return None if figure is None else float(f"{figure:.12g}")


def _write_evidence(domain: Domain) -> dict[str, Any]:
    counts = domain.counts.tolist()
    if isinstance(domain, Points):
        return {"values": domain.values.T.tolist(), "counts": counts}
    places = map(np.flatnonzero, domain.together)
    return {
        "values": list(domain.values),
        "counts": counts,
        "attributes": [asdict(attribute) for attribute in domain.attributes],
        "seen": domain.seen.tolist(),
        "together": [
            {"at": at.tolist(), "rows": line[at].tolist()}
            for at, line in zip(places, domain.together, strict=True)
        ],
    }


def _read_hierarchy(entry: _HierarchyEntry) -> Hierarchy:
    pairs = zip(entry["columns"], entry["types"], strict=True)
    columns = tuple(Column(name, type_) for name, type_ in pairs)
    evidence = entry["evidence"]
    domain: Domain = (
        _read_points(columns, validate(evidence, _PointsEntry), entry["sampled"])
        if columns[0].kind.ordered
        else _read_categories(columns[0], validate(evidence, _CategoriesEntry))
    )
    if len(domain.values) != len(domain.counts) or domain.counts.min() < 1:
        raise ValueError("its values and their counts do not match")
    root = _read_node(entry["root"], domain)
    if defect := find_defect(root):
        raise ValueError(defect)
    return Hierarchy(root, entry["method"], entry["context"])


def _read_points(columns: Sequence[Column], evidence: _PointsEntry, sampled: bool) -> Points:
    values = np.array(evidence["values"], dtype=float).T
    if values.shape[1] != len(columns) or not np.isfinite(values).all():
        raise ValueError("its values do not fit its columns")
    return Points(tuple(columns), values, _integers(evidence["counts"]), sampled)


def _read_categories(column: Column, evidence: _CategoriesEntry) -> Categories:
    attributes = tuple(evidence["attributes"])
    counts, seen = _integers(evidence["counts"]), _integers(evidence["seen"])
    lines = evidence["together"]
    valid_attributes = all(0 <= each.weight < np.inf and each.width >= 0 for each in attributes)
    if len(seen) != len(counts) or len(lines) != np.count_nonzero(seen) or not valid_attributes:
        raise ValueError("its rules do not fit its values")
    together = np.zeros((len(lines), sum(each.width for each in attributes)), dtype=np.int32)
    for at, line in enumerate(lines):
        together[at, _integers(line["at"])] = line["rows"]
    values = tuple(evidence["values"])
    return Categories(column, values, counts, attributes, seen, together)


def _read_node(entry: _NodeEntry, domain: Domain) -> Node:
    name = entry.get("name") or None
    if entry["children"]:
        return Node.over((_read_node(child, domain) for child in entry["children"]), name)
    if isinstance(domain, Points):
        members = domain.within(_corner(entry["low"]), _corner(entry["high"]))
    else:
        members = np.array(sorted(domain.positions[value] for value in entry["values"]))
    if not len(members):
        raise ValueError("a leaf holds no value")
    return Node(domain, members, name=name)


def _corner(numbers: float | list[float]) -> Floats:
    return np.array(numbers, dtype=float).reshape(-1)


def _integers(numbers: list[int]) -> Ints:
    return np.array(numbers, dtype=np.int64)
