"""Delta Lake and Iceberg tables, written by their own libraries."""

import json
import os
import shutil
import struct
import sys
import zlib
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow
import pyarrow.parquet
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from pyiceberg.utils.config import Config
from pyroaring import BitMap64
from servers import s3_bucket  # noqa: F401

import subtab_cli
from subtab_cli.table.opening import open_table
from subtab_cli.table.sampling.need import Need
from subtab_cli.table.sources.columnar import parquet_spread

pytestmark = pytest.mark.xdist_group("lakes")


def rows(*ids):
    return pyarrow.table(
        {
            "id": ids,
            "zone": pyarrow.array([("007", "a b/%", None)[id_ % 3] for id_ in ids], "string"),
            "day": [date(2024, 1, 1)] * len(ids),
            "at": [datetime(2024, 1, 1, tzinfo=UTC)] * len(ids),
            "price": pyarrow.array([Decimal("1.10")] * len(ids), pyarrow.decimal128(5, 2)),
        }
    )


def write_delta(location):
    """Versions 0, 1 and 2 hold the ids 1 to 4, 1 to 5, and 2 to 5."""
    write_deltalake(location, rows(1, 2, 3, 4), partition_by=["zone", "day", "at"])
    write_deltalake(location, rows(5), mode="append")
    DeltaTable(location).delete("id = 1")
    return location


def write_iceberg(folder):
    """The snapshots 1, 2 and 3 hold what the versions of the Delta table do."""
    catalog = SqlCatalog("test", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.sales", rows(1).schema)
    table.append(rows(1, 2, 3, 4))
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "first").commit()
    table.append(rows(5))
    table.delete("id = 1")
    return table


@pytest.fixture(scope="module", params=["delta", "iceberg"])
def sales(request, tmp_path_factory):
    """A table's folder, and the name of its first version."""
    folder = tmp_path_factory.mktemp("lake")
    if request.param == "delta":
        return write_delta(folder / "sales"), "v0"
    write_iceberg(folder)
    return folder / "shop" / "sales", "first"


@pytest.fixture
def read(subtab):
    """The rows of a source as Arrow, in the order of their ids."""

    def call(source):
        result = subtab("rows", source, "-f", "arrow")
        assert result.code == 0, result.err
        return pyarrow.ipc.open_file(result.data).read_all().sort_by("id").to_pylist()

    return call


def test_each_version_has_its_own_rows(sales, read, subtab):
    folder, oldest = sales
    assert read(folder) == read(f"{folder}@2999-01-01") == rows(2, 3, 4, 5).to_pylist()
    assert read(f"{folder}@-1") == rows(1, 2, 3, 4, 5).to_pylist()
    changed = subtab_cli.diff(f"{folder}@{oldest}", folder, key="id").to_dict()["rows"]
    assert (changed["added"], changed["removed"], changed["changed"]) == (1, 1, 0)
    for version in ("99", "-9", "2001-01-01", "nonsense"):
        assert subtab(f"{folder}@{version}").fails(2, version)


def test_a_preview_of_a_large_table_reads_parts_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_spread, "LARGE_CELLS", 1000)
    for start in (1, 50_001):
        data = pyarrow.table({"id": range(start, start + 50_000), "part": [start] * 50_000})
        write_deltalake(tmp_path, data, mode="append", partition_by=["part"])
    with open_table(tmp_path, {}, need=Need.SPREAD) as table:
        assert table.partly_read and table.size == 100_000
        assert not table.filter('id <> "#row" OR part <> if(id > 50000, 50001, 1)').size


def test_a_copy_on_s3_is_read_from_there(sales, read, s3_bucket):  # noqa: F811
    folder, oldest = sales
    for path in folder.rglob("*"):
        if path.is_file():
            s3_bucket.put(f"{oldest}/{path.relative_to(folder)}", path.read_bytes())
    os.rename(folder, away := folder.with_name("away"))
    try:
        assert read(f"{s3_bucket.url}/{oldest}@{oldest}") == rows(1, 2, 3, 4).to_pylist()
    finally:
        os.rename(away, folder)


def test_a_table_that_lacks_its_files_or_its_library_is_refused(
    sales, subtab, tmp_path, monkeypatch
):
    shutil.copytree(sales[0], tmp_path / "t", ignore=shutil.ignore_patterns("*.parquet"))
    assert subtab(tmp_path / "t").fails(3, "cannot read")
    for own, library in (("delta", "deltalake"), ("iceberg", "pyiceberg.table")):
        monkeypatch.delitem(sys.modules, f"subtab_cli.table.sources.lakes.{own}", raising=False)
        monkeypatch.setitem(sys.modules, library, None)
    assert subtab(sales[0]).fails(2, "install subtab with its extra")


