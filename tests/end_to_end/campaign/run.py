"""One seed, from the first start to the verdict."""

import asyncio
import time
import traceback
from contextlib import AsyncExitStack, closing, suppress

import aiohttp

from bot.store.database.connections import Database
from handlers.preview.fake_slack.bot_link import NoAnswer
from tests.end_to_end.campaign import acts
from tests.end_to_end.campaign.fleet import PATIENCE_SECONDS
from tests.end_to_end.campaign.slack import FAILURES
from tests.end_to_end.campaign.verdict import judge
from tests.end_to_end.campaign.world import DAY, World

# A clean verdict must stand for longer than the bot takes to notice that a digest is due.
_QUIET_SECONDS = 6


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
    verdict, logs = judge(world.model, world.slack), [replica.server.log for replica in world.fleet.replicas]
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


async def _type(world, text, channel):
    """Again, if a busy machine misses Slack's three seconds."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            with suppress(NoAnswer):
                return await world.slack.command(text, channel)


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
    clock = world.fleet.clock
    await acts.step_clock(world, (clock.furthest // DAY + 8) * DAY - clock.offset)


async def _await_quiet(world):
    """A fault is what is still wrong when patience ends."""
    began = troubled_at = time.monotonic()
    while time.monotonic() - troubled_at < _QUIET_SECONDS:
        await asyncio.sleep(1)
        is_drained = await world.is_drained()
        if not (is_drained and judge(world.model, world.slack).is_clean):
            troubled_at = time.monotonic()
        if troubled_at - began > PATIENCE_SECONDS / (4 if is_drained else 1):
            assert is_drained, "the queue did not drain"
            return


def _keep_evidence(world):
    shown = [
        f"{time.strftime('%H:%M:%S', time.gmtime(float(message.ts)))}{message.ts[-7:]} #{channel.name} {channel.id}: "
        f"{message.text[:70]!r} {message.metadata['event_payload']}"
        for channel in world.slack.channels
        for message in channel.messages
    ]
    (world.folder / "diary").write_text("\n".join(sorted(world.diary + shown)) + "\n")
    for replica in world.fleet.replicas:
        (replica.folder / "log").write_text("".join(replica.server.log))
