"""Folders, globs and lists of files give the same rows on disk and in a bucket."""

import itertools
import os

import pytest
from servers import s3_bucket  # noqa: F401

from subtab_cli.errors import InputError
from subtab_cli.table.opening import open_table
from subtab_cli.table.scans.fetch import first

serial = itertools.count()


@pytest.fixture(params=["disk", "s3"])
def tree(request, tmp_path, parquet):
    """Store files and give their root. A number stands for a Parquet file with that one value."""

    def store(files):
        bucket = request.getfixturevalue("s3_bucket") if request.param == "s3" else None
        top = f"tree{next(serial)}"
        for key, data in files.items():
            data = parquet(f"SELECT {data} AS n").read_bytes() if isinstance(data, int) else data
            if bucket:
                bucket.put(f"{top}/{key}", data)
            else:
                (tmp_path / top / key).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / top / key).write_bytes(data)
        return f"{bucket.url if bucket else tmp_path}/{top}"

    return store


def read(root, names):
    with open_table([f"{root}/{name}" for name in names.split(" ")], {}) as table:
        values = [row[0] for row in first(table, 99).values()]
        return values, [(event.kind, event.count) for event in table.events]


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_the_files_of_a_versioned_table_are_refused_however_they_are_reached(
    tree, caplog, log, kind
):
    old, new = "t/data/y=1/old.parquet", "t/data/y=1/new.parquet"
    root = tree({old: 1, new: 2, f"t/{log}": b"{}", "t/export.csv": b"n\n5\n", "beside/a.pq": 3})
    whole = ["t"] if kind == "Hudi" else []  # the others are read through their logs
    for names in ("", "*", *whole, "t/*", "t/data", "t/data/y=1/", "**/*.parquet", f"{old} {new}"):
        with pytest.raises(InputError, match=f"/t is an? {kind}"):
            read(root, names)
    assert read(root, "beside") == ([3], []) and read(root, "t/*.csv") == ([5], [])
    assert read(root, old) == ([1], [("versioned_files", 1)]) and kind in caplog.text


def test_a_versioned_table_is_found_from_inside_and_through_a_link(tmp_path, parquet, monkeypatch):
    for folder in ("t/_delta_log", "t/y=1"):
        (tmp_path / folder).mkdir(parents=True)
    parquet("SELECT 1 AS n", "t/y=1/a.parquet")
    (tmp_path / "link").symlink_to(tmp_path / "t/y=1")
    monkeypatch.chdir(tmp_path / "t/y=1")
    for name in ("", "*.parquet", "../../link"):
        with pytest.raises(InputError, match="Delta"):
            read(".", name)


def test_bookkeeping_is_skipped_without_an_event(tree):
    junk = ["_SUCCESS", "_metadata", "_common_metadata", "_committed_1", "b.parquet.crc"]
    root = tree(
        {"a.parquet": 1, "y1/b.parquet": 2, "_temporary/0/a.parquet": 9, ".hidden/a.parquet": 9}
        | dict.fromkeys([*junk, ".a.parquet.crc", "y1_$folder$"], b"junk")
    )
    from_a_shell = " ".join([*junk, "_temporary", "a.parquet", "y1"])
    for names in ("", "*", "**", "**/*", "**/*.parquet", from_a_shell):
        assert read(root, names) == ([1, 2], []), names
    assert read(root, "*/*") == read(root, "y?") == ([2], [])
    assert read(root, "_temporary") == ([9], [])


def test_skipped_and_empty_files_are_events(tree):
    root = tree({"a.csv": b"n\n1\n", "b.csv": b"", "_old.csv": b"n\n9\n", "README.md": b"Hello"})
    for names in ("", "*"):
        assert read(root, names) == ([1], [("skipped_files", 2), ("empty_files", 1)])
    assert read(root, "_*.csv") == ([9], [])
    assert read(root, "a.csv _old.csv") == ([1, 9], [])


def test_a_name_that_exists_is_no_glob(tree):
    root = tree({"a[1].parquet": 1, "a1.parquet": 2, "d[1]/a.parquet": 3, "d1/a.parquet": 4})
    assert [read(root, name)[0] for name in ("a[1].parquet", "d[1]", "d[1]/*")] == [[1], [3], [3]]
    for name in ("*.csv", "none/*", "none"):
        with pytest.raises(InputError, match="no such file"):
            read(root, name)


def test_a_linked_folder_is_read_once(tmp_path):
    for n, folder in enumerate(("t/y=1", "elsewhere")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.csv").write_text(f"n\n{n}\n")
    for link, target in {"latest": "y=1", "y=2": "../elsewhere", "y=1/up": ".."}.items():
        os.symlink(target, tmp_path / "t" / link)
    with open_table(tmp_path / "t", {}) as table:
        assert first(table, 9).values() == [[0, 1], [1, 2]]


def test_a_link_to_a_file_that_is_read_is_skipped(tmp_path):
    (tmp_path / "2024.csv").write_text("n\n1\n")
    (tmp_path / "latest.csv").symlink_to("2024.csv")
    for names in ("", "*.csv", "latest.csv 2024.csv"):
        assert read(tmp_path, names) == ([1], [("skipped_files", 1)])
    assert read(tmp_path, "latest.csv") == ([1], [])


def test_links_that_only_share_a_target_are_all_read(tmp_path):
    (tmp_path / ".blob").write_text("n\n1\n")
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).symlink_to(".blob")
    assert read(tmp_path, "") == ([1, 1], [])


@pytest.fixture
def query(tmp_path, parquet, monkeypatch):
    """The size and events of a query, beside a Delta table and a folder that Spark is writing."""
    monkeypatch.chdir(tmp_path)
    for folder in ("delta/_delta_log", "spark/_temporary"):
        (tmp_path / folder).mkdir(parents=True)
    for name in ("delta/a", "delta/b", "spark/a", "spark/_temporary/b"):
        parquet("SELECT 1 AS n", f"{name}.parquet")

    def run(sql, data=None):
        with open_table(data, {"sql": sql}) as table:
            return table.size, [event.kind for event in table.events]

    return run


@pytest.mark.parametrize(
    ("relation", "cause"),
    [
        ("'delta/*.parquet'", "Delta"),
        ("'delta/*.parquet' LIMIT 1", "Delta"),
        ("read_parquet(['delta/a.parquet', 'delta/b.parquet'])", "Delta"),
        ("read_parquet('del' || 'ta/*.parquet')", "Delta"),
        ("'spark/**/*.parquet'", "_temporary"),
        ("read_parquet('spa' || 'rk/**/*.parquet')", "_temporary"),
    ],
)
def test_a_query_may_not_read_deleted_or_uncommitted_rows(query, relation, cause):
    with pytest.raises(InputError, match=cause):
        query(f"FROM {relation}")


def test_a_query_may_read_such_files_by_name(query):
    assert query("FROM 'delta/a.parquet'") == (1, ["versioned_files"])
    assert query("FROM t, 'spark/a.parquet'", "delta/a.parquet") == (1, ["versioned_files"])
    assert query("FROM 'spark/*.parquet'") == query("FROM 'spark/_temporary/*.parquet'") == (1, [])
    assert query("FROM glob('delta/*.parquet')") == (2, [])
