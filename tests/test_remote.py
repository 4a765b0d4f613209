import gzip
import shutil
import socket

import pytest
from helpers import FLIGHTS, PENGUINS
from servers import http_folder, s3_bucket, serving  # noqa: F401

from subtab_cli.table.opening import open_table
from subtab_cli.table.records import first

# ruff: noqa: F811


def rows(data):
    with open_table(data, {}) as table:
        return table.size, first(table, 3), "://" in table.source


@pytest.mark.parametrize("ranges", [True, False])
def test_parquet_stays_on_a_server_that_gives_ranges(tmp_path, ranges):
    shutil.copy(FLIGHTS, tmp_path / "a.parquet")
    with serving(tmp_path, ranges) as served:
        assert rows(f"{served.url}/a.parquet?token=1") == (*rows(FLIGHTS)[:2], ranges)


def test_other_formats_are_copied(http_folder):
    (http_folder.folder / "a.csv.gz").write_bytes(gzip.compress(PENGUINS.read_bytes()))
    assert rows(f"{http_folder.url}/a.csv.gz") == rows(PENGUINS)


def test_an_error_shows_no_password_or_token(subtab, http_folder):
    (http_folder.folder / "bad.parquet").write_bytes(b"PAR1" + bytes(range(200)) + b"PAR1")
    url = http_folder.url.replace("://", "://me:secret@")
    missing, corrupt = (subtab(f"{url}/{name}.parquet?token=secret") for name in ("no", "bad"))
    assert missing.fails(3, "no.parquet", "404") and corrupt.fails(3, "bad.parquet")
    assert "secret" not in missing.err + corrupt.err


def test_a_refused_connection_is_one_line(subtab):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert subtab(f"http://127.0.0.1:{deaf.getsockname()[1]}/a.csv").fails(3, "connect")


def test_a_bucket_has_files_globs_and_partitions(subtab, s3_bucket, parquet):
    for year in (2023, 2024):
        data = parquet(f"SELECT {year - 2000} AS n").read_bytes()
        s3_bucket.put(f"sales/year={year}/part.parquet", data)
    s3_bucket.put("sales/_SUCCESS", b"")
    for pattern in ("sales", "sales/", "sales/*/*.parquet"):
        size, records, in_place = rows(f"{s3_bucket.url}/{pattern}")
        assert (size, records.values(), in_place) == (2, [[23, 2023], [24, 2024]], True)
    s3_bucket.put("sales/year=2025/part.parquet", data)
    assert rows(f"{s3_bucket.url}/sales")[0] == 3  # no listing is remembered
    assert rows(s3_bucket.put("penguins.csv", PENGUINS.read_bytes())) == rows(PENGUINS)
    assert subtab(f"{s3_bucket.url}/nothing.csv").fails(3, "no such file")
