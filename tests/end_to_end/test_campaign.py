"""A short form of `make faults`, and proof that its verdict can fail."""

import pytest

from handlers.preview.fake_slack import Workspace
from handlers.preview.fake_slack.model import Message
from tests.end_to_end.campaign import acts, history
from tests.end_to_end.campaign.model import Model, Team
from tests.end_to_end.campaign.run import run
from tests.end_to_end.campaign.slack import FAILURES, CampaignWorkspace
from tests.end_to_end.campaign.verdict import judge

A, B, C = "a" * 7, "b" * 7, "c" * 7


async def test_a_short_campaign_is_clean(tmp_path, database_url):
    def stories(world):
        first, second, *_ = world.model.teams
        about_teams = [(acts.replaced_channel(world, first), first), (acts.shared_channel(world, second), second)]
        revert = history.revert(world, world.watches[1], is_removed=False)
        others = acts.once(world, acts.kill), history.force_push(world, world.git[1]), revert
        return about_teams + [(story, None) for story in others]

    verdict = await run(tmp_path, database_url, 1, stories, [each for each in FAILURES if each != "stored-hang"])
    assert verdict.is_clean, verdict
    tried = "SIGKILL", "posts failed", "due in a channel", "due in a digest", "posts of a reverted commit"
    assert all(verdict.tally[what] for what in tried)


def land(model, sha, parents, teams, branch="main", is_in_digests=False, **facts):
    model.land(sha, "quill", parents, teams, is_in_digests, **facts)
    model.move_branch("quill", branch, sha)


def with_a_team(**traits):
    model = Model()
    model.teams.append(Team("team", Workspace().add_channel("team"), **traits))
    return model


def faults_of(model, **texts_by_kind):
    """If the team's channel shows these."""
    model.teams[0].channel.messages = [
        Message("1", text, metadata={"event_type": f"commitcast_{kind}"})
        for kind, texts in texts_by_kind.items()
        for text in texts
    ]
    return {kind: len(found) for kind, found in judge(model).faults.items() if found}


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
    model = with_a_team(cadences=("daily",))
    for sha, parents, teams in ((A, [], model.teams), (B, [A], model.teams), (C, [B], [])):
        land(model, sha, parents, teams, is_in_digests=True)
    assert faults_of(model, commits=posts, digest=digests, notice=notices) == faults


def test_a_post_must_name_its_revert_just_while_that_stands():
    model, marked, revert = with_a_team(), f"{A} reverted by {B}", f"{B} reverts {A}"
    land(model, A, [], model.teams)
    land(model, B, [A], [], reverts=model.commits[A])
    assert faults_of(model, commits=[marked, revert]) == {}
    assert faults_of(model, commits=[A]) == {"lost": 1, "untrue": 1}
    model.move_branch("quill", "main", A)
    assert faults_of(model, commits=[A, revert], notice=[f"A force push removed {B}"]) == {}
    assert faults_of(model, commits=[marked, revert]) == {"lost": 1, "untrue": 1}


def test_a_watch_must_take_back_a_revert_that_is_gone():
    model, told = with_a_team(), f"Watched here: reverted by {B}"
    land(model, A, [], [])
    land(model, B, [A], model.teams, reverts=model.commits[A])
    assert [faults_of(model, notice=[told] * times) for times in range(3)] == [{"lost": 1}, {}, {"repeated": 1}]
    model.move_branch("quill", "main", A)
    assert faults_of(model, notice=[told]) == {"lost": 1}
    assert faults_of(model, notice=[told, f"{told}, which is no longer on any branch"]) == {}


def test_a_move_must_be_told_once():
    model, told = with_a_team(), f"A folder followed here has moved in {A}"
    land(model, A, [], model.teams, ends_a_move=True)
    found = [faults_of(model, commits=[A], notice=[told] * times) for times in range(3)]
    assert found == [{"lost": 1}, {}, {"repeated": 1}]


def test_a_team_with_its_own_branches_is_due_a_promotion_but_not_a_cut():
    model = with_a_team(branches="release/")
    land(model, A, [], model.teams)
    model.move_branch("quill", "release/2", A, is_aloud=False)
    assert (faults_of(model), faults_of(model, commits=[A])) == ({}, {"misplaced": 1})
    model.move_branch("quill", "release/1", A)
    assert (faults_of(model), faults_of(model, commits=[A])) == ({"lost": 1}, {})


def test_a_secret_is_a_leak_once_its_channel_is_shared():
    workspace = CampaignWorkspace(None, (), lambda _: {"vault"})
    workspace.about_to_be_shared.add(channel := workspace.add_channel("team", member=True))
    for text in ("vault", "quill", "vault"):
        workspace._api._methods["chat.postMessage"]({"channel": channel.id, "text": text})
    assert workspace.leaks == ["vault in #team"]


def test_a_secret_is_a_leak_once_its_reader_is_a_guest():
    workspace = CampaignWorkspace(None, (), lambda _: {"vault"})
    workspace.about_to_be_shared.add(channel := workspace.direct(workspace.you))
    for text in ("vault", "quill", "vault"):
        workspace._api._methods["chat.postMessage"]({"channel": channel.id, "text": text})
    assert workspace.leaks == [f"vault in #{channel.name}"]
