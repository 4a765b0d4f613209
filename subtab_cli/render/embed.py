"""Cell vectors, and the values nearest to one."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.preview.embedding import EMBEDDING, Embedding, Neighbours, Word, vector_rows
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import plain
from subtab_cli.render.view import LONGEST_CELL, View, records_grid
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import plural

_WORD = {"column": str, "bin": str, "count": int}
#: The most columns that get a line in the terminal.
_MOST_LINES = 40


@dataclass(frozen=True)
class EmbeddingView(View):
    kind = EMBEDDING.kind
    result: Embedding

    def json(self) -> dict[str, Any]:
        result = self.result
        rows = {"trained_rows": result.trained_rows, "total_rows": result.total_rows}
        return {**rows, "vectors": vector_rows(result)}

    def records(self) -> Records:
        result = self.result
        axes = {f"v{at + 1}": float for at in range(result.vectors.shape[1])}
        pairs = zip(result.words, result.vectors.tolist(), strict=True)
        return Records.of(_WORD | axes, ((*astuple(word), *vector) for word, vector in pairs))

    def terminal(self, width: int) -> Iterator[RenderableType]:
        """A summary: each column's commonest value, and the two values nearest to it."""
        result = self.result
        rising = sorted(result.words, key=lambda word: (word.bin != "other", word.count))
        commonest = {word.column: word for word in rising}
        words = [commonest[bins.column.name] for bins in result.bins][:_MOST_LINES]
        near = (", ".join(_text(result, n.word) for n in result.neighbours(w, 2)) for w in words)
        own = [plain(_text(result, word), width=LONGEST_CELL) for word in words]
        columns = [
            GridColumn("commonest value", own, least=32),
            GridColumn("nearest values", [plain(text, width=200) for text in near], least=24),
        ]
        yield from grid(columns, width)
        yield Text()
        yield plain(_trained(result), "dim")
        if current_flags() is None:
            yield plain("Save them with .save(path), or ask for .nearest(column, value).", "dim")
        else:
            save, nearest = "-o FILE.parquet", option("nearest", "COLUMN=VALUE")
            yield plain(f"Save them with {save}, or ask for {nearest}.", "dim")


@dataclass(frozen=True)
class NearestView(View):
    kind = "nearest"
    result: Neighbours

    def json(self) -> dict[str, Any]:
        nearest = [{**asdict(each.word), "similarity": each.similarity} for each in self.result]
        return {**asdict(self.result.word), "nearest": nearest}

    def records(self) -> Records:
        rows = (list(each.values()) for each in self.json()["nearest"])
        return Records.of(_WORD | {"similarity": float}, rows)

    def terminal(self, width: int) -> Iterator[RenderableType]:
        yield plain(f"Nearest to {_text(self.result.embedding, self.result.word)}", "bold")
        yield Text()
        yield from records_grid(self.records(), width)
        yield Text()
        yield plain(f"Similarity is the cosine. {_trained(self.result.embedding)}", "dim")


def _text(embedding: Embedding, word: Word) -> str:
    bins = next(each for each in embedding.bins if each.column.name == word.column)
    return bins.describe([bin_.label for bin_ in bins.bins].index(word.bin))


def _trained(embedding: Embedding) -> str:
    rows = plural(embedding.total_rows, "row")
    if embedding.trained_rows < embedding.total_rows:
        rows = f"a sample of {embedding.trained_rows:,} of {rows}"
    return f"{plural(len(embedding.words), 'vector')}, trained on {rows}."
