"""Semantic types, such as ZIP code or country, chosen by minimum description length (MDL).

A column gets the type with which its cells can be encoded in the fewest bits.
"""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from subtab_cli.columns import name_hints, places
from subtab_cli.table.scans.value_counts import ValueCounts
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import among, literal

Conversion = Callable[[str], str | None]

#: With no type, a character is one of 96 printable ones, or one of the 12 that numbers use.
_LETTER_BITS = math.log2(96)
_DIGIT_BITS = math.log2(12)

# The numbers below were chosen by experiment.
#: The share of rows that must pass a type's test for the type to be considered.
_LEAST_SHARE = 0.8
#: A column is judged on about this many of its distinct values.
_JUDGED = 300
#: A value that matches a pattern or a range costs this share of its bits with no type.
_MATCH_COST = 0.9
#: A member of a list costs at most this many bits for each character, since few members are short.
_MEMBER_CHARACTER_BITS = 3.0
#: Values can be on a list of places by chance, so this share of the distinct ones must be on it.
_LEAST_PLACES_SHARE = 0.6
#: With fewer places than this, they must be longer than a code and fill nearly all rows.
_FEW_PLACES, _CODE_LENGTH, _NEARLY_ALL = 5, 2, 0.95


@dataclass(frozen=True, eq=False)
class SemanticType:
    """A semantic type. Its values match a `pattern`, are among `members`, or lie in `bounds`."""

    name: str
    pattern: str | None = None
    members: Collection[str] | None = None
    bounds: tuple[float, float] | None = None
    #: Whether values are compared with `members` in their `places.folded` form.
    folds: bool = False
    #: If given, the type is considered only for a column with one of these words in its name.
    hints: Collection[str] = ()
    #: If given, exactly these columns have the type, whatever their values.
    columns: Collection[str] = ()
    #: Whether a value that fails the test is an error.
    strict: bool = True
    #: Functions from a value to a coarser one, such as an email's domain, by name.
    groupings: Mapping[str, Conversion] = field(default_factory=dict)
    #: Functions from a value to another form of it, such as a country's code, by name.
    conversions: Mapping[str, Conversion] = field(default_factory=dict)

    def accepts(self, text: str) -> bool:
        if self.members is not None:
            return (places.folded(text) if self.folds else text) in self.members
        if self.bounds is None:
            return re.fullmatch(self.pattern or "", text, re.ASCII) is not None
        try:
            return self.bounds[0] <= float(text) <= self.bounds[1]
        except ValueError:
            return False

    def rejects(self, column: Column) -> str:
        """SQL for whether a cell is not missing and fails the test."""
        text = column.text
        if self.members is not None:
            spelled = places.folded_sql(text) if self.folds else text
            passes = among(spelled, sorted(self.members))
        elif self.bounds is not None:
            number = column.number if column.kind.numeric else f"try_cast({text} AS DOUBLE)"
            passes = f"{number} BETWEEN {literal(self.bounds[0])} AND {literal(self.bounds[1])}"
        else:
            passes = f"regexp_full_match({text}, {literal(self.pattern)})"
        return f"(NOT {column.missing} AND NOT coalesce({passes}, false))"

    def bits(self, text: str) -> float:
        """The bits that encode a value, given that it is of this type."""
        if self.members is not None:
            return min(math.log2(len(self.members) + 1), _MEMBER_CHARACTER_BITS * len(text))
        return _MATCH_COST * _plain_bits(text)


def _part(pattern: str) -> Conversion:
    """A conversion to what the pattern's first group matches, in lower case."""
    return lambda text: found[1].lower() if (found := re.search(pattern, text)) else None


def _place(name: str, gazetteer: places.Gazetteer) -> SemanticType:
    def to(form: str) -> Conversion:
        return lambda text: gazetteer.get(places.folded(text), {}).get(form)

    forms = {form: to(form) for form in next(iter(gazetteer.values()))}
    return SemanticType(name, members=gazetteer, folds=True, strict=False, conversions=forms)


