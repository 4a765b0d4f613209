"""Marking the cells of a text column that were numbers or dates in their source.

Workbooks and JSON are typed from text, as CSV is. A cell that already had a type is written as
DuckDB writes it, followed by `TAG`. It keeps its value whatever decimal mark or date format the
other cells have, and is not used to infer either.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.table.schema.column import Column, kind_of
from subtab_cli.table.schema.formats import FORMATS, PLAIN_NUMBER, Format
from subtab_cli.table.sql import literal

#: The tag is white space, so that all formats and header detection ignore it as padding.
TAG = "\t \t\t \t"

_CANONICAL = {each.type: each for each in FORMATS if each.canonical and each.exact}
_TAGGED_NUMBER = replace(
    PLAIN_NUMBER, pattern=rf"(?:{PLAIN_NUMBER.pattern}){TAG}|-?(?:0|[1-9]\d{{0,14}})", style=None
)


def tagged_text(column: Column) -> str:
    """SQL for a column's cells as text, with a tag if they are numbers, dates or times."""
    return f"({column.text} || {literal(TAG)})" if kind_of(column.type).ordered else column.text


def has_tag(text: str) -> str:
    return f"suffix({text}, {literal(TAG)})"


def untagged(text: str) -> str:
    return f"if({has_tag(text)}, left({text}, {-len(TAG)}), {text})"


@dataclass(frozen=True)
class _TextOnly(Format):
    """A format for untagged cells only. Tagged cells are parsed with the canonical format."""

    def value(self, text: str) -> str:
        typed = _CANONICAL[self.type].value(untagged(text))
        return f"CASE WHEN {has_tag(text)} THEN {typed} ELSE {super().value(text)} END"

    def resembles(self, text: str) -> bool:
        if text.endswith(TAG):
            return _CANONICAL[self.type].resembles(text)
        return super().resembles(text)


def for_tagged(formats: Sequence[Format], layouts: Sequence[Format]) -> list[Format]:
    """The `formats`, changed to read tagged cells correctly. `layouts` are the user's own."""
    safe = []
    for format_ in formats:
        if format_ == PLAIN_NUMBER:
            safe.append(_TAGGED_NUMBER)
        if format_.style == "comma" or format_ in layouts:
            safe.append(_TextOnly(**vars(format_)))
        elif format_.canonical and kind_of(format_.type).temporal:
            # DuckDB takes white space after a date for the start of a time.
            safe.append(replace(format_, parse=format_.parse.replace("{}", untagged("{}"))))
        else:
            safe.append(format_)
    return safe


def without_tags(format_: Format | None) -> Format | None:
    """The format for a text column whose tags are removed, or None if it would misread cells."""
    if isinstance(format_, _TextOnly):
        return None
    return PLAIN_NUMBER if format_ == _TAGGED_NUMBER else format_
