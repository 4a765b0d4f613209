"""Proposing checks on how a text column is written: its pattern, case, length and spellings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from subtab_cli.quality.checks.check import Check
from subtab_cli.quality.checks.row_checks import Case, InCase, Length, Matches
from subtab_cli.quality.checks.sample_checks import OneSpelling
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Firmness
from subtab_cli.quality.checks.suggest.drift import TrainingColumn
from subtab_cli.quality.pii.detection import EMAIL
from subtab_cli.quality.text_patterns import ShapeDetail, pattern, shapes

# These limits keep the file short enough to review.
_MOST_SHAPES, _LONGEST_SHAPE = 3, 12
#: To bound the time, a text format is learned from about this many distinct values.
_SEARCHED_VALUES = 3000

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: The evidence for a format is the number of distinct values. With fewer, a new one may differ.
_FEWEST_FORMS = 20
#: The rows of this many average values may break a format.
_NEW_FORMS = 1.3
#: Spellings are compared if at most this share of the values are distinct.
_REPEATING_SHARE = 0.5
#: Lengths may go beyond these quantiles, by this share downwards and this multiple upwards.
_SHORT, _LONG, _SHORTER, _LONGER = 0.01, 0.99, 0.75, 2
#: A column has one letter case if at most this share of its cells differ.
_OTHER_CASE_SHARE = 0.02
#: The share of cells that must be email addresses, or have the commonest shapes, for a pattern.
_EMAIL_SHARE, _SHAPE_SHARE = 0.9, 0.99
#: Texts that all have one length of at least this are hashes or UUIDs, and keep that length.
_TOKEN_LENGTH = 16


def propose_text(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    cells, columns = subject.cells, (subject.name,)
    step = len(cells.values) // _SEARCHED_VALUES + 1
    texts, counts = cells.values[::step].tolist(), cells.counts[::step].tolist()
    if len(cells.values) <= min(_REPEATING_SHARE * cells.counts.sum(), _SEARCHED_VALUES):
        yield CandidateCheck(OneSpelling(columns=columns), Firmness.HABIT, subject.filled)
    if len(texts) < _FEWEST_FORMS:
        return
    # One new value of the usual frequency may be written differently.
    one_value = round(_NEW_FORMS / max(len(subject.batches[-1].values), _FEWEST_FORMS), 3)
    for check in _formats(subject, texts, counts):
        yield CandidateCheck(replace(check, tolerate=one_value), Firmness.HABIT, subject.filled)


def _formats(subject: TrainingColumn, texts: list[str], counts: list[int]) -> Iterator[Check]:
    columns = (subject.name,)
    if regex := _pattern(texts, counts, may_grow=subject.moving):
        yield Matches(columns=columns, regex=regex)
    if not regex or "+" in regex:
        lengths = np.repeat([len(text) for text in texts], counts)
        short, long = np.quantile(lengths, [_SHORT, _LONG], method="nearest").tolist()
        yield Length(columns=columns, min=round(_SHORTER * short), max=_LONGER * long)
    implies_case = regex is not None and regex != EMAIL and not ("A-Z" in regex and "a-z" in regex)
    for case in [] if implies_case else _cases(texts, counts):
        yield InCase(columns=columns, of=case)


def _cases(texts: list[str], counts: list[int]) -> list[Case]:
    """The letter cases to check for. Text without letters has none."""
    upper = np.array([text == text.upper() for text in texts])
    lower = np.array([text == text.lower() for text in texts])
    if (upper & lower).all():
        return []
    violating = {"upper": ~upper, "lower": ~lower, "mixed": upper != lower}
    violations = {case: np.array(counts)[flags].sum() for case, flags in violating.items()}
    case = min(violations, key=violations.__getitem__)
    if violations[case] <= _OTHER_CASE_SHARE * sum(counts):
        return [cast(Case, case)]
    # With many exceptions, such as acronyms, one check's tolerance would be wide enough to miss a
    # change of case. So upper and lower case each get their own.
    return [cast(Case, each if each == case else f"not_{each}") for each in ("upper", "lower")]


def _pattern(texts: list[str], counts: list[int], may_grow: bool) -> str | None:
    """A regular expression of character classes and punctuation only, so it reveals no value.

    If the texts `may_grow` in length, as serial numbers do, it does not fix the length of runs.
    """
    total = sum(counts)
    emails = sum(n for text, n in zip(texts, counts, strict=True) if re.fullmatch(EMAIL, text))
    if emails > _EMAIL_SHARE * total:
        return EMAIL
    for level in [ShapeDetail.RUNS] if may_grow else [ShapeDetail.EXACT, ShapeDetail.RUNS]:
        found = shapes(texts, counts, level).most_common(_MOST_SHAPES)
        kept = {s: n for s, n in found if re.fullmatch(f"[!-~]{{1,{_LONGEST_SHAPE}}}", s) and n > 1}
        if sum(kept.values()) >= _SHAPE_SHARE * total:
            return pattern(list(kept), level)
    return _alphabet_pattern(texts, counts)


def _alphabet_pattern(texts: list[str], counts: list[int]) -> str | None:
    """For codes that contain digits and have no common shape, a pattern of their alphabet."""
    parts = {"9": "0-9", "A": "A-Z", "a": "a-z", **{mark: mark for mark in "_.:/-"}}
    used = set("".join(shapes(texts, counts)))
    if not used <= parts.keys() or "9" not in used:
        return None
    lengths = set(map(len, texts))
    length = f"{{{min(lengths)}}}" if len(lengths) == 1 and min(lengths) >= _TOKEN_LENGTH else "+"
    return f"[{''.join(part for mark, part in parts.items() if mark in used)}]{length}"
