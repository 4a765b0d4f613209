"""Cells that fail the test of their column's type, and infinite numbers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

from subtab_cli.quality.fields import EXAMPLES, Field, quoted
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.sql import literal

TURN = 55

# The thresholds below were chosen by experiment.
#: With a larger share of invalid cells, a column holds two kinds of value and not errors.
_ERROR_SHARE = 0.2
#: Invalid texts with at most so many rows each, on average, are errors up to this share.
_ROWS_PER_SLIP, _SLIP_SHARE = 1.5, 0.35
#: Numbers among words are errors up to this share of the rows, with so many rows each on average.
#: A number in more rows is one of the column's categories.
_NUMBERS_SHARE, _ROWS_PER_NUMBER = 0.05, 3
#: They must be this share of the column's values that hold any digit.
_BARE_SHARE = 0.8
#: Unlisted names with more rows than this on average are a convention that the list lacks.
_CONVENTION_ROWS = 5
#: So many unlisted names among countries are probably regions or former states.
_FEWEST_REGIONS = 5

_NUMBER = r"-?[0-9]+(\.[0-9]+)?"
#: An answer that only bounds a number, such as <5, 65+, 10 - 20 or "more than 3".
_BOUND = (
    r"(?i) *(([<>]=?|[≤≥]|under|over|below|above|up to|(less|fewer|more) than|at (least|most))"
    r" *[$€£]?-?[0-9.,]+ *%?|[0-9.,]+ *(\+|(or|and) (more|less|fewer|over|under|above|older))"
    r"|[0-9.,]+( - | ?– ?| to )[0-9.,]+) *"
)
#: Invalid cells that are only in another format: the kinds of column, a pattern and a message.
_NEAR_MISSES = (
    ((Kind.DATE, Kind.TIMESTAMP), r"[12]\d{3}(-\d\d)?", "dates without a day or a month"),
    ((Kind.INTEGER,), r"0\d+", "whole numbers with leading zeros, as codes have"),
)


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.fields:
        if field.type:
            yield from _rejected(field)
        elif field.summary.invalid:
            yield from _invalid(field)
        elif field.is_text:
            yield from _numbers_among_words(field)
        if count := field.summary.infinite:
            where, names = f"isinf({field.column.number})", (field.name,)
            yield Finding(
                "infinite", names, Severity.WARNING, count, "infinite values", where, suspects=names
            )


def _invalid(field: Field) -> Iterator[Finding]:
    column = field.column
    texts = [t for t in compress(field.texts, field.tally.invalid) if t not in field.claimed]
    rule = column.invalid
    for kinds, pattern, message in _NEAR_MISSES:
        if column.kind in kinds and (near := list(filter(re.compile(pattern).fullmatch, texts))):
            fits = f"regexp_full_match({column.text}, {literal(pattern)})"
            yield field.flag_texts(
                "format", Severity.WARNING, message, near, rule=f"{rule} AND {fits}", suspect=False
            )
            rule, texts = f"{rule} AND NOT {fits}", [t for t in texts if t not in field.claimed]
    if column.kind.numeric and (bounds := list(filter(re.compile(_BOUND).fullmatch, texts))):
        fits = f"regexp_full_match({column.text}, {literal(_BOUND)})"
        message = "bounds or ranges in place of a number, which the statistics leave out"
        yield field.flag_texts(
            "censored", Severity.INFO, message, bounds, rule=f"{rule} AND {fits}"
        )
        rule, texts = f"{rule} AND NOT {fits}", [t for t in texts if not re.fullmatch(_BOUND, t)]
    rows = field.rows_of(texts)
    # Slips seldom repeat, so many different invalid texts are errors up to a larger share.
    scattered = rows <= min(_ROWS_PER_SLIP * len(texts), _SLIP_SHARE * field.tallied)
    few = scattered or rows <= _ERROR_SHARE * field.tallied
    yield field.flag_texts(
        "type-error",
        Severity.ERROR if few else Severity.WARNING,
        f"not a valid {column.kind}" if few else f"many cells are no {column.kind}",
        texts,
        rule=rule,
        repair="NULL" if few else None,
        suspect=few,
    )


def _numbers_among_words(field: Field) -> Iterator[Finding]:
    """A few bare numbers, in a column whose other cells have hardly any digits."""
    with_digits = list(filter(re.compile("[0-9]").search, field.open_texts()))
    numbers = list(filter(re.compile(_NUMBER).fullmatch, with_digits))
    rows = field.rows_of(numbers)
    few = 0 < rows <= min(_NUMBERS_SHARE * field.tallied, _ROWS_PER_NUMBER * len(numbers))
    if few and len(numbers) >= _BARE_SHARE * len(with_digits):
        rule = f"regexp_full_match({field.column.text}, {literal(_NUMBER)})"
        message = "numbers in a column of words"
        yield field.flag_texts("type-error", Severity.WARNING, message, numbers, rule=rule)


def _rejected(field: Field) -> Iterator[Finding]:
    """The cells that fail the test of a higher type, such as email or ZIP code."""
    type_, column = field.type, field.column
    assert type_ is not None
    message, where = f"not a valid {type_.name}", type_.rejects(column)
    severity = Severity.ERROR if type_.strict else Severity.WARNING
    if field.texts:
        texts = [text for text in field.open_texts() if not type_.accepts(text)]
        usual = type_.folds and field.rows_of(texts) > _CONVENTION_ROWS * len(texts)
        # In a table with about one row for each country, a region has only one row too.
        listing = 2 * len(field.texts) > field.tallied
        if type_.name == "country" and len(texts) >= _FEWEST_REGIONS and (usual or listing):
            message, severity = "names or codes that ISO 3166 does not list", Severity.INFO
        yield field.flag_texts(
            "type-error", severity, message, texts, rule=where, suspect=not usual
        )
        if usual:  # Leave them unclaimed, since a dependency may still show that they are wrong.
            field.claimed.difference_update(texts)
        return
    numbers = field.tally.numbers
    # For examples outside a range, it is enough to try the least and the greatest numbers.
    tried = (*numbers[:EXAMPLES], *numbers[-EXAMPLES:]) if type_.bounds else numbers
    wrong = [text for text in dict.fromkeys(map(column.spell, tried)) if not type_.accepts(text)]
    finding = Finding("type-error", (field.name,), severity, UNCOUNTED, message, where)
    if type_.bounds:
        field.claimed.update(numbers[(numbers < type_.bounds[0]) | (numbers > type_.bounds[1])])
    yield replace(finding, examples=tuple(map(quoted, wrong[:EXAMPLES])), suspects=(field.name,))
