"""Storing text columns as the narrowest type that holds every value without loss."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import duckdb

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.options.reading import Reading, listed
from subtab_cli.spelling import option
from subtab_cli.table.engine.errors import first_line
from subtab_cli.table.inference.fitting import Fit, Settled, fit_formats, shown_styles
from subtab_cli.table.scans.nesting import with_leaves, with_leaves_stored
from subtab_cli.table.schema.column import Column, Kind, kind_of
from subtab_cli.table.schema.fields import struct_fields, under
from subtab_cli.table.schema.formats import (
    FORCED,
    FORMATS,
    Format,
    Style,
    date_format,
    spells_nothing,
)
from subtab_cli.table.schema.tags import TAG, for_tagged, tagged_text, untagged, without_tags
from subtab_cli.table.sources.casting import guesses
from subtab_cli.table.sql import ROW, literal, literals, unique_names
from subtab_cli.table.storage.staging import stage_rows
from subtab_cli.table.table import Table

_KINDS = {
    **dict.fromkeys(("text", "string", "str", "varchar"), Kind.TEXT),
    **dict.fromkeys(("integer", "int", "bigint"), Kind.INTEGER),
    **dict.fromkeys(("number", "num", "float", "double"), Kind.NUMBER),
    **dict.fromkeys(("boolean", "bool"), Kind.BOOLEAN),
    **dict.fromkeys(("timestamp", "datetime"), Kind.TIMESTAMP),
    "date": Kind.DATE,
    "time": Kind.TIME,
}
#: The types for which a plain cast is quicker than matching a pattern.
_QUICK = ("BIGINT", "DOUBLE", "DATE", "TIMESTAMP")
_STYLES: dict[str | None, Style] = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class TypePlan:
    """The formats to try for each text column, and how to choose among them."""

    choices: Mapping[str, Sequence[Format]]
    #: The columns whose type the user gave.
    declared: Mapping[str, Kind]
    #: The styles to assume if no column's values decide.
    default_styles: tuple[Style, ...]
    #: Whether the user gave a date format or a decimal mark.
    user_formats: bool
    #: The names, in lower case, of the columns that stay text whatever their format.
    as_written: frozenset[str] = frozenset()
    #: The columns in which some cells had a type in their source (see `tags.py`).
    tagged: frozenset[str] = frozenset()
    #: Tagged columns that stay text, unless their format would misread cells that lose their tag.
    prefer_text: frozenset[str] = frozenset()

    def formats(self, fits: Mapping[str, Fit]) -> dict[str, Format]:
        """The chosen format of each column that has one."""
        shown = shown_styles(fits.values())
        chosen = {
            name: fit.choose(shown, self.default_styles)
            for name, fit in fits.items()
            if fit.mostly or (name in self.declared and fit.misfits < fit.present)
        }
        # Where a point is the default, the comma style needs a column of decimal commas and none
        # of decimal points. Otherwise "1,2" may be a list, and 192.168.100.200 an address.
        styles = {(f.style, f.type) for f in chosen.values() if f}
        commas = ("comma", "DOUBLE") in styles or "point" not in self.default_styles
        doubted = "point" in self.default_styles and (("point", "DOUBLE") in styles or not commas)
        return {
            name: format_
            for name, format_ in chosen.items()
            if format_
            and (
                format_.style != "comma" or not doubted or format_.currency or name in self.declared
            )
        }


def plan(
    table: Table,
    reading: Reading,
    columns: Mapping[str, Sequence[Format]],
    default_styles: tuple[Style, ...] = ("point",),
    tagged: Collection[str] = (),
) -> TypePlan:
    """Combine the candidate formats of `columns` with the user's options."""
    own = []
    if layout := reading.get("date_format"):
        own.append(date_format(layout))
        try:
            table.engine.run(f"SELECT {own[0].parse.replace('{}', literal(''))}")
        except duckdb.Error as error:
            raise UsageError(f"{option('date_format')}: {first_line(error)}") from error
    declared = declared_kinds(table, reading)
    choices = {name: [*own, *formats] for name, formats in columns.items()}
    for name, kind in declared.items():
        known = (*own, *(format_ for format_ in FORMATS if format_.exact), *FORCED)
        choices[name] = [format_ for format_ in known if kind_of(format_.type) is kind]
    for name in choices.keys() & tagged:
        # If the user declares a date, the layout also applies to typed numbers such as 31012024.
        choices[name] = for_tagged(choices[name], own) + [
            f for f in own if kind_of(f.type) is declared.get(name)
        ]
    if mark := reading.get("decimal"):
        if mark not in _STYLES:
            raise UsageError(f'{option("decimal")} takes "." or ",", not "{mark}"')
        default_styles = (_STYLES[mark],)
        other = _STYLES["." if mark == "," else ","]
        choices = {name: [f for f in own if f.style != other] for name, own in choices.items()}
    as_written = frozenset(map(str.lower, reading.get("as_written", ())))
    return TypePlan(
        choices, declared, default_styles, bool(layout or mark), as_written, frozenset(tagged)
    )


