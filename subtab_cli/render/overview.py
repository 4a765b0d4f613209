"""One line for each column: its type, quality, distinct values and distribution."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text

from subtab_cli.quality.results import ColumnProfile
from subtab_cli.render.cells import sparkline
from subtab_cli.render.figures import figure_texts, figures_of
from subtab_cli.render.grid import GridColumn, grid, needed_width
from subtab_cli.render.text import plain
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.scans.histograms import bar_widths
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.words import percent, shortened

_QUALITY = (("█", "green"), ("▒", "red"), ("░", "dim"))
#: A terminal narrower than this gets shorter bars, and no column for invalid cells.
_WIDE = 100
#: The characters in the quality bar, in a wide terminal and in a narrow one.
_BAR, _NARROW_BAR = 8, 5
#: The bars of a histogram in a narrow terminal.
_NARROW_BARS = 6
#: The room for the values: the least, what comes before long names, and what the long title needs.
_LEAST_ROOM, _PREFERRED_ROOM, _TITLE_ROOM = 12, 24, 34
#: This many of the commonest values are shown, in this many characters each and this many for a
#: share.
_TOP_VALUES, _LONGEST_VALUE, _SHARE_WIDTH = 5, 24, 5
#: A smaller share would print as "<0.1%", so the count is shown instead.
_LEAST_SHARE = 0.001


def shares(counts: Sequence[int], width: int) -> list[int]:
    """Split a width in proportion to some counts. Each count that is not zero gets at least 1.

    >>> shares([998, 1, 1], 8)
    [6, 1, 1]
    """
    parts = [count and max(1, round(width * count / sum(counts))) for count in counts]
    if any(parts):
        parts[parts.index(max(parts))] += width - sum(parts)
    return parts


def overview(columns: Sequence[ColumnProfile], rows: int, width: int) -> Iterator[Text]:
    """The overview's lines. If they do not fit, the mean is dropped, and then the quartiles."""

    def counted(name: str, counts: list[int]) -> list[GridColumn]:
        cells = [Text(percent(count / rows) if count else "") for count in counts]
        return [GridColumn(name, cells, right=True)] if any(counts) else []

    wide = width >= _WIDE
    fixed = [
        GridColumn("column", [plain(own.name, width=32) for own in columns], least=16),
        GridColumn("type", [plain(own.type, "dim", 12) for own in columns]),
        GridColumn("quality", [_quality(own, _BAR if wide else _NARROW_BAR) for own in columns]),
        *counted("invalid", [own.invalid for own in columns if wide]),
        *counted("missing", [own.summary.missing for own in columns]),
        GridColumn("distinct", [Text(f"{own.summary.distinct:,}") for own in columns], right=True),
        GridColumn(
            "histogram" if wide else "shape",
            [Text(_histogram(own, not wide), "blue") for own in columns],
        ),
    ]
    spare = width - needed_width(fixed) - 2
    for_names = min(fixed[0].widest - fixed[0].narrowest, max(spare - _PREFERRED_ROOM, 0))
    room = max(spare - for_names, _LEAST_ROOM)
    values = [plain(values_text(own, rows, room), width=room) for own in columns]
    name = "min [quartiles] max, or top values" if room >= _TITLE_ROOM else "values"
    # The values already fit. Their column has no `least` width, so the grid cuts no number short.
    return grid([*fixed, GridColumn(name, values)], width, frozen=1)


def _quality(own: ColumnProfile, width: int) -> Text:
    parts = shares([own.valid, own.invalid, own.summary.missing], width)
    return Text.assemble(*((c * n, style) for (c, style), n in zip(_QUALITY, parts, strict=True)))


def _histogram(own: ColumnProfile, narrow: bool) -> str:
    spread = own.summary.spread
    if spread is None:
        return sparkline(
            [count for _, count in own.summary.top[: _NARROW_BARS if narrow else None]]
        )
    bars = len(spread.histogram)
    slots = bar_widths(own.summary.column, spread.low, spread.high, bars)
    joined = 2 if narrow and bars > _NARROW_BARS else 1
    parts = (slice(at, at + joined) for at in range(0, bars, joined))
    return sparkline([sum(spread.histogram[part]) / sum(slots[part]) for part in parts])


def _top_forms(own: ColumnProfile, rows: int, room: int) -> list[str]:
    """Lists of the commonest values, from the longest list to the shortest."""
    longest = min(_LONGEST_VALUE, room - _SHARE_WIDTH)

    def entry(text: str, count: int) -> str:
        text = shortened(text, longest)
        size = percent(count / rows) if count >= _LEAST_SHARE * rows else f"×{count:,}"
        return f"{text} {size}" if count > 1 else text

    top = [entry(text, count) for text, count in own.summary.top[:_TOP_VALUES]]
    return [", ".join(top[:count]) for count in range(len(top), 0, -1)]


def _range_forms(own: ColumnProfile) -> list[str]:
    """Ways to write the range and the quartiles, from the longest to the shortest."""
    texts = figure_texts(own, short=True)
    low, high = texts["min"], texts["max"]
    forms = [low if low == high else f"{low} to {high}"]
    if "median" in texts and low != high:
        quartiles = "{min} [{q1} {median} {q3}] {max}".format_map(texts)
        median = f"{low} [{texts['median']}] {high}"
        forms = [f"{quartiles}, mean {texts['mean']}", quartiles, median, *forms]
    if own.summary.column.kind in (Kind.DATE, Kind.TIMESTAMP):
        forms.append(f"{low[:4]} to {high[:4]}")
    return forms


def values_text(own: ColumnProfile, rows: int, room: int) -> str:
    """The most detailed description of a column's values that fits in `room` characters."""
    summary = own.summary
    forms = _top_forms(own, rows, room) if summary.spread is None else _range_forms(own)
    infinite = f" and {summary.infinite:,} infinite" if summary.infinite else ""
    forms = [form + infinite for form in forms] or [infinite.removeprefix(" and ")]
    return next((form for form in forms if len(form) <= room), forms[-1])


def column_json(own: ColumnProfile) -> dict[str, Any]:
    summary, column = own.summary, own.summary.column
    found: dict[str, Any] = {
        "name": own.name,
        "type": own.type,
        "stored": column.type,
        "valid": own.valid,
        "invalid": own.invalid,
        "missing": summary.missing,
        "infinite": summary.infinite,
        "distinct": summary.distinct,
    }
    if summary.spread is None:
        return found | {"top": [{"value": text, "count": count} for text, count in summary.top]}
    figures = {name: _json_number(column, x) for name, x in figures_of(own).items()}
    for name, end in zip(("min", "max"), summary.ends, strict=False):
        figures[name] = end if abs(end) <= 2**53 else str(end)
    return found | figures | {"histogram": summary.spread.histogram}


def _json_number(column: Column, number: float) -> str | float:
    if column.kind.temporal:
        return column.spell(number)
    whole = column.kind is Kind.INTEGER and number.is_integer() and abs(number) < 2**53
    return int(number) if whole else number


def overview_records(columns: Sequence[ColumnProfile]) -> Records:
    types = {"column": str, "type": str, "invalid": int, "missing": int, "distinct": int}
    rows = (
        (
            *(own.name, own.type, own.invalid, own.summary.missing, own.summary.distinct),
            _histogram(own, narrow=False),
            values_text(own, own.valid + own.invalid + own.summary.missing, 80),
        )
        for own in columns
    )
    return Records.of(types | {"histogram": str, "values": str}, rows)
