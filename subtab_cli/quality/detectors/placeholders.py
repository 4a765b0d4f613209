"""Disguised missing values: words such as "unknown", and numbers such as -999."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.table.sql import literal

TURN = 20

_WORDS = (
    r"(?i) *[(<\[]?(n/a|n\.a\.?|#n/a|nan|null|nil|\\n|unknown|unk|undefined|unspecified|missing|"
    r"empty|blank|tbd|no data|not (available|applicable|known|specified|provided|given)|"
    r"\?+|--+|-9{3,}|xxx+)[)>\]]? *"
)
#: These can be real values (NA is Namibia), so they count only among longer or typed values.
_DOUBTFUL = ("NA", "-", ".")
_NINES = re.compile(r"-?9{2,}(\.9+)?|-9|-?(8{3,}|7{3,}|9{2,}[78])")
_DAYS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01")
_LAST_DAYS = ("2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31")

# The thresholds below were chosen by experiment.
#: A column's values are longer than codes if the median of its commonest ones passes this length.
_PROBED_VALUES, _LONGEST_CODE = 50, 3
#: A column holds names if it has more values than so many and this share of its rows. There, a
#: placeholder needs so many rows, since "Unknown" may be a real title.
_NAMES, _NAMES_SHARE, _ROWS_AMONG_NAMES = 50, 0.25, 5
#: A sentinel in more than this share of the rows is the column's convention, and no error.
_CONVENTION_SHARE = 0.2
#: Nines under so many times the next value may be a cap on real values.
_CAP_TIMES = 3
#: A negative sentinel is certain if it is so many times the size of every other value.
_CERTAIN_TIMES = 5
#: A sentinel date is about a year from the nearest other one, at least. In seconds.
_DATE_GAP = 3e7
#: With fewer distinct values than this from 0 upwards, -1 may be one more step of a scale.
_SCALE_VALUES = 10
#: A sentinel in a single row must be so many times as far from the rest as a repeated one.
_SINGLE_TIMES = 3

_MESSAGE = "a placeholder that probably stands for no value"


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.text_fields:
        yield from _words(field)
    for field in survey.fields:
        yield from _sentinels(field)


def _words(field: Field) -> Iterator[Finding]:
    found = list(filter(re.compile(_WORDS).fullmatch, field.texts))
    if field.type:
        found += [t for t in _DOUBTFUL if t in field.texts and not field.type.accepts(t)]
    elif np.median(list(map(len, field.tally.texts[:_PROBED_VALUES]))) > _LONGEST_CODE:
        found += [text for text in _DOUBTFUL if text in field.texts]
    if len(field.texts) > max(_NAMES_SHARE * field.tallied, _NAMES):
        found = [text for text in found if field.texts[text] >= _ROWS_AMONG_NAMES or "/" in text]
    if found:
        field.blanks += found
        rule = f"regexp_full_match({field.column.text}, {literal(_WORDS)})"
        yield field.flag_texts(
            "disguised-missing",
            Severity.WARNING,
            _MESSAGE,
            found,
            rule=None if set(found) & set(_DOUBTFUL) else rule,
            repair="NULL",
            suspect=False,
        )


def _sentinels(field: Field) -> Iterator[Finding]:
    values, counts = field.open_numbers()
    spread = field.summary.spread
    if spread is None or len(values) < 2 or spread.low == spread.high:
        return
    found = []
    for end in (spread.low, spread.high):
        rest = values != end
        if _is_sentinel(field, end, int(counts[~rest].sum()), values[rest], counts[rest]):
            found.append((end, end))
    if found:
        finding = field.flag_range("disguised-missing", Severity.WARNING, _MESSAGE, found)
        usual = finding.count > _CONVENTION_SHARE * field.summary.valid
        if found == [(spread.high, spread.high)]:
            usual |= spread.high < _CAP_TIMES * values[values < spread.high][-1]
        yield replace(
            finding,
            examples=tuple(field.column.spell(end) for end, _ in found),
            suspects=() if usual else finding.suspects,
            repairs={field.name: "NULL"},
            graded=tuple(
                Repair(
                    field.name,
                    f"{field.column.number} = {literal(end)}",
                    certain=field.tally.complete and _impossible(field, end, values),
                )
                for end, _ in found
            ),
        )


def _impossible(field: Field, end: float, values: Floats) -> bool:
    """Whether a sentinel such as -999 is too large to be a real value with a minus sign."""
    others = values[values != end]
    nines = re.fullmatch("-9{3,}", field.column.spell(end))
    return bool(nines and others.min() >= 0 and _CERTAIN_TIMES * others.max() < -end)


def _is_sentinel(field: Field, end: float, count: int, values: Floats, counts: Ints) -> bool:
    """Whether a column's least or greatest value is a known sentinel, far from the other values."""
    text = field.column.spell(end)
    nearest = values[0] if end < values[0] else values[-1]
    gap, (middle,) = abs(end - nearest), quantiles(values, counts, [0.5])
    if field.is_dated:
        return text[:10] in (*_DAYS, *_LAST_DAYS) and gap > max(
            abs(nearest - middle) / 2, _DATE_GAP
        )
    if end == -1:
        if nearest > 0:
            return len(values) > 2
        return nearest == 0 and len(values) > _SCALE_VALUES and count > 2 * counts[0]
    if not _NINES.fullmatch(text) or (end > 0 and (field.is_code or len(values) < 2)):
        return False
    if end < 0 <= nearest:
        return len(values) > 1 or end < -9
    return bool(gap > (1 if count > 1 else _SINGLE_TIMES) * max(abs(nearest - middle), 1))
