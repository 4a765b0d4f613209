"""Resuming a session from its state file, in the same way for tours and for patterns."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Generic, TypeVar

from subtab_cli.artifacts import Artifact, has_content
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import checked, only, with_defaults
from subtab_cli.results import Result
from subtab_cli.spelling import option

Settings = TypeVar("Settings", bound=Mapping[str, Any])
Schema = TypeVar("Schema", bound=Mapping[str, Any])


@dataclass(frozen=True)
class SavedState(Generic[Schema]):
    """A state file and its validated content."""

    path: Path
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
        self, state: str | Path | None, given: Mapping[str, object]
    ) -> tuple[Settings, SavedState[Schema] | None]:
        """The settings to run with, and the saved state if there is one yet.

        An option that is not given has its saved value, or in a new session its default.
        """
        values = {key: _storable(value) for key, value in given.items()}
        if state is None or not holds_state(path := Path(state)):
            return self.normalise(with_defaults(self.group, values) | values), None
        with self.artifact.opened(path, updating=True) as document:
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
                    f"{path} was begun {how} {option(key)}; leave it out, or use a new file"
                )
        return settings, SavedState(path, document)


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


def refuse_as_output(state: str | Path | None, output: Path | None) -> None:
    """Raise if writing the output would overwrite the state file."""
    if state and output and os.path.realpath(state) == os.path.realpath(output):
        raise UsageError(f"writing to {output} would replace the state; name another file")
