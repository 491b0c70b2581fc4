import json
import time
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from bot.services.context import Context
from bot.services.intake import inboxes
from handlers.preview.fake_slack import reading
from tests.support.bot import AREAS, make_config, running_bot, until
from tests.support.history import store
from tests.support.posting import post_all, queue_due
from tests.support.records import record
from tests.support.repository import Repository


def at(text):
    """A UTC time in 2026, when 5 January was a Monday."""
    return datetime.fromisoformat(f"2026-{text}Z").timestamp()


def notifying(*cadences):
    return {"areas": [area | {"notify": list(cadences)} for area in AREAS]}


def told(workspace, *titles):
    """For each digest in #cpu, which of the titles it has."""
    digests = map(reading, workspace.posts("cpu", "commitcast_digest"))
    return [[title for title in titles if title in digest] for digest in digests]


def land(context, announce=False, **times):
    store(context, *(record(title, "cpu/a", when=at(when)) for title, when in times.items()), announce=announce)


async def tick(context, *moments):
    for moment in moments:
        queue_due(context, at(moment))
        await post_all(context)


@pytest.fixture
def configured(tmp_path, workspace, database_url):
    with ExitStack() as cleanup:
        yield lambda repo=None, **settings: cleanup.enter_context(
            Context.open(make_config(tmp_path, workspace.environment(), repo, database=database_url, **settings))
        )


async def test_each_slot_gives_one_digest_of_its_week_unless_it_is_empty(configured, workspace):
    context = configured()
    land(context, Ancient="01-05T08:59:59", Alpha="01-05T09:00", Beta="01-12T08:59:59", Gamma="01-12T09:00")
    await tick(context, "01-06T00:00", "01-12T08:59:59")
    assert told(workspace) == []
    await tick(context, "01-12T09:00", "01-12T09:00", "01-13T09:00", "01-19T09:00", "01-26T09:00")
    assert told(workspace, "Ancient", "Alpha", "Beta", "Gamma") == [["Alpha", "Beta"], ["Gamma"]]
    assert workspace.channel("amd").messages == []


async def test_after_downtime_one_late_digest_covers_the_gap(configured, workspace):
    context = configured()
    land(context, Alpha="01-07T00:00", Beta="01-14T00:00", Gamma="01-28T00:00", Delta="02-03T00:00")
    await tick(context, "01-06T00:00", "01-12T09:00", "02-04T00:00", "02-04T00:01")
    assert told(workspace, "Alpha", "Beta", "Gamma", "Delta") == [["Alpha"], ["Beta", "Gamma"]]


async def test_digests_that_waited_among_commits_become_one_and_so_do_the_commits(configured, workspace):
    context = configured()
    queue_due(context, at("01-06T00:00"))
    land(context, announce=True, Alpha="01-07T00:00")
    queue_due(context, at("01-12T09:00"))
    land(context, announce=True, Beta="01-14T00:00")
    await tick(context, "01-19T09:00")
    assert told(workspace, "Alpha", "Beta") == [["Alpha", "Beta"]]
    assert len(workspace.posts("cpu")) == 1


async def test_a_daily_digest_gives_way_to_the_weekly_one(configured, workspace):
    context = configured(notifying("daily", "weekly"))
    land(context, announce=True, Alpha="01-10T12:00", Beta="01-11T12:00")
    await tick(context, "01-10T10:00", "01-11T09:00", "01-12T09:00", "01-13T09:00")
    assert told(workspace, "Alpha", "Beta") == [["Alpha"], ["Alpha", "Beta"]]
    assert workspace.posts("cpu") == []


@pytest.mark.parametrize(
    ("clock", "known", "before", "slot", "after", "next_slot"),
    [
        ("09:00", "03-28T12:00", "03-29T06:59", "03-29T07:00", "03-29T08:00", "03-30T07:00"),
        ("02:30", "03-28T12:00", "03-29T01:29", "03-29T01:30", "03-29T02:30", "03-30T00:30"),
        ("02:30", "10-24T12:00", "10-25T00:29", "10-25T00:30", "10-25T01:30", "10-26T01:30"),
    ],
    ids=["a short day", "a skipped time", "a repeated time"],
)
async def test_slots_keep_to_the_local_clock(configured, workspace, clock, known, before, slot, after, next_slot):
    context = configured(notifying("daily"), timezone="Europe/Berlin", digest={"time": clock})
    land(context, Alpha=before, Beta=slot)
    await tick(context, known, before)
    assert told(workspace) == []
    await tick(context, slot, after)
    assert told(workspace, "Alpha", "Beta") == [["Alpha"]]
    await tick(context, next_slot)
    assert told(workspace, "Alpha", "Beta") == [["Alpha"], ["Beta"]]


async def test_a_changed_schedule_sends_no_past_slot_and_leaves_no_gap(configured, workspace):
    context = configured()
    land(context, Alpha="01-11T00:00", Beta="01-12T12:00", Gamma="01-20T00:00")
    await tick(context, "01-06T00:00", "01-12T09:00")
    context = configured(digest={"day": "wednesday"})
    await tick(context, "01-15T00:00", "01-19T09:00", "01-21T09:00")
    assert told(workspace, "Alpha", "Beta", "Gamma") == [["Alpha"], ["Beta", "Gamma"]]


