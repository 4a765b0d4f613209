"""Writing files safely: whole or not at all, and never over an input."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from subtab_cli.errors import InputError, UsageError
from subtab_cli.spelling import option

#: A file's device and inode, which are the same under all its names.
FileId = tuple[int, int]

_inputs: ContextVar[set[FileId] | None] = ContextVar("inputs", default=None)


@contextmanager
def guarding_inputs(known: Iterable[FileId] = ()) -> Iterator[None]:
    """Within this block, `replacing` refuses the `known` files and any passed to `protect`."""
    outer = _inputs.get()
    inputs = set() if outer is None else outer
    inputs.update(known)
    token = _inputs.set(inputs)
    try:
        yield
    finally:
        _inputs.reset(token)


def protect(file: str | Path | int) -> None:
    """Mark a path or an open descriptor as an input."""
    inputs = _inputs.get()
    with suppress(OSError, ValueError):
        found = os.stat(file)
        if inputs is not None and stat.S_ISREG(found.st_mode):
            inputs.add((found.st_dev, found.st_ino))


def protected() -> frozenset[FileId]:
    """The inputs so far, for a later `guarding_inputs`."""
    return frozenset(_inputs.get() or ())


def refuse_input(path: Path) -> None:
    """Raise if writing to `path` would destroy an input."""
    with suppress(OSError):
        found = path.stat()
        if (found.st_dev, found.st_ino) in (_inputs.get() or ()):
            raise UsageError(f"{path} is an input; write to another file")


def refuse_edited(path: Path | None, *, force: bool) -> None:
    """Keep a file that people may have edited from being rebuilt by accident."""
    if path is not None and path.is_file() and not force:
        raise UsageError(
            f"{path} exists and may hold edits; pass {option('force', True)} to replace it"
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write, and move it to `path` if the block succeeds.

    A device or a pipe cannot be replaced, so it is handed out as it is.
    """
    refuse_input(path)
    try:
        if path.exists() and not path.is_file():
            yield path
        else:
            with _draft_of(path.resolve()) as draft:
                yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".subtab-{os.urandom(6).hex()}.part")
    try:
        draft.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
