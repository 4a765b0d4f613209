"""The commands that give a view again."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from subtab_cli.api.command_lines import command_line, paths_of
from subtab_cli.api.explorer.overview import COLUMNS, Overview
from subtab_cli.api.explorer.steps import Step, condition_of
from subtab_cli.api.explorer.subset import RowSubset
from subtab_cli.api.open_table import scanning
from subtab_cli.errors import LimitError
from subtab_cli.options.reading import listed
from subtab_cli.redaction import redact, redact_url
from subtab_cli.table.scans.fetch import least
from subtab_cli.table.sql import ROW, literals
from subtab_cli.table.storage.examined import MOST_EXAMINED

#: A command's name and its options.
Call = tuple[str, Mapping[str, object]]

#: Linux passes on no argument that is longer than 128 kB.
_LONGEST_CONDITION = 100_000
#: So many row numbers of up to eight digits fit in such a condition.
_MOST_LISTED = 10_000


def script(subset: RowSubset, hidden: Sequence[str], calls: Sequence[Call]) -> str:
    """Shell text that makes the calls on a subset. Several calls share a state file."""
    source, steps = subset.source, _portable(subset)
    if where := source.reading.get("where"):
        steps.insert(0, Step.typed(where))
    paths, sql = paths_of(source.data) or [], source.reading.get("sql") or ""
    safe_paths = [redact(redact_url(path)) for path in paths]
    safe_steps = [replace(s, where=redact(s.where)) if s.is_typed else s for s in steps]
    shared = {**source.reading, "exclude": [*listed(source.reading.get("exclude")), *hidden]}
    shared |= {"sql": redact(sql), "where": condition_of(safe_steps)}
    lines = [command_line(name, safe_paths, {**shared, **own}) for name, own in calls]
    if lines[1:]:
        stateful = [f'{line} --state "$state"' for line in lines]
        quiet = [f"{line} > /dev/null" for line in stateful[:-1]]
        lines = ["state=$(mktemp)", *quiet, stateful[-1], 'rm "$state"']
    if (safe_paths, safe_steps, redact(sql)) != (paths, steps, sql):
        lines.insert(0, "# Logins, passwords and the query strings of URLs are left out.")
    if "-" in paths:
        lines.insert(0, "# The source - is standard input: pipe the same table in.")
    return "\n".join(lines)


def preview_call(subset: RowSubset, overview: Overview) -> Call:
    """Without a condition or `exact`, `subtable` reads only a part of a long or wide source."""
    is_large = overview.is_sampled or subset.source.known.table.width > MOST_EXAMINED
    exact = is_large and not (subset.steps or overview.preview.partly_read)
    return "subtable", {"k": overview.k, "l": COLUMNS, "exact": exact}


def _portable(subset: RowSubset) -> list[Step]:
    """The subset's steps, or else its rows' numbers if the steps cannot go on a command line."""
    where = condition_of(subset.steps) or ""
    with scanning(subset.opened) as table:
        if len(where.encode()) <= _LONGEST_CONDITION and not table.engine.reads_kept(where):
            return list(subset.steps)
        if table.size > _MOST_LISTED:
            raise LimitError("no command line can select these rows; save them instead")
        return [Step("", f"{ROW} IN ({literals(least(table, [], _MOST_LISTED))})")]
