"""Matching the sources that the user gave with the tables that a checks file names."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, TypeAlias

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.options.declare import only
from subtab_cli.options.reading import Data, Reading
from subtab_cli.quality.checks.suite import Suite
from subtab_cli.table.opening import open_table
from subtab_cli.table.sources.databases.connecting import split_table
from subtab_cli.table.sources.read import source_name
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: One table, several to judge one by one, or several by name.
Tables: TypeAlias = Data | Sequence[Data] | Mapping[str, Data]

#: The reading options that also apply to a table which is only compared with.
_ENGINE_OPTIONS = ("seed", "memory_limit", "scheduler")


@dataclass(frozen=True, eq=False)
class Subject:
    """A table to judge. `name` is its name in `[tables]`, or its key in the caller's dict."""

    sources: list[Any]
    suite: Suite | None
    name: str | None = None

    @property
    def data(self) -> Data:
        return self.sources[0] if len(self.sources) == 1 else self.sources

    @property
    def source(self) -> str:
        return source_name(self.data)

    def label(self, source: str) -> str:
        """What a report calls the table: its source, and its name unless the source shows that."""
        shown = self.name is None or self.name.lower() == _stem(source)
        return source if shown else f"{self.name}={source}"


class Gate:
    """The tables of one run. Those that checks compare with stay open until `stack` closes.

    The names of their columns are added to `names`, so that messages do not mask them.
    """

    def __init__(
        self,
        data: Tables,
        suite: Suite | None,
        reading: Reading,
        stack: ExitStack,
        names: set[str],
        *,
        each: bool = False,
    ) -> None:
        self._reading, self._names = only(Reading, reading), names
        self._file = suite or Suite()
        self.subjects, linked = _assign(data, suite, each)
        self._open: dict[Subject, Table] = {}
        for other in dict.fromkeys(linked.values()):
            self._open[other] = stack.enter_context(self._read(other))
        self._linked = {name: self._open[other] for name, other in linked.items()}

    @contextmanager
    def open(self, subject: Subject) -> Iterator[tuple[Table, Suite | None]]:
        """A table, and its suite with the other tables that it needs."""
        held = self._open.get(subject)
        with self._read(subject) if held is None else nullcontext(held) as table:
            if subject.suite is None:
                yield table, None
            else:
                table, suite = self.link(subject.suite).applied_to(table)
                self._names.update(table.names)
                yield table, suite

    def link(self, suite: Suite) -> Suite:
        return suite.linked(self._linked, self._file)

    @contextmanager
    def _read(self, subject: Subject) -> Iterator[Table]:
        reading = self._reading.copy()
        if subject not in self.subjects:
            reading = only(
                Reading, {key: reading.get(key) for key in _ENGINE_OPTIONS if key in reading}
            )
        # With `sql`, the checks test the query's result, and the query needs typed columns.
        elif subject.suite and not reading.get("sql"):
            reading["as_written"] = [*reading.get("as_written", ()), *subject.suite.as_written]
        with open_table(subject.data, reading) as table:
            self._names.update(table.names, table.left_out)
            yield table


def _assign(
    data: Tables, suite: Suite | None, each: bool
) -> tuple[list[Subject], dict[str, Subject]]:
    """The tables to judge, and by their lower-case names, those that their checks compare with."""
    suites = list(suite.tables.values()) or [suite] if suite else []
    known = [*(suite.tables if suite else ()), *(name for own in suites for name in own.links)]
    if not known and not each:
        return [Subject([data], suite)], {}
    given = _named(data, known)
    if suite and suite.tables:
        subjects = _of_tables(given, suite.tables, known, each)
    else:
        subjects = _of_one_suite(given, suite, known, each, keyed=isinstance(data, Mapping))
    linked = {}
    for name in (name for subject in subjects if subject.suite for name in subject.suite.links):
        sources = _sources_of(name, given)
        same = (s for s in subjects if list(map(id, s.sources)) == list(map(id, sources)))
        linked[name.lower()] = next(same, Subject(sources, None))
    return subjects, linked


def _of_tables(
    given: list[tuple[str, Any]], tables: Mapping[str, Suite], known: list[str], each: bool
) -> list[Subject]:
    """With `each`, only the tables that were given are judged. Otherwise all must be."""
    if each:
        spelled = {name.lower(): name for name in tables}
        own = ((spelled[name], source) for name, source in given if name in spelled)
        subjects = [Subject([source], tables[name], name) for name, source in own]
    else:
        subjects = [Subject(_sources_of(name, given), own, name) for name, own in tables.items()]
    for name in (name for subject in subjects if subject.suite for name in subject.suite.links):
        _sources_of(
            name, given
        )  # a misspelling in the file is the likelier cause, so it goes first
    for name, source in given:
        if name not in map(str.lower, known):
            hint = did_you_mean(name, known) or f"; it has {listing(list(tables))}"
            raise UsageError(
                f'the checks file has no table "{name}" for {source_name(source)}{hint}'
            )
    if not subjects:
        raise UsageError(f"no table to judge; the checks file has {listing(list(tables))}")
    return subjects


def _of_one_suite(
    given: list[tuple[str, Any]], suite: Suite | None, links: list[str], each: bool, *, keyed: bool
) -> list[Subject]:
    """The sources that the checks do not name are judged. A lone one may refer to itself."""
    for name in links:
        _sources_of(name, given)
    own = [pair for pair in given if pair[0] not in map(str.lower, links)]
    if not own and len(given) != 1:
        raise UsageError("no table to judge, other than those that the checks compare it with")
    if each:
        return [Subject([source], suite, name if keyed else None) for name, source in own or given]
    return [Subject([source for _, source in own or given], suite)]


def _sources_of(name: str, given: list[tuple[str, Any]]) -> list[Any]:
    if sources := [source for own, source in given if own == name.lower()]:
        return sources
    hint = did_you_mean(name, [own for own, _ in given]) or f"; give it as {name}=FILE"
    raise UsageError(f'the checks file names the table "{name}", which was not given{hint}')


def _named(data: Tables, known: list[str]) -> list[tuple[str, Any]]:
    """Each source with its lower-case name: its key, the NAME of NAME=FILE, or its file's name."""
    if isinstance(data, Mapping):
        return [(name.lower(), source) for name, source in data.items()]
    named: dict[object, tuple[str, Any]] = {}
    for source in data if isinstance(data, list | tuple) else [data]:
        if not isinstance(source, str | os.PathLike):
            named[id(source)] = "", source
            continue
        path = os.fspath(source)
        name, _, rest = path.partition("=")
        # A folder of a partitioned table has the same form, as in year=2024.
        is_name = rest and re.fullmatch(r"[\w -]+", name) and not os.path.exists(path)
        if is_name and known and not os.path.isdir(path.partition("/")[0]):
            named[name.lower(), rest] = name.lower(), rest
        else:
            named[_stem(path), path] = _stem(path), source
    return list(named.values())


def _stem(path: str) -> str:
    if table := split_table(path)[1]:
        return table.rpartition(".")[2].lower()
    return PurePath(path).name.partition(".")[0].lower()
