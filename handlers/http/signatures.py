"""Whether a webhook comes from someone who knows the secret, checked as its forge signs it."""

import base64
import hmac
import re
from collections.abc import Mapping
from urllib.parse import unquote_to_bytes

_MAX_AGE = 300  # seconds, either way, for a signed timestamp
_FORM_PREFIX = b"payload="
_FORM_PIECE = re.compile(rb"(?:%?[^%]*+){1,4096}")  # never ends inside an escape


def verify(headers: Mapping[str, str], body: bytes, secret: str, now: float) -> bool:
    """`headers` has lower-case names. With no secret, nothing passes."""
    if not secret:
        return False
    # Forgejo and Gitea also send GitHub's headers, so they come first.
    if signature := headers.get("x-forgejo-signature") or headers.get("x-gitea-signature"):
        return _same(signature.lower(), _hex_digest(secret, _json_in(body)))
    if signature := headers.get("x-hub-signature-256"):
        return _same(signature.lower(), "sha256=" + _hex_digest(secret, body))
    # A GitLab hook can have both a token and a signing key; the secret is one of them.
    return _same(headers.get("x-gitlab-token", ""), secret) or _signed_by_gitlab(headers, body, secret, now)


def _json_in(body: bytes) -> bytes:
    """Gitea and Forgejo sign the JSON, also when they send it as a form."""
    if not body.startswith(_FORM_PREFIX):
        return body
    # In pieces, since decoding takes many times the size of its input, and the sender is not trusted yet.
    pieces = _FORM_PIECE.finditer(body.replace(b"+", b" "), len(_FORM_PREFIX))
    return b"".join(unquote_to_bytes(piece[0]) for piece in pieces)


def _signed_by_gitlab(headers: Mapping[str, str], body: bytes, secret: str, now: float) -> bool:
    timestamp = headers.get("webhook-timestamp", "")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp) or abs(now - int(timestamp)) > _MAX_AGE:
        return False
    try:
        key = base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        return False
    signed = _bytes(f"{headers.get('webhook-id', '')}.{timestamp}.") + body
    expected = "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    return bool(key) and any(_same(given, expected) for given in headers.get("webhook-signature", "").split())


def _hex_digest(secret: str, signed: bytes) -> str:
    return hmac.digest(_bytes(secret), signed, "sha256").hex()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(expected))


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
