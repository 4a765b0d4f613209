"""Telling whole numbers that name things, such as ZIP codes, from quantities."""

from collections import Counter
from dataclasses import replace

from subtab_cli.columns.name_hints import names_phone_or_postcode
from subtab_cli.quality.results import ColumnProfile
from subtab_cli.table.scans.counts import count_groups
from subtab_cli.table.scans.statistics import TOP
from subtab_cli.table.schema.column import Kind
from subtab_cli.table.table import Sample

#: A column that is named like a code but has a smaller median is a count, as `phone_calls` is.
_LEAST_CODE = 1000


def holds_codes(own: ColumnProfile) -> bool:
    """Whether a column's whole numbers have no useful quartiles, mean or histogram.

    That includes those past 2^53, which are identifiers, and which doubles cannot tell apart.
    """
    summary = own.summary
    if summary.spread is None or summary.column.kind is not Kind.INTEGER:
        return False
    named = names_phone_or_postcode(own.name)
    median = abs(summary.spread.quartiles[1])
    return own.type.endswith("code") or (named and median >= _LEAST_CODE) or median >= 2**53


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
