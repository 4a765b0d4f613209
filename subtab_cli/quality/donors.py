"""Suggesting a suspect cell's value from rows of the same entity, as hot-deck imputation does.

A detector that sees one column can tell that a phone number is invalid. The right number is in the
other rows of the same customer, which are its donors.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from subtab_cli.quality.results import Finding
from subtab_cli.stats.dependencies import dependencies
from subtab_cli.table.scans.counts import count_groups
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sql import among, lookup
from subtab_cli.table.table import Table

#: The findings whose cells hold no usable value. Others, such as an extreme one, may be right.
_UNREADABLE = ("type-error", "format", "disguised-missing")
#: A key must determine the column this strongly, which leaves room for errors in both.
_LEAST_STRENGTH = 0.9
#: A second key serves the rows whose first key is itself wrong.
_KEYS = 2
#: So many donors must agree on a value, and be this share of their key's.
_FEWEST_DONORS, _LEAST_SHARE = 2, 0.8


def with_donors(table: Table, findings: Sequence[Finding]) -> list[Finding]:
    """The findings, with suggestions from the sample for suspect cells that had none.

    What cleaning does is not changed.
    """
    if not any(map(_unanswered, findings)):
        return list(findings)
    keys: dict[str, list[Column]] = defaultdict(list)
    found = dependencies(table.sample.cells, _LEAST_STRENGTH, table.seed)
    for each in sorted(found, key=lambda each: -each.strength * each.reach):
        keys[table.names[each.value]].append(table.columns[each.key])

    def answered(one: Finding) -> Finding:
        repairs = {
            name: sql
            for name in _unanswered(one)
            if (sql := _suggestion(table, one, table.column(name), keys[name][:_KEYS])) != "NULL"
        }
        return replace(one, repairs={**one.repairs, **repairs}, graded=one.steps)

    return list(map(answered, findings))


def _unanswered(finding: Finding) -> list[str]:
    if finding.kind not in _UNREADABLE:
        return []
    return [name for name in finding.suspects if finding.repairs.get(name, "NULL") == "NULL"]


def _suggestion(table: Table, finding: Finding, column: Column, keys: Sequence[Column]) -> str:
    """SQL for the value that the donors by the first key give, or else those by the next."""
    sql, flagged = "NULL", f"coalesce({finding.where}, false)"
    donors = table.sample.table.filter(f"{column.value} IS NOT NULL AND NOT {flagged}")
    for key in reversed(keys):
        answers = _majorities(donors.filter(f"{key.value} IS NOT NULL"), key, column)
        asking = table.filter(f"{flagged} AND {among(key.text, list(answers))}")
        needed = {text: answers[text] for (text,) in count_groups(asking, [key.text])}
        sql = lookup(key.text, needed, sql)
    return sql


def _majorities(donors: Table, key: Column, column: Column) -> dict[str, str]:
    counts = count_groups(donors, [key.text, column.text])
    totals: Counter[str] = Counter()
    for (own, _), count in counts.items():
        totals[own] += count
    return {
        own: value
        for (own, value), count in counts.items()
        if count >= max(_FEWEST_DONORS, _LEAST_SHARE * totals[own])
    }
