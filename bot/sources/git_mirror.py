"""Keeps a copy of a remote, with only the blobs that were asked for.

Its URL and token reach neither the disk nor a command line of ours.
"""

import base64
import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from bot.core.errors import SourceError
from bot.sources.git_command import CHORES_LOCK, WRITER_LOCK, Git, GitFailedError

_FETCH = (
    "fetch --progress --prune --force --no-tags --update-shallow --no-write-fetch-head --no-auto-gc"
    " --no-recurse-submodules --refmap= --filter=blob:none origin +refs/heads/*:refs/heads/* +refs/tags/*:refs/tags/*"
)
_FETCH_BLOBS = (
    "fetch --progress --no-tags --no-write-fetch-head --no-auto-gc --no-recurse-submodules --filter=blob:none --stdin"
    " origin"
)
# A remote refuses a whole request for one blob that it lacks. So many refusals find a few such among 100,000.
_MOST_REFUSALS = 100
_NEGOTIATION = "fetch.negotiationAlgorithm"
_SILENT_WORK_SECONDS = 3600  # git says nothing while it repacks or checks
# If a new mirror fails too, damage was not the cause, and the remote is spared a download on every try.
_SECONDS_BETWEEN_DISCARDS = 900
# Whom a bare token signs in as: GitHub wants the first, GitLab and Gitea take any, and Bitbucket wants another.
_TOKEN_USERS = ("x-access-token", "x-token-auth", "x-bitbucket-api-token-auth")
_BLOB_WITHHELD = re.compile(r"not our ref|unadvertised object|promisor remote|did not send all necessary objects")
_REDIRECTED = re.compile(r"returned error: 30\d")
_REFUSED = re.compile(r"could not read Username|Authentication failed|returned error: 40[13]")
_CREDENTIAL_HELPER = (
    r"""!f() { printf 'username=%s\npassword=%s\n' "${COMMITCAST_LOGIN%%:*}" "${COMMITCAST_LOGIN#*:}"; }; f"""
)


def remote_settings(url: str, token: str | None) -> dict[str, str]:
    settings = {
        "remote.origin.url": url,
        "core.hooksPath": os.devnull,
        "fetch.fsckObjects": "false",  # many old histories have a malformed commit
        "gc.autoDetach": "false",
        "gc.packRefs": "false",  # it would lock out a fetch
    }
    if logins := _logins(token):
        settings |= {
            f"http.{url}.extraHeader": _header(logins[0]),
            f"http.{url}.followRedirects": "false",  # git would send the header on to any other server
            "credential.helper": "",
        }
    return settings


def _logins(token: str | None) -> list[str]:
    if not (token := (token or "").strip()):
        return []
    return [token] if ":" in token else [f"{user}:{token}" for user in _TOKEN_USERS]


def _header(login: str) -> str:
    return "Authorization: Basic " + base64.b64encode(os.fsencode(login)).decode()


