"""Asks a Gitiles server for JSON: with its token, within a deadline, and again when it is busy."""

import base64
import gzip
import json
import os
import re
import tempfile
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import ExitStack, suppress
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPMessage, IncompleteRead
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from bot.core.errors import SourceError

_PAUSES = (1, 2, 4, 8)  # seconds before each further try, unless the server asks for longer
_LONGEST_PAUSE = 120
_LONGEST_RETRY_AFTER = 3600
_LARGEST_ANSWER = 256 << 20
_LARGEST_LISTING = 16 << 20  # parsed whole, unlike a log
_GUARD = b")]}'"
_PIECE_BYTES = 1 << 16


class NotFoundError(SourceError):
    """The project, or a commit named in the request, is unknown or hidden."""


class RefusedError(SourceError):
    """The server wants a sign-in, or another one."""


class TooLargeError(SourceError):
    """The answer is past the size that was allowed for it."""


class _TransientError(SourceError):
    """The same request may work in a moment."""


class GitilesClient:
    """One project on one server. Every failure comes out as a `SourceError` with no token in it."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self._token, self._timeout = (token or "").strip(), timeout
        self._url = _signed_in(url.rstrip("/")) if self._token else url.rstrip("/")
        # The prefix is Gerrit's. A Gitiles on its own, behind a proxy, takes the token at the plain address.
        self._plain_url = url.rstrip("/") if self._url != url.rstrip("/") else None
        self._opener = build_opener(_Redirects)
        self._closed: Future[Any] = Future()

    def close(self) -> None:
        with suppress(InvalidStateError):  # closed before
            self._closed.set_result(None)

    def get(self, path: str, query: dict[str, str | int], patient: bool = True) -> Any:
        with self._get(_as_json(path, query), _LARGEST_LISTING, patient) as body:
            try:
                return json.loads(body.read().lstrip().removeprefix(_GUARD))
            except (ValueError, RecursionError):
                raise SourceError(f"{self._url} did not answer with JSON; is it a Gitiles project?") from None

    def open(self, path: str, query: dict[str, str | int], patient: bool = True) -> IO[bytes]:
        """For JSON that may be too large to parse whole."""
        return self._get(_as_json(path, query), _LARGEST_ANSWER, patient)

    def open_text(self, path: str, most: int = _LARGEST_ANSWER) -> IO[bytes]:
        """What Gitiles calls text is base64."""
        return self._get(f"{quote(path, safe='/+')}?format=TEXT", most, patient=True)

    def get_file(self, path: str, most: int) -> bytes:
        """Raises `TooLargeError` past about `most` bytes."""
        try:
            with self.open_text(path, (most + 2) // 3 * 4) as body:
                return base64.b64decode(body.read())
        except ValueError:
            raise SourceError(f"{self._url} did not answer with a file in base64") from None

    def _get(self, request: str, most: int, patient: bool) -> IO[bytes]:
        try:
            body = self._get_from(self._url, request, most, patient)
        except NotFoundError:
            if not self._plain_url:
                raise
            body = self._get_from(self._plain_url, request, most, patient)
            self._url = self._plain_url
        self._plain_url = None
        return body

    def _get_from(self, project: str, request: str, most: int, patient: bool) -> IO[bytes]:
        for pause in _PAUSES if patient else ():
            try:
                return self._get_once(f"{project}/{request}", most)
            except _TransientError as error:
                if error.retry_after > _LONGEST_PAUSE:
                    raise
                wait([self._closed], max(pause, error.retry_after))
        return self._get_once(f"{project}/{request}", most)

    def _get_once(self, url: str, most: int) -> IO[bytes]:
        """A socket's timeout restarts with each byte and covers no DNS lookup, so a thread does the waiting."""
        answer: Future[IO[bytes]] = Future()
        abandoned = threading.Event()

        def download() -> None:
            try:
                answer.set_result(self._download(url, most, abandoned))
            except Exception as error:
                answer.set_exception(error)

        if not self._closed.done():
            threading.Thread(target=download, name="gitiles", daemon=True).start()
            wait([answer, self._closed], self._timeout, FIRST_COMPLETED)
        try:
            if self._closed.done():
                raise SourceError("the read was stopped")
            body = answer.result(timeout=0)
        except (OSError, HTTPException, EOFError, ValueError, zlib.error) as error:
            raise self._explained(error) from None
        finally:
            abandoned.set()
        if body.read(_PIECE_BYTES).lstrip().startswith(b"<"):
            body.close()
            raise self._sign_in_wall("answered with a web page, not JSON, so it is not Gitiles or wants a sign-in")
        body.seek(0)
        return body

    def _download(self, url: str, most: int, abandoned: threading.Event) -> IO[bytes]:
        request = Request(url, headers={"Accept-Encoding": "gzip", "User-Agent": "commitcast"})
        if self._token:
            request.add_unredirected_header("Authorization", _authorization(self._token))
        with self._opener.open(request, timeout=self._timeout) as response:
            body = self._copy(response.read1, most, abandoned)
            if response.length:
                body.close()
                raise IncompleteRead(b"")
        if response.headers.get("Content-Encoding") != "gzip":
            return body
        with body:
            return self._copy(gzip.GzipFile(fileobj=body, mode="rb").read, most, abandoned)

    def _copy(self, read: Callable[[int], bytes], most: int, abandoned: threading.Event) -> IO[bytes]:
        with ExitStack() as on_failure:
            body = on_failure.enter_context(tempfile.SpooledTemporaryFile(_LARGEST_LISTING))
            while piece := read(_PIECE_BYTES):
                if abandoned.is_set():
                    raise TimeoutError
                body.write(piece)
                if body.tell() > most:
                    raise TooLargeError(f"{self._url} answered with over {most >> 20} MB; follow it with `git =`")
            on_failure.pop_all()
        body.seek(0)
        return body

    def _explained(self, error: BaseException) -> SourceError:
        """Nothing that the server wrote is quoted: it could echo the token."""
        if isinstance(error, HTTPError):
            with error:
                return self._refusal(error.code, error.headers)
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, TimeoutError):
            return SourceError(f"{self._url} timed out after {self._timeout:g} s")
        if isinstance(cause, IncompleteRead | ConnectionResetError | EOFError):
            return _TransientError(f"{self._url} dropped the connection before its answer was complete")
        if isinstance(error, URLError):
            return SourceError(f"cannot reach {self._url}: {getattr(cause, 'strerror', None) or cause}")
        return SourceError(f"no valid HTTP answer from {self._url} ({type(error).__name__})")

    def _refusal(self, status: int, headers: Message) -> SourceError:
        if status in (401, 403):
            return self._sign_in_wall(f"wants a sign-in (HTTP {status})")
        if 300 <= status < 400:
            return self._sign_in_wall("redirects away from the project, probably to a sign-in page")
        if status == 404:
            hint = "" if self._token else "; a private project needs token_env"
            return NotFoundError(f"{self._url} has no such project or commit (HTTP 404){hint}")
        if status == 429:
            return _TransientError(f"{self._url} says that our quota is used up (HTTP 429)", _retry_after(headers))
        if status in (502, 503, 504):
            return _TransientError(f"{self._url} is unavailable (HTTP {status})", _retry_after(headers))
        return SourceError(f"{self._url} answered HTTP {status}")

    def _sign_in_wall(self, symptom: str) -> SourceError:
        fix = "check the token that token_env names" if self._token else "name a variable with a token in token_env"
        return RefusedError(
            f"{self._url} {symptom}: {fix}, or follow the same URL with `git =` in place of `gitiles =`"
        )


