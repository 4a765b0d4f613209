"""The formats of times in logs, HTTP and mail: a date in any layout, a clock and perhaps a zone.

The three parts are found separately, so they combine freely. That is slower than the formats in
`formats.py`, and so these are tried only where those fail.
"""

import re
from functools import cache

from subtab_cli.table.schema.formats import (
    DATE_LAYOUTS,
    MONTH,
    MONTH_FIRST,
    WEEKDAY,
    YEAR_FIRST,
    DateLayout,
    Format,
)
from subtab_cli.table.sql import literals, lookup

_ZONED = "TIMESTAMP WITH TIME ZONE"
#: Hours ahead of UTC. Names with several meanings, such as CST, IST and BST, are left out. So is
#: CDT, or the winter times of Chicago would be invalid beside its summer times.
_ZONES = {
    "Z": 0,
    "UT": 0,
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "HKT": 8,
    "SGT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "EDT": -4,
    "EST": -5,
    "MDT": -6,
    "MST": -7,
    "PDT": -7,
    "PST": -8,
}
_NAME = f"(?:{'|'.join(sorted(_ZONES, key=len, reverse=True))})"
_HOURS = r"(?:0\d|1[0-4])"
_OFFSET = rf"(?:[-+]{_HOURS}(?::?[0-5]\d)?|(?:GMT|UTC)[-+](?:{_HOURS}|\d)(?::?[0-5]\d)?)"
#: After an offset, its name may follow: +0100 CET, +0100 (CET) or +01:00[Europe/Paris].
_REMARK = r"(?: [A-Z]{2,5}| \([^()0-9]+\)|\[[\w/+-]+\])?"
_ZONE = rf"(?:{_OFFSET}{_REMARK}|{_NAME})"
_SECONDS = r":\d\d(?:[.,]\d{1,6}0*)?"
_HALF = "(?:[ \u00a0\u202f]?(?i:[ap]\\.?m\\.?))"
_CLOCK = rf"\d\d?:\d\d(?:{_SECONDS})?{_HALF}?"
#: A zone touches only a clock with seconds, since 10:00-11:00 is a span of time.
_ZONED_CLOCK = rf"(?:{_CLOCK} |\d\d?:\d\d{_SECONDS}){_ZONE}"
_PADDED_CLOCK = rf"\d\d:\d\d(?:{_SECONDS} ?| )|\d\d?:\d\d(?:{_SECONDS})?{_HALF} "
_BETWEEN = "(?:,? +|[T:_]|,? (?:at|@|-) )"
_CLOCKS = [
    f"{hours}:%M{seconds}{half}"
    for hours, half in (("%H", ""), ("%I", "%p"))
    for seconds in (":%S", ":%S.%f", "")
]
#: The layouts of web servers' logs, which are often long. `strptime` alone reads them much faster.
_DIRECT = {"31 Jan 2024": ["%d/%b/%Y:%H:%M:%S %z"]}

#: A cheap test that a cell in any of these formats passes, unless it is a date alone.
HAS_CLOCK = re.compile(r"\d:\d\d|\dT\d{6}")
#: The time of a syslog line, which has no year.
NO_YEAR = re.compile(rf"{WEEKDAY}{MONTH} +\d\d? {_CLOCK}")
#: A date and a clock, with letters for a zone.
NAMED_ZONE = re.compile(rf"(?=.*\d{{4}}).*{_CLOCK} [A-Z]{{2,3}}T(?: \d{{4}})?")


@cache
def log_formats() -> list[Format]:
    basic = "try_strptime(trim({}, ' \tZ'), '%Y%m%dT%H%M%S')"
    nanoseconds = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?"
    bare = r"regexp_replace({}, ' ?([-+][\d:]+|Z)( [A-Z]+)?\s*$', '\1')"
    name = "times like 20240131T143000"
    return [
        *(format_ for layout in DATE_LAYOUTS for format_ in _formats(layout)),
        Format(name, "TIMESTAMP", r"\d{8}T\d{6}", basic, special=True),
        Format(f"{name}Z", _ZONED, r"\d{8}T\d{6}Z", f"{basic}::{_ZONED}", special=True),
        Format(
            "ISO timestamps with a zone",
            "TIMESTAMPTZ_NS",
            rf"{nanoseconds}(?:Z| ?[-+]\d\d:?\d\d(?: [A-Z]{{2,5}})?)",
            f"try_cast({bare} AS TIMESTAMPTZ_NS)",
            usual=True,
            special=True,
        ),
    ]


def _formats(layout: DateLayout) -> tuple[Format, Format]:
    """The format of local times and that of times with a zone, for one layout of the date."""
    local = [f"{layout.pattern}(?:{_BETWEEN}{_CLOCK})?"]
    zoned = [f"{layout.pattern}{_BETWEEN}{_ZONED_CLOCK}"]
    if layout is YEAR_FIRST:
        # A program that writes the year first and a zone pads each part, so 2020/4/17 is a typo.
        zoned = [rf"[12]\d{{3}}[-/.]\d\d[-/.]\d\d{_BETWEEN}(?:{_PADDED_CLOCK}){_ZONE}"]
    if layout is MONTH_FIRST:  # C's ctime, and the programs that follow it, put the year last
        day = rf"{WEEKDAY}{MONTH} +\d\d? "
        local.append(rf"{day}{_CLOCK} \d{{4}}")
        zoned.append(rf"{day}(?:{_ZONED_CLOCK} \d{{4}}|{_CLOCK} \d{{4}} {_ZONE})")
    date = rf"regexp_replace(replace({{}}, '[', ''), '\D{_CLOCK}(?: ?{_ZONE})?', ' ')"
    date = f"regexp_replace({date}, '{layout.parts}.*', '{layout.order} ', 'i')"
    clock = rf"replace(regexp_extract({{}}, '\D({_CLOCK})', 1), ',', '.')"
    clock = rf"regexp_replace({clock}, '(\.\d{{1,6}})0*|[^\d:apmAPM]', '\1', 'g')"
    layouts = literals(f"{layout.codes} {each}" for each in _CLOCKS)
    moment = f"try_strptime({date} || coalesce(nullif({clock}, ''), '0:00'), [{layouts}])"
    instant = f"({moment} - to_minutes({_minutes_ahead()}))::{_ZONED}"
    if direct := _DIRECT.get(layout.example):
        instant = f"coalesce(try_strptime(trim({{}}, '[]'), [{literals(direct)}]), {instant})"
    name = f"times like {layout.example} 14:30"
    return (
        Format(name, "TIMESTAMP", _in_brackets(local), moment, layout.style, special=True),
        Format(f"{name} +0100", _ZONED, _in_brackets(zoned), instant, layout.style, special=True),
    )


def _minutes_ahead() -> str:
    """SQL for the offset from UTC of the zone that follows the clock."""
    zone = rf"regexp_extract({{}}, '\D{_CLOCK}(?: \d{{4}})? ?({_OFFSET}|{_NAME})', 1)"
    hours, minutes = (
        rf"try_cast(regexp_extract({zone}, '[-+](\d\d?):?(\d\d)?$', {group}) AS INTEGER)"
        for group in (1, 2)
    )
    offset = f"if(contains({zone}, '-'), -1, 1) * (60 * {hours} + coalesce({minutes}, 0))"
    return lookup(zone, {name: 60 * ahead for name, ahead in _ZONES.items()}, offset, "INTEGER")


def _in_brackets(patterns: list[str]) -> str:
    either = "|".join(patterns)
    return rf"{either}|\[(?:{either})\]"
