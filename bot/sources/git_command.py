"""Runs git so that it cannot prompt, hang for ever or outlive its use."""

import copy
import fcntl
import math
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import IO, Self, cast

from bot.core.errors import SourceError

OLDEST_VERSION = (2, 33)
# The maintenance releases that took GIT_NO_LAZY_FETCH from 2.45.
_NO_LAZY_FETCH = (2, 39, 4), (2, 40, 2), (2, 41, 1), (2, 42, 2), (2, 43, 4), (2, 44, 1)
WRITER_LOCK, CHORES_LOCK = "commitcast-writer", "commitcast-chores"

_NOT_INHERITED = re.compile(
    r"SLACK_.*|COMMITCAST_.*|SSH_ASKPASS"
    r"|GIT_(ASKPASS|DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|DIFF_OPTS|ATTR_SOURCE|\w+_PATHSPECS)"
)
_SETTINGS = {
    "core.deltaBaseCacheLimit": "16m",  # ample for all but huge trees
    "core.fsmonitor": "false",
    "core.useReplaceRefs": "false",  # if set, it wins over the option and the variable in some versions
    "safe.bareRepository": "all",  # the folder is named by us, never discovered
}
_READ_AT_ONCE = 1 << 20
_STOPPED = "the read was stopped"
_LEFT_BY_A_DEAD_GIT = ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*")


class GitFailedError(SourceError):
    """Git ran to its end and reported a failure."""


class Git:
    """Runs git in one folder, with settings that reach neither the disk nor a command line."""

    def __init__(self, folder: Path, settings: dict[str, str], timeout: float) -> None:
        self._folder, self._timeout = folder, timeout
        self._runs: set[GitRun] = set()
        self._stopped = False
        self._held: tuple[int, ...] = ()
        self._deadline, self._parent = math.inf, self
        self._env = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
        self._env |= {
            "GIT_CEILING_DIRECTORIES": str(folder.resolve().parent),  # a plain folder is not its parent's repository
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_ASKPASS": "",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_FLUSH": "0",
            "LC_ALL": "C",
            # Should we be killed, a git left on a dead connection must not hold the mirror for ever.
            "GIT_HTTP_LOW_SPEED_LIMIT": "1",
            "GIT_HTTP_LOW_SPEED_TIME": str(int(3 * timeout) + 1),
        }
        self._settings: dict[str, str] = {}
        self._users_settings = int(self._env.get("GIT_CONFIG_COUNT") or 0)
        self.configure(_SETTINGS | settings)

    def configure(self, settings: dict[str, str], **variables: str) -> None:
        """Settings travel in the environment, and win over earlier ones and the user's."""
        self._settings |= settings
        for number, (key, value) in enumerate(self._settings.items(), self._users_settings):
            self._env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        self._env |= variables | {"GIT_CONFIG_COUNT": str(self._users_settings + len(self._settings))}

    def within(self, folder: Path, settings: dict[str, str], **variables: str) -> "Git":
        """One with further settings, for a folder of the same repository. It stops and hurries with this one."""
        other = copy.copy(self)
        other._folder, other._env, other._settings, other._parent = folder, dict(self._env), dict(self._settings), self
        other.configure(settings, **variables)
        return other

    @contextmanager
    def hurried(self, seconds: float) -> Iterator[None]:
        """What is not done by then fails."""
        self._deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._deadline = math.inf

    def version(self) -> tuple[int, ...]:
        found = re.search(r"(\d+)\.(\d+)\.(\d+)", self.run("version", in_folder=False))
        return tuple(map(int, found.groups())) if found else OLDEST_VERSION

    def check_version(self) -> None:
        if (found := self.version()) < OLDEST_VERSION:
            needed = ".".join(map(str, OLDEST_VERSION))
            raise SourceError(f"git {found[0]}.{found[1]} is too old; install git {needed} or later")

    def obeys_no_lazy_fetch(self) -> bool:
        version = self.version()
        return version >= (2, 45) or any(version[:2] == fixed[:2] and version >= fixed for fixed in _NO_LAZY_FETCH)

    def start(self, *args: str, feed: str = "", in_folder: bool = True, timeout: float | None = None) -> "GitRun":
        if self._parent._stopped:
            raise SourceError(_STOPPED)
        command = ["git", "-C", str(self._folder) if in_folder else "/", *args]
        # An older git ignores GIT_NO_LAZY_FETCH, and a partial clone would fetch whatever it is asked about.
        env = self._env if args[0] in ("fetch", "ls-remote") else self._env | {"GIT_ALLOW_PROTOCOL": ""}
        run = GitRun(command, feed, env, timeout or self._timeout, self._parent._deadline, self._held, self._runs)
        if self._parent._stopped:  # while it was starting
            run.kill()
        return run

    def run(self, *args: str, feed: str = "", in_folder: bool = True, timeout: float | None = None) -> str:
        with self.start(*args, feed=feed, in_folder=in_folder, timeout=timeout) as run:
            return "".join(run.lines())

    def present(self, ids: Iterable[str]) -> set[str]:
        """Of commits or of blobs. Asked any other way, a partial clone would try to fetch them."""
        listing = "rev-list --no-walk --objects --filter=tree:0 --no-object-names --missing=allow-any --ignore-missing"
        return set(self.run(*listing.split(), "--stdin", feed="".join(f"{each}\n" for each in ids)).split())

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keeps other writers out of a mirror. Git inherits the lock, so any lock file found then is a dead git's."""
        with (self._folder / WRITER_LOCK).open("w") as lock:
            deadline = time.monotonic() + self._timeout
            while not _take(lock):
                if self._stopped or time.monotonic() > deadline:
                    raise SourceError("another process is still fetching into the mirror")
                time.sleep(0.1)
            with (self._folder / CHORES_LOCK).open("w") as chores:
                for stale in chain.from_iterable(map(self._folder.glob, _LEFT_BY_A_DEAD_GIT)) if _take(chores) else ():
                    stale.unlink()
            with self._holding(lock):
                yield

    @contextmanager
    def beside_writers(self) -> Iterator[None]:
        """For long work on a mirror that moves no ref. Writers go on meanwhile, and leave its files alone."""
        with (self._folder / CHORES_LOCK).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            with self._holding(lock):
                yield

    @contextmanager
    def _holding(self, lock: IO[str]) -> Iterator[None]:
        self._held = (lock.fileno(),)
        try:
            yield
        finally:
            self._held = ()

    def stop(self) -> None:
        self._stopped = True
        for run in list(self._runs):
            run.kill()


