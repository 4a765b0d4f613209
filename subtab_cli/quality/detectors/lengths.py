"""Texts that are far longer or shorter than the others of their column."""

import math
from collections.abc import Iterator

import numpy as np

from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.stats.robust import hampel

TURN = 80

# The thresholds below were chosen by experiment.
#: Fewer distinct texts than this have no usual length.
_FEWEST_VALUES = 20
#: An outlier's log length is so many robust deviations from the median, and its length differs
#: from the median by this factor at least.
_DEVIATIONS, _FACTOR = 5, 3
#: If more than this share of the rows are outliers, the lengths simply vary.
_OUTLIER_SHARE = 0.02


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        texts = field.open_texts()
        if len(texts) < _FEWEST_VALUES:
            continue
        lengths = np.fromiter(map(len, texts), int, len(texts))
        middle, scale = hampel(np.log(lengths))
        reach = max(_DEVIATIONS * scale, math.log(_FACTOR))
        least, most = math.ceil(math.exp(middle - reach)), math.floor(math.exp(middle + reach))
        odd = [text for text in texts if not least <= len(text) <= most]
        if odd and field.rows_of(odd) <= _OUTLIER_SHARE * field.tallied:
            yield field.flag_texts(
                "length",
                Severity.INFO,
                f"far longer or shorter than the usual {math.exp(middle):.0f} characters",
                odd,
                rule=f"length({field.column.value}) NOT BETWEEN {least} AND {most}",
            )
