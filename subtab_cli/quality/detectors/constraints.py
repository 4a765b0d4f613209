"""Rules between numbers that nearly all rows obey: sums, products and denial constraints.

A denial constraint forbids a combination, such as a minimum above a maximum, or no children with a
child allowance. Rules are mined on the sample, and their breaches are counted on all rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from subtab_cli.arrays import Flags, Floats
from subtab_cli.quality.fields import EXAMPLES, Field
from subtab_cli.quality.results import UNCOUNTED, Finding, Severity
from subtab_cli.quality.survey import Survey
from subtab_cli.table.sql import all_of, literal

TURN = 76

#: These bound the time taken: the columns that are combined, and the rules counted of each form.
_MOST_FIELDS, _MOST_RULES = 20, 4
#: A rule must hold in this share of so many rows before it is tried on the whole sample.
_PROBED_ROWS, _PROBE_SHARE = 100, 0.85
#: A rule needs so many rows that would break it if its columns were unrelated.
_FEWEST_ROWS = 50
#: Breaches are at most this share of such rows. An equation hardly holds by chance, so it may have
#: more than a denial constraint, which may be only a strong tendency.
_EQUATION_SHARE, _DENIAL_SHARE = 0.05, 0.02
#: A column with no more values than this may be a rating or a code. It is in no order or sum, but
#: may be a factor of a product, as a quantity is.
_FEW_VALUES = 10
#: An order is a bound, and no tendency, if so many times more rows lie just inside than outside.
_CLIFF = 20
_MOST_DECIMALS = 6
#: Numbers this close, as a share of their size, differ only by floating-point arithmetic.
_NOISE = 1e-6


@dataclass(frozen=True)
class _Rule:
    """A rule on some fields, with SQL for its breaches and a flag for those in the sample."""

    fields: tuple[Field, ...]
    message: str
    where: str
    broken: Flags


def detect(survey: Survey) -> Iterator[Finding]:
    fields = [own for own in survey.ordered_fields if own.column.kind.numeric][:_MOST_FIELDS]
    numbers = {own: own.cells.numbers for own in fields}
    for own, cells in numbers.items():
        cells[np.isinf(cells) | np.isin(cells, own.claimed_numbers)] = np.nan
    varied = {own: cells for own, cells in numbers.items() if _is_varied(own)}
    explained: set[Field] = set()
    for rules in (_equations(numbers), _orders(varied), _exclusions(numbers)):
        kept: list[_Rule] = []
        for rule in rules:
            if len(kept) < _MOST_RULES and len(explained.intersection(rule.fields)) < 2:
                explained.update(rule.fields)
                if rule.broken.any() or not survey.sample.whole:
                    kept.append(rule)
        yield from (_finding(rule, numbers) for rule in kept)


def _is_varied(field: Field) -> bool:
    return len(field.cells.values) > _FEW_VALUES


def _finding(rule: _Rule, numbers: dict[Field, Floats]) -> Finding:
    usable = [f"isfinite({own.column.number})" for own in rule.fields]
    usable += [f"NOT ({taken})" for own in rule.fields for taken in own.claimed_ranges]
    examples = (
        " and ".join(f"{own.name} {own.column.spell(numbers[own][row])}" for own in rule.fields)
        for row in np.flatnonzero(rule.broken)[:EXAMPLES]
    )
    return Finding(
        "broken-constraint",
        tuple(own.name for own in rule.fields),
        Severity.WARNING,
        UNCOUNTED,
        f"{rule.message}, unlike in nearly all other rows",
        all_of([rule.where, *usable]),
        tuple(examples),
    )


def _probe(columns: Sequence[Floats]) -> Floats:
    return np.array([cells[:: len(cells) // _PROBED_ROWS + 1] for cells in columns])


def _rounding(cells: Floats) -> float:
    """How far rounding may have moved a column's numbers."""
    known = cells[np.isfinite(cells)]
    whole = (d for d in range(_MOST_DECIMALS) if np.allclose(known, known.round(d), 1e-7, 0))
    return 0.5 / 10.0 ** next(whole, _MOST_DECIMALS)


