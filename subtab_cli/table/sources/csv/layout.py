"""Finding where the table starts and ends in a delimited file, and the names of its columns."""

import codecs
import re
from collections.abc import Sequence
from functools import partial
from itertools import islice, takewhile

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.sources.csv.dialect import (
    ANY_PAGE,
    Layout,
    find_dialect,
    is_prose,
    usual_width,
)
from subtab_cli.table.sources.csv.extent import without_footer_and_totals
from subtab_cli.table.sources.csv.lines import (
    Dialect,
    Record,
    describe_line,
    line_number,
    read_lines,
    read_records,
)
from subtab_cli.table.sources.text import header
from subtab_cli.table.sources.text.names import (
    has_row_labels,
    header_rows,
    is_horizontal_rule,
    is_units,
    names_from,
    resized,
)
from subtab_cli.table.sources.text.second_table import starts_table
from subtab_cli.table.sources.text.shapes import (
    Row,
    is_all_text,
    is_clear_header,
    shape,
    value_columns,
)
from subtab_cli.table.sources.text.skipped import (
    PAGE_NUMBER,
    kind_of_title,
    quote,
    report_other_table,
    report_skipped,
)
from subtab_cli.table.sources.text.unsplit import note_if_unsplit
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import check_width

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_LINE_ENDS = frozenset(("\n", "\r\n", "\r"))

# These limits were chosen by experiment.
#: The number of records that a possible title is compared with.
_COMPARED_RECORDS = 20
#: If more than this share of rows have a value in an unnamed last column, it is a real column and
#: not a trailing delimiter.
_MAX_OVERFLOW_SHARE = 0.1
#: Only this many lines above the rows are looked for among them, to bound the time.
_MAX_TOP_LINES = 6

_QUOTED_NAME = re.compile(r"""="[^"]+"|'[^']+\'""")
_ESCAPED = re.compile(r"(?:[^\\]|\\[\\nrt])*")
_FORMULA = re.compile(r'="[^"]*"')


def find_layout(file: File, reading: Reading, *, from_sheet: bool = False) -> Layout:
    """A UTF-8 file's layout.

    `from_sheet` means that the file was converted from a spreadsheet, so an unnamed last column is
    never put down to a trailing delimiter.
    """
    start, delimiter = _start(file, reading)
    found, head = find_dialect(file, start, delimiter)
    dialect = found or Dialect(",")
    rows = [record.cells if found else [",".join(record.cells)] for record in head]
    if not any(map(any, rows)):
        raise InputError(f"{file.name} is empty")
    if not found:
        note_if_unsplit([row[0] for row in rows if row[0]], file.name)
    elif dialect.quoting:
        note(f"read {dialect.quoting.value} in {file.name}")
    width = usual_width(rows)
    check_width(width, file.name)
    first = next(at for at, row in enumerate(rows) if any(row))
    if reading.get("skip") is None:
        first = _skip_titles(file, head, rows, first, dialect)
    end = file.path.stat().st_size
    if cut := _second_table(rows, first):
        report_other_table(file.name, line_number(file, head[cut].end))
        end, head, rows = head[cut].start, head[:cut], rows[:cut]
        width = usual_width(rows[first:])
    names, body = _names(file, head, rows, first, width, reading)
    check_width(len(names), file.name)
    begin = head[body].start if body < len(head) else head[-1].end
    newline = "\r\n" if head[first].text.endswith("\r\n") else "\n"
    trailing = not from_sheet and _has_trailing_delimiter(names, head[body:], dialect)
    if body > first and not trailing:
        _report_unnamed(file, head[body:], len(rows[first]), names)
    data = [row for row in rows[body:] if len(row) == len(names) > 1]
    values, escapes = tuple(value_columns(data)), not dialect.quoting and _has_escapes(data)
    if escapes:
        note(f"read a backslash as an escape in {file.name}, since it has \\N for missing cells")
    layout = Layout(
        dialect,
        tuple(names),
        begin,
        end,
        newline,
        trailing,
        top_lines=_top_lines(head[:body], rows[first], data, dialect.delimiter),
        comments=0 in values or _allows_comments(data),
        keyed=0 in values,
        escapes=escapes,
        formulas=any(_FORMULA.fullmatch(cell) for row in data for cell in row),
        values=values if data and body > first else None,
    )
    return without_footer_and_totals(file, layout, head[body:], rows[body:])


