"""A table and its sample. Importing this does not load NumPy, so a first scan starts early."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING

from subtab_cli import spelling
from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.table.engine.relation import Relation
from subtab_cli.table.events import ReadEvent
from subtab_cli.table.sampling.hashing import keep_sample
from subtab_cli.table.schema.column import Column
from subtab_cli.table.schema.fields import StructField, under
from subtab_cli.table.sql import ROW, literal
from subtab_cli.words import listing

if TYPE_CHECKING:
    from subtab_cli.arrays import Ints
    from subtab_cli.table.sampling.encoded import EncodedColumn

SAMPLE_ROWS = 30_000
SAMPLE_CELLS = 1_200_000
FEWEST_SAMPLE_ROWS = 4_000


def sample_size(width: int) -> int:
    """The number of rows in the sample of a table with this many columns."""
    return max(FEWEST_SAMPLE_ROWS, min(SAMPLE_ROWS, SAMPLE_CELLS // max(width, 1)))


@dataclass
class _Drawn:
    sample: "Sample | None" = None


@dataclass(frozen=True)
class Table(Relation):
    """A relation with a seeded sample, and with columns that users can name.

    With `sample_only`, the table stands in for a source that is costly to read again, and holds
    only a sample of its `source_rows` rows. `sample` is drawn from those that it holds.
    """

    sample_only: bool = False
    #: Whether parts of the source were not read at all. It implies `sample_only`.
    partly_read: bool = False
    #: Whether the number of rows and the rows' numbers are estimates. It implies `sample_only`.
    estimated: bool = False
    #: Whether the source left out rows that fail `where`. `source_rows` may still count them.
    prefiltered: bool = False
    #: For a reader that had to guess where rows start: proves that the rows with some numbers are
    #: rows of the source. Ask before showing them, and read the source whole if it says no.
    are_real: Callable[[Sequence[int]], bool] = field(default=lambda _: True, compare=False)
    #: The columns that the user left out.
    left_out: tuple[str, ...] = ()
    #: The columns that a glance at a very wide source did not read.
    unexamined: tuple[str, ...] = ()
    #: The columns that the user asked for by name, in `--columns` or in a query's SELECT list.
    named: frozenset[str] = frozenset()
    #: Whether the table is the result of a query with ORDER BY.
    is_sorted: bool = False
    #: What the reader mended or skipped in the source.
    events: tuple[ReadEvent, ...] = ()
    #: The struct columns of the source, if `columns` has their leaves in their place.
    structs: tuple[StructField, ...] = ()
    # `replace` does not copy this field, so a changed table draws its own sample.
    _drawn: _Drawn = field(default_factory=_Drawn, init=False, repr=False, compare=False)

    @cached_property
    def sampled(self) -> str:
        """The relation that holds the rows of `sample`. Asking for it runs the scan alone."""
        return self._keep_sample(sample_size(self.width))

    def _keep_sample(self, size: int) -> str:
        return keep_sample(self, size, thinned=self.sample_only)

    @property
    def sample(self) -> "Sample":
        """The seeded sample on which every command decides meanings and bins."""
        if self._drawn.sample is None:
            self._drawn.sample = self.draw_sample()
        return self._drawn.sample

    @property
    def has_sample(self) -> bool:
        """Whether `sample` is there already, so that using it takes no scan."""
        return self._drawn.sample is not None

    def draw_sample(self, size: int | None = None) -> "Sample":
        """A new sample whose columns know their meaning. `sample` keeps that of the usual size."""
        kept = self.sampled if size is None else self._keep_sample(size)
        return Sample.of(self, kept, self.size).with_meanings()

    def with_sample(self, sample: "Sample") -> "Table":
        """This table, with the given sample as its own."""
        table = self.with_columns(self.columns)
        table._drawn.sample = sample
        return table

    def with_rows_of(self, other: "Table") -> "Table":
        """This table, which has the rows of another and some of its columns, and needs no scan."""
        table = self.with_columns(self.columns)
        table._size.rows = other.size
        vars(table)["sampled"] = other.sampled
        return table

    def with_inferred_types(self) -> "Table":
        """This table with columns that know their meaning. It shares the sample."""
        return self.with_columns(self.sample.table.columns).with_sample(self.sample)

    @cached_property
    def fields(self) -> dict[str, StructField]:
        """The `structs` and all the fields within them, by their dotted names in lower case."""
        return {each.name.lower(): each for struct in self.structs for each in struct.walk()}

    def position(self, name: str) -> int:
        """Where the named column is. As in SQL, letter case does not matter."""
        self.refuse_ambiguous([name])
        if (at := self._positions.get(name, self._positions.get(name.lower()))) is not None:
            return at
        self._refuse_left_out(name)
        if leaves := under(name, self.names):
            raise UsageError(f'only one column goes here, but "{name}" holds {listing(leaves, 3)}')
        if (alone := name.partition("=")[0].strip()) != name and alone in self.names:
            raise UsageError(f'"{name}" names a value, but only a column goes here: {alone}')
        raise UsageError(f'no column "{name}" in {self.name}{did_you_mean(name, self.names)}')

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Each column's position, by its name as it is spelled and in lower case."""
        exact = {name: at for at, name in reversed(list(enumerate(self.names)))}
        return {name.lower(): at for name, at in exact.items()} | exact

    def refuse_ambiguous(self, names: Iterable[str]) -> None:
        """Raise if a name could mean either of two columns whose names differed only by case.

        SQL cannot tell `a` from `A`, so the reader calls the second `A_2`. The name `A` would
        then select `a`.
        """
        known = self._spellings
        for name in (name for name in names if name not in known):
            first = [own for own in known if own.lower() == name.lower()]
            renamed = [own for own in known if re.fullmatch(rf"{re.escape(name)}_\d+", own)]
            if first and renamed:
                raise UsageError(
                    f'"{name}" is ambiguous in {self.name}, since names ignore letter case; '
                    f'write "{renamed[0]}" or "{first[0]}"'
                )

    @cached_property
    def _spellings(self) -> dict[str, None]:
        return dict.fromkeys([*self.names, *self.left_out])

    def _refuse_left_out(self, name: str) -> None:
        lost = under(name, self.left_out) and not under(name, self.names)
        if lost or name.lower() in map(str.lower, self.left_out):
            raise UsageError(
                f'the column "{name}" is needed, but {spelling.option("columns")} '
                f"or {spelling.option('exclude')} drops it"
            )

    def positions(self, names: str | Iterable[str] | None) -> list[int]:
        """Where the named columns are, each once. Commas separate names that hold none.

        A parent, such as `actor`, names the columns under it, such as `actor.login`.
        """
        given = [names] if isinstance(names, str) else names or ()
        spelled, known = set(self.names), set(map(str.lower, self.names))
        split = (
            part
            for name in given
            for part in ([name] if name in spelled else map(str.strip, name.split(",")))
        )
        leaves = (
            leaf
            for name in split
            for leaf in (name.lower() not in known and under(name, self.names)) or [name]
        )
        return list(dict.fromkeys(map(self.position, leaves)))

    def explain_unknown(self, message: str) -> None:
        """If DuckDB's message is about a column that is not here, raise subtab's own."""
        if unknown := re.search(r'Referenced column "(.*)" (?:was )?not found', message):
            self._refuse_left_out(name := unknown[1])
            hint = did_you_mean(name, self.names)
            if name.lower() not in map(str.lower, self.names):
                hint = hint or f"; text goes in single quotes: {literal(name)}"
                raise UsageError(f'no column "{name}" in {self.name}{hint}')

    def column(self, name: str) -> Column:
        return self.columns[self.position(name)]


