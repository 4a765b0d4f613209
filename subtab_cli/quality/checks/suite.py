"""Reading a checks file. An unknown key or a value of the wrong type is an error that names it."""

import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from subtab_cli import artifacts, files
from subtab_cli.artifacts import Stored
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.kinds import CHECK_CLASSES
from subtab_cli.quality.checks.linked_checks import Linked
from subtab_cli.quality.checks.report import Backtest
from subtab_cli.quality.checks.row_checks import HasType, Matches
from subtab_cli.quality.results import Severity
from subtab_cli.results import Result
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import EventKind
from subtab_cli.table.queries.dotted import longest_known
from subtab_cli.table.queries.sandbox import vet, vet_pattern
from subtab_cli.table.scans.nesting import with_absent, with_fields, with_structs
from subtab_cli.table.schema.fields import under
from subtab_cli.table.table import Table

#: Version 2 added `[reader]` and `[tables]`.
KIND, VERSION = "checks", 2

#: How to treat a kind of event that the reader reported.
EventLevel = Literal["accept", "info", "warning", "error"]
#: The key in `[reader]` that stands for every kind of event that the section does not list.
OTHER_EVENTS = "others"
#: These events mean that data is lost or in the wrong column. The others also occur in good files.
_SEVERE_EVENTS = (
    EventKind.SHORT_ROWS,
    EventKind.LONG_ROWS,
    EventKind.ABSENT_COLUMNS,
    EventKind.ERROR_MESSAGES,
    EventKind.OTHER_TABLES,
    EventKind.PARTIAL_TABLES,
)

_KINDS = {kind.key: kind for kind in CHECK_CLASSES}
#: The keys that hold checks, and those that `[tables]` inherit from the top of the file.
_SECTIONS, _INHERITED = ("table", "columns", "check"), ("allow_empty", "reader")
#: The keys that every check takes. Set in a section, they apply to all of its checks.
_SHARED = ("tolerate", "severity", "name")
_NOUNS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    date: "a date",
}


#: The keys and positions that lead to a value in a TOML document.
KeyPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Suite:
    """The contents of a checks file, or of one of its `[tables]`."""

    checks: tuple[Check, ...] = ()
    #: Whether a column is personal, by its lower-case name. This overrides the detection.
    personal: Mapping[str, bool] = field(default_factory=dict)
    allow_empty: bool = False
    #: The `[reader]` section.
    levels: Mapping[str, EventLevel] = field(default_factory=dict)
    #: The suite of each table by its name, if the file gates several. It then has no `checks`.
    tables: Mapping[str, "Suite"] = field(default_factory=dict)
    #: Where each of the checks is in its file, from the top of its table's part.
    paths: tuple[KeyPath, ...] = ()

    @property
    def links(self) -> list[str]:
        """The names of the tables that the checks compare theirs with."""
        names = (check.other_name for check in self.checks if isinstance(check, Linked))
        return list(dict.fromkeys(filter(None, names)))

    def linked(self, tables: Mapping[str, Table], file: "Suite") -> "Suite":
        """This suite, with the tables of its `links`. They are given by their lower-case names.

        `file` is the whole checks file, which may say which of their columns are personal.
        """
        personal = {name.lower(): own.personal for name, own in file.tables.items()}
        # Without a section of its own, the other table may be this one.
        declared = {name: True for name, is_personal in self.personal.items() if is_personal}
        checks = tuple(
            check.link(tables[name], personal.get(name, declared))
            if isinstance(check, Linked) and (name := (check.other_name or "").lower())
            else check
            for check in self.checks
        )
        return replace(self, checks=checks)

    def applied_to(self, table: Table) -> tuple[Table, "Suite"]:
        """The table with each struct that a check names as one column, and the checks for it.

        SQL that reads `tags.team` reads the column of that name, or else the column `tags`.
        """
        known = {*map(str.lower, table.names), *table.fields}
        checks = tuple(
            replace(c, columns=tuple(dict.fromkeys(longest_known(n, known) for n in c.columns)))
            if isinstance(c, Holds)
            else c
            for c in self.checks
        )
        # What is declared of a struct holds for its leaves, unless they have their own word.
        personal = {
            leaf.lower(): self.personal[parent]
            for parent in sorted(self.personal)
            for leaf in under(parent, table.fields)
        }
        names = [name for check in checks for name in check.reads]
        suite = replace(self, checks=checks, personal={**personal, **self.personal})
        optional = [c.columns[0] for c in checks if isinstance(c, HasType) and c.optional]
        return with_absent(with_structs(with_fields(table, names), names), optional), suite

    @property
    def as_written(self) -> list[str]:
        """The columns whose text the reader must keep."""
        return [check.columns[0] for check in self.checks if check.tests_spelling]

    def level_of(self, kind: EventKind) -> EventLevel:
        default: EventLevel = "error" if kind in _SEVERE_EVENTS else "warning"
        return self.levels.get(kind) or self.levels.get(OTHER_EVENTS) or default


