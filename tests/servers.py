"""Servers that the tests start on 127.0.0.1. Import the fixtures that a test module needs."""

import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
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

    with _listening(partial(Quiet, directory=folder)) as url:
        yield Served(folder, url)


@contextmanager
def answering(answer):
    """A server that calls `answer(request)`, which replies with `request.give`. Gives its URL."""

    class Handler(BaseHTTPRequestHandler):
        do_GET = do_HEAD = answer

        def log_message(self, *_):
            pass

        def give(self, body=b"", status=200, cut=False, sized=True, **headers):
            """Send the range asked for, or only half of it if it is `cut`."""
            if status == 200 and (span := re.findall(r"\d+", self.headers.get("Range", ""))):
                start, end = int(span[0]), min(int(span[1]), len(body) - 1)
                headers["Content-Range"] = f"bytes {start}-{end}/{len(body)}"
                status, body = 206, body[start : end + 1]
            self.send_response(status)
            for name, value in (headers | ({"Content-Length": len(body)} if sized else {})).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body[: len(body) // 2] if cut else body)

    with _listening(Handler) as url:
        yield url


@contextmanager
def _listening(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.handle_error = lambda *_: None  # a client may hang up early
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def http_folder(tmp_path):
    with serving(tmp_path) as served:
        yield served


@dataclass(frozen=True)
class Bucket:
    url: str

    def put(self, key, data, **options):
        import fsspec

        fsspec.filesystem("s3").pipe_file(f"{self.url}/{key}", data, **options)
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
