"""Values that far more rows hold than any other, as a default or a stuck sensor leaves."""

from collections.abc import Iterator

import numpy as np

from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.robust import hampel
from subtab_cli.quality.survey import Survey

TURN = 82

_FEWEST_VALUES = 30
_TIMES = 8
_MESSAGE = "one value that is far commoner than any other"


def detect(survey: Survey) -> Iterator[Finding]:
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
