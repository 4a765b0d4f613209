"""A target's overall level, the columns that explain it, and its unusual segments."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from rich.text import Text

from subtab_cli.attribution.results import DriverColumn, Drivers, DriverSegment
from subtab_cli.render.cells import readable, sparkline
from subtab_cli.render.conditions import condition_lines, where_hint, where_line
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import hanging, markdown_text, plain, wrapped
from subtab_cli.render.view import View, markdown_table
from subtab_cli.spelling import option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.table.schema.column import Column
from subtab_cli.words import listing, percent, plural

#: So many columns are listed, which leaves room on a screen for the segments.
_SHOWN = 8
#: Few honest columns explain this much by themselves, so the reader is asked to think about it.
_SUSPICIOUS = 0.4
#: The widths to which a name or a label is cut: always, and where room is short.
_LONGEST_LABEL, _SHORTEST_LABEL = 40, 12
#: The height of a picture's lowest bar, as a share of its highest, so that it is not blank.
_FLOOR = 0.01


@dataclass(frozen=True)
class DriversView(View):
    kind = "drivers"
    result: Drivers

    def json(self) -> dict[str, Any]:
        document = asdict(self.result)
        for segment in document["segments"]:
            segment["target"] = segment["target"]["words"]
        return document

    def where(self) -> str:
        return condition_lines(each.where for each in self.result.segments)

    def records(self) -> Records:
        types: dict[str, type] = {"segment": str, "target": str, "count": int}
        types |= {self._measure: float, "overall": float, "share": float, "where": str}
        rows = (
            (s.words, s.target.words, s.count, s.level, s.target.level, s.share, s.where)
            for s in self.result.segments
        )
        return Records.of(types, rows)

    def markdown(self) -> str:
        blocks = [markdown_text(self._title()) + "\n"]
        if self.result.columns:
            blocks.append(_markdown(self._column_cells()))
        if segments := self.result.segments:
            names = {"segment": [each.words for each in segments]}
            wheres = {"where": [each.where for each in segments]}
            blocks.append(_markdown(names | self._segment_cells() | wheres))
        return "\n".join([*blocks, *(markdown_text(line) + "\n" for line in self._notes())])

    def terminal(self, width: int) -> Iterator[Text]:
        yield from wrapped(self._title(), "bold", width)
        if self.result.columns:
            yield Text()
            yield from self._column_lines(width)
        if self.result.segments:
            yield Text()
            yield from self._segment_lines(width)
        yield Text()
        for line in self._notes():
            yield from wrapped(line, "dim", width)
        if self.result.segments:
            yield from wrapped(where_hint("segment"), "dim", width)

    @property
    def _measure(self) -> str:
        return self.result.targets[0].measure

    def _level(self, level: float) -> str:
        return _rate(level) if self._measure == "rate" else self._means[level]

    @cached_property
    def _means(self) -> dict[float, str]:
        """Each mean that is shown, and each segment's gap to the overall one, rounded alike."""
        result, overall = self.result, self.result.targets[0].level
        means = [overall, *(each.level for each in result.segments)]
        means += [abs(mean - overall) for mean in means[1:]]
        means += [group.level for each in result.columns[:_SHOWN] for group in each.groups]
        texts = readable(Column("mean", "DOUBLE"), list(map(repr, means)))
        return dict(zip(means, map(str, texts), strict=True))

    def _against(self, segment: DriverSegment) -> str:
        """A segment's level beside the overall one: a ratio, or a difference if signs are mixed."""
        level, overall = segment.level, segment.target.level
        arrow, sign = "▲+" if level > overall else "▼-"
        if segment.share is None:
            return f"{arrow} {sign}{self._level(abs(level - overall))}"
        return f"{arrow} {level / overall:,.{2 if level < 10 * overall else 0}f}×"

    def _title(self) -> str:
        result, first = self.result, self.result.targets[0]
        rows = plural(first.known, "row")
        if unknown := result.rows - first.known:
            rows += f"; {unknown:,} more {'has' if unknown == 1 else 'have'} no value"
        if len(result.targets) > 1:
            rates = (f"{each.value} in {_rate(each.level)}" for each in result.targets)
            return f"{first.column} is {', '.join(rates)} of {rows}."
        if first.measure == "rate":
            return f"{first.words} in {_rate(first.level)} of {rows}."
        return f"The mean of {first.words} is {self._level(first.level)} in {rows}."

    def _column_cells(self) -> dict[str, list[str]]:
        columns = self.result.columns[:_SHOWN]
        cells = {
            "column": [each.name for each in columns],
            "explains": [percent(each.explains) for each in columns],
        }
        if len(self.result.targets) > 1:
            values = {each.words: each.value or "" for each in self.result.targets}
            cells["rate of"] = [values[each.target] for each in columns]
        cells["along it"] = list(map(_picture, columns))
        for name, extreme in (("lowest", min), ("highest", max)):
            groups = [extreme(c.groups, key=lambda g: g.level, default=None) for c in columns]
            levels = [self._level(group.level) if group else "" for group in groups]
            room = max(map(len, levels))
            cells[name] = [
                f"{level:>{room}}  {group.label}" if group else ""
                for level, group in zip(levels, groups, strict=True)
            ]
        return cells

    def _column_lines(self, width: int) -> Iterator[Text]:
        return grid([_grid_column(*pair) for pair in self._column_cells().items()], width, 1)

    def _segment_cells(self) -> dict[str, list[str]]:
        segments, rows = self.result.segments, self.result.rows
        cells = {
            "rows": [f"{each.count:,}" for each in segments],
            "of all": [percent(each.count / rows) for each in segments],
            self._measure: [self._level(each.level) for each in segments],
            "vs all": list(map(self._against, segments)),
        }
        if segments[0].share is not None:
            cells["of total"] = [percent(each.share or 0) for each in segments]
        return cells

    def _segment_lines(self, width: int) -> Iterator[Text]:
        segments = self.result.segments
        cells = {"#": [str(at + 1) for at in range(len(segments))], **self._segment_cells()}
        head, *leads = self._leads(cells)
        yield Text(f"{head}  segment", "bold")
        for lead, segment in zip(leads, segments, strict=True):
            yield from hanging(Text(lead), plain(self._words(segment), "bold"), width)
            yield where_line(len(cells["#"][-1]) + 2, segment.where)

    @staticmethod
    def _leads(cells: dict[str, list[str]]) -> list[str]:
        """The heading and each segment's figures, aligned."""
        padded = [
            [text.rjust(max(map(len, [name, *own]))) for text in (name, *own)]
            for name, own in cells.items()
        ]
        return list(map("  ".join, zip(*padded, strict=True)))

    def _words(self, segment: DriverSegment) -> str:
        several = len(self.result.targets) > 1
        return f"{segment.target.value}, where {segment.words}" if several else segment.words

    def _notes(self, set_aside: str = "") -> Iterator[str]:
        result = self.result
        if not result.segments:
            yield "No segment differs from the other rows by more than chance would give."
        for number, each in enumerate(result.segments, 1):
            if each.high != (each.level > each.target.level):
                side = "high" if each.high else "low"
                yield f"Segment {number} is mostly {side}, but a few extreme values sway the means."
        if restating := [each.words or each.column for each in result.restating]:
            yield f"Set aside for restating the target: {listing(restating)}."
        if result.columns and (first := result.columns[0]).explains >= _SUSPICIOUS:
            remedy = set_aside or f"set it aside with {option('ignore')}"
            doubt = f"{first.column} explains much by itself; if it follows from the target"
            yield f"{doubt}, {remedy}."
        if (more := len(result.columns) - _SHOWN) > 0:
            yield f"{plural(more, 'more column explains', 'more columns explain')} less."
        if result.sampled < result.rows and result.columns:
            yield f"Segments are counted exactly; columns, in {result.sampled:,} sampled rows."
        if result.columns or result.segments:
            yield "These go with the target, which does not show that they cause it."


