"""Reading delimited files on the workers: one task checks each file, and others store its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

import numpy as np

from subtab_cli.notes import note
from subtab_cli.options.reading import Reading
from subtab_cli.table.cluster.partitioning import Partitioning
from subtab_cli.table.cluster.parts import part_rows
from subtab_cli.table.cluster.tasks import results
from subtab_cli.table.cluster.worker import StoredRows, store, withholding_notes
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import ReadEvent, recording_events, report_event
from subtab_cli.table.scans.samples import sample_where
from subtab_cli.table.schema.column import Column
from subtab_cli.table.sources.csv.dialect import Layout
from subtab_cli.table.sources.csv.read import names_of, prepare_file, text_query, typed
from subtab_cli.table.sources.csv.repair import WellFormedFile, make_well_formed
from subtab_cli.table.sources.files.kinds import (
    format_of,
    has_other_suffix,
    is_empty,
    refuse_foreign_options,
    with_content,
)
from subtab_cli.table.sources.files.paths import materialize
from subtab_cli.table.sql import ROW
from subtab_cli.table.storage.examined import examined_names, with_unexamined
from subtab_cli.table.storage.file import File
from subtab_cli.table.storage.limits import packed
from subtab_cli.table.table import Table


@dataclass(frozen=True)
class _Survey:
    """What a worker found. `well_formed` is set for delimited text; its scratch files are gone."""

    empty: bool = False
    well_formed: WellFormedFile | None = None
    notes: Sequence[str] = ()
    events: Sequence[ReadEvent] = ()

    def report(self) -> None:
        """Repeat on the client what the worker said. Each event is among the notes."""
        events = {event.message: event for event in self.events}
        for message in self.notes:
            if event := events.get(message):
                report_event(event.kind, event.count, message)
            else:
                note(message)


@dataclass(frozen=True)
class _Stretch:
    """About `rows` rows of a file: the byte range in `layout`, or else the whole file."""

    file: File
    layout: Layout | None
    rows: int


def read_text(
    splits: Partitioning, files: Sequence[File], name: str, reading: Reading, sample_only: bool
) -> Table | None:
    """The files' table, or None unless they are all delimited text that workers can reach."""
    tasks = splits.tasks
    if any(splits.engine.is_scratch(file.path) or has_other_suffix(file) for file in files):
        return None
    files = [file if file.url else replace(file, path=file.path.absolute()) for file in files]
    started = [tasks.start(_survey, {}, file, reading) for file in files]
    surveys: list[_Survey] = list(results(started, f"Reading {name}"))
    if not all(each.empty or each.well_formed for each in surveys):
        return None
    files = with_content(files, [each.empty for each in surveys], name)
    refuse_foreign_options(reading, {"delimited"}, name)
    for survey in surveys:
        survey.report()
    wholes = [each.well_formed for each in surveys if each.well_formed]
    every = names_of(wholes, name)
    names = examined_names(every, reading)
    rows = part_rows(sum(whole.rows for whole in wholes), len(names), tasks.wanted)
    stretches = (
        each
        for file, whole in zip(files, wholes, strict=True)
        for each in _stretches(file, whole, rows)
    )
    runs = packed(stretches, attrgetter("rows"), rows)
    stored = [tasks.start(_store, {}, run, reading, names) for run in runs]
    raw = splits.held(stored, tuple(Column(own, "VARCHAR") for own in names), name)
    del stored  # so that the workers can drop the text once it is typed

    def sampled(size: int) -> str:
        seeded = replace(raw, seed=reading.get("seed", 0))
        return sample_where(seeded, "true", size, raw.size).table.source

    table = typed(raw, wholes, sampled, reading, sample_only)
    splits.forget(raw.split_view)
    return with_unexamined(table, every, names)


def _survey(engine: Engine, file: File, reading: Reading) -> _Survey:
    with withholding_notes() as notes, recording_events() as events:
        opened = materialize(engine, file)
        if is_empty(opened) or format_of(opened) != "delimited":
            return _Survey(empty=is_empty(opened))
        return _Survey(False, prepare_file(engine, opened, reading), notes, events)


def _stretches(file: File, whole: WellFormedFile, rows: int) -> list[_Stretch]:
    """Split a file into byte ranges of about `rows` rows each.

    A file that had to be downloaded, unpacked or decoded cannot be read from the middle, so it
    stays whole.
    """
    if whole.file.path != file.path or whole.rows <= rows:
        return [_Stretch(file, None, whole.rows)]
    ends, counts = whole.stops.T
    cuts = ends[counts.searchsorted(np.arange(rows, whole.rows - rows // 2, rows))].tolist()
    spans = pairwise(sorted({whole.layout.start, *cuts, whole.layout.end}))
    return [_Stretch(file, replace(whole.layout, start=a, end=b), rows) for a, b in spans]


def _store(
    engine: Engine, run: Sequence[_Stretch], reading: Reading, names: Sequence[str]
) -> StoredRows:
    """The text of some stretches' rows, in these columns."""
    # The first pass over the file has already reported these notes.
    with withholding_notes():
        parts = [
            make_well_formed(engine, each.file, each.layout)
            if each.layout
            else prepare_file(engine, materialize(engine, each.file), reading)
            for each in run
        ]
    return store(engine, f"SELECT * EXCLUDE ({ROW}) FROM ({text_query(parts, names)})")
