"""Resuming a session from its state file, in the same way for tours and for patterns."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Generic, TypeVar

from subtab_cli.artifacts import Artifact, HasState, has_content, name_of
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import checked, only, with_defaults
from subtab_cli.options.shared import State
from subtab_cli.results import Result
from subtab_cli.spelling import option

Settings = TypeVar("Settings", bound=Mapping[str, Any])
Schema = TypeVar("Schema", bound=Mapping[str, Any])


@dataclass(frozen=True)
class SavedState(Generic[Schema]):
    """A validated state, and what messages call the file or the object that it came from."""

    name: str
    document: Schema


@dataclass(frozen=True)
class Resumable(Generic[Settings, Schema]):
    """How one kind of session gets its settings. Its artifact has them under `settings`."""

    artifact: Artifact[Schema]
    #: The options group that declares the settings' defaults and limits.
    group: type[Any]
    #: Turns a value for each option into settings, and makes the checks that `Option` cannot.
    normalise: Callable[[dict[str, Any]], Settings]
    #: The settings that may differ from the saved ones.
    changeable: Collection[str]

    def resume(
        self, state: State | None, given: Mapping[str, object]
    ) -> tuple[Settings, SavedState[Schema] | None]:
        """The settings to run with, and the saved state if there is one yet.

        An option that is not given has its saved value, or in a new session its default.
        """
        if not isinstance(state, str | os.PathLike | HasState | None):
            given_type = type(state).__name__
            raise UsageError(f"{option('state')} takes a path or a result, not {given_type}")
        values = {key: _storable(value) for key, value in given.items()}
        if state is None or not (isinstance(state, HasState) or holds_state(Path(state))):
            return self.normalise(with_defaults(self.group, values) | values), None
        name = name_of(state)
        with self.artifact.blaming(name):
            document = self._read(state)
            try:
                checked(self.group, only(self.group, document["settings"]))
                saved = self.normalise(document["settings"])
            except UsageError as error:
                raise ValueError(error) from error
        settings = self.normalise({**saved, **values})
        for key, value in saved.items():
            if key not in self.changeable and settings[key] != value:
                how = "without" if value is False or value in (None, []) else "with another"
                raise UsageError(
                    f"{name} was begun {how} {option(key)}; leave it out, or use a new file"
                )
        return settings, SavedState(name, document)

    def _read(self, state: State) -> Schema:
        if isinstance(state, HasState):
            return self.artifact.parse(state.state_document(), name_of(state))
        with self.artifact.opened(Path(state), updating=True) as document:
            return document


def file_of(state: State | None) -> Path | None:
    """The file in which a session is kept, if `state` names one."""
    return None if state is None or isinstance(state, HasState) else Path(state)


def _storable(value: object) -> object:
    """A value as JSON can hold it. A result has no path to store, so it becomes None."""
    if isinstance(value, Result):
        return None
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Real) and not isinstance(value, bool):  # it may be one of NumPy's
        return int(value) if isinstance(value, Integral) else float(value)
    return value


def holds_state(path: Path) -> bool:
    """Whether a path has content to resume from. Raises if it could not be written back."""
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise UsageError(f"{option('state')} takes a file that can be read and written again")
    return has_content(path)


def refuse_as_output(state: State | None, output: Path | None) -> None:
    """Raise if writing the output would overwrite the state file."""
    if (path := file_of(state)) and output and os.path.realpath(path) == os.path.realpath(output):
        raise UsageError(f"writing to {output} would replace the state; name another file")
