"""Whether a webhook comes from someone who knows the secret, checked as its forge signs it."""

import base64
import hmac
import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote_to_bytes

_MAX_AGE = 300  # seconds, either way, for a signed timestamp
_FORM_PREFIX = b"payload="
_UNFINISHED_ESCAPE = re.compile(rb"%[^%]?\Z")


class Signature:
    """A signature that a request claims. The body passes through in pieces, since its sender is not trusted yet."""

    def __init__(self, key: bytes, claimed: list[str], spell: Callable[[bytes], str], start: bytes = b"") -> None:
        self._digest, self._claimed, self._spell = hmac.new(key, start, "sha256"), claimed, spell

    def update(self, piece: bytes) -> None:
        self._digest.update(piece)

    def holds(self) -> bool:
        expected = self._spell(self._digest.digest())
        return any(_same(given, expected) for given in self._claimed)


class _SignatureOfJson(Signature):
    """Gitea and Forgejo sign the JSON, also when they send it as a form."""

    _is_form: bool | None = None
    _held_back = b""

    def update(self, piece: bytes) -> None:
        piece, self._held_back = self._held_back + piece, b""
        if self._is_form is None:
            if len(piece) < len(_FORM_PREFIX):
                self._held_back = piece
                return
            self._is_form, piece = piece.startswith(_FORM_PREFIX), piece.removeprefix(_FORM_PREFIX)
        if self._is_form:
            if unfinished := _UNFINISHED_ESCAPE.search(piece[-2:]):
                piece, self._held_back = piece.removesuffix(unfinished[0]), unfinished[0]
            piece = unquote_to_bytes(piece.replace(b"+", b" "))
        super().update(piece)

    def holds(self) -> bool:
        super().update(self._held_back)
        self._held_back = b""
        return super().holds()


def has_token(headers: Mapping[str, str], secret: str) -> bool:
    """GitLab can send the secret itself. `headers` has lower-case names."""
    return bool(secret) and _same(headers.get("x-gitlab-token", ""), secret)


def claimed_signature(headers: Mapping[str, str], secret: str, now: float) -> Signature | None:
    """None if no body could make the request genuine."""
    if not secret:
        return None
    # Forgejo and Gitea also send GitHub's headers, so they come first.
    if given := headers.get("x-forgejo-signature") or headers.get("x-gitea-signature"):
        return _SignatureOfJson(_bytes(secret), [given.lower()], bytes.hex)
    if given := headers.get("x-hub-signature-256"):
        return Signature(_bytes(secret), [given.lower()], lambda digest: "sha256=" + digest.hex())
    return _gitlab_signature(headers, secret, now)


def _gitlab_signature(headers: Mapping[str, str], secret: str, now: float) -> Signature | None:
    timestamp, given = headers.get("webhook-timestamp", ""), headers.get("webhook-signature", "").split()
    if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(now - int(timestamp)) > _MAX_AGE:
        return None
    try:
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        return None
    start = _bytes(f"{headers.get('webhook-id', '')}.{timestamp}.")
    return Signature(key, given, lambda digest: "v1," + base64.b64encode(digest).decode(), start) if key else None


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(expected))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
