"""Proposing checks for one column: its type, gaps, categories, text format and distribution."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.checks.aggregate_checks import Distribution, TopShare
from subtab_cli.quality.checks.check import only_placeholders
from subtab_cli.quality.checks.key_checks import Holds, Unique
from subtab_cli.quality.checks.row_checks import (
    Case,
    Category,
    Decimals,
    HasType,
    InCase,
    InSet,
    Matches,
    NotMissing,
    TypeName,
    type_name,
)
from subtab_cli.quality.checks.suggest.calibrate import CandidateCheck, Novelty
from subtab_cli.quality.checks.suggest.drift import TrainingColumn
from subtab_cli.quality.checks.suggest.ranges import FEWEST_TO_LEARN, int_if_whole, propose_ranges
from subtab_cli.quality.pii.detection import EMAIL
from subtab_cli.quality.text_patterns import ShapeDetail, pattern, shapes
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind

# These limits keep the file short enough to review.
_MOST_CATEGORIES, _LONGEST_CATEGORY = 120, 80
_MOST_SHARES = 6
_MOST_SHAPES, _LONGEST_SHAPE = 3, 12
#: Numbers with more decimal places than this are computed, not rounded.
_MOST_PLACES = 6
#: To bound the time, a text format is learned from about this many distinct values.
_SEARCHED_VALUES = 3000

# The thresholds below were chosen by experiment with benchmarks/check.py.
#: A column may be a key with a few duplicates if this share of its values are distinct.
_DISTINCT_SHARE = 0.98
#: A check's scope is at least this share of the filled cells, however many of them are zero.
_LEAST_SCOPE = 0.1
#: A personal number from this size on is a code, whose count of digits is checked.
_LEAST_CODE = 10_000
#: A moving column is checked for being stuck only if its commonest value has less than this share.
_MOVING_TOP = 0.6
#: That share may then grow to this margin plus this factor times itself, up to this limit.
_STUCK_MARGIN, _STUCK_FACTOR, _STUCK_LIMIT = 0.3, 3, 0.95
#: A column with this share of one value is too nearly constant to have a distribution.
_CONSTANT_SHARE = 0.98
#: If more cells than this hold a value that occurs once, new categories are to be expected.
_SINGLETON_SHARE = 0.05
#: Far-apart numbers of which one has this share are a sparse measure, not a set of codes.
_SPARSE_TOP = 0.7
#: The share of values that may have more decimal places than the learned number.
_EXTRA_PLACES_SHARE = 0.005
#: A distribution lists the categories with the first share, if together they have the second.
_LISTED_SHARE, _COVERED_SHARE = 0.03, 0.3
#: From this many rows on, a list of categories is strict enough without a check of letter case.
_AMPLE_ROWS = 1000
#: A column has one letter case if at most this share of its cells differ.
_OTHER_CASE_SHARE = 0.02
#: The share of cells that must be email addresses, or have the commonest shapes, for a pattern.
_EMAIL_SHARE, _SHAPE_SHARE = 0.9, 0.99
#: Texts that all have one length of at least this are hashes or UUIDs, and keep that length.
_TOKEN_LENGTH = 16


def propose_type(subject: TrainingColumn, batches: Sequence[EncodedColumn]) -> CandidateCheck:
    """The type that fits every batch. With few values, a wider type is chosen."""
    seen = [cells.column for cells in batches if len(cells.values) and not only_placeholders(cells)]
    names = {type_name(column.kind) for column in seen}
    cells, of = subject.cells, names.pop() if len(names) == 1 else None
    few = cells.counts.sum() < FEWEST_TO_LEARN
    if cells.column.kind.numeric and (of is None or few or _seldom_fractional(cells)):
        of = "number"
    chosen: TypeName = "any" if of is None or (few and of == "text" and subject.filled < 1) else of
    as_text = chosen != "any" and any(column.format for column in seen)
    check = HasType(columns=(subject.name,), of=chosen, as_text=as_text)
    return CandidateCheck(check, subject.filled, calibrated=not as_text)


def _seldom_fractional(cells: EncodedColumn) -> bool:
    """Whether the next file might hold only whole numbers, and so be read as integers."""
    if cells.column.kind is not Kind.NUMBER or not cells.ordered:
        return False
    return bool(cells.counts[cells.values != np.floor(cells.values)].sum() < FEWEST_TO_LEARN)


def propose_column(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    """The candidates other than the type. Of two for the same thing, the stricter comes first."""
    cells, columns = subject.cells, (subject.name,)
    values = 0 if only_placeholders(cells) else int(cells.counts.sum())
    identifies = bool(values) and role_of(cells) in (Role.COUNTER, Role.IDENTIFIER)
    key = identifies and len(cells.values) == len(cells.codes)
    if key:
        yield CandidateCheck(NotMissing(columns=columns), calibrated=True)
        yield CandidateCheck(Unique(columns=columns), calibrated=True)
    if values:
        yield CandidateCheck(NotMissing(columns=columns))
    if values < FEWEST_TO_LEARN or cells.column.kind in (Kind.NESTED, Kind.BINARY):
        return
    distinct = len(cells.values) >= _DISTINCT_SHARE * values
    if distinct and (identifies or cells.column.kind is Kind.DATE):
        yield CandidateCheck(Unique(columns=columns), subject.filled)
    yield from _cell_checks(subject)
    if not key:
        yield from _frequency_checks(subject)


def _cell_checks(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    cells, columns = subject.cells, (subject.name,)
    # A change of unit leaves zeros as they are, so they are outside the scope of these checks.
    zeros = cells.counts[cells.values == 0].sum() / cells.counts.sum() if cells.ordered else 0
    scope = subject.filled * max(1 - float(zeros), _LEAST_SCOPE)
    if allowed := _categories(subject):
        yield CandidateCheck(InSet(columns=columns, allowed=allowed), scope, Novelty.CATEGORY)
    if cells.ordered and not subject.personal:
        yield from propose_ranges(subject, scope, listed=bool(allowed))
    if cells.column.kind is Kind.TEXT:
        yield from _text_checks(subject, listed=bool(allowed))
    elif cells.column.kind is Kind.INTEGER and subject.personal and cells.ordered:
        if digits := _digit_count(cells):
            yield CandidateCheck(digits, scope)
    elif cells.column.kind is Kind.NUMBER and cells.ordered and not allowed:
        places = _places(cells)
        if places is not None:
            yield CandidateCheck(Decimals(columns=columns, max=places), scope)


def _digit_count(cells: EncodedColumn) -> Holds | None:
    """A check that numeric codes keep their length, or gain one digit as their numbers grow."""
    low, high = (len(str(int(value))) for value in cells.values[[0, -1]])
    if cells.values[0] < _LEAST_CODE or high - low > 1:
        return None
    # A pattern would test the text, which may have thousands separators.
    name = cells.column.sql
    condition = f"{name} >= 1e{low - 1} AND {name} < 1e{high + 1}"
    return Holds(columns=(cells.column.name,), condition=condition)


def _frequency_checks(subject: TrainingColumn) -> Iterator[CandidateCheck]:
    cells, columns = subject.cells, (subject.name,)
    top = float(cells.counts.max() / cells.counts.sum())
    if subject.moving:
        if top < _MOVING_TOP and len(cells.values) > 2:
            most = min(_STUCK_LIMIT, round(_STUCK_MARGIN + _STUCK_FACTOR * top, 1))
            yield CandidateCheck(TopShare(columns=columns, max=most), calibrated=True)
        return
    if len(cells.values) == 1:
        if not _categories(subject):
            yield CandidateCheck(TopShare(columns=columns, min=1.0), subject.filled)
        return
    yield CandidateCheck(TopShare(columns=columns))
    if subject.stable and top < _CONSTANT_SHARE and (distribution := _distribution(subject)):
        yield CandidateCheck(distribution)


def _category(cells: EncodedColumn, value: float | str) -> Category:
    if cells.column.kind is Kind.BOOLEAN:
        return value == "true"
    return value if isinstance(value, str) else int_if_whole(value)


def _categories(subject: TrainingColumn) -> tuple[Category, ...]:
    """The values seen more than once, if they are few and account for nearly every cell."""
    cells = subject.cells
    if not subject.stable or cells.column.kind is Kind.BOOLEAN:
        return ()
    constant = str(_category(cells, cells.values[0])) if len(cells.values) == 1 else ""
    if re.search("[2-9]|[01]{2}", constant):
        return ()  # a constant with a number other than 0 or 1 in it may be the batch's label
    if cells.ordered and not _are_codes(cells):
        return ()
    repeated = cells.counts > 1
    if (
        repeated.sum() > _MOST_CATEGORIES
        or (~repeated).sum() > _SINGLETON_SHARE * cells.counts.sum()
    ):
        return ()
    allowed = tuple(_category(cells, value) for value in cells.values[repeated].tolist())
    return allowed if _are_short(allowed) else ()


def _are_short(values: Sequence[Category]) -> bool:
    return all(len(str(value)) <= _LONGEST_CATEGORY for value in values)


def _are_codes(cells: EncodedColumn) -> bool:
    """Whether a few distinct numbers are a closed set, and not those seen so far of a measure."""
    if len(cells.values) > FEW_VALUES or cells.counts.min() < 2:
        return False
    dense = cells.values[-1] - cells.values[0] <= 2 * len(cells.values)
    return bool(dense or cells.counts.max() < _SPARSE_TOP * cells.counts.sum())


def _places(cells: EncodedColumn) -> int | None:
    """The fewest decimal places that suffice for nearly all values, or None if they are many."""
    finite = np.abs(cells.values) < 1e15  # a larger double has no digits left for a fraction
    for places in range(_MOST_PLACES + 1):
        scaled = cells.values[finite] * 10.0**places
        longer = np.abs(scaled - scaled.round()) > 1e-6  # more than floating-point error
        if cells.counts[finite][longer].sum() <= _EXTRA_PLACES_SHARE * cells.counts.sum():
            return places
    return None


def _distribution(subject: TrainingColumn) -> Distribution | None:
    cells, bins, columns = subject.cells, subject.bins, (subject.name,)
    counts = np.bincount(bins.code(cells), minlength=len(bins))[:-2]  # not invalid or missing
    shares = counts / counts.sum()
    if bins.ranged:
        edges = tuple(map(int_if_whole, bins.edges))
        rounded = tuple(shares.round(2).tolist())
        return Distribution(columns=columns, edges=edges, shares=rounded) if edges else None
    largest = np.argsort(-shares[:-1], kind="stable")[:_MOST_SHARES]
    common = [at for at in largest if shares[at] >= _LISTED_SHARE]
    values = tuple(_category(cells, bins.bins[at].values[0]) for at in common)
    if shares[common].sum() < _COVERED_SHARE or not _are_short(values):
        return None
    rest = round(float(1 - shares[common].sum()), 2)
    rounded = (*shares[common].round(2).tolist(), *([rest] if rest else []))
    return Distribution(columns=columns, values=values, shares=rounded)


def _text_checks(subject: TrainingColumn, listed: bool) -> Iterator[CandidateCheck]:
    """A pattern, unless the column's values are `listed`, and a letter case."""
    cells, columns = subject.cells, (subject.name,)
    if listed and cells.counts.sum() >= _AMPLE_ROWS:
        return
    step = len(cells.values) // _SEARCHED_VALUES + 1
    texts, counts = cells.values[::step].tolist(), cells.counts[::step].tolist()
    regex = None if listed else _pattern(texts, counts, may_grow=subject.moving)
    if regex:
        yield CandidateCheck(Matches(columns=columns, regex=regex), subject.filled, Novelty.FORMAT)
    implies_case = regex is not None and regex != EMAIL and not ("A-Z" in regex and "a-z" in regex)
    for case in [] if implies_case else _cases(texts, counts):
        yield CandidateCheck(InCase(columns=columns, of=case), subject.filled, Novelty.FORMAT)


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
