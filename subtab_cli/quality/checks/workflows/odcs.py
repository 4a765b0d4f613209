"""A suite as an Open Data Contract Standard (ODCS) document.

A check becomes a constraint or a library rule of the standard where it has one, or else an SQL
rule. The rest become `custom` rules, which no other tool can run, and are listed as unexpressed.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import msgspec

from subtab_cli import files
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.row_checks import Bound, HasType
from subtab_cli.quality.checks.suite import Suite, file_fields
from subtab_cli.quality.results import Severity
from subtab_cli.results import Result
from subtab_cli.table.sql import identifier, literal, literals

Node = dict[str, Any]

API_VERSION = "v3.1.0"
_TYPES = {
    **{name: name for name in ("boolean", "integer", "number", "date", "timestamp", "time")},
    "float": "number",
    "text": "string",
}
#: Each key of `range`, with its name in the standard and the comparison that violates it.
_BOUNDS = {
    "min": ("minimum", "<"),
    "above": ("exclusiveMinimum", "<="),
    "max": ("maximum", ">"),
    "below": ("exclusiveMaximum", ">="),
}
#: The names that the standard allows on either side of the dot in TABLE.COLUMN.
_REFERENCE = re.compile(r"[A-Za-z_][\w-]*\.[A-Za-z_][\w-]*", re.ASCII)


@dataclass(frozen=True)
class DataContract(Result, view="checks_file.ContractView"):
    """An ODCS `document`, and the names of the checks that the standard cannot express."""

    document: Node
    unexpressed: tuple[str, ...]

    def to_yaml(self) -> str:
        return msgspec.yaml.encode(self.document).decode()

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the YAML. A file that exists may hold edits, so only `force` replaces it."""
        files.refuse_edited(Path(path), force=force)
        with files.replacing(Path(path)) as draft:
            draft.write_text(self.to_yaml(), encoding="utf-8")


def to_contract(suite: Suite, name: str) -> DataContract:
    objects = [_SchemaObject(own, table) for table, own in (suite.tables or {name: suite}).items()]
    document = {
        "apiVersion": API_VERSION,
        "kind": "DataContract",
        "id": name,
        "name": name,
        "version": "1.0.0",
        "status": "draft",
        "schema": [each.node for each in objects],
    }
    unexpressed = tuple(
        f"{each.node['name']}.{title}" if suite.tables else title
        for each in objects
        for title in each.unexpressed
    )
    return DataContract(msgspec.json.decode(msgspec.json.encode(document)), unexpressed)


