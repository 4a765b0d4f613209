"""Numbers written with a unit, and when the unit can go without changing a quantity."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from subtab_cli.columns.roles import name_words

NUMBER = r"[-+]?(?:[0-9][0-9,]*(?:\.[0-9]+)?|\.[0-9]+)"
SIGNS = frozenset("%$€£¥")
#: Each spelling of a unit, and the first spelling of that unit.
MEASURES = {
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

_SIMPLE = re.compile(rf"(?:([$€£¥]) ?)?({NUMBER})(?: ?([%°$€£¥]|[A-Za-z]+)\.?)?")
_DECIMAL_COMMA = re.compile(r",(\d\d?|\d{4,})$")
#: In capitals these may be other units: millions, bytes for bits, megagrams, large calories.
_CASED = frozenset({"m", "mm", "kb", "mb", "gb", "tb", "cal"})
#: In a column's name these are more often a word or a variable than a unit.
_NO_UNIT_IN_NAMES = frozenset({"in", "min", "s", "v", "w", "h", "l"})
#: So many numbers with a unit can show that they are like the bare ones, and so many can prove it.
_SUGGESTIVE, _CONCLUSIVE = 5, 20
#: The greatest Kolmogorov-Smirnov distance between two sets of numbers on one scale.
_ALIKE = 0.2


@dataclass(frozen=True)
class Removal:
    """The unit can go from the texts that match `pattern`."""

    pattern: str
    certain: bool


def unit_removal(name: str, texts: Mapping[str, int]) -> Removal | None:
    """How a column, given the count of each text, can lose its unit, if it has only one.

    That is certain if its name states the unit, or if its bare numbers are on the same scale.
    """
    parts = {text: found.groups("") for text in texts if (found := _SIMPLE.fullmatch(text))}
    spellings = {sign + suffix for sign, _, suffix in parts.values()} - {""}
    spellings = {each for each in spellings if each.lower() in MEASURES}
    units = {MEASURES[each.lower()] for each in spellings}
    cased = {each for each in spellings if each.lower() in _CASED}
    if len(units) != 1 or len(cased) > 1 or cased & {"M", "MM"}:
        return None
    spelled = "|".join(map(re.escape, sorted(spellings)))
    pattern = rf"{NUMBER} ?({spelled})\.?|({spelled}) ?{NUMBER}"
    comma = any(_DECIMAL_COMMA.search(number) for _, number, _ in parts.values())

    def numbers(suffixes: set[str]) -> dict[str, float]:
        own = {t: n for t, (sign, n, suffix) in parts.items() if sign + suffix in suffixes}
        return {text: _value(number, comma) for text, number in own.items()}

    tagged, bare = numbers(spellings), numbers({""})
    named = {MEASURES.get(word) for word in name_words(name) if word not in _NO_UNIT_IN_NAMES}
    if named := named - {None}:
        return Removal(pattern, True) if named == units else None
    if not bare:
        return Removal(pattern, False)
    rows, distance = sum(texts[text] for text in tagged), _distance(tagged, bare, texts)
    # At the 5% level, the test tells the two sets apart beyond this distance.
    if rows < _SUGGESTIVE or distance > max(_ALIKE, 1.36 / rows**0.5):
        return None
    return Removal(pattern, rows >= _CONCLUSIVE and distance <= _ALIKE)


def _value(number: str, decimal_comma: bool) -> float:
    """
    >>> _value("11,2", True), _value("1,200.5", False)
    (11.2, 1200.5)
    """
    decimal = decimal_comma and number.count(",") == 1 and "." not in number
    return float(number.replace(",", "." if decimal else ""))


def _distance(a: Mapping[str, float], b: Mapping[str, float], counts: Mapping[str, int]) -> float:
    """The Kolmogorov-Smirnov distance between the numbers of two sets of texts."""
    ours, theirs = (np.array([counts[text] for text in own]) for own in (a, b))
    _, at = np.unique([*a.values(), *b.values()], return_inverse=True)
    shares = np.append(ours / ours.sum(), -theirs / theirs.sum())
    return float(np.abs(np.bincount(at, shares).cumsum()).max())
