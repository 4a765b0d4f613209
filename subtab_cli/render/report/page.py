"""The report's page: its scripts, its styles, and its content as JSON for the scripts to read."""

import base64
import hashlib
import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from rich.console import RenderableType

from subtab_cli.api.report import HtmlReport
from subtab_cli.arrays import Ints
from subtab_cli.preview.result import SubTable
from subtab_cli.quality.charts.axes import Axis
from subtab_cli.quality.charts.boards import Board
from subtab_cli.quality.flagged_lists import FlaggedList
from subtab_cli.quality.group_statistics import GroupedProfile
from subtab_cli.quality.results import ColumnProfile, Finding
from subtab_cli.render.figures import figure_texts
from subtab_cli.render.groups import profile_view
from subtab_cli.render.profile import ProfileView, cause_text
from subtab_cli.render.subtable_html import SubTablePage
from subtab_cli.render.text import html_text, printable, short_name
from subtab_cli.render.view import View
from subtab_cli.table.scans.fetch import Records
from subtab_cli.words import shortened

#: Longer texts from cells are cut short, to keep the page small.
_LONGEST = 120
#: So is a longer condition or query.
_LONGEST_SCOPE = 2000
#: The most summaries of a column within a group. Later columns get none.
_MOST_GROUP_SUMMARIES = 5000
#: These are joined into one script, in this order. The last one starts the page.
_SCRIPTS = (
    "text",
    "counts",
    "drawing",
    "charts",
    "pairs",
    "maps",
    "cards",
    "pointing",
    "linking",
    "filter",
    "rows",
    "pages",
    "columns",
    "main",
)
_STYLES = ("page", "lists", "boards", "media")
_OUTLINES = {"countries": "vendor/countries-110m.json", "states": "vendor/states-10m.json"}


class HtmlReportView(View):
    """The forms of the report's profile, and the page as `html`."""

    kind = ProfileView.kind

    def __init__(self, report: HtmlReport) -> None:
        self.report = report
        self._profile = profile_view(report.profile)

    def json(self) -> dict[str, Any]:
        return self._profile.json()

    def records(self) -> Records:
        return self._profile.records()

    def terminal(self, width: int) -> Iterable[RenderableType]:
        return self._profile.terminal(width)

    def html(self) -> str:
        return report_page(self.report)


def report_page(report: HtmlReport) -> str:
    """The whole page. Its Content-Security-Policy allows its two scripts and no request."""
    library = _asset("vendor/plot.min.js")
    script = "\n".join(_asset(f"scripts/{name}.js") for name in _SCRIPTS)
    previews = {"table": report.subtable} | {
        f"finding-{number}": rows for number, rows in enumerate(report.flagged, 1)
    }
    return Template(_asset("page.html")).substitute(
        title=html_text(short_name(report.profile.name)),
        hashes=f"{_hash(library)} {_hash(script)}",
        style="".join(_asset(f"styles/{name}.css") for name in _STYLES),
        previews="\n".join(_template(name, rows) for name, rows in previews.items() if rows),
        content=_script_json(_content(report) | {"outlines": _outlines(report)}),
        library=library,
        script=script,
    )


def _asset(path: str) -> str:
    return files("subtab_cli.render.report").joinpath(path).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _template(name: str, rows: SubTable) -> str:
    return f'<template id="rows-{name}">{SubTablePage(rows).html_fragment()}</template>'


def _outlines(report: HtmlReport) -> dict[str, Any]:
    """The outlines of countries or states, if the page has a map that draws them."""
    boards = report.boards
    shapes = {
        boards.axes[view.axes[0]].shape
        for board in (boards.overview, *boards.columns, *boards.findings)
        for view in board
        if view.chart == "map"
    }
    wanted = [name for name in _OUTLINES if shapes & {name, "ranges"}]
    return {name: json.loads(_asset(_OUTLINES[name])) for name in wanted}


