"""Tables with a line for each cell, as psql, mysql, sqlite3 and Spark can print them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile

from subtab_cli.errors import InputError
from subtab_cli.table.sources.drawn.lines import Drawing, Lines
from subtab_cli.table.sources.drawn.rules import is_below_table, is_rule
from subtab_cli.table.sources.drawn.wrapping import joined_by_marks

_HEADING = re.compile(
    r"[-+\u2500-\u257f]+(\[ RECORD \d+ \]|RECORD \d+)[-+\u2500-\u257f]*|\*+ \d+\. row \*+"
    r"|\* Record \d+ *"
)
#: What stands between a name and its value, in the first line of a record.
_SEPARATOR = re.compile(r" [|│║] |: ")
#: sqlite3 prints `name = value`, and its later versions `name: value`.
_NAME_AND_SIGN = re.compile(r" *\S.*?( = |: )")
_BARS = "|│║"
#: Fewer lines such as `a = 1` may have their signs in the same place by chance.
_MIN_LINED_UP = 3
#: The line breaks in a value are followed for this many lines.
_MAX_VALUE_LINES = 200

_Record = list[list[str]]


def find_expanded(head: Sequence[str], at: int) -> Drawing | None:
    """The table whose first record starts on line `at` of the `head`."""
    if _HEADING.fullmatch(head[at]) and (first := "".join(head[at + 1 : at + 2])):
        boxed = first[0] in _BARS
        separator = None if head[at].startswith("* ") else _SEPARATOR.search(first, boxed)
        if span := separator.span() if separator else _first_gutter(head[at + 1 :]):
            split = partial(_split, span=span, boxed=boxed)
            marked = bool(re.search(r"\[|\* Record", head[at]))
            return Drawing(at, lambda lines: _rows(map(split, _headed(lines)), lines, marked))
    return _without_headings(head) if at == 0 else None


def _without_headings(head: Sequence[str]) -> Drawing | None:
    """The table whose names are aligned at their right, with a blank line between two records."""
    if not (found := _NAME_AND_SIGN.match(head[0])):
        return None
    name, sign, filled = found[0], found[1].rstrip(), list(filter(None, head))
    lined_up = [line for line in filled if line.startswith(sign, found.start(1))]
    names = [line[: found.start(1)] for line in takewhile(bool, head) if line in lined_up]
    is_table = 1 < len(set(names)) == len(names) and 2 * len(lined_up) > len(filled)
    has_more = any(not above and line.startswith(name.rstrip()) for above, line in pairwise(head))
    is_padded = len(lined_up) >= _MIN_LINED_UP and any(own[0] == " " for own in names)
    if not is_table or not (has_more or is_padded):
        return None
    split = partial(_split, span=found.span(1), boxed=False)
    return Drawing(0, lambda lines: _rows(map(split, _parted(lines, name)), lines, False))


def _first_gutter(lines: Sequence[str]) -> tuple[int, int] | None:
    """The space after which all values of the first record start, where no sign marks it."""
    record = list(takewhile(lambda line: line and not _HEADING.fullmatch(line), lines))
    for at in range(max(map(len, record), default=0)):
        if all(re.match(r" \S| *$", line[at:]) for line in record):
            return at, at + 1
    return None


def _headed(lines: Lines) -> Iterator[list[str]]:
    """The lines of each record, where a heading stands above each."""
    record: list[str] = []
    next(lines)
    for line in lines:
        if _HEADING.fullmatch(line):
            yield record
            record = []
        elif is_rule(line) and not re.search(f"[{_BARS}] ", line):
            continue
        elif is_below_table(line) and not _goes_on(lines):
            lines.put_back(line)
            break
        else:
            record.append(line)
    yield record


def _goes_on(lines: Lines) -> bool:
    """Whether a blank line is inside a value, since a later record's heading follows."""
    headings = [own for own in lines.peek(_MAX_VALUE_LINES) if _HEADING.fullmatch(own)]
    return bool(headings) and not re.search(r"\D[01]\D", headings[0])


def _parted(lines: Lines, first_name: str) -> Iterator[list[str]]:
    """The lines of each record, where a blank line stands between two."""
    record: list[str] = []
    for line in lines:
        if line.startswith(first_name.rstrip()) and record[-1:] == [""]:
            yield record[:-1]
            record = []
        record.append(line)
    yield record


def _split(lines: list[str], span: tuple[int, int], boxed: bool) -> _Record:
    """The names and values of a record. A line with no separator continues the value above."""
    start, end = span
    sign, record = lines[0][start:end].strip() if lines else "", list[list[str]]()
    for line in lines:
        if line[start:end].strip() in (sign, sign + ".", sign + "…") or not record:
            value = line.rstrip()[end - 1 : -1] if boxed else line[end - 1 :]
            record.append([line[boxed:start].strip(), value])
        else:
            record[-1][1] += f"\n{line}"
    return record


def _rows(records: Iterator[_Record], lines: Lines, marked: bool) -> Iterator[list[str]]:
    names = None
    for record in records:
        cells: _Record = []
        for name, value in record:
            if name or not cells:
                cells.append([name])
            cells[-1].append(value)
        if names is None:
            yield (names := [cell[0] for cell in cells])
        if [cell[0] for cell in cells] != names[: len(cells)]:
            raise InputError(
                f"{lines.name}: the record that ends near line {lines.number:,} has other "
                "fields than the first"
            )
        yield [_value(cell[1:], marked) for cell in cells]


def _value(parts: list[str], marked: bool) -> str:
    if marked and len(parts) > 1:
        padded = [[part] for part in parts[:-1]] + [[parts[-1] + " "]]
        parts = [cells[0] for cells in joined_by_marks(padded, None)]
    return "\n".join(part.strip(" ") for part in parts)
