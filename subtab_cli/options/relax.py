"""The options of `relax`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from subtab_cli.artifacts import Stored
from subtab_cli.errors import UsageError
from subtab_cli.options.declare import Option
from subtab_cli.options.reading import Reading, Texts
from subtab_cli.options.tah import MethodOption, SeriesOptions, weights_option
from subtab_cli.spelling import option

#: By default, how many rows are found near a point or a row, and how many rows are listed.
#: Both fit on one screen.
DEFAULT_NEIGHBOURS = 10
DEFAULT_LISTED = 20


def parse_point(texts: Iterable[str]) -> dict[str, str]:
    """
    >>> parse_point(["lat=40.7, lon=-74", "city=Paris, TX"])
    {'lat': '40.7', 'lon': '-74', 'city': 'Paris, TX'}
    """
    point = {}
    for part in (part for text in texts for part in re.split(r",(?=[^,=]+=)", text)):
        name, _, value = map(str.strip, part.partition("="))
        if not name or not value:
            raise UsageError(f'{option("near")} takes COLUMN=VALUE,COLUMN=VALUE, not "{part}"')
        point[name] = value
    return point


def parse_rejected(texts: Iterable[str]) -> dict[str, list[str]]:
    """Values are separated as in a line of CSV.

    >>> parse_rejected(['city=Rome,"Paris, TX"', "city=Oslo"])
    {'city': ['Rome', 'Paris, TX', 'Oslo']}
    """
    import csv

    rejected: dict[str, list[str]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        if not name or not values.strip():
            raise UsageError(f'{option("reject")} takes COLUMN=A,B, not "{text}"')
        for line in csv.reader(values.strip().splitlines(), skipinitialspace=True):
            rejected.setdefault(name.strip(), []).extend(line)
    return rejected


def _columns_option(help_: str) -> Option:
    return Option(metavar="A,B", repeats=True, completes="columns", help=help_)


class RelaxOptions(Reading, SeriesOptions, MethodOption, total=False):
    #: Declared again for its help: here it does not filter the table as it is read.
    where: Annotated[
        str | None,
        Option(metavar="CONDITION", help="What to widen; a filter with --like or --near."),
    ]
    at_least: Annotated[
        int | None,
        Option(
            metavar="N",
            minimum=1,
            help=f"Rows wanted. [default: 1, or {DEFAULT_NEIGHBOURS} near a row or point]",
        ),
    ]
    tah: Annotated[
        Stored | None,
        Option(metavar="FILE", help="Use the hierarchies that `subtab tah build` wrote."),
    ]
    like: Annotated[
        int | str | None,
        Option(
            metavar="ROW",
            help="Find the rows most like this one, given by its number or a condition. "
            "With --series, the series most like this one.",
        ),
    ]
    on: Annotated[Texts, _columns_option("The columns that --like compares.")]
    near: Annotated[
        Mapping[str, object] | None,
        Option(
            metavar="A=1,B=2",
            repeats=True,
            parse=parse_point,
            completes="columns",
            help="Find the rows nearest to this point.",
        ),
    ]
    fixed: Annotated[Texts, _columns_option("These columns stay as asked.")]
    order: Annotated[Texts, _columns_option("Relax A first, and B only if that is not enough.")]
    weights: Annotated[
        Mapping[str, float] | None, weights_option("How much a column's error counts; may repeat.")
    ]
    reject: Annotated[
        Mapping[str, Sequence[object]] | None,
        Option(
            metavar="COLUMN=A,B",
            repeats=True,
            parse=parse_rejected,
            completes="columns",
            help="Values that no answer may have; may repeat.",
        ),
    ]
    max_level: Annotated[
        int | None, Option(metavar="N", minimum=0, help="Go up no hierarchy more than N levels.")
    ]
    max_error: Annotated[
        float | None, Option(metavar="E", minimum=0, help="Accept no greater relaxation error.")
    ]
    top: Annotated[
        int | None,
        Option(
            metavar="N",
            minimum=1,
            help=f"List at most this many. [default: {DEFAULT_LISTED}, or --at-least if more]",
        ),
    ]
