"""Finding the formats of text columns from their distinct values.

A few of each column's commonest values pick the formats worth trying, and DuckDB then counts the
cells that each of those fits.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from subtab_cli.table.engine.relation import Relation
from subtab_cli.table.inference.special import special_formats, with_zero_dashes
from subtab_cli.table.inference.spellings import Spelling, find_spellings
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.formats import (
    FORMATS,
    MARK,
    MAY_FIT,
    MISSING_WORDS,
    PLAIN_NUMBER,
    Format,
    Style,
    spells_nothing,
)
from subtab_cli.table.schema.money import ANY_AMOUNT, CURRENCY, POINT_CURRENCIES
from subtab_cli.table.schema.tags import TAG
from subtab_cli.table.sql import ROW, literal, literals, unpivoted

#: The share of a text column's cells that must spell numbers or dates for it to mean them.
MOST = 0.6

#: Up to this share of amounts in another currency, or in none, are mistakes in a column of money.
#: With more, the column mixes notations and has no one meaning.
_STRAY_AMOUNTS = 0.02

#: A column's formats are first tried on this many of its cells, cut to this many characters.
_PROBES, _LONGEST_PROBE = 12, 400
#: About this many rows are read to rule out the columns of plain words.
_LOOK_ROWS = 300
#: Such a column has at most this share of cells that may be numbers or dates, among at least this
#: many. A column that reaches `MOST` has a chance of under one in 100 million to look like that.
_WORDS_SHARE, _WORDS_CELLS = MOST / 3, 50


@dataclass(frozen=True)
class Settled(Column):
    """A text column whose meaning the user or the source gave, so that it is not inferred again."""

    #: Whether the option `as_written` names it.
    as_written: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Fit:
    """How well the best formats parse a column's `present` cells, those that are not missing.

    All `formats` parse equally many cells. There are several only if they differ in style, such as
    day first or month first. `misfits` counts the cells that they do not parse, and `codes` counts
    those misfits that look like codes, such as 02134 and 98107-0126. Among amounts of money, it
    counts those in another currency or in none.
    """

    present: int = 0
    common: tuple[str, ...] = ()
    formats: tuple[Format, ...] = ()
    misfits: int = 0
    codes: int = 0
    misfit: str = ""
    spelling: Spelling | None = None

    @property
    def mostly(self) -> bool:
        """Whether enough cells parse for the column to count as numbers or dates."""
        if self.spelling and self.spelling.versions:
            return False
        most = self.present - self.misfits >= MOST * self.present
        if self.currency:
            return most and self.codes <= _STRAY_AMOUNTS * self.present
        return bool(self.formats) and most and 2 * self.codes <= self.misfits

    @property
    def currency(self) -> str | None:
        return self.formats[0].currency if self.formats else None

    def choose(self, shown: Iterable[Style], assumed: Iterable[Style]) -> Format | None:
        """The format, if there is just one, or else that of the first style to have one.

        No style is `assumed` for money, where 1.250 is as likely a thousand as a price per litre.
        Only $1,250 and its like are clear.
        """
        if len(self.formats) == 1:
            return self.formats[0]
        if self.currency:
            clear = self.currency in POINT_CURRENCIES and self.formats[0].type == "BIGINT"
            assumed = ["point"] if clear else []
        styles = [*shown, *assumed]
        return next((f for style in styles for f in self.formats if f.style == style), None)


def fit_formats(table: Relation, choices: Mapping[str, Sequence[Format]]) -> dict[str, Fit]:
    """How well each named text column is read by the formats given for it, narrowest first."""
    if not choices:
        return {}
    engine, names = table.engine, list(choices)
    keys = unpivoted([Column(name, "VARCHAR").sql for name in names], "position", "cell")
    present = f"FROM counts WHERE NOT {spells_nothing('cell')}"
    kept = engine.keep_counted(table, keys, present)
    counts = Relation.of_counts(engine, table.name, kept)
    fits = _probe(counts)
    given = {at: choices[names[at]] for at in fits}
    # Most columns are clean, and then the narrowest format of their common values fits them all.
    likely = {at: _first_of_each_style(_like(given[at], fit, all)) for at, fit in fits.items()}
    fits |= _count(counts, fits, likely)
    dirty = [at for at, fit in fits.items() if fit.misfits]
    dashed = with_zero_dashes(counts, [at for at in dirty if _has_amounts(fits[at])])
    for at in dirty:
        given[at] = [*given[at], *special_formats(fits[at].common, given[at], dash=at in dashed)]
    fits |= _count(counts, fits, {at: _like(given[at], fits[at], any) for at in dirty})
    numbers = [at for at, fit in fits.items() if fit.mostly and PLAIN_NUMBER in fit.formats]
    for at, spelling in find_spellings(counts, numbers).items():
        fits[at] = replace(fits[at], spelling=spelling)
    engine.drop(kept)
    return {name: fits.get(at, Fit()) for at, name in enumerate(names)}


def _probe(counts: Relation) -> dict[int, Fit]:
    rank = "(hash(cell) >> 40)::BIGINT - (n << 24)"
    common = f"min({rank}, {_PROBES}), min_by(left(cell, {_LONGEST_PROBE}), {rank}, {_PROBES})"
    parts = counts.engine.gather(counts, f"SELECT position, sum(n), {common} FROM t GROUP BY 1")
    totals, ranked = Counter[int](), defaultdict[int, list[tuple[int, str]]](list)
    for at, total, ranks, cells in counts.engine.run(f"FROM {parts}"):
        totals[at] += total
        ranked[at] += zip(ranks, cells, strict=True)
    return {
        at: Fit(total, tuple(cell for _, cell in sorted(ranked[at])[:_PROBES]), misfits=total)
        for at, total in totals.items()
    }


def _has_amounts(fit: Fit) -> bool:
    return any(re.fullmatch(ANY_AMOUNT, cell) for cell in fit.common)


def _like(
    formats: Sequence[Format], fit: Fit, how_many: Callable[[Iterable[bool]], bool]
) -> list[Format]:
    if all(map(MARK.fullmatch, fit.common)):
        return []
    return [format_ for format_ in formats if how_many(map(format_.resembles, fit.common))]


def _first_of_each_style(formats: Sequence[Format]) -> list[Format]:
    """The first format and, if it has a style, the first format of the opposite style."""
    if not formats or formats[0].style is None:
        return list(formats[:1])
    rivals = [other for other in formats if other.style not in (None, formats[0].style)]
    return [formats[0], *rivals[:1]]


def _count(
    counts: Relation, fits: dict[int, Fit], tried: dict[int, list[Format]]
) -> dict[int, Fit]:
    """The fits of the best among the formats `tried` for each column."""
    positions = defaultdict(list)
    for at, formats in tried.items():
        for format_ in formats:
            positions[format_].append(at)
    if not positions:
        return {}

    def codes(format_: Format) -> str:
        test = "regexp_full_match(cell, '[-+]?[0-9]+|[0-9]{5}-[0-9]{4}')"
        if format_.currency:
            own = f"contains(cell, {literal(format_.currency)})"
            test = f"regexp_full_match(cell, {literal(ANY_AMOUNT)}) AND NOT {own}"
        return f"sum(if({test}, n, 0))"

    queries = (
        f"SELECT {number} AS tried, position, sum(n) AS n, {codes(format_)} AS codes, "
        f"min(cell) AS cell FROM t WHERE CASE WHEN position IN ({literals(own)}) "
        f"THEN {format_.value('cell')} IS NULL END GROUP BY position"
        for number, (format_, own) in enumerate(positions.items())
    )
    parts, numbered = counts.engine.gather(counts, " UNION ALL ".join(queries)), list(positions)
    merged = f"SELECT tried, position, sum(n), sum(codes), left(min(cell), 40) FROM {parts}"
    found = counts.engine.run(f"{merged} GROUP BY 1, 2")
    missed = {(numbered[n], at): rest for n, at, *rest in found}
    best = {}
    for at, formats in tried.items():
        misses = {format_: missed.get((format_, at), (0, 0, "")) for format_ in formats}
        if misses:
            fewest, coded, example = min(misses.values(), key=lambda miss: miss[0])
            tied = _first_of_each_style([f for f in formats if misses[f][0] == fewest])
            best[at] = Fit(
                fits[at].present,
                fits[at].common,
                tuple(tied),
                fewest,
                coded,
                example.removesuffix(TAG),
            )
    return best


def shown_styles(fits: Iterable[Fit]) -> list[Style]:
    """The styles that some columns prove and none contradicts."""
    shown = {fit.formats[0].style for fit in fits if fit.mostly and len(fit.formats) == 1}
    sides: tuple[tuple[Style, Style], ...] = (("point", "comma"), ("day", "month"))
    return [
        one
        for pair in sides
        for one, other in (pair, pair[::-1])
        if one in shown and other not in shown
    ]


def _hopeful(table: Relation, texts: list[Column]) -> list[Column]:
    """The text columns worth testing: a few rows are enough to rule out plain words."""
    if not texts or table.source_rows < 4 * _LOOK_ROWS:
        return texts
    some = f"hash({ROW}) % {table.source_rows // _LOOK_ROWS} = 0"
    cells = ", ".join(column.sql for column in texts)
    rows = table.engine.run(f"SELECT {cells} FROM ({table.source}) WHERE {some}")
    may_fit = cache(re.compile(f"{MAY_FIT}|^ *{CURRENCY}").search)

    def promises(cells: Sequence[str | None]) -> bool:
        present = [cell for cell in cells if cell and cell.strip().lower() not in MISSING_WORDS]
        fitting = sum(map(bool, map(may_fit, present)))
        return len(present) < _WORDS_CELLS or fitting > len(present) * _WORDS_SHARE

    return [column for at, column in enumerate(texts) if promises([row[at] for row in rows])]


def with_meanings(table: Relation) -> tuple[Column, ...]:
    """The columns of a small table, each with the format that parses most of its text, if any."""
    texts = [c for c in table.columns if c.type == "VARCHAR" and not isinstance(c, Settled)]
    fits = fit_formats(table, {column.name: FORMATS for column in _hopeful(table, texts)})
    shown = shown_styles(fits.values())
    formats = {name: fit.choose(shown, ["point"]) for name, fit in fits.items() if fit.mostly}
    columns = (
        replace(c, format=formats[c.name]) if c.name in formats else c for c in table.columns
    )
    return tuple(columns)
