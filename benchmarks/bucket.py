"""A server on 127.0.0.1 that stands in for HTTP and S3, and counts what it sends."""

import os
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Bucket(BaseHTTPRequestHandler):
    """Serves a folder with ranges, and lists it as S3 does. It records the size of each body."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        path = self.server.folder / url.path.removeprefix("/tables").lstrip("/")
        if url.query:
            return self.reply(200, self.listing(parse_qs(url.query).get("prefix", [""])[0]))
        if not path.is_file():
            return self.reply(404, b"")
        size = path.stat().st_size
        if self.command == "HEAD":
            return self.reply(200, b"", {"Content-Length": size, "Accept-Ranges": "bytes"})
        start, end = map(int, re.findall(r"\d+", self.headers["Range"]))
        with path.open("rb") as file:
            body = os.pread(file.fileno(), end + 1 - start, start)
        return self.reply(
            206, body, {"Content-Range": f"bytes {start}-{start + len(body) - 1}/{size}"}
        )

    do_HEAD = do_GET

    def listing(self, prefix):
        folder = self.server.folder
        keys = {str(path.relative_to(folder)): path for path in folder.glob("*/*")}
        entries = "".join(
            f"<Contents><Key>{key}</Key><Size>{keys[key].stat().st_size}</Size>"
            "<LastModified>2020-01-01T00:00:00Z</LastModified></Contents>"
            for key in sorted(keys)
            if key.startswith(prefix)
        )
        count = f"<KeyCount>{entries.count('<Contents>')}</KeyCount>"
        return f"<ListBucketResult>{count}{entries}</ListBucketResult>".encode()

    def reply(self, status, body, headers=None):
        self.send_response(status)
        fixed = {"Content-Length": len(body), "Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT"}
        for name, value in (fixed | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.server.sent.append(len(body))

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder):
    """A server on 127.0.0.1, at which the environment points every S3 client."""
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        server.folder, server.sent = folder, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(
            AWS_ENDPOINT_URL=server.url,
            AWS_ACCESS_KEY_ID="testing",
            AWS_SECRET_ACCESS_KEY="testing",
            AWS_DEFAULT_REGION="us-east-1",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_CONFIG_FILE=os.devnull,
            AWS_SHARED_CREDENTIALS_FILE=os.devnull,
            no_proxy="127.0.0.1",
            NO_PROXY="127.0.0.1",
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
