"""Records and webhooks."""

import asyncio
import tempfile
import time
from collections.abc import Mapping
from contextlib import nullcontext

from aiohttp import web

from bot.core.commits.records import RecordReader, parse_records
from bot.core.errors import InputError, SourceError
from bot.services.context import Context
from bot.services.intake.batching import Intake
from bot.services.intake.ingest import Shipment, Tally
from bot.sources.spool import Spool
from handlers.http import signatures
from handlers.http.responses import body_pieces, refusal
from handlers.http.tokens import bears
from handlers.timers.failures import report
from handlers.timers.sources import Poller

MAX_BODY_BYTES = 64 << 20
# A larger body waits on disk and is parsed on a thread, so that it keeps no question waiting.
_SMALL_BODY_BYTES = 64 << 10
# One record of a larger body can take hundreds of megabytes, so these are parsed and stored one at a time.
_HEAVY_BODY_BYTES = 4 << 20


def routes(context: Context, intake: Intake, pollers: Mapping[str, Poller]) -> list[web.RouteDef]:
    token = context.config.secrets.get("COMMITCAST_INGEST_TOKEN")
    secret = context.config.secrets.get("COMMITCAST_WEBHOOK_SECRET")
    parsing, heavy_work = asyncio.Semaphore(2), asyncio.Lock()
    bytes_waiting = 0

    def repo_of(request: web.Request) -> str:
        try:
            return context.config.repo(request.match_info["repo"]).name
        except InputError as error:
            raise refusal(web.HTTPNotFound, str(error)) from None

    async def store(shipment: Shipment, size: int) -> Tally:
        """It may have to wait for the others, so each megabyte of them all adds a second to its time."""
        nonlocal bytes_waiting
        bytes_waiting += size
        try:
            async with context.database.time_limit(extra_seconds=bytes_waiting / (1 << 20)):
                return await intake.accept(shipment)
        finally:
            bytes_waiting -= size

    async def receive(repo: str, request: web.Request) -> Tally:
        with tempfile.SpooledTemporaryFile(_SMALL_BODY_BYTES) as body:
            async for piece in body_pieces(request, MAX_BODY_BYTES):
                body.write(piece)
            size = body.tell()
            body.seek(0)
            if size <= _SMALL_BODY_BYTES:
                return await store(Shipment(repo, parse_records(body.read())), size)
            async with heavy_work if size > _HEAVY_BODY_BYTES else nullcontext():
                async with parsing:
                    spool = Spool()
                    await asyncio.to_thread(lambda: spool.extend(RecordReader(body)))
                return await store(Shipment(repo, spool), size)

    async def records(request: web.Request) -> web.Response:
        if not token:
            raise refusal(web.HTTPUnauthorized, "closed: COMMITCAST_INGEST_TOKEN is not set on the server")
        if not bears(request, token):
            raise refusal(web.HTTPUnauthorized, "send the ingest token as 'Authorization: Bearer TOKEN'")
        repo = repo_of(request)
        try:
            tally = await receive(repo, request)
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
