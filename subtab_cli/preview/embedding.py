"""SubTab's cell vectors: Word2Vec on sentences made of a table's rows and columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.binning.fit import Bins
from subtab_cli.binning.values import held
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.notes import working

NEEDS_GENSIM = "needs gensim, which subtab installs only on Python 3.11 to 3.13"

DIMENSIONS = 32
#: The cells of the row sentences. A larger table trains no longer.
CORPUS_CELLS = 100_000
#: Column sentences for each row sentence. More would make all bins of a column look alike.
_COLUMN_SHARE = 0.02
_EPOCHS = range(2, 21)


@dataclass(frozen=True)
class Word:
    """One bin of one column, and the number of its cells in the corpus."""

    column: str
    bin: str
    count: int


@dataclass(frozen=True)
class Neighbour:
    word: Word
    similarity: float


@dataclass(frozen=True, eq=False)
class Embedding:
    """A line of `vectors` for each of `words`, which are the `bins` that the corpus held."""

    bins: Bins
    words: tuple[Word, ...]
    vectors: Floats
    trained_rows: int
    total_rows: int

    def save(self, path: str | Path) -> None:
        """Write the Parquet file that `embedding=` takes. It replaces no file of another kind."""
        from subtab_cli.preview.embedding_file import save_embedding

        save_embedding(self, Path(path))

    def nearest(self, column: str, value: object, count: int = 10) -> list[Neighbour]:
        """The bins of other columns that are nearest to a value's bin, by cosine.

        `value` is a bin's label or a cell's value.
        """
        return self.neighbours(self.find(column, value), count)

    def neighbours(self, word: Word, count: int) -> list[Neighbour]:
        similarity = self._directions @ self._directions[self._position[word.column, word.bin]]
        order = np.argsort(-similarity, kind="stable").tolist()
        others = (at for at in order if self.words[at].column != word.column)
        return [
            Neighbour(self.words[at], round(float(similarity[at]), 4))
            for at, _ in zip(others, range(count), strict=False)
        ]

    def find(self, column: str, value: object) -> Word:
        names = {each.column.name.lower(): each for each in self.bins}
        if (bins := names.get(column.lower())) is None:
            hint = did_you_mean(column, [each.column.name for each in self.bins])
            raise UsageError(f'no column "{column}" in the embedding{hint}')
        name, labels, text = bins.column.name, [bin_.label for bin_ in bins.bins], str(value)
        label = text
        if text not in labels:
            try:
                own = held(bins.column, text)
            except ValueError:
                own = None
            if own is not None:
                values = np.array([own], object if isinstance(own, str) else float)
                found = bins.bins[int(bins.code_values(values)[0])]
                label = text if found.kind == "other" else found.label
        if (name, label) not in self._position:
            known = [word.bin for word in self.words if word.column == name]
            hint = did_you_mean(text, known) or f"; it has {', '.join(known[:12])}"
            raise UsageError(f'the embedding has no vector for "{text}" in {name}{hint}')
        return self.words[self._position[name, label]]

    def tables(self, bins: Bins) -> list[Floats]:
        """For each column, a vector for each code. An unseen bin gets its column's mean."""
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
        """Unit vectors from the centre: what all cells share would make every cosine high."""
        centred = self.vectors - self.vectors.mean(axis=0, dtype=np.float64)
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)


def word_numbers(coded: Coded, rows: int, columns: Sequence[int]) -> Ints:
    """The first rows' cells, numbered so that no two of these columns share a number."""
    starts = np.cumsum([0, *(len(coded.bins[at]) for at in columns)])
    return coded.codes[list(columns), :rows] + starts[:-1, None]


def has_gensim() -> bool:
    return find_spec("gensim") is not None


def word2vec() -> Any:
    """gensim's Word2Vec class. gensim is not installed where it has no wheel."""
    if not has_gensim():
        raise UsageError(f"training vectors {NEEDS_GENSIM}")
    from gensim.models import Word2Vec

    return Word2Vec


def train(coded: Coded, total_rows: int, seed: int) -> Embedding:
    """Train on the first rows of a shuffled sample. One thread, so that a seed repeats."""
    width, seed = len(coded.bins), seed % 2**32
    cells = word_numbers(coded, max(CORPUS_CELLS // width, 1), range(width))
    # A small table is read more often, but never for more cells than a full corpus.
    epochs = min(_EPOCHS[-1], max(_EPOCHS[0], _EPOCHS[0] * CORPUS_CELLS // cells.size))
    with working("Training vectors"):
        model = word2vec()(
            list(sentences(cells, np.random.default_rng(seed))),
            vector_size=DIMENSIONS,
            # The mean of a row, which CBOW predicts from, blurs which of its cells go together.
            sg=1,
            window=2,
            min_count=1,
            # Among a few hundred words, the default of 0.001 would drop most cells as too common.
            sample=0.01,
            ns_exponent=0,
            alpha=0.05,
            epochs=epochs,
            workers=1,
            seed=seed,
        )
    numbers, counts = np.unique(cells, return_counts=True)
    every = [(each.column.name, bin_.label) for each in coded.bins for bin_ in each.bins]
    words = tuple(Word(*every[int(at)], int(n)) for at, n in zip(numbers, counts, strict=True))
    # Input vectors alone are near if two bins can replace each other. With the output vectors
    # added they are also near if the bins occur together, which is what a rule says.
    both = model.wv.vectors + model.syn1neg
    vectors = both[[model.wv.key_to_index[at] for at in numbers.tolist()]]
    return Embedding(coded.bins, words, vectors, cells.shape[1], total_rows)


def sentences(cells: Ints, random: np.random.Generator) -> Iterator[list[int]]:
    """Each row, and pieces of each column that are as long as a row, in a random order.

    A row's cells are shuffled, or only columns that stand side by side would share a window.
    """
    width, rows = cells.shape
    columns = np.arange(max(round(rows * _COLUMN_SHARE), 1)) % width
    pieces = cells[columns[:, None], random.integers(rows, size=(len(columns), width))]
    return iter(random.permutation(np.vstack([random.permuted(cells.T, axis=1), pieces])).tolist())
