"""What orchestrators and monitors ask."""

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from bot.core.errors import RebuildingError
from bot.core.reports.status_report import Status
from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.services.posting.status import current_status
from handlers.http.responses import refusal
from handlers.http.tokens import bears
from handlers.metrics import Metrics


def routes(context: Context, metrics: Metrics) -> list[web.RouteDef]:
    tokens = [context.config.secrets.get(f"COMMITCAST_{name}_TOKEN") for name in ("METRICS", "INGEST")]

    async def alive(_: web.Request) -> web.Response:
        return web.json_response({"ok": True})

    async def ready(_: web.Request) -> web.Response:
        await context.database.in_time(context.check_store)
        return web.json_response({"ok": True})

    def status() -> Status:
        with context.reading() as history:
            return current_status(Scope(context, history), in_full=False)

    async def expose(request: web.Request) -> web.Response:
        may_name = context.repos if any(bears(request, token) for token in tokens if token) else context.public_repos
        try:
            body = metrics.expose(await context.database.in_time(status), may_name)
        except RebuildingError as error:
            raise refusal(web.HTTPServiceUnavailable, str(error)) from None
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    return [web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", expose)]
