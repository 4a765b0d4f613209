"""The views of a tour and of a policy."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.explore.tour.result import ColumnContrast, Segment, Tour, TourStep
from subtab_cli.explore.tour.rlsum import POLICY, Policy
from subtab_cli.options.summarize import FACET
from subtab_cli.render.text import hanging, markdown_text, plain, printable
from subtab_cli.render.view import View
from subtab_cli.shell import quoted
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, percent, plural

_BARS = "▁▂▃▄▅▆▇█"
#: A column with more bins has them merged, so that several contrasts fit on a line.
_MOST_BARS = 12
_INDENT = " " * 4
_ALIKE = "no other clear difference from the whole table"
_LEGEND = (
    "Bars run from a column's low bins to its high ones; flat would be like the whole table. "
    "Shares in brackets are the whole table's."
)


@dataclass(frozen=True)
class TourView(View):
    kind = "tour"
    tour: Tour

    def json(self) -> dict[str, Any]:
        body = asdict(self.tour)
        del body["earlier"], body["_state"]
        for step, fields in zip(self.tour.steps, body["steps"], strict=True):
            fields["sets"] = list(map(_segment_json, step.sets))
        return {"utility": self.tour.utility, **body}

    def records(self) -> Records:
        types = {"step": int, "operator": str, "origin": int, "attribute": str, "utility": float}
        types |= {"set": int, "description": str, "count": int, "where": str}
        rows = [
            (
                *(step.number, step.operator, step.origin, step.attribute, step.utility),
                *(place, segment.description, segment.count, segment.where),
            )
            for step in self.tour.steps
            for place, segment in enumerate(step.sets, 1)
        ]
        return Records.of(types, rows)

    def terminal(self, width: int) -> Iterator[Text]:
        """The steps that are new, or the whole tour if none is."""
        steps = self.tour.steps
        for step in steps[self.tour.earlier :] or steps:
            yield from self.screen(step, width)
        yield from self.footer(width)

    def screen(self, step: TourStep, width: int) -> Iterator[Text]:
        """One step with all its segments."""
        lead = Text(f"Step {step.number}", "bold")
        yield from hanging(lead, plain(self._title(step), "bold"), width)
        if step.sets:
            yield from hanging(Text(" " * len(lead)), plain(self._figures(step), "dim"), width)
        yield Text()
        for place, segment in enumerate(step.sets, 1):
            yield from self._segment_lines(place, segment, width)
        if remainder := self._remainder(step):
            yield Text(_INDENT + remainder, "dim")
        if step.sets:
            yield Text()

    def footer(self, width: int) -> Iterator[Text]:
        if self.tour.truth:
            yield plain(self._discoveries())
        yield plain(self._totals(), "dim")

    def history(self, width: int) -> Iterator[Text]:
        """One line for each step."""
        for step in self.tour.steps:
            lead = Text(f"{step.number:>2}  {step.utility:5.2f}", "dim")
            yield from hanging(lead, plain(self._title(step)), width)

    def markdown(self) -> str:
        parts = [f"# A tour of {markdown_text(self.tour.source)}", markdown_text(self._totals())]
        if self.tour.truth:
            parts.append(markdown_text(self._discoveries()))
        for step in self.tour.steps:
            parts.append(f"## Step {step.number}: {markdown_text(self._title(step))}")
            if step.sets:
                entries = (self._entry(*pair) for pair in enumerate(step.sets, 1))
                parts += [self._figures(step), "\n".join(entries), self._remainder(step)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _entry(self, place: int, segment: Segment) -> str:
        """A segment as an item of a Markdown list."""
        size = f"{plural(segment.count, 'row')}, {percent(segment.count / self.tour.rows)}"
        title = f"**{markdown_text(segment.description.strip())}**: {size}"
        differences = "; ".join(_contrast(each).plain for each in segment.contrasts)
        where = segment.where
        if printable(where) != where:
            where = option("where", where if current_flags() is None else quoted(where))
        details = markdown_text(differences or _ALIKE), _code(where)
        head = f"{place}. {title}{markdown_text(self._remarks(segment))}"
        return f"\n{_INDENT}- ".join([head, *details])

    def _segment_lines(self, place: int, segment: Segment, width: int) -> Iterator[Text]:
        size = f"{plural(segment.count, 'row')} {percent(segment.count / self.tour.rows):>5}"
        room = width - len(size) - 2
        phrases = [*map(printable, segment.phrases or [segment.description])]
        words = Text(",\n".join(_packed(phrases, ", ", room - len(_INDENT) - 1)), "bold")
        words.append(printable(self._remarks(segment)), "not bold")
        first, *rest = hanging(Text(f"{place:>2}", "cyan"), words, room)
        yield Text.assemble(first, " " * max(2, width - first.cell_len - len(size)), size)
        yield from rest
        if segment.contrasts:
            yield _picture(segment.contrasts, width)
        elif segment.phrases:
            yield Text(_INDENT + _ALIKE, "dim")
        for line in _where_lines(segment.conditions, width - len(_INDENT)):
            yield Text(_INDENT + line, "dim")

    def _remarks(self, segment: Segment) -> str:
        truth = self.tour.truth
        group = f" → {truth.column} = {segment.group}" if truth and segment.group else ""
        return group + ("" if segment.new else " (seen)")

    def _title(self, step: TourStep) -> str:
        if step.origin is None:
            kind = "uniform and different segments" if step.sets else "no segments"
            return f"{kind} of {self.tour.source}"
        on = "" if step.attribute is None else f" on {step.attribute}"
        return f"{step.operator}{on} of segment {step.origin} ({self._origin(step).description})"

    def _origin(self, step: TourStep) -> Segment:
        assert step.origin is not None
        return self.tour.steps[step.number - 2].sets[step.origin - 1]

    def _remainder(self, step: TourStep) -> str:
        """What a facet leaves out of the segment that it splits, if anything."""
        if step.operator != FACET:
            return ""
        rest = self._origin(step).count - sum(segment.count for segment in step.sets)
        return f"Not shown: {plural(rest, 'row')} in small or mixed bins." if rest else ""

    def _figures(self, step: TourStep) -> str:
        figures = [
            f"utility {step.utility:.2f}",
            f"uniformity {step.uniformity:.2f}",
            f"diversity {step.diversity:.2f}",
            f"novelty {percent(step.novelty)}",
        ]
        if self.tour.truth:
            figures.append(f"groups {step.discovered} of {self.tour.truth.groups}")
        return " · ".join(figures)

    def _discoveries(self) -> str:
        truth = self.tour.truth
        assert truth is not None
        names = f": {listing(truth.discovered, 12)}" if truth.discovered else ""
        groups = plural(truth.groups, "group")
        return f"Discovered {len(truth.discovered)} of the {groups} of {truth.column}{names}."

    def _totals(self) -> str:
        tour = self.tour
        size = f"{plural(len(tour.steps), 'step')} over {plural(tour.rows, 'row')}"
        said = [f"{size}, cumulated utility {tour.utility:.2f}."]
        if tour.measured_rows < tour.rows:
            said.append(
                "Segments' sizes are exact; other figures and the bars are from a sample of "
                f"{tour.measured_rows:,} rows."
            )
        if any(segment.contrasts for step in tour.steps for segment in step.sets):
            said.append(_LEGEND)
        return " ".join(said)


@dataclass(frozen=True)
class PolicyView(View):
    """Its JSON is the policy's file, and its table is the learning curve."""

    kind = POLICY.kind
    version = POLICY.version
    policy: Policy

    def json(self) -> dict[str, Any]:
        return self.policy.document()

    def records(self) -> Records:
        return Records.of({"period": int, "utility": float}, enumerate(self.policy.curve, 1))

    def terminal(self, width: int) -> Iterator[Text]:
        policy = self.policy
        attributes = plural(len(policy.attributes), "attribute")
        yield plain(f"RLSum policy for {attributes}, with weights {policy.weights}", "bold")
        yield plain(f"A step's utility in training: {' '.join(f'{u:.2f}' for u in policy.curve)}")


