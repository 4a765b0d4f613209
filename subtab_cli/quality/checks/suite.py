"""A checks file, read strictly: whatever it does not understand is an error that names it."""

import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import MISSING, dataclass, field, fields, replace
from datetime import date
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from subtab_cli import artifacts
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.quality.checks import aggregate_checks as wholes
from subtab_cli.quality.checks import key_checks as relations
from subtab_cli.quality.checks import reader
from subtab_cli.quality.checks import row_checks as cells
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.results import Severity
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import EventKind
from subtab_cli.table.queries.sandbox import vet, vet_pattern

#: Version 2 added `[reader]`.
KIND, VERSION = "checks", 2

_KINDS: tuple[type[Check], ...] = (
    *(cells.HasType, cells.NotMissing, cells.InRange, cells.InSet, cells.Matches, cells.InCase),
    *(cells.Decimals, wholes.RowCount, wholes.NoOtherColumns, wholes.Fresh, wholes.TopShare),
    *(wholes.Distribution, relations.Unique, relations.FixedBy, relations.Holds),
)
KINDS = {kind.key: kind for kind in _KINDS}
_SHARED = ("tolerate", "severity", "name")
_NOUNS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True)
class Suite:
    """`personal` overrides, by column, the guess of whether its values may be shown."""

    checks: tuple[Check, ...]
    personal: Mapping[str, bool] = field(default_factory=dict)
    allow_empty: bool = False
    path: str | None = None
    levels: reader.Levels = field(default_factory=dict)

    @property
    def as_written(self) -> list[str]:
        """The columns whose text the reader must keep."""
        return [check.columns[0] for check in self.checks if check.judges_text]


