"""What changed between two tables: schema, rows, target, columns and examples."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from rich.text import Text

from subtab_cli.changes.results import ColumnChange, ColumnState, Diff, MixAndRate
from subtab_cli.render import diff_words
from subtab_cli.render.cells import MISSING, sparkline
from subtab_cli.render.conditions import condition_lines
from subtab_cli.render.grid import GridColumn, grid
from subtab_cli.render.text import hanging, markdown_text, plain
from subtab_cli.render.view import LONGEST_CELL, SHORTEST_CUT, View, markdown_table
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import listing, percent, plural, shortened

#: The changed columns that are shown in full. The others are named.
_MOST_SHOWN = 12
_MOST_NAMED = 30
#: The groups that are shown of the column that best splits a target's change.
_MOST_GROUPS = 6
_LONGEST_VALUE = 24
_LEAD = len("Columns")

#: A small table: its header, its lines, and how many of its first columns are text.
_Block = tuple[Sequence[str], Sequence[Sequence[str]], int]


@dataclass(frozen=True)
class DiffView(View):
    kind = "diff"
    result: Diff

    def json(self) -> dict[str, Any]:
        result = self.result
        old, new = (
            {"name": name, "rows": size}
            for name, size in zip(result.names, result.sizes, strict=True)
        )
        return {
            "old": old,
            "new": new,
            "differs": result.differs,
            "schema": list(map(asdict, result.schema)),
            "key": result.key,
            "key_found": result.key_found,
            "rows": result.rows and asdict(result.rows),
            "changes": list(map(asdict, result.changes)),
            "categories": list(map(asdict, result.categories)),
            "target": result.target and asdict(result.target),
            "masked": result.masked,
        }

    def where(self) -> str:
        return condition_lines(each.where for each in self.result.changes if each.where)

    def records(self) -> Records:
        """One line for each change of the schema, and for each changed column."""
        types = {"column": str, "change": str, "where": str, "size": float, "changed": int}
        schema = [(each.column, each.kind, None, None, None) for each in self.result.schema]
        lines = [(c.column, c.description, c.where, c.size, c.changed) for c in self.result.changes]
        return Records.of(types, [*schema, *lines])

    def terminal(self, width: int) -> Iterator[Text]:
        result = self.result
        for lead, sentence in diff_words.summary(result):
            yield from hanging(Text(f"{lead:<{_LEAD}}", "bold"), plain(sentence), width)
        for block in self._target_blocks():
            yield Text()
            yield from _grid(block, width)
        for change in result.changes[:_MOST_SHOWN]:
            yield Text()
            size = Text(f"{percent(change.size):>{_LEAD}}", "dim")
            words = plain(change.column, "bold") + plain(f" {diff_words.sentence(change)}")
            yield from hanging(size, words, width)
            for side, figures in _figures(change):
                yield from hanging(Text(f"{'':<{_LEAD}}  {side}", "dim"), plain(figures), width)
        if examples := self._examples():
            yield Text()
            yield from _grid(examples, width)
        if closing := self._closing():
            yield Text()
            yield from (line[2:] for line in hanging(Text(), plain(closing, "dim"), width))

    def markdown(self) -> str:
        result = self.result
        lines = (
            f"- **{lead}** {markdown_text(text)}\n" for lead, text in diff_words.summary(result)
        )
        changes = [
            [c.column, diff_words.sentence(c), *(f for _, f in _figures(c) or [("", "")] * 2)]
            for c in result.changes[:_MOST_SHOWN]
        ]
        sizes = (percent(change.size) for change in result.changes)
        rows = [[*line, size] for line, size in zip(changes, sizes, strict=False)]
        own = [(["column", "change", "old", "new", "size"], rows, 4)] if rows else []
        blocks = [*self._target_blocks(), *own, *filter(None, [self._examples()])]
        tables = (
            markdown_table(Records.of(_types(header, texts), cells))
            for header, cells, texts in blocks
        )
        closing = [markdown_text(text) + "\n"] if (text := self._closing()) else []
        return "\n".join(["".join(lines), *tables, *closing])

    def _target_blocks(self) -> Iterator[_Block]:
        if (target := self.result.target) is None or not target.splits:
            return
        spell = diff_words.TargetFigures(target)
        lines = [[s.column, spell.change(s.mix), spell.change(s.rate)] for s in target.splits]
        yield ["split by", "mix", "rate"], lines, 1
        yield _groups(target.splits[0], spell)

    def _examples(self) -> _Block | None:
        result = self.result
        if result.rows is None or not result.rows.examples:
            return None
        keyed = not set(result.key) & set(result.masked)
        lines = [
            [
                ", ".join(map(_cell, each.key)) if keyed else str(each.row),
                each.column,
                _cell(each.old),
                _cell(each.new),
            ]
            for each in result.rows.examples
        ]
        place = ", ".join(result.key) if keyed else "new row"
        return [f"For example: {place}", "column", "old", "new"], lines, 4

    def _closing(self) -> str:
        result, parts = self.result, []
        if others := [change.column for change in result.changes[_MOST_SHOWN:]]:
            parts.append(f"Smaller changes: {listing(others, _MOST_NAMED)}.")
        if result.changes:
            parts.append("A change's size is the share of rows that it moves.")
        if result.masked:
            count = plural(len(result.masked), "column")
            parts.append(f"Masked {count} as personal: {listing(result.masked)}.")
        return " ".join(parts)


def _cell(text: str | None) -> str:
    return MISSING if text is None else text if text == text.strip() and text else f'"{text}"'


def _figures(change: ColumnChange) -> list[tuple[str, str]]:
    """A column before and after. A few changed cells leave it the same, which is not shown."""
    gaps = any(state.missing for state in (change.before, change.after))
    invalid = any(state.invalid for state in (change.before, change.after))
    old, new = (_state(state, gaps, invalid) for state in (change.before, change.after))
    return [] if old == new else [("old", old), ("new", new)]


def _state(state: ColumnState, gaps: bool, invalid: bool) -> str:
    rows = max(state.rows, 1)
    parts = [f"{sparkline(state.histogram)}  median {state.median}"] if state.histogram else []
    for value, count in state.values:
        parts.append(f"{shortened(value, _LONGEST_VALUE)}: {percent(count / rows)}")
    parts += [f"missing: {percent(state.missing / rows)}"] * gaps
    parts += [f"invalid: {percent(state.invalid / rows)}"] * invalid
    return ", ".join(parts) + " (in a sample)" * (state.sampled and bool(parts))


def _groups(split: MixAndRate, spell: diff_words.TargetFigures) -> _Block:
    lines = [
        [
            group.label,
            " → ".join(map(percent, group.shares)),
            " → ".join(map(spell.level, group.means)),
            spell.change(group.mix),
            spell.change(group.rate),
        ]
        for group in split.groups[:_MOST_GROUPS]
    ]
    if rest := split.groups[_MOST_GROUPS:]:
        mix, rate = sum(group.mix for group in rest), sum(group.rate for group in rest)
        lines.append([f"{len(rest)} more", "", "", spell.change(mix), spell.change(rate)])
    return [f"by {split.column}", "share of rows", "target", "mix", "rate"], lines, 1


def _types(header: Sequence[str], texts: int) -> dict[str, type]:
    """Markdown aligns the columns of numbers to the right."""
    return {name: str if at < texts else float for at, name in enumerate(header)}


def _grid(block: _Block, width: int) -> Iterator[Text]:
    header, lines, texts = block
    columns = [
        GridColumn(
            name,
            [plain(line[at], width=LONGEST_CELL) for line in lines],
            right=at >= texts,
            least=SHORTEST_CUT if at < texts else None,
        )
        for at, name in enumerate(header)
    ]
    return grid(columns, width)