def _take(lock: IO[str]) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


class GitRun:
    """One git process. It writes to a temporary file, so that it runs at full speed whatever its reader is doing."""

    def __init__(
        self,
        command: list[str],
        feed: str,
        env: dict[str, str],
        timeout: float,
        deadline: float,
        held: tuple[int, ...],
        running: set["GitRun"],
    ) -> None:
        self._verb, self._timeout, self._deadline, self._running = command[3], timeout, deadline, running
        self._killed = self._is_finished = False
        try:
            self._output, self._errors = (
                tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n")  # noqa: SIM115
                for _ in range(2)
            )
            with tempfile.TemporaryFile() as stdin:
                stdin.write(feed.encode())
                stdin.seek(0)
                # With a session of its own, ssh has no terminal to ask on, and helpers die with git.
                self._process = subprocess.Popen(
                    command, stdin=stdin, stdout=self._output, stderr=self._errors, env=env,
                    start_new_session=True, pass_fds=held,
                )  # fmt: skip
        except OSError as error:
            raise SourceError(f"cannot run git: {error.strerror}") from None
        running.add(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._process.wait()
        self._output.close()
        self._errors.close()
        self._running.discard(self)

    def kill(self) -> None:
        if self._process.poll() is None:
            self._killed = True
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def cut_short(self) -> SourceError:
        return SourceError(f"the output of git {self._verb} was cut short")

    def lines(self) -> Iterator[str]:
        for line in self._finished_output():
            if line[-1] != "\n":
                raise self.cut_short()
            yield line

    def raw(self) -> IO[bytes]:
        return cast("IO[bytes]", self._finished_output().buffer)

    def has_succeeded(self) -> bool:
        with suppress(GitFailedError):
            self._finished_output()
        return self._is_finished

    def _finished_output(self) -> TextIOWrapper:
        """The output, once git has succeeded: a failing run can write valid commits first."""
        if self._is_finished:
            return self._output
        written = 0
        while not self._exits_in_time():
            before, written = written, sum(os.fstat(file.fileno()).st_size for file in (self._output, self._errors))
            if written == before or time.monotonic() >= self._deadline:
                raise SourceError(f"git {self._verb} timed out after {self._timeout:g} s of silence")
        if self._killed:
            raise SourceError(_STOPPED)
        if self._process.returncode:
            self._errors.seek(0)
            said = [line.strip() for line in self._errors.read().splitlines() if line.strip()]
            reason = " ".join([line for line in said if line.startswith(("fatal", "error", "ssh"))] or said[-2:])
            reason = reason[:400] or f"exit status {self._process.returncode}"
            raise GitFailedError(f"git {self._verb} failed: {reason}")
        self._output.seek(0)
        self._is_finished = True
        return self._output

    def _exits_in_time(self) -> bool:
        # Popen's own timeout polls, and would notice the end up to 50 ms late.
        waiter = threading.Thread(target=self._process.wait, daemon=True)
        waiter.start()
        waiter.join(min(self._timeout, self._deadline - time.monotonic()))
        return not waiter.is_alive()

    def text(self) -> str:
        """The output as it is, for what need not end in a line break."""
        with self:
            return self._finished_output().read()

    def tokens(self) -> list[str]:
        """The output's NUL-ended tokens."""
        return list(chain.from_iterable(self.some_tokens()))

    def some_tokens(self) -> Iterator[list[str]]:
        """The same, a megabyte at a time."""
        with self:
            output, rest = self._finished_output(), ""
            while text := output.read(_READ_AT_ONCE):
                tokens = (rest + text).split("\0")
                rest = tokens.pop()
                yield tokens
        if rest:
            raise self.cut_short()
