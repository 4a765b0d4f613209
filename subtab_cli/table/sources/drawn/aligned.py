"""Tables with only spaces between cells: ps, df, kubectl, docker, pandas and R's write.table."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

from subtab_cli.table.sources.drawn.columns import GAP, Splitter, Words, words
from subtab_cli.table.sources.drawn.lines import Drawing, Lines
from subtab_cli.table.sources.drawn.rules import (
    down_to_footer,
    is_below_table,
    is_faint_rule,
    is_rule,
)
from subtab_cli.table.sources.drawn.spacing import find_splitter
from subtab_cli.table.sources.text.shapes import (
    are_types,
    count_filled,
    is_all_text,
    is_clear_header,
    shape,
)
from subtab_cli.table.sources.text.skipped import ROW_COUNT

# These limits were chosen by experiment.
#: The header is at most this many lines below the top or the opening comments. `top` has seven.
_MAX_TITLES = 10
#: A table needs this many rows for each line that is skipped directly above it.
_ROWS_PER_TITLE = 2
#: A line is compared with this many rows to tell whether it is one of them.
_COMPARED_ROWS = 5
#: A footer or a break between pages has at most this many lines.
_FOOTER_LINES = 3


def find_aligned(head: Sequence[str], *, doubtful: bool) -> Drawing | None:
    """The table in the `head`, if spaces divide its lines alike."""
    comments = count_comments(head)
    for top in range(max(0, comments - 1), min(len(head), comments + _MAX_TITLES)):
        names = _uncommented(head[top]) if top < comments else head[top]
        if len(names.split()) < 2 or is_rule(names):
            continue
        rows = [line for line in down_to_footer(head[top + 1 :]) if line[0] != "#"]
        rows = rows[any(map(_is_types, rows[:1])) :]
        if not rows or not _are_titles(head[comments:top], rows, head[top + 1 + len(rows) :]):
            continue
        # The last comment is the header only if it has a name for each cell.
        counts = len(names.split()), len(GAP.split(names.strip()))
        if top < comments and len(words(rows[0])) not in counts:
            continue
        splitter = find_splitter(names, rows, doubtful)
        if splitter and not _is_above_header(names, rows, splitter.width, doubtful):
            read = partial(spaced_rows, splitter=splitter, names=names)
            return Drawing(top, read, has_header=False, guessed=True)
    return None


def _is_above_header(line: str, rows: Sequence[str], width: int, doubtful: bool) -> bool:
    """Whether a line is a sentence, and the first of its supposed `rows` names more columns."""
    names, *rest = rows
    if GAP.search(line) or len(rest) < _ROWS_PER_TITLE or not is_all_text(names.split()):
        return False
    own = find_splitter(names, rest, doubtful)
    if not own or own.width <= width:
        return False
    return is_clear_header(own.split(names), list(map(own.split, rest)))


def count_comments(lines: Sequence[str]) -> int:
    """How many of the first lines are comments or blank."""
    return len(list(takewhile(lambda line: line[:1] in "#", lines)))


def _is_types(line: str) -> bool:
    """Whether a line holds the types that R prints under the names, such as <dbl>."""
    return line.lstrip().startswith("<") and are_types(line.split())


def _uncommented(line: str) -> str:
    return line.lstrip("#").rjust(len(line))


def _are_titles(above: Sequence[str], rows: Sequence[str], below: Sequence[str]) -> bool:
    """Whether the lines `above` a supposed table are titles, and not rows or a longer text."""
    if not any(above):
        return True
    nearest = list(takewhile(str.strip, reversed(above)))
    is_paragraph = sum(map(bool, below)) > max(len(rows), _MAX_TITLES)
    if is_paragraph or len(rows) < _ROWS_PER_TITLE * len(nearest):
        return False
    shapes = [list(map(shape, line.split())) for line in (above[-1], *rows[:_COMPARED_ROWS])]
    return shapes[0] not in shapes[1:]


def spaced_rows(lines: Lines, splitter: Splitter, names: str = "") -> Iterator[list[str]]:
    """The rows down to a footer, or to a blank line after which the columns are others.

    The end of the header and each blank line give no cells. `names` replaces the first line.
    """
    first = next((line for line in lines if not is_rule(line)), "")
    header, following = splitter.split(names or first), "".join(lines.peek(1))
    cells = splitter.split(following)
    if (is_faint_rule(following) and "--" in following) or _is_types(following):
        next(lines)
    elif not header[0] and any(cells[:1]) and not any(cells[1:]):
        header[0] = next(lines).strip()  # pandas gives the name of the index a line of its own
    is_labelled = isinstance(splitter, Words) and len(cells) == splitter.width == len(header) + 1
    yield [""] * is_labelled + header
    yield []
    for line in lines:
        if not line.strip() and _goes_on(lines, header, splitter):
            yield []
        elif is_below_table(line) and _ends_table(line, lines, splitter):
            return lines.put_back(line)
        elif not is_rule(line):
            yield [line] if line[0] == "#" and not splitter.fits(line) else splitter.split(line)
    return None


def _ends_table(line: str, lines: Lines, splitter: Splitter) -> bool:
    """Whether a line that may be below the table is. An error amid the rows is one of them."""
    is_near_end = len(lines.peek(_FOOTER_LINES)) < _FOOTER_LINES
    is_lined_up = bool(GAP.search(line)) and splitter.fits(line) and all(splitter.split(line))
    is_no_row = len(line.split()) < 2 or line[0] == "#" or bool(ROW_COUNT.fullmatch(line.strip()))
    return is_no_row or (is_near_end and not is_lined_up)


def _goes_on(lines: Lines, header: list[str], splitter: Splitter) -> bool:
    """Whether the next line that is not blank is a row of the table, or its header again."""
    line = next(filter(str.strip, lines.peek(_FOOTER_LINES)), "")
    cells = splitter.split(line)
    is_other_header = all(cell.isupper() for cell in (*header, *cells))
    is_row = splitter.fits(line) and 2 * count_filled(cells) > len(header)
    return cells == header or (is_row and not is_other_header)