class LearnedChecks(str, Result, view="checks_file.LearnedChecksView"):
    """The TOML text of a checks file. `check` takes it as `expect`."""

    #: How checks like these did on the table's history, if they were learned with `batch_by`.
    backtest: Backtest | None = None

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the file. One that exists may hold edits, so only `force` replaces it."""
        files.refuse_edited(Path(path), force=force)
        with files.replacing(Path(path)) as draft:
            draft.write_text(self, encoding="utf-8")


def read_suite(source: Stored) -> Suite:
    return _suite_of(_read_document(source), source)


def parse_suite(text: str, path: Path) -> Suite:
    """The suite in a text that is, or is about to be, the content of a file."""
    with _naming_bad_toml(path):
        document = tomllib.loads(text)
    return _suite_of(document, path)


def _suite_of(document: dict[str, Any], source: Stored) -> Suite:
    artifacts.check_header({"kind": KIND, "version": VERSION} | document, source, KIND, VERSION)
    try:
        with ExitStack() as stack:
            # Only patterns and SQL need an engine, so it starts on first use.
            return _file(document, cache(lambda: stack.enter_context(closing(Engine()))))
    except UsageError as error:
        raise UsageError(f"{artifacts.name_of(source)}: {error}") from error


def _read_document(source: Stored) -> dict[str, Any]:
    with _naming_bad_toml(source):
        if isinstance(source, LearnedChecks):
            return tomllib.loads(source)
        if isinstance(source, Result):  # of another kind, which the caller reports
            return source.to_dict()
        if isinstance(source, str) and "\n" in source:
            raise UsageError("the checks are plain text; save them, and give the file's path")
        return tomllib.loads(artifacts.read_bytes(Path(source)).decode("utf-8-sig"))


@contextmanager
def _naming_bad_toml(source: Stored) -> Iterator[None]:
    try:
        yield
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"{artifacts.name_of(source)} is not valid TOML: {error}") from error


def _file(document: dict[str, Any], engine: Callable[[], Engine]) -> Suite:
    _refuse_unknown(document, ("kind", "version", *_INHERITED, *_SECTIONS, "tables"), "the file")
    if "tables" not in document:
        return _suite(document, engine)
    for key in (key for key in _SECTIONS if key in document):
        raise UsageError(f"with [tables], every check belongs to one: write [tables.NAME.{key}]")
    inherited = {key: document[key] for key in _INHERITED if key in document}
    tables: dict[str, Suite] = {}
    for name, given in _table(document["tables"], "tables").items():
        place = f"[tables.{name}]"
        if "." in name or name.lower() in map(str.lower, tables):
            raise UsageError(f"{place} needs a name of its own, with no dot in it")
        _refuse_unknown(own := _table(given, place), (*_INHERITED, *_SECTIONS), place)
        try:
            tables[name] = _suite(inherited | own, engine)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from error
    if not tables:
        raise UsageError("it holds no check")
    return Suite(tables=tables)


def _suite(document: dict[str, Any], engine: Callable[[], Engine]) -> Suite:
    personal: dict[str, bool] = {}
    checks, paths = [], []
    for place, path, section, columns in _sections(document, personal):
        for within, check in _section(section, columns, place):
            checks.append(_vetted(engine, check, place))
            paths.append((*path, *within))
    reader = _table(document.get("reader", {}), "reader")
    _refuse_unknown(reader, (*EventKind, OTHER_EVENTS), "[reader]")
    levels = {key: _field(v, EventLevel, f"{key} in [reader]") for key, v in reader.items()}
    if not checks and not levels:
        raise UsageError("it holds no check")
    allow_empty = _field(document.get("allow_empty", False), bool, "allow_empty")
    return Suite(tuple(checks), personal, allow_empty, levels, paths=tuple(paths))


def _sections(
    document: dict[str, Any], personal: dict[str, bool]
) -> Iterator[tuple[str, KeyPath, dict[str, Any], tuple[str, ...]]]:
    """Each section's name for messages, its path, its keys and its columns. Fills `personal`."""
    yield "[table]", ("table",), _table(document.get("table", {}), "table"), ()
    for name, given in _table(document.get("columns", {}), "columns").items():
        place = f"[columns.{name}]"
        section = _table(given, place)
        for key in (k for k, v in section.items() if k not in _KINDS and isinstance(v, dict)):
            if section[key].keys() & _KINDS.keys():
                raise UsageError(f'a name with a dot needs quotes: [columns."{name}.{key}"]')
        if "personal" in section:
            personal[name.lower()] = _field(section.pop("personal"), bool, f"personal in {place}")
        yield place, ("columns", name), section, (name,)
    for at, given in enumerate(_several(document.get("check", [])), 1):
        place = f"[[check]] {at}"
        section = _table(given, place)
        named = [name for key in ("column", "columns") for name in _several(section.pop(key, []))]
        if section.keys() <= set(_SHARED):
            raise UsageError(f"{place} holds no check")
        path = ("check", at - 1) if isinstance(document["check"], list) else ("check",)
        yield place, path, section, _field(named, tuple[str, ...], f"columns in {place}")


