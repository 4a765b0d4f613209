"""A column's range, quartiles and mean as text, with enough digits to tell them apart."""

from subtab_cli.quality.charts.codes import holds_codes
from subtab_cli.quality.results import ColumnProfile
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.words import needed_digits, rounded

_NAMES = ("min", "q1", "median", "q3", "max", "mean")
#: The significant digits of a figure: usually, and of one like 2.77B.
_DIGITS, _SHORT_DIGITS = 4, 3
_POWERS = ((1e12, "T"), (1e9, "B"), (1e6, "M"))


def figures_of(own: ColumnProfile) -> dict[str, float]:
    spread = own.summary.spread
    numbers = (spread.low, *spread.quartiles, spread.high, spread.mean) if spread else ()
    return dict(zip(_NAMES, numbers, strict=False))


def figure_texts(own: ColumnProfile, *, short: bool = False) -> dict[str, str]:
    """The figures by name. Codes have only a range. `short` texts are for a line of a terminal."""
    column, figures = own.summary.column, figures_of(own)
    if not figures:
        return {}
    if holds_codes(own):
        ends = own.summary.ends or (int(figures["min"]), int(figures["max"]))
        return dict(zip(("min", "max"), map(str, ends), strict=True))
    if column.kind.temporal:
        return {name: _moment(column, x, short) for name, x in figures.items()}
    digits = needed_digits(figures["min"], figures["max"])
    return {name: _number(x, digits, short) for name, x in figures.items()}


def _number(number: float, digits: int, short: bool) -> str:
    """
    >>> [_number(x, 2, short=True) for x in (2013, 0.123456, 54321.5, 2767891499)]
    ['2013', '0.1235', '54,322', '2.77B']
    """
    for size, letter in _POWERS:
        if short and digits <= _SHORT_DIGITS and size <= abs(number) < 1e15:
            return f"{number / size:.{_SHORT_DIGITS + (abs(number) >= 999 * size)}g}{letter}"
    if digits > _DIGITS and 10**_DIGITS <= abs(number) < 10**digits:
        return f"{number:,.{digits}g}"
    return rounded(number, max(digits, _DIGITS))


def _moment(column: Column, seconds: float, short: bool) -> str:
    spelled = column.spell(seconds // 1)
    only_day = column.kind is Kind.DATE or (short and column.kind is Kind.TIMESTAMP)
    return spelled[:10] if only_day else spelled