class _Redirects(HTTPRedirectHandler):
    """Follows a project that has moved. The token stays with the server that it was meant for."""

    def redirect_request(
        self, req: Request, fp: IO[bytes], code: int, msg: str, headers: HTTPMessage, newurl: str
    ) -> Request | None:
        old, new = urlsplit(req.full_url), urlsplit(newurl)
        if new.scheme not in ("http", "https") or not re.search(r"/(\+|%2[Bb])(refs|log|diff|/)", new.path):
            return None
        request = Request(newurl, headers=req.headers)
        if old[:2] == new[:2] and (authorization := req.get_header("Authorization")):
            request.add_unredirected_header("Authorization", authorization)
        return request


def _as_json(path: str, query: dict[str, str | int]) -> str:
    return f"{path}?{urlencode({'format': 'JSON'} | query)}"


def _signed_in(url: str) -> str:
    """Gerrit only looks at credentials under /a/."""
    parts = urlsplit(url)
    gerrit, plugin, project = parts.path.partition("/plugins/gitiles/")
    if plugin:
        return parts._replace(path=f"{gerrit.removesuffix('/a')}/a{plugin}{project}").geturl()
    return url if parts.path.startswith("/a/") else parts._replace(path="/a" + parts.path).geturl()


def _authorization(token: str) -> str:
    if ":" in token:
        return "Basic " + base64.b64encode(os.fsencode(token)).decode()
    if not (token.isascii() and token.isprintable()):
        raise SourceError("the token that token_env names has a line break or another character that HTTP cannot carry")
    return f"Bearer {token}"


def _retry_after(headers: Message) -> float:
    """The header holds seconds or a date."""
    text = headers.get("Retry-After", "").strip()
    try:
        seconds = int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