def _script_json(value: object) -> str:
    r"""JSON that cannot end its script element or open a comment in it.

    >>> print(_script_json(["</script>"]))
    ["\u003c/script>"]
    """
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def _content(report: HtmlReport) -> dict[str, Any]:
    """What the scripts read as `report`. Columns and axes are given by their positions."""
    profile, boards = report.profile, report.boards
    place = {own.name: at for at, own in enumerate(profile.columns)}
    undrawn = [()] * (len(profile.findings) - len(boards.findings))
    return {
        "name": printable(short_name(profile.name)),
        "rows": profile.rows,
        "sampledRows": profile.sampled_rows,
        "by": profile.by and printable(profile.by),
        "scope": {name: _text(text, _LONGEST_SCOPE) for name, text in report.scope.items()},
        "events": list(map(printable, report.events)),
        "groups": _groups(profile) if isinstance(profile, GroupedProfile) else [],
        "views": _views(boards.overview),
        "columns": [
            _column(own) | {"views": _views(board)}
            for own, board in zip(profile.columns, boards.columns, strict=True)
        ],
        "findings": [
            _finding(one, place) | {"views": _views(board)}
            for one, board in zip(profile.findings, [*boards.findings, *undrawn], strict=True)
        ],
        "axes": [_axis(axis, place) for axis in boards.axes],
        "cubes": list(boards.cubes),
        "counts": packed(boards.cubes.values()),
        "lists": _compressed(json.dumps(list(map(_list, report.lists))).encode()),
    }


def packed(cubes: Iterable[Ints]) -> str:
    """All counts, compressed and in base64.

    The bytes are shuffled first, which compresses better: the lowest byte of every count, then the
    next byte of every count, and so on.
    """
    counts = np.concatenate([np.zeros(0, np.int64), *cubes]).astype("<u8")
    width = (int(counts.max(initial=0)).bit_length() + 7) // 8
    planes = counts.view(np.uint8).reshape(-1, 8)[:, :width].T
    return _compressed(planes.tobytes())


def _compressed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _text(text: str, longest: int = _LONGEST) -> str:
    return printable(shortened(text, longest))


def _list(listed: FlaggedList) -> dict[str, Any]:
    rows = {"names": listed.records.names, "cells": listed.records.cells}
    return rows | {"fixes": listed.fixes, "complete": listed.complete}


def _groups(profile: GroupedProfile) -> list[dict[str, Any]]:
    most = _MOST_GROUP_SUMMARIES // max(len(profile.groups), 1)
    return [
        {
            "label": _text(each.label),
            "rows": each.rows,
            "columns": [*map(_summary, each.columns[:most])],
        }
        for each in profile.groups
    ]


def _views(board: Board) -> list[dict[str, Any]]:
    return list(map(asdict, board))


def _axis(axis: Axis, place: dict[str, int]) -> dict[str, Any]:
    return {
        "column": place[axis.column],
        "shape": axis.shape,
        "marks": list(map(_text, axis.marks)),
        "extras": axis.extras,
        "size": axis.coding.size,
        "note": axis.note,
    }


def _column(own: ColumnProfile) -> dict[str, Any]:
    names = {"name": printable(own.name), "type": own.type, "stored": own.summary.column.type}
    return names | {"valid": own.valid, "infinite": own.summary.infinite} | _summary(own)


def _summary(own: ColumnProfile) -> dict[str, Any]:
    return {
        "invalid": own.invalid,
        "missing": own.summary.missing,
        "distinct": own.summary.distinct,
        "figures": figure_texts(own),
        "top": [[_text(text), count] for text, count in own.summary.top[:3]],
    }


def _finding(finding: Finding, place: dict[str, int]) -> dict[str, Any]:
    cause = finding.cause
    return {
        "kind": finding.kind,
        "columns": [place[name] for name in finding.columns],
        "severity": finding.severity,
        "count": finding.count,
        "message": printable(finding.message),
        "examples": list(map(_text, finding.examples)),
        "cause": cause and printable(cause_text(cause)),
    }
