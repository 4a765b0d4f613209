"""A sub-table with its highlighted rules and its footer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from string import ascii_lowercase
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from subtab_cli.columns.idle import Idle
from subtab_cli.mining.catalog import Item
from subtab_cli.preview.highlights import Highlight
from subtab_cli.preview.result import RARE, Mark, SubTable
from subtab_cli.render.cells import MISSING, type_name
from subtab_cli.render.grid import GridColumn, grid, needed_width
from subtab_cli.render.text import hanging, markdown_text, plain
from subtab_cli.render.view import LONGEST_CELL, View, grid_column, markdown_table
from subtab_cli.table.predicates import labelled
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, percent, plural

_COLOURS = ("cyan", "yellow", "magenta", "green", "blue")
_LABEL_WIDTH = 20
_KEYS = {"missing": f"{MISSING} missing", "invalid": "! invalid", "rare": f"† rare (<{RARE:.0%})"}


@dataclass(frozen=True)
class SubTableView(View):
    kind = "subtable"
    result: SubTable

    def json(self) -> dict[str, Any]:
        result = self.result
        return {
            "rows": result.rows,
            "columns": result.columns,
            "types": [column.kind for column in result.records.columns],
            "cells": result.cells,
            "marks": result.marks,
            "shares": result.shares,
            "rules": [self._rule_json(rule) for rule in result.highlights],
            "score": asdict(result.score),
            "estimated": result.estimated,
            "total_rows": result.total_rows,
            "total_columns": result.total_columns,
            "sampled_rows": result.sampled_rows,
            "label": result.label,
            "targets": result.targets,
            "idle": [asdict(idle) for idle in result.idle],
            "omitted": result.omitted,
        }

    def records(self) -> Records:
        return self.result.records

    def terminal(self, width: int) -> Iterator[RenderableType]:
        yield from self.table(width)
        if keys := legend(self.result):
            yield plain(keys, "dim")
        yield Text()
        for at, rule in enumerate(self.result.highlights):
            letter = Text(ascii_lowercase[at], f"bold {_COLOURS[at]}")
            line = Text.assemble(plain(rule_text(rule)), "  ", (figures_text(rule), "dim"))
            yield from hanging(letter, line, width)
        if self.result.highlights:
            yield Text()
        for sentence in footer(self.result, width):
            yield plain(sentence, "dim")

    def table(self, width: int) -> Iterator[Text]:
        """The rows alone, without the rules and the footer."""
        margin = self.margin()
        return grid(margin + self.columns(), width, frozen=len(margin))

    def markdown(self) -> str:
        result, numbered = self.result, self.result.records.numbered()
        bold = [(row, column + 1) for row, column in self.highlighted()]
        rules = [
            f"- {markdown_text(rule_text(rule))} ({figures_text(rule)}; "
            f"row {listing([str(result.rows[at]) for at in rule.rows])})\n"
            for rule in result.highlights
        ]
        closing = markdown_text(" ".join(footer(result, 200))) + "\n"
        return "\n".join(filter(None, [markdown_table(numbered, bold), "".join(rules), closing]))

    def highlighted(self) -> dict[tuple[int, int], int]:
        """For the row and column of each highlighted cell, the position of its rule."""
        return {
            (row, self.result.columns.index(name)): at
            for at, rule in enumerate(self.result.highlights)
            for row in rule.rows
            for name in rule.columns
        }

    def columns_that_fit(self, width: int) -> Callable[[Sequence[str]], int]:
        """A function from column names to the width that they leave, negative if too wide."""
        margin, columns = self.margin(), self.columns()
        return lambda names: width - needed_width(margin + [c for c in columns if c.name in names])

    def margin(self) -> list[GridColumn]:
        """The rows' numbers and shares."""
        result = self.result
        margin = [GridColumn("row", [plain(str(row), "dim") for row in result.rows], right=True)]
        if _has_shares(result):
            shares = [plain(percent(share) if share else "same", "dim") for share in result.shares]
            margin.append(GridColumn("share", shares, right=True))
        return margin

    def columns(self) -> list[GridColumn]:
        """The cells as they are shown, with their signs."""
        result, rule_at = self.result, self.highlighted()
        columns = []
        for at, column in enumerate(result.records.columns):
            marks = [row[at] for row in result.marks]
            cells = [
                None if mark == "missing" else row[at]
                for row, mark in zip(result.records.cells, marks, strict=True)
            ]
            shown = grid_column(column, cells, type_name(column))
            if column.name == result.label:
                shown = replace(shown, least=_LABEL_WIDTH)
            tags = [_tag(rule_at.get((row, at)), mark) for row, mark in enumerate(marks)]
            columns.append(replace(shown, tags=tags))
        return columns

    def _rule_json(self, rule: Highlight) -> dict[str, Any]:
        def entry(item: Item) -> dict[str, str]:
            return {"column": item.column, "bin": item.bin}

        return {
            "if": list(map(entry, rule.premise)),
            "then": [entry(rule.conclusion)],
            "support": rule.support,
            "confidence": rule.confidence,
            "lift": rule.lift,
            "rows": [self.result.rows[at] for at in rule.rows],
        }


