"""Saying so when text is read as one column although its lines seem to hold several cells."""

import re
from collections import Counter
from collections.abc import Sequence

from subtab_cli.notes import note
from subtab_cli.spelling import option
from subtab_cli.table.sources.text.shapes import shape

#: A line of this many words is more like one of a log or a report than like a single cell.
_MANY_WORDS = 5
#: Characters that may part cells, unlike those that are usual in a name, such as _ and brackets.
_SEPARATOR = re.compile(r"""[^\w\s"'()\[\].%/-]""")
#: Words that show a line to hold more than the time that it starts with.
_WORDS = re.compile(r"\d .*[^\W\d]{4}")


def note_if_unsplit(lines: Sequence[str], name: str) -> None:
    """Print a note, unless the first `lines` look like one name and the cells of one column."""
    first, *rest = lines
    parted = [
        line for line in lines if " " in line and (shape(line) == "text" or _WORDS.search(line))
    ]
    long = sum("  " in line or len(line.split()) >= _MANY_WORDS for line in parted)
    counts = Counter(_SEPARATOR.findall(first) if shape(first) == "text" else ())
    marks = [mark for mark, count in counts.most_common() if all(mark in line for line in rest)]
    marks += [mark for mark in ",;|" if 2 * sum(_has_cells(own, mark) for own in rest) > len(rest)]
    start = f"read {name} as one column"
    if marks and rest:
        note(f"{start}; if {marks[0]} parts its cells, give {option('delimiter', marks[0])}")
    elif (
        "  " in first
        or 2 * long > len(lines)
        or (first in parted and 2 * sum(" " in line for line in rest) > len(rest))
    ):
        cause = "its lines have no delimiter in common, and their spaces do not line up"
        note(f"{start}, since {cause}; {option('delimiter')} names one")


def _has_cells(line: str, mark: str) -> bool:
    """Whether a mark is in a line twice or more, and neither as punctuation nor in a number."""
    return line.count(mark) > 1 and f"{mark} " not in line and shape(line) == "text"
