"""Finding a drawn table in a text file, and writing its cells as CSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TextIO

from subtab_cli.notes import note, working
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sources.drawn.aligned import count_comments, find_aligned
from subtab_cli.table.sources.drawn.bordered import find_bordered, find_unruled
from subtab_cli.table.sources.drawn.columns import GAP
from subtab_cli.table.sources.drawn.expanded import find_expanded
from subtab_cli.table.sources.drawn.lines import Drawing, Lines, are_delimited
from subtab_cli.table.sources.drawn.rules import LEFT_OUT, is_rule
from subtab_cli.table.sources.drawn.underlined import find_underlined
from subtab_cli.table.sources.text.shapes import count_filled, shape
from subtab_cli.table.sources.text.skipped import (
    ROW_COUNT,
    kind_of_footer,
    kind_of_title,
    report_other_table,
    report_skipped,
)
from subtab_cli.table.storage.file import File
from subtab_cli.words import plural

# These limits were chosen by experiment.
#: The form of the drawing and its columns are found from this many lines and characters.
_HEAD_LINES, _HEAD_CHARACTERS = 2000, 1 << 18
#: A drawing must show in this many lines, so that other files cost little time.
_GLANCE_LINES = 60
#: This many lines with delimiters above a drawing show that it is in a cell of a delimited file.
_MIN_DELIMITED_LINES = 3

#: How programs print a missing cell, in a column of any type.
_NULLS = frozenset(("NULL", "null", "(null)", "[NULL]", "<null>", "NaN", "nan", "<NA>", "NaT"))
#: What they print in place of the rows or columns that they leave out.
_ELLIPSES = frozenset(("...", "..", "…", "·", "⋮"))
#: A drawing whose lines hold delimiters too has one of these.
_PADDING_OR_RULE = re.compile(r'  | \t|--|─|" "| [|=] |\w: |\*\*\*')


def drawn_as_csv(engine: Engine, file: File, reading: Reading) -> tuple[File, Reading, bool]:
    """A CSV copy of the table that is drawn in a UTF-8 file, and the options that read the copy.

    Any other file comes back as it is. The first row keeps its line number in the copy. The third
    value says whether the copy is known to hold a header and its rows, and nothing else.
    """
    with _opened(file, reading) as lines:
        if (drawing := _find(lines, file, reading)) is None:
            return file, reading, False
        if drawing.guessed and not reading.get("delimiter"):
            note(f"read spaces as the delimiter; {option('delimiter')} overrides")
        copy = replace(file, path=engine.scratch())
        with copy.path.open("w", encoding="utf-8", newline="") as out:
            is_counted = _convert(drawing, lines, out)
    is_plain = is_counted and drawing.has_header and not reading.get("no_header")
    has_header = drawing.has_header or reading.get("skip") is not None
    return copy, {**reading, "delimiter": ",", "skip": 0 if has_header else None}, is_plain


def is_drawn(file: File, reading: Reading) -> bool:
    with _opened(file, reading) as lines:
        return _find(lines, file, reading) is not None


@contextmanager
def _opened(file: File, reading: Reading) -> Iterator[Lines]:
    with file.path.open(encoding="utf-8-sig", newline="") as text:
        lines = Lines(text, file.name)
        lines.skip(reading.get("skip") or 0)
        yield lines


def _find(lines: Lines, file: File, reading: Reading) -> Drawing | None:
    if reading.get("delimiter") not in (None, " ", "space"):
        return None
    head = lines.peek(_HEAD_LINES, _HEAD_CHARACTERS)
    doubtful = file.suffix in (".csv", ".tsv") and not reading.get("delimiter")
    # A Markdown page may have much text above its table.
    glance = head if file.suffix == ".md" else head[: count_comments(head) + _GLANCE_LINES]
    if are_delimited(glance) and not _PADDING_OR_RULE.search("\n".join(glance)):
        return None
    return _drawing(glance, doubtful) and _drawing(head, doubtful)


def _drawing(head: Sequence[str], doubtful: bool) -> Drawing | None:
    for at in range(len(head)):
        drawing = find_expanded(head, at) or find_bordered(head, at) or find_underlined(head, at)
        if drawing:
            break
    else:
        drawing = find_unruled(head) or find_aligned(head, doubtful=doubtful)
    return None if not drawing or _is_in_delimited(head[: drawing.titles]) else drawing


def _is_in_delimited(above: Sequence[str]) -> bool:
    """Whether the lines above a drawing are the rows of a delimited file, or an open cell."""
    is_quoted = "".join(above).count('"') % 2 == 1 and are_delimited(above[:1])
    last = above[count_comments(above) :][-_MIN_DELIMITED_LINES:]
    return is_quoted or (len(last) == _MIN_DELIMITED_LINES and all(last) and are_delimited(last))


def _convert(drawing: Drawing, lines: Lines, out: TextIO) -> bool:
    """Write the table, and return whether the drawing's own count shows that every row is data."""

    def describe(number: int) -> str:
        return f"line {number:,} of {lines.name}"

    titles = [(lines.number, [line.strip()]) for line in islice(lines, drawing.titles)]
    above = [(kind_of_title(row), at, row) for at, row in titles if _has_text(row[0])]
    report_skipped(above, "above", describe)
    with working(f"reading {lines.name}"):
        count, repeats = _write(filter(None, drawing.rows(lines)), lines, out)
    below = list(_below(lines))
    report_skipped(((kind_of_footer(row), at, row) for at, row in below), "below", describe)
    is_counted = False
    for at, (text,) in below:
        stated = ROW_COUNT.fullmatch(text)
        if LEFT_OUT.search(text):
            lines.elision = lines.elision or at
        elif stated and not lines.elision:
            number = int(re.sub(r"\D", "", stated[1]))
            is_counted = number == count + repeats
            if number != count and not is_counted:
                message = f"read {plural(count, 'row')}, but {describe(at)} counts {stated[1]}"
                report_event(EventKind.PARTIAL_TABLES, 1, message)
    if lines.unkeyed and not any(ROW_COUNT.fullmatch(text) for _, (text,) in below):
        note(f"took {describe(lines.unkeyed)} as a row, though it may continue the cells above it")
    if lines.elision:
        message = f"{describe(lines.elision)} shows that this is only a part of the table"
        report_event(EventKind.PARTIAL_TABLES, 1, message)
    return is_counted


