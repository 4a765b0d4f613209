"""Noticing that a file has changed under a table that stays open and scans it in place."""

import os

from subtab_cli.table.opened import Opened
from subtab_cli.table.queries import syntax

#: A file's device, inode, size and time of change, or None if there is no such file.
Stamp = tuple[int, int, int, int] | None


def stamps_of(opened: Opened) -> dict[str, Stamp]:
    """The inputs that each scan reads again, by their paths. Those that were copied are not."""
    tree = syntax.parse_expression(opened.table.engine, f"({opened.table.source})", "the source")
    texts = (node["text"] for node in syntax.walk(tree) if node.get("kind") == "STRING")
    stamps = {text: stamp_of(text) for text in texts}
    return {path: stamp for path, stamp in stamps.items() if stamp and stamp[:2] in opened.inputs}


def stamp_of(path: str) -> Stamp:
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns
