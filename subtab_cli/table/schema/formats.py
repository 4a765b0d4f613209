"""The text formats of numbers, booleans, dates and times, each with the SQL that parses it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from subtab_cli.table.sql import literal, literals

#: Spellings of a missing value. They count only in a column of numbers or dates.
MISSING_WORDS = (
    *("", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat"),
    *("null", "(null)", "none", "nil", "\\n"),
)

#: How to read an ambiguous cell: whether the decimal mark is a point or a comma (1.250), or
#: whether the day or the month comes first (01/02/2024).
Style = Literal["point", "comma", "day", "month"]


@dataclass(frozen=True)
class Format:
    """Text that matches the regex `pattern` is a value of `type`.

    `parse` is the SQL that gives the value, with `{}` in the place of the text.
    """

    name: str
    type: str
    pattern: str
    parse: str
    style: Style | None = None
    #: Whether the format is so common that reading it needs no note.
    usual: bool = False
    #: Whether parsing loses nothing. If it may, the column is stored as text.
    exact: bool = True
    #: Whether the format includes the text that DuckDB writes, which a plain cast reads.
    canonical: bool = False
    #: Whether it is tried only on a column that none of the `FORMATS` fits whole.
    special: bool = False
    currency: str | None = None

    def value(self, text: str) -> str:
        """SQL for the value of `text`, or NULL if it is not in this format."""
        # A cast alone would accept too much: it rounds 2.7 to 3 and drops time-zone offsets.
        fits = f"regexp_full_match({text}, {literal(self._padded)})"
        return f"CASE WHEN {fits} THEN {self.parse.replace('{}', text)} END"

    def missing(self, text: str) -> str:
        """SQL for whether `text` is a missing value in a column of this format."""
        return spells_nothing(text)

    def resembles(self, text: str) -> bool:
        """Whether text matches the pattern. It may still be invalid, as 31/31/2024 is."""
        return re.fullmatch(self._padded, text, re.ASCII) is not None

    @property
    def _padded(self) -> str:
        return f"[ \t]*(?:{self.pattern})[ \t]*"


def spells_nothing(text: str) -> str:
    """SQL for whether `text` is NULL, blank or one of the usual words for a missing value."""
    return f"({text} IS NULL OR lower(trim({text}, ' \t\r\n')) IN ({literals(MISSING_WORDS)}))"


def _cast(type_: str, text: str = "{}") -> str:
    return f"try_cast({text} AS {type_})"


def _usual(name: str, type_: str, pattern: str, text: str = "{}") -> Format:
    return Format(name, type_, pattern, _cast(type_, text), usual=True, canonical=True)


def _digits(text: str) -> str:
    return f"trim(regexp_replace({text}, '[eE].*|[^0-9]', '', 'g'), '0')"


def exact_double(text: str) -> str:
    """SQL for `text` as a double, or NULL if the double would not print with the same digits."""
    value, digits = _cast("DOUBLE", text), _digits(text)
    # A double keeps any 15 decimal digits, except near the ends of its range.
    short = f"strlen({text}) <= 15 AND abs({value}) BETWEEN 1e-300 AND 1e300"
    shortest = f"{value}::VARCHAR"
    as_long = f"printf('%.' || least(greatest(strlen({digits}) - 1, 0), 99) || 'e', {value})"
    tests = (
        short,
        f"{shortest} = {text}",
        f"{digits} = {_digits(shortest)}",
        f"{digits} = {_digits(as_long)}",
    )
    return f"CASE {' '.join(f'WHEN {test} THEN {value}' for test in tests)} END"


_WHOLE = r"(?:0|[1-9]\d*)"
# Over 15 digits with no separator are taken for an identifier, and so is 12E3.
SHORT_WHOLE = r"(?:0|[1-9]\d{0,14})"
_NUMBER = (
    rf"-?{SHORT_WHOLE}|[-+]?{_WHOLE}?\.\d+(?:[eE][-+]?\d+)?"
    rf"|[-+]?{_WHOLE}(?:e[-+]?|E[-+])\d+|[-+]?(?i:inf|infinity)"
)
_GAP = "['’\u00a0\u202f\u2009]"
# Only two groups may be separated by a plain space, since more may be a telephone number.
_SPACED = rf"[1-9]\d{{0,2}}(?:(?:{_GAP}\d{{3}})+| \d{{3}})"


#: The decimal mark and the thousands separator of each style.
MARKS: dict[Style, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def grouped_digits(style: Style) -> tuple[str, str]:
    """The patterns of a whole number and of one with decimals, without a sign."""
    mark, group = MARKS[style]
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+"
    if group == ",":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # lakhs and crores
    whole = f"(?:{SHORT_WHOLE}|{grouped}|{_SPACED})"
    fraction = rf"(?:{whole}|[1-9]\d{{0,2}}(?: \d{{3}})+)[{mark}]\d+"
    return whole, fraction


def _grouped_numbers(style: Style) -> tuple[Format, Format]:
    """The integer and the decimal format of a style.

    Both accept the accounting forms of negative numbers, 5.00- and (5.00).
    """
    (mark, group), (whole, fraction) = MARKS[style], grouped_digits(style)
    scientific = rf"\d(?:[{mark}]\d+)?[eE][-+]\d+"
    negatable = f"(?:{whole}|{fraction})"
    sign = "if(regexp_matches({}, '^[ \t]*[-−(]|-[ \t]*$'), '-', '')"
    bare = f"regexp_replace({{}}, '([eE][-+])|[^0-9{mark}]', '\\1', 'g')"
    text = f"({sign} || replace({bare}, ',', '.'))"
    integer = rf"[-−]?{whole}|\({whole}\)|{whole}-"
    number = rf"[-−]?(?:{whole}|{scientific})|[-−+]?{fraction}|\({negatable}\)|{negatable}-"
    name = f"numbers like 1{group}234"
    return (
        Format(name, "BIGINT", integer, _cast("BIGINT", text), style),
        Format(f"{name}{mark}5", "DOUBLE", number, exact_double(text), style),
    )


_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?"
_FULL_CLOCK = r"\d\d:\d\d:\d\d(?:\.\d{1,6}0*)?"
_ANY_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?|\d\d?:\d\d(?::\d\d)? ?(?i:[ap]m)"
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p", "%I:%M:%S%p")
_ZONE = r" ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"
MONTH = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_NTH = r"\d\d?(?:st|nd|rd|th|\.)?"
WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_THREE_NUMBERS = r"^\s*(\d+)\D(\d+)\D(\d+)"


_YEAR_LAST = r"\d\d?(?:/\d\d?/|-\d\d?-|\.\d\d?\.)[12]\d{3}"


@dataclass(frozen=True)
class DateLayout:
    """One way to write a date.

    `parts` is a regex with a group for each part of the date, and `order` is the replacement that
    puts them in the order year, month, day.
    """

    example: str
    pattern: str
    parts: str
    order: str
    style: Style | None = None

    @property
    def codes(self) -> str:
        """The `strptime` layout of the parts, once they are in order."""
        return "%Y-%m-%d" if self.parts == _THREE_NUMBERS else "%Y-%b-%d"


MONTH_FIRST = DateLayout(
    "Jan 31, 2024",
    rf"{WEEKDAY}{MONTH}(?:-| +){_NTH},?[- ]\d{{4}}",
    r"^\s*(?:[a-z]+,? )?([a-z]{3})[a-z.]*[- ]+(\d+)\D+(\d{4})",
    r"\3-\1-\2",
)
YEAR_FIRST = DateLayout(
    "2024/01/31", r"[12]\d{3}(?:/\d\d?/|-\d\d?-|\.\d\d\.)\d\d?", _THREE_NUMBERS, r"\1-\2-\3"
)
DATE_LAYOUTS = (
    YEAR_FIRST,
    DateLayout("31/01/2024", _YEAR_LAST, _THREE_NUMBERS, r"\3-\2-\1", "day"),
    DateLayout("01/31/2024", _YEAR_LAST, _THREE_NUMBERS, r"\3-\1-\2", "month"),
    DateLayout(
        "31 Jan 2024",
        rf"{WEEKDAY} ?{_NTH}[-/ ]?{MONTH},?[-/ ]?\d{{4}}",
        r"^\D*(\d+)(?:st|nd|rd|th)?\W*([a-z]{3})\D*(\d{4})",
        r"\3-\2-\1",
    ),
    MONTH_FIRST,
)


def _dates(layout: DateLayout) -> tuple[Format, Format]:
    """A date format, and the same with a time."""
    day, pattern, style = layout.codes, layout.pattern, layout.style
    text = f"regexp_replace({{}}, '{layout.parts}[,T]?\\s*', '{layout.order} ', 'i')"
    layouts = literals([day, *(f"{day} {clock}" for clock in _CLOCKS)])
    name, timed = f"dates like {layout.example}", f"{pattern}(?:(?:,? +|T)(?:{_ANY_CLOCK}))?"
    return (
        Format(name, "DATE", pattern, f"try_strptime({text}, '{day}')::DATE", style),
        Format(f"{name} 14:30", "TIMESTAMP", timed, f"try_strptime({text}, [{layouts}])", style),
    )


PLAIN_NUMBER = Format(
    "numbers", "DOUBLE", _NUMBER, exact_double("{}"), "point", usual=True, canonical=True
)

_TIME = _usual("ISO times", "TIME", r"(?:[01]?\d|2[0-3]):\d\d(?::\d\d(?:\.\d{1,6}0*)?)?")

#: The formats that type inference tries, with the narrowest type first.
FORMATS = (
    _usual("true or false", "BOOLEAN", "(?i:true|false)", "trim({}, ' \t')"),
    _usual("integers", "BIGINT", f"-?{_WHOLE}"),
    Format(
        "numbers like 1 234",
        "BIGINT",
        f"[-−]?(?:{_WHOLE}|{_SPACED})",
        _cast("BIGINT", "regexp_replace(replace({}, '−', '-'), '[^-0-9]', '', 'g')"),
    ),
    PLAIN_NUMBER,
    *_grouped_numbers("point"),
    *_grouped_numbers("comma"),
    _usual("ISO dates", "DATE", _DAY),
    _TIME,
    _usual("ISO timestamps", "TIMESTAMP", f"{_DAY}(?:[T ]{_CLOCK})?"),
    _usual("ISO timestamps", "TIMESTAMP_NS", rf"{_DAY}[T ]\d\d:\d\d:\d\d(?:\.\d{{1,9}})?"),
    _usual(
        "ISO timestamps with a zone",
        "TIMESTAMP WITH TIME ZONE",
        rf"{_DAY}[T ](?:{_FULL_CLOCK}|\d\d:\d\d){_ZONE}",
        "replace(replace({}, ' +', '+'), ' -', '-')",
    ),
    Format(
        "times like 2:30 PM",
        "TIME",
        r"\d\d?:\d\d(?::\d\d)? ?(?i:[ap]m)",
        f"try_strptime({{}}, [{literals(_CLOCKS)}])::TIME",
    ),
    *(format_ for layout in DATE_LAYOUTS for format_ in _dates(layout)),
    # These are not exact: a plus sign may be part of a code such as +44, and digits may be lost.
    replace(_usual("integers", "BIGINT", rf"-?{_WHOLE}|\+(?:0|[1-9]\d{{0,5}})"), exact=False),
    replace(PLAIN_NUMBER, parse=_cast("DOUBLE"), exact=False),
)

#: Those for a table that a program drew. It pads the hour of a clock, so 0:07 is a span of time,
#: such as the seven seconds that `ps` means by it.
DRAWN_FORMATS = tuple(
    replace(own, pattern=own.pattern.replace("[01]?", "[01]")) if own is _TIME else own
    for own in FORMATS
)

#: More formats for a column whose type the user gave. They may drop leading zeros or round.
FORCED = (
    _usual("true or false", "BOOLEAN", "(?i:true|false|t|f|yes|no|y|n|0|1)", "trim({}, ' \t')"),
    _usual("integers", "BIGINT", r"[-+]?\d+(?:\.0*)?"),
    _usual("integers", "HUGEINT", r"[-+]?\d+"),
    replace(
        _usual("numbers", "DOUBLE", r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:inf))"),
        style="point",
    ),
    Format("dates like 20240131", "DATE", r"\d{8}", "try_strptime({}, '%Y%m%d')::DATE"),
)

#: A cheap test that every cell in any format passes. Only money may not.
MAY_FIT = (
    r"(?i)^[ \t]*(?:[-–—+−(.0-9[]|true|false|inf|mon|tue|wed|thu|fri|sat|sun"
    "|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
)

#: (1) and 1- are negative among other numbers, but are labels in a column of nothing else.
MARK = re.compile(r"\s*(?:\(\d+\)|\d+-)\s*")

#: Reading such a measure as a number would lose its unit.
MEASURE = re.compile(r"-?[\d.,]+\s?(?:%|[kcm]?m|[km]?g|m?l|lbs?|oz|°[CF])")

#: A date with a two-digit year, whose century and order of parts are unknown.
SHORT_YEAR = re.compile(
    rf"(?:\d\d?/\d\d?/|\d\d-\d\d-|\d\d\.\d\d\.|\d\d?[- ]{MONTH}[- ])\d\d(?: {_CLOCK}.*)?"
)


def date_format(layout: str) -> Format:
    """The format for a `strptime` layout such as %d/%m/%y."""
    codes = set(re.findall("%-?(.)", layout))
    parse = f"try_strptime({{}}, {literal(layout)})"
    if codes & set("zZ"):
        type_ = "TIMESTAMP WITH TIME ZONE"
    elif not codes & set("HIMSTXc"):
        type_ = "DATE"
    elif not codes & set("YyGxcdjmbB"):
        type_ = "TIME"
    else:
        type_ = "TIMESTAMP_NS" if "n" in codes else "TIMESTAMP"
    # Without separators, a layout such as %Y%m%d would also read 2024 or 123.
    widths = {"Y": 4, "j": 3}
    bare = re.fullmatch("(%[YymdjHMS])+", layout)
    length = sum(widths.get(code, 2) for code in layout[1::2])
    pattern = rf"\d{{{length}}}" if bare else r".*\d.*"
    return Format(f"dates like {layout}", type_, pattern, f"{parse}::{type_}", usual=True)
