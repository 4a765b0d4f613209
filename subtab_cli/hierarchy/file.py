"""The hierarchies file.

Each tree is stored with its domain, under the key `evidence`, so that editing needs no table.
Reading uses only the domain, the nesting, the names and the leaves' values. Counts, errors and
correlations are computed again, so editing the file by hand cannot make them wrong.
"""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import asdict, replace
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.artifacts import Artifact, Stored, validate
from subtab_cli.hierarchy.descriptions import Describer
from subtab_cli.hierarchy.domains import Domain, Points
from subtab_cli.hierarchy.profiles import Attribute, Profiles
from subtab_cli.hierarchy.sequences import Sequences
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
    """A row of `Profiles.together`: the positions of its nonzero counts, and those counts."""

    at: list[int]
    rows: list[int]


class _CategoriesEntry(TypedDict):
    values: list[str]
    counts: list[int]
    seen: list[int]


class _ProfilesEntry(_CategoriesEntry):
    attributes: list[Attribute]
    together: list[_SparseRow]
    informed: NotRequired[bool]


class _SequencesEntry(_CategoriesEntry):
    measure: str
    time: str
    time_type: str
    match: Literal["shape", "level"]
    starts: list[float]
    means: list[list[float | None]]


class _HierarchyEntry(TypedDict):
    columns: list[str]
    types: list[str]
    context: Context | None
    method: str
    sampled: bool
    root: _NodeEntry
    #: A `_PointsEntry`, a `_ProfilesEntry` or a `_SequencesEntry`.
    evidence: dict[str, Any]


class _HierarchiesFile(TypedDict):
    hierarchies: list[_HierarchyEntry]


def _is_inline(value: Any) -> bool:
    """Each node and each flat list takes one line, or a deep tree would be mostly indentation."""
    if isinstance(value, list):
        return not isinstance(value[0], dict | list)
    return value.keys().isdisjoint(("hierarchies", "root", "counts"))


HIERARCHIES = Artifact("hierarchies", _HierarchiesFile, 2, editable=True, inline=_is_inline)


def artifact_for(hierarchies: Iterable[Hierarchy]) -> Artifact[_HierarchiesFile]:
    """The earliest version that can hold these trees. Version 1 has only the slides' methods."""
    earliest = all(each.method.endswith(("PKI", "DISC")) for each in hierarchies)
    return replace(HIERARCHIES, version=1) if earliest else HIERARCHIES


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
        "root": _write_node(hierarchy.root, None, Describer(hierarchy)),
        "evidence": _write_evidence(hierarchy.domain),
    }


def _write_node(node: Node, parent: Node | None, describer: Describer) -> dict[str, Any]:
    domain = node.domain
    entry: dict[str, Any] = {
        "id": describer.tree.ids[node],
        "label": describer.label(node, parent),
        "name": node.name,
        "count": node.count,
    }
    if isinstance(domain, Points):
        low, high = (end.tolist() if domain.joint else end.item() for end in node.box)
        entry |= {"low": low, "high": high}
    elif not node.children:
        entry["values"] = node.values
    if node.error is not None:
        entry["error"] = _rounded(node.error)
    entry["correlation"] = _rounded(node.correlation)
    return entry | {"children": [_write_node(child, node, describer) for child in node.children]}


def _rounded(figure: float | None) -> float | None:
    """A figure to 12 digits. Later ones depend on the order of summing, so they vary."""
    return None if figure is None else float(f"{figure:.12g}")


def _write_evidence(domain: Domain) -> dict[str, Any]:
    counts = domain.counts.tolist()
    if isinstance(domain, Points):
        return {"values": domain.values.T.tolist(), "counts": counts}
    entry: dict[str, Any] = {"values": list(domain.values), "counts": counts}
    if isinstance(domain, Sequences):
        return entry | {
            "seen": domain.seen.tolist(),
            "measure": domain.measure,
            "time": domain.time.name,
            "time_type": domain.time.type,
            "match": domain.match,
            "starts": domain.starts.tolist(),
            "means": np.where(np.isnan(domain.means), np.array(None), domain.means).tolist(),
        }
    assert isinstance(domain, Profiles)
    keys = ["name", "weight", "width", *(["type", "values", "edges"] if domain.informed else [])]
    places = map(np.flatnonzero, domain.together)
    return entry | {
        "attributes": [{key: getattr(each, key) for key in keys} for each in domain.attributes],
        "seen": domain.seen.tolist(),
        "together": [
            {"at": at.tolist(), "rows": line[at].tolist()}
            for at, line in zip(places, domain.together, strict=True)
        ],
        **({"informed": True} if domain.informed else {}),
    }


def _read_hierarchy(entry: _HierarchyEntry) -> Hierarchy:
    pairs = zip(entry["columns"], entry["types"], strict=True)
    columns = tuple(Column(name, type_) for name, type_ in pairs)
    evidence = entry["evidence"]
    domain: Domain
    if columns[0].kind.ordered:
        domain = _read_points(columns, validate(evidence, _PointsEntry), entry["sampled"])
    elif "means" in evidence:
        domain = _read_sequences(columns[0], validate(evidence, _SequencesEntry))
    else:
        domain = _read_profiles(columns[0], validate(evidence, _ProfilesEntry))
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


def _read_categories(
    evidence: _CategoriesEntry, lines: Sized
) -> tuple[tuple[str, ...], Ints, Ints]:
    """The values, their counts and the rows seen. There must be a line for each value seen."""
    counts, seen = _integers(evidence["counts"]), _integers(evidence["seen"])
    if len(seen) != len(counts) or len(lines) != np.count_nonzero(seen) or (seen < 0).any():
        raise ValueError("its evidence does not fit its values")
    return tuple(evidence["values"]), counts, seen


def _read_profiles(column: Column, evidence: _ProfilesEntry) -> Profiles:
    attributes, lines = tuple(evidence["attributes"]), evidence["together"]
    informed = evidence.get("informed", False)
    for each in attributes:
        described = not informed or each.width in (len(each.values), len(each.edges) + 1)
        if not (0 <= each.weight < np.inf and each.width >= 0 and described):
            raise ValueError("its rules do not fit its values")
    together = np.zeros((len(lines), sum(each.width for each in attributes)), dtype=np.int32)
    for at, line in enumerate(lines):
        together[at, _integers(line["at"])] = line["rows"]
    return Profiles(column, *_read_categories(evidence, lines), attributes, together, informed)


def _read_sequences(column: Column, evidence: _SequencesEntry) -> Sequences:
    starts, means = np.array(evidence["starts"]), np.array(evidence["means"], dtype=float)
    if means.shape[1:] != starts.shape or not np.isfinite(means).any(axis=1).all():
        raise ValueError("its sequences do not fit their stages")
    time, match = Column(evidence["time"], evidence["time_type"]), evidence["match"]
    categories = _read_categories(evidence, means)
    return Sequences(column, *categories, evidence["measure"], time, starts, means, match)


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
