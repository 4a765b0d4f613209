"""Putting the report's page together."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

from subtab_cli.api.report import Report
from subtab_cli.preview.result import SubTable
from subtab_cli.render.report.content import content, short_name
from subtab_cli.render.subtable_html import SubTablePage
from subtab_cli.render.text import html_text

#: They share one scope, and the last one starts the page.
_SCRIPTS = (
    "text",
    "counts",
    "drawing",
    "charts",
    "pairs",
    "maps",
    "cards",
    "linking",
    "pages",
    "main",
)
_STYLES = ("page", "lists", "boards", "media")
_OUTLINES = {"countries": "vendor/countries-110m.json", "states": "vendor/states-10m.json"}


def report_page(report: Report) -> str:
    """The whole page. Its policy lets only its own two scripts run, and lets nothing load."""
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
        content=_script_json(content(report) | {"outlines": _outlines(report)}),
        library=library,
        script=script,
    )


def _asset(path: str) -> str:
    return files("subtab_cli.render.report").joinpath(path).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _template(name: str, rows: SubTable) -> str:
    return f'<template id="rows-{name}">{SubTablePage(rows).fragment()}</template>'


def _outlines(report: Report) -> dict[str, Any]:
    """Only those that some map draws."""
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
