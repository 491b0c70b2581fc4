"""Records and webhooks."""

import asyncio
import hmac
import os
import time
from collections.abc import Mapping

from aiohttp import web

from bot.core.commits.records import parse_records
from bot.core.errors import InputError
from bot.services.context import Context
from bot.services.intake.batching import Intake
from bot.services.intake.ingest import Shipment
from handlers.http import signatures
from handlers.http.responses import read_body, refusal
from handlers.timers.sources import Poller

MAX_BODY_BYTES = 64 << 20
# A larger body is parsed on a thread, so that it keeps no question waiting.
_SMALL_BODY_BYTES = 64 << 10


def routes(context: Context, intake: Intake, pollers: Mapping[str, Poller]) -> list[web.RouteDef]:
    token = context.config.secrets.get("COMMITCAST_INGEST_TOKEN")
    secret = context.config.secrets.get("COMMITCAST_WEBHOOK_SECRET")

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
        repo, body = repo_of(request), await read_body(request, MAX_BODY_BYTES)
        parsed = parse_records(body) if len(body) < _SMALL_BODY_BYTES else await asyncio.to_thread(parse_records, body)
        return web.json_response((await intake.accept(Shipment(repo, parsed)))._asdict())

    async def webhook(request: web.Request) -> web.Response:
        if not secret:
            raise refusal(web.HTTPUnauthorized, "closed: COMMITCAST_WEBHOOK_SECRET is not set on the server")
        body = await read_body(request, MAX_BODY_BYTES)
        headers = {name.lower(): value for name, value in request.headers.items()}
        if not await asyncio.to_thread(signatures.verify, headers, body, secret, time.time()):
            raise refusal(web.HTTPUnauthorized, "the signature or token does not match COMMITCAST_WEBHOOK_SECRET")
        # Anything but 2xx makes GitLab suspend the hook.
        if not (poller := pollers.get(repo_of(request))):
            return web.json_response({"reading": False, "reason": "this repository has no git or gitiles source"})
        poller.ring()
        return web.json_response({"reading": True}, status=202)

    return [web.post("/repos/{repo}/records", records), web.post("/repos/{repo}/webhook", webhook)]
