"""A short form of `make faults`, and proof that its verdict can fail."""

import pytest

from handlers.preview.fake_slack import Workspace
from handlers.preview.fake_slack.model import Message
from tests.end_to_end.campaign import acts
from tests.end_to_end.campaign.model import Model
from tests.end_to_end.campaign.run import run
from tests.end_to_end.campaign.slack import FAILURES, CampaignWorkspace
from tests.end_to_end.campaign.verdict import judge

A, B, C = "a" * 7, "b" * 7, "c" * 7


async def test_a_short_campaign_is_clean(tmp_path, database_url):
    def stories(world):
        first, second, *_ = world.model.teams
        about_teams = [(acts.replaced_channel(world, first), first), (acts.shared_channel(world, second), second)]
        others = acts.once(world, acts.kill), acts.force_push(world, world.git[1])
        return about_teams + [(story, None) for story in others]

    verdict = await run(tmp_path, database_url, 1, stories, [each for each in FAILURES if each != "stored-hang"])
    assert verdict.is_clean, verdict
    assert all(verdict.tally[what] for what in ("SIGKILL", "posts failed", "due in a channel", "due in a digest"))


@pytest.mark.parametrize(
    ("posts", "digests", "notices", "faults"),
    [
        ([A, B], [f"daily: 2 commits {A}"], [], {}),
        ([A], [f"daily: 2 commits {A} {B}"], [], {"lost": 1}),
        ([A, B, A], [f"daily: 1 commit {A}", f"daily: 2 commits {A} {B}"], [], {"repeated": 2}),
        ([B, A], [f"daily: 3 commits {A}"], [], {"out of order": 1, "repeated": 1}),
        ([A, B, C], [f"daily: 1 commit {A}"], [], {"misplaced": 1, "missing from a digest": 1}),
        ([A, B], ["daily: 2 commits"], [f"A force push removed {B}"], {"lost": 1}),
    ],
)
def test_the_verdict_notices_each_kind_of_fault(posts, digests, notices, faults):
    workspace, model = Workspace(), Model()
    channel = workspace.add_channel("team")
    model.add_team("team", channel, "#team")
    for sha, parents, teams in ((A, [], model.teams), (B, [A], model.teams), (C, [B], [])):
        model.land(sha, "quill", parents, teams, is_in_digests=True)
    for kind, texts in (("commits", posts), ("digest", digests), ("notice", notices)):
        channel.messages += [Message("1", text, metadata={"event_type": f"commitcast_{kind}"}) for text in texts]
    assert {kind: len(found) for kind, found in judge(model, workspace).faults.items() if found} == faults


def test_a_secret_is_a_leak_once_its_channel_is_shared():
    workspace = CampaignWorkspace(None, (), lambda _: {"vault"})
    workspace.about_to_be_shared.add(channel := workspace.add_channel("team", member=True))
    for text in ("vault", "quill", "vault"):
        workspace._api._methods["chat.postMessage"]({"channel": channel.id, "text": text})
    assert workspace.leaks == ["vault in #team"]
