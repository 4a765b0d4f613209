"""What `--state FILE` means, for tours and for patterns alike."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from subtab_cli.artifacts import has_content
from subtab_cli.errors import UsageError


def holds_state(path: Path) -> bool:
    """Whether there is something to go on from."""
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise UsageError("--state takes a file that can be read and written again")
    return has_content(path)


def refuse_as_output(state: Path | None, output: Path | None) -> None:
    if state and output and os.path.realpath(state) == os.path.realpath(output):
        raise UsageError(f"writing to {output} would replace the state; name another file")


def refuse_changes(
    path: Path, settings: object, given: Mapping[str, object], fixed: Iterable[str]
) -> None:
    """Raise if one of the `fixed` settings is given with another value than the state's."""
    for name in fixed:
        if name in given and given[name] != (saved := getattr(settings, name)):
            option = "-k" if name == "k" else f"--{name.replace('_', '-')}"
            how = "without" if saved is None or saved is False or saved == () else "with another"
            raise UsageError(f"{path} was begun {how} {option}; leave it out, or use a new file")
