"""Rows that repeat an earlier row, and keys that are not unique."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from subtab_cli.columns.roles import Role, name_words, role_of
from subtab_cli.quality.results import Finding, Repair, Severity
from subtab_cli.quality.survey import EXAMPLES, Field, Survey, quoted
from subtab_cli.table.scans.duplicates import count_repeats, repeating_rows
from subtab_cli.table.schema.column import Column, Kind
from subtab_cli.table.sql import ROW, among

TURN = 92

#: The unique-value ratio from which a column that looks like an identifier is taken for a key.
_KEY = 0.9
_SURE_KEY = 0.98
_FEWEST_ROWS = 20
_NUMBERS = {"code", "no", "nr", "num", "number", "ref", "reference", "serial", "sku"}
_RECORD_NUMBERS = {"no", "nr", "number", "ref", "reference", "serial"}
_GENERATED = re.compile(r"[A-Za-z]+[-_]?[0-9][-0-9]*|[-0-9a-fA-F]{16,}")


def detect(survey: Survey) -> Iterator[Finding]:
    table = survey.table
    varied = [f.column for f in survey.fields if _tells_rows_apart(f)]
    unique = any(field.summary.distinct == table.size for field in survey.fields)
    repeats = 0 if unique or not varied else count_repeats(table, varied)
    if repeats:
        severity = Severity.INFO if _by_chance(survey, repeats) else Severity.WARNING
        finding = Finding("duplicate-rows", (), severity, repeats, "copies of an earlier row", "")
        finding = replace(finding, graded=(_dropping(survey, repeats),))
        yield _with_rows(survey, finding, varied, "true")
    for field in survey.fields:
        yield from _key(survey, field, repeats)


def _dropping(survey: Survey, copies: int) -> Repair:
    """Equal rows may be different things, unless they hold an identifier."""
    keys = (field for field in survey.fields if _is_row_identifier(field, survey, copies))
    if (key := next(keys, None)) is None:
        return Repair(None, "true")
    # Rows that wait for an identifier share a placeholder. A first row may be number 0.
    zeros = key.tally.counts[key.tally.numbers == 0].sum() if key.column.kind.numeric else 0
    blanks = among(key.column.text, [*key.blanks, "-1", *(["0"] if zeros > 2 else [])])
    return Repair(None, f"NOT {key.column.missing} AND NOT {blanks}", certain=True)


def _is_row_identifier(field: Field, survey: Survey, copies: int) -> bool:
    """Whether a column is an identifier by its name or form, and only copies repeat its values."""
    summary = field.summary
    present = summary.valid + summary.invalid
    # A table may be loaded twice. What repeats more than that refers to a product or a customer.
    if summary.distinct < max(_SURE_KEY * (present - copies), present / 2):
        return False
    if field.type or present < _KEY * survey.table.size or len(survey.fields) < 2:
        return False
    if not field.is_text and field.column.kind is not Kind.INTEGER:
        return False
    words = name_words(field.name)
    if _names_key(field.name) or words[:1] == ["id"] or _RECORD_NUMBERS.intersection(words[-1:]):
        return True
    if summary.distinct < max(_KEY * present, _FEWEST_ROWS):
        return False
    return all(map(_GENERATED.fullmatch, field.texts)) if field.is_text else _identifies(field)


def _tells_rows_apart(field: Field) -> bool:
    return field.summary.distinct + bool(field.summary.missing) > 1 and not field.implied


def _by_chance(survey: Survey, repeats: int) -> bool:
    """Whether columns that vary independently would give a good part of these repeats."""
    rows = survey.table.size
    alike = [float(((f.tally.counts / f.tallied) ** 2).sum()) for f in survey.fields if f.tallied]
    return bool(np.prod(alike) * rows * (rows - 1) / 2 >= repeats / 10)


def _key(survey: Survey, field: Field, copies: int) -> Iterator[Finding]:
    summary = field.summary
    present = summary.valid + summary.invalid
    repeats = present - summary.distinct
    if not repeats or present < _FEWEST_ROWS or summary.distinct < _KEY * (present - copies):
        return
    if field.blanks or not _identifies(field) or present < 0.9 * survey.table.size:
        return
    # A table that is copied many times over has its finding already, and in a narrow one any
    # column of categories is nearly unique among the different rows.
    named = _names_key(field.name)
    if summary.distinct < _KEY * present and (repeats <= copies or not named):
        return
    sure = summary.distinct >= _SURE_KEY * (present - min(copies, repeats))
    # Text that is merely varied, as colours and periods are, was never meant to be unique.
    numbered = not _NUMBERS.isdisjoint(name_words(field.name)[-1:])
    meant = sure or named or numbered or not field.is_text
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
    spread = field.summary.spread
    if field.column.kind is Kind.INTEGER and spread is not None:
        # So many distinct numbers in so narrow a range were handed out, not measured.
        return _names_key(field.name) or spread.high - spread.low < 1.5 * field.summary.distinct
    return field.is_text and (role_of(field.cells) is Role.IDENTIFIER or _names_key(field.name))


def _with_rows(survey: Survey, finding: Finding, columns: Sequence[Column], within: str) -> Finding:
    """The finding with its rows, or with those in the sample if there are too many to list."""
    partial = finding.count > survey.listed and not survey.sample.whole
    table = survey.sample.table if partial else survey.table
    rows = repeating_rows(table.filter(within), columns)
    return replace(finding, where=among(ROW, rows, "BIGINT"), partial=partial)


def _names_key(name: str) -> bool:
    return bool({"id", "key", "pk", "uuid", "guid"}.intersection(name_words(name)[-1:]))