class _SchemaObject:
    """One table of the contract.

    The standard's schema refuses a property with no type. So a column with no `type` check is no
    property, and its checks are SQL rules of the table.
    """

    def __init__(self, suite: Suite, name: str) -> None:
        types = [c for c in suite.checks if isinstance(c, HasType) and c.of in _TYPES]
        self._properties: dict[str, Node] = {
            check.columns[0].lower(): {"name": check.columns[0], "logicalType": _TYPES[check.of]}
            for check in types
        }
        self.node: Node = {"name": name, "properties": list(self._properties.values())}
        self.unexpressed: list[str] = []
        for key in (key for key in self._properties if suite.personal.get(key)):
            self._properties[key]["classification"] = "confidential"
        for check in (check for check in suite.checks if check not in types):
            self._add(replace(check, warn=1.0))
            if check.warn < check.tolerate and check.title not in self.unexpressed:
                self._add(replace(check, warn=1.0, tolerate=check.warn, severity=Severity.WARNING))
        self.unexpressed += ["[reader]"] if suite.levels else []

    def _add(self, check: Check) -> None:
        given = ((each, getattr(check, each.name)) for each in file_fields(type(check)))
        keys = {each.name: value for each, value in given if value != each.default}
        own = {k: v for k, v in keys.items() if k not in ("name", "severity", "tolerate")}
        target = self.node
        if len(check.columns) == 1 and check.key != "sql":
            target = self._properties.get(check.columns[0].lower(), target)
        strict = not check.tolerate and check.severity is Severity.ERROR
        if strict and self._constrain(check, own, target):
            return
        known, make = _RULES.get(check.key, ((), None))
        if make is None or not own.keys() <= set(known):
            self.unexpressed.append(check.title)
            implementation = {"columns": check.columns, check.key: keys or True}
            rules = [{"type": "custom", "engine": "subtab", "implementation": implementation}]
        else:
            rules = (target is not self.node and _library(check, own)) or make(check, own)
        about = {"name": check.title, "description": check.expected(), "severity": check.severity}
        quality = target.setdefault("quality", [])
        for rule in rules:
            # datacontract-cli fails on a table that has two rules on `rowCount`.
            if check.key == "rows" and any(each.get("metric") == "rowCount" for each in quality):
                del rule["metric"]
                rule.update(type="sql", query="SELECT COUNT(*) FROM {object}")
            quality.append(about | rule)

    def _constrain(self, check: Check, own: Node, target: Node) -> bool:
        """Express a check that allows no exception as a constraint, if the standard has one."""
        if check.key == "references":
            ends = {"from": [f"{self.node['name']}.{c}" for c in check.columns], "to": own["to"]}
            if not all(_REFERENCE.fullmatch(name) for end in ends.values() for name in end):
                return False
            link = ends if target is self.node else {"to": own["to"][0]}
            target.setdefault("relationships", []).append({"type": "foreignKey", **link})
        elif check.key in ("not_missing", "unique") and target is not self.node and not own:
            target["unique" if check.key == "unique" else "required"] = True
        elif check.key == "range" and _takes_bounds(target, own):
            target["logicalTypeOptions"] = {_BOUNDS[key][0]: bound for key, bound in own.items()}
        else:
            return False
        return True


def _takes_bounds(target: Node, bounds: Node) -> bool:
    return (
        target.get("logicalType") in ("integer", "number")
        and "logicalTypeOptions" not in target
        and all(key in _BOUNDS and not isinstance(bound, date) for key, bound in bounds.items())
    )


def _limit(check: Check) -> Node:
    if not check.tolerate:
        return {"mustBe": 0}
    return {"mustBeLessOrEqualTo": round(100 * check.tolerate, 10), "unit": "percent"}


def _library(check: Check, own: Node) -> list[Node]:
    """The rule of the standard's library for a check of one property, if there is one."""
    if check.key == "not_missing":
        return [{"type": "library", "metric": "nullValues", **_limit(check)}]
    if check.key == "values":
        arguments = {"validValues": own["allowed"]}
    elif check.key == "pattern":
        arguments = {"pattern": f"^(?:{own['regex']})$"}
    else:
        return []
    return [{"type": "library", "metric": "invalidValues", "arguments": arguments, **_limit(check)}]


def _sql(check: Check, count: str) -> list[Node]:
    """A rule on a query that counts the violating rows."""
    share = f"SELECT 100.0 * ({count}) / GREATEST(COUNT(*), 1) FROM {{object}}"
    return [{"type": "sql", "query": share if check.tolerate else count, **_limit(check)}]


def _where(check: Check, violation: str) -> list[Node]:
    return _sql(check, f"SELECT COUNT(*) FROM {{object}} WHERE {violation}")


def _column(check: Check) -> str:
    return identifier(check.columns[0])


def _values(check: Check, own: Node) -> list[Node]:
    return _where(check, f"{_column(check)} NOT IN ({literals(own['allowed'])})")


def _pattern(check: Check, own: Node) -> list[Node]:
    text = f"CAST({_column(check)} AS VARCHAR)"
    return _where(check, f"NOT regexp_full_match({text}, {literal(own['regex'])})")


def _filled(names: tuple[str, ...]) -> str:
    return " AND ".join(f"{identifier(name)} IS NOT NULL" for name in names)


