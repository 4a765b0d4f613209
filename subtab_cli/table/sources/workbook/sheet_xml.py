"""Parsing a sheet's XML for what calamine omits: unsaved formulas, and merged cells in ods."""

import re
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile

from subtab_cli.table.sources.workbook.merged import MergedRange

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_EXCEL_FORMULA = re.compile(rb"[<:]f[ >]")
_OPEN_DOCUMENT_MARKS = re.compile(rb"-spanned=|:formula=")
#: Chunks are searched with this overlap, which is longer than a match of the patterns above.
_CHUNK_BYTES, _OVERLAP_BYTES = 1 << 20, 20


def excel_unsaved_formulas(archive: ZipFile, sheet: str) -> int:
    """How many formulas of an xlsx sheet have no saved result."""
    member = _excel_member(archive, sheet)
    if member is None or not _holds(archive, member, _EXCEL_FORMULA):
        return 0
    count = 0
    for row in _elements(archive, member, "row"):
        for cell in row:
            if cell.find("{*}f") is not None and cell.find("{*}is") is None:
                result = cell.findtext("{*}v")
                count += result is None or (not result and cell.get("t") != "str")
    return count


def _excel_member(archive: ZipFile, sheet: str) -> str | None:
    links = "xl/_rels/workbook.xml.rels"
    if links not in archive.namelist():
        return None
    targets = {
        link.get("Id"): link.get("Target", "") for link in _elements(archive, links, "Relationship")
    }
    for entry in _elements(archive, "xl/workbook.xml", "sheet"):
        for key, link in entry.items():
            if entry.get("name") == sheet and key.endswith("}id"):
                member = "xl/" + targets.get(link, "").removeprefix("/").removeprefix("xl/")
                return member if member in archive.namelist() else None
    return None


def open_document_details(archive: ZipFile, sheet: str) -> tuple[list[MergedRange], int]:
    """The merged ranges of an ods sheet, and how many of its formulas have no saved result."""
    ranges: list[MergedRange] = []
    unsaved = top = 0
    if not _holds(archive, "content.xml", _OPEN_DOCUMENT_MARKS):
        return ranges, unsaved
    for row in _open_document_rows(archive, sheet):
        left = 0
        for cell in row:
            height, width = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
            if height * width > 1:
                ranges.append(MergedRange(top, left, top + height - 1, left + width - 1))
            if f"{_TABLE}formula" in cell.attrib and f"{_OFFICE}value-type" not in cell.attrib:
                unsaved += not len(cell)
            left += _number(cell, "columns-repeated")
        top += _number(row, "rows-repeated")
    return ranges, unsaved


def _open_document_rows(archive: ZipFile, sheet: str) -> Iterator[ElementTree.Element]:
    current = None
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                current = element.get(f"{_TABLE}name")
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if current == sheet:
                    yield element
                element.clear()


def _number(element: ElementTree.Element, name: str) -> int:
    given = element.get(f"{_TABLE}number-{name}", "")
    return int(given) if given.isdecimal() else 1


def _elements(archive: ZipFile, member: str, name: str) -> Iterator[ElementTree.Element]:
    with archive.open(member) as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag.endswith("}" + name):
                yield element
                element.clear()


def _holds(archive: ZipFile, member: str, pattern: re.Pattern[bytes]) -> bool:
    """Whether a member's bytes match a pattern. This is far quicker than parsing its XML."""
    rest = b""
    with archive.open(member) as stream:
        for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
            if pattern.search(rest + chunk):
                return True
            rest = chunk[-_OVERLAP_BYTES:]
    return False
