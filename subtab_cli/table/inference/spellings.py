"""Cells that differ as text but are one number, such as 1.10 and 1.1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from subtab_cli.table.engine.relation import Relation
from subtab_cli.table.sql import literals


@dataclass(frozen=True)
class Spelling:
    """How a column writes its numbers.

    Some are `padded` with zeros, as 1.50 is. `decimals` is their number of decimals, if all have
    the same. The column `merges` if two different cells are one number, and holds `versions` if
    the digits after the point count on from 1.9 to 1.10.
    """

    padded: bool = False
    decimals: int | None = None
    merges: bool = False
    versions: bool = False

    @property
    def irregular(self) -> bool:
        """Whether the sample's numbers are written too variously to rule out merges outside it."""
        return self.padded and self.decimals is None

    def departs(self, text: str) -> str:
        """SQL for whether a number is written differently from the sample's, and so may merge."""
        if self.irregular:
            return "false"
        return f"{_decimals(text)} <> {self.decimals}" if self.padded else _padded(text)


def _padded(text: str) -> str:
    return rf"CASE WHEN suffix({text}, '0') THEN regexp_matches({text}, '\.\d+0$') ELSE false END"


def _decimals(text: str) -> str:
    return f"if(contains({text}, '.'), strlen({text}) - strpos({text}, '.'), 0)"


def find_spellings(counts: Relation, positions: Sequence[int]) -> dict[int, Spelling]:
    """The spelling of some columns of numbers. `counts` has each distinct `position` and `cell`."""
    if not positions:
        return {}
    engine, width = counts.engine, _decimals("cell")
    # A number can have a second spelling only through final zeros or an exponent.
    work = (
        f"SELECT position, bool_or({_padded('cell')}) AS padded, min({width}) AS low, "
        rf"max({width}) AS high, bool_or(regexp_matches(cell, '\.\d*0$|[eE]')) AS open "
        f"FROM ({_numbers(positions)}) GROUP BY 1"
    )
    found = engine.run(
        "SELECT position, bool_or(padded), if(min(low) = max(high), min(low), NULL), bool_or(open) "
        f"FROM {engine.gather(counts, work)} GROUP BY 1"
    )
    spellings = {at: Spelling(padded, decimals) for at, padded, decimals, _ in found}
    if uneven := [at for at, _, decimals, open_ in found if open_ and not decimals]:
        for at, merges, versions in engine.run(_verdicts(engine.gather(counts, _numbers(uneven)))):
            spellings[at] = replace(spellings[at], merges=merges, versions=versions)
    return spellings


def _numbers(positions: Sequence[int]) -> str:
    return (
        "SELECT position, trim(cell, ' \t') AS cell FROM t "
        f"WHERE position IN ({literals(positions)}) AND try_cast(cell AS DOUBLE) IS NOT NULL"
    )


def _verdicts(numbers: str) -> str:
    """A query for whether each column merges, and whether it holds versions.

    Versions have a 1.10, no 1.05, and a final zero only where the count before it is there too.
    """
    before = "split_part(cell, '.', 1) || '.' || (try_cast(split_part(cell, '.', 2) AS BIGINT) - 1)"
    return rf"""
        WITH cells AS (SELECT DISTINCT position, cell FROM {numbers})
        SELECT position, count(*) > count(DISTINCT cell::DOUBLE),
            bool_or(suffix(cell, '.10'))
            AND bool_and(regexp_full_match(cell, '\d+(\.(0|[1-9]\d*))?'))
            AND bool_and(earlier IS NOT NULL OR NOT {_padded("cell")})
        FROM cells LEFT JOIN (SELECT position AS place, cell AS earlier FROM cells)
            ON place = position AND earlier = {before}
        GROUP BY 1
    """