@dataclass(frozen=True, eq=False)
class Sample:
    """`rows` are ascending row numbers out of `total` rows. `table` holds just those rows."""

    table: Table
    rows: "Ints"
    total: int
    #: A sample that holds these rows among others. Its cells are parsed once for all its subsets.
    superset: "Sample | None" = None

    @classmethod
    def of(cls, table: Table, kept: str, total: int) -> "Sample":
        """The rows of a table that a relation holds, in order, out of at least `total`."""
        (rows,) = table.engine.arrays(f"SELECT {ROW} FROM {kept}")
        small = replace(
            table.with_source(f"FROM {kept}"),
            source_rows=len(rows),
            conditions=(),
            sample_only=False,
            partly_read=False,
            estimated=False,
        )
        return cls(small, rows, max(total, len(rows)))

    @property
    def whole(self) -> bool:
        """Whether the sample is the table, so that its figures are exact."""
        return len(self.rows) == self.total

    @cached_property
    def cells(self) -> tuple["EncodedColumn", ...]:
        if self.superset is not None:
            at = self.superset.rows.searchsorted(self.rows)
            by_name = {cells.column.name: cells for cells in self.superset.cells}
            return tuple(by_name[name].take(at) for name in self.table.names)
        from subtab_cli.table.sampling.encoded import encode

        return encode(self.table)

    def cells_of(self, name: str) -> "EncodedColumn":
        return self.cells[self.table.position(name)]

    def with_meanings(self) -> "Sample":
        """This sample, with columns that know what their cells mean."""
        from subtab_cli.table.inference.fitting import with_meanings

        return replace(self, table=self.table.with_columns(with_meanings(self.table)))


@dataclass(frozen=True, kw_only=True)
class _Derived(Table):
    base: Table
    cells: str

    def over(self, source: str) -> str:
        # The source stays the base's own, so that a scan can still split it into parts.
        return super().over(f"SELECT {ROW}, {self.cells} FROM ({self.base.over(source)})")


def derive(table: Table, expressions: Mapping[Column, str]) -> Table:
    """The rows of a table, with new columns that each hold the value of some SQL."""
    cells = ", ".join(f"({sql})::{new.type} AS {new.sql}" for new, sql in expressions.items())
    shared = {each.name: getattr(table, each.name) for each in fields(Table) if each.init}
    # The base table applies the real conditions. A dummy one stays here, so that `size` counts the
    # rows rather than taking the source's count.
    shared |= {"columns": tuple(expressions), "conditions": ("true",) if table.conditions else ()}
    shared["structs"] = ()
    return _Derived(**shared, base=table, cells=cells)