def read_suite(path: Path) -> Suite:
    try:
        text = artifacts.read_bytes(path).decode("utf-8-sig")
        return replace(parse_suite(text, path), path=str(path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error


def parse_suite(text: str, path: Path) -> Suite:
    document = tomllib.loads(text)
    artifacts.check_header({"kind": KIND, "version": VERSION} | document, path, KIND, VERSION)
    try:
        known = ("kind", "version", "allow_empty", "reader", "table", "columns", "check")
        _refuse_unknown(document, known, "the file")
        personal: dict[str, bool] = {}
        with ExitStack() as stack:
            engine = cache(lambda: stack.enter_context(closing(Engine())))
            checks = tuple(
                _vetted(engine, check, place)
                for place, section, columns in _sections(document, personal)
                for check in _section(section, columns, place)
            )
        levels = _levels(_table(document.get("reader", {}), "reader"))
        if not checks and not levels:
            raise UsageError("it holds no check")
        allow_empty = _typed(document.get("allow_empty", False), bool, "allow_empty")
        return Suite(checks, personal, allow_empty, levels=levels)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


def _levels(section: dict[str, Any]) -> reader.Levels:
    _refuse_unknown(section, (*EventKind, reader.OTHERS), "[reader]")
    return {key: _typed(v, reader.Level, f"{key} in [reader]") for key, v in section.items()}


def _sections(
    document: dict[str, Any], personal: dict[str, bool]
) -> Iterator[tuple[str, dict[str, Any], tuple[str, ...]]]:
    """Each section's place, its keys that make checks, and the columns that they are about."""
    yield "[table]", _table(document.get("table", {}), "table"), ()
    for name, given in _table(document.get("columns", {}), "columns").items():
        place = f"[columns.{name}]"
        section = _table(given, place)
        if "personal" in section:
            personal[name.lower()] = _typed(section.pop("personal"), bool, f"personal in {place}")
        yield place, section, (name,)
    for at, given in enumerate(_several(document.get("check", [])), 1):
        place = f"[[check]] {at}"
        section = _table(given, place)
        named = [name for key in ("column", "columns") for name in _several(section.pop(key, []))]
        if section.keys() <= set(_SHARED):
            raise UsageError(f"{place} holds no check")
        yield place, section, _typed(named, tuple[str, ...], f"columns in {place}")


def _section(section: dict[str, Any], columns: tuple[str, ...], place: str) -> Iterator[Check]:
    _refuse_unknown(section, (*KINDS, *_SHARED), place, also=("column", "columns", "personal"))
    shared = {key: section[key] for key in _SHARED if key in section}
    for key, value in section.items():
        if key in KINDS and value is not False:
            tables = isinstance(value, list) and value and all(isinstance(v, dict) for v in value)
            for each in value if tables or (key == "sql" and isinstance(value, list)) else [value]:
                yield from _checks(KINDS[key], each, shared, columns, f"{key} in {place}")


def _checks(
    kind: type[Check], value: object, shared: dict[str, Any], columns: tuple[str, ...], place: str
) -> Iterator[Check]:
    """The check that a key asks for. One that takes a single column is made for each."""
    own = {each.name: each for each in fields(kind) if each.name != "columns"}
    if not isinstance(value, dict):
        if kind.shorthand is None and value is not True:
            raise UsageError(f"{place} takes a table with the keys {', '.join(own)}, or true")
        value = {kind.shorthand: value} if kind.shorthand else {}
    _refuse_unknown(value, tuple(own), place)
    given = {
        key: _typed(v, own[key].type, f"{key} of {place}") for key, v in (shared | value).items()
    }
    for key in (key for key in own if own[key].default is MISSING and key not in given):
        raise UsageError(f"{place} lacks {key}")
    if not 0 <= given.get("tolerate", 0) <= 1:
        raise UsageError(f"tolerate of {place} is a share from 0 to 1")
    if not columns and 0 not in kind.arity:
        raise UsageError(f"{place} needs a column")
    if columns and 1 not in kind.arity:
        raise UsageError(f"{place} is about the table and takes no column")
    try:
        for subject in [columns] if len(columns) in kind.arity else zip(columns):
            yield kind(columns=subject, **given)
    except ValueError as error:
        raise UsageError(f"{place} {error}") from error


def _vetted(engine: Callable[[], Engine], check: Check, place: str) -> Check:
    if isinstance(check, cells.Matches):
        vet_pattern(engine(), check.regex, f"pattern in {place}")
    if isinstance(check, relations.Holds):
        read = (
            name for each in check.expressions for name in vet(engine(), each, f"sql in {place}")
        )
        return replace(check, columns=tuple(dict.fromkeys([*check.columns, *read])))
    return check


def _refuse_unknown(
    table: dict[str, Any], known: tuple[str, ...], place: str, also: tuple[str, ...] = ()
) -> None:
    for key in (key for key in table if key not in known):
        hint = did_you_mean(key, {*known, *also} - {key}) or f"; it takes {', '.join(known)}"
        raise UsageError(f'unknown key "{key}" in {place}{hint}')


def _table(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"{place} must be a table")
    return dict(value)


def _several(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _literals(type_: Any) -> list[Any]:
    return list(get_args(type_)) if get_origin(type_) is Literal else []


def _typed(value: Any, type_: Any, place: str) -> Any:
    """A value from the file as a field of this type holds it."""
    if get_origin(type_) is tuple:
        return tuple(_typed(each, get_args(type_)[0], place) for each in _several(value))
    if choices := list(Severity) if type_ is Severity else _literals(type_):
        if value not in choices:
            raise UsageError(f'{place} is one of {", ".join(choices)}, not "{value}"')
        return choices[choices.index(value)]
    options = get_args(type_) if get_origin(type_) in (Union, UnionType) else (type_,)
    own = date if isinstance(value, date) else type(value)
    if (own in options or (own is int and float in options)) and value == value:
        return value
    nouns = (_NOUNS.get(option, "a date") for option in options if option is not type(None))
    raise UsageError(f"{place} must be {' or '.join(nouns)}")
