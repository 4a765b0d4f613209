"""The report as the JSON that the page's scripts read."""

import base64
import zlib
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

import numpy as np

from subtab_cli.api.report import Report
from subtab_cli.arrays import Ints
from subtab_cli.quality.charts.axes import Axis
from subtab_cli.quality.charts.boards import Board
from subtab_cli.quality.results import ColumnProfile, Finding
from subtab_cli.render.overview import column_json
from subtab_cli.render.profile import cause_text
from subtab_cli.render.text import printable

_LONGEST = 120


def content(report: Report) -> dict[str, Any]:
    profile, boards = report.profile, report.boards
    place = {own.name: at for at, own in enumerate(profile.columns)}
    undrawn = [()] * (len(profile.findings) - len(boards.findings))
    return {
        "name": printable(short_name(profile.name)),
        "rows": profile.rows,
        "sampledRows": profile.sampled_rows,
        "by": profile.by and printable(profile.by),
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
    }


def short_name(name: str) -> str:
    """A source without its folders, which a page that is passed on should not give away.

    >>> short_name("/home/ann/sales.csv"), short_name("exports/2026/")
    ('sales.csv', '2026')
    """
    return PurePath(name).name or name


def packed(cubes: Iterable[Ints]) -> str:
    """All counts, deflated, in base64: first the lowest byte of each, then the next, and so on."""
    counts = np.concatenate([np.zeros(0, np.int64), *cubes]).astype("<u8")
    width = (int(counts.max(initial=0)).bit_length() + 7) // 8
    planes = counts.view(np.uint8).reshape(-1, 8)[:, :width].T
    return base64.b64encode(zlib.compress(planes.tobytes())).decode()


def _text(text: str) -> str:
    return printable(text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…")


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
    top = [[_text(text), count] for text, count in own.summary.top[:3]]
    return column_json(own) | {"name": printable(own.name), "top": top}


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
