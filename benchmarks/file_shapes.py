"""How many files are read right, of those that hold one table in the shapes that real tools write.

Every second shape of each kind was set aside while the reader was written. The shapes were written
by a model, from its knowledge of the tools. Usage: python benchmarks/file_shapes.py
"""

import io
import json
import logging
import sys
import tarfile
import tempfile
import zipfile
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import subtab_cli
from subtab_cli.errors import SubtabError

NAMES = ["id", "item", "price"]
ROWS = [[n, ("bolt", "nut")[n % 2], n * 1.25] for n in range(1, 25)]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
HALVES = RECORDS[:12], RECORDS[12:]
FIELDS = [{"name": name, "type": "any"} for name in NAMES]
LINKS = [{"rel": "self", "href": "/a"}, {"rel": "next", "href": "/b"}]
CSV = "\n".join(",".join(map(str, row)) for row in [NAMES, *ROWS]) + "\n"
AMOUNTS = [-1200.0, 12.5, 0.75, 1234567.25, -3.0, 999.0]
TIMES = [datetime(2024, 3, 3, 13, 5, 7) + timedelta(hours=101 * n) for n in range(14)]


def lines(documents, between="\n", **options):
    return between.join(json.dumps(each, **options) for each in documents)


def paged(page):
    return [page(at, half) for at, half in enumerate(HALVES)]


REPLIES = {
    "Django REST": {"count": 24, "next": None, "results": RECORDS, "facets": LINKS},
    "Oracle ORDS": {"items": RECORDS, "hasMore": False, "links": LINKS},
    "JSON:API": {"data": RECORDS, "included": LINKS * 20},
    "HAL": {"_embedded": {"parts": RECORDS}, "_links": {"curies": LINKS}},
    "Elasticsearch": {"hits": {"hits": RECORDS}, "aggregations": {"by": {"buckets": LINKS}}},
    "CKAN": {"success": True, "result": {"fields": FIELDS, "records": RECORDS}},
    "own names": {"parts": RECORDS, "suppliers": LINKS},
    "Cloudflare": {"result": RECORDS, "errors": [], "messages": LINKS},
    "Census": [NAMES, *ROWS],
    "Google Sheets": {"range": "A1:C25", "majorDimension": "ROWS", "values": [NAMES, *ROWS]},
    "ClickHouse": {"meta": FIELDS, "data": ROWS, "rows": 24},
    "Datasette": {"rows": ROWS, "columns": NAMES, "primary_keys": ["id"]},
    "InfluxDB": {"results": [{"series": [{"name": "m", "columns": NAMES, "values": ROWS}]}]},
    "Azure Monitor": {"tables": [{"name": "Primary", "columns": FIELDS, "rows": ROWS}]},
    "Socrata": {"meta": {"view": {"columns": FIELDS, "tags": list("abc")}}, "data": ROWS},
    "Databricks": {"manifest": {"schema": {"columns": FIELDS}}, "result": {"data_array": ROWS}},
    "World Bank": [{"page": 1, "pages": 1}, RECORDS],
    "Google Analytics": {"columnHeaders": FIELDS, "rows": ROWS, "kind": "analytics#gaData"},
    "Open-Meteo": {"lat": 1, "hourly": {n: [r[n] for r in RECORDS] for n in NAMES}},
    "Nasdaq": {"dataset": {"column_names": NAMES, "data": ROWS}},
    "gh --slurp": list(HALVES),
    "slurped envelopes": paged(lambda at, half: {"total_count": 24, "items": half}),
    "gh --paginate": lines(HALVES, ""),
    "jq pages": lines([*HALVES, []], indent=2),
    "Stripe pages": lines(paged(lambda at, h: {"object": "list", "has_more": not at, "data": h})),
    "Jira pages": lines(paged(lambda at, h: {"startAt": at, "maxResults": 12, "issues": h})),
    "OData pages": lines(paged(lambda at, h: {"@odata.nextLink": str(at), "value": h})),
    "GraphQL pages": lines(
        paged(lambda at, h: {"data": {"parts": {"nodes": h, "pageInfo": {"endCursor": str(at)}}}})
    ),
    "arrays by line": lines([NAMES, *ROWS]),
    "Slack pages": lines(
        paged(lambda at, h: {"ok": True, "members": h, "response_metadata": {"next_cursor": at}})
    ),
}


def money(positive, negative, marks=",.", zero=None):
    """Amounts in two patterns, with these marks for thousands and for decimals."""
    table = str.maketrans(",.", marks)
    cells = [
        (negative if x < 0 else positive).format(f"{abs(x):,.2f}".translate(table)) for x in AMOUNTS
    ]
    return cells + [zero] * bool(zero)


MONEY = {
    "US bank": money("${}", "-${}"),
    "Python": money("${}", "$-{}"),
    "Excel currency": money("${} ", "(${})"),
    "Excel accounting": money(" $ {} ", " $ ({})", zero=" $ -   "),
    "German": money("{} €", "-{} €", ".,"),
    "French": money("{}\u00a0€", "-{}\u00a0€", "\u202f,"),
    "Dutch": money("€ {}", "€ {}-", ".,"),
    "Brazilian": money("R$ {}", "-R$ {}", ".,"),
    "Swiss": money("CHF {}", "CHF-{}", "’."),
    "Swedish": money("{} kr", "−{} kr", "\u00a0,"),
    "ISO code": money("{} USD", "-{} USD"),
    "signed pounds": money("+£{}", "-£{}"),
    "trimmed dash": money("{}", "({})", zero="-"),
    "German accounting": money(" {} € ", "-{} € ", ".,", zero=" -   € "),
    "Venmo": money("+ ${}", "- ${}"),
    "Polish": money("{} zł", "-{} zł", " ,"),
}