def declared_types(reading: Reading) -> list[tuple[str, str]]:
    """The names of columns and types in the option `types`, as the user wrote them."""
    given = reading.get("types") or ()
    if isinstance(given, Mapping):
        return list(given.items())
    return [entry.rpartition("=")[::2] for entry in listed(given)]


def declared_kinds(table: Table, reading: Reading) -> dict[str, Kind]:
    """The columns whose type the user gave, with their kinds."""
    kinds: dict[str, Kind] = {}
    for name, type_ in declared_types(reading):
        if not name:
            raise UsageError(
                f'{option("types")} takes COLUMN=TYPE, such as zip=text, not "{type_}"'
            )
        if type_.lower() not in _KINDS:
            known = dict.fromkeys(kind.value for kind in _KINDS.values())
            hint = did_you_mean(type_, known) or f"; choose from {', '.join(known)}"
            raise UsageError(f'{option("types")}: no type "{type_}"{hint}')
        structs = (each for each in table.columns if each.type.startswith("STRUCT"))
        parents = {each.name for each in structs if under(each.name, table.names)}
        leaves = table.select([at for at, own in enumerate(table.names) if own not in parents])
        kinds |= {leaves.names[at]: _KINDS[type_.lower()] for at in leaves.positions(name)}
    return kinds


def without_nulls(table: Table, reading: Reading) -> Table:
    """Replace the words of the option `null` by NULL, in all columns."""
    if not (words := listed(reading.get("null"))):
        return table
    cells = (
        f"if(trim({untagged(c.text)}) IN ({literals(words)}), NULL, {c.sql}) AS {c.sql}"
        for c in table.columns
    )
    return table.project(", ".join(cells))


def store(text: Table, type_plan: TypePlan, sample: Table | None = None) -> Table:
    """Write a table to scratch with its text columns typed. Its rows are numbered from 1 again.

    Formats are guessed on `sample`, if there is one, and checked on every cell as it is written. If
    a guess fails for some columns, their formats are inferred from all values and the table is
    written again.
    """
    fits = fit_formats(sample or text, type_plan.choices)
    if sample is not None:
        undecided = [
            name
            for name, fit in fits.items()
            if not fit.present or _is_ambiguous(fit) or (fit.spelling and fit.spelling.irregular)
        ]
        fits |= fit_formats(text, {name: type_plan.choices[name] for name in undecided})
    counted: set[str] = set()
    while True:
        table, failed = _stage_checked(text, type_plan, fits, check=sample is not None)
        if counted.issuperset(failed):
            return _conclude(table, type_plan, fits)
        fits |= fit_formats(text, {name: type_plan.choices[name] for name in failed})
        counted.update(failed)


def store_sample(text: Table, type_plan: TypePlan, sample: Table) -> Table:
    """Type only the `sample` of a table, and keep its rows' numbers.

    If the sample leaves cells such as 1,250 or 01/02/2024 ambiguous, the whole column is scanned.
    It is not scanned for cells such as 1.250, which a preview shows as they were written.
    """
    fits = fit_formats(sample, type_plan.choices)
    usual = {name for name, format_ in type_plan.formats(fits).items() if format_.usual}
    undecided = [name for name, fit in fits.items() if _is_ambiguous(fit) and name not in usual]
    fits |= fit_formats(text, {name: type_plan.choices[name] for name in undecided})
    stored = _stored(type_plan, fits)
    kept = sample.engine.keep(
        f"SELECT {ROW}, {_converted(sample, stored, type_plan.tagged)} FROM ({sample.source})"
    )
    columns = (
        Column(c.name, stored[c.name].type) if c.name in stored else c for c in sample.columns
    )
    table = replace(sample.with_source(f"FROM {kept}"), columns=tuple(columns))
    return _conclude(table, type_plan, fits)


