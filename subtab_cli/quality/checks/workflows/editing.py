"""Changing single entries of a checks file, while all its other text stays as it is."""

import re
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.suite import KeyPath, file_fields

#: The remark that learning puts after a check. It is out of date once the check changes.
_SEEN = re.compile(r"# seen: [^ ]+%$")


class Editor:
    """One table's part of a parsed checks file."""

    def __init__(self, document: tomlkit.TOMLDocument, table: str | None) -> None:
        self._document = document
        self._top: KeyPath = () if table is None else ("tables", table)

    def at(self, path: KeyPath) -> Any:
        return reduce(getitem, (*self._top, *path), self._document)  # type: ignore[arg-type]

    def change(self, path: KeyPath, check: Check, changes: Mapping[str, Any]) -> None:
        """Give some keys of a check new values. A short form stays short if it can."""
        parent, entry = self.at(path[:-1]), self.at(path)
        if isinstance(entry, dict):
            added = {key: value for key, value in changes.items() if key not in entry}
            for key in changes.keys() - added.keys():
                _set(entry, key, changes[key])
            if added and isinstance(entry, tomlkit.items.InlineTable):
                parent[path[-1]] = _inline({**entry, **added})
            else:
                entry.update({key: _item(value) for key, value in added.items()})
        elif list(changes) == [check.shorthand]:
            _set(parent, path[-1], changes[check.shorthand or ""])
        elif isinstance(parent, list):  # the texts of `sql`, which may be mixed with tables
            parent[int(path[-1])] = _inline({check.shorthand or "": entry, **changes})
        else:
            short = {check.shorthand: entry} if check.shorthand else {}
            parent[path[-1]] = _inline({**short, **changes})
        trivia = getattr(self.at(path), "trivia", None)
        if trivia and _SEEN.match(trivia.comment):
            trivia.comment = trivia.comment_ws = ""

    def remove(self, path: KeyPath) -> None:
        """Delete a check, and its section if that is left empty. People's comments stay.

        Of several checks in one list, remove the later ones first.
        """
        parent, key = self.at(path[:-1]), path[-1]
        if isinstance(key, int) and len(parent) == 1:
            self.remove(path[:-1])
            return
        if isinstance(key, str) and path[0] == "check":
            parent[key] = False  # a [[check]] may not be empty, and may hold only this one
            return
        before = self._document.as_string()
        if isinstance(key, str) and _comments(_text(parent, key)):
            parent[key] = False
            return
        del parent[key]
        if isinstance(key, int):
            lost = [c for c in _comments(before) if c not in self._document.as_string()]
            for comment in lost:
                parent.add_line(comment=comment.lstrip("# "))
        elif (
            path[0] == "columns"
            and not parent
            and not _comments(_text(self.at(("columns",)), path[1]))
        ):
            del self.at(("columns",))[path[1]]

    def add_column(self, name: str, section: tomlkit.items.Table) -> None:
        """Add a column's keys. A section that it has already keeps the keys that are in it."""
        columns = self._section("columns", is_parent=True)
        if (own := next((key for key in columns if key.lower() == name.lower()), None)) is None:
            columns[name] = section
        else:
            columns[own].update({k: v for k, v in section.items() if not columns[own].get(k)})

    def set_level(self, kind: str, level: str) -> None:
        inherited = self._document.get("reader", {}) if "reader" not in self.at(()) else {}
        self._section("reader").update({**inherited, kind: level})

    def _section(self, key: str, *, is_parent: bool = False) -> Any:
        if key not in self.at(()):
            self.at(())[key] = tomlkit.table(is_parent)
        return self.at((key,))


def _text(parent: Any, key: str | int) -> str:
    """An entry as the file has it, with the comment at the end of its line."""
    item = parent.item(key) if hasattr(parent, "item") else tomlkit.item(parent[key])
    trivia = getattr(item, "trivia", None)
    return f"{item.as_string()}\n{trivia.comment if trivia else ''}"


def _comments(text: str) -> list[str]:
    """What may be people's comments. A # in a string counts too, which only errs toward keeping."""
    found = (each.strip() for each in re.findall(r"#.*", text))
    return [each for each in found if not _SEEN.match(each)]


def _set(parent: Any, key: str | int, value: Any) -> None:
    """A list that only grows is extended, which keeps its lines and their comments."""
    old = parent[key]
    if isinstance(value, tuple) and isinstance(old, list) and value[: len(old)] == tuple(old):
        old.extend(value[len(old) :])
    else:
        parent[key] = _item(value)


def _item(value: Any) -> Any:
    return tomlkit.item(list(value) if isinstance(value, tuple) else value)


def _inline(keys: Mapping[str, Any]) -> Any:
    pairs = (f"{key} = {_item(value).as_string()}" for key, value in keys.items())
    return tomlkit.value(f"{{ {', '.join(pairs)} }}")


def keys_of(check: Check) -> dict[str, Any]:
    """A check's keys that differ from their defaults."""
    pairs = ((each, getattr(check, each.name)) for each in file_fields(type(check)))
    return {each.name: value for each, value in pairs if value != each.default}