@cache
def built_in() -> tuple[SemanticType, ...]:
    # A ZIP or FIPS code that is stored as a number has lost its leading zeros.
    state = r"(0?[124-689]|1[0-35-9]|[23]\d|4[0-24-9]|5[013-6]|6[069]|7[28])"
    degrees = r"\(?-?(90|[1-8]?\d)\.\d+, ?-?(180|1[0-7]\d|\d?\d)\.\d+\)?"
    return (
        SemanticType(
            "ZIP code",
            r"\d{3,5}|\d{5}-?\d{4}",
            hints=name_hints.ZIP_WORDS,
            strict=False,
            groupings={"first digit": lambda text: text.zfill(5)[0]},
            conversions={"five digits": lambda text: text.zfill(5)[:5]},
        ),
        SemanticType(
            "FIPS code",
            state + r"(\d{3})?",
            hints=name_hints.FIPS_WORDS,
            strict=False,
            groupings={"state": lambda text: (text[:-3] or text).zfill(2)},
        ),
        _place("US state", places.us_states()),
        _place("country", places.countries()),
        SemanticType(
            "email", r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", groupings={"domain": _part("@(.*)")}
        ),
        SemanticType(
            "URL",
            r"(?i)([a-z][a-z0-9+.-]*://|www\.)\S+",
            strict=False,
            groupings={"host": _part(r"^(?:.*?://)?([^/:?#]+)")},
        ),
        SemanticType("latitude", bounds=(-90, 90), hints=name_hints.LATITUDE_WORDS),
        SemanticType("longitude", bounds=(-180, 360), hints=name_hints.LONGITUDE_WORDS),
        SemanticType(
            "coordinate",
            degrees,
            conversions={"latitude": _part(r"(-?[\d.]+),"), "longitude": _part(r", ?(-?[\d.]+)")},
        ),
    )


def semantic_type(values: ValueCounts, own: Sequence[SemanticType] = ()) -> SemanticType | None:
    """The type that describes a column in the fewest bits, or None if its basic type does.

    The user's `own` types win a tie.
    """
    column = values.column
    if named := [type_ for type_ in own if column.name in type_.columns]:
        return named[0]
    words = set(name_hints.name_words(column.name))
    candidates = [
        type_
        for type_ in (*own, *built_in())
        if not type_.columns and _may_hold(type_, column.kind, words)
    ]
    if not candidates or not len(values.counts):
        return None
    step = -(-len(values.counts) // _JUDGED)
    texts = values.texts[::step] or list(map(column.spell, values.numbers[::step]))
    counts = values.counts[::step]
    plain = np.array(list(map(_plain_bits, texts)))
    lengths = {type_: _description_length(type_, texts, counts, plain) for type_ in candidates}
    best = min(lengths, key=lengths.__getitem__)
    return best if lengths[best] < (plain * counts).sum() else None


def _may_hold(type_: SemanticType, kind: Kind, words: set[str]) -> bool:
    if not type_.hints:
        return kind.numeric if type_.bounds else kind is Kind.TEXT
    if words.isdisjoint(type_.hints):
        return False
    return kind is Kind.NUMBER if type_.bounds else kind in (Kind.INTEGER, Kind.TEXT)


def _plain_bits(text: str) -> float:
    digits = sum(map(text.count, "0123456789.-"))
    return digits * _DIGIT_BITS + (len(text) - digits) * _LETTER_BITS


def _description_length(
    type_: SemanticType, texts: list[str], counts: np.ndarray, plain: np.ndarray
) -> float:
    """The bits that encode a column with a type: each value, and whether it is of the type."""
    fits = np.array(list(map(type_.accepts, texts)))
    share = counts[fits].sum() / counts.sum()
    few = fits.sum() < _FEW_PLACES and (len(texts[0]) <= _CODE_LENGTH or share < _NEARLY_ALL)
    chance = type_.folds and (fits.mean() < _LEAST_PLACES_SHARE or few)
    if share < _LEAST_SHARE or chance:
        return math.inf
    inside = np.array(list(map(type_.bits, texts))) - math.log2(share)
    outside = plain - math.log2(max(1 - share, 1e-9))
    return float((np.where(fits, inside, outside) * counts).sum())