def retype(
    table: Table,
    reading: Reading,
    columns: Mapping[str, Sequence[Format]],
    tagged: Collection[str] = (),
    prefer_text: Collection[str] = (),
) -> Table:
    """Apply the options to a table that has types already, and type its text `columns`.

    The options also reach the leaves of structs, which are columns of their own meanwhile.
    """
    structs = struct_fields(table.columns)
    leaves = [leaf for struct in structs for leaf in struct.leaves]
    if leaves and not any(map(reading.get, ("null", "date_format", "decimal"))):
        wide = table.with_columns([*table.columns, *(leaf.column for leaf in leaves)])
        declared = declared_kinds(wide, reading)
        leaves = [leaf for leaf in leaves if leaf.name in declared]
    if not leaves:
        return _retype(table, reading, columns, tagged, prefer_text)
    typed = _retype(with_leaves(table, leaves), reading, columns, tagged, prefer_text)
    return with_leaves_stored(typed, structs)


def _retype(
    table: Table,
    reading: Reading,
    columns: Mapping[str, Sequence[Format]],
    tagged: Collection[str],
    prefer_text: Collection[str],
) -> Table:
    table = without_nulls(table, reading)
    if reading.get("date_format") or reading.get("decimal"):
        rest = FORMATS if reading.get("decimal") else ()
        columns = {**{c.name: rest for c in table.columns if c.type == "VARCHAR"}, **columns}
    typed = [name for name in declared_kinds(table, reading) if table.column(name).kind.ordered]
    type_plan = plan(table, reading, columns, tagged=[*tagged, *typed])
    type_plan = replace(type_plan, prefer_text=frozenset(prefer_text))
    if not type_plan.choices:
        return table
    texts = [Column(c.name, "VARCHAR") if c.name in type_plan.choices else c for c in table.columns]
    cells = ", ".join(
        f"{tagged_text(c) if c.name in type_plan.choices else c.sql} AS {c.sql}"
        for c in table.columns
    )
    text = table.project(cells).with_columns(texts)
    stored = store(text, type_plan, text.sample.table if not text.sample.whole else None)
    pairs = zip(stored.columns, texts, strict=True)
    return stored.with_columns([old if old.read_as else new for new, old in pairs])


def _is_ambiguous(fit: Fit) -> bool:
    return len(fit.formats) > 1 and not fit.misfits


def _stored(type_plan: TypePlan, fits: Mapping[str, Fit]) -> dict[str, Format]:
    """The formats of the columns that are converted, and do not stay text."""
    formats = type_plan.formats(fits).items()
    return {
        name: format_
        for name, format_ in formats
        if format_.exact
        and not fits[name].misfits
        and name.lower() not in type_plan.as_written
        and not (name in type_plan.prefer_text and without_tags(format_))
    }


def _converted(text: Table, stored: dict[str, Format], tagged: Collection[str]) -> str:
    """SQL for all columns, where each cell is known to fit its format or to be missing."""

    def value(column: Column) -> str:
        bare = untagged(column.sql) if column.name in tagged else column.sql
        if (format_ := stored.get(column.name)) is None:
            return bare
        if format_.canonical and format_.type in _QUICK:
            # DuckDB 2.0 would move a bare `try_cast` into the CSV scan, where NA is an error.
            cast = f"try_cast(nullif({bare}, '') AS {format_.type})"
            return f"nullif({cast}, 'nan')" if format_.type == "DOUBLE" else cast
        return format_.value(column.sql)

    return ", ".join(f"{value(column)} AS {column.sql}" for column in text.columns)


