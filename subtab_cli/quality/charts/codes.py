"""Telling whole numbers that name things, such as ZIP codes, from quantities."""

from collections import Counter
from dataclasses import replace

from subtab_cli.columns.roles import are_codes
from subtab_cli.quality.results import ColumnProfile
from subtab_cli.table.scans.counts import count_groups
from subtab_cli.table.scans.statistics import TOP
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Sample


def holds_codes(own: ColumnProfile) -> bool:
    """Whether a column's whole numbers have no useful quartiles, mean or histogram."""
    summary = own.summary
    if summary.spread is None or summary.column.kind is not Kind.INTEGER:
        return False
    return own.type.endswith("code") or are_codes(summary.column, summary.spread.quartiles[1])


def as_drawn(own: ColumnProfile, sample: Sample) -> ColumnProfile:
    """A column of codes summarized like text, by its commonest values in the sample."""
    if not holds_codes(own):
        return own
    column = own.summary.column
    counts = Counter(
        count_groups(sample.table.filter(f"{column.value} IS NOT NULL"), [column.text])
    )
    scale = sample.total / len(sample.rows)
    top = tuple((text, round(count * scale)) for (text,), count in counts.most_common(TOP))
    return replace(own, summary=replace(own.summary, spread=None, top=top))