def _rows(check: Check, own: Node) -> list[Node]:
    operators = {"min": ("mustBeGreaterOrEqualTo", -1), "max": ("mustBeLessOrEqualTo", 1)}
    return [
        {
            "type": "library",
            "metric": "rowCount",
            name: round(own[key] * (1 + sign * check.tolerate)),
        }
        for key, (name, sign) in operators.items()
        if key in own
    ]


def _unique(check: Check, _own: Node) -> list[Node]:
    """The library's `duplicateValues` leaves open whether it counts values or rows."""
    names = ", ".join(map(identifier, check.columns)) or "*"
    rows = "{object}" + (f" WHERE {_filled(check.columns)}" if check.columns else "")
    distinct = f"SELECT COUNT(*) FROM (SELECT DISTINCT {names} FROM {rows}) AS d"
    return _sql(check, f"SELECT COUNT(*) - ({distinct}) FROM {rows}")


def _range(check: Check, own: Node) -> list[Node]:
    def beyond(sign: str, bound: Bound) -> str:
        column = _column(check)
        if type(bound) is date:
            return f"CAST({column} AS DATE) {sign} DATE '{bound}'"
        return f"{column} {sign} {literal(str(bound) if isinstance(bound, date) else bound)}"

    return _where(check, " OR ".join(beyond(_BOUNDS[key][1], own[key]) for key in own))


def _case(check: Check, own: Node) -> list[Node]:
    column = _column(check)
    upper, lower = (f"({column} = {case}({column}))" for case in ("UPPER", "LOWER"))
    only_upper, only_lower = f"{upper} AND NOT {lower}", f"{lower} AND NOT {upper}"
    wrong = {"upper": f"NOT {upper}", "lower": f"NOT {lower}", "not_upper": only_upper}
    wrong |= {"not_lower": only_lower, "mixed": f"({only_upper}) OR ({only_lower})"}
    return _where(check, wrong[own["of"]])


def _length(check: Check, own: Node) -> list[Node]:
    length = f"LENGTH(CAST({_column(check)} AS VARCHAR))"
    beyond = (f"{length} {_BOUNDS[key][1]} {bound}" for key, bound in own.items())
    return _where(check, " OR ".join(beyond) or "false")


def _decimals(check: Check, own: Node) -> list[Node]:
    scaled = f"{_column(check)} * 1e{own['max']}"
    return _where(check, f"ABS({scaled} - ROUND({scaled})) > 1e-6 + 1e-13 * ABS({scaled})")


def _fixed_by(check: Check, own: Node) -> list[Node]:
    keys, every = (", ".join(map(identifier, names)) for names in (own["keys"], check.reads))
    pairs = f"SELECT {keys}, COUNT(*) AS n_ FROM {{object}} WHERE {_filled(check.reads)}"
    others = f"SELECT SUM(n_) - MAX(n_) AS n_ FROM ({pairs} GROUP BY {every}) AS p GROUP BY {keys}"
    return _sql(check, f"SELECT COALESCE(SUM(n_), 0) FROM ({others}) AS o")


def _holds(check: Check, own: Node) -> list[Node]:
    premise = f"({own['when']}) AND " if "when" in own else ""
    return _where(check, f"{premise}NOT ({own['condition']})")


#: For each kind of check, the keys that its rule covers. A check with any other key is unexpressed.
_RULES: Mapping[str, tuple[tuple[str, ...], Callable[[Check, Node], list[Node]]]] = {
    "not_missing": ((), lambda check, _: _where(check, f"{_column(check)} IS NULL")),
    "values": (("allowed",), _values),
    "pattern": (("regex",), _pattern),
    "rows": (("min", "max"), _rows),
    "unique": ((), _unique),
    "range": (tuple(_BOUNDS), _range),
    "case": (("of",), _case),
    "length": (("min", "max"), _length),
    "decimals": (("max",), _decimals),
    "fixed_by": (("keys",), _fixed_by),
    "sql": (("condition", "when"), _holds),
}
