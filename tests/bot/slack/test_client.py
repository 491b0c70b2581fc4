import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.config import Secrets
from bot.slack.client import Slack
from bot.slack.failures import SlackError


@pytest.mark.parametrize(
    ("status", "text", "is_refusal"),
    [(400, "no", True), (500, "", True), (503, "<html>", False), (404, "used_url", False)],
)
async def test_only_a_refused_response_is_worth_sending_plainer(workspace, status, text, is_refusal):
    async def answer(_):
        return web.Response(status=status, text=text)

    async with RawTestServer(answer) as server, Slack(Secrets(workspace.environment())) as slack:
        with pytest.raises(SlackError) as caught:
            await slack.respond(str(server.make_url("/")), {"text": "Shared"})
    assert (caught.value.remedy == "simplify") is is_refusal


@pytest.mark.parametrize("code", ["accesslimited", "no_permission", "access_denied", "app_access_restricted"])
def test_a_refusal_is_not_taken_for_an_unclear_answer(code):
    assert SlackError(code).remedy.startswith("fix")
    assert "administrator" in str(SlackError(code))