def _tag(rule: int | None, mark: Mark) -> Text | None:
    """The sign beside a highlighted, invalid or rare cell, which also works without colour."""
    if rule is not None:
        return Text("ᵃᵇᶜᵈᵉ"[rule], f"bold {_COLOURS[rule]}")
    return {"invalid": Text("!", "red"), "rare": Text("†")}.get(mark)


def rule_text(rule: Highlight) -> str:
    *premise, conclusion = (
        item.words if len(item.bin) <= LONGEST_CELL else labelled(item.column, _short(item.bin))
        for item in (*rule.premise, rule.conclusion)
    )
    return f"{' and '.join(premise)} → {conclusion}"


def _short(value: str) -> str:
    return value if len(value) <= LONGEST_CELL else f"{value[: LONGEST_CELL - 1]}…"


def figures_text(rule: Highlight) -> str:
    usual = percent(rule.confidence / rule.lift)
    return (
        f"support {percent(rule.support)}, confidence {percent(rule.confidence)} (usually {usual})"
    )


def footer(result: SubTable, width: int) -> Iterator[str]:
    """The table's size, what was left out, and what is an estimate."""
    yield f"{plural(result.total_rows, 'row')} × {plural(result.total_columns, 'column')}." + (
        f" Shares and rules are estimates from a sample of {result.sampled_rows:,}."
        if result.sampled_rows < result.total_rows
        else ""
    )
    if result.idle:
        yield _fitting("Idle: ", list(_idle_claims(result.idle)), width, _claims)
    if result.omitted:
        yield _fitting("Not shown: ", list(result.omitted), width)


def _has_shares(result: SubTable) -> bool:
    """Shares say nothing for a single row, whose share is 100%, or for a table shown whole."""
    return 1 < len(result.rows) < result.total_rows


def legend(result: SubTable) -> str:
    """What the signs in the table mean."""
    marks = {mark for row in result.marks for mark in row}
    keys = ["share: rows most like this one"] if _has_shares(result) else []
    keys += ["same: as a row above"] if keys and not all(result.shares) else []
    return "   ".join(keys + [key for mark, key in _KEYS.items() if mark in marks])


def _fitting(
    lead: str, parts: list[str], width: int, join: Callable[[list[str], int], str] = listing
) -> str:
    """As many of the parts as fit on two lines."""
    most = 1
    while most < len(parts) and len(lead + join(parts, most + 1)) < 2 * width - 20:
        most += 1
    return f"{lead}{join(parts, most)}."


def _claims(claims: list[str], most: int) -> str:
    """Join the first `most` claims with semicolons, since a claim may contain commas."""
    return "; ".join(claims[:most]) + (f"; and {len(claims) - most:,} more" * (len(claims) > most))


def _idle_claims(idle: Sequence[Idle]) -> Iterator[str]:
    """A phrase for each reason for being idle, with all the columns that it applies to."""
    alike: dict[Idle, list[str]] = {}
    for each in idle:
        alike.setdefault(replace(each, column=""), []).append(each.column)
    for claim, names in alike.items():
        is_, recodes = ("is", "recodes") if len(names) == 1 else ("are", "recode")
        what = {
            "empty": f"{is_} empty",
            "constant": f"{is_} {'always ' * claim.confirmed}{_short(str(claim.detail))}",
            "recoding": f"{recodes} {claim.detail}",
        }[claim.reason]
        yield f"{listing(names, 3)} {what}{'' if claim.confirmed else ' throughout the sample'}"
