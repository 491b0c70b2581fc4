import base64
import hmac
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handlers.http.signatures import claimed_signature, has_token

SECRET = "made-up sécret"
KEY = b"made-up signing key"
SIGNING_SECRET = "whsec_" + base64.b64encode(KEY).decode()
NOW = 1_800_000_000
JSON = '{"ref": "refs/heads/main", "message": "1 + 1 & 100% ✓"}'.encode()
FORM = urlencode({"payload": JSON}).encode()


def verify(headers, body, secret, now, piece=7):
    if signature := claimed_signature(headers, secret, now):
        for start in range(0, len(body), piece):
            signature.update(body[start : start + piece])
    return has_token(headers, secret) or bool(signature and signature.holds())


def digest(signed, secret=SECRET):
    return hmac.new(secret.encode(), signed, "sha256").hexdigest()


def gitlab_signed(timestamp=NOW, key=KEY):
    signature = base64.b64encode(hmac.digest(key, f"id-1.{timestamp}.".encode() + JSON, "sha256")).decode()
    return {"webhook-id": "id-1", "webhook-timestamp": str(timestamp), "webhook-signature": f"v1,b2xk v1,{signature}"}


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ({"x-hub-signature-256": "sha256=" + digest(JSON)}, JSON),
        ({"x-hub-signature-256": "sha256=" + digest(FORM)}, FORM),
        ({"x-gitea-signature": digest(JSON)}, JSON),
        ({"x-gitea-signature": digest(JSON), "x-hub-signature-256": "sha256=" + digest(JSON)}, FORM),
        ({"x-forgejo-signature": digest(JSON).upper()}, JSON),
        ({"x-forgejo-signature": digest(JSON)}, FORM),
    ],
)
def test_a_signature_holds_for_its_body_and_secret_only(headers, body):
    assert verify(headers, body, SECRET, NOW)
    assert not verify(headers, body + b"x", SECRET, NOW)
    assert not verify(headers, body, "another", NOW)


def test_a_large_form_is_decoded_whole():
    payload = ("é%" * 9000 + "x" * 300_000 + '"' * 9000).encode()
    assert verify({"x-gitea-signature": digest(payload)}, urlencode({"payload": payload}).encode(), SECRET, NOW)


def test_gitlab_token():
    assert verify({"x-gitlab-token": SECRET}, JSON, SECRET, NOW)
    assert not verify({"x-gitlab-token": SECRET.upper()}, JSON, SECRET, NOW)


def test_gitlab_signature_covers_the_body_and_the_id():
    assert verify(gitlab_signed(), JSON, SIGNING_SECRET, NOW)
    assert not verify(gitlab_signed(), JSON + b" ", SIGNING_SECRET, NOW)
    assert not verify(gitlab_signed() | {"webhook-id": "id-2"}, JSON, SIGNING_SECRET, NOW)
    assert not verify(gitlab_signed(), JSON, SECRET, NOW)


@pytest.mark.parametrize(("age", "accepted"), [(300, True), (301, False), (-300, True), (-301, False)])
def test_gitlab_signature_must_be_recent(age, accepted):
    assert verify(gitlab_signed(NOW - age), JSON, SIGNING_SECRET, NOW) is accepted


@pytest.mark.parametrize("secret", [SECRET, SIGNING_SECRET])
def test_a_gitlab_hook_with_token_and_signature_passes_by_either(secret):
    assert verify(gitlab_signed() | {"x-gitlab-token": SECRET}, JSON, secret, NOW)


def test_an_empty_secret_or_key_lets_nothing_in():
    assert not verify({"x-gitlab-token": ""}, JSON, "", NOW)
    assert not verify({"x-gitea-signature": digest(JSON, "")}, JSON, "", NOW)
    assert not verify(gitlab_signed(key=b""), JSON, "whsec_", NOW)


NAMES = ["x-hub-signature-256", "x-gitea-signature", "x-forgejo-signature", "x-gitlab-token", *gitlab_signed()]
VALUES = st.text() | st.sampled_from([str(NOW), "9" * 5000, "²", "\udcff", "\ud800", "sha256=", "v1,"])


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(NAMES), VALUES), st.sampled_from([b"", b"payload=%"]), st.binary())
def test_odd_headers_and_bytes_are_refused_without_an_error(headers, start, rest):
    assert not verify(headers, start + rest, SECRET, NOW)
    assert not verify(headers, start + rest, SIGNING_SECRET, NOW)
