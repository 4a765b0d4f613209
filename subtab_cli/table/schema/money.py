"""The formats of amounts of money, and of numbers as accountants write them.

A format holds one currency, so amounts in different currencies never become one column of numbers.
"""

import re
from functools import cache

from subtab_cli.table.schema.formats import (
    MARKS,
    SHORT_WHOLE,
    Format,
    Style,
    exact_double,
    grouped_digits,
)
from subtab_cli.table.sql import literal

CURRENCY_SIGNS = "$€£¥￥₹₩₽₺₪₫₴₦₱฿"
#: Codes that are also common words or abbreviations, such as ALL, PHP and RON, are left out.
_CODES = (
    "USD|EUR|GBP|CHF|JPY|CAD|AUD|NZD|CNY|RMB|HKD|SGD|TWD|KRW|INR|IDR|MYR|THB|VND|SEK|NOK|DKK|ISK"
    "|PLN|CZK|HUF|BGN|RUB|UAH|TRY|ILS|AED|SAR|EGP|ZAR|NGN|KES|BRL|MXN|ARS|CLP"
)
#: A currency's sign, code or usual abbreviation.
CURRENCY = (
    rf"(?:[A-Z]{{1,3}}\$|[{CURRENCY_SIGNS}]|{_CODES}|kr\.?|Rs\.?|Fr\.|Rp|zł|Kč|lei|руб\.?|円|元|원)"
)
#: Amounts in these currencies are written with a decimal point, so $1,250 is not ambiguous.
POINT_CURRENCIES = {"$", "£", "¥", "￥", "円", "₹", "USD", "GBP", "JPY", "INR", "US$"}

_GAP = "[ \u00a0\u202f]"
_FILLER = "[-−–—+()0-9.,'’ \t\u00a0\u202f\u2009]"
#: A number with any currency or with none.
ANY_AMOUNT = f"{_FILLER}*(?:{CURRENCY}{_FILLER}*)?[0-9]{_FILLER}*(?:{CURRENCY}{_FILLER}*)?"
_AROUND = f"(?:{_GAP}|{CURRENCY})*"
_BRACKETED = rf"{_AROUND}\({_AROUND}\d[\d.,' ]*{_AROUND}\){_AROUND}"
DASH = "[-–—]"
#: A cell that only an accounting format writes, and so shows that a dash in its column is zero:
#: a negative amount in brackets, or a dash with the padding that Excel gives it.
ACCOUNTING = rf"{_BRACKETED}| +{DASH} +"


def currency_of(cell: str) -> str | None:
    """
    >>> currency_of("-R$ 1.200,50"), currency_of("12 kr."), currency_of("12"), currency_of("US")
    ('R$', 'kr.', None, None)
    """
    found = re.search(CURRENCY, cell)
    return found[0] if found and re.fullmatch(ANY_AMOUNT, cell) else None


@cache
def amount_formats(currency: str | None, *, dash: bool = False, bare: bool = False) -> list[Format]:
    """The formats of amounts in a currency, narrowest first.

    With `dash`, a dash alone is zero. With `bare`, or with no currency, a number needs none.
    """
    layouts: list[tuple[Style | None, str, str, str]] = [(None, SHORT_WHOLE, "", "1234")]
    for style, (mark, group) in MARKS.items():
        whole, fraction = grouped_digits(style)
        whole = rf"(?:{whole}|[1-9]\d{{0,2}}(?: \d{{3}})+)"
        layouts.append((style, whole, "", f"1{group}234"))
        # A price without cents may be written with a dash in their place, as in 12,-.
        number = rf"(?:{whole}|{fraction}|[{mark}]\d+|{whole}[{mark}]{DASH}{{1,2}})"
        layouts.append((style, number, rf"{whole}[{mark}]\d\d", f"1{group}234{mark}50"))
    formats = []
    for own, number, cents, example in layouts:
        type_, mark = "DOUBLE" if cents else "BIGINT", MARKS[own or "point"][0]
        forms = [DASH] * dash + [_signed(number)] * (bare or not currency)
        if currency:
            forms += [
                *_with_currency(number, cents, currency),
                f"0(?:[{mark}]00)?" if cents else "0",
            ]
        cell = f"replace({{}}, {literal(currency)}, '')" if currency else "{}"
        digits = f"replace(regexp_replace({cell}, '[^0-9{mark}]', '', 'g'), ',', '.')"
        # Zero gets no sign. The 0 in front gives a digit to a dash that stands for it.
        sign = "if(regexp_matches({}, '[-−(].*[1-9]|[1-9](.*[^-.,])?-'), '-0', '0')"
        text = f"({sign} || {digits})"
        parse = exact_double(text) if type_ == "DOUBLE" else f"try_cast({text} AS BIGINT)"
        name = f"amounts in {currency} like {example}" if currency else f"numbers like {example}"
        name += ", with a dash for zero" * dash
        formats.append(
            Format(name, type_, "|".join(forms), parse, own, currency=currency, special=True)
        )
    return formats


def _signed(amount: str) -> str:
    return rf"(?:(?:[-−+]{_GAP}?)?{amount}|\({_GAP}?{amount}{_GAP}?\)|{amount}{_GAP}?-)"


def _with_currency(number: str, cents: str, currency: str) -> list[str]:
    """The patterns of a number with a currency on either side, inside or outside its sign."""
    own, gap = re.escape(currency), f"{_GAP}*"
    # Letters that touch a whole number, as in CAD1234 or CAD-1234, make a code.
    is_word = currency.isascii() and currency.isalpha()
    before = f"{own}{_GAP}+" if is_word else own + gap
    forms = [
        _signed(f"(?:{before}{number}|{number}{gap}{own})"),
        f"{before}(?:{_signed(number)}|{DASH})",
        f"(?:{_signed(number)}|{DASH}){gap}{own}",
    ]
    if is_word and cents:
        forms += [_signed(own + cents), own + _signed(cents)]
    return forms
