"""Telling the columns that describe rows from those that name or number them."""

from collections.abc import Collection
from enum import StrEnum

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.columns.name_hints import name_words as name_words
from subtab_cli.columns.name_hints import names_identifier, names_time, names_title
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Sample


class Role(StrEnum):
    PLAIN = "plain"
    NAME = "name"
    IDENTIFIER = "identifier"
    COUNTER = "counter"
    FREE_TEXT = "free text"


_LONGEST_NAME = 80


def role_of(cells: EncodedColumn) -> Role:
    """A column's role, judged on the sample. One with few distinct values is always plain."""
    if len(cells.values) <= FEW_VALUES:
        return Role.PLAIN
    keyed = names_identifier(cells.column.name)
    keyed &= len(cells.values) > min(50, cells.counts.sum() / 2)  # a musical key is none
    if cells.column.kind is Kind.INTEGER:
        return _integer_role(cells, keyed)
    if cells.column.kind is Kind.TEXT:
        return _text_role(cells, keyed)
    return Role.IDENTIFIER if cells.column.kind is Kind.BINARY else Role.PLAIN


def is_opaque(cells: EncodedColumn) -> bool:
    """Whether a column tells a reader nothing. Years, or dates such as 20240131, only look so."""
    timed = names_time(cells.column.name)
    return not timed and role_of(cells) in (Role.COUNTER, Role.IDENTIFIER)


def label_column(sample: Sample, excluded: Collection[int] = ()) -> int | None:
    """The column that names the rows best, if any does."""

    def merit(at: int) -> float:
        cells = sample.cells[at]
        named = names_title(cells.column.name)
        return len(cells.values) / len(cells.codes) + 0.3 * named

    names = [
        at
        for at, cells in enumerate(sample.cells)
        if at not in excluded
        and cells.counts.sum() >= 0.8 * len(cells.codes)
        and role_of(cells) is Role.NAME
    ]
    return max(names, key=merit, default=None)


def _distinct_share(cells: EncodedColumn) -> float:
    return len(cells.values) / int(cells.counts.sum())


def _integer_role(cells: EncodedColumn, keyed: bool) -> Role:
    if _distinct_share(cells) == 1:
        steps = np.diff(cells.codes[cells.codes >= 0])
        span = cells.values[-1] - cells.values[0] if cells.ordered else 0
        gaps = np.diff(cells.values) if cells.ordered else steps
        # A sorted measure rises too, but by steps of very different sizes.
        if (steps > 0).all() and span <= 4 * np.median(gaps) * len(gaps) and _counts_up(gaps):
            return Role.COUNTER
        # Chance would repeat a value among so many unless they were very widely spread.
        if len(gaps) >= 100 and np.median(gaps) * 20 < len(gaps):
            return Role.IDENTIFIER
    return Role.IDENTIFIER if keyed else Role.PLAIN


def _counts_up(gaps: Array) -> bool:
    """Whether gaps are those of a counter, or of some of its rows, rather than of steady growth.

    >>> _counts_up(np.array([10, 10, 30])), _counts_up(np.array([210, 197, 245]))
    (True, False)
    """
    return not (gaps % gaps.min()).any() or bool(4 * gaps.min() <= np.median(gaps))


def _text_role(cells: EncodedColumn, keyed: bool) -> Role:
    texts = cells.values[:: max(1, len(cells.values) // 200)].tolist()
    length = sum(map(len, texts)) / len(texts)
    wordy = sum(map(_is_wordy, texts)) >= 0.7 * len(texts)
    named = names_title(cells.column.name)
    varied = _distinct_share(cells) >= (0.3 if named else 0.6)
    if not wordy:
        opaque = length >= 16 and not any(" " in text for text in texts)
        # Among codes such as tail numbers, even the commonest are too rare to be categories.
        scattered = len(cells.values) > 100 and cells.counts.max() < 0.005 * cells.counts.sum()
        unique = _distinct_share(cells) > 0.9
        return Role.IDENTIFIER if keyed or opaque or scattered or unique else Role.PLAIN
    if not varied:
        return Role.PLAIN
    return Role.FREE_TEXT if length > _LONGEST_NAME else Role.NAME


def _is_wordy(text: str) -> bool:
    """Whether text reads as words rather than as a code."""
    letters = sum(map(str.isalpha, text))
    if " " in text:
        return letters >= 0.4 * len(text)
    return letters >= 0.8 * len(text) and not any(map(str.isdigit, text))
