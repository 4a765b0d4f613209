"""Numbers with unit text attached, such as "12 oz" or a "5%" among bare numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from subtab_cli.quality.quantities import MEASURES, NUMBER, SIGNS, unit_removal
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.quality.survey import Field, Survey
from subtab_cli.table.sql import literal

TURN = 10

_QUANTITY = re.compile(rf"([$€£¥] ?)?{NUMBER} ?([%°$€£¥]|[^\W\d_]+)?(?(2)[^0-9]*)")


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
    if not mixed and len(real) == 1 and real <= SIGNS:
        return
    cell = field.column.text
    spelled = "|".join(map(re.escape, sorted(real)))
    rule = rf"(?i){NUMBER} ?({spelled})([^\pL0-9][^0-9]*)?|({spelled}) ?{NUMBER}"
    finding = field.flag_texts(
        "unit-text",
        Severity.ERROR if mixed else Severity.WARNING,
        "numbers with unit text attached" + (", among bare ones" if mixed else ""),
        [text for text, unit in units.items() if unit in real],
        rule=f"regexp_full_match({cell}, {literal(rule)})",
    )
    if removal := unit_removal(field.name, field.texts):
        # The digits stay as typed, because a comma may be a decimal mark.
        number = f"regexp_extract({cell}, {literal(NUMBER)})"
        fits = f"regexp_full_match({cell}, {literal(removal.pattern)})"
        finding = replace(
            finding,
            repairs={field.name: f"CASE WHEN {fits} THEN {number} ELSE {cell} END"},
            graded=(Repair(field.name, fits, number, removal.certain),),
        )
    yield finding
    # The bare numbers are right, even where they are too few to set the column's format.
    field.claimed.update(text for text, unit in units.items() if unit == "")


def _real_units(rows: Counter[str | None], total: int) -> set[str]:
    """The suffixes that are units, rather than the letters of a code or the nouns of a count."""
    seen = {unit for unit in rows if unit}
    known = seen & MEASURES.keys()
    if len({unit for unit in seen if len(unit) == 1} - known) > 1:
        known = {unit for unit in known if len(unit) > 1 or not unit.isalpha()}
    words = {unit for unit in seen if len(unit) > 2 and rows[unit] >= max(3, 0.01 * total)}
    return known | words if rows[""] >= 0.2 * total and len(words) <= 3 else known
