"""A private PostgreSQL server on loopback, from local binaries."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def programs():
    """The folder of initdb and pg_ctl, or None."""
    on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return next((path.parent for path in [*on_path, *reversed(debian)]), None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, durable=False):
        self._folder, self.port = Path(tempfile.mkdtemp(prefix="commitcast-pg-")), free_port()
        self._durable, self._numbers = durable, itertools.count()
        self._in_use, self._spare = [], []
        # The server refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self._folder / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self._folder, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync={'on' if self._durable else 'off'}"
        options += " -c max_connections=400"  # several bots may share it, each with replicas
        self._run("pg_ctl", "--wait", "--log=server.log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "--mode=immediate", "stop")

    @contextmanager
    def frozen(self):
        """Stops the server and each of its processes in its tracks, as a paused machine would."""
        first = int((self._folder / "postmaster.pid").read_text().split()[0])
        os.kill(first, signal.SIGSTOP)
        children = [int(number) for number in subprocess.check_output(["pgrep", "-P", str(first)]).split()]
        try:
            for child in children:
                os.kill(child, signal.SIGSTOP)
            yield
        finally:
            for number in [*children, first]:
                os.kill(number, signal.SIGCONT)

    def new_database(self):
        """The URL of an empty one. One that is reused gets a new name, so that nothing left over can reach it."""
        name = f"test{next(self._numbers)}"
        if self._spare:
            old = self._spare.pop()
            self._execute(
                "postgres",
                f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{old}'",
                f"ALTER DATABASE {old} RENAME TO {name}",
            )
            self._execute(name, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
        else:
            self._execute("postgres", f"CREATE DATABASE {name}")
        self._in_use.append(name)
        return self._url(name)

    def take_back_databases(self):
        """Emptying one takes a fifth of the time of making one."""
        self._spare += self._in_use
        self._in_use = []

    def _url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def _execute(self, name, *statements):
        import psycopg

        with psycopg.connect(self._url(name), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)