def plain_layout(file: File) -> Layout:
    """The layout of a CSV file that is known to hold a header and its rows, and nothing else."""
    names = next(record for record in read_records(file, 0, Dialect(",")) if record.fields)
    return Layout(Dialect(","), tuple(names.cells), names.end, file.path.stat().st_size, "\n")


def _allows_comments(data: Sequence[Row]) -> bool:
    """Whether no row of `data` starts with #, but for some comments that have a row's width."""
    marked = [row[0] for row in data if row[0].startswith("#")]
    return len(marked) < len(data) and all(cell.startswith("# ") for cell in marked)


def _has_escapes(data: Sequence[Row]) -> bool:
    """Whether some cells are \\N, and others have backslashes, each of which starts an escape."""
    cells = {cell for row in data for cell in row if "\\" in cell}
    others = cells - {"\\N"}
    return bool(others) and others != cells and all(map(_ESCAPED.fullmatch, others))


def _second_table(rows: Sequence[Row], first: int) -> int | None:
    """The blank row after which another table starts, if that is among the first `rows`."""
    for at in range(first + 2, len(rows)):
        above = list(filter(any, rows[first + 1 : at])) if not any(rows[at]) else []
        if (
            above
            and len(rows[first]) > 1
            and starts_table(rows[at + 1 :], rows[first], value_columns(above))
        ):
            return at
    return None


def _top_lines(top: Sequence[Record], names: Row, data: Sequence[Row], mark: str) -> frozenset[str]:
    """The lines above the rows, unless a row of `data` could be the same as the header.

    The header may come again with or without quotes, where several programs wrote the file.
    """
    others = (row for row in data if [row[0].lstrip("\ufeff"), *row[1:]] != names)
    alike = any(a == b != "" for row in others for a, b in zip(row, names, strict=False))
    if not data or "text" not in map(shape, names) or (alike and not is_clear_header(names, data)):
        return frozenset()
    records = [record for record in top[-_MAX_TOP_LINES:] if any(record.cells)]
    lines = [record.text.rstrip("\r\n") for record in records]
    lines[:-1] = [PAGE_NUMBER.sub(ANY_PAGE, line) for line in lines[:-1]]
    for fields in (record.fields for record in records[-1:] if mark not in "".join(record.fields)):
        lines += [mark.join(fields), mark.join(f'"{field}"' for field in fields)]
    return frozenset(lines)


def _start(file: File, reading: Reading) -> tuple[int, str | None]:
    """The byte at which to look for the table, and any delimiter that the user or file gives."""
    if (given := reading.get("delimiter")) is not None:
        given = _NAMED.get(given.lower(), given)
        if len(given) != 1 or not given.isascii() or given in '"\r\n\0':
            raise UsageError(
                f'{option("delimiter")} takes one ASCII character or "tab", not "{given}"'
            )
    start = len(codecs.BOM_UTF8) if file.head(3) == codecs.BOM_UTF8 else 0
    start += sum(map(len, islice(read_lines(file, start), reading.get("skip") or 0)))
    start += sum(map(len, takewhile(_LINE_ENDS.__contains__, read_lines(file, start))))
    line = next(read_lines(file, start), "")
    if for_excel := re.fullmatch(r'"?sep=([ !#-~\t])"?\1*[\r\n]+', line):
        return start + len(line), given or for_excel[1]
    return start, given


