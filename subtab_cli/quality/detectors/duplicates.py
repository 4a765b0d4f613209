"""Rows that repeat an earlier row, and keys that are not unique."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.columns.name_hints import names_code, names_key
from subtab_cli.columns.name_hints.repairs import names_own_key
from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.fields import EXAMPLES, Field, quoted
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.scans.duplicates import count_repeats, repeating_rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import ROW, among

TURN = 92

#: The share of distinct values from which an identifier is probably a key, and surely one.
_KEY, _SURE_KEY = 0.9, 0.98
#: A key has a value in at least this share of the rows.
_FILLED = 0.9
#: In fewer rows than this, many columns are nearly unique by chance.
_FEWEST_ROWS = 20
#: Integers whose range is under so many times their number come from a counter.
_COUNTER_RANGE = 1.5
#: An identifier of 0 in more rows than this is a placeholder, and not a first row with its copy.
_MOST_ZEROS = 2


def detect(survey: Survey) -> Iterator[Finding]:
    table = survey.table
    varied = [f.column for f in survey.fields if _tells_rows_apart(f)]
    unique = any(field.summary.distinct == table.size for field in survey.fields)
    repeats = 0 if unique or not varied else count_repeats(table, varied)
    if repeats:
        # Without an identifier, equal rows may well be different things.
        keyed = any(_is_nearly_unique(survey, field, repeats) for field in survey.fields)
        severity = Severity.WARNING if keyed else Severity.INFO
        finding = Finding("duplicate-rows", (), severity, repeats, "copies of an earlier row", "")
        finding = replace(finding, graded=(_drop_copies(survey),))
        yield _with_rows(survey, finding, varied, "true")
    for field in survey.fields:
        yield from _key_violations(survey, field, repeats)


def _drop_copies(survey: Survey) -> Repair:
    """The repair for equal rows. It is certain only where they hold the table's own identifier."""
    key = next((field for field in survey.fields if _is_row_identifier(survey, field)), None)
    # Rows that look equal may differ in a column that was left out.
    if key is None or survey.table.left_out:
        return Repair(None, "true")
    # Rows with a placeholder for an identifier may be different things.
    zeros = key.tally.counts[key.tally.numbers == 0].sum() if key.column.kind.numeric else 0
    blanks = among(key.column.text, [*key.blanks, "-1", *(["0"] if zeros > _MOST_ZEROS else [])])
    return Repair(None, f"NOT {key.column.missing} AND NOT {blanks}", certain=True)


def _is_row_identifier(survey: Survey, field: Field) -> bool:
    """Whether a column is unique but for very few rows, and is named as the table's own key."""
    present = field.summary.valid + field.summary.invalid
    return (
        len(survey.fields) > 1
        and (field.is_text or field.column.kind is Kind.INTEGER)
        and present >= _FILLED * survey.table.size
        and field.summary.distinct >= _SURE_KEY * present
        and names_own_key(field.name, survey.table.name)
    )


def _tells_rows_apart(field: Field) -> bool:
    """Whether a column must be compared to find equal rows."""
    return field.summary.distinct + bool(field.summary.missing) > 1 and not field.implied


def _is_nearly_unique(survey: Survey, field: Field, copies: int) -> bool:
    """Whether a column identifies the rows that are no copies."""
    distinct = field.summary.distinct
    return distinct >= max(_KEY * (survey.table.size - copies), _FEWEST_ROWS) and _identifies(field)


def _key_violations(survey: Survey, field: Field, copies: int) -> Iterator[Finding]:
    """Repeats in a column that is nearly unique once the `copies` of whole rows are left out."""
    summary = field.summary
    present = summary.valid + summary.invalid
    repeats = present - summary.distinct
    if not repeats or present < _FEWEST_ROWS or summary.distinct < _KEY * (present - copies):
        return
    if field.blanks or not _identifies(field) or present < _FILLED * survey.table.size:
        return
    # If many repeats come from copied rows, `duplicate-rows` reports them. Once those are left
    # out, even a column of categories can look unique, so the name must say that it is a key.
    named = names_key(field.name)
    if summary.distinct < _KEY * present and (repeats <= copies or not named):
        return
    sure = summary.distinct >= _SURE_KEY * (present - min(copies, repeats))
    # Text can be nearly unique without being meant as a key, so it needs more evidence.
    meant = sure or named or names_code(field.name) or not field.is_text
    tally = field.tally
    common = [
        at for at in np.argsort(-tally.counts, kind="stable")[:EXAMPLES] if tally.counts[at] > 1
    ]
    finding = Finding(
        "key-violation",
        (field.name,),
        Severity.ERROR if sure and named else Severity.WARNING if meant else Severity.INFO,
        repeats,
        "nearly a key, but these rows repeat the value of an earlier one",
        "",
        tuple(
            quoted(tally.texts[at]) if tally.texts else field.column.spell(tally.numbers[at])
            for at in common
        ),
        (field.name,) if sure and repeats > copies else (),
    )
    yield _with_rows(survey, finding, [field.column], f"NOT {field.column.missing}")


def _identifies(field: Field) -> bool:
    """Whether a column looks like an identifier, by its name or its values."""
    spread = field.summary.spread
    if field.column.kind is Kind.INTEGER and spread is not None:
        counter = spread.high - spread.low < _COUNTER_RANGE * field.summary.distinct
        return counter or names_key(field.name)
    return field.is_text and (role_of(field.cells) is Role.IDENTIFIER or names_key(field.name))


def _with_rows(survey: Survey, finding: Finding, columns: Sequence[Column], within: str) -> Finding:
    """The finding with its rows, or with those in the sample if there are too many to list."""
    partial = finding.count > survey.listed and not survey.sample.whole
    table = survey.sample.table if partial else survey.table
    rows = repeating_rows(table.filter(within), columns)
    return replace(finding, where=among(ROW, rows, "BIGINT"), partial=partial)
