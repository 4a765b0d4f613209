"""A sheet of an Excel or OpenDocument workbook, as CSV: people lay both out in the same ways."""

import csv
import re
import zipfile
import zlib
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import IO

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
from subtab_cli.table.engine import Engine
from subtab_cli.table.sources import limits
from subtab_cli.table.sources.paths import File, pick
from subtab_cli.words import listing

_COVER_ROWS = 20
_FILLED_CELL = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def sheet_as_csv(engine: Engine, file: File, wanted: str | None) -> File:
    """The `wanted` sheet, by name or number, or else the first visible one with a table."""
    path = engine.scratch()
    try:
        _check_size(file)
        with file.path.open("rb") as stream, working(f"reading {file.name}"):
            workbook = CalamineWorkbook.from_filelike(stream)
            sheet = _choose(workbook, wanted, file)
            with path.open("w", encoding="utf-8", newline="") as out:
                rows = sheet.iter_rows(preserve_errors=True) if sheet.height else ()
                csv.writer(out).writerows(map(_text, row) for row in rows)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"cannot read {file.name} as a workbook: {error}") from error
    return replace(file, path=path)


def _choose(workbook: CalamineWorkbook, wanted: str | None, file: File) -> CalamineSheet:
    names = workbook.sheet_names
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        name = wanted if wanted in names else numbered.get(str(wanted), str(wanted))
        return workbook.get_sheet_by_name(pick(name, names, "sheet", file), load_merged_cells=False)
    shown = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    sheet = None
    for name in shown:
        candidate = workbook.get_sheet_by_name(name, load_merged_cells=False)
        # A few lines in one column are a cover, if another sheet holds a table.
        table = candidate.width > 1 or candidate.height > _COVER_ROWS
        if table or (sheet is None and candidate.height):
            sheet = candidate
        if table:
            break
    if sheet is None:
        raise InputError(f"{file.name} is empty")
    if others := [f'"{name}"' for name in shown if name != sheet.name]:
        note(f'read the sheet "{sheet.name}", not {listing(others, most=3)}; --sheet overrides')
    return sheet


def _text(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else repr(cell)
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if cell < timedelta() else clock
    return cell.value if isinstance(cell, CellError) else cell


def _check_size(file: File) -> None:
    """A sheet is held in memory as a full rectangle, however few of its cells are filled."""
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
    height = width = 0
    rest = b""
    for chunk in iter(partial(sheet.read, 1 << 20), b""):
        if cells := _FILLED_CELL.findall(rest + chunk):
            height = max(height, int(cells[-1][1]))
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
        rest = chunk[-200:]
    return height * width


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"A"), _column_number(b"XFD")
    (1, 16384)
    """
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
