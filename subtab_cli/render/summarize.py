"""The views of a tour and of a policy."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.explore.tour.pipeline import MAP
from subtab_cli.explore.tour.result import Segment, Tour, TourStep
from subtab_cli.explore.tour.rlsum import POLICY, Policy
from subtab_cli.options.summarize import DEFAULT_K, FACET
from subtab_cli.render.conditions import condition_lines, where_hint
from subtab_cli.render.summarize_words import TargetWording, contrast_line, contrast_text
from subtab_cli.render.text import hanging, markdown_text, plain, printable, short_name
from subtab_cli.render.view import View
from subtab_cli.shell import quoted
from subtab_cli.spelling import current_flags, option
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, packed, percent, plural, shortened

_INDENT = " " * 4
_ALIKE = "no other clear difference"
#: A longer value of the target is cut, to leave room for the segment's name.
_LONGEST_VALUE = 14
#: If fewer than this share of a segment's rows have a target, their number is shown.
_MOSTLY_KNOWN = 0.8
#: The lines of a step, which leave one for the prompt in a terminal of 24.
_SCREEN_LINES = 23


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

    def where(self) -> str:
        """The segments of the last step."""
        return condition_lines(each.where for each in self.tour.steps[-1].sets)

    def records(self) -> Records:
        types = {"step": int, "operator": str, "origin": int, "attribute": str, "utility": float}
        types |= {"set": int, "description": str, "count": int, "where": str}
        types |= {"target_value": str, "target_mean": float} if self.tour.target else {}
        rows = [
            (
                *(step.number, step.operator, step.origin, step.attribute, step.utility),
                *(place, segment.description, segment.count, segment.where),
                *((segment.target.value, segment.target.mean) if segment.target else ()),
            )
            for step in self.tour.steps
            for place, segment in enumerate(step.sets, 1)
        ]
        return Records.of(types, rows)

    def terminal(self, width: int) -> Iterator[Text]:
        """The steps that are new, or the whole tour if none is."""
        steps = self.tour.steps
        for at, step in enumerate(steps[self.tour.earlier :] or steps):
            yield from [Text()] * bool(at)
            yield from self.screen(step, width)
        yield from self.footer(width)
        if steps[-1].sets:
            yield plain(where_hint("segment", of=" in the last step" * bool(steps[1:])), "dim")

    def screen(self, step: TourStep, width: int) -> Iterator[Text]:
        """One step with all its segments. To fit a screen, the smallest lose their contrasts."""
        lead = Text(f"Step {step.number}", "bold")
        head = list(hanging(lead, plain(self._title(step), "bold"), width))
        if step.sets:
            head += hanging(Text("  "), plain(self._key(step), "dim"), width)
        pairs = enumerate(zip(step.sets, self._columns(step), strict=True), 1)
        entries = [list(self._segment_lines(step, place, *pair, width)) for place, pair in pairs]
        tail = [Text(_INDENT + remainder, "dim")] if (remainder := self._remainder(step)) else []
        excess = len(head) + sum(map(len, entries)) + len(tail) - _SCREEN_LINES
        described = [at for at, segment in enumerate(step.sets) if segment.phrases]
        if 0 < excess <= len(described) <= DEFAULT_K:
            described.sort(key=lambda at: (bool(step.sets[at].contrasts), step.sets[at].count))
            for at in described[:excess]:
                entries[at].pop()
        return chain(head, *entries, tail)

    def footer(self, width: int) -> Iterator[Text]:
        if self.tour.truth:
            yield plain(self._discoveries())
        if sampling := self._sampling():
            yield plain(sampling, "dim")

    def selection(self, segment: Segment, width: int) -> Iterator[Text]:
        """The option that selects a segment's rows, as the user would type it."""
        return map(Text, _where_lines(segment.conditions, width))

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
                parts += [markdown_text(self._key(step)), "\n".join(entries)]
                parts += [self._remainder(step), self._figures(step)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _entry(self, place: int, segment: Segment) -> str:
        """A segment as an item of a Markdown list."""
        size = f"{plural(segment.count, 'row')}, {percent(segment.count / self.tour.rows)}"
        if segment.target:
            size += markdown_text(
                f"; {self._target.name(segment.target)} {self._target.level(segment.target.mean)}"
            )
        title = f"**{markdown_text(segment.description.strip())}**: {size}"
        differences = "; ".join(contrast_text(each).plain for each in segment.contrasts)
        where = segment.where
        if printable(where) != where:
            where = option("where", where if current_flags() is None else quoted(where))
        details = markdown_text(differences or _ALIKE), _code(where)
        head = f"{place}. {title}{markdown_text(self._remarks(segment))}"
        return f"\n{_INDENT}- ".join([head, *details])

    def _columns(self, step: TourStep) -> list[str]:
        """Each segment's size and target, aligned."""
        rows = []
        for segment in step.sets:
            cells = [f"{segment.count:,}", percent(segment.count / self.tour.rows)]
            if target := segment.target:
                value = printable(shortened(target.value or "", _LONGEST_VALUE))
                cells += [value] * self._target.several + [self._target.level(target.mean)]
            rows.append(cells)
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        return [
            "".join(
                " " * (2 + own - cell_len(cell)) + cell
                for cell, own in zip(cells, widths, strict=True)
            )
            for cells in rows
        ]

    def _segment_lines(
        self, step: TourStep, place: int, segment: Segment, figures: str, width: int
    ) -> Iterator[Text]:
        room = width - cell_len(figures)
        # The title of a facet has the conditions that all its parts share.
        shared = origin.phrases if step.operator == FACET and (origin := self._origin(step)) else ()
        phrases = [printable(each) for each in segment.phrases if each not in shared]
        lines = packed(phrases or [segment.description], ", ", room - len(_INDENT) - 1, cell_len)
        words = Text(",\n".join(lines), "bold")
        words.append(printable(self._remarks(segment)), "not bold")
        first, *rest = hanging(Text(f"{place:>2}", "cyan"), words, room)
        yield Text.assemble(first, " " * (room - first.cell_len), figures)
        yield from rest
        if segment.contrasts:
            yield contrast_line(_INDENT, segment.contrasts, width)
        elif segment.phrases:
            yield Text(_INDENT + _ALIKE, "dim")

    def _remarks(self, segment: Segment) -> str:
        truth = self.tour.truth
        group = f" → {truth.column} = {segment.group}" if truth and segment.group else ""
        known = segment.target.known if segment.target else segment.count
        # A rate of few rows would otherwise pass for that of the whole segment.
        sparse = f" ({known:,} known)" if known < _MOSTLY_KNOWN * segment.count else ""
        return group + sparse + ("" if segment.new else " (seen)")

    def _title(self, step: TourStep) -> str:
        tour = self.tour
        if step.origin is None:
            table = f"{short_name(tour.source)}, {plural(tour.rows, 'row')}"
            if step.operator == MAP and step.sets:
                return f"a map of {table}"
            return f"{'uniform and different' if step.sets else 'no'} segments of {table}"
        on = "" if step.attribute is None else f" on {step.attribute}"
        if origin := self._origin(step):
            return f"{step.operator}{on} of segment {step.origin} ({origin.description})"
        return f"{step.operator}{on} of the whole table"

    def _key(self, step: TourStep) -> str:
        """What a step's figures are."""
        origin = self._origin(step) if step.operator == FACET else None
        said = f"↑↓ medians; in brackets, {'that segment' if origin else 'all rows'}."
        target = (origin or step.sets[0]).target
        if target and self._target.several:
            return f"Rows, share and commonest {self.tour.target}. {said}"
        if target:
            level = self._target.level(target.mean if origin else target.overall)
            return f"Rows, share and {self._target.name(target)} ({level}). {said}"
        return f"Rows and share of the table. {said}"

    def _origin(self, step: TourStep) -> Segment | None:
        """The segment that a step starts from, or None for the whole table."""
        return self.tour.steps[step.number - 2].sets[step.origin - 1] if step.origin else None

    def _remainder(self, step: TourStep) -> str:
        """What a map or a facet leaves out of the rows that it divides, if anything."""
        if step.operator not in (MAP, FACET) or not step.sets:
            return ""
        whole = origin.count if (origin := self._origin(step)) else self.tour.rows
        rest = whole - sum(segment.count for segment in step.sets)
        cause = "with missing or rare values" if step.operator == MAP else "in small or mixed bins"
        return f"Not shown: {plural(rest, 'row')} {cause}." if rest else ""

    @cached_property
    def _target(self) -> TargetWording:
        return TargetWording(self.tour)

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
        return f"{size}, cumulated utility {tour.utility:.2f}. {self._sampling()}".rstrip()

    def _sampling(self) -> str:
        tour = self.tour
        if tour.measured_rows == tour.rows:
            return ""
        exact = "Sizes and the target" if tour.target else "Sizes"
        return f"{exact} are exact; the rest is from a sample of {tour.measured_rows:,} rows."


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


def _where_lines(conditions: Sequence[str], width: int) -> list[str]:
    """The `where` option as the user would type it, wrapped only between conditions.

    >>> _where_lines(["a = 'x'", "b < 2"], 80), _where_lines(["a = 1", "b < 2"], 20)
    (['where="a = \\'x\\' AND b < 2"'], ["where='a = 1'", "      ' AND b < 2'"])
    """
    in_python, conditions = current_flags() is None, conditions or ["true"]
    lead = option("where") + ("=" if in_python else " ")
    parts = conditions if in_python else quoted(*conditions).split("\n")
    first, *rest = packed(
        parts, " AND ", width - len(lead) - len(" AND ") - 2 * in_python, cell_len
    )
    lines = [first, *(f" AND {line}" for line in rest)]
    first, *rest = map(repr, lines) if in_python else lines
    return [lead + first, *(" " * len(lead) + line for line in rest)]


def _code(text: str) -> str:
    """A Markdown code span. Its fence is longer than any run of backticks in the text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{text}{pad}{fence}"
