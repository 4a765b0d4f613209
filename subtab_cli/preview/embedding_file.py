"""The embedding file: Parquet with a row for each vector, and the bins in its metadata."""

import json
import zlib
from collections import Counter
from contextlib import closing, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from subtab_cli import artifacts, files
from subtab_cli.binning.file import column_entry, parse_columns
from subtab_cli.errors import InputError, UsageError
from subtab_cli.preview.embedding import Embedding, Word
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.storage.annotated import read_annotation, read_rows, write_annotated

KIND = "embedding"
_TYPES = {"column": "VARCHAR", "bin": "VARCHAR", "count": "BIGINT", "vector": "FLOAT[]"}


def vector_rows(embedding: Embedding) -> list[dict[str, Any]]:
    pairs = zip(embedding.words, embedding.vectors.tolist(), strict=True)
    return [dict(zip(_TYPES, (*astuple(word), vector), strict=True)) for word, vector in pairs]


def embedding_bytes(embedding: Embedding) -> bytes:
    counts = Counter({(word.column, word.bin): word.count for word in embedding.words})
    columns = [
        column_entry(bins, [counts[bins.column.name, bin_.label] for bin_ in bins.bins])
        for bins in embedding.bins
    ]
    body = {"trained_rows": embedding.trained_rows, "total_rows": embedding.total_rows}
    checksum = _checksum(embedding, columns)
    header = artifacts.dumps(KIND, {**body, "checksum": checksum, "columns": columns})
    with closing(Engine()) as engine:
        return write_annotated(engine, _TYPES, vector_rows(embedding), header)


def refuse_other_kind(path: Path) -> None:
    """Raise if saving an embedding at `path` would destroy some other file, such as a table."""
    files.refuse_input(path)
    if artifacts.has_content(path):
        header = None
        with closing(Engine()) as engine, suppress(ValueError):
            header = read_annotation(engine, path)
        if header is None:
            raise UsageError(f"{path} exists and is no {KIND} file; name another file")


def save_embedding(embedding: Embedding, path: Path) -> None:
    refuse_other_kind(path)
    with files.replacing(path) as draft:
        draft.write_bytes(embedding_bytes(embedding))


def load_embedding(path: Path) -> Embedding:
    content = artifacts.read_bytes(path)
    with artifacts.reading(path, KIND):
        if content.lstrip().startswith(b"{"):
            artifacts.check_header(json.loads(content), path, KIND)
        if not content.startswith(b"PAR1"):
            raise InputError(f"{path} is not an embedding file, which is Parquet from subtab embed")
        with closing(Engine()) as engine:
            file = engine.scratch(".parquet")
            file.write_bytes(content)
            if (header := read_annotation(engine, file)) is None:
                raise InputError(f"{path} is of another kind: a table, not an embedding")
            artifacts.check_header(document := json.loads(header), path, KIND)
            rows = read_rows(engine, file, _TYPES)
        embedding = Embedding(
            parse_columns(document["columns"]),
            tuple(Word(*row[:-1]) for row in rows),
            np.array([row[-1] for row in rows], np.float32),
            int(document["trained_rows"]),
            int(document["total_rows"]),
        )
        # Parquet itself notices few flipped bits.
        if document["checksum"] != _checksum(embedding, document["columns"]):
            raise ValueError("its vectors or bins do not match its checksum")
    return embedding


def _checksum(embedding: Embedding, columns: list[artifacts.Document]) -> int:
    text = json.dumps([list(map(astuple, embedding.words)), columns])
    return zlib.crc32(text.encode() + embedding.vectors.astype("<f4").tobytes())
