"""A segment's condition on one column, which is the union of some of the column's bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from subtab_cli.binning.bins import ColumnBins
from subtab_cli.explore.tour.items import Description, ItemIndex
from subtab_cli.table.predicates import In, Interval, Or, Other, Predicate, Range, labelled
from subtab_cli.words import listing, shortened

#: A longer label is cut short in a list of several, so that the list fits on a line.
_LONGEST_LABEL = 28


@dataclass(frozen=True)
class BinUnion:
    """The rows in any of some bins of a column. `label` is `words` without the column's name."""

    column: str
    label: str
    words: str
    predicate: Predicate


def unions_of(items: ItemIndex, segment: Description) -> list[BinUnion]:
    """A segment's conditions, in the order of the columns."""
    return [_union(items, column, own) for column, own in items.by_column(segment).items()]


def _union(items: ItemIndex, column: int, own: Description) -> BinUnion:
    bins, name = items.bins[column], items.names[column]
    codes = [items.pairs[item][1] for item in own]
    if len(codes) == 1:
        (code,) = codes
        return BinUnion(name, items.label(own[0]), bins.describe(code), bins.predicate(code))
    subject, predicate = bins.subject.name, _predicate(bins, codes)
    ranked = [item for item in own if items.ranked[item]]
    rest = [item for item in items.within(column) if item not in own]
    lacking = _either(list(map(items.label, rest)))
    if ranked and any(items.ranked[rest]):
        span = _span(items, ranked)
        loose = "".join(f" or {items.label(item)}" for item in own if item not in ranked)
        return BinUnion(name, span.label + loose, span.words + loose, predicate)
    # `other` has no name of its own, so a union that holds it is named by what it lacks.
    if rest and (
        ranked or items.valued[rest].sum() < items.valued[list(own)].sum() or bins.other in codes
    ):
        if not ranked and (valued := [item for item in rest if items.valued[item]]):
            # As in SQL, `is not x` says nothing of missing cells, so it names them if it has them.
            loose = "".join(
                f" (or is {items.label(item)})" for item in own if not items.valued[item]
            )
            lacking = _either(list(map(items.label, valued))) + loose
        return BinUnion(name, f"not {lacking}", f"{subject} is not {lacking}", predicate)
    label = _either(list(map(items.label, own)))
    return BinUnion(name, label, labelled(subject, label), predicate)


def _span(items: ItemIndex, ranked: Sequence[int]) -> Range:
    """The range that some adjacent ranked items cover, for its wording."""
    bins = items.bins[items.column(ranked[0])]
    first, last = (bins.bins[items.pairs[item][1]] for item in (ranked[0], ranked[-1]))
    if bins.ranged:
        return Range(bins.subject, Interval.half_open(first.low, last.high))
    low, high = float(min(first.values)), float(max(last.values))
    if low < high and items.shifted(ranked[0], -1) is None:
        return Range(bins.subject, Interval(high=high))
    if low < high and items.shifted(ranked[-1], 1) is None:
        return Range(bins.subject, Interval(low))
    return Range(bins.subject, Interval(low, high))


def _predicate(bins: ColumnBins, codes: Sequence[int]) -> Predicate:
    """Exactly the rows of these bins: adjacent ranges are merged, and values make one list."""
    parts: list[Predicate] = []
    ranges = [code for code in codes if bins.bins[code].kind == "range"]
    for _, run in groupby(enumerate(ranges), lambda pair: pair[1] - pair[0]):
        own = [bins.bins[code] for _, code in run]
        parts.append(Range(bins.subject, Interval.half_open(own[0].low, own[-1].high)))
    values = tuple(value for code in codes for value in bins.bins[code].values)
    lacking = tuple(value for each in bins.bins for value in each.values if value not in values)
    unlisted = [code for code in codes if bins.bins[code].kind not in ("range", "values")]
    if bins.other in unlisted and lacking and not bins.transform:
        parts.append(Other(In(bins.subject, lacking)))
        unlisted.remove(bins.other)
    elif values:
        parts.append(In(bins.subject, values))
    return Or((*parts, *map(bins.predicate, unlisted)))


def _either(labels: Sequence[str]) -> str:
    """
    >>> _either(["a"]), _either(["a", "b", "c"])
    ('a', 'a, b or c')
    """
    return listing([shortened(label, _LONGEST_LABEL) for label in labels], len(labels), "or")
