"""Servers that the tests start on 127.0.0.1. Import the fixtures that a test module needs."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Served:
    """The files that a test puts in `folder` are at `url`."""

    folder: Path
    url: str


@contextmanager
def serving(folder, ranges=True):
    from RangeHTTPServer import RangeRequestHandler

    class Quiet(RangeRequestHandler if ranges else SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        server.handle_error = lambda *_: None  # a client may hang up early
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield Served(folder, f"http://127.0.0.1:{server.server_port}")
        finally:
            server.shutdown()


@pytest.fixture
def http_folder(tmp_path):
    with serving(tmp_path) as served:
        yield served


@dataclass(frozen=True)
class Bucket:
    url: str

    def put(self, key, data):
        import fsspec

        fsspec.filesystem("s3").pipe_file(f"{self.url}/{key}", data)
        return f"{self.url}/{key}"


@pytest.fixture(scope="module")
def s3_bucket(tmp_path_factory):
    """An empty bucket. The environment points every AWS client at it, and at nothing else."""
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    nowhere = str(tmp_path_factory.mktemp("aws") / "none")
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": nowhere,
        "AWS_SHARED_CREDENTIALS_FILE": nowhere,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
            patch.delenv(name, raising=False)
        for name, value in (settings | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}).items():
            patch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        try:
            s3fs.S3FileSystem().mkdir("tables")
            yield Bucket("s3://tables")
            # All of moto's servers in one process share their buckets.
            s3fs.S3FileSystem().rm("tables", recursive=True)
        finally:
            s3fs.S3FileSystem.clear_instance_cache()
            server.stop()