async def test_a_channel_named_by_name_and_by_id_gets_one_whole_digest(configured, workspace):
    context = configured({"areas": [AREAS[0] | {"channels": [workspace.channel("cpu").id]}, AREAS[1]]})
    for number in range(30):  # so that the name takes longer to look up than the id to post to
        workspace.add_channel(f"other-{number}")
    land(context, Alpha="01-07T00:00")
    store(context, record("Beta", "gpu/amd/a", when=at("01-07T00:00")))
    await tick(context, "01-06T00:00", "01-12T09:00")
    assert told(workspace, "Alpha", "Beta") == [["Alpha", "Beta"]]


async def test_a_refused_chart_becomes_text(configured, workspace):
    context, workspace.refuse_charts = configured(), True
    land(context, Alpha="01-07T00:00")
    await tick(context, "01-06T00:00", "01-12T09:00")
    (digest,) = workspace.posts("cpu", "commitcast_digest")
    assert digest.blocks
    assert "█" in reading(digest)


async def test_replicas_send_one_digest_on_time_with_what_landed_since_the_last_poll(configured, workspace, tmp_path):
    source = Repository(tmp_path / "source")
    source.commit("Begin", "docs/a")
    repo = notifying("daily") | {"git": "source", "poll": "1h"}
    now = int(time.time())
    schedule = {"time": f"{datetime.fromtimestamp(now + 3, UTC):%H:%M:%S}"}
    context = configured(repo, digest=schedule)
    queue_due(context, now, send=False)
    source.commit("Alpha", "cpu/a", when=now)
    settings = {"repo": repo, "digest": schedule, "database": context.config.database}
    async with running_bot(workspace, tmp_path, **settings) as one, running_bot(workspace, tmp_path, **settings):
        await until(lambda: told(workspace))
        await one.settled()
    assert told(workspace, "Alpha") == [["Alpha"]]


async def test_a_late_digest_has_what_reached_the_inbox_during_the_downtime(workspace, tmp_path, monkeypatch):
    repo, long_ago, read_inbox = notifying("weekly") | {"inbox": "in"}, time.time() - 30 * 86400, inboxes.read_inbox
    monkeypatch.setattr(inboxes, "read_inbox", lambda *arguments: time.sleep(0.5) or read_inbox(*arguments))
    with Context.open(make_config(tmp_path, repo=repo)) as context:
        queue_due(context, long_ago)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_text(json.dumps(record("Alpha", "cpu/a", when=long_ago + 86400)))
    async with running_bot(workspace, tmp_path, repo=repo):
        assert await until(lambda: told(workspace, "Alpha")) == [["Alpha"]]


async def test_a_commit_that_arrives_after_its_slot_is_in_the_next_digest_alone(configured, workspace):
    context = configured(notifying("weekly"))
    land(configured({"areas": []}), announce=True, Earlier="01-01T00:00", Alpha="01-05T12:00")
    await tick(context, "01-06T00:00", "01-12T09:00")
    land(context, announce=True, Beta="01-11T00:00", Gamma="01-01T00:00", Delta="01-13T00:00")
    land(context, Imported="01-02T00:00")
    await tick(context, "01-19T09:00")
    land(context, announce=True, Omega="01-18T00:00")
    await tick(context, "01-26T09:00", "02-02T09:00")
    titles = "Earlier", "Imported", "Alpha", "Beta", "Gamma", "Delta", "Omega"
    assert told(workspace, *titles) == [["Alpha"], ["Beta", "Gamma", "Delta"], ["Omega"]]
    assert "Includes 2 earlier commits" in reading(workspace.posts("cpu", "commitcast_digest")[1])


async def test_what_a_channel_begins_to_follow_brings_no_old_news(configured, workspace):
    context = configured(notifying("weekly"))
    await tick(context, "01-06T00:00")
    store(context, record("Alpha", "docs/a", when=at("01-07T00:00")), announce=True)
    await tick(context, "01-12T09:00")
    context = configured({"areas": [AREAS[1] | {"prefixes": ["cpu", "docs"], "notify": ["weekly"]}]})
    land(context, announce=True, Beta="01-14T00:00")
    await tick(context, "01-19T09:00")
    assert told(workspace, "Alpha", "Beta") == [["Beta"]]


async def test_a_clock_that_was_months_ahead_neither_stops_digests_nor_repeats_commits(configured, workspace):
    context = configured(notifying("weekly"))
    await tick(context, "01-06T00:00")
    land(context, announce=True, Alpha="01-07T00:00")
    await tick(context, "06-01T09:00", "01-08T00:00")
    land(context, announce=True, Beta="01-09T00:00")
    await tick(context, "01-12T09:00")
    assert told(workspace, "Alpha", "Beta") == [["Alpha"], ["Beta"]]
