"""Bearer tokens."""

import hmac
import os

from aiohttp import web


def bears(request: web.Request, token: str) -> bool:
    scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(os.fsencode(offered.strip()), os.fsencode(token))