def delete_by_vector(log, position):
    """Delete a row of the first file as Spark does. `deltalake` would rewrite the file."""
    lines = (log / f"{0:020}.json").read_text().splitlines()
    add = next(action["add"] for action in map(json.loads, lines) if "add" in action)
    bitmap = struct.pack("<I", 1681511377) + BitMap64([position]).serialize()
    (path := log.parent / "vector.bin").write_bytes(
        struct.pack(f">BI{len(bitmap)}sI", 1, len(bitmap), bitmap, zlib.crc32(bitmap))
    )
    vector = {"storageType": "p", "pathOrInlineDv": path.as_uri(), "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 1}
    actions = [
        {"remove": {"path": add["path"], "dataChange": True}},
        {"add": add | {"deletionVector": vector}},
    ]
    (log / f"{2:020}.json").write_text("\n".join(map(json.dumps, actions)))


def test_delta_honours_deletion_vectors_and_new_columns(tmp_path, read):
    vectors = {"delta.enableDeletionVectors": "true"}
    write_deltalake(tmp_path, pyarrow.table({"id": [1, 2, 3]}), configuration=vectors)
    write_deltalake(
        tmp_path, pyarrow.table({"id": [4], "n": [9]}), mode="append", schema_mode="merge"
    )
    assert [row["n"] for row in read(tmp_path)] == [None, None, None, 9]
    delete_by_vector(tmp_path / "_delta_log", position=1)
    assert [row["id"] for row in read(tmp_path)] == [1, 3, 4]


def test_delta_reads_a_partition_of_bytes_as_its_library_does(tmp_path, read):
    write_deltalake(tmp_path, pyarrow.table({"id": [1], "key": [b"\x01c"]}), partition_by=["key"])
    assert read(tmp_path) == pyarrow.table(DeltaTable(tmp_path).scan()).to_pylist()


def test_iceberg_matches_columns_by_id(tmp_path, read):
    table = write_iceberg(tmp_path)
    table.update_schema().rename_column("zone", "area").delete_column("price").commit()
    table.update_schema().add_column("price", table.schema().find_type("id")).commit()
    for source in (table.location(), table.metadata_location):
        assert [(row["area"], row["price"]) for row in read(source)[:2]] == [
            (None, None),
            ("007", None),
        ]
    assert read(f"{table.location()}@1") == rows(1, 2, 3, 4).to_pylist()


def test_an_iceberg_catalog_says_which_version_is_current(tmp_path, read, subtab, monkeypatch):
    table = write_iceberg(tmp_path)
    (tmp_path / "shop/sales/metadata/00099-uncommitted.metadata.json").write_text("{}")
    monkeypatch.setenv("PYICEBERG_CATALOG__TEST__URI", table.catalog.properties["uri"])
    monkeypatch.setattr("pyiceberg.catalog._ENV_CONFIG", Config())
    assert read("iceberg://test/shop.sales") == rows(2, 3, 4, 5).to_pylist()
    assert subtab("iceberg://test/shop.sale").fails(2, 'no table "shop.sale"')
    # With a setting for storage, the library reads the files.
    monkeypatch.setenv("PYICEBERG_CATALOG__TEST__S3__REGION", "us-east-1")
    monkeypatch.setattr("pyiceberg.catalog._ENV_CONFIG", Config())
    assert read("iceberg://test/shop.sales@first") == rows(1, 2, 3, 4).to_pylist()


@pytest.mark.parametrize("content", ["POSITION_DELETES", "EQUALITY_DELETES"])
def test_iceberg_honours_a_file_of_deletes_or_refuses_it(tmp_path, read, subtab, content):
    table = write_iceberg(tmp_path)
    (target,) = (task.file for task in table.scan().plan_files() if task.file.record_count == 3)
    positions = pyarrow.table({"file_path": [target.file_path], "pos": [1]})
    pyarrow.parquet.write_table(positions, path := tmp_path / "deletes.parquet")
    deletes = DataFile.from_args(
        content=DataFileContent[content],
        file_path=str(path),
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=1,
        file_size_in_bytes=path.stat().st_size,
    )
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as update:
        update.append_data_file(deletes)
    if content == "POSITION_DELETES":
        assert read(table.location()) == rows(2, 4, 5).to_pylist()
    else:
        assert subtab(table.location()).fails(3, "equality deletes")