def _equations(numbers: dict[Field, Floats]) -> Iterator[_Rule]:
    """Columns that are the sum or the product of two others, but for rounding."""
    fields, probe = list(numbers), _probe(list(numbers.values()))
    rounding = np.array(list(map(_rounding, probe)))
    for i, j in combinations(range(len(fields)), 2):
        for sign, operation in (("+", np.add), ("*", np.multiply)):
            results = operation(probe[i], probe[j])
            close = np.abs(probe - results) <= 3 * rounding[:, None] + np.abs(results) / 1000
            known = np.isfinite(probe + results).sum(axis=1)
            for k in np.flatnonzero(close.sum(axis=1) > _PROBE_SHARE * known):
                a, b, c = fields[i], fields[j], fields[k]
                varied = (any if sign == "*" else all)(map(_is_varied, (a, b)))
                if k in (i, j) or not (varied and _is_varied(c)):
                    continue
                x, y, z = numbers[a], numbers[b], numbers[c]
                slack = float(3 * rounding[k])
                # The factors of a product may have been rounded too, which 0.1% allows for.
                share = 1e-3 if sign == "*" else _NOISE
                limit = slack + share * np.abs(z)
                off = np.abs(operation(x, y) - z)
                telling = (np.abs(x - z) > 2 * limit) & (np.abs(y - z) > 2 * limit) & (z != 0)
                rows = (telling & (off <= limit)).sum()
                if rows >= _FEWEST_ROWS and (off > limit).sum() <= _EQUATION_SHARE * rows:
                    left, right, total = (own.column.number for own in (a, b, c))
                    allowed = f"{literal(slack)} + {literal(share)} * abs({total})"
                    where = f"abs({left} {sign} {right} - {total}) > {allowed}"
                    message = f"{c.name} is not {a.name} {sign.replace('*', '×')} {b.name}"
                    yield _Rule((c, a, b), message, where, off > limit)


def _orders(numbers: dict[Field, Floats]) -> Iterator[_Rule]:
    """Columns that never pass another, though they come close and their ranges overlap."""
    probe = dict(zip(numbers, _probe(list(numbers.values())), strict=True))
    for low, high in permutations(numbers, 2):
        above, mixed = (probe[low] > probe[high]).mean(), (probe[low][:, None] > probe[high]).mean()
        if above >= (1 - _PROBE_SHARE) * mixed:
            continue
        lags = numbers[high] - numbers[low] + _NOISE * np.abs(numbers[high])
        broken, rows = lags < 0, min(mixed * len(lags), (numbers[high] > numbers[low]).sum())
        if rows < _FEWEST_ROWS or broken.sum() > _DENIAL_SHARE * rows:
            continue
        # Without a breach in the sample, only ties show that the order is a bound.
        reach = -np.median(lags[broken]) if broken.any() else 0
        if ((numbers[high] == numbers[low]) | (lags >= 0) & (lags <= reach)).sum() >= _CLIFF * max(
            broken.sum(), 1
        ):
            least, most = low.column.number, high.column.number
            where = f"{least} > {most} + {literal(_NOISE)} * abs({most})"
            yield _Rule((low, high), f"{low.name} is above {high.name}", where, broken)


def _exclusions(numbers: dict[Field, Floats]) -> Iterator[_Rule]:
    """Amounts that are 0 wherever another column is, and seldom elsewhere."""
    zeros = {
        own: cells == 0
        for own, cells in numbers.items()
        if (cells == 0).any() and (cells > 0).any() and not (cells < 0).any()
    }
    for cause, effect in permutations(zeros, 2):
        positive = numbers[effect] > 0
        broken, elsewhere = zeros[cause] & positive, positive[numbers[cause] > 0].mean()
        rows = elsewhere * (zeros[cause] & (positive | zeros[effect])).sum()
        if elsewhere >= 0.5 and rows >= _FEWEST_ROWS and broken.sum() <= _DENIAL_SHARE * rows:
            where = f"{cause.column.number} = 0 AND {effect.column.number} > 0"
            yield _Rule(
                (cause, effect), f"{cause.name} is 0 but {effect.name} is not", where, broken
            )
