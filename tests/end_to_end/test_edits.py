"""A post says so when its commit is reverted or relanded."""

import pytest

from bot.services.posting import channel as sending
from handlers.preview.fake_slack import reading
from tests.support.bot import running_bot
from tests.support.observing import heard, refuse, short, stuck
from tests.support.records import record


def revert_of(original):
    return record(f'Revert "{original["message"]}"', "cpu/a", body=f"This reverts commit {original['commit']}.")


def line_of(commit, message):
    return next(line for line in reading(message).splitlines() if commit["message"] in line)


async def land(bot, *requests):
    for each in requests:
        await bot.push(each)
        await bot.settled()


async def test_a_single_post_is_marked_reverted_then_relanded(workspace, tmp_path, database_url):
    original = record("Unroll the inner loops", "cpu/a", "gpu/amd/a", when=1)
    revert = revert_of(original)
    reland = record('Reapply "Unroll the inner loops"', "cpu/a", body=f"This reverts commit {revert['commit']}.")
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await land(bot, original, revert)
        for channel in ("cpu", "amd"):
            assert f"reverted by {short(revert)[0]}" in reading(workspace.posts(channel)[0])
        assert short(original)[0] in reading(workspace.posts("cpu")[1])
        await land(bot, reland)
    assert f"relanded in {short(reland)[0]}" in reading(workspace.posts("cpu")[0])
    assert [len(workspace.posts(channel)) for channel in ("cpu", "amd")] == [3, 3]


@pytest.mark.parametrize("position", [1, 28], ids=["in the list", "in its thread"])
async def test_only_the_line_of_the_reverted_commit_changes(workspace, tmp_path, position):
    records = [record(f"Change number {number:02}", "cpu/a", when=number) for number in range(30)]
    revert = revert_of(records[position])
    async with running_bot(workspace, tmp_path) as bot:
        await land(bot, records)
        before = {message: reading(message).splitlines() for message in workspace.posts("cpu")}
        await land(bot, revert)
    (edited,) = (message for message in before if message.edited)
    assert bool(edited.thread_ts) == (position == 28)
    changed = [new for old, new in zip(before[edited], reading(edited).splitlines(), strict=True) if new != old]
    assert changed == [line_of(records[position], edited)]
    assert short(revert)[0] in changed[0]


@pytest.mark.parametrize("is_composed", [False, True])
async def test_an_original_that_is_still_waiting_ends_up_marked(workspace, tmp_path, is_composed):
    channel, original = workspace.channel("cpu"), record("Unroll the inner loops", "cpu/a", when=1)
    revert = revert_of(original)
    async with running_bot(workspace, tmp_path) as bot:
        await land(bot, *[record("Earlier", "cpu/a")] * is_composed)
        channel.archived = True
        await bot.push(original)
        await stuck(bot.context, "is_archived")
        await bot.push(revert)
        channel.archived = False
        await bot.settled()
    assert f"reverted by {short(revert)[0]}" in reading(workspace.posts("cpu")[is_composed])


@pytest.mark.parametrize(
    ("errors", "is_edited"),
    [
        (["ratelimited"], True),
        (["internal_error"], True),
        (["invalid_blocks"], True),
        *(([code] * 50, False) for code in ("message_not_found", "is_inactive", "restricted_action", "msg_too_long")),
    ],
)
async def test_an_edit_is_tried_again_or_let_go_and_posts_go_on(workspace, tmp_path, errors, is_edited):
    original, later = record("Unroll the inner loops", "cpu/a", when=1), record("Later", "cpu/a")
    refuse(workspace, "chat.update", *errors)
    async with running_bot(workspace, tmp_path) as bot:
        await land(bot, original, revert_of(original), later)
    assert workspace.posts("cpu")[0].edited == is_edited
    assert heard(workspace, "cpu")[-1:] == short(later)


async def test_an_edit_that_always_fails_unclearly_is_let_go_in_the_end(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(sending, "_EDIT_PATIENCE_SECONDS", 0.3)
    original, later = record("Unroll the inner loops", "cpu/a", when=1), record("Later", "cpu/a")
    refuse(workspace, "chat.update", *["internal_error"] * 50)
    async with running_bot(workspace, tmp_path) as bot:
        await land(bot, original, revert_of(original), later)
    assert heard(workspace, "cpu")[-1:] == short(later)
