"""One seed, from the first start to the verdict."""

import asyncio
import json
import time
import traceback
from contextlib import AsyncExitStack, closing, suppress

import aiohttp

from bot.store.database.connections import Database
from handlers.preview.fake_slack import reading
from handlers.preview.fake_slack.bot_link import NoAnswer
from tests.end_to_end.campaign import acts
from tests.end_to_end.campaign.fleet import PATIENCE_SECONDS
from tests.end_to_end.campaign.model import Team
from tests.end_to_end.campaign.slack import FAILURES
from tests.end_to_end.campaign.sources import MAIN
from tests.end_to_end.campaign.verdict import judge
from tests.end_to_end.campaign.world import DAY, Watch, World
from tests.support.bot import until
from tests.support.quick import FACTOR

# A clean verdict must stand for longer than the bot takes to notice that a digest is due.
_QUIET_SECONDS = 15 / FACTOR
# Longer than the bot leaves a channel alone that was broken for the whole of a seed.
_LAST_PATIENCE_SECONDS = 60


async def run(folder, database_url, seed, stories=acts.stories, failures=FAILURES):
    """Leaves a diary, the logs and what the channels show in the folder."""
    async with AsyncExitStack() as stack:
        http = await stack.enter_async_context(aiohttp.ClientSession())
        database = stack.enter_context(closing(Database(database_url)))
        world, defects = World(folder, database, database_url, http, seed, failures), []
        await stack.enter_async_context(world.slack)
        world.make_fleet()
        stack.push_async_callback(world.fleet.close)
        try:
            await _begin(world)
            await _mix(world, stories(world))
            await _mend(world)
            await _await_quiet(world)
        except (AssertionError, TimeoutError):
            defects.append(traceback.format_exc(limit=6))
    verdict, logs = judge(world.model), [replica.server.log for replica in world.fleet.replicas]
    verdict.faults["leaked"] = world.slack.leaks
    verdict.faults["defects"] = defects + world.slack.violations
    verdict.faults["defects"] += [line for log in logs for line in log if "Traceback" in line]
    verdict.tally.update(world.slack.tally, commits=len(world.model.commits))
    _keep_evidence(world)
    return verdict


async def _begin(world):
    for replica in world.fleet.replicas:
        replica.configure(world.configuration())
    await asyncio.gather(*(replica.start() for replica in world.fleet.replicas))
    await world.await_reading()
    world.slack.bot_url = f"{world.fleet.replicas[0].server.url}/slack/events"
    for team in world.model.teams:
        digests = (f"/{team.name}/core {cadence}" for cadence in team.cadences)
        for terms in () if team.address else (f"/{team.name}", *digests):
            await _type(world, f"subscribe {terms}", team.channel)
    channels = [world.slack.add_channel("watchers", member=True), world.slack.direct(world.slack.you)]
    world.rng.shuffle(channels)
    for sources, channel in zip((world.git, world.sources), channels, strict=True):
        await _watch_a_commit(world, world.rng.choice(sources), channel)


async def _watch_a_commit(world, source, channel):
    """Before the backup, since a restore rightly forgets a later subscription. No digest has it or its revert."""
    draft = source.work(world.rng.sample(world.teams_of_any_branch, 2), is_in_digests=False)
    await world.push(source, [draft])
    await world.await_reading()
    sha, watcher = source.tips[MAIN], Team(f"the watcher in {channel.name}", channel)
    answer = reading(await _type(world, f"subscribe {sha}", channel))
    assert "watch" in answer, answer
    world.model.watchers.append(watcher)
    world.watches.append(Watch(source, sha, draft, watcher))


async def _type(world, text, channel):
    """Again, if a busy machine misses Slack's three seconds."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            with suppress(NoAnswer):
                return await world.slack.command(text, channel, world.slack.users.get(channel.direct_with))


async def _mix(world, stories):
    while stories:
        story, team = chosen = world.rng.choice(stories)
        try:
            await anext(story)
        except StopAsyncIteration:
            stories.remove(chosen)
        await world.departures(2 if team else 1, team)


async def _mend(world):
    """Slack stops failing and every shared channel gets its consent, so that all that has waited is due."""
    world.note("all is mended")
    world.slack.failures = ()
    world.slack.about_to_be_shared.clear()
    shared = [channel for channel in world.slack.channels if channel.shared]
    world.consent |= {(source.key, channel.id) for source in world.sources for channel in shared}
    await acts.deploy(world, is_calm=True)
    for source in world.sources:
        await world.land(source, [world.model.teams], is_in_digests=False)
    await world.await_reading()
    # A digest's first slot is the next after the bot has taken it up, so the last slot waits until the bot posts.
    last, channels = world.sources[-1].tips[MAIN][:7], world.slack.channels
    await until(
        lambda: any(last in str(message.blocks) for each in channels for message in each.messages), PATIENCE_SECONDS
    )
    clock = world.fleet.clock
    await acts.step_clock(world, (clock.furthest // DAY + 8) * DAY - clock.offset)


async def _await_quiet(world):
    """A fault is what is still wrong when patience ends."""
    began = troubled_at = time.monotonic()
    while troubled_at - began < _LAST_PATIENCE_SECONDS:
        await asyncio.sleep(0.5)
        if not judge(world.model).is_clean:
            troubled_at = time.monotonic()
        elif time.monotonic() - troubled_at > _QUIET_SECONDS:
            if not await _waiting(world):
                return
            troubled_at = time.monotonic()
    waiting = await _waiting(world)
    assert not waiting, f"the queue did not drain: {waiting}"


async def _waiting(world):
    """By `status`. What only an archived channel could be told, such as the return of a commit, may wait."""
    status = json.loads(await world.fleet.replicas[0].run("query", "status", "--json"))
    return [row for row in status["channels"] if "archived" not in (row["problem"] or "")]


def _keep_evidence(world):
    shown = [
        f"{time.strftime('%H:%M:%S', time.gmtime(float(message.ts)))}{message.ts[-7:]} #{channel.name} {channel.id}: "
        f"{reading(message)[:2000]!r} {message.metadata}"
        for channel in world.slack.channels
        for message in channel.messages
    ]
    (world.folder / "diary").write_text("\n".join(sorted(world.diary + shown)) + "\n")
    for replica in world.fleet.replicas:
        (replica.folder / "log").write_text("".join(replica.server.log))