def _parsed(text: Table, stored: dict[str, Format], tagged: Collection[str]) -> str:
    """A query for each column's text and value, as t0 and v0, t1 and v1, and so on."""
    texts, values = [], []
    for at, column in enumerate(text.columns):
        texts.append(f"{column.sql} AS t{at}")
        format_, tag = stored.get(column.name), column.name in tagged
        value = format_.value(f"t{at}") if format_ else untagged(f"t{at}") if tag else f"t{at}"
        if format_ and format_.canonical and format_.type in _QUICK:
            # A cast that round-trips to the same text is exact, and is quicker than a regex.
            texts.append(f"try_cast({column.sql} AS {format_.type}) AS q{at}")
            finite = "" if format_.type == "BIGINT" else f" AND isfinite(q{at})"
            written = f"q{at}::VARCHAR" + f" || {literal(TAG)}" * tag
            value = f"CASE WHEN {written} = t{at}{finite} THEN q{at} ELSE {value} END"
        values.append(f"{value} AS v{at}")
    return f"SELECT *, {', '.join(values)} FROM (SELECT {', '.join(texts)} FROM ({text.source}))"


def _stage_checked(
    text: Table, type_plan: TypePlan, fits: Mapping[str, Fit], check: bool
) -> tuple[Table, list[str]]:
    """Write the typed table. Also returns the columns in which a cell did not fit the guess."""
    names, stored = text.names, _stored(type_plan, fits)
    if not (check and stored):
        converted = f"SELECT {_converted(text, stored, type_plan.tagged)}"
        return stage_rows(
            [text], lambda part: f"{converted} FROM ({part.source})", text.name, names
        ), []
    cells = ", ".join(f"v{at}" for at in range(len(names)))
    flags = ", ".join(_flag(at, fits[name]) for at, name in enumerate(names) if name in stored)

    def query(part: Table) -> str:
        return f"SELECT {cells}, concat({flags}) FROM ({_parsed(part, stored, type_plan.tagged)})"

    staged = stage_rows([text], query, text.name, unique_names([*names, "misfits"]))
    flagged = staged.columns[-1].sql
    work = f"SELECT DISTINCT unnest(split(trim({flagged}), ' ')) FROM t WHERE {flagged} <> ''"
    found = text.engine.run(f"SELECT DISTINCT * FROM {text.engine.gather(staged, work)}")
    source = f"SELECT * EXCLUDE ({flagged}) FROM ({staged.source})"
    table = replace(staged, source=source, width=len(names), columns=staged.columns[:-1])
    return table, [names[int(at)] for (at,) in found]


def _flag(at: int, fit: Fit) -> str:
    """SQL for the column's position `at` if its cell does not match the `fit`, else for NULL."""
    respelled = fit.spelling.departs(f"t{at}") if fit.spelling else "false"
    return (
        f"CASE WHEN v{at} IS NULL AND t{at} IS NOT NULL THEN "
        f"CASE WHEN NOT {spells_nothing(f't{at}')} THEN '{at} ' END "
        f"WHEN {respelled} THEN '{at} ' END"
    )


def _conclude(table: Table, type_plan: TypePlan, fits: Mapping[str, Fit]) -> Table:
    """Print the notes, and fix the format of text columns that must not be inferred again."""
    formats = type_plan.formats(fits)
    for name, kind in type_plan.declared.items():
        fit = fits[name]
        if kind is not Kind.TEXT and fit.present and name not in formats and len(fit.formats) < 2:
            example = fit.common[0].removesuffix(TAG)
            raise UsageError(
                f'{option("types")}: "{name}" holds no {kind}, but cells like "{example}"'
            )
    guesses.report(fits, formats, type_plan.declared)
    special = {name: own for name, own in _stored(type_plan, fits).items() if own.special}
    columns = (
        Settled(
            c.name,
            c.type,
            without_tags(formats.get(c.name)),
            c.name.lower() in type_plan.as_written,
        )
        if c.type == "VARCHAR"
        and (
            c.name in type_plan.declared
            or c.name in type_plan.tagged
            or (
                c.name in formats
                and (type_plan.user_formats or c.name.lower() in type_plan.as_written)
            )
        )
        else replace(c, read_as=special.get(c.name, c.read_as))
        for c in table.columns
    )
    return replace(table, columns=tuple(columns))
