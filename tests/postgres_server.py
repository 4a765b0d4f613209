"""A real PostgreSQL server on 127.0.0.1, for the fixture `postgres` and for benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

USER, PASSWORD = "tester", "s3cret-word"


def programs():
    """The folder of PostgreSQL's programs, or None. Debian keeps it out of PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


def free_port():
    """A loopback port on which nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running_postgres():
    """Start a server with an empty database, and give a URL with its user and password."""
    # PostgreSQL refuses to run as root.
    owner = "nobody" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:

        def call(program, *arguments):
            command = [programs() / program, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=folder, user=owner, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(Path(folder, "password"), owner)
        login = (f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256")
        call("initdb", *login, "--no-sync", "--encoding=UTF8", "--locale=C")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c autovacuum=off -c timezone=UTC"
        call("pg_ctl", "start", "--log=log", "--options", settings)
        try:
            yield f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


def psql(url, script):
    """Run SQL with the real psql, and give the rows that it prints."""
    options = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]
    command = [programs() / "psql", *options, url]
    return subprocess.run(
        command, input=script, text=True, stdout=subprocess.PIPE, check=True
    ).stdout
