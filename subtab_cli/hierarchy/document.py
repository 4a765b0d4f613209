"""Hierarchies as JSON.

A file holds each tree's `evidence`, so that it can be edited without the table. Reading trusts
only that, the names and the leaves: every other figure is computed again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from subtab_cli import artifacts
from subtab_cli.arrays import Floats
from subtab_cli.artifacts import Document
from subtab_cli.hierarchy.domains import Attribute, Categories, Domain, Points
from subtab_cli.hierarchy.soundness import flaw
from subtab_cli.hierarchy.tree import Context, Hierarchy, Node
from subtab_cli.table.column import Column
from subtab_cli.words import exact

KIND = "hierarchies"


def to_document(hierarchies: Iterable[Hierarchy]) -> Document:
    return {KIND: [_write_hierarchy(hierarchy) for hierarchy in hierarchies]}


def load(path: Path, *, updating: bool = False) -> list[Hierarchy]:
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
        entry["values"] = [domain.values[at] for at in node.members.tolist()]
    entry["correlation"] = _steady(node.correlation)
    return entry | {"children": [_write_node(child, ids) for child in node.children]}


def _steady(figure: float | None) -> float | None:
    """A figure without the last digits, which depend on the order of a sum."""
    return None if figure is None else float(f"{figure:.12g}")


def _write_evidence(domain: Domain) -> Document:
    """Long lists of numbers are written as text, which keeps each on one line."""
    counts = " ".join(map(str, domain.counts.tolist()))
    if isinstance(domain, Points):
        lines = [" ".join(map(exact, values)) for values in domain.values.T.tolist()]
        return {"values": lines, "counts": counts}
    rules = []
    for line in domain.together:
        places = np.flatnonzero(line)
        rules.append(" ".join(map("{}:{}".format, places.tolist(), line[places].tolist())))
    return {
        "values": list(domain.values),
        "counts": counts,
        "attributes": [asdict(attribute) for attribute in domain.attributes],
        "seen": " ".join(map(str, domain.seen.tolist())),
        "together": rules,
    }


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
    values = np.array([line.split() for line in evidence["values"]], dtype=float).T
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
        numbers = _whole(line.replace(":", " "))
        together[at, numbers[::2]] = numbers[1::2]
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


def _whole(text: str) -> np.ndarray[Any, np.dtype[np.int64]]:
    return np.array(text.split(), dtype=np.int64)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value
