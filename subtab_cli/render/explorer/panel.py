"""What stands beside the table: the distribution and the findings of one column."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.api.explorer.overview import Cell, Overview
from subtab_cli.preview.distributions import BinShare, ColumnDistribution
from subtab_cli.preview.result import SubTable
from subtab_cli.render.cells import type_name
from subtab_cli.render.explorer.lines import fitted
from subtab_cli.render.shapes import shape_number, value_range
from subtab_cli.render.subtable_words import rule_text, unusual_sentences
from subtab_cli.render.text import hanging, plain, wrapped
from subtab_cli.words import packed, percent, plural

if TYPE_CHECKING:
    from subtab_cli.quality.results import Finding

_EIGHTHS = " ▏▎▍▌▋▊▉"
#: The width of a share such as `0.4%`, with the space before it.
_SHARE = 5
#: A bar keeps this width however long the values are.
_SHORTEST_BAR = 4


def panel_lines(
    overview: Overview,
    name: str,
    cell: Cell | None,
    findings: Sequence["Finding"] | None,
    width: int,
    *,
    compared: bool,
) -> list[Text]:
    """The bin of the `cell` under the cursor is marked. `findings` are None until known."""
    column, room = overview.columns[name], width - 1
    heading, bins = bin_lines(column.shares, room, compared=compared)
    lines = [*summary_lines(column, room, sampled=overview.is_sampled), heading]
    lines = [Text.assemble(" ", line) for line in lines]
    for each, own in zip(column.shares, bins, strict=True):
        is_current = cell is not None and cell.code == each.code
        for at, line in enumerate(own):
            mark = "▸" if is_current and not at else " "
            lines.append(Text.assemble(mark, line, style="bold" * is_current))
    told = [] if findings is None else _finding_lines(findings, room)
    return [*lines, Text(), *(Text.assemble(" ", line) for line in told)]


def preview_remarks(preview: SubTable, width: int, height: int) -> list[Text]:
    """What is unusual and the strongest rules, as far as they fit under the preview's rows."""
    if preview.is_whole:
        return []
    told = [("Unusual", sentence) for sentence in unusual_sentences(preview)]
    told += [
        ("Rule", f"{rule_text(rule)} ({percent(rule.confidence)})") for rule in preview.highlights
    ]
    lines = [Text()]
    for lead, sentence in told:
        more = list(hanging(Text(f" {lead:7}", "dim"), plain(sentence, "dim"), width))
        lines += more if len(lines) + len(more) <= height else []
    return lines[: max(height, 0)]


def summary_lines(column: ColumnDistribution, width: int, *, sampled: bool) -> list[Text]:
    shape = column.shape
    distinct = f"{shape.distinct:,}{'+' * shape.may_have_more} distinct"
    facts = [type_name(shape.column), "unique" if shape.unique else distinct]
    if shape.histogram:
        facts.append(value_range(shape))
        if shape.column.kind.numeric:
            facts.append(f"median {shape_number(shape, shape.median)}")
    lines = packed(facts + ["from a sample"] * sampled, ", ", width, cell_len)
    return [plain(column.name, "bold", width), *(plain(line, "dim", width) for line in lines)]


def bin_lines(
    shares: Sequence[BinShare], width: int, *, compared: bool
) -> tuple[Text, list[list[Text]]]:
    """A heading, and the lines of each bin. If `compared`, the whole table's share stands beside.

    A range that is cut would read as another, so long ranges stand above their bars.
    """
    room = width - _SHARE * (1 + compared) - 1
    labels = [
        plain(each.label, "" if each.kind in ("range", "values") else "italic", width)
        for each in shares
    ]
    longest = max((label.cell_len for label in labels), default=0)
    has_ranges = any(each.kind == "range" for each in shares)
    is_stacked = has_ranges and longest >= room
    label_width = 1 if is_stacked else min(longest, room - (1 if has_ranges else _SHORTEST_BAR))
    bar_width = room - label_width
    top = max((each.share for each in shares), default=0) or 1
    bins = []
    for each, label in zip(shares, labels, strict=True):
        bar = _bar(each.share / top * bar_width).ljust(bar_width)
        beside = fitted(Text() if is_stacked else label, label_width)
        line = Text.assemble(beside, " ", (bar, "cyan"), _share(each.share))
        line.append(_share(each.overall) * compared, "dim")
        bins.append([label, line] if is_stacked else [line])
    return Text(("here" + "all".rjust(_SHARE)).rjust(width) * compared, "dim"), bins


def _share(share: float) -> str:
    """Shares at the very ends get shorter words than usual, to fit.

    >>> [_share(share) for share in (0.0001, 0.004, 0.995, 1)]
    [' <.1%', ' 0.4%', ' >99%', ' 100%']
    """
    return (">99%" if 0.99 < share < 1 else percent(share).replace("<0.1", "<.1")).rjust(_SHARE)


def _bar(length: float) -> str:
    """
    >>> _bar(2.5), _bar(0.01), _bar(0)
    ('██▌', '▏', '')
    """
    whole, eighths = divmod(max(round(8 * length), length > 0), 8)
    return "█" * whole + _EIGHTHS[eighths].strip()


def _finding_lines(findings: Sequence["Finding"], width: int) -> Iterator[Text]:
    from subtab_cli.render.profile import SEVERITY_STYLES  # the first screen needs no profile

    if not findings:
        yield from wrapped("This column has no findings.", "dim", width)
    for one in findings:
        sign = Text("!" if one.severity.rank else "i", SEVERITY_STYLES[one.severity])
        yield from hanging(sign, plain(f"{plural(one.count, 'row')}, {one.message}"), width)
