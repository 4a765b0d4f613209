"""The sentences around a sub-table: its size, its targets, its rules and what is unusual."""

from collections.abc import Iterator

from subtab_cli.preview.highlights import Highlight
from subtab_cli.preview.result import RARE, SubTable
from subtab_cli.preview.targets import TargetCounts
from subtab_cli.preview.unusual import Unusual
from subtab_cli.render.cells import MISSING, readable
from subtab_cli.render.shapes import time_span
from subtab_cli.render.text import short_name
from subtab_cli.render.view import LONGEST_CELL
from subtab_cli.spelling import option
from subtab_cli.table.predicates import labelled
from subtab_cli.table.schema.column import Kind
from subtab_cli.words import listing, percent, plural, shortened

_KEYS = {
    "missing": f"{MISSING} missing",
    "invalid": "! not of the column's type",
    "rare": f"† rare (<{RARE:.0%})",
}


def title(result: SubTable) -> str:
    """The table's name and size, and the span of its first column of dates."""
    rows = plural(result.total_rows, "row")
    if result.estimated_rows:
        rows = f"about {plural(int(float(f'{result.total_rows:.3g}')), 'row')}"
    size = f"{rows} × {plural(result.total_columns, 'column')}"
    dated = [
        shape
        for shape in result.shapes
        if shape.column.kind in (Kind.DATE, Kind.TIMESTAMP) and shape.top and shape.missing < 0.5
    ]
    about = "" if result.exact_ranges else "about "
    span = f", {dated[0].column.name} from {about}{time_span(dated[0])}" if dated else ""
    return f"{short_name(result.name)}: {size}{span}"


def legend(result: SubTable) -> str:
    """How the rows were chosen, what the signs mean, and whether figures come from a sample."""
    marks = {mark for row in result.marks for mark in row}
    if result.is_whole:
        marks.discard("rare")
    else:
        marks |= {"missing" for shape in result.shapes if shape.missing}
        marks |= {"invalid" for shape in result.shapes if shape.invalid}
    keys = [key for mark, key in _KEYS.items() if mark in marks]
    if result.head:
        keys.insert(0, f"The first {plural(result.head, 'row')}, then a spread down to the last.")
    if result.sampled_rows < result.total_rows:
        estimates = "Shares and rules" if result.exact_ranges else "Ranges, shares and rules"
        if result.estimated_rows:
            estimates = "The count, row numbers, ranges, shares and rules"
        remedy = f"; {option('exact')} reads all rows" * result.partly_read
        keys.append(f"{estimates} are estimates from a sample of {result.sampled_rows:,}{remedy}.")
    return "   ".join(keys)


def target_lines(result: SubTable) -> Iterator[str]:
    """For each target, the exact share of each class. Categories come commonest first."""
    for target in result.classes:
        yield f"{target.bins.column.name}, in all rows: {', '.join(_classes(target))}"


def _classes(target: TargetCounts) -> Iterator[str]:
    bins, counts = target.bins, target.counts
    codes = [code for code, count in enumerate(counts) if count]
    if not bins.ranged:
        codes.sort(key=lambda code: (code >= bins.other, -counts[code]))
    for code in codes:
        share = counts[code] / sum(counts)
        exact = f" ({plural(counts[code], 'row')})" * (share < RARE or code == target.wanted)
        label = _short(bins.bins[code].label)
        yield f"{percent(share)} {'are ' * bins.ranged}{label}{exact}"


def unusual_sentences(result: SubTable) -> list[str]:
    return [_unusual(each, result) for each in result.unusual]


def _unusual(case: Unusual, result: SubTable) -> str:
    whole = result.sampled_rows == result.total_rows
    share = percent(case.count / result.sampled_rows)
    rows = plural(case.count, "row") if whole else f"{share} of rows"
    have = "has" if whole and case.count == 1 else "have"
    if case.kind == "repeats":
        return f"{rows} {'repeats' if case.count == 1 else 'repeat'} an earlier one"
    name = case.columns[0]
    if case.kind == "gaps":
        return f"{rows} {have} no {listing(case.columns, 3).replace(' and ', ' or ')}"
    shape = next(shape for shape in result.shapes if shape.column.name == name)
    (cell,) = readable(shape.column, [case.cell], shape.grouped)
    if case.kind == "invalid":
        kind = "number" if shape.column.kind.numeric else shape.column.kind.value
        return f'{name} is not a {kind} in {rows}, such as "{_short(str(case.cell))}"'
    if case.kind == "rare":
        return f"{rows} {have} {labelled(name, _short(str(cell)))}"
    (usual,) = readable(shape.column, [shape.column.spell(shape.median)], shape.grouped)
    if case.row is None:
        return f"{name} reaches {cell} (the median is {usual})"
    row = f"{'~' * result.estimated_rows}row {case.row}"
    where = f"{row} has" if case.count == 1 else f"{rows} {have}"
    return f"{where} {name} {cell} (the median is {usual})"


def rule_text(rule: Highlight) -> str:
    *premise, conclusion = (
        item.words if len(item.bin) <= LONGEST_CELL else labelled(item.column, _short(item.bin))
        for item in (*rule.premise, rule.conclusion)
    )
    return f"{' and '.join(premise)} → {conclusion}"


def figures_text(rule: Highlight) -> str:
    usual = percent(rule.confidence / rule.lift)
    return (
        f"support {percent(rule.support)}, confidence {percent(rule.confidence)} ({usual} overall)"
    )


def _short(value: str) -> str:
    return shortened(value, LONGEST_CELL)
