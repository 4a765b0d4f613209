"""A trained embedding, and its file: Parquet with a row per vector and the bins in its metadata."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from subtab_cli import artifacts, files
from subtab_cli.arrays import Floats
from subtab_cli.artifacts import Artifact, Stored
from subtab_cli.binning.bins import ColumnBins
from subtab_cli.binning.file import column_entry, parse_columns
from subtab_cli.binning.fit import Bins
from subtab_cli.binning.values import held
from subtab_cli.errors import InputError, UsageError, did_you_mean
from subtab_cli.options.embed import NEAREST_COUNT
from subtab_cli.results import Result
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.storage.annotated import read_annotation, read_rows, write_annotated


class EmbeddingHeader(TypedDict):
    """The JSON in the file's metadata. `columns` is as in a bins file."""

    trained_rows: int
    total_rows: int
    checksum: int
    columns: list[dict[str, Any]]


EMBEDDING = Artifact("embedding", EmbeddingHeader)
_TYPES = {"column": "VARCHAR", "bin": "VARCHAR", "count": "BIGINT", "vector": "FLOAT[]"}
#: A floor for a vector's length, which avoids dividing by zero.
LEAST_NORM = 1e-12
#: How many of a column's bins an error message lists.
_LISTED_BINS = 12


@dataclass(frozen=True)
class Word:
    """One bin of one column, and how often it occurs in the training corpus."""

    column: str
    bin: str
    count: int


@dataclass(frozen=True)
class Neighbour:
    word: Word
    similarity: float


class Neighbours(Result, list[Neighbour], view="embed.NearestView"):
    """The list of the words of `embedding` that are nearest to `word`, the nearest first."""

    def __init__(self, embedding: "Embedding", word: Word, found: Iterable[Neighbour]) -> None:
        super().__init__(found)
        self.embedding, self.word = embedding, word


@dataclass(frozen=True, eq=False)
class Embedding(Result, view="embed.EmbeddingView"):
    """`vectors[i]` is the vector of `words[i]`. Only the `bins` seen in training have a word."""

    bins: Bins
    words: tuple[Word, ...]
    vectors: Floats
    trained_rows: int
    total_rows: int

    def save(self, path: str | Path) -> None:
        """Write the Parquet file that `embedding=` takes. It replaces no file of another kind."""
        refuse_other_kind(Path(path))
        with files.replacing(Path(path)) as draft:
            draft.write_bytes(self.parquet_bytes())

    def parquet_bytes(self) -> bytes:
        """The content of the file that `save` writes."""
        counts = Counter({(word.column, word.bin): word.count for word in self.words})
        columns = [
            column_entry(bins, [counts[bins.column.name, bin_.label] for bin_ in bins.bins])
            for bins in self.bins
        ]
        body = {"trained_rows": self.trained_rows, "total_rows": self.total_rows}
        header = EMBEDDING.dumps({**body, "checksum": _checksum(self, columns), "columns": columns})
        with closing(Engine()) as engine:
            return write_annotated(engine, _TYPES, vector_rows(self), header)

    def nearest(self, column: str, value: object, count: int = NEAREST_COUNT) -> Neighbours:
        """The bins of other columns that are nearest to a value's bin, by cosine.

        `value` is a bin's label or a cell's value.
        """
        return self.neighbours(self.find(column, value), count)

    def neighbours(self, word: Word, count: int) -> Neighbours:
        """The `count` words of other columns that are nearest to `word`."""
        similarity = self._directions @ self._directions[self._position[word.column, word.bin]]
        order = np.argsort(-similarity, kind="stable").tolist()
        others = (at for at in order if self.words[at].column != word.column)
        found = [
            Neighbour(self.words[at], round(float(similarity[at]), 4))
            for at, _ in zip(others, range(count), strict=False)
        ]
        return Neighbours(self, word, found)

    def find(self, column: str, value: object) -> Word:
        """The word for a bin's label, or for the bin that contains a value."""
        names = {each.column.name.lower(): each for each in self.bins}
        if (bins := names.get(column.lower())) is None:
            hint = did_you_mean(column, [each.column.name for each in self.bins])
            raise UsageError(f'no column "{column}" in the embedding{hint}')
        name, text = bins.column.name, str(value)
        label = _bin_label(bins, text)
        if (name, label) not in self._position:
            known = [word.bin for word in self.words if word.column == name]
            hint = did_you_mean(text, known) or f"; it has {', '.join(known[:_LISTED_BINS])}"
            raise UsageError(f'the embedding has no vector for "{text}" in {name}{hint}')
        return self.words[self._position[name, label]]

    def tables(self, bins: Bins) -> list[Floats]:
        """For each column, a matrix with a row per bin. An unseen bin gets its column's mean."""
        saved = {each.column.name.lower(): each.column.name for each in self.bins}
        tables = []
        for each in bins:
            name = saved[each.column.name.lower()]
            at = np.array([self._position.get((name, bin_.label), -1) for bin_ in each.bins])
            table = self.vectors[at]
            table[at < 0] = table[at >= 0].mean(axis=0) if (at >= 0).any() else 0
            tables.append(table)
        return tables

    @cached_property
    def _position(self) -> dict[tuple[str, str], int]:
        return {(word.column, word.bin): at for at, word in enumerate(self.words)}

    @cached_property
    def _directions(self) -> Floats:
        """The vectors, centred and of unit length. Without centring, every cosine is high."""
        centred = self.vectors - self.vectors.mean(axis=0, dtype=np.float64)
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), LEAST_NORM)


