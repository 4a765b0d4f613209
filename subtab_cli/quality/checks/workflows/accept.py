"""Taking an intended change in the data into a checks file, by altering only what failed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import tomlkit

from subtab_cli.errors import InputError, UsageError, did_you_mean
from subtab_cli.notes import MASK
from subtab_cli.quality.checks.aggregate_checks import Fresh, NoOtherColumns
from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.enforce import Verdict, enforce, prepare
from subtab_cli.quality.checks.key_checks import Holds
from subtab_cli.quality.checks.linked_checks import Linked
from subtab_cli.quality.checks.row_checks import HasType, InRange, InSet, spell
from subtab_cli.quality.checks.suggest.learn import SuggestedSuite, learn
from subtab_cli.quality.checks.suggest.writing import to_toml
from subtab_cli.quality.checks.suite import KeyPath, Suite
from subtab_cli.quality.checks.workflows.editing import Editor
from subtab_cli.quality.checks.workflows.loosening import differences, is_reported, loosen
from subtab_cli.quality.pii.detection import holds_personal, looks_personal
from subtab_cli.results import Result
from subtab_cli.table.events import EventKind
from subtab_cli.table.table import Table
from subtab_cli.words import listing

#: A change shows this many of the values in a list.
_SHOWN_VALUES = 10


@dataclass(frozen=True)
class CheckChange:
    """What was done about a failed check. For one that is `kept`, `detail` says why."""

    action: Literal["changed", "added", "removed", "kept"]
    check: str
    detail: str


@dataclass(frozen=True)
class AcceptedChanges(Result, view="checks_file.AcceptedView"):
    """The changes that were made in the checks file `expect`, and whether the data now passes."""

    expect: str
    changes: tuple[CheckChange, ...]
    passed: bool


def refuse_unknown(wanted: Sequence[str], file: Suite) -> None:
    """Raise unless each of the `wanted` stands for a check, with or without `TABLE.` before it."""
    known = set[str]()
    for table, suite in (file.tables or {"": file}).items():
        own = {name for check in suite.checks for name in _names(check)}
        own |= {name for kind in EventKind for name in _event_names(kind)}
        known |= own | {f"{table}.{name}" for name in own if table}
    for name in (name for name in wanted if name.lower() not in map(str.lower, known)):
        # The title of an SQL check may hold personal values, so it is not offered.
        hint = did_you_mean(name, (each for each in known if "'" not in each))
        raise UsageError(f'no check "{name}"{hint or "; give its name, its column or its kind"}')


def _names(check: Check) -> set[str]:
    masked = [check.masked().title] if isinstance(check, Holds) else []
    return {check.title, *masked, check.key, *check.reads}


def _event_names(kind: EventKind) -> set[str]:
    return {f"reader: {kind}", kind.value}


class Acceptance:
    """Edits one table's checks. With `wanted`, only those that have such a name, column or kind."""

    def __init__(self, table: Table, suite: Suite, editor: Editor, wanted: Sequence[str]) -> None:
        if not table.size and not suite.allow_empty:
            raise InputError(f"cannot accept {table.name}: it has no rows")
        self._table, self._suite, self._editor = table, suite, editor
        self._wanted = {name.lower() for name in wanted}
        self._batch = prepare(table, suite.checks)
        self._removed: list[KeyPath] = []
        #: The lower-case names of the columns that have changed their type.
        self._retyped: set[str] = set()

    def run(self) -> list[CheckChange]:
        if not self._table.size:  # it shows nothing that could be learned
            return []
        verdicts = enforce(self._batch, self._suite.checks)
        types = (each.check for each in verdicts if not each.passed)
        self._retyped = {check.columns[0].lower() for check in types if isinstance(check, HasType)}
        changes = [
            change
            for verdict, path in zip(verdicts, self._suite.paths, strict=True)
            if is_reported(verdict) and self._selects(_names(verdict.check))
            for change in self._accept(verdict, path)
        ]
        for path in reversed(self._removed):
            self._editor.remove(path)
        return [*changes, *self._events()]

    def _selects(self, names: set[str]) -> bool:
        return not self._wanted or not self._wanted.isdisjoint(map(str.lower, names))

    @cached_property
    def _learned(self) -> SuggestedSuite:
        return learn([self._table])

    def _is_personal(self, name: str) -> bool:
        if name.lower() in self._suite.personal:
            return self._suite.personal[name.lower()]
        if self._batch.find(name) is None:  # nothing shows that it was not
            return True
        return looks_personal(self._table.sample.cells_of(name))

    def _accept(self, verdict: Verdict, path: KeyPath) -> Iterator[CheckChange]:
        old = verdict.check
        personal = any(map(self._is_personal, old.reads))
        private = personal or holds_personal(old.literals)
        title = old.masked().title if private and isinstance(old, Holds) else old.title
        if reason := self._reason_to_keep(old, path, title):
            yield CheckChange("kept", title, reason)
        elif isinstance(old, NoOtherColumns):
            yield from self._new_columns()
        elif personal and verdict.ran and isinstance(old, InSet | InRange):
            yield CheckChange("kept", title, "its column looks personal, so no value is stored")
        elif new := self._loosened(verdict):
            changes = differences(old, new)
            self._editor.change(path, old, changes)
            words = (_change(key, getattr(old, key), to, private) for key, to in changes.items())
            yield CheckChange("changed", title, "; ".join(words))
        elif verdict.ran and isinstance(old, InSet):
            yield CheckChange("kept", title, "the new values are too many, or look personal")
        elif verdict.passed:
            yield CheckChange("kept", title, f"it only warns: {verdict.measure.found}")
        elif self._is_obsolete(verdict) or self._is_named(old, title):
            self._removed.append(path)
            yield CheckChange("removed", title, verdict.measure.found)
        else:
            reason = f"{verdict.measure.found}; to remove it, accept it by this name"
            yield CheckChange("kept", title, reason)

    def _is_obsolete(self, verdict: Verdict) -> bool:
        """Whether a check cannot run, as when its column is gone, or its column has a new type."""
        return not verdict.ran or any(name.lower() in self._retyped for name in verdict.check.reads)

    def _is_named(self, check: Check, title: str) -> bool:
        """Whether a check was asked for by its full name. `title` is that name as it is shown."""
        return not self._wanted.isdisjoint({title.lower(), check.title.lower()})

    def _loosened(self, verdict: Verdict) -> Check | None:
        """What is learned of a column that the learner finds personal holds no value already."""
        learned, names = self._learned.suite, [name.lower() for name in verdict.check.reads]
        declared = [self._suite.personal.get(name) for name in names]
        unnoticed = any(self._suite.personal.get(n) and n not in learned.personal for n in names)
        personal = unnoticed or (False if set(declared) == {False} else None)
        return loosen(verdict, self._batch, learned.checks, personal=personal)

    def _reason_to_keep(self, check: Check, path: KeyPath, title: str) -> str | None:
        """A rule that someone wrote is altered only if it is asked for by its own name."""
        if Counter(self._suite.paths)[path] > 1:
            return "one entry checks several columns; edit it by hand"
        # Learning gives no check a name, links no tables, and writes `fresh` only for a live feed.
        # It writes SQL in a column's section, in the long form and with a tolerance.
        by_hand = (
            check.name is not None
            or isinstance(check, Linked | Fresh)
            or (
                isinstance(check, Holds)
                and (
                    path[0] != "columns"
                    or isinstance(self._editor.at(path), str)
                    or not check.tolerate
                )
            )
        )
        if by_hand and not self._is_named(check, title):
            return "it was written by hand; to alter it, accept it by this name"
        return None

    def _new_columns(self) -> Iterator[CheckChange]:
        """Learn the checks of the columns that the file does not name."""
        learned = self._learned
        for name in (n for n in self._table.names if n.lower() not in self._batch.listed):
            own = [check for check in learned.suite.checks if check.reads == (name,)]
            if self._suite.personal.get(name.lower()):  # the learner may not have known
                own = [check for check in own if check.key in ("type", "not_missing")]
            text = to_toml(replace(learned, suite=replace(learned.suite, checks=tuple(own))))
            self._editor.add_column(name, tomlkit.parse(text)["columns"][name])
            kinds = list(dict.fromkeys(check.key for check in own))
            yield CheckChange("added", name, f"a new column, with {listing(kinds, len(kinds))}")

    def _events(self) -> Iterator[CheckChange]:
        """What the reader mended becomes a warning. If data was lost, that must be asked for."""
        for kind in dict.fromkeys(event.kind for event in self._table.events):
            if self._suite.level_of(kind) != "error" or not self._selects(_event_names(kind)):
                continue
            if Suite().level_of(kind) == "error" and not self._wanted:
                reason = "data may be lost; to allow that, accept it by this name"
                yield CheckChange("kept", f"reader: {kind}", reason)
            else:
                self._editor.set_level(kind.value, "warning")
                yield CheckChange("changed", f"reader: {kind}", "error → warning")


def _change(key: str, old: Any, new: Any, private: bool) -> str:
    """
    >>> _change("max", 5, 9.5, False), _change("allowed", ("a",), ("a", "b"), False)
    ('max 5 → 9.5', 'allowed gains b')
    """
    if isinstance(new, tuple) and old and new[: len(old)] == old:
        return f"{key} gains {_spelled(new[len(old) :])}"
    hidden = private and isinstance(old, str | tuple) and key != "of"
    return f"{key} {MASK if hidden else _spelled(old)} → {_spelled(new)}"


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        return listing(list(map(spell, value)), _SHOWN_VALUES) or "none"
    return "none" if value is None else spell(value)
