"""The files that one command writes and another reads: bins, hierarchies, checks, states and more.

Each kind has one `Artifact`, whose schema msgspec validates. What a schema cannot express, such as
rising edges, is checked by the code that reads the document, inside `Artifact.opened`.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from subtab_cli import files
from subtab_cli.errors import InputError, UsageError
from subtab_cli.results import Result

Schema = TypeVar("Schema")
#: A stored artifact: the path of its file, `-` for standard input, or the result that it holds.
Stored = Result | str | Path


@runtime_checkable
class HasState(Protocol):
    """A session or a result that can stand in for a state file."""

    def state_document(self) -> dict[str, Any]: ...


#: What reading a document raises when the document is damaged.
_DAMAGE = (AttributeError, IndexError, OverflowError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class Artifact(Generic[Schema]):
    """A kind of JSON document. `schema` is the type of its keys beside `kind` and `version`.

    People change an `editable` one by hand, so it is replaced only with `force`. Any other replaces
    only a file of its own kind. Lists and objects for which `inline` is true take one line each.
    """

    kind: str
    schema: type[Schema]
    version: int = 1
    editable: bool = False
    inline: Callable[[Any], bool] | None = None

    @contextmanager
    def opened(self, source: Stored, *, updating: bool = False) -> Iterator[Schema]:
        """The validated document. A ValueError in the block is reported as damage to the file.

        The file is protected as an input unless the caller is `updating` it.
        """
        with self.blaming(source):
            yield self.parse(_read_json(source, self.kind, updating), source)

    def parse(self, document: object, source: Stored) -> Schema:
        """Validate a document that was read from `source` in some other way."""
        check_header(document, source, self.kind, self.version)
        return validate(document, self.schema)

    @contextmanager
    def blaming(self, source: Stored) -> Iterator[None]:
        """Report what goes wrong while a document is taken apart as damage to its file."""
        damaged = f"{name_of(source)} is a damaged {self.kind} file"
        try:
            yield
        except KeyError as error:
            raise InputError(f"{damaged}: it lacks {error}") from error
        except _DAMAGE as error:
            raise InputError(f"{damaged}: {error}") from error

    def dumps(self, body: Mapping[str, Any]) -> str:
        return dumps(self.kind, body, self.version, self.inline)

    def document(self, body: Mapping[str, Any]) -> dict[str, Any]:
        """What reading the saved file would give."""
        return json.loads(self.dumps(body))

    def save(self, path: str | Path, body: Mapping[str, Any], *, force: bool = False) -> None:
        self.refuse_overwrite(Path(path), force=force)
        with files.replacing(Path(path)) as draft:
            draft.write_text(self.dumps(body), encoding="utf-8")

    def refuse_overwrite(self, path: Path, *, force: bool = False) -> None:
        """Raise if saving at `path` would destroy something. Call it before long work, too."""
        files.refuse_input(path)
        if self.editable:
            files.refuse_edited(path, force=force)
        elif has_content(path):
            try:
                with self.blaming(path):
                    check_header(_read_json(path, self.kind, True), path, self.kind, sys.maxsize)
            except InputError as error:
                raise UsageError(
                    f"{path} exists and is no {self.kind} file; name another file"
                ) from error


def validate(value: object, schema: type[Schema]) -> Schema:
    """A parsed JSON or TOML value as a type. Raises a ValueError that says where it differs.

    >>> validate({"rows": [1, "2"]}, dict[str, list[int]])
    Traceback (most recent call last):
    ValueError: expected int, got str, at [...][1]
    """
    import msgspec

    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        reason = re.sub(r" - at `\$\.?", ", at ", str(error)).replace("`", "")
        raise ValueError(reason[0].lower() + reason[1:]) from error


def dumps(
    kind: str,
    body: Mapping[str, Any],
    version: int = 1,
    inline: Callable[[Any], bool] | None = None,
) -> str:
    """Strict JSON with `kind` and `version` at the top. See `Artifact` for `inline`."""
    document = {"kind": kind, "version": version, **body}
    if inline is None:
        return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    return _laid_out(document, inline, "") + "\n"


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _laid_out(value: Any, inline: Callable[[Any], bool], indent: str) -> str:
    """An inline object is one line, but for its `children`, which get a line each below it."""
    inner = indent + "  "
    if not value or not isinstance(value, dict | list):
        return _encode(value)
    if inline(value):
        if not (isinstance(value, dict) and value.get("children")):
            return _encode(value)
        own = _encode({key: item for key, item in value.items() if key != "children"})
        return f'{own[:-1]}, "children": {_laid_out(value["children"], inline, indent)}}}'
    if isinstance(value, list):
        lines = (inner + _laid_out(item, inline, inner) for item in value)
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    lines = (f"{inner}{_encode(k)}: {_laid_out(v, inline, inner)}" for k, v in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def check_header(document: object, source: Stored, kind: str, version: int = 1) -> None:
    """Raise unless a document is of this kind, and no newer than this version."""
    name = name_of(source)
    if not isinstance(document, dict) or "kind" not in document:
        raise InputError(f"{name} is not a {kind} file: it names no kind")
    if document["kind"] != kind:
        # `check` masks quoted text in its errors, so the kinds have no quotes.
        raise InputError(f"{name} is of another kind: {document['kind']}, not {kind}")
    if type(document.get("version")) is not int:
        raise InputError(f"{name} is a damaged {kind} file: it names no version")
    if document["version"] > version:
        raise InputError(
            f"{name} is of a newer version ({document['version']}) than this subtab reads "
            f"({version}); upgrade subtab"
        )


def read_bytes(path: Path, *, updating: bool = False) -> bytes:
    """The content of a file, or of standard input for `-`. See `Artifact.opened` for `updating`."""
    if str(path) == "-":
        return sys.stdin.buffer.read()
    if not updating:
        files.protect(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _read_json(source: Stored, kind: str, updating: bool) -> object:
    if isinstance(source, Result):
        return source.to_dict()
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"a {type(source).__name__} is no {kind} file; give a path or a result")
    name, content = name_of(source), read_bytes(Path(source), updating=updating)
    if content.startswith(b"PAR1"):
        raise InputError(f"{name} is of another kind: Parquet, not {kind}")
    if content.strip() and b"{" not in content[:64]:
        raise InputError(f"{name} is of another kind: not JSON, as a {kind} file is")
    return json.loads(content)


def has_content(path: Path) -> bool:
    """Whether there is a file to lose. An empty one, as `mktemp` leaves, holds nothing."""
    return os.path.isfile(path) and path.stat().st_size > 0


def name_of(source: Stored | HasState) -> str:
    """What messages call a stored artifact."""
    if isinstance(source, Result | HasState):
        return f"the {type(source).__name__} object"
    return "standard input" if str(source) == "-" else str(source)
