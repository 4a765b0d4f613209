"""Tables inside JSON replies and archives."""

import io
import json
import tarfile
import zipfile

import pytest

from subtab_cli.errors import InputError, UsageError
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first

NAMES, ROWS = ["id", "item"], [[1, "bolt"], [2, "nut"], [3, "pin"]]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
LINK = [{"href": "/"}]
CSV = "id,item\n1,bolt\n2,nut\n3,pin\n"


def read(path, **reading):
    with open_table(path, reading) as table:
        return [table.names, *first(table, 10).values()]


@pytest.fixture
def documents(tmp_path):
    def write(*values):
        (path := tmp_path / "reply").write_text("\n".join(map(json.dumps, values)))
        return path

    return write


@pytest.mark.parametrize(
    "values",
    [
        [{"results": RECORDS, "links": LINK * 9}],
        [{"parts": RECORDS, "owners": LINK}],
        [[NAMES, *ROWS]],
        [NAMES, *ROWS],
        [{"meta": {"tags": ["a", "b"], "fields": [{"name": n} for n in NAMES]}, "rows": ROWS}],
        [{"results": [{"series": [{"columns": NAMES, "values": ROWS}]}]}],
        [{"site": 1, "hourly": {"id": [1, 2, 3], "item": ["bolt", "nut", "pin"]}}],
        [[{"page": 1}, RECORDS]],
        [RECORDS[:1], RECORDS[1:], []],
        [{"shop": "a", "next": 2, "parts": RECORDS[:1]}, {"shop": "a", "parts": RECORDS[1:]}],
    ],
)
def test_the_table_in_a_reply_is_found(documents, values):
    assert read(documents(*values)) == [NAMES, *ROWS]


@pytest.mark.parametrize("own", ["id", "count", "status"])
def test_records_that_hold_a_list_are_not_pages(documents, own):
    assert read(documents({own: 1, "items": LINK}, {own: 2, "items": LINK}))[0] == [own, "items"]


def test_pages_that_differ_in_more_than_paging_stay_rows(documents, caplog):
    pages = ({"shop": n, "page": n, "results": RECORDS} for n in (1, 2))
    assert read(documents(*pages))[0] == ["shop", "page", "results"]
    assert "may be pages" in caplog.text


def test_arrays_without_a_header_keep_every_cell(documents):
    assert read(documents([["a", 1], ["b", 2, True]]))[1:] == [["a", 1, None], ["b", 2, True]]
    assert len(read(documents([NAMES, *ROWS]), no_header=True)) == 5


def test_table_picks_among_lists_and_nothing_else_does(documents):
    path = documents({"users": RECORDS, "shops": [{"parts": [each]} for each in RECORDS]})
    with pytest.raises(InputError, match=r"users \(3 rows\) and shops \(3 rows\)"):
        read(path)
    assert read(path, table="users") == read(path, table="shops.parts") == [NAMES, *ROWS]
    assert read(path, table=".")[0] == ["users", "shops"]
    with pytest.raises(UsageError, match='did you mean "users"'):
        read(path, table="user")
    with pytest.raises(InputError, match='no records under "results"'):
        read(documents({"count": 0, "results": [], "links": LINK}))


def pack(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
    else:
        with tarfile.open(path, "w:gz") as archive:
            for name, text in members.items():
                (member := tarfile.TarInfo(name)).size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_an_archive_gives_its_only_table_or_the_named_ones(tmp_path, name):
    path = tmp_path / name
    others = {"README.txt": "word " * 99, "d/._parts.csv": "x", "datapackage.json": "{}"}
    assert read(pack(path, {"../d/parts.csv": CSV, **others})) == [NAMES, *ROWS]
    assert (
        read(pack(path, {"r.json": json.dumps({"a": RECORDS, "b": RECORDS})}), table="a")[1:]
        == ROWS
    )
    pack(path, {"a.csv": CSV, "b.csv": CSV, **others})
    with pytest.raises(InputError, match=r"2 files: a\.csv and b\.csv"):
        read(path)
    assert read(path, table="b")[1:] == ROWS
    assert read(path, table="*.csv")[1:] == ROWS * 2