def _rate(rate: float) -> str:
    """
    >>> [_rate(rate) for rate in (0, 0.00004, 0.0525, 0.265, 0.9999)]
    ['0%', '0.004%', '5.2%', '26.5%', '>99.9%']
    """
    if 0 < rate < 0.001:
        return f"{100 * rate:.2g}%"
    return f"{rate:.1%}" if 0 < rate <= 0.999 else percent(rate)


def _picture(column: DriverColumn) -> str:
    """Bars from the column's lowest level to its highest."""
    levels = [group.level / 2 for group in column.groups]  # halves, whose differences are finite
    low, high = min(levels, default=0), max(levels, default=0)
    bars = sparkline([_FLOOR + (level - low) / (high - low or 1) for level in levels])
    if not column.ordered:
        return bars
    # These cells have no place in the column's order, so their bars stand apart.
    apart = (group.label in ("invalid", "missing") for group in column.groups)
    return "".join(" " * gap + bar for gap, bar in zip(apart, bars, strict=True))


def _grid_column(name: str, cells: list[str]) -> GridColumn:
    texts = [plain(cell, "cyan" * (name == "along it"), _LONGEST_LABEL) for cell in cells]
    return GridColumn(name, texts, right=name == "explains", least=_SHORTEST_LABEL)


def _markdown(cells: dict[str, list[str]]) -> str:
    return markdown_table(Records.of(dict.fromkeys(cells, str), zip(*cells.values(), strict=True)))
