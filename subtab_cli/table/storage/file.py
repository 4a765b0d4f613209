"""A file that a source holds, and how SQL names it."""

import glob
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from subtab_cli.table.sql import literals

_PACKED = {".gz", ".zst", ".zstd", ".bz2", ".xz", ".zip"}


@dataclass(frozen=True)
class File:
    """`name` is for messages. `partitions` are the KEY=VALUE folders on the way to the file.

    While a file has a `url`, its `path` cannot be opened. Only Parquet is read that way.
    """

    path: Path
    name: str
    partitions: dict[str, str | None] = field(default_factory=dict)
    url: str | None = None

    @property
    def location(self) -> Path | str:
        """What to give `file_list`."""
        return self.url or self.path

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(size)

    @property
    def suffix(self) -> str:
        return suffix_of(Path(self.name))


def file_list(places: Iterable[Path | str]) -> str:
    """Paths and URLs as a SQL list in which DuckDB expands no glob."""
    texts = (place if isinstance(place, str) else str(place.absolute()) for place in places)
    web = ("http://", "https://")
    return f"[{literals(text if text.startswith(web) else glob.escape(text) for text in texts)}]"


def suffix_of(path: Path) -> str:
    """A file's suffix in lower case, without that of its compression."""
    return (Path(path.stem) if path.suffix.lower() in _PACKED else path).suffix.lower()
