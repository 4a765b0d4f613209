"""Reading and writing the JSON documents that one command makes and another takes."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from subtab_cli import files
from subtab_cli.errors import InputError, UsageError

Document = dict[str, Any]


def dumps(kind: str, body: Mapping[str, Any], version: int = 1) -> str:
    """Strict JSON with `kind` and `version` at the top."""
    document = {"kind": kind, "version": version, **body}
    return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def save(path: Path, kind: str, body: Mapping[str, Any], version: int = 1) -> None:
    """Write a document. It replaces only an empty file or one of its own kind."""
    refuse_other_kind(path, kind)
    with files.replacing(path) as draft:
        draft.write_text(dumps(kind, body, version), encoding="utf-8")


def refuse_other_kind(path: Path, kind: str) -> None:
    """Raise if saving a document of this kind at `path` would destroy some other file."""
    files.refuse_input(path)
    if has_content(path):
        try:
            with opened(path, kind, sys.maxsize, updating=True):
                pass
        except InputError as error:
            raise UsageError(f"{path} exists and is no {kind} file; name another file") from error


def has_content(path: Path) -> bool:
    """Whether there is a file to lose. An empty one, as `mktemp` leaves, holds nothing."""
    return os.path.isfile(path) and path.stat().st_size > 0


def read_bytes(path: Path, *, updating: bool = False) -> bytes:
    """The content of a file, or of standard input for `-`.

    The file is protected as an input unless the caller is `updating` it.
    """
    if str(path) == "-":
        return sys.stdin.buffer.read()
    if not updating:
        files.protect(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def name_of(path: Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Report what goes wrong while a document is taken apart as damage to its file."""
    name = name_of(path)
    try:
        yield
    except KeyError as error:
        raise InputError(f"{name} is a damaged {kind} file: it lacks {error}") from error
    except (AttributeError, IndexError, OverflowError, RecursionError, TypeError, ValueError) as e:
        raise InputError(f"{name} is a damaged {kind} file: {e}") from e


def check_header(document: object, path: Path, kind: str, version: int = 1) -> Document:
    """Return `document` if it is of this kind and no newer than this version."""
    name = name_of(path)
    if not isinstance(document, dict) or "kind" not in document:
        raise InputError(f"{name} is not a {kind} file: it names no kind")
    if document["kind"] != kind:
        raise InputError(f'{name} is of another kind: "{document["kind"]}", not "{kind}"')
    if type(document.get("version")) is not int:
        raise InputError(f"{name} is a damaged {kind} file: it names no version")
    if document["version"] > version:
        raise InputError(
            f"{name} is of a newer version ({document['version']}) than this subtab reads "
            f"({version}); upgrade subtab"
        )
    return document


@contextmanager
def opened(
    path: Path, kind: str, version: int = 1, *, updating: bool = False
) -> Iterator[Document]:
    """Open a JSON artifact. Take it apart inside the block, where damage gets a clear error."""
    with reading(path, kind):
        name, content = name_of(path), read_bytes(path, updating=updating)
        if content.startswith(b"PAR1"):
            raise InputError(f'{name} is of another kind: Parquet, not "{kind}"')
        if content.strip() and b"{" not in content[:64]:
            raise InputError(f'{name} is of another kind: not JSON, as a "{kind}" file is')
        yield check_header(json.loads(content), path, kind, version)
