"""Missing values in disguise: words such as "unknown", and numbers such as -999."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subtab_cli.arrays import Floats, Ints
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.table.scans.statistics import quantiles
from subtab_cli.table.sql import literal

TURN = 20

_WORDS = (
    r"(?i) *[(<\[]?(n/a|n\.a\.?|#n/a|nan|null|nil|\\n|unknown|unk|undefined|unspecified|missing|"
    r"empty|blank|tbd|no data|not (available|applicable|known|specified|provided|given)|"
    r"\?+|--+|-9{3,}|xxx+)[)>\]]? *"
)
#: These are also real values: Namibia, no garage, a minus. They count where they look foreign.
_DOUBTFUL = ("NA", "-", ".")
_NINES = re.compile(r"-?9{2,}(\.9+)?|-9|-?(8{3,}|7{3,}|9{2,}[78])")
_DAYS = ("0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01")
_LAST_DAYS = ("2099-12-31", "2999-12-31", "9999-01-01", "9999-12-31")
#: A negative code is surely one if it is this many times the size of every true value.
_BEYOND = 5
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
    elif np.median(list(map(len, field.tally.texts[:50]))) > 3:
        found += [text for text in _DOUBTFUL if text in field.texts]
    # Among thousands of titles, one may well be "Unknown".
    if len(field.texts) > max(field.tallied / 4, 50):
        found = [text for text in found if field.texts[text] >= 5 or "/" in text]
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
        if _stands_apart(field, end, int(counts[~rest].sum()), values[rest], counts[rest]):
            found.append((end, end))
    if found:
        finding = field.flag_range("disguised-missing", Severity.WARNING, _MESSAGE, found)
        # A code in much of a column is its convention for a gap, and no slip.
        usual = finding.count > 0.2 * field.summary.valid
        # Nines just above the other values may be a cap on true ones.
        usual |= (
            found == [(spread.high,) * 2] and spread.high < 3 * values[values < spread.high][-1]
        )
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
    """Whether a code such as -999 can be no measure, nor the refund of one."""
    others = values[values != end]
    nines = re.fullmatch("-9{3,}", field.column.spell(end))
    return bool(nines and others.min() >= 0 and _BEYOND * others.max() < -end)


def _stands_apart(field: Field, end: float, count: int, values: Floats, counts: Ints) -> bool:
    """Whether a column's least or greatest value is a usual code, and unlike the other values."""
    text = field.column.spell(end)
    nearest = values[0] if end < values[0] else values[-1]
    gap, (middle,) = abs(end - nearest), quantiles(values, counts, [0.5])
    if field.is_dated:
        return text[:10] in (*_DAYS, *_LAST_DAYS) and gap > max(abs(nearest - middle) / 2, 3e7)
    if end == -1:
        if nearest > 0:
            return len(values) > 2
        return nearest == 0 and len(values) > 10 and count > 2 * counts[0]
    if not _NINES.fullmatch(text) or (end > 0 and (field.is_code or len(values) < 2)):
        return False
    if end < 0 <= nearest:
        return len(values) > 1 or end < -9
    return bool(gap > (1 if count > 1 else 3) * max(abs(nearest - middle), 1))
