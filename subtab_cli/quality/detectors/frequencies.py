"""Frequency outliers: a default that swamps a column, and stray values among a few categories."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.columns.roles import name_words
from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.stats.robust import hampel

TURN = 82

_FEWEST_VALUES = 30
_TIMES = 8
_CATEGORIES = 30
_DROP = 15
_ANSWERS = ({"yes", "no"}, {"y", "n"}, {"true", "false"})
_FLAG_WORDS = {"is", "has", "was", "can", "flag", "bool", "indicator", "active", "enabled"}
_MESSAGE = "one value that is far commoner than any other"


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        yield from _third_answers(field)
        yield from _rare(field)
    for field in survey.ordered_fields:
        yield from _off_flag(field)
    for field in survey.fields:
        counts = field.tally.counts
        if len(counts) < _FEWEST_VALUES or not (field.is_text or field.column.kind.ordered):
            continue
        top, second = int(np.argmax(counts)), np.partition(counts, -2)[-2]
        if counts[top] < max(_TIMES * second, 20):
            continue
        middle, scale = hampel(np.log(counts))
        value = field.tally.texts[top] if field.is_text else float(field.tally.numbers[top])
        # Zero is the commonest amount of most things.
        if np.log(counts[top]) < middle + 5 * scale or value in field.claimed or value == 0:
            continue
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
    """A few other numbers in a flag. Only its name tells a flag from a small count."""
    if not _FLAG_WORDS.intersection(name_words(field.name)) or not field.tally.complete:
        return
    values, counts = field.open_numbers()
    binary = (values == 0) | (values == 1)
    whole = binary.sum() == 2 and (values % 1 == 0).all()
    if whole and 0 < _DROP * counts[~binary].sum() <= counts[binary].min():
        ranges = [(-np.inf, -1.0), (2.0, np.inf)]
        yield field.flag_range("frequency", Severity.WARNING, "neither 0 nor 1 in a flag", ranges)


def _rare(field: Field) -> Iterator[Finding]:
    """Values far rarer than a few categories, with nothing in between as a long tail would have."""
    texts = field.open_texts()
    counts = np.fromiter(texts.values(), int, len(texts))
    drops = counts[:-1][:_CATEGORIES] / counts[1:][:_CATEGORIES]
    if not field.tally.complete or field.type or not len(drops) or drops.max() < _DROP:
        return
    rare = list(texts)[int(np.argmax(drops)) + 1 :]
    if field.rows_of(rare) <= min(0.05 * field.tallied, max(5, field.tallied / 1000) * len(rare)):
        severity = Severity.WARNING if len(rare) >= 8 else Severity.INFO
        message = "rare values in a column of a few common ones"
        yield field.flag_texts("frequency", severity, message, rare)
