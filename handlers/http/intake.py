"""Records and webhooks."""

import asyncio
import hmac
import os
import tempfile
import time
from collections.abc import Mapping

from aiohttp import web

from bot.core.commits.commit import Commit
from bot.core.commits.records import RecordReader, parse_records
from bot.core.errors import InputError, SourceError
from bot.services.context import Context
from bot.services.intake.batching import Intake
from bot.services.intake.ingest import Shipment
from bot.sources.spool import Spool
from handlers.http import signatures
from handlers.http.responses import body_pieces, refusal
from handlers.timers.failures import report
from handlers.timers.sources import Poller

MAX_BODY_BYTES = 64 << 20
# A larger body waits on disk and is parsed on a thread, so that it keeps no question waiting.
_SMALL_BODY_BYTES = 64 << 10


def routes(context: Context, intake: Intake, pollers: Mapping[str, Poller]) -> list[web.RouteDef]:
    token = context.config.secrets.get("COMMITCAST_INGEST_TOKEN")
    secret = context.config.secrets.get("COMMITCAST_WEBHOOK_SECRET")
    parsing = asyncio.Semaphore(2)

    def repo_of(request: web.Request) -> str:
        try:
            return context.config.repo(request.match_info["repo"]).name
        except InputError as error:
            raise refusal(web.HTTPNotFound, str(error)) from None

    async def records(request: web.Request) -> web.Response:
        if not token:
            raise refusal(web.HTTPUnauthorized, "closed: COMMITCAST_INGEST_TOKEN is not set on the server")
        scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(os.fsencode(offered.strip()), os.fsencode(token)):
            raise refusal(web.HTTPUnauthorized, "send the ingest token as 'Authorization: Bearer TOKEN'")
        repo = repo_of(request)
        try:
            tally = await intake.accept(Shipment(repo, await _read_records(request, parsing)))
        except (OSError, SourceError) as error:
            report("cannot keep a request in a temporary file", error)
            raise refusal(web.HTTPServiceUnavailable, "the temporary folder is unavailable or full") from None
        return web.json_response(tally._asdict())

    async def webhook(request: web.Request) -> web.Response:
        if not secret:
            raise refusal(web.HTTPUnauthorized, "closed: COMMITCAST_WEBHOOK_SECRET is not set on the server")
        if not await _is_genuine(request, secret):
            raise refusal(web.HTTPUnauthorized, "the signature or token does not match COMMITCAST_WEBHOOK_SECRET")
        # Anything but 2xx makes GitLab suspend the hook.
        if not (poller := pollers.get(repo_of(request))):
            return web.json_response({"reading": False, "reason": "this repository has no git or gitiles source"})
        poller.ring()
        return web.json_response({"reading": True}, status=202)

    return [web.post("/repos/{repo}/records", records), web.post("/repos/{repo}/webhook", webhook)]


async def _read_records(request: web.Request, parsing: asyncio.Semaphore) -> list[Commit] | Spool:
    with tempfile.SpooledTemporaryFile(_SMALL_BODY_BYTES) as body:
        async for piece in body_pieces(request, MAX_BODY_BYTES):
            body.write(piece)
        is_small = body.tell() <= _SMALL_BODY_BYTES
        body.seek(0)
        if is_small:
            return parse_records(body.read())
        async with parsing:
            spool = Spool()
            await asyncio.to_thread(lambda: spool.extend(RecordReader(body)))
        return spool


async def _is_genuine(request: web.Request, secret: str) -> bool:
    """The body is never kept, and not even read where no signature is claimed."""
    headers = {name.lower(): value for name, value in request.headers.items()}
    has_token = signatures.has_token(headers, secret)
    signature = signatures.claimed_signature(headers, secret, time.time())
    if has_token or signature or (request.content_length or 0) > MAX_BODY_BYTES:
        async for piece in body_pieces(request, MAX_BODY_BYTES):
            if signature:
                await asyncio.to_thread(signature.update, piece)
    return has_token or bool(signature and signature.holds())
