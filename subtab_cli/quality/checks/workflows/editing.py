"""Changing single entries of a checks file, while all its other text stays as it is."""

import copy
import re
from collections import Counter
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.suite import KeyPath

#: The remarks that learning writes about a check or a column. They go when it changes.
_LEARNED_REMARK = re.compile(
    r"# (seen: \S+%|moves on from batch to batch|no duplicate rows|a key: a join .*)$"
)
#: TOML's four kinds of string, in which a # starts no comment, and then a comment.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"|' r"'''.*?'{3,5}|'[^']*'|(#[^\r\n]*)", re.DOTALL
)
#: tomlkit drops the spaces after a date in an inline table or a list.
_SPACE_AFTER_DATE = re.compile(r"(?<=\d{4}-\d\d-\d\d) +(?=[,}\]])")


class Editor:
    """A checks file that is being edited. Paths start at the top of the file, or of one table."""

    def __init__(self, text: str) -> None:
        self._original, self._document = text, tomlkit.parse(text)
        self._top: tuple[str, ...] = ()
        # tomlkit may put a new section where it captures dotted keys, so these go at the end.
        self._new_sections: dict[tuple[str, ...], Any] = {}

    def of_table(self, name: str | None) -> "Editor":
        """An editor of the same file for one of its `[tables]`."""
        editor = copy.copy(self)
        editor._top = () if name is None else ("tables", name)
        return editor

    def text(self) -> str:
        """The edited file. Any comment that went with a removed check is at its end."""
        blocks = [_section_text(path, keys) for path, keys in self._new_sections.items()]
        lines = self._original.splitlines(keepends=True)
        spaced = {_SPACE_AFTER_DATE.sub("", line): line for line in lines}
        spaced |= {line: line for line in lines}
        edited = self._document.as_string().splitlines(keepends=True)
        text = "".join(spaced.get(line, line) for line in edited)
        if lost := Counter(_comments(self._original)) - Counter(_comments(text)):
            blocks.append("\n".join(["# From checks that were removed:", *lost.elements()]))
        if blocks:
            text = "\n\n".join([text.rstrip(), *(block.strip() for block in blocks)]) + "\n"
        if self._original.count("\r\n") == self._original.count("\n") > 0:
            return text.replace("\r\n", "\n").replace("\n", "\r\n")
        return text

    def at(self, path: KeyPath) -> Any:
        return reduce(getitem, (*self._top, *path), self._document)  # type: ignore[arg-type]

    def change(self, path: KeyPath, check: Check, changes: Mapping[str, Any]) -> None:
        """Give some keys of a check new values. A short form stays short if it can."""
        parent, entry = self.at(path[:-1]), self.at(path)
        if isinstance(entry, dict):
            added = {key: value for key, value in changes.items() if key not in entry}
            for key in changes.keys() - added.keys():
                _set(entry, key, changes[key])
            if added and isinstance(entry, InlineTable):
                parent[path[-1]] = _inline({**entry, **added})
            else:
                entry.update({key: _item(value) for key, value in added.items()})
        elif list(changes) == [check.shorthand]:
            _set(parent, path[-1], changes[check.shorthand or ""])
        else:
            short = {check.shorthand: entry} if check.shorthand else {}
            parent[path[-1]] = _inline({**short, **changes})
        trivia = getattr(self.at(path), "trivia", None)
        if trivia and _LEARNED_REMARK.match(trivia.comment):
            trivia.comment = trivia.comment_ws = ""

    def remove(self, path: KeyPath) -> None:
        """Delete a check, and its section if nothing else is in it. In a list, go backwards."""
        parent, key = self.at(path[:-1]), path[-1]
        if isinstance(key, int) and len(parent) == 1:
            self.remove(path[:-1])
        elif isinstance(key, str) and path[0] == "check":
            if parent.keys() - {"column", "columns"} == {key} and not _comments(parent.as_string()):
                del self.at(path[:-2])[path[-2]]
            else:
                parent[key] = False  # a [[check]] may not be left without one
        else:
            del parent[key]
            section = path[0] == "columns" and isinstance(key, str) and self.at(path[:-1])
            # A comment in an empty section may be about the next one, so it must stay in place.
            if section == {} and not _comments(tomlkit.item(section).as_string()):
                del self.at(("columns",))[path[1]]

    def add_column(self, name: str, section: Mapping[str, Any]) -> None:
        """Add a column's keys. A section that it has already keeps the keys that are in it."""
        columns = self.at(()).get("columns", {})
        if (own := next((key for key in columns if key.lower() == name.lower()), None)) is None:
            self._new_sections[*self._top, "columns", name] = section
        else:
            columns[own].update({k: v for k, v in section.items() if k not in columns[own]})

    def set_level(self, kind: str, level: str) -> None:
        if "reader" in self.at(()):
            self.at(("reader",))[kind] = level
        else:
            inherited = self._document.unwrap().get("reader", {})
            self._new_sections.setdefault((*self._top, "reader"), inherited)[kind] = level


def _section_text(path: tuple[str, ...], keys: Mapping[str, Any]) -> str:
    heading = ".".join(tomlkit.key(name).as_string() for name in path)
    return f"[{heading}]\n{tomlkit.item(keys).as_string()}"


def _comments(text: str) -> list[str]:
    """The comments that people wrote.

    >>> _comments('a = "#1"  # ours\\nb = 2  # seen: 1%')
    ['# ours']
    """
    found = (each.strip() for each in _STRING_OR_COMMENT.findall(text))
    return [each for each in found if each and not _LEARNED_REMARK.match(each)]


def _set(parent: Any, key: str | int, value: Any) -> None:
    """A list that only grows is extended, which keeps its lines and their comments."""
    old = parent[key]
    if isinstance(value, tuple) and isinstance(old, list) and value[: len(old)] == tuple(old):
        old.extend(value[len(old) :])
    else:
        parent[key] = _item(value)


def _item(value: Any) -> Any:
    if isinstance(value, float) and repr(value).endswith(".0"):
        value = int(value)
    return tomlkit.item(list(value) if isinstance(value, tuple) else value)


def _inline(keys: Mapping[str, Any]) -> Any:
    pairs = (f"{key} = {_item(value).as_string()}" for key, value in keys.items())
    return tomlkit.value(f"{{ {', '.join(pairs)} }}")
