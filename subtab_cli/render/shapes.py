"""A column's shape in a few characters: under its name, or on a line of its own."""

import math
import re
from datetime import datetime

from subtab_cli.columns.idle import Idle
from subtab_cli.preview.shapes import ColumnShape
from subtab_cli.render.cells import MISSING, sparkline, type_name
from subtab_cli.table.sampling.encoded import FEW_VALUES
from subtab_cli.table.schema.column import Kind
from subtab_cli.words import needed_digits, percent, plural, shortened

#: A value in a header or a fact is cut to this length.
_LONGEST_VALUE = 24
#: A top value says little about its column unless it holds this share of the rows.
_COMMON = 0.02
#: A number that holds this share of the values is shown in place of a histogram.
_DOMINANT = 0.8
#: From this share on, gaps are the first fact about a column.
_MANY_GAPS = 0.1
#: Amounts from this size on are shortened, as in 250K and 1.5M.
_SHORTENED_FROM = 1e5
_PREFIXES = " KMBT"
_DIGITS = 3


def header(shape: ColumnShape, *, sampled: bool) -> tuple[str, str, str]:
    """The type with the share of gaps, and two lines about the values."""
    kind = f"{type_name(shape.column)} {_gaps(shape)}".rstrip()
    if shape.histogram:
        return kind, _picture(shape), value_range(shape)
    if not shape.top or shape.unique:
        return kind, "unique" * shape.unique, "in sample" * (shape.unique and sampled)
    first = _top(*shape.top[0]) if shape.top[0][1] >= _COMMON else ""
    if shape.distinct <= 2:
        return kind, first, _top(*shape.top[1]) if shape.distinct == 2 else ""
    return kind, first, _distinct(shape)


def facts(shape: ColumnShape, idle: Idle | None, *, sampled: bool) -> list[str]:
    """What there is to say about a column, the most important first."""
    if idle is not None:
        return [_idle_fact(idle)]
    gaps = [_gaps(shape)] if _gaps(shape) else []
    unique = "unique in sample" if sampled else "unique"
    if shape.histogram and shape.is_code:
        told = [unique if shape.unique else _distinct(shape), value_range(shape), *gaps]
    elif shape.histogram:
        median = f"median {shape_number(shape, shape.median)}"
        if _is_dominated(shape):
            told = [_picture(shape), value_range(shape), *gaps]
        elif shape.column.kind.numeric and max(shape.histogram) >= _DOMINANT * sum(shape.histogram):
            told = [median, value_range(shape), *gaps]  # one bar would say nothing of the typical
        else:
            told = [f"{_picture(shape)} {value_range(shape)}", *gaps]
            told += [median] * shape.column.kind.numeric
    elif not shape.top:
        return gaps or ["no valid value"]
    elif shape.unique:
        told = [f"{unique}, like {_short(shape.top[0][0])}", *gaps]
    elif shape.top[0][1] < _COMMON and shape.distinct > FEW_VALUES:
        told = [_distinct(shape), *gaps, f"like {_short(shape.top[0][0])}"]
    else:
        first, *others = (_top(*each) for each in shape.top)
        count = [_distinct(shape)] if shape.distinct > len(shape.top) else []
        told = [first, *gaps, *others[:1], *(count or others[1:])]
    # Later facts may not fit, and a reader who is told of no gaps assumes that there are none.
    return list(dict.fromkeys([*gaps, *told])) if shape.missing >= _MANY_GAPS else told


def value_range(shape: ColumnShape) -> str:
    """The least and the greatest value, in the coarsest unit that tells them apart."""
    if not shape.column.kind.temporal:
        low, high = shape_number(shape, shape.low), shape_number(shape, shape.high)
        return f"{low} to {high}" if shape.high < 0 else f"{low}–{high}"
    low, high = shape.column.spell(shape.low), shape.column.spell(shape.high)
    if shape.column.kind is Kind.TIME:
        return f"{low[:5]}–{high[:5]}"
    try:
        start, end = datetime.fromisoformat(low), datetime.fromisoformat(high)
    except ValueError:  # a year before 1 or after 9999
        return f"{low} to {high}"
    same = [start.year == end.year, start.month == end.month, start.day == end.day, False]
    layouts = (
        "{0.year}–{1.year}" if end.year - start.year > 1 else "{0:%b'%y}–{1:%b'%y}",
        "{0:%b}–{1:%b}",
        "{0.day}–{1.day} {1:%b}",
        "{0:%H:%M}–{1:%H:%M}",
    )
    return layouts[same.index(False)].format(start, end)


def time_span(shape: ColumnShape) -> str:
    """The first and last day of a column of dates, with their times if it spans few days."""
    low, high = shape.column.spell(shape.low), shape.column.spell(shape.high)
    length = 10 if shape.high - shape.low > 3 * 86400 else 19
    return " to ".join(dict.fromkeys([low[:length], high[:length]]))


def _is_dominated(shape: ColumnShape) -> bool:
    return shape.top[0][1] >= _DOMINANT * (1 - shape.missing)


def _picture(shape: ColumnShape) -> str:
    """A histogram, unless one value holds nearly all rows, which its share says better."""
    value, share = shape.top[0]
    return _top(f"at {value}", share) if _is_dominated(shape) else sparkline(shape.histogram)


def shape_number(shape: ColumnShape, number: float) -> str:
    """Whole numbers are exact unless they are large amounts. Others get three digits."""
    # Close values, such as the latitudes of one town, need more digits to differ.
    size, digits = abs(number), max(needed_digits(shape.low, shape.high), _DIGITS)
    if shape.grouped and size >= _SHORTENED_FROM and digits == _DIGITS:
        rounded = float(f"{number:.3g}")
        power = min(int(math.log10(abs(rounded))) // 3, len(_PREFIXES) - 1)
        return f"{rounded / 1000**power:.4g}{_PREFIXES[power]}"
    is_whole = size < 1e15 and (size >= 10 ** (digits - 1) or number % 1 == 0)
    return f"{number + 0.0:{',' * shape.grouped}{'.0f' if is_whole else f'.{digits}g'}}"


def _top(value: str, share: float) -> str:
    return f"{percent(share)} {_short(value)}"


def _short(value: str) -> str:
    """A value in few characters. Padding is marked, since it makes a value of its own."""
    return shortened(re.sub(r"^ +| +$", "␣", value), _LONGEST_VALUE)


def _gaps(shape: ColumnShape) -> str:
    """The shares of missing, invalid and infinite cells, which a histogram leaves out."""
    shares = {MISSING: shape.missing, "!": shape.invalid, "∞": shape.infinite}
    return " ".join(f"{percent(share)}{sign}" for sign, share in shares.items() if share)


def _distinct(shape: ColumnShape) -> str:
    """A sample may miss some values, which the plus sign says."""
    if shape.may_have_more:
        return f"{shape.distinct:,}+ kinds"
    return plural(shape.distinct, "kind")


def _idle_fact(idle: Idle) -> str:
    fact = {
        "empty": "empty",
        "constant": f"{'always ' * idle.confirmed}{_short(str(idle.detail))}",
        "recoding": f"recodes {idle.detail}",
    }[idle.reason]
    return fact if idle.confirmed else f"{fact} throughout the sample"
