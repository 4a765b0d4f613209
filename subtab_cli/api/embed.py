"""A vector for every bin of every column."""

from pathlib import Path
from typing import Unpack

from subtab_cli.api.binning import bins_for
from subtab_cli.binning import BIN_COUNT
from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import Bins
from subtab_cli.binning.reuse import reuse
from subtab_cli.errors import InputError
from subtab_cli.options.reading import Data, Reading
from subtab_cli.preview import embedding_file as vectorfile
from subtab_cli.preview.embedding import Embedding, train
from subtab_cli.preview.problem import shuffled
from subtab_cli.table.opening import open_table
from subtab_cli.table.table import Table
from subtab_cli.words import listing


def embed(
    data: Data,
    *,
    bins: str | Path | None = None,
    bin_count: int = BIN_COUNT,
    **reading: Unpack[Reading],
) -> Embedding:
    """Train Word2Vec on a table's binned rows and columns. The same seed gives the same vectors."""
    with open_table(data, reading, sample_only=True) as table:
        if not table.size:
            raise InputError(f"{table.name} has no rows to train on")
        coded = code_sample(table.sample, bins_for(table, bins, bin_count))
        return train(coded.take(shuffled(coded.size, table.seed)), table.size, table.seed)


def load_embedding(path: str | Path) -> Embedding:
    """Read the file that `subtab embed` or `Embedding.save` wrote."""
    return vectorfile.load_embedding(Path(path))


def embedding_for(table: Table, given: Embedding | str | Path) -> tuple[Embedding, Bins]:
    """An embedding, and its bins for a table whose columns must all be among its own."""
    embedding = given if isinstance(given, Embedding) else load_embedding(given)
    path = Path("the embedding" if isinstance(given, Embedding) else given)
    bins = reuse(embedding.bins, table, path)
    if lacking := [name for name in table.names if name not in bins]:
        raise InputError(
            f"{path} was made for other columns: it has no vectors for {listing(lacking, 3)}; "
            "leave them out with --exclude, or train anew with --method embedding"
        )
    return embedding, tuple(bins.values())
