"""Training SubTab's cell vectors: Word2Vec on sentences made of a table's rows and columns.

A word is one bin of one column. docs/embed.md compares the settings with gensim's defaults.
"""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np

from subtab_cli.arrays import Ints
from subtab_cli.binning.coded import Coded
from subtab_cli.errors import UsageError
from subtab_cli.notes import working
from subtab_cli.preview.embedding import Embedding, Word

NEEDS_GENSIM = "needs gensim, which subtab installs only on Python 3.11 to 3.13"

#: The length of a vector. A binned table has only a few hundred words, so it can be short.
DIMENSIONS = 32
#: The most cells in the row sentences, which bounds the training time for large tables.
CORPUS_CELLS = 100_000
#: Column sentences for each row sentence. More would make all bins of a column look alike.
_COLUMN_SHARE = 0.02
#: Passes over a full corpus, and over the smallest ones. Chosen by experiment.
_LEAST_EPOCHS, _MOST_EPOCHS = 2, 20
#: Word2Vec's settings where they differ from gensim's defaults. Chosen by experiment.
_SETTINGS = {
    # Skip-gram. CBOW predicts from the mean of a row, which hides which cells occur together.
    "sg": 1,
    "window": 2,
    "min_count": 1,
    # Among a few hundred words, the default of 0.001 would drop most cells as too common.
    "sample": 0.01,
    # Negative samples are drawn uniformly rather than by frequency.
    "ns_exponent": 0,
    "alpha": 0.05,
}


def word_numbers(coded: Coded, rows: int, columns: Sequence[int]) -> Ints:
    """The cells of the first `rows` rows as word numbers, which are distinct across `columns`."""
    starts = np.cumsum([0, *(len(coded.bins[at]) for at in columns)])
    return coded.codes[list(columns), :rows] + starts[:-1, None]


def has_gensim() -> bool:
    return find_spec("gensim") is not None


def word2vec() -> Any:
    """gensim's Word2Vec class. Raises on Python versions for which gensim has no wheel."""
    if not has_gensim():
        raise UsageError(f"training vectors {NEEDS_GENSIM}")
    from gensim.models import Word2Vec

    return Word2Vec


def train(coded: Coded, total_rows: int, seed: int) -> Embedding:
    """Train on the first rows of a shuffled sample. One thread makes the result reproducible."""
    width, seed = len(coded.bins), seed % 2**32
    cells = word_numbers(coded, max(CORPUS_CELLS // width, 1), range(width))
    # A small table gets more passes, up to the same total work as a full corpus.
    epochs = min(_MOST_EPOCHS, max(_LEAST_EPOCHS, _LEAST_EPOCHS * CORPUS_CELLS // cells.size))
    with working("Training vectors"):
        model = word2vec()(
            list(sentences(cells, np.random.default_rng(seed))),
            vector_size=DIMENSIONS,
            epochs=epochs,
            workers=1,
            seed=seed,
            **_SETTINGS,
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

    Each row's cells are shuffled; otherwise only adjacent columns would share a context window.
    """
    width, rows = cells.shape
    columns = np.arange(max(round(rows * _COLUMN_SHARE), 1)) % width
    pieces = cells[columns[:, None], random.integers(rows, size=(len(columns), width))]
    return iter(random.permutation(np.vstack([random.permuted(cells.T, axis=1), pieces])).tolist())
