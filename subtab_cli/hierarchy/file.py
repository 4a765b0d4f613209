"""Hierarchies as JSON.

A file holds each tree's `evidence`, so that it can be edited without the table. Reading trusts
only that, the names and the leaves: every other figure is computed again.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from subtab_cli import artifacts
from subtab_cli.arrays import Floats, Ints
from subtab_cli.artifacts import Document
from subtab_cli.hierarchy.domains import Attribute, Categories, Domain, Points
from subtab_cli.hierarchy.tree import Context, Hierarchy, Node
from subtab_cli.hierarchy.validate import flaw
from subtab_cli.table.schema.column import Column

KIND = "hierarchies"

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_document(hierarchies: Iterable[Hierarchy]) -> Document:
    return {KIND: [_write_hierarchy(hierarchy) for hierarchy in hierarchies]}


def dumps(hierarchies: Iterable[Hierarchy]) -> str:
    """The file's text. With a line for every key, a deep tree would be mostly indentation."""
    return _laid_out({"kind": KIND, "version": 1, **to_document(hierarchies)}) + "\n"


def load(path: artifacts.Stored, *, updating: bool = False) -> list[Hierarchy]:
    with artifacts.opened(path, KIND, updating=updating) as document:
        if not document[KIND]:
            raise ValueError("it holds no hierarchy")
        return [_read_hierarchy(entry) for entry in document[KIND]]


def _write_hierarchy(hierarchy: Hierarchy) -> Document:
    return {
        "columns": hierarchy.columns,
        "types": [column.value_type for column in hierarchy.domain.columns],
        "context": asdict(hierarchy.context) if hierarchy.context else None,
        "method": hierarchy.method,
        "sampled": hierarchy.domain.sampled,
        "root": _write_node(hierarchy.root, hierarchy.ids),
        "evidence": _write_evidence(hierarchy.domain),
    }


def _write_node(node: Node, ids: dict[Node, str]) -> Document:
    domain = node.domain
    entry: Document = {"id": ids[node], "label": node.label, "name": node.name, "count": node.count}
    if isinstance(domain, Points):
        low, high = (end.tolist() if domain.joint else end.item() for end in node.box)
        entry |= {"low": low, "high": high, "error": _steady(node.error)}
    elif not node.children:
        entry["values"] = node.values
    entry["correlation"] = _steady(node.correlation)
    return entry | {"children": [_write_node(child, ids) for child in node.children]}


def _steady(figure: float | None) -> float | None:
    """A figure without the last digits, which depend on the order of a sum."""
    return None if figure is None else float(f"{figure:.12g}")


def _write_evidence(domain: Domain) -> Document:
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


def _laid_out(value: Any, indent: str = "") -> str:
    """JSON with a line for each node and for each list of plain values."""
    inner = indent + "  "
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        items = ",\n".join(inner + _laid_out(item, inner) for item in value)
        return f"[\n{items}\n{indent}]"
    if isinstance(value, dict) and value.get("children"):
        own = _encode({key: item for key, item in value.items() if key != "children"})
        return f'{own[:-1]}, "children": {_laid_out(value["children"], indent)}}}'
    if isinstance(value, dict) and not value.keys().isdisjoint((KIND, "root", "counts")):
        items = ",\n".join(f'{inner}"{k}": {_laid_out(v, inner)}' for k, v in value.items())
        return f"{{\n{items}\n{indent}}}"
    return _encode(value)


def _read_hierarchy(entry: Document) -> Hierarchy:
    pairs = zip(entry["columns"], entry["types"], strict=True)
    columns = tuple(Column(_text(name), _text(type_)) for name, type_ in pairs)
    evidence = entry["evidence"]
    domain: Domain = (
        _read_points(columns, evidence, bool(entry["sampled"]))
        if columns[0].kind.ordered
        else _read_categories(columns[0], evidence)
    )
    if len(domain.values) != len(domain.counts) or domain.counts.min() < 1:
        raise ValueError("its values and their counts do not match")
    root = _read_node(entry["root"], domain)
    if problem := flaw(root):
        raise ValueError(problem)
    given = entry["context"]
    context = Context(_text(given["column"]), _text(given["value"])) if given else None
    return Hierarchy(root, _text(entry["method"]), context)


def _read_points(columns: Sequence[Column], evidence: Document, sampled: bool) -> Points:
    values = np.array(evidence["values"], dtype=float).T
    if values.shape[1] != len(columns) or not np.isfinite(values).all():
        raise ValueError("its values do not fit its columns")
    return Points(tuple(columns), values, _whole(evidence["counts"]), sampled)


def _read_categories(column: Column, evidence: Document) -> Categories:
    attributes = tuple(
        Attribute(_text(each["name"]), float(each["weight"]), int(each["width"]))
        for each in evidence["attributes"]
    )
    counts, seen = _whole(evidence["counts"]), _whole(evidence["seen"])
    lines = evidence["together"]
    weighed = all(0 <= each.weight < np.inf and each.width >= 0 for each in attributes)
    if len(seen) != len(counts) or len(lines) != np.count_nonzero(seen) or not weighed:
        raise ValueError("its rules do not fit its values")
    together = np.zeros((len(lines), sum(each.width for each in attributes)), dtype=np.int32)
    for at, line in enumerate(lines):
        together[at, _whole(line["at"])] = line["rows"]
    values = tuple(map(_text, evidence["values"]))
    return Categories(column, values, counts, attributes, seen, together)


def _read_node(entry: Document, domain: Domain) -> Node:
    name = _text(entry["name"]) if entry.get("name") else None
    if entry["children"]:
        return Node.over((_read_node(child, domain) for child in entry["children"]), name)
    if isinstance(domain, Points):
        members = domain.within(_corner(entry["low"]), _corner(entry["high"]))
    else:
        members = np.array(sorted(domain.positions[value] for value in entry["values"]))
    if not len(members):
        raise ValueError("a leaf holds no value")
    return Node(domain, members, name=name)


def _corner(numbers: Any) -> Floats:
    return np.array(numbers, dtype=float).reshape(-1)


def _whole(numbers: list[int]) -> Ints:
    return np.array(numbers, dtype=np.int64).reshape(-1)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value
