"""The TOML file in which users define semantic types by a pattern, a set or a range."""

import math
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypedDict

from subtab_cli import artifacts
from subtab_cli.columns.semantic_types import SemanticType
from subtab_cli.errors import UsageError, did_you_mean


class _TypeTable(TypedDict, total=False):
    """The schema of one `[types.NAME]` table. A whole number stands for its text."""

    pattern: str | int
    values: list[str | int]
    min: float
    max: float
    columns: list[str | int]


def read_types(path: Path) -> tuple[SemanticType, ...]:
    """The types of a file with one `[types.NAME]` table for each."""
    content = artifacts.read_bytes(path)
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
        _refuse_unknown_keys(document, ("kind", "version", "types"))
        try:
            tables = artifacts.validate(document.get("types"), dict[str, dict[str, Any]])
        except ValueError as error:
            raise ValueError("each type needs a table such as [types.sku]") from error
        return tuple(_type(name, _validated(name, table)) for name, table in tables.items())
    except (ValueError, re.error) as error:
        raise UsageError(f"{path}: {error}") from error


def _refuse_unknown_keys(table: dict[str, Any], keys: Collection[str]) -> None:
    for key in sorted(table.keys() - keys):
        raise ValueError(f'no key "{key}"{did_you_mean(key, keys)}')


def _validated(name: str, table: dict[str, Any]) -> _TypeTable:
    _refuse_unknown_keys(table, _TypeTable.__annotations__)
    try:
        return artifacts.validate(table, _TypeTable)
    except ValueError as error:
        forms = "min and max take a number, and values and columns a list of texts"
        raise ValueError(f'in the type "{name}", {error}; {forms}') from error


def _type(name: str, table: _TypeTable) -> SemanticType:
    ranged = "min" in table or "max" in table
    if ("pattern" in table) + ("values" in table) + ranged != 1:
        raise ValueError(f'the type "{name}" needs one of pattern, values, or min and max')
    columns = tuple(map(str, table.get("columns", ())))
    if "values" in table:
        return SemanticType(name, members=frozenset(map(str, table["values"])), columns=columns)
    if not ranged:
        return SemanticType(name, re.compile(str(table["pattern"])).pattern, columns=columns)
    low, high = table.get("min", -math.inf), table.get("max", math.inf)
    if not low <= high:
        raise ValueError(f'min and max of the type "{name}" must be numbers, the smaller first')
    if not columns:
        raise ValueError(f'the type "{name}" is a range, so it needs columns = [...]')
    return SemanticType(name, bounds=(low, high), columns=columns)
