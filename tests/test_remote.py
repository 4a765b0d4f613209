import gzip
import itertools
import shutil
import socket

import pytest
from helpers import FLIGHTS, PENGUINS
from servers import answering, http_folder, s3_bucket, serving  # noqa: F401

from subtab_cli.errors import InputError
from subtab_cli.table.engine import filesystems
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first

# ruff: noqa: F811


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(filesystems, "FIRST_PAUSE", 0)


def rows(data, **reading):
    with open_table(data, reading) as table:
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


def test_a_public_bucket_needs_no_keys(subtab, s3_bucket, monkeypatch):
    public = s3_bucket.put("public.csv", PENGUINS.read_bytes(), ACL="public-read")
    private = s3_bucket.put("private.csv", PENGUINS.read_bytes())
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    assert rows(public) == rows(PENGUINS)
    assert subtab(private).fails(3, "no credentials")


FAULTS = {
    "503": lambda request, body: request.give(status=503),
    "429": lambda request, body: request.give(status=429, **{"Retry-After": "0"}),
    "hang-up": lambda request, body: None,
    "cut": lambda request, body: request.give(body, cut=True),
    "cut, with no length": lambda request, body: request.give(body, cut=True, sized=False),
}


def failing(path, fault, when):
    """A server of one file, whose nth GET fails if `when(n)`."""
    body, count = path.read_bytes(), itertools.count()

    def answer(request):
        if request.command == "GET" and when(next(count)):
            return FAULTS[fault](request, body)
        return request.give(body)

    return answering(answer)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("path", [FLIGHTS, PENGUINS], ids=["ranges", "download"])
def test_a_failed_request_is_tried_again(path, fault):
    with failing(path, fault, lambda n: n % 2 == 0) as url:
        assert rows(f"{url}/a")[:2] == rows(path)[:2]


def test_workers_try_again_too():
    with failing(FLIGHTS, "503", lambda n: n % 4 == 0) as url:
        assert (
            rows(f"{url}/a?b[c]=%2F", scheduler="local", where="month > 1")[0]
            == (rows(FLIGHTS, where="month > 1")[0])
        )


@pytest.mark.parametrize(
    ("fault", "words"), [("503", "503"), ("cut", "cut short"), ("cut, with no length", "cut short")]
)
@pytest.mark.parametrize("path", [FLIGHTS, PENGUINS], ids=["ranges", "download"])
def test_a_lasting_failure_gives_no_table(path, fault, words):
    words = words if path == PENGUINS else "cannot read"  # DuckDB words the failure of a scan
    with failing(path, fault, lambda n: n > 0) as url, pytest.raises(InputError, match=words):
        rows(f"{url}/a")


def test_a_download_has_no_total_time_limit():
    timeout = filesystems.file_system("http").client_kwargs["timeout"]
    assert timeout.total is None and timeout.sock_connect and timeout.sock_read


@pytest.mark.parametrize("path", [FLIGHTS, PENGUINS], ids=["ranges", "download"])
def test_a_url_is_sent_as_typed_also_after_a_redirect(path):
    signed = "/a%7Eb/[1]*?key=A%2F1%3d&until=00%3A00&filter[a]=b+c"

    def answer(request):
        if request.path == "/old%20name":
            return request.give(status=302, Location=signed)
        return request.give(path.read_bytes(), 200 if request.path == signed else 403)

    with answering(answer) as url:
        assert rows(url + signed)[:2] == rows(f"{url}/old name")[:2] == rows(path)[:2]


@pytest.mark.parametrize(("no_proxy", "size"), [("", 2), ("127.0.0.1", 1)])
def test_the_proxy_variables_are_heeded(monkeypatch, no_proxy, size):
    with (
        answering(lambda request: request.give(b"n\n1\n")) as url,
        answering(lambda request: request.give(b"n\n1\n2\n")) as proxy,
    ):
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", no_proxy)
        monkeypatch.delenv("NO_PROXY", raising=False)
        assert rows(f"{url}/a.csv")[0] == size
