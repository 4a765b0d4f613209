"""The checks that might suit one column, with room for a next batch to differ."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from subtab_cli.columns.roles import Role, role_of
from subtab_cli.quality.checks.aggregate_checks import Distribution, TopShare
from subtab_cli.quality.checks.key_checks import Holds, Unique
from subtab_cli.quality.checks.placeholders import only_placeholders
from subtab_cli.quality.checks.proposal import FEWEST, Proposal, Subject, plainly
from subtab_cli.quality.checks.propose_ranges import propose_ranges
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
from subtab_cli.quality.pii.values import EMAIL
from subtab_cli.quality.text_patterns import Level, pattern, shapes
from subtab_cli.table.sampling.encoded import FEW_VALUES, EncodedColumn
from subtab_cli.table.schema.column import Kind

MOST_CATEGORIES = 120


def propose_type(subject: Subject, batches: Sequence[EncodedColumn]) -> Proposal:
    """The type that fits every batch. A handful of values, or none, prove little about it."""
    seen = [cells.column for cells in batches if len(cells.values) and not only_placeholders(cells)]
    names = {type_name(column.kind) for column in seen}
    cells, of = subject.cells, names.pop() if len(names) == 1 else None
    few = cells.counts.sum() < FEWEST
    if cells.column.kind.numeric and (of is None or few or _seldom_fractional(cells)):
        of = "number"
    chosen: TypeName = "any" if of is None or (few and of == "text" and subject.filled < 1) else of
    as_text = chosen != "any" and any(column.format for column in seen)
    check = HasType(columns=(subject.name,), of=chosen, as_text=as_text)
    return Proposal(check, subject.filled, settled=not as_text)


def _seldom_fractional(cells: EncodedColumn) -> bool:
    """Whether a next file might hold only whole numbers, and so be read as integers."""
    if cells.column.kind is not Kind.NUMBER or not cells.ordered:
        return False
    return bool(cells.counts[cells.values != np.floor(cells.values)].sum() < FEWEST)


def propose_column(subject: Subject) -> Iterator[Proposal]:
    cells, columns = subject.cells, (subject.name,)
    values = 0 if only_placeholders(cells) else int(cells.counts.sum())
    role = role_of(cells) if values else Role.PLAIN
    distinct = values >= FEWEST and len(cells.values) >= 0.98 * values
    key = role in (Role.COUNTER, Role.IDENTIFIER) and len(cells.values) == len(cells.codes)
    if key:
        yield Proposal(NotMissing(columns=columns), settled=True)
        yield Proposal(Unique(columns=columns), settled=True)
    if values:
        yield Proposal(NotMissing(columns=columns))
    if values < FEWEST or cells.column.kind in (Kind.NESTED, Kind.BINARY):
        return
    if distinct and (role in (Role.COUNTER, Role.IDENTIFIER) or cells.column.kind is Kind.DATE):
        yield Proposal(Unique(columns=columns), subject.filled)
    yield from _content(subject)
    if not key:
        yield from _shape(subject)


def _content(subject: Subject) -> Iterator[Proposal]:
    """What single cells are like."""
    cells, columns = subject.cells, (subject.name,)
    # A change of unit leaves zeros as they are.
    zeros = cells.counts[cells.values == 0].sum() / cells.counts.sum() if cells.ordered else 0
    scope = subject.filled * max(1 - float(zeros), 0.1)
    if allowed := _categories(subject):
        yield Proposal(InSet(columns=columns, allowed=allowed), scope, novelty=0.03)
    if cells.ordered and not subject.personal:
        yield from propose_ranges(subject, scope, listed=bool(allowed))
    if cells.column.kind is Kind.TEXT:
        yield from _formats(subject, listed=bool(allowed))
    elif cells.column.kind is Kind.INTEGER and subject.personal and cells.ordered:
        # Long codes keep their length, but for one more digit when they run out.
        low, high = (len(str(int(value))) for value in cells.values[[0, -1]])
        if cells.values[0] >= 10_000 and high - low <= 1:
            # A pattern would judge the text, in which the digits may be grouped.
            digits = f"{cells.column.sql} >= 1e{low - 1} AND {cells.column.sql} < 1e{high + 1}"
            yield Proposal(Holds(columns=columns, condition=digits), scope)
    elif cells.column.kind is Kind.NUMBER and cells.ordered and not allowed:
        places = _places(cells)
        yield from [Proposal(Decimals(columns=columns, max=places), scope)] if places < 7 else []


def _shape(subject: Subject) -> Iterator[Proposal]:
    """How the values are spread."""
    cells, columns = subject.cells, (subject.name,)
    top = float(cells.counts.max() / cells.counts.sum())
    if subject.moving:
        if top < 0.6 and len(cells.values) > 2:
            most = min(0.95, round(0.3 + 3 * top, 1))
            yield Proposal(TopShare(columns=columns, max=most), settled=True)
        return
    if len(cells.values) == 1:
        if not _categories(subject):
            yield Proposal(TopShare(columns=columns, min=1.0), subject.filled)
        return
    yield Proposal(TopShare(columns=columns))
    if subject.steady and top < 0.98 and (distribution := _distribution(subject)):
        yield Proposal(distribution)


def _category(cells: EncodedColumn, value: float | str) -> Category:
    if cells.column.kind is Kind.BOOLEAN:
        return value == "true"
    return value if isinstance(value, str) else plainly(value)


def _categories(subject: Subject) -> tuple[Category, ...]:
    """The values seen more than once, if they are few and account for nearly every cell."""
    cells = subject.cells
    if not subject.steady or cells.column.kind is Kind.BOOLEAN:
        return ()
    if len(cells.values) == 1 and re.search(
        "[2-9]|[01]{2}", str(_category(cells, cells.values[0]))
    ):
        return ()  # a constant with a number in it may well be the batch's label
    repeated = cells.counts > 1
    if cells.ordered and not _are_codes(cells):
        return ()
    if repeated.sum() > MOST_CATEGORIES or (~repeated).sum() > 0.05 * cells.counts.sum():
        return ()
    allowed = tuple(_category(cells, value) for value in cells.values[repeated].tolist())
    return allowed if max(len(str(value)) for value in allowed) <= 80 else ()


def _are_codes(cells: EncodedColumn) -> bool:
    """Whether a few numbers are all there are, rather than the few seen of a sparse measure."""
    if len(cells.values) > FEW_VALUES or cells.counts.min() < 2:
        return False
    dense = cells.values[-1] - cells.values[0] <= 2 * len(cells.values)
    return bool(dense or cells.counts.max() < 0.7 * cells.counts.sum())


def _places(cells: EncodedColumn) -> int:
    """The decimal places that nearly all values make do with, or 7 if they take more."""
    finite = np.abs(cells.values) < 1e15
    for places in range(7):
        scaled = cells.values[finite] * 10.0**places
        off = np.abs(scaled - scaled.round()) > 1e-6
        if cells.counts[finite][off].sum() <= 0.005 * cells.counts.sum():
            return places
    return 7


def _distribution(subject: Subject) -> Distribution | None:
    cells, bins, columns = subject.cells, subject.bins, (subject.name,)
    counts = np.bincount(bins.code(cells), minlength=len(bins))[:-2]
    shares = counts / counts.sum()
    if bins.ranged:
        edges = tuple(map(plainly, bins.edges))
        rounded = tuple(shares.round(2).tolist())
        return Distribution(columns=columns, edges=edges, shares=rounded) if edges else None
    common = [at for at in np.argsort(-shares[:-1], kind="stable")[:6] if shares[at] >= 0.03]
    values = tuple(_category(cells, bins.bins[at].values[0]) for at in common)
    if shares[common].sum() < 0.3 or max(len(str(value)) for value in values) > 80:
        return None
    rest = round(float(1 - shares[common].sum()), 2)
    rounded = (*shares[common].round(2).tolist(), *([rest] if rest else []))
    return Distribution(columns=columns, values=values, shares=rounded)


def _formats(subject: Subject, listed: bool) -> Iterator[Proposal]:
    cells, columns = subject.cells, (subject.name,)
    step = len(cells.values) // 3000 + 1
    texts, counts = cells.values[::step].tolist(), cells.counts[::step]
    # With many rows to go by, the list of values is as strict as a format would be.
    if listed and cells.counts.sum() >= 1000:
        return
    regex = None if listed else _pattern(texts, counts.tolist(), grows=subject.moving)
    if regex:
        yield Proposal(Matches(columns=columns, regex=regex), subject.filled, novelty=0.02)
    upper = np.array([text == text.upper() for text in texts])
    lower = np.array([text == text.lower() for text in texts])
    wrong = {"upper": ~upper, "lower": ~lower, "mixed": upper != lower}
    case = min(wrong, key=lambda case: counts[wrong[case]].sum())
    cases = [case]
    if counts[wrong[case]].sum() > 0.02 * counts.sum():
        # Acronyms and the like would hide a change of case, unless each way is counted apart.
        cases = [each if each == case else f"not_{each}" for each in ("upper", "lower")]
    by_letter = regex is not None and regex != EMAIL and not ("A-Z" in regex and "a-z" in regex)
    if not (upper & lower).all() and not by_letter:
        for case in cases:
            check = InCase(columns=columns, of=cast(Case, case))
            yield Proposal(check, subject.filled, novelty=0.02)


def _pattern(texts: list[str], counts: list[int], grows: bool) -> str | None:
    """A pattern of character classes and punctuation alone, which gives no value away."""
    total = sum(counts)
    if sum(n for text, n in zip(texts, counts, strict=True) if re.fullmatch(EMAIL, text)) > (
        0.9 * total
    ):
        return EMAIL
    for level, longest in [(Level.EXACT, 12), (Level.RUNS, 12)][grows:]:
        found = shapes(texts, counts, level).most_common(3)
        forms = [form for form, n in found if re.fullmatch(f"[!-~]{{1,{longest}}}", form) and n > 1]
        if sum(n for form, n in found if form in forms) >= 0.99 * total:
            return pattern(forms, level)
    used = set("".join(shapes(texts, counts)))
    if not used <= set("9Aa-_.:/") or "9" not in used:
        return None
    parts = {"9": "0-9", "A": "A-Z", "a": "a-z", **{mark: mark for mark in "_.:/-"}}
    lengths = set(map(len, texts))
    length = f"{{{min(lengths)}}}" if len(lengths) == 1 and min(lengths) >= 16 else "+"
    return f"[{''.join(part for mark, part in parts.items() if mark in used)}]{length}"
