"""A finding for the rows of a text file that had more cells than its header."""

import re
from dataclasses import replace

from subtab_cli.quality.results import Finding, Profile, Severity
from subtab_cli.table.events import EventKind
from subtab_cli.table.scans.fetch import first
from subtab_cli.table.table import Table

_EXAMPLES = 3


def with_long_rows(table: Table, profile: Profile) -> Profile:
    """Report such rows first, in place of findings about the column that holds their surplus.

    The reader adds that column as `extra`, so the detectors see it as nearly empty.
    """
    added = any(e.kind is EventKind.LONG_ROWS and '"extra"' in e.message for e in table.events)
    extras = [column for column in table.columns if re.fullmatch(r"extra(_\d+)?", column.name)]
    if not (added and extras):
        return profile
    extra = extras[-1]
    others = tuple(one for one in profile.findings if one.columns != (extra.name,))
    where = f"{extra.sql} IS NOT NULL"
    rows = table.filter(where).with_columns([extra])
    if not rows.size:
        return replace(profile, findings=others)
    finding = Finding(
        "long-rows",
        (extra.name,),
        Severity.ERROR,
        rows.size,
        "more cells than the header has names, so some may be in the wrong column",
        where,
        examples=tuple(dict.fromkeys(str(cell) for (cell,) in first(rows, _EXAMPLES).cells)),
    )
    return replace(profile, findings=(finding, *others))
