"""`doctor --live`, with the local Slack in the place of the real one."""

from collections import deque

import pytest

from bot.render.blocks import has_chart
from bot.services.admin import live
from bot.services.verbs import table
from bot.slack.client import Slack
from handlers.preview.specimens import make_specimens
from tests.support.bot import make_config
from tests.support.process import commitcast, write_config

STEPS = ["validate", "channel", "post", "thread", "edit", "chart", "metadata", "delete"]


@pytest.fixture(scope="module")
def specimens():
    return make_specimens()


@pytest.fixture
def tried(workspace, tmp_path, specimens, monkeypatch):
    """Gives what is not "ok", by level and step."""
    monkeypatch.setattr(live, "LOOK_AGAIN_SECONDS", 0.01)

    async def run(channel="#general", others=()):
        async with Slack(make_config(tmp_path, workspace.environment()).secrets) as slack:
            findings = await live.validate(slack, [*specimens, *others])
            findings += await live.Trial(slack, channel, specimens).run()
        return {(level, step.removeprefix("live: ")): words for level, step, words in findings if level != "ok"}

    return run


def test_every_verb_and_every_kind_of_message_has_a_specimen(specimens):
    kinds = {specimen.name.partition(":")[0] for specimen in specimens}
    assert kinds >= {verb.name for verb in table.WORDS}
    assert kinds >= {"commits", "digest", "notice", "a shared answer", "the Home tab", "an unfurled link"}
    assert any(has_chart(specimen.body) for specimen in specimens)


async def test_each_step_is_reported_and_nothing_is_left(workspace, tmp_path):
    write_config(tmp_path)
    finished = await commitcast(tmp_path, "doctor", "--live", "General", variables=workspace.environment())
    lines = [line.split()[:3] for line in finished.output.splitlines() if " live: " in line]
    assert (finished.status, finished.errors, lines) == (0, "", [["ok", "live:", f"{step}:"] for step in STEPS])
    assert [workspace.calls[f"chat.{method}"] for method in ("postMessage", "update", "delete")] == [3, 1, 3]
    assert workspace.channel("general").messages == []


@pytest.mark.parametrize(
    ("method", "error", "step"),
    [
        ("blocks.validate", "unknown_method", "validate"),
        ("conversations.join", "missing_scope", "channel"),
        ("chat.postMessage", "restricted_action", "post"),
        ("chat.update", "cant_update_message", "edit"),
        ("conversations.history", "missing_scope", "metadata"),
    ],
)
async def test_the_step_that_fails_is_named_with_its_reason(workspace, tried, method, error, step):
    workspace.refusals[method] = deque([error])
    found = await tried()
    assert list(found) == [("problem", step)] and error in found["problem", step]
    assert workspace.channel("general").messages == []


async def test_a_post_whose_answer_was_lost_is_deleted_too(workspace, tried):
    workspace.faults.extend([None, "stored-drop"])
    assert list(await tried(workspace.channel("general").id)) == [("problem", "thread")]
    assert (workspace.calls["chat.delete"], workspace.channel("general").messages) == (3, [])


async def test_what_cannot_be_deleted_is_owned_up_to(workspace, tried):
    workspace.refusals["chat.delete"] = deque(["cant_delete_message"])
    assert "1 test message may be left in #general" in (await tried())["problem", "delete"]
    assert len(workspace.channel("general").messages) == 1


async def test_a_message_that_slack_would_refuse_is_named_with_the_place(workspace, tried):
    found = await tried(others=[live.Specimen("a broken one", {"blocks": [{"type": "context", "elements": []}]})])
    assert list(found) == [("problem", "validate")]
    assert "a broken one" in found["problem", "validate"] and "/blocks/0" in found["problem", "validate"]
    workspace.violations.clear()


async def test_refused_charts_and_a_request_to_wait_are_no_problem(workspace, tried):
    workspace.refuse_charts = True
    workspace.faults.append("rate-limit")
    assert list(await tried()) == [("note", "validate"), ("note", "chart")]
    assert workspace.channel("general").messages == []


async def test_an_unknown_channel(tried):
    assert "#nowhere: no such channel" in (await tried("nowhere"))["problem", "channel"]
