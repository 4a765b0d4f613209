"""A vector for every bin of every column."""

from pathlib import Path
from typing import Unpack

from subtab_cli.api.binning import bins_for
from subtab_cli.api.stored import open_binned
from subtab_cli.artifacts import Stored, name_of
from subtab_cli.binning.coded import code_sample
from subtab_cli.binning.fit import Bins
from subtab_cli.binning.reuse import reuse
from subtab_cli.errors import InputError
from subtab_cli.options.declare import public, with_defaults
from subtab_cli.options.embed import EmbedOptions
from subtab_cli.options.reading import Data
from subtab_cli.preview.embedding import Embedding, read_embedding
from subtab_cli.preview.problem import shuffled
from subtab_cli.preview.word2vec import train
from subtab_cli.spelling import option
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.table import Table
from subtab_cli.words import listing


@public
def embed(data: Data, **options: Unpack[EmbedOptions]) -> Embedding:
    """Train Word2Vec on a table's binned rows and columns. The same seed gives the same vectors."""
    own = with_defaults(EmbedOptions, options)
    with open_binned(data, options, need=Need.SAMPLE) as table:
        if not table.size:
            raise InputError(f"{table.name} has no rows to train on")
        coded = code_sample(table.sample, bins_for(table, own["bins"], own["bin_count"]))
        return train(coded.take(shuffled(coded.size, table.seed)), table.size, table.seed)


def load_embedding(path: Stored) -> Embedding:
    """Read the file that `subtab embed` or `Embedding.save` wrote."""
    return read_embedding(path)


def embedding_for(table: Table, stored: Stored) -> tuple[Embedding, Bins]:
    """An embedding, and its bins for a table. Raises unless it covers all the table's columns."""
    embedding, source = read_embedding(stored), name_of(stored)
    bins = reuse(embedding.bins, table, Path(source))
    if lacking := [name for name in table.names if name not in bins]:
        raise InputError(
            f"{source} was made for other columns: it has no vectors for {listing(lacking, 3)}; "
            f"leave them out with {option('exclude')}, "
            f"or train anew with {option('method', 'embedding')}"
        )
    return embedding, tuple(bins.values())