def _bin_label(bins: ColumnBins, text: str) -> str:
    """The label of the bin that contains a value, or `text` if it is a label or in no named bin."""
    if any(bin_.label == text for bin_ in bins.bins):
        return text
    try:
        value = held(bins.column, text)
    except ValueError:
        return text
    values = np.array([value], object if isinstance(value, str) else float)
    found = bins.bins[int(bins.code_values(values)[0])]
    return text if found.kind == "other" else found.label


def vector_rows(embedding: Embedding) -> list[dict[str, Any]]:
    """The rows of the file: each word with its vector."""
    pairs = zip(embedding.words, embedding.vectors.tolist(), strict=True)
    return [dict(zip(_TYPES, (*astuple(word), vector), strict=True)) for word, vector in pairs]


def refuse_other_kind(path: Path) -> None:
    """Raise if saving an embedding at `path` would destroy some other file, such as a table."""
    files.refuse_input(path)
    if artifacts.has_content(path):
        header = None
        with closing(Engine()) as engine, suppress(ValueError):
            header = read_annotation(engine, path)
        if header is None:
            raise UsageError(f"{path} exists and is no embedding file; name another file")


def read_embedding(source: Stored) -> Embedding:
    """The embedding in a file, or the given one itself."""
    if isinstance(source, Embedding):
        return source
    if not isinstance(source, str | os.PathLike):
        raise UsageError(f"a {type(source).__name__} is no embedding; give a path or an Embedding")
    with EMBEDDING.blaming(source):
        header, rows = _read_parquet(Path(source))
        embedding = Embedding(
            parse_columns(header["columns"]),
            tuple(Word(*row[:-1]) for row in rows),
            np.array([row[-1] for row in rows], np.float32),
            header["trained_rows"],
            header["total_rows"],
        )
        # A Parquet reader detects little corruption by itself.
        if header["checksum"] != _checksum(embedding, header["columns"]):
            raise ValueError("its vectors or bins do not match its checksum")
    return embedding


def _read_parquet(path: Path) -> tuple[EmbeddingHeader, list[tuple[Any, ...]]]:
    content = artifacts.read_bytes(path)
    if content.lstrip().startswith(b"{"):  # the error can then name the kind of JSON file
        artifacts.check_header(json.loads(content), path, EMBEDDING.kind)
    if not content.startswith(b"PAR1"):
        raise InputError(f"{path} is not an embedding file, which is Parquet from subtab embed")
    with closing(Engine()) as engine:
        file = engine.scratch(".parquet")
        file.write_bytes(content)
        if (header := read_annotation(engine, file)) is None:
            raise InputError(f"{path} is of another kind: a table, not an embedding")
        return EMBEDDING.parse(json.loads(header), path), read_rows(engine, file, _TYPES)


def _checksum(embedding: Embedding, columns: Sequence[object]) -> int:
    text = json.dumps([list(map(astuple, embedding.words)), columns])
    return zlib.crc32(text.encode() + embedding.vectors.astype("<f4").tobytes())