def _skip_titles(
    file: File, head: Sequence[Record], rows: list[list[str]], top: int, dialect: Dialect
) -> int:
    """Report the titles, which start at row `top`, and return the index of the row after them."""
    width = usual_width(rows)
    if _is_sentence(head[top], head[top + 1 :], width):
        rows[top] = [f"{dialect.delimiter} ".join(rows[top])]
    first = header.title_rows(rows, width)
    titles = zip(head[:first], rows, strict=False)
    lines = [(kind_of_title(row), record.start, row) for record, row in titles if any(row)]
    report_skipped(lines, "above", partial(describe_line, file))
    return first


def _is_sentence(line: Record, below: Sequence[Record], width: int) -> bool:
    """Whether a first line's delimiters are punctuation, as in the title "Sales, March 2024"."""
    records = [record for record in below[:_COMPARED_RECORDS] if record.fields]
    if width == 1 or len(records) < 2 or not is_prose(line.fields) or is_prose(records[0].fields):
        return False
    names, *rows = (record.cells for record in records)
    if len(names) != width or not is_all_text(names):
        return False
    return len(line.fields) != width or is_clear_header(names, rows)


def _names(
    file: File,
    head: Sequence[Record],
    rows: Sequence[list[str]],
    first: int,
    width: int,
    reading: Reading,
) -> tuple[list[str], int]:
    """The columns' names, and the index of the row at which the data starts."""
    names, below = rows[first], [row for row in rows[first + 1 :] if any(row)]
    if reading.get("no_header"):
        return [""] * max(width, len(names)), first
    count = header_rows(rows[first:], sure=reading.get("skip") is not None)
    if count == 1 and reading.get("skip") is None and not header.is_header(names, below):
        hint = f"{option('skip', 0)} makes it the header"
        note(f"found no header, so the first line is a row; {hint}")
        return [""] * max(width, len(names)), first
    if count > 1:
        names, below = names_from(rows[first : first + count]), below[count - 1 :]
        are_units = names == rows[first] and is_units(rows[first + 1], below)
        role = "units" if are_units else "part of the header"
        where, second = describe_line(file, head[first + 1].start), quote(rows[first + 1])
        report_event(EventKind.TITLE_LINES, count - 1, f"took {where} as {role}: {second}")
    if all(map(_QUOTED_NAME.fullmatch, names)):
        names = [name.removeprefix("=")[1:-1] for name in names]
    if has_row_labels(names, below, width, head[-1].text.startswith('"')):
        short = f"the header on {describe_line(file, head[first].start)} is one name short"
        message = f"{short}, so the first column is taken to name the rows"
        report_event(EventKind.RENAMED_COLUMNS, 1, message)
        names = ["", *names]
    else:
        names = resized(names, below, width)
    body = first + count
    # sqlcmd draws a dash under each character of a name, however short that is.
    dashes = ["-" * len(name) for name in names] if value_columns(below) else None
    if any(is_horizontal_rule(row) or row == dashes for row in rows[body:][:1]):
        note(f"skipped the dashes under the header, on {describe_line(file, head[body].start)}")
        body += 1
    return names, body


def _has_trailing_delimiter(names: Sequence[str], body: Sequence[Record], dialect: Dialect) -> bool:
    """Whether the last column exists only because lines end in a delimiter."""
    if names[-1] or not any(names) or dialect.delimiter == " ":
        return False
    lines = [record.text.rstrip("\r\n") for record in body if len(record.fields) == len(names)]
    others = sum(not line.endswith(dialect.delimiter) for line in lines)
    return 2 * others < len(lines) and others <= max(1, _MAX_OVERFLOW_SHARE * len(lines))


def _report_unnamed(file: File, body: Sequence[Record], named: int, names: Sequence[str]) -> None:
    """Report the first rows that have cells in columns which `resized` added to the header."""
    if len(names) <= named or names[-1]:
        return
    rows = [record for record in body if any(record.cells)]
    if long := [record for record in rows if any(record.cells[named : len(names)])]:
        message = (
            f"{len(long):,} of the first {len(rows):,} rows have more cells than the header, "
            f"first on {describe_line(file, long[0].start)}: the rest are in unnamed columns"
        )
        report_event(EventKind.LONG_ROWS, len(long), message)
