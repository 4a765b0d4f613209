"""Train a vector for each bin, and list a value's nearest values."""

from pathlib import Path
from typing import Annotated

from subtab_cli.cli.command import command
from subtab_cli.cli.output import Output
from subtab_cli.cli.source import Source
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option
from subtab_cli.options.embed import NEAREST_COUNT, EmbedOptions


@command
def embed(
    options: EmbedOptions,
    source: Source,
    output: Output,
    nearest: Annotated[
        str | None,
        Option(
            metavar="COLUMN=VALUE",
            completes="columns",
            help="List the values nearest to this one.",
        ),
    ] = None,
    count: Annotated[
        int,
        Option(
            "-k",
            metavar="N",
            default=NEAREST_COUNT,
            minimum=1,
            help="Nearest values to list, from 1.",
        ),
    ] = NEAREST_COUNT,
    embedding: Annotated[
        Path | None,
        Option(metavar="FILE", help="Read these vectors in place of a SOURCE."),
    ] = None,
) -> None:
    """\b
    Example: subtab embed flights.parquet --bins bins.json -o cells.parquet

    Train Word2Vec on the binned rows and columns. As Parquet, the vectors and their bins are the
    file that `subtab --embedding` takes. Only a sample is held in memory.
    """
    from subtab_cli.api.embed import embed, load_embedding
    from subtab_cli.preview.embedding import refuse_other_kind
    from subtab_cli.render.embed import EmbeddingView, NearestView

    format_ = output.format()
    if nearest is not None and "=" not in nearest:
        raise UsageError(f'--nearest takes COLUMN=VALUE, such as origin=JFK, not "{nearest}"')
    if embedding is not None and (source.sources or options.keys() & {"sql", "where", "bins"}):
        raise UsageError("--embedding is trained already; give no table and no --bins with it")
    if format_ == "parquet" and nearest is None and output.file:
        refuse_other_kind(output.file)
    result = embed(source.data, **options) if embedding is None else load_embedding(embedding)
    if nearest is not None:
        column, value = _split(nearest, [each.column.name for each in result.bins])
        output.emit(NearestView(result.nearest(column, value, count)))
    elif format_ == "parquet":
        with output.stream() as out:
            out.write(result.parquet_bytes())
    else:
        output.emit(EmbeddingView(result))


def _split(pair: str, names: list[str]) -> tuple[str, str]:
    """Split COLUMN=VALUE, where the column's name or the value may contain an equals sign.

    >>> _split("a=b=>= 5", ["a=b"]), _split("origin = JFK", [])
    (('a=b', '>= 5'), ('origin', 'JFK'))
    """
    known = [name for name in names if pair.startswith(f"{name}=")]
    name = max(known, key=len, default=pair.partition("=")[0])
    return name if known else name.strip(), pair[len(name) + 1 :].strip()
