"""Frequency outliers: one value that dominates a column, and rare values among a few categories."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.columns.name_hints import names_flag
from subtab_cli.quality.assessment import Reason
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.quality.suspects import findings
from subtab_cli.stats.robust import hampel

TURN = 82

# The thresholds below were chosen by experiment.
#: A value can dominate only a column with so many distinct values.
_FEWEST_VALUES = 30
#: It has so many rows, so many times those of the next value, and a log count that is so many
#: robust deviations above the median.
_DOMINANT_ROWS, _DOMINANT_TIMES, _DEVIATIONS = 20, 8, 5
#: Rare values follow at most so many categories, the rarest of which is so many times as common.
_CATEGORIES, _DROP = 30, 15
#: Together they have at most this share of the rows.
_RARE_SHARE = 0.05
#: On average each has at most so many rows, or this share in a large table.
_RARE_ROWS, _RARE_VALUE_SHARE = 5, 0.001
#: So many different rare values are probably errors, and not small categories.
_MANY_RARE = 8
_ANSWERS = ({"yes", "no"}, {"y", "n"}, {"true", "false"})
_MESSAGE = "one value that is far commoner than any other"


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        yield from _third_answers(field)
        yield from _rare(field)
    for field in survey.ordered_fields:
        yield from _off_flag(field)
    for field in survey.fields:
        yield from _dominant(field)
    message = "values that fit neither their column's pattern nor the rest of their row"
    yield from findings(survey, Reason.CONTEXT, "frequency", message)


def _dominant(field: Field) -> Iterator[Finding]:
    """One value that is far commoner than all others, as a default would be."""
    counts = field.tally.counts
    if len(counts) < _FEWEST_VALUES or not (field.is_text or field.column.kind.ordered):
        return
    top, second = int(np.argmax(counts)), np.partition(counts, -2)[-2]
    if counts[top] < max(_DOMINANT_TIMES * second, _DOMINANT_ROWS):
        return
    middle, scale = hampel(np.log(counts))
    value = field.tally.texts[top] if field.is_text else float(field.tally.numbers[top])
    # Zero dominates many columns of amounts, and is no sign of an error.
    if np.log(counts[top]) < middle + _DEVIATIONS * scale or value in field.claimed or value == 0:
        return
    if isinstance(value, str):
        yield field.flag_texts("frequency", Severity.INFO, _MESSAGE, [value])
    elif np.isfinite(value):
        yield field.flag_range("frequency", Severity.INFO, _MESSAGE, [(value, value)])


def _third_answers(field: Field) -> Iterator[Finding]:
    """A few other words in a column of yes and no."""
    texts = list(field.open_texts())
    if field.tally.complete and {text.lower() for text in texts[:2]} in _ANSWERS:
        others = [text for text in texts[2:] if text.lower() not in set().union(*_ANSWERS)]
        if 0 < _DROP * field.rows_of(others) <= field.texts[texts[1]]:
            message = "neither yes nor no, unlike nearly all other cells"
            yield field.flag_texts("frequency", Severity.WARNING, message, others)


def _off_flag(field: Field) -> Iterator[Finding]:
    """A few other numbers among 0 and 1, if the name shows a flag and not a small count."""
    if not names_flag(field.name) or not field.tally.complete:
        return
    values, counts = field.open_numbers()
    binary = (values == 0) | (values == 1)
    whole = binary.sum() == 2 and (values % 1 == 0).all()
    if whole and 0 < _DROP * counts[~binary].sum() <= counts[binary].min():
        ranges = [(-np.inf, -1.0), (2.0, np.inf)]
        yield field.flag_range("frequency", Severity.WARNING, "neither 0 nor 1 in a flag", ranges)


def _rare(field: Field) -> Iterator[Finding]:
    """The values after a sharp drop in the sorted counts. A long tail has no such drop."""
    texts = field.open_texts()
    counts = np.fromiter(texts.values(), int, len(texts))
    drops = counts[:-1][:_CATEGORIES] / counts[1:][:_CATEGORIES]
    if not field.tally.complete or field.type or not len(drops) or drops.max() < _DROP:
        return
    rare = list(texts)[int(np.argmax(drops)) + 1 :]
    rows_each = max(_RARE_ROWS, _RARE_VALUE_SHARE * field.tallied)
    if field.rows_of(rare) <= min(_RARE_SHARE * field.tallied, rows_each * len(rare)):
        severity = Severity.WARNING if len(rare) >= _MANY_RARE else Severity.INFO
        message = "rare values in a column of a few common ones"
        yield field.flag_texts("frequency", severity, message, rare)
