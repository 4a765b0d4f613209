"""The TOML file in which users define types by a pattern, a set or a range."""

import math
import re
import tomllib
from pathlib import Path
from typing import Any

from subtab_cli import artifacts
from subtab_cli.columns.semantic_types import HigherType
from subtab_cli.errors import UsageError, did_you_mean

_KEYS = ("pattern", "values", "min", "max", "columns")


def read_types(path: Path) -> tuple[HigherType, ...]:
    """The types of a file with one `[types.NAME]` table for each."""
    content = artifacts.read_bytes(path)
    try:
        document = tomllib.loads(content.decode("utf-8-sig"))
        _known(document, ("kind", "version", "types"))
        tables = document.get("types")
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            raise ValueError("each type needs a table such as [types.sku]")
        return tuple(_type(name, table) for name, table in tables.items())
    except (ValueError, re.error) as error:
        raise UsageError(f"{path}: {error}") from error


def _known(table: dict[str, Any], keys: tuple[str, ...]) -> None:
    for key in sorted(table.keys() - keys):
        raise ValueError(f'no key "{key}"{did_you_mean(key, keys)}')


def _type(name: str, table: dict[str, Any]) -> HigherType:
    _known(table, _KEYS)
    ranged = "min" in table or "max" in table
    if ("pattern" in table) + ("values" in table) + ranged != 1:
        raise ValueError(f'the type "{name}" needs one of pattern, values, or min and max')
    columns = _texts(name, table, "columns")
    if "values" in table:
        return HigherType(name, members=frozenset(_texts(name, table, "values")), columns=columns)
    if not ranged:
        return HigherType(name, re.compile(str(table["pattern"])).pattern, columns=columns)
    low, high = table.get("min", -math.inf), table.get("max", math.inf)
    if not all(type(end) in (int, float) for end in (low, high)) or not low <= high:
        raise ValueError(f'min and max of the type "{name}" must be numbers, the smaller first')
    if not columns:
        raise ValueError(f'the type "{name}" is a range, so it needs columns = [...]')
    return HigherType(name, bounds=(float(low), float(high)), columns=columns)


def _texts(name: str, table: dict[str, Any], key: str) -> tuple[str, ...]:
    given = table.get(key, [])
    if not isinstance(given, list) or not all(type(each) in (str, int) for each in given):
        raise ValueError(f'{key} of the type "{name}" must be a list of texts')
    return tuple(map(str, given))