#: Each layout for `strftime`, with the zone's offset in hours.
LOG_TIMES = {
    "Apache": ("%d/%b/%Y:%H:%M:%S %z", -7),
    "Apache in brackets": ("[%d/%b/%Y:%H:%M:%S %z]", 2),
    "HTTP": ("%a, %d %b %Y %H:%M:%S GMT", 0),
    "mail": ("%a, %-d %b %Y %H:%M:%S %z (CET)", 1),
    "Python logging": ("%Y-%m-%d %H:%M:%S,000", 0),
    "ctime": ("%a %b %e %H:%M:%S %Y", 0),
    "date": ("%a %b %e %H:%M:%S PST %Y", -8),
    "git": ("%a %b %-d %H:%M:%S %Y %z", 5.5),
    "Twitter": ("%a %b %d %H:%M:%S +0000 %Y", 0),
    "JavaScript": ("%a %b %d %Y %H:%M:%S GMT%z (Central European Standard Time)", 1),
    "Go": ("%Y-%m-%d %H:%M:%S %z UTC", 0),
    "Docker": ("%Y-%m-%dT%H:%M:%S.000000001Z", 0),
    "Apple": ("%B %-d, %Y at %-I:%M:%S\u202f%p", 0),
    "Kibana": ("%b %-d, %Y @ %H:%M:%S.000", 0),
    "Java": ("%b %-d, %Y, %-I:%M:%S %p", 0),
    "SQL Server": ("%b %e %Y %l:%M:%S%p", 0),
    ".NET": ("%-m/%-d/%Y %-I:%M:%S %p +01:00", 1),
    "Tomcat": ("%d-%b-%Y %H:%M:%S.000", 0),
    "ISO basic": ("%Y%m%dT%H%M%SZ", 0),
    "Apache errors": ("[%a %b %d %H:%M:%S.000000 %Y]", 0),
    "RSS": ("%a, %d %b %Y %H:%M:%S EDT", -4),
    "nginx": ("%Y/%m/%d %H:%M:%S", 0),
}

ARCHIVES = {
    "readme.zip": {"parts.csv": CSV, "README.txt": "Parts.\n"},
    "mac.zip": {"d/parts.csv": CSV, "__MACOSX/d/._parts.csv": "x", "d/.DS_Store": "x"},
    "one.tar": {"parts.csv": CSV},
    "folder.tar.gz": {"./d/parts.csv": CSV, "./d/._parts.csv": "x", "./d/LICENSE": "MIT"},
    "package.zip": {"data/parts.csv": CSV, "datapackage.json": '{"name": "parts"}'},
    "uci.zip": {"parts.data": CSV, "parts.names": "1. Title: parts\n" * 99, "Index": "parts"},
    "text.tar.xz": {"parts.txt": CSV, "readme.md": "# Parts"},
    "lines.tar.bz2": {"parts.jsonl": lines(RECORDS), "SHA256SUMS": "0 parts", "plot.png": "x"},
}


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
        return
    with tarfile.open(path, "w:" + path.suffix[1:].removesuffix("tar")) as archive:
        for name, text in members.items():
            (member := tarfile.TarInfo(name)).size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))


def cases(folder):
    """Each file's kind, name and path, with a query and its right answer."""
    totals = "SELECT count(*), sum(id), sum(price) FROM t", [24, 300, 375.0]
    path = folder / "table"

    def write_cells(cells):
        path.write_text("n,x\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells)))

    for name, reply in REPLIES.items():
        path.write_text(reply if isinstance(reply, str) else json.dumps(reply))
        yield "JSON", name, path, *totals
    for name, cells in MONEY.items():
        write_cells(cells)
        yield "money", name, path, "SELECT sum(x), min(x) FROM t", [sum(AMOUNTS), min(AMOUNTS)]
    for name, (layout, hours) in LOG_TIMES.items():
        zone = timezone(timedelta(hours=hours))
        write_cells(time.replace(tzinfo=UTC).astimezone(zone).strftime(layout) for time in TIMES)
        seconds = sum(time.replace(tzinfo=UTC).timestamp() for time in TIMES)
        yield "times", name, path, "SELECT sum(floor(epoch(x))) FROM t", [seconds]
    for name, members in ARCHIVES.items():
        pack(folder / name, members)
        yield "archives", name, folder / name, *totals


def main(halves):
    logging.disable()
    seen, tried, right = Counter(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for kind, name, path, query, wanted in cases(Path(folder)):
            half = ("tuned", "held-out")[seen[kind] % 2]
            seen[kind] += 1
            if half not in halves:
                continue
            try:
                got = [float(cell) for cell in subtab_cli.subtable(path, sql=query).cells[0]]
            except SubtabError as error:
                got = str(error)
            tried[half, kind] += 1
            right[half, kind] += got == wanted
            if got != wanted:
                print(f"{name}: {got}")
    for half, kind in sorted(tried):
        print(f"{half} {kind}: {right[half, kind]} of {tried[half, kind]}")


if __name__ == "__main__":
    main(sys.argv[1:] or ("tuned", "held-out"))
