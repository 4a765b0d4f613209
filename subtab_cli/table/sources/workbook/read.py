"""Converting a workbook's sheet to CSV, so that titles, headers and types are found as in CSV."""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import IO
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from subtab_cli.errors import InputError, LimitError
from subtab_cli.notes import note, working
from subtab_cli.options.reading import Reading
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.events import EventKind, report_event
from subtab_cli.table.schema.tags import TAG
from subtab_cli.table.sources.casting.widening import FLOATS
from subtab_cli.table.sources.files.contents import MOST_LISTED, TableSize
from subtab_cli.table.sources.files.paths import pick
from subtab_cli.table.sources.workbook.merged import MergedRange, fill_merged
from subtab_cli.table.sources.workbook.sheet_xml import (
    excel_unsaved_formulas,
    open_document_details,
)
from subtab_cli.table.storage import limits
from subtab_cli.table.storage.file import File
from subtab_cli.words import listing, plural

#: A sheet of one column and at most this many rows may be a cover page. Chosen by experiment.
_COVER_ROWS = 20
#: Chunks of XML are searched with this overlap, which is longer than a cell's opening tag.
_CHUNK_BYTES, _OVERLAP_BYTES = 1 << 20, 200
#: A sheet must be parsed to find its size, which takes about half a second for this many bytes.
_MEASURED_BYTES = 4 << 20
_ODS = "content.xml"
_FILLED_CELL = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def sheet_as_csv(engine: Engine, file: File, reading: Reading) -> File:
    """Write a sheet as CSV: the one that the user chose, or the first visible one with a table."""
    path = engine.scratch()
    try:
        _check_size(file)
        with file.path.open("rb") as stream, working(f"reading {file.name}"):
            workbook = CalamineWorkbook.from_filelike(stream)
            members = _members(file)
            load = partial(workbook.get_sheet_by_name, load_merged_cells=_ODS not in members)
            sheet = _choose(workbook, load, reading.get("sheet") or reading.get("table"), file)
            with path.open("w", encoding="utf-8", newline="") as out:
                csv.writer(out).writerows(_rows(sheet, file, members, reading.get("skip")))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ParseError) as error:
        raise InputError(f"cannot read {file.name} as a workbook: {error}") from error
    return replace(file, path=path)


def _members(file: File) -> list[str]:
    if not zipfile.is_zipfile(file.path):
        return []
    with zipfile.ZipFile(file.path) as archive:
        return archive.namelist()


def _rows(
    sheet: CalamineSheet, file: File, members: list[str], skip: int | None
) -> Iterable[Iterable[str]]:
    """The sheet's cells as text, with the merged ones filled."""
    ranges = [] if _ODS in members else [MergedRange(*a, *b) for a, b in sheet.merged_cell_ranges]
    unsaved = 0
    if members:
        with zipfile.ZipFile(file.path) as archive:
            if _ODS in members:
                ranges, unsaved = open_document_details(archive, sheet.name)
            else:
                unsaved = excel_unsaved_formulas(archive, sheet.name)
    if unsaved:
        message = (
            f"{plural(unsaved, 'formula')} with no saved result in {file.name}: read as missing; "
            "open and save the workbook in a spreadsheet program"
        )
        report_event(EventKind.UNSAVED_FORMULAS, unsaved, message)
    if not sheet.height or sheet.start is None:
        return ()
    texts = (map(_text, row) for row in sheet.iter_rows(preserve_errors=True))
    if not ranges:
        return texts
    # The rows start at the top of the sheet, but the columns at the first with a cell.
    rows, margin = list(map(list, texts)), sheet.start[1]
    ranges = [each._replace(left=each.left - margin, right=each.right - margin) for each in ranges]
    if count := fill_merged(rows, ranges, skip):
        message = (
            f"{plural(count, 'merged cell')} in {file.name}: each has its range's value, "
            "unless that is a number or alone in its row"
        )
        report_event(EventKind.MERGED_CELLS, count, message)
    return rows


def _choose(
    workbook: CalamineWorkbook, load: Callable[[str], CalamineSheet], wanted: str | None, file: File
) -> CalamineSheet:
    names = workbook.sheet_names
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = wanted if wanted in names else numbered.get(str(wanted), str(wanted))
        return load(pick(name, names, "sheet", file.name))
    shown = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    sheet = None
    for name in shown:
        candidate = load(name)
        table = candidate.width > 1 or candidate.height > _COVER_ROWS
        if table or (sheet is None and candidate.height):
            sheet = candidate
        if table:
            break
    if sheet is None:
        raise InputError(f"{file.name} is empty")
    if others := [name for name in shown if name != sheet.name]:
        if file.path.stat().st_size <= _MEASURED_BYTES:
            others[:MOST_LISTED] = (str(_size(load(name))) for name in others[:MOST_LISTED])
        chosen = f"read the sheet {_size(sheet)}, not {listing(others, most=MOST_LISTED)}"
        note(f"{chosen}; {option('sheet')} overrides")
    return sheet


def _size(sheet: CalamineSheet) -> TableSize:
    """The first line is taken for a header."""
    return TableSize(f'"{sheet.name}"', "sheet", max(sheet.height - 1, 0), sheet.width)


def _text(cell: object) -> str:
    if isinstance(cell, str | bool):
        return str(cell)
    return str(cell.value) if isinstance(cell, CellError) else f"{_typed(cell)}{TAG}"


def _typed(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < FLOATS["DOUBLE"][1] else repr(cell)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if cell < timedelta() else clock
    return cell


def _check_size(file: File) -> None:
    """Refuse a huge sheet, since calamine keeps even its empty cells in memory."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        most = limits.most_bytes(file.path.stat().st_size)
        if sum(member.file_size for member in archive.infolist()) > most:
            raise LimitError(
                f"{file.name} unpacks to over {limits.size_text(most)}; {limits.RAISE_IT}"
            )
        for member in archive.namelist():
            if re.search(r"worksheets/[^/]*\.xml$", member):
                with archive.open(member) as sheet:
                    cells = _extent(sheet)
                if cells > limits.MOST_SHEET_CELLS:
                    raise LimitError(
                        f"a sheet of {file.name} spans {cells:,} cells; the limit is "
                        f"{limits.MOST_SHEET_CELLS:,}, so save it as CSV"
                    )


def _extent(sheet: IO[bytes]) -> int:
    """The number of cells from A1 to the last filled row and column."""
    height = width = 0
    rest = b""
    for chunk in iter(partial(sheet.read, _CHUNK_BYTES), b""):
        if cells := _FILLED_CELL.findall(rest + chunk):
            height = max(height, int(cells[-1][1]))
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
        rest = chunk[-_OVERLAP_BYTES:]
    return height * width


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"A"), _column_number(b"XFD")
    (1, 16384)
    """
    return sum(
        (letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))
    )
