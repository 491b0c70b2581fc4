"""How requests are read, and refused."""

import json
from collections.abc import AsyncIterator

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from bot.core.errors import InputError, StoreError

_PIECE_BYTES = 64 << 10

log = structlog.get_logger()


def refusal(kind: type[web.HTTPError], reason: str) -> web.HTTPError:
    return kind(text=json.dumps({"error": reason}), content_type="application/json")


async def read_body(request: web.Request, most: int) -> bytes:
    return b"".join([piece async for piece in body_pieces(request, most)])


async def body_pieces(request: web.Request, most: int) -> AsyncIterator[bytes]:
    """Refuses a body as soon as it is known to be too large."""
    size = 0
    try:
        while max(request.content_length or 0, size) <= most:
            if not (piece := await request.content.read(_PIECE_BYTES)):
                return
            size += len(piece)
            yield piece
    except (web.RequestPayloadError, ConnectionError):
        raise refusal(web.HTTPBadRequest, "the body is cut short or wrongly encoded") from None
    reason = json.dumps({"error": f"the body is over {most >> 20} MB"})
    raise web.HTTPRequestEntityTooLarge(most, size, text=reason, content_type="application/json")


@web.middleware
async def known_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        raise refusal(web.HTTPBadRequest, str(error)) from None
    except StoreError as error:
        log.error("request failed", path=request.path, error=str(error))
        raise refusal(web.HTTPServiceUnavailable, "the database is unavailable or full; try again") from None