def _segment_json(segment: Segment) -> dict[str, Any]:
    fields = asdict(segment)
    del fields["phrases"], fields["conditions"]
    fields["items"] = [{"column": column, "bin": label} for column, label in segment.items]
    return {"description": segment.description, "where": segment.where, **fields}


def _picture(contrasts: Sequence[ColumnContrast], width: int) -> Text:
    """As many of the contrasts as fit on one line."""
    line = Text.assemble(_INDENT, _contrast(contrasts[0]))
    for part in map(_contrast, contrasts[1:]):
        if line.cell_len + 3 + part.cell_len <= width:
            line = Text.assemble(line, "   ", part)
    line.truncate(width, overflow="ellipsis")
    return line


def _contrast(contrast: ColumnContrast) -> Text:
    if contrast.lean is None:
        share = Text(f" {percent(contrast.share)}", "cyan")
        name = plain(f"{contrast.column}: "), plain(contrast.bin, width=24)
        return Text.assemble(*name, share, (f" ({percent(contrast.overall)})", "dim"))
    lean = f"{contrast.column}: {contrast.lean} "
    return Text.assemble(plain(lean), (_bars(contrast.lifts), "cyan"))


def _bars(lifts: Sequence[float]) -> str:
    """A sparkline of the lifts.

    >>> _bars([0, 1, 2]), len(_bars(range(100)))
    ('▁▅█', 12)
    """
    step = -(-len(lifts) // _MOST_BARS)
    heights = [max(lifts[at : at + step]) for at in range(0, len(lifts), step)]
    top = max(heights) or 1
    return "".join(_BARS[round(height / top * (len(_BARS) - 1))] for height in heights)


def _where_lines(conditions: Sequence[str], width: int) -> list[str]:
    """The `where` option as the user would type it, wrapped only between conditions.

    >>> _where_lines(["a = 'x'", "b < 2"], 80), _where_lines(["a = 1", "b < 2"], 20)
    (['where="a = \\'x\\' AND b < 2"'], ["where='a = 1'", "      ' AND b < 2'"])
    """
    in_python, conditions = current_flags() is None, conditions or ["true"]
    lead = option("where") + ("=" if in_python else " ")
    parts = conditions if in_python else quoted(*conditions).split("\n")
    first, *rest = _packed(parts, " AND ", width - len(lead) - len(" AND ") - 2 * in_python)
    lines = [first, *(f" AND {line}" for line in rest)]
    first, *rest = map(repr, lines) if in_python else lines
    return [lead + first, *(" " * len(lead) + line for line in rest)]


def _packed(parts: Sequence[str], joint: str, width: int) -> list[str]:
    """Join parts into lines of at most `width`, without splitting a part."""
    lines = [parts[0]]
    for part in parts[1:]:
        if cell_len(joined := lines[-1] + joint + part) <= width:
            lines[-1] = joined
        else:
            lines.append(part)
    return lines


def _code(text: str) -> str:
    """A Markdown code span. Its fence is longer than any run of backticks in the text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{text}{pad}{fence}"