class Mirror:
    """A remote's copy on disk. It holds nothing that cannot be fetched again."""

    def __init__(self, git: Git, folder: Path, url: str, token: str | None) -> None:
        """`git` has the `remote_settings`."""
        self._git, self._folder, self._url, self._logins = git, folder, url, _logins(token)
        self._is_redirected = False
        self._discarded_at: float | None = None

    def list_remote(self, *patterns: str) -> str:
        refusal = None
        for _ in range(max(len(self._logins), 1)):
            try:
                return self._list(patterns)
            except GitFailedError as error:
                if not _REFUSED.search(str(error)):
                    raise
                refusal = error
            if self._logins:
                self._logins.append(self._logins.pop(0))
                self._sign_in()
        fix = "check the token that token_env names" if self._logins else "a private remote needs token_env"
        raise SourceError(f"{refusal}; {fix}")

    def _list(self, patterns: tuple[str, ...]) -> str:
        try:
            return self._git.run("ls-remote", "--symref", "origin", *patterns, in_folder=False)
        except GitFailedError as error:
            if self._is_redirected or not (self._logins and _REDIRECTED.search(str(error))):
                raise
        self._is_redirected = True
        self._sign_in()
        return self._list(patterns)

    def _sign_in(self) -> None:
        header = f"http.{self._url}.extraHeader"
        if not self._is_redirected:
            self._git.configure({header: _header(self._logins[0])})
            return
        # Redirects are safe to follow this way: git asks a credential helper only about the server that it is set for.
        server = "://".join(urlsplit(self._url)[:2])
        settings = {
            header: "",
            f"http.{self._url}.followRedirects": "initial",
            f"credential.{server}.helper": _CREDENTIAL_HELPER,
        }
        self._git.configure(settings, COMMITCAST_LOGIN=self._logins[0])

    def fetch(self, listing: str) -> None:
        """`listing` is what `list_remote` gave: it shows the remote's hash and default branch."""
        try:
            self._fetch(listing)
        except GitFailedError:
            if self._is_sound() or not self.discard():
                raise
            self._fetch(listing)

    def _fetch(self, listing: str) -> None:
        object_format = "sha256" if re.search(r"^[0-9a-f]{64}\t", listing, re.MULTILINE) else "sha1"
        if not self._has_format(object_format):
            self.discard()
        with self._writing():
            self._git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}", ".")
            self._refuse_if_unsafe()
            self._git.run(*_FETCH.split())
            self._refuse_if_unsafe()
            if (self._folder / "shallow").exists():
                self._git.run(*_FETCH.split(), "--unshallow")  # takes as much as a shallow remote has
            if head := re.match(r"ref: (refs/heads/.+)\tHEAD\n", listing):
                self._git.run("symbolic-ref", "HEAD", head[1])

    def tidy(self) -> None:
        with suppress(SourceError, OSError), self._git.beside_writers():  # one that is not repacked is only slower
            self._git.run("gc", "--auto", "--quiet", timeout=_SILENT_WORK_SECONDS)

    def _refuse_if_unsafe(self) -> None:
        """An older git that fetches into a shallow partial clone can start further fetches without end."""
        if (self._folder / "shallow").exists() and not self._git.obeys_no_lazy_fetch():
            raise SourceError("the remote is shallow, which this git cannot mirror; use git 2.45 or a local path")

    def _has_format(self, object_format: str) -> bool:
        is_new = not (self._folder / "HEAD").exists()
        return is_new or self._git.run("rev-parse", "--show-object-format").strip() == object_format

    def fetch_blobs(self, blobs: Collection[str]) -> None:
        """Those that the remote hands out."""
        requests, refusals = [sorted(blobs)], 0
        while requests and refusals < _MOST_REFUSALS:
            if not self._fetch_blobs(some := requests.pop()):
                refusals += 1
                requests += [some[: len(some) // 2], some[len(some) // 2 :]] if some[1:] else []

    def _fetch_blobs(self, blobs: list[str]) -> bool:
        try:
            with self._folder_written(), self._git.beside_writers():
                self._git.configure({_NEGOTIATION: "noop"})  # told of our commits, a server would think we had them
                self._git.run(*_FETCH_BLOBS.split(), feed="\n".join([*blobs, ""]))
        except GitFailedError as error:
            if not _BLOB_WITHHELD.search(str(error)):
                raise
            return False
        finally:
            self._git.configure({_NEGOTIATION: "default"})
        return True

    def _is_sound(self) -> bool:
        try:
            self._git.run("fsck", "--connectivity-only", "--no-dangling", timeout=_SILENT_WORK_SECONDS)
        except GitFailedError:
            return False
        return True

    def discard(self) -> bool:
        """Empties the mirror, so that the next fetch makes it anew. False if that has been tried of late."""
        if self._discarded_at is not None and time.monotonic() - self._discarded_at < _SECONDS_BETWEEN_DISCARDS:
            return False
        with self._writing():
            # HEAD first: without it, what a kill leaves behind does not pass for a mirror.
            for entry in sorted(self._folder.iterdir(), key=lambda entry: entry.name != "HEAD"):
                if entry.is_dir() and not entry.is_symlink():
                    shutil.rmtree(entry)
                elif entry.name not in (WRITER_LOCK, CHORES_LOCK):
                    entry.unlink()
        self._discarded_at = time.monotonic()
        return True

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._folder_written(), self._git.alone():
            yield

    @contextmanager
    def _folder_written(self) -> Iterator[None]:
        try:
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            yield
        except OSError as error:
            raise SourceError(f"cannot write the mirror {self._folder}: {error.strerror}") from None
