"""Numbers with unit text attached, such as "12 oz", or a "5%" among bare numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from subtab_cli.columns.name_hints import unit_words
from subtab_cli.columns.name_hints.repairs import names_price, names_ratio
from subtab_cli.quality.fields import Field
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.sql import literal

TURN = 10

_NUMBER = r"[-+]?(?:[0-9][0-9,]*(?:\.[0-9]+)?|\.[0-9]+)"
_SIGNS = frozenset("%$€£¥")
#: Maps each spelling of a unit to the unit's first spelling.
_UNITS = {
    spelling: unit.partition("/")[0]
    for unit in """
    mm cm m/meter/meters/metre/metres km in/inch/inches ft/feet/foot yd mi/mile/miles sqft acres
    mg mcg g/gram/grams kg/kgs lb/lbs/pound/pounds oz/ounce/ounces ton/tons tonnes
    ml cl l/liter/liters/litre/litres gal/gallons cc fl
    ms s/sec/secs/seconds min/mins/minute/minutes h/hr/hrs/hour/hours day/days week/weeks
    month/months yr/yrs/year/years mph kph/kmh kmpl mpg knots rpm hz khz mhz ghz
    kb mb gb tb w kw kwh mah v hp bhp kcal cal psi hpa °/deg/degrees
    usd eur/euros/€ gbp/£ dollars/$ ¥ percent/pct/%
    """.split()  # noqa: SIM905
    for spelling in unit.split("/")
}
#: The units that a price or a rate can have.
_PRICE_UNITS = {"usd", "eur", "gbp", "dollars", "¥", "percent"}
#: A number with a currency sign before it or any words after it.
_QUANTITY = re.compile(rf"([$€£¥] ?)?{_NUMBER} ?([%°$€£¥]|[^\W\d_]+)?(?(2)[^0-9]*)")
#: A number with at most one sign or word. The groups are the prefix, the number and the suffix.
_SIMPLE_QUANTITY = re.compile(rf"(?:([$€£¥]) ?)?({_NUMBER})(?: ?([%°$€£¥]|[A-Za-z]+)\.?)?")
_DECIMAL_COMMA = re.compile(r",(\d\d?|\d{4,})$")
#: Letter case changes what these mean: M is a million, and MB is not Mb.
_CASE_SENSITIVE = frozenset({"m", "mm", "kb", "mb", "gb", "tb", "cal"})

#: To skip ordinary text quickly, this share of a column's commonest values must be quantities.
_PROBED_VALUES, _PROBED_SHARE = 50, 0.6
#: A column with fewer quantities than this share of its rows is free text. Chosen by experiment.
_QUANTITY_SHARE = 0.85
#: With this share of bare numbers, a column mixes two notations. Chosen by experiment.
_BARE_SHARE = 0.02
#: An unknown suffix counts as a unit if bare numbers are this common, the column has at most so
#: many such suffixes, and each is in so many rows and this share of them. Chosen by experiment.
_BARE_SHARE_FOR_UNKNOWN, _MOST_UNKNOWN, _UNKNOWN_ROWS, _UNKNOWN_SHARE = 0.2, 3, 3, 0.01
#: Fewer numbers with a unit than this cannot be compared with the bare ones.
_FEWEST_COMPARED = 5
#: Two sets of numbers within this Kolmogorov-Smirnov distance count as being on one scale.
_SAME_SCALE = 0.2
#: The Kolmogorov-Smirnov test's critical value at the 5% level, to be divided by sqrt(n).
_KS_CRITICAL = 1.36


@dataclass(frozen=True)
class _Removal:
    """The unit can be removed from the texts that match `pattern`."""

    pattern: str
    certain: bool


def detect(survey: Survey) -> Iterator[Finding]:
    for field in survey.fields:
        if field.texts and (field.is_text or field.column.kind.numeric):
            yield from _attached_units(field)


def _unit(text: str) -> str | None:
    """The unit of a quantity, empty if it has none, or None if the text is no quantity."""
    found = _QUANTITY.fullmatch(text)
    return found and (found[2] or found[1] or "").strip().lower()


def _attached_units(field: Field) -> Iterator[Finding]:
    probe = field.tally.texts[:_PROBED_VALUES]
    if sum(_unit(text) is not None for text in probe) < _PROBED_SHARE * len(probe):
        return
    units = {text: _unit(text) for text in field.texts}
    rows: Counter[str | None] = Counter()
    for text, unit in units.items():
        rows[unit] += field.texts[text]
    real = _real_units(rows, field.tallied)
    quantities = rows[""] + sum(rows[unit] for unit in real)
    if not real or quantities < _QUANTITY_SHARE * field.tallied:
        return
    mixed = rows[""] >= _BARE_SHARE * field.tallied
    # The same sign on every number, as in a column of prices, is only how the column is written.
    if not mixed and len(real) == 1 and real <= _SIGNS:
        return
    cell = field.column.text
    spelled = "|".join(map(re.escape, sorted(real)))
    rule = rf"(?i){_NUMBER} ?({spelled})([^\pL0-9][^0-9]*)?|({spelled}) ?{_NUMBER}"
    finding = field.flag_texts(
        "unit-text",
        Severity.ERROR if mixed else Severity.WARNING,
        "numbers with unit text attached" + (", among bare ones" if mixed else ""),
        [text for text, unit in units.items() if unit in real],
        rule=f"regexp_full_match({cell}, {literal(rule)})",
    )
    if removal := _removal(field.name, field.texts):
        # The digits stay as typed, because a comma may be a decimal mark.
        number = f"regexp_extract({cell}, {literal(_NUMBER)})"
        matches = f"regexp_full_match({cell}, {literal(removal.pattern)})"
        finding = replace(
            finding,
            repairs={field.name: f"CASE WHEN {matches} THEN {number} ELSE {cell} END"},
            graded=(Repair(field.name, matches, number, removal.certain),),
        )
    yield finding
    # Claim the bare numbers too, so that no later detector flags them for being in the minority.
    field.claimed.update(text for text, unit in units.items() if unit == "")


def _real_units(rows: Counter[str | None], total: int) -> set[str]:
    """The suffixes that are units, rather than the letters of a code or the nouns of a count."""
    seen = {unit for unit in rows if unit}
    known = seen & _UNITS.keys()
    # Beside several unknown letters, as in 12a, 12b and 12g, a "g" is part of a code too.
    if len({unit for unit in seen if len(unit) == 1} - known) > 1:
        known = {unit for unit in known if len(unit) > 1 or not unit.isalpha()}
    fewest = max(_UNKNOWN_ROWS, _UNKNOWN_SHARE * total)
    words = {unit for unit in seen if len(unit) > 2 and rows[unit] >= fewest}
    mostly_numbers = rows[""] >= _BARE_SHARE_FOR_UNKNOWN * total
    return known | words if mostly_numbers and len(words) <= _MOST_UNKNOWN else known


def _removal(name: str, texts: Mapping[str, int]) -> _Removal | None:
    """How to remove the unit from a column that has only one, given the count of each text.

    That is certain only if the column's name states the unit. Bare numbers on the same scale make
    it a suggestion, since 15% and an amount of 15 are alike in size but not in meaning.
    """
    parts = {text: m.groups("") for text in texts if (m := _SIMPLE_QUANTITY.fullmatch(text))}
    spellings = {sign + suffix for sign, _, suffix in parts.values()}
    spellings = {each for each in spellings if each.lower() in _UNITS}
    units = {_UNITS[each.lower()] for each in spellings}
    cased = {each for each in spellings if each.lower() in _CASE_SENSITIVE}
    if len(units) != 1 or len(cased) > 1 or cased & {"M", "MM"}:
        return None
    spelled = "|".join(map(re.escape, sorted(spellings)))
    pattern = rf"{_NUMBER} ?({spelled})\.?|({spelled}) ?{_NUMBER}"
    comma = any(_DECIMAL_COMMA.search(number) for _, number, _ in parts.values())

    def numbers(suffixes: set[str]) -> dict[str, float]:
        own = {t: n for t, (sign, n, suffix) in parts.items() if sign + suffix in suffixes}
        return {text: _value(number, comma) for text, number in own.items()}

    tagged, bare = numbers(spellings), numbers({""})
    if named := {_UNITS[word] for word in unit_words(name) if word in _UNITS}:
        per_unit = names_ratio(name) or (names_price(name) and not named <= _PRICE_UNITS)
        # Beside 45%, a bare 0.45 may be the same share, written as a fraction.
        fractions = units == {"percent"} and bare and max(map(abs, bare.values())) <= 1
        certain = not per_unit and not fractions and (not bare or _overlap(tagged, bare))
        return _Removal(pattern, certain) if named == units else None
    return _Removal(pattern, False) if not bare or _same_scale(tagged, bare, texts) else None


def _overlap(a: Mapping[str, float], b: Mapping[str, float]) -> bool:
    """Whether two ranges overlap. Those of "3 years" and of 2019 in a column `year` do not."""
    return min(a.values()) <= max(b.values()) and min(b.values()) <= max(a.values())


def _value(number: str, decimal_comma: bool) -> float:
    """
    >>> _value("11,2", True), _value("1,200.5", False)
    (11.2, 1200.5)
    """
    decimal = decimal_comma and number.count(",") == 1 and "." not in number
    return float(number.replace(",", "." if decimal else ""))


def _same_scale(a: Mapping[str, float], b: Mapping[str, float], counts: Mapping[str, int]) -> bool:
    """Whether a Kolmogorov-Smirnov test finds the numbers of two sets of texts alike."""
    ours, theirs = (np.array([counts[text] for text in own]) for own in (a, b))
    _, at = np.unique([*a.values(), *b.values()], return_inverse=True)
    shares = np.append(ours / ours.sum(), -theirs / theirs.sum())
    distance, rows = np.abs(np.bincount(at, shares).cumsum()).max(), ours.sum()
    return bool(
        rows >= _FEWEST_COMPARED and distance <= max(_SAME_SCALE, _KS_CRITICAL / np.sqrt(rows))
    )
