"""Numbers with unit text attached, such as "12 oz" or a "5%" among bare numbers."""

import re
from collections import Counter
from collections.abc import Iterator

from subtab_cli.quality.results import Finding, Severity
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.table.sql import literal

TURN = 10

_NUMBER = r"[-+]?(?:[0-9][0-9,]*(?:\.[0-9]+)?|\.[0-9]+)"
_QUANTITY = re.compile(rf"([$€£¥] ?)?{_NUMBER} ?([%°$€£¥]|[^\W\d_]+)?(?(2)[^0-9]*)")
_SIGNS = frozenset("%$€£¥")
_MEASURES = frozenset(
    """
    mm cm m km in inch inches ft feet foot yd mi mile miles meter meters metre metres sqft acres
    mg mcg g gram grams kg kgs lb lbs pound pounds oz ounce ounces ton tons tonnes
    ml cl l liter liters litre litres gal gallons cc fl
    ms s sec secs seconds min mins minute minutes h hr hrs hour hours day days week weeks
    month months yr yrs year years mph kph kmh kmpl mpg knots rpm hz khz mhz ghz
    kb mb gb tb w kw kwh mah v hp bhp kcal cal psi hpa ° deg degrees
    usd eur gbp dollars euros percent pct
    """.split()  # noqa: SIM905
)


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.fields:
        if field.texts and (field.is_text or field.column.kind.numeric):
            yield from _attached(field)


def _unit(text: str) -> str | None:
    """The unit of a quantity, empty if it has none, or None if the text is no quantity."""
    found = _QUANTITY.fullmatch(text)
    return found and (found[2] or found[1] or "").strip().lower()


def _attached(field: Field) -> Iterator[Finding]:
    probe = field.tally.texts[:50]
    if sum(_unit(text) is not None for text in probe) < 0.6 * len(probe):
        return
    units = {text: _unit(text) for text in field.texts}
    rows: Counter[str | None] = Counter()
    for text, unit in units.items():
        rows[unit] += field.texts[text]
    real = _real_units(rows, field.tallied)
    quantities = rows[""] + sum(rows[unit] for unit in real)
    if not real or quantities < 0.85 * field.tallied:
        return
    mixed = rows[""] >= 0.02 * field.tallied
    # One sign on every number is the column's notation, and reading it loses nothing.
    if not mixed and len(real) == 1 and real <= _SIGNS:
        return
    cell = field.column.text
    digits = f"replace(regexp_extract({cell}, {literal(_NUMBER)}), ',', '')"
    spelled = "|".join(map(re.escape, sorted(real)))
    rule = rf"(?i){_NUMBER} ?({spelled})([^\pL0-9][^0-9]*)?|({spelled}) ?{_NUMBER}"
    yield field.flag_texts(
        "unit-text",
        Severity.ERROR if mixed else Severity.WARNING,
        "numbers with unit text attached" + (", among bare ones" if mixed else ""),
        [text for text, unit in units.items() if unit in real],
        rule=f"regexp_full_match({cell}, {literal(rule)})",
        # Dropping different units would make their numbers look comparable.
        repair=digits if len({unit[0] for unit in real}) == 1 else None,
    )
    # The bare numbers are right, even where they are too few to set the column's format.
    field.claimed.update(text for text, unit in units.items() if unit == "")


def _real_units(rows: Counter[str | None], total: int) -> set[str]:
    """The suffixes that are units, rather than the letters of a code or the nouns of a count."""
    seen = {unit for unit in rows if unit}
    known = seen & (_MEASURES | _SIGNS)
    if len({unit for unit in seen if len(unit) == 1} - known) > 1:
        known = {unit for unit in known if len(unit) > 1 or not unit.isalpha()}
    words = {unit for unit in seen if len(unit) > 2 and rows[unit] >= max(3, 0.01 * total)}
    return known | words if rows[""] >= 0.2 * total and len(words) <= 3 else known