def _write(rows: Iterator[list[str]], lines: Lines, out: TextIO) -> tuple[int, int]:
    """Write the rows. Of those below the first, return how many differ from it and repeat it."""
    header = next(rows, [])
    out.write("\n" * (lines.number - 1))
    plain = csv.writer(out, lineterminator="\n")
    # Bare delimiters would be skipped as an empty line, and a bare # as a comment.
    quoted = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL)
    elided = [at for at, name in enumerate(header) if name in _ELLIPSES]

    def shown(row: list[str]) -> list[str]:
        return [cell for at, cell in enumerate(row) if at not in elided] if elided else row

    if elided:
        lines.mark_elision()
    quoted.writerow(shown(header))
    count = repeats = 0
    for row in rows:
        if row[0] in _ELLIPSES and _is_elision(row):
            lines.mark_elision()
            continue
        cells = ["" if cell in _NULLS else cell for cell in shown(row)]
        is_cell = not cells[0] or (cells[0][0] == "#" and len(cells) > 1)
        (quoted if is_cell or row == header else plain).writerow(cells)
        count += row != header
        repeats += row == header
        is_lone = not all(row) and count_filled(row) == 1 < len(row) - 1
        if is_lone or (not row[0] and any(row) and "number" not in map(shape, row)):
            lines.unkeyed = lines.unkeyed or lines.number
    return count, repeats


def _is_elision(row: list[str]) -> bool:
    """Whether a row stands for those left out. Plain dots in a single column may be its value."""
    return _ELLIPSES.issuperset(filter(None, row)) and (len(row) > 1 or not row[0].isascii())


def _below(lines: Lines) -> Iterator[tuple[int, list[str]]]:
    """The lines below the table with their numbers, down to any second table."""
    while following := lines.peek(2):
        texts = [line.strip(" │|") for line in following]
        is_names = len(texts) == 2 and _has_text(texts[0]) and not ROW_COUNT.match(texts[0])
        is_ruled = is_rule(following[-1]) and following[-1][0] not in "└╰"
        if is_names and (is_ruled or all(map(GAP.search, texts))):
            return report_other_table(lines.name, lines.number + 1)
        if is_rule(following[0]) and len(texts) == 2 and re.match("[|│]", following[1]):
            return report_other_table(lines.name, lines.number + 1)
        next(lines)
        if _has_text(texts[0]):
            yield lines.number, [" ".join(texts[0].split())]
    return None


def _has_text(line: str) -> bool:
    return bool(line) and not is_rule(line)
