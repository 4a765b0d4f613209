"""Validating a block of delimited text and finding its records, with bitwise operations.

This is the technique of simdjson and simdcsv. The positions of quotes, delimiters and line ends
become bitmaps of 64-bit words. A prefix XOR of the quote bitmap marks the bytes inside quotes, and
population counts give the number of fields in each record.
"""

from collections.abc import Iterable

import numpy as np

from subtab_cli.arrays import Array
from subtab_cli.table.sources.csv.dialect import Layout

_ONE, _LAST = np.uint64(1), np.uint64(63)


def record_ends(block: bytes, layout: Layout) -> Array | None:
    """The position after each complete record of a block that starts at a record.

    Returns None unless all the records are well-formed: quoted as RFC 4180 says, as wide as the
    header, not empty, with the same line end, and with the trailing delimiter if the layout has
    one. DuckDB reads such records exactly as Python's `csv` does.
    """
    data = np.frombuffer(block, np.uint8)
    breaks = data == ord("\n")
    ends = np.flatnonzero(breaks)
    delimiters = _bitmap(data == ord(layout.dialect.delimiter))
    returns = _bitmap(data == ord("\r")) if b"\r" in block else None
    if b'"' in block:
        quotes = _bitmap(data == ord('"'))
        inside = _prefix_xor(quotes)
        edges = delimiters | quotes | _bitmap(breaks) | (0 if returns is None else returns)
        stray = quotes & ((inside & ~_after(edges)) | (~inside & ~_before(edges)))
        outside = _bit(inside, ends) == 0
        if not outside.all() and _may_join_rows(_rank(delimiters, ends), outside, layout.width):
            return None
        ends = ends[outside]
        if len(ends) and _rank(stray, ends[-1:])[0]:
            return None
        delimiters &= ~inside
        returns = None if returns is None else returns & ~inside
    if not len(ends) or not _have_line_end(ends, returns, layout.newline):
        return None
    separators = layout.width - 1
    if (_rank(delimiters, ends) != separators * np.arange(1, len(ends) + 1)).any():
        return None
    if layout.trailing_delimiter and not _bit(delimiters, ends - len(layout.newline)).all():
        return None
    empty = separators + len(layout.newline)
    return None if ends[0] < empty or (np.diff(ends) == empty).any() else ends + 1


def has_record_starting(block: bytes, ends: Array, prefixes: Iterable[bytes]) -> bool:
    """Whether any of a block's records, which have these `ends`, starts with one of the texts."""
    data, starts = np.frombuffer(block, np.uint8), np.concatenate(([0], ends[:-1]))
    for prefix in prefixes:
        matching = starts
        for at, byte in enumerate(prefix):
            matching = matching[data.take(matching + at, mode="clip") == byte]
            if not len(matching):
                break
        else:
            return True
    return False


def _may_join_rows(delimiters: Array, outside: Array, width: int) -> bool:
    """Whether a record spans three or more lines that each have a row's number of delimiters.

    Two stray quotes have then probably joined several rows. For each line end, `delimiters` is the
    number of delimiters before it, and `outside` says whether it is outside quotes.
    """
    last = np.flatnonzero(outside)
    others = (np.diff(delimiters, prepend=0) != width - 1).cumsum()[last]
    joining = (np.diff(last, prepend=-1) > 2) & (np.diff(others, prepend=0) == 0)
    return width > 1 and bool(joining.any())


def _have_line_end(ends: Array, returns: Array | None, newline: str) -> bool:
    if returns is None:
        return newline == "\n"
    count = _rank(returns, ends[-1:])[0]
    if newline == "\n":
        return bool(count == 0)
    return bool(count == len(ends) and ends[0] and _bit(returns, ends - 1).all())


def _bitmap(mask: Array) -> Array:
    packed = np.packbits(mask, bitorder="little")
    return (np.pad(packed, (0, -len(packed) % 8)) if len(packed) % 8 else packed).view("<u8")


def _bit(bits: Array, positions: Array) -> Array:
    return (bits[positions >> 6] >> (positions & 63).view(np.uint64)) & _ONE


def _rank(bits: Array, positions: Array) -> Array:
    """How many bits are set before each position."""
    words = positions >> 6
    through = np.bitwise_count(bits).cumsum(dtype=np.int32)[words]
    return through - np.bitwise_count(bits[words] >> (positions & 63).view(np.uint64))


def _prefix_xor(bits: Array) -> Array:
    bits = bits.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        bits ^= bits << np.uint64(shift)
    odd = np.bitwise_xor.accumulate(bits >> _LAST)
    bits[1:] ^= -odd[:-1]
    return bits


def _after(bits: Array) -> Array:
    """The positions that follow a set bit, and the first position."""
    return (bits << _ONE) | np.concatenate(([_ONE], bits[:-1] >> _LAST))


def _before(bits: Array) -> Array:
    return (bits >> _ONE) | np.concatenate((bits[1:] << _LAST, [np.uint64(0)]))
