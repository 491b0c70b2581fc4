"""One set-up of commitcast, with its own folder, repository and database, driven from outside."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import git
from tests.benchmarks.areas import PROBE_AREAS
from tests.benchmarks.client import Connection, request
from tests.benchmarks.processes import LONGEST_RUN_SECONDS, cpu_seconds, wait_for
from tests.support.postgres import free_port

COMMITCAST = Path(sys.executable).with_name("commitcast")
REPO = "compiler"
_SECRET = "made-up-secret"
_COUNT = re.compile(r" · ([\d,]+|no) commits?(?: by [\d,]+ \w+)?$")


class Answer(NamedTuple):
    seconds: float
    text: str
    body: bytes

    @property
    def count(self):
        """None when the bot declined to answer."""
        found = _COUNT.search(self.text)
        return int(found[1].replace(",", "").replace("no", "0")) if found else None


def records_request(records):
    return request(
        "POST", f"/repos/{REPO}/records", json.dumps(records).encode(), {"Authorization": f"Bearer {_SECRET}"}
    )


class Installation:
    def __init__(self, folder, repository, database, areas, slack):
        self.folder, self.repo, self.database, self.slack = folder, folder / "repo.git", database, slack
        git.borrow(repository.path, self.repo)
        self.configure(areas)
        # A developer's own tokens, Slack and proxy must stay out of reach. An installed bot has its bytecode.
        ambient = re.compile(r"(SLACK|COMMITCAST)_.*|.*_proxy|PYTHONDONTWRITEBYTECODE", re.IGNORECASE)
        environment = {name: value for name, value in os.environ.items() if not ambient.fullmatch(name)}
        environment |= slack.workspace.environment() | {"COMMITCAST_DATABASE": database}
        environment |= {"COMMITCAST_INGEST_TOKEN": _SECRET, "COMMITCAST_WEBHOOK_SECRET": _SECRET}
        self.process_options = {"cwd": folder, "env": environment}

    def configure(self, areas, **settings):
        """Only the section on code reads any."""
        repo = {"name": REPO, "git": str(self.repo), "url": f"https://github.com/example/{REPO}", "code": False}
        repo |= settings
        tables = [_table("repos", repo), *(_table("repos.areas", area) for area in areas + PROBE_AREAS)]
        (self.folder / "commitcast.toml").write_text("".join(tables))

    def shas(self, text):
        """Of all the commits that a question finds."""
        command = [COMMITCAST, "query", "--json", "--limit", "10000000", text]
        return {each["sha"] for each in json.loads(subprocess.check_output(command, **self.process_options))["commits"]}

    @contextmanager
    def serving(self):
        """From the moment that /readyz answers."""
        port, log = free_port(), self.folder / "serve.log"
        environment = self.process_options["env"] | {"COMMITCAST_LISTEN": f"127.0.0.1:{port}"}
        self.slack.workspace.bot_url = f"http://127.0.0.1:{port}/slack/events"
        with log.open("w") as output:
            began = time.monotonic()
            process = subprocess.Popen(
                [COMMITCAST, "serve"], cwd=self.folder, env=environment, stdout=output, stderr=output
            )
        try:
            with connect(process, port) as connection:
                connection.exchange(request("GET", "/readyz"))
                yield Server(process.pid, port, connection, self.slack, began)
        finally:
            _stop(process)
            sys.stderr.writelines(line for line in log.read_text().splitlines(True) if not re.search(r"\binfo\b", line))


class Server:
    def __init__(self, pid, port, connection, slack, began):
        self.pid, self.port, self.connection, self._slack, self.began = pid, port, connection, slack, began

    def ask(self, text, connection=None):
        message = self._slack.command(text)
        began = time.monotonic()
        body = (connection or self.connection).exchange(message)
        return Answer(time.monotonic() - began, json.loads(body or "{}").get("text", ""), body)

    def reload(self):
        os.kill(self.pid, signal.SIGHUP)

    def ring(self):
        self.connection.exchange(request("POST", f"/repos/{REPO}/webhook", b"{}", {"X-Gitlab-Token": _SECRET}))

    def wait_until_quiet(self, seconds=0.3):
        """Until it has finished whatever it does by itself."""

        def is_quiet():
            before = cpu_seconds(self.pid)
            time.sleep(seconds)
            return cpu_seconds(self.pid) == before

        wait_for(is_quiet, "the bot to go quiet", LONGEST_RUN_SECONDS)


def _table(name, values):
    """These values read the same in JSON and in TOML."""
    pairs = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in values.items())
    return f"[[{name}]]\n" + "".join(pairs)


def connect(process, port):
    """As soon as the process listens."""

    def attempt():
        if process.poll() is not None:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        with suppress(ConnectionRefusedError):
            return Connection(port)
        return None

    return wait_for(attempt, "the server to listen", pause=0.005)


def _stop(process):
    process.terminate()
    try:
        process.wait(30)
    finally:
        process.kill()
