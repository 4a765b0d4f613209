"""Values in the wrong column: swapped with another column's, or appended to another cell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from subtab_cli.quality.fields import EXAMPLES, Field, quoted
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.sampling.encoded import MISSING
from subtab_cli.table.sql import among, literal

TURN = 30

# These bound the time taken.
_MOST_VALUES = 5000
_MOST_FIELDS = 60
_PROBED_GAPS, _PROBED_VALUES = 100, 500

# The thresholds below were chosen by experiment.
#: Another cell ends in one of a column's values in at least the first share of the rows where the
#: column is empty, and in at most the second share of those where it is not.
_SHARE_OF_GAPS, _SHARE_OF_FILLED = 0.5, 0.05
#: Columns that share values in more of their rows than this have one domain, as two airports do.
_SHARED_VALUES = 0.15

_LAST_WORD = r"[ ,;]+([^ ,;]+)$"


def detect(survey: Survey) -> Iterator[Finding]:
    """A value belongs in its `home` column, and was found in a `host` column."""
    fields = list(survey.text_fields)[:_MOST_FIELDS]
    homes = [own for own in fields if own.tally.complete and len(own.texts) <= _MOST_VALUES]
    yield from _swapped(homes)
    for home in homes:
        gaps = np.flatnonzero(home.cells.codes == MISSING)[:_PROBED_GAPS]
        for host in fields if len(gaps) >= 2 else ():
            if host is not home and _ends_in(host, home, gaps) >= _SHARE_OF_GAPS:
                filled = np.flatnonzero(home.cells.codes >= 0)[:_PROBED_VALUES]
                if _ends_in(host, home, filled) <= _SHARE_OF_FILLED:
                    yield _appended(host, home)


def _ends_in(host: Field, home: Field, rows: np.ndarray) -> float:
    """The share of some rows in which the last word of one column is a value of the other."""
    codes = host.cells.codes[rows]
    words = (
        text.replace(",", " ").rpartition(" ") for text in host.cells.values[codes[codes >= 0]]
    )
    return sum(bool(head) and last in home.texts for head, _, last in words) / max(len(rows), 1)


def _appended(host: Field, home: Field) -> Finding:
    last = f"regexp_extract({host.column.text}, {literal(_LAST_WORD)}, 1)"
    codes = host.cells.codes[(home.cells.codes == MISSING) & (host.cells.codes >= 0)]
    held = [t for t in host.cells.values[np.unique(codes)] if t.split(" ")[-1] in home.texts]
    host.claimed.update(held)
    home.blamed_gaps = f"{home.column.missing} AND {among(last, home.tally.texts)}"
    finding = Finding(
        "misfielded",
        (host.name, home.name),
        Severity.WARNING,
        UNCOUNTED,
        f"{home.name} is empty, and its value is at the end of {host.name}",
        home.blamed_gaps,
        tuple(map(quoted, held[:EXAMPLES])),
        (host.name, home.name),
        {
            host.name: f"regexp_replace({host.column.text}, {literal(_LAST_WORD)}, '')",
            home.name: last,
        },
    )
    # Splitting off a state or a country is certain if what remains is a value of the host in other
    # rows. Another last word may belong there, as in the first name Mary Ann.
    is_place = home.type and home.type.folds
    known = [text for text in held if is_place and re.sub(_LAST_WORD, "", text) in host.texts]
    where = f"{finding.where} AND {among(host.column.text, known)}"
    sure = [replace(step, where=where, certain=True) for step in finding.steps if known]
    return replace(finding, graded=(*sure, *finding.steps))


def _swapped(fields: list[Field]) -> Iterator[Finding]:
    holders = defaultdict(list)
    for field in fields:
        for text in field.open_texts():
            holders[text].append(field)
    misplaced: dict[tuple[Field, Field], list[str]] = defaultdict(list)
    shared: Counter[tuple[Field, Field]] = Counter()
    for text, own in holders.items():
        home = max(own, key=lambda field: field.texts[text])
        for host in own:
            shared[host, home] += host.texts[text]
            if host is not home and 2 * host.texts[text] <= home.texts[text]:
                misplaced[host, home].append(text)
    for (a, b), in_a in misplaced.items():
        in_b = misplaced.get((b, a))
        apart = all(shared[x, y] <= _SHARED_VALUES * x.tallied for x, y in ((a, b), (b, a)))
        if in_b and apart and fields.index(a) < fields.index(b):
            yield from _swap(a, b, in_a, in_b)


def _swap(a: Field, b: Field, in_a: list[str], in_b: list[str]) -> Iterator[Finding]:
    """A finding if the misplaced values of two columns are mostly in the same rows."""
    first, second = (
        np.append([text in own for text in field.cells.values], [False, False])[field.cells.codes]
        for field, own in ((a, set(in_a)), (b, set(in_b)))
    )
    if 2 * (first & second).sum() < max(min(first.sum(), second.sum()), 1):
        return
    a.claimed.update(in_a)
    b.claimed.update(in_b)
    conditions = among(a.column.text, in_a), among(b.column.text, in_b)
    yield Finding(
        "misfielded",
        (a.name, b.name),
        Severity.WARNING,
        UNCOUNTED,
        "the two columns hold each other's values",
        " OR ".join(conditions),
        tuple(f"{quoted(text)} in {a.name}" for text in in_a[:EXAMPLES]),
        (a.name, b.name),
        {a.name: b.column.text, b.name: a.column.text},
    )
