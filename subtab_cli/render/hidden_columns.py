"""The columns that have no slot in a sub-table: each with its facts, or in groups if many."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from subtab_cli.preview.result import SubTable
from subtab_cli.preview.shapes import ColumnShape
from subtab_cli.render.cells import MISSING, type_name
from subtab_cli.render.shapes import facts
from subtab_cli.render.text import plain, printable
from subtab_cli.spelling import option
from subtab_cli.words import listing, percent, plural

#: Up to this many columns are listed one by one. Of more, at most `_MOST_GROUPS` groups are.
_MOST_LISTED, _MOST_GROUPS = 72, 45
#: A shared prefix or suffix makes a group of at least this many columns.
_SMALLEST_GROUP = 3
#: An entry gets at least this width. Entries stand side by side only beyond `_FEW_LINES`.
_ENTRY_WIDTH, _FEW_LINES = 38, 5
_LONGEST_NAME = 26
#: The names listed of the columns of one type that belong to no group.
_MOST_NAMES = 12
#: The names listed of the columns that were not read, which leave room for the remedy.
_UNEXAMINED_NAMES = 2
_GAP = 3
_FIRST_WORD = re.compile(r"[A-Z]?[a-z]+[_ .-]?|[A-Z]+(?![a-z])[_ .-]?|\d+[_ .-]?")
_LAST_WORD = re.compile(r"[_ .-][^_ .-]+$")


@dataclass(frozen=True)
class Entry:
    """A column or a group, with its facts. A `long` one needs a whole line."""

    name: str
    facts: Sequence[str]
    long: bool = False


def entries(result: SubTable) -> list[Entry]:
    if not (names := result.unexamined):
        return _examined(result)
    told = [listing(names, _UNEXAMINED_NAMES), f"which {option('exact')} reads too"]
    return [*_examined(result), Entry(f"{len(names):,} not read", told, long=True)]


def _examined(result: SubTable) -> list[Entry]:
    idle = {each.column: each for each in result.idle}
    hidden = {*idle, *result.omitted}
    shapes = [shape for shape in result.shapes if shape.column.name in hidden]
    if shapes and not result.total_rows:
        return _by_type(shapes)
    sampled = result.sampled_rows < result.total_rows

    def single(shape: ColumnShape) -> Entry:
        return Entry(shape.column.name, facts(shape, idle.get(shape.column.name), sampled=sampled))

    if len(shapes) <= _MOST_LISTED:
        return list(map(single, shapes))
    groups, rest = _by_affix(shapes)
    found = [Entry(name, _group_facts(members)) for name, members in groups.items()]
    if len(found) + len(rest) <= _MOST_LISTED:
        return found + list(map(single, rest))
    return found + _by_type(rest)


def _by_type(shapes: list[ColumnShape]) -> list[Entry]:
    by_type = defaultdict(list)
    for shape in shapes:
        by_type[type_name(shape.column)].append(shape.column.name)
    return [
        Entry(f"{len(names):,} more {type_}", [listing(names, _MOST_NAMES)], long=True)
        for type_, names in by_type.items()
    ]


def _by_affix(
    shapes: list[ColumnShape],
) -> tuple[dict[str, list[ColumnShape]], list[ColumnShape]]:
    """The largest groups by first word, such as `sales_*`, or else by last; and the rest."""

    def affixes(name: str) -> list[str]:
        first, last = _FIRST_WORD.match(name), _LAST_WORD.search(name)
        return [*([f"{first[0]}*"] if first else []), *([f"*{last[0]}"] if last else [])]

    own = [affixes(shape.column.name) for shape in shapes]
    sizes = Counter(affix for each in own for affix in each)
    keys = [next((a for a in each if sizes[a] >= _SMALLEST_GROUP), None) for each in own]
    largest = Counter(filter(None, keys)).most_common(_MOST_GROUPS)
    kept = {key for key, size in largest if size >= _SMALLEST_GROUP}
    groups: defaultdict[str, list[ColumnShape]] = defaultdict(list)
    rest: list[ColumnShape] = []
    for shape, key in zip(shapes, keys, strict=True):
        (groups[key] if key is not None and key in kept else rest).append(shape)
    return groups, rest


def _group_facts(members: list[ColumnShape]) -> list[str]:
    types = Counter(type_name(shape.column) for shape in members)
    kind = "/".join(name for name, _ in types.most_common(2))
    gaps = sorted(shape.missing for shape in members)[len(members) // 2]
    last = members[-1].column.name
    return [
        plural(len(members), f"{kind} column"),
        *([f"~{percent(gaps)}{MISSING}"] if gaps else []),
        f"from {members[0].column.name} to {last}",
    ]


def entry_lines(listed: Sequence[Entry], width: int) -> Iterator[Text]:
    """The entries in as few columns as keep the list short, running down each column."""
    short = [entry for entry in listed if not entry.long]
    across = max(1, min(-(-len(short) // _FEW_LINES), (width + _GAP) // (_ENTRY_WIDTH + _GAP) or 1))
    if len(short) > _FEW_LINES * across * 2:
        across = max(across, width // _ENTRY_WIDTH)
    height = -(-len(short) // across)
    room = (width - _GAP * (across - 1)) // across
    columns = [_column(short[at : at + height], room) for at in range(0, len(short), height or 1)]
    for at in range(height):
        yield Text(" " * _GAP).join(column[at] for column in columns if at < len(column))
    yield from _column([entry for entry in listed if entry.long], width)


def _column(listed: Sequence[Entry], room: int) -> list[Text]:
    """Entries with their facts aligned, each with as many facts as fit."""
    lengths = sorted(cell_len(printable(entry.name)) for entry in listed)
    # One long name pushes its own facts aside, rather than everyone's.
    aligned = max((n for n in lengths if n <= min(_LONGEST_NAME, room * 9 // 20)), default=0)
    lines = []
    for entry in listed:
        name = plain(entry.name, "bold", width=max(room - 12, 8))
        line = Text.assemble(name, " " * (max(aligned - name.cell_len, 0) + 1))
        first, *more = map(printable, entry.facts)
        for fact in more:
            if line.cell_len + cell_len(f"{first}, {fact}") > room:
                break
            first += f", {fact}"
        line.append(first)
        line.truncate(room, overflow="ellipsis", pad=True)
        lines.append(line)
    return lines