def _section(
    section: dict[str, Any], columns: tuple[str, ...], place: str
) -> Iterator[tuple[KeyPath, Check]]:
    """A section's checks, each with its path in the section."""
    _refuse_unknown(section, (*_KINDS, *_SHARED), place, also=("column", "columns", "personal"))
    shared = {key: section[key] for key in _SHARED if key in section}
    for key, value in section.items():
        if key in _KINDS and value is not False:
            tables = isinstance(value, list) and value and all(isinstance(v, dict) for v in value)
            listed = tables or (key == "sql" and isinstance(value, list))
            for at, each in enumerate(value if listed else [value]):
                for check in _checks(_KINDS[key], each, shared, columns, f"{key} in {place}"):
                    yield (key, at) if listed else (key,), check


def _checks(
    kind: type[Check], value: object, shared: dict[str, Any], columns: tuple[str, ...], place: str
) -> Iterator[Check]:
    """The checks for one key's value. A kind that takes one column gives a check per column."""
    own = {each.name: each for each in file_fields(kind)}
    if not isinstance(value, dict):
        if kind.shorthand is None and value is not True:
            raise UsageError(f"{place} takes a table with the keys {', '.join(own)}, or true")
        value = {kind.shorthand: value} if kind.shorthand else {}
    _refuse_unknown(value, tuple(own), place)
    given = {
        key: _field(v, own[key].type, f"{key} of {place}") for key, v in (shared | value).items()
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


def file_fields(kind: type[Check]) -> list[Field[Any]]:
    """The fields of a kind of check that are its keys in a file."""
    return [each for each in fields(kind) if each.name != "columns" and each.compare]


def _vetted(engine: Callable[[], Engine], check: Check, place: str) -> Check:
    """Refuse a bad pattern or unsafe SQL. A check with SQL also gets the columns that it reads."""
    if isinstance(check, Matches):
        vet_pattern(engine(), check.regex, f"pattern in {place}")
    if isinstance(check, Holds):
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


def _field(value: Any, type_: Any, place: str) -> Any:
    """A value from the file as a field's type. For a tuple, one value may stand for a list."""
    if get_origin(type_) is tuple:
        return tuple(_field(each, get_args(type_)[0], place) for each in _several(value))
    # msgspec has no union of `date` and `datetime`, so a time is validated by its day.
    given = value.date() if isinstance(value, datetime) else value
    try:
        converted = artifacts.validate(given, type_)
    except ValueError:
        raise _wrong_type(value, type_, place) from None
    if converted != given:  # NaN, or text that msgspec parsed as a date
        raise _wrong_type(value, type_, place)
    return value if isinstance(value, datetime) else converted


def _wrong_type(value: object, type_: Any, place: str) -> UsageError:
    members = list(Severity) if type_ is Severity else get_args(type_) or (type_,)
    if isinstance(members[0], str):
        return UsageError(f'{place} is one of {", ".join(members)}, not "{value}"')
    named = [each for each in members if each in _NOUNS and not (each is int and float in members)]
    return UsageError(f"{place} must be {' or '.join(_NOUNS[each] for each in named)}")
