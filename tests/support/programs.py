"""Other people's real programs, where they are installed."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest


def needs(*names):
    missing = [name for name in names if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{' and '.join(missing)} not on PATH; .ci/run installs it")


def _apart(folder):
    """With none of the developer's settings, clusters, proxies or Docker engine."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "DOCKER_HOST": f"unix://{folder}/no-engine"}
    env["SYSTEMD_LOG_TARGET"] = "console"  # and not the journal
    return {"cwd": folder, "env": env, "stderr": subprocess.STDOUT, "text": True}


def run(folder, *command, **options):
    """All that it prints. It must succeed."""
    done = subprocess.run(command, stdout=subprocess.PIPE, timeout=120, **_apart(folder), **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


@contextmanager
def serving(folder, port, *command, **options):
    """From when it listens on that port of the loopback address."""
    log = folder / f"{port}.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, **_apart(folder), **options) as process:
        try:
            deadline = time.monotonic() + 120
            while not _is_listening(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            process.kill()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
