"""Storing text columns as the narrowest type that holds every value without loss."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import duckdb

from subtab_cli.errors import UsageError, did_you_mean
from subtab_cli.options.reading import Reading, listed
from subtab_cli.table.engine.errors import first_line
from subtab_cli.table.inference.fitting import Fit, Settled, fit_formats, shown_styles
from subtab_cli.table.schema.column import Column, Kind, kind_of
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
_QUICK = ("BIGINT", "DOUBLE", "DATE", "TIMESTAMP")
_STYLES: dict[str | None, Style] = {".": "point", ",": "comma"}


@dataclass(frozen=True)
class Typing:
    """The formats that each text column may have, and what settles a doubt between styles.

    `declared` columns were named in `--type`. `habits` are the styles to assume when no column
    proves one. `told` says that the options add to what the cells alone would show.
    """

    choices: Mapping[str, Sequence[Format]]
    declared: Mapping[str, Kind]
    habits: tuple[Style, ...]
    told: bool
    #: The names, in lower case, of the columns that stay text whatever they mean.
    as_written: frozenset[str] = frozenset()
    #: The columns in which some cells had a type in their source (see `tags.py`).
    tagged: frozenset[str] = frozenset()
    #: Tagged columns that stay text, unless their format would misread cells that lose their tag.
    prefer_text: frozenset[str] = frozenset()

    def formats(self, fits: Mapping[str, Fit]) -> dict[str, Format]:
        """What each column means, where that is decided."""
        shown = shown_styles(fits.values())
        chosen = {
            name: fit.choose([*shown, *self.habits])
            for name, fit in fits.items()
            if fit.mostly or (name in self.declared and fit.misfits < fit.present)
        }
        # Beside numbers with points, "1,2" is a list; and 192.168.100.200 alone proves no commas.
        styles = {(f.style, f.type) for f in chosen.values() if f}
        commas = ("comma", "DOUBLE") in styles or "point" not in self.habits
        doubted = "point" in self.habits and (("point", "DOUBLE") in styles or not commas)
        return {
            name: format_
            for name, format_ in chosen.items()
            if format_ and not (format_.style == "comma" and doubted and name not in self.declared)
        }


def plan(
    table: Table,
    reading: Reading,
    columns: Mapping[str, Sequence[Format]],
    habits: tuple[Style, ...] = ("point",),
    tagged: Collection[str] = (),
) -> Typing:
    """How to type `columns`, each by its formats, once the options have had their say."""
    own = []
    if layout := reading.get("date_format"):
        own.append(date_format(layout))
        try:
            table.engine.run(f"SELECT {own[0].parse.replace('{}', literal(''))}")
        except duckdb.Error as error:
            raise UsageError(f"--date-format: {first_line(error)}") from error
    declared = declared_kinds(table, reading)
    choices = {name: [*own, *formats] for name, formats in columns.items()}
    for name, kind in declared.items():
        known = (*own, *(format_ for format_ in FORMATS if format_.exact), *FORCED)
        choices[name] = [format_ for format_ in known if kind_of(format_.type) is kind]
    for name in choices.keys() & tagged:
        # With --type, the user may mean the layout for numbers such as 31012024.
        choices[name] = for_tagged(choices[name], own) + [
            f for f in own if kind_of(f.type) is declared.get(name)
        ]
    if mark := reading.get("decimal"):
        if mark not in _STYLES:
            raise UsageError(f'--decimal takes "." or ",", not "{mark}"')
        habits = (_STYLES[mark],)
        other = _STYLES["." if mark == "," else ","]
        choices = {name: [f for f in own if f.style != other] for name, own in choices.items()}
    as_written = frozenset(map(str.lower, reading.get("as_written", ())))
    return Typing(choices, declared, habits, bool(layout or mark), as_written, frozenset(tagged))


def declared_kinds(table: Table, reading: Reading) -> dict[str, Kind]:
    """The columns that `--type` names, with their kinds."""
    given = reading.get("types") or ()
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else (entry.rpartition("=")[::2] for entry in listed(given))
    )
    kinds = {}
    for name, type_ in pairs:
        if not name:
            raise UsageError(f'--type takes COLUMN=TYPE, such as zip=text, not "{type_}"')
        if type_.lower() not in _KINDS:
            known = dict.fromkeys(kind.value for kind in _KINDS.values())
            hint = did_you_mean(type_, known) or f"; choose from {', '.join(known)}"
            raise UsageError(f'--type: no type "{type_}"{hint}')
        kinds[table.column(name).name] = _KINDS[type_.lower()]
    return kinds


def without_nulls(table: Table, reading: Reading) -> Table:
    """A table whose text cells are NULL where they hold a word of `--null`."""
    if not (words := listed(reading.get("null"))):
        return table
    cells = (
        f"if(trim({untagged(c.text)}) IN ({literals(words)}), NULL, {c.sql}) AS {c.sql}"
        for c in table.columns
    )
    return table.project(", ".join(cells))


def store(text: Table, typing: Typing, sample: Table | None = None) -> Table:
    """Stage a table with its text columns typed. Its rows are numbered anew.

    Formats are guessed on `sample`, if there is one, and checked on every cell as it is written.
    Only if a guess fails are those columns' values counted and the table written again.
    """
    fits = fit_formats(sample or text, typing.choices)
    if sample is not None:
        open_ = [
            name
            for name, fit in fits.items()
            if not fit.present or _undecided(fit) or (fit.spelling and fit.spelling.irregular)
        ]
        fits |= fit_formats(text, {name: typing.choices[name] for name in open_})
    counted: set[str] = set()
    while True:
        table, failed = _stage_checked(text, typing, fits, check=sample is not None)
        if counted.issuperset(failed):
            return _conclude(table, typing, fits)
        fits |= fit_formats(text, {name: typing.choices[name] for name in failed})
        counted.update(failed)


def store_sample(text: Table, typing: Typing, sample: Table) -> Table:
    """Type only the `sample` of a table, and keep its rows' numbers.

    Where the sample leaves open whether 1,250 is over a thousand, or which month 01/02/2024 is in,
    the whole column is asked. Only 1.250 is not worth that, as it is shown as typed.
    """
    fits = fit_formats(sample, typing.choices)
    usual = {name for name, format_ in typing.formats(fits).items() if format_.usual}
    open_ = [name for name, fit in fits.items() if _undecided(fit) and name not in usual]
    fits |= fit_formats(text, {name: typing.choices[name] for name in open_})
    stored = _stored(typing, fits)
    kept = sample.engine.keep(
        f"SELECT {ROW}, {_converted(sample, stored, typing.tagged)} FROM ({sample.source})"
    )
    columns = (
        Column(c.name, stored[c.name].type) if c.name in stored else c for c in sample.columns
    )
    table = replace(sample.with_source(f"FROM {kept}"), columns=tuple(columns))
    return _conclude(table, typing, fits)


def retype(
    table: Table,
    reading: Reading,
    columns: Mapping[str, Sequence[Format]],
    tagged: Collection[str] = (),
    prefer_text: Collection[str] = (),
) -> Table:
    """Apply the options to a table that came with types, and type its text `columns`."""
    table = without_nulls(table, reading)
    if reading.get("date_format") or reading.get("decimal"):
        rest = FORMATS if reading.get("decimal") else ()
        columns = {**{c.name: rest for c in table.columns if c.type == "VARCHAR"}, **columns}
    typed = [name for name in declared_kinds(table, reading) if table.column(name).kind.ordered]
    typing = plan(table, reading, columns, tagged=[*tagged, *typed])
    typing = replace(typing, prefer_text=frozenset(prefer_text))
    if not typing.choices:
        return table
    texts = [Column(c.name, "VARCHAR") if c.name in typing.choices else c for c in table.columns]
    cells = ", ".join(
        f"{tagged_text(c) if c.name in typing.choices else c.sql} AS {c.sql}" for c in table.columns
    )
    text = table.project(cells).with_columns(texts)
    return store(text, typing, text.sample.table if not text.sample.whole else None)


def _undecided(fit: Fit) -> bool:
    return len(fit.formats) > 1 and not fit.misfits


def _stored(typing: Typing, fits: Mapping[str, Fit]) -> dict[str, Format]:
    formats = typing.formats(fits).items()
    return {
        name: format_
        for name, format_ in formats
        if format_.exact
        and not fits[name].misfits
        and name.lower() not in typing.as_written
        and not (name in typing.prefer_text and without_tags(format_))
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
            # A cast that gives the same text back lost nothing, and is quicker than a pattern.
            texts.append(f"try_cast({column.sql} AS {format_.type}) AS q{at}")
            finite = "" if format_.type == "BIGINT" else f" AND isfinite(q{at})"
            written = f"q{at}::VARCHAR" + f" || {literal(TAG)}" * tag
            value = f"CASE WHEN {written} = t{at}{finite} THEN q{at} ELSE {value} END"
        values.append(f"{value} AS v{at}")
    return f"SELECT *, {', '.join(values)} FROM (SELECT {', '.join(texts)} FROM ({text.source}))"


def _stage_checked(
    text: Table, typing: Typing, fits: Mapping[str, Fit], check: bool
) -> tuple[Table, list[str]]:
    """The staged table, and the columns in which some cell did not fit its format or spelling."""
    names, stored = text.names, _stored(typing, fits)
    if not (check and stored):
        converted = f"SELECT {_converted(text, stored, typing.tagged)}"
        return stage_rows(
            [text], lambda part: f"{converted} FROM ({part.source})", text.name, names
        ), []
    cells = ", ".join(f"v{at}" for at in range(len(names)))
    flags = ", ".join(_flag(at, fits[name]) for at, name in enumerate(names) if name in stored)

    def query(part: Table) -> str:
        return f"SELECT {cells}, concat({flags}) FROM ({_parsed(part, stored, typing.tagged)})"

    staged = stage_rows([text], query, text.name, unique_names([*names, "misfits"]))
    flagged = staged.columns[-1].sql
    work = f"SELECT DISTINCT unnest(split(trim({flagged}), ' ')) FROM t WHERE {flagged} <> ''"
    found = text.engine.run(f"SELECT DISTINCT * FROM {text.engine.gather(staged, work)}")
    source = f"SELECT * EXCLUDE ({flagged}) FROM ({staged.source})"
    table = replace(staged, source=source, width=len(names), columns=staged.columns[:-1])
    return table, [names[int(at)] for (at,) in found]


def _flag(at: int, fit: Fit) -> str:
    """SQL for a column's position where its cell is not as the `fit` expects, else for NULL."""
    respelled = fit.spelling.departs(f"t{at}") if fit.spelling else "false"
    return (
        f"CASE WHEN v{at} IS NULL AND t{at} IS NOT NULL THEN "
        f"CASE WHEN NOT {spells_nothing(f't{at}')} THEN '{at} ' END "
        f"WHEN {respelled} THEN '{at} ' END"
    )


def _conclude(table: Table, typing: Typing, fits: Mapping[str, Fit]) -> Table:
    """Say what was guessed, and let the columns that stay text remember what the user said."""
    formats = typing.formats(fits)
    for name, kind in typing.declared.items():
        fit = fits[name]
        if kind is not Kind.TEXT and fit.present and name not in formats and len(fit.formats) < 2:
            example = fit.common[0].removesuffix(TAG)
            raise UsageError(f'--type: "{name}" holds no {kind}, but cells like "{example}"')
    guesses.report(fits, formats, typing.declared)
    columns = (
        Settled(c.name, c.type, without_tags(formats.get(c.name)))
        if c.type == "VARCHAR"
        and (
            c.name in typing.declared
            or c.name in typing.tagged
            or (c.name in formats and (typing.told or c.name.lower() in typing.as_written))
        )
        else c
        for c in table.columns
    )
    return replace(table, columns=tuple(columns))
