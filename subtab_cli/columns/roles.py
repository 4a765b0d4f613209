"""The role of a column: whether it describes the rows, or names, numbers or identifies them."""

from collections.abc import Collection
from enum import StrEnum

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.columns.name_hints import (
    names_identifier,
    names_phone_or_postcode,
    names_time,
    names_title,
)
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.table import Sample


class Role(StrEnum):
    #: A category or a measurement.
    PLAIN = "plain"
    #: Short, varied words by which people know a row, such as a title.
    NAME = "name"
    IDENTIFIER = "identifier"
    #: Distinct integers that rise with the rows in regular steps.
    COUNTER = "counter"
    FREE_TEXT = "free text"


# All thresholds in this module were chosen by experiment.

#: A name such as `key` makes an identifier only with more distinct values than this, or than half
#: of the cells. Otherwise the column is a category.
_FEWEST_IDENTIFIERS = 50
#: A counter's mean gap between values is at most this many times its median gap.
_GAP_RATIO = 4
#: By the birthday paradox, n random integers that are g apart have about n / 2g repeats. Distinct
#: ones were therefore assigned if n is this many times g, and at least `_FEWEST_GAPS`.
_DENSITY, _FEWEST_GAPS = 20, 100
#: A column that is named like a code but has a smaller median is a count, as `phone_calls` is.
_LEAST_CODE = 1000

#: A text column is judged on about this many of its distinct values.
_JUDGED_TEXTS = 200
#: The share of those that must read as words. Otherwise the column holds codes.
_WORDY = 0.7
#: The share of letters from which a text reads as words: with spaces, and without.
_LETTERS_IN_PHRASE, _LETTERS_IN_WORD = 0.4, 0.8
#: Words are names if this share of the cells is distinct. A name like `title` lowers the share.
_VARIED, _VARIED_IF_TITLE = 0.6, 0.3
#: Words with a greater mean length are free text.
_LONGEST_NAME = 80
#: Codes are identifiers if they are as long as a hash,
_HASH_LENGTH = 16
#: or if more than this share of the cells is distinct,
_NEARLY_UNIQUE = 0.9
#: or if there are many and even the commonest has too small a share to be a category.
_MANY_CODES, _RAREST_CATEGORY = 100, 0.005

#: A column that labels the rows must have a value in this share of them.
_LABEL_FILLED = 0.8
#: What a name like `title` adds to a column's share of distinct values when the label is chosen.
_TITLE_BONUS = 0.3


def role_of(cells: EncodedColumn) -> Role:
    """A column's role, judged on the sample. One with few distinct values is always plain."""
    if len(cells.values) <= FEW_VALUES:
        return Role.PLAIN
    many = len(cells.values) > min(_FEWEST_IDENTIFIERS, int(cells.counts.sum()) / 2)
    keyed = many and names_identifier(cells.column.name)
    if cells.column.kind is Kind.INTEGER:
        return _integer_role(cells, keyed)
    if cells.column.kind is Kind.TEXT:
        return _text_role(cells, keyed)
    return Role.IDENTIFIER if cells.column.kind is Kind.BINARY else Role.PLAIN


def is_opaque(cells: EncodedColumn) -> bool:
    """Whether a column is a counter or an identifier, and so means nothing to a reader.

    Years, and dates such as 20240131, can look like counters, so a name for a time rules it out.
    """
    timed = names_time(cells.column.name)
    return not timed and role_of(cells) in (Role.COUNTER, Role.IDENTIFIER)


def are_codes(column: Column, median: float) -> bool:
    """Whether a column's whole numbers are phone numbers or postcodes, going by its name.

    Those past 2^53 count too. They are identifiers, and doubles cannot tell them apart.
    """
    least = _LEAST_CODE if names_phone_or_postcode(column.name) else 2**53
    return column.kind is Kind.INTEGER and abs(median) >= least


def label_column(sample: Sample, excluded: Collection[int] = ()) -> int | None:
    """The position of the column that best serves as a label for the rows, if there is one."""

    def score(at: int) -> float:
        cells = sample.cells[at]
        named = names_title(cells.column.name)
        return len(cells.values) / len(cells.codes) + _TITLE_BONUS * named

    names = [
        at
        for at, cells in enumerate(sample.cells)
        if at not in excluded
        and cells.counts.sum() >= _LABEL_FILLED * len(cells.codes)
        and role_of(cells) is Role.NAME
    ]
    return max(names, key=score, default=None)


def _distinct_share(cells: EncodedColumn) -> float:
    return len(cells.values) / int(cells.counts.sum())


def _integer_role(cells: EncodedColumn, keyed: bool) -> Role:
    if _distinct_share(cells) == 1:
        steps = np.diff(cells.codes[cells.codes >= 0])
        span = cells.values[-1] - cells.values[0] if cells.ordered else 0
        gaps = np.diff(cells.values) if cells.ordered else steps
        # A sorted measurement rises too, but by steps of very different sizes.
        rising = (steps > 0).all()
        if rising and span <= _GAP_RATIO * np.median(gaps) * len(gaps) and _counts_up(gaps):
            return Role.COUNTER
        if len(gaps) >= _FEWEST_GAPS and np.median(gaps) * _DENSITY < len(gaps):
            return Role.IDENTIFIER
    return Role.IDENTIFIER if keyed else Role.PLAIN


def _counts_up(gaps: Array) -> bool:
    """Whether the gaps between values fit a counter, or a sample of one.

    They do if they are multiples of the smallest, or vary widely. Gaps that are similar but not
    equal belong to a quantity that grows steadily.

    >>> _counts_up(np.array([10, 10, 30])), _counts_up(np.array([210, 197, 245]))
    (True, False)
    """
    return not (gaps % gaps.min()).any() or bool(_GAP_RATIO * gaps.min() <= np.median(gaps))


def _text_role(cells: EncodedColumn, keyed: bool) -> Role:
    texts = cells.values[:: max(1, len(cells.values) // _JUDGED_TEXTS)].tolist()
    length = sum(map(len, texts)) / len(texts)
    wordy = sum(map(_is_wordy, texts)) >= _WORDY * len(texts)
    named = names_title(cells.column.name)
    varied = _distinct_share(cells) >= (_VARIED_IF_TITLE if named else _VARIED)
    if not wordy:
        hashed = length >= _HASH_LENGTH and not any(" " in text for text in texts)
        all_rare = cells.counts.max() < _RAREST_CATEGORY * cells.counts.sum()
        scattered = len(cells.values) > _MANY_CODES and all_rare
        unique = _distinct_share(cells) > _NEARLY_UNIQUE
        return Role.IDENTIFIER if keyed or hashed or scattered or unique else Role.PLAIN
    if not varied:
        return Role.PLAIN
    return Role.FREE_TEXT if length > _LONGEST_NAME else Role.NAME


def _is_wordy(text: str) -> bool:
    """Whether text reads as words rather than as a code."""
    letters = sum(map(str.isalpha, text))
    if " " in text:
        return letters >= _LETTERS_IN_PHRASE * len(text)
    return letters >= _LETTERS_IN_WORD * len(text) and not any(map(str.isdigit, text))
