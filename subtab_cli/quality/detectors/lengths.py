"""Texts that are far longer or shorter than the others of their column."""

import math
from collections.abc import Iterator

import numpy as np

from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.stats.robust import hampel

TURN = 80


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        texts = field.open_texts()
        if len(texts) < 20:
            continue
        lengths = np.fromiter(map(len, texts), int, len(texts))
        middle, scale = hampel(np.log(lengths))
        reach = max(5 * scale, math.log(3))
        least, most = math.ceil(math.exp(middle - reach)), math.floor(math.exp(middle + reach))
        odd = [text for text in texts if not least <= len(text) <= most]
        if odd and field.rows_of(odd) <= 0.02 * field.tallied:
            yield field.flag_texts(
                "length",
                Severity.INFO,
                f"far longer or shorter than the usual {math.exp(middle):.0f} characters",
                odd,
                rule=f"length({field.column.value}) NOT BETWEEN {least} AND {most}",
            )
