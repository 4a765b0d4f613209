"""Quoting names and values for SQL, and small SQL expressions that are used everywhere."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

#: The column that holds each row's number, from 1, in every table's relation.
ROW = '"#row"'

_LONG_LIST = 30
#: Up to this many texts are looked up by CASE, and up to this many doubles without a join.
_FEW_CASES, _FEW_DOUBLES = 20, 32
_SEPARATORS = "|¦‖\x1f"

# Every keyword that DuckDB does not take as a bare column name; a test holds it to the engine.
_KEYWORDS = frozenset(
    """
    all analyse analyze and anti any array as asc asof asymmetric at authorization binary both
    by case cast check collate collation column columns concurrently constraint create cross
    default deferrable desc describe distinct do else end except false fetch for foreign freeze
    from full generated glob group having ilike in initially inner intersect into is isnull join
    lambda lateral leading left like limit map natural not notnull null offset on only or order
    outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify references
    returning right select semi show similar some struct summarize symmetric table tablesample
    then to trailing true try_cast tuple union unique unpack unpivot using variadic verbose when
    where window with
    """.split()  # noqa: SIM905
)


def identifier(name: str) -> str:
    """A name as SQL, in quotes only where it needs them.

    >>> identifier("dep_time"), identifier("order"), identifier('5" nail')
    ('dep_time', '"order"', '"5"" nail"')
    """
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in _KEYWORDS:
        return name
    return '"' + name.replace('"', '""') + '"'


def literal(value: str | float | bool | None) -> str:
    """A value as SQL.

    >>> literal("it's"), literal(2.5), literal(float("inf")), literal(None)
    ("'it''s'", '2.5', "'inf'::DOUBLE", 'NULL')
    """
    if value is None:
        return "NULL"
    if isinstance(value, str):
        quoted = "'" + value.replace("'", "''") + "'"
        return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in value else quoted
    if isinstance(value, float):
        return _double(float(value))
    return str(value).lower()


def _double(value: float) -> str:
    if not math.isfinite(value):
        return f"'{value}'::DOUBLE"
    text = repr(value).removesuffix(".0")
    # Without an exponent DuckDB reads a DECIMAL, whose cast to DOUBLE is exact up to 15 digits.
    return text + "e0" if len(text) > 15 and "e" not in text else text


def literals(values: Iterable[str | float | bool | None]) -> str:
    return ", ".join(map(literal, values))


def numbered(expressions: Iterable[str]) -> str:
    """A select list whose columns are named by their positions.

    >>> numbered(["a + 1", "b"])
    'a + 1 AS "#0", b AS "#1"'
    """
    return ", ".join(f'{sql} AS "#{at}"' for at, sql in enumerate(expressions))


def unpivoted(expressions: Sequence[str], position: str, value: str) -> str:
    """A query on `t` with a row for each of its rows and each expression, all of one type."""
    # Without the subquery, DuckDB takes a time that grows with the square of their number.
    lists = f"SELECT [{', '.join(expressions)}] AS cells FROM t"
    pairs = f"unnest(range({len(expressions)})) AS {position}, unnest(cells) AS {value}"
    return f"SELECT {pairs} FROM ({lists})"


def all_of(conditions: Iterable[str]) -> str:
    return " AND ".join(f"({condition})" for condition in conditions) or "true"


def any_of(conditions: Iterable[str]) -> str:
    return " OR ".join(f"({condition})" for condition in conditions) or "false"


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names that SQL can tell apart: none empty, and no two equal but for case.

    >>> unique_names(["a", "a", "A", "", "a_2"])
    ['a', 'a_3', 'A_4', 'column4', 'a_2']
    """
    wanted = [name.replace("\0", "") or f"column{at}" for at, name in enumerate(names, 1)]
    reserved = {name.lower() for name in wanted}
    taken = {ROW.strip('"')}
    chosen = []
    for name in wanted:
        free, copy = name, 1
        while free.lower() in taken or (copy > 1 and free.lower() in reserved):
            copy += 1
            free = f"{name}_{copy}"
        taken.add(free.lower())
        chosen.append(free)
    return chosen


def free_name(wanted: str, names: Iterable[str]) -> str:
    """What to call a column that is added to these."""
    return unique_names([*names, wanted])[-1]


def among(sql: str, values: Sequence[str] | Sequence[int], type_: str = "VARCHAR") -> str:
    """SQL for whether an expression is among some values, quick to plan however many they are.

    A long list becomes one text that a subquery splits, since DuckDB plans each literal slowly.

    >>> among("city", ["Rome", "Bern"])
    "city IN ('Rome', 'Bern')"
    """
    if not len(values):
        return "false"
    texts = list(map(str, values)) if len(values) > _LONG_LIST else []
    together = "".join(texts)
    apart = next((mark for mark in _SEPARATORS if mark not in together), None)
    if not texts or apart is None:
        return f"{sql} IN ({literals(values)})"
    split = f"string_split({literal(apart.join(texts))}, {literal(apart)})"
    return f"{sql} IN (SELECT unnest({split})::{type_})"


def lookup(
    key: str, answers: Mapping[str, str | float], otherwise: str, type_: str = "VARCHAR"
) -> str:
    """SQL for the value, of this type, that `answers` has for the text `key`.

    >>> lookup("city", {"Roma": "Rome"}, "city")
    "CASE city WHEN 'Roma' THEN 'Rome' ELSE city END"
    """
    if not answers:
        return otherwise
    if type_ == "VARCHAR" and len(answers) <= _FEW_CASES:
        cases = " ".join(f"WHEN {literal(k)} THEN {literal(v)}" for k, v in answers.items())
        return f"CASE {key} {cases} ELSE {otherwise} END"
    if type_ == "DOUBLE" and len(answers) > _FEW_DOUBLES:
        # A hash join is slow to plan, but does not try each key in turn.
        found = f'(SELECT "#value" FROM {pairs(answers, type_)} WHERE "#key" = {key})'
    else:
        keys, values = _lists(answers, type_)
        found = f"({values})[list_position({keys}, {key})]"
    return f"coalesce({found}, {otherwise})"


def pairs(answers: Mapping[str, str | float], type_: str) -> str:
    """A mapping as a relation with the columns `"#key"` and `"#value"`."""
    keys, values = _lists(answers, type_)
    return f'(SELECT unnest({keys}) AS "#key", unnest({values}) AS "#value")'


def _lists(answers: Mapping[str, str | float], type_: str) -> tuple[str, str]:
    """Each list is one literal: DuckDB is slow to plan thousands of them."""

    def listed(texts: list[str]) -> str:
        used = set("".join(texts))
        separator = next(chr(code) for code in count(1) if chr(code) not in used)
        return f"string_split({literal(separator.join(texts))}, {literal(separator)})"

    return listed(list(answers)), f"{listed(list(map(str, answers.values())))}::{type_}[]"
