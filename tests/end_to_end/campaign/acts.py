"""What can happen to a running bot. A story is a generator, and the campaign mixes the steps of several."""

import asyncio
import signal
from contextlib import suppress

from tests.end_to_end.campaign import history
from tests.end_to_end.campaign.world import DAY, HOUR
from tests.support.quick import FACTOR

# Longer than a lease.
_FROZEN_SECONDS = 10 / FACTOR


async def _strike(world, replica, number):
    """Chance alone would seldom hit the worst moments, so most signals wait for Slack to be taking a call."""
    method, sprung = world.rng.choice(("chat.postMessage", "users.conversations", None)), asyncio.Event()

    def strike():
        replica.is_up = False
        replica.server.send(number)
        sprung.set()

    world.note(f"{number.name} for {replica.folder.name} at {method or 'any moment'}")
    world.slack.traps[method] = strike
    departures = asyncio.create_task(world.departures(3))
    with suppress(TimeoutError):
        await asyncio.wait_for(sprung.wait(), 1 if method else 0.2)
    world.slack.traps.clear()
    strike()
    world.slack.tally[number.name] += 1
    return departures


async def kill(world):
    replica = world.rng.choice(world.fleet.replicas)
    departures = await _strike(world, replica, signal.SIGKILL)
    await replica.stop(signal.SIGKILL)
    await replica.start()
    await departures


async def freeze(world):
    replica = world.rng.choice(world.fleet.replicas)
    departures = await _strike(world, replica, signal.SIGSTOP)
    await asyncio.sleep(_FROZEN_SECONDS)
    replica.server.send(signal.SIGCONT)
    replica.is_up = True
    await departures


async def step_clock(world, step=None):
    """A day forward passes a digest's slot."""
    clock = world.fleet.clock
    clock.set(clock.offset + (step or world.rng.choice((DAY, DAY, 3 * DAY, -HOUR, -DAY, -3 * DAY))))
    world.note(f"the clock is {clock.offset / HOUR:+.0f} h")
    world.slack.tally["clock steps"] += 1


async def deploy(world, team=None, is_calm=False):
    """One replica after the other, by SIGHUP or a restart. In between they differ, and life goes on."""
    configuration, rng = world.configuration(), world.rng
    for place, replica in enumerate(rng.sample(world.fleet.replicas, 2)):
        if place and not is_calm:
            await world.departures(3, team)
            if rng.random() < 0.4:
                await step_clock(world)
                await asyncio.sleep(5 / FACTOR)
        replica.configure(configuration)
        is_restart = not is_calm and rng.random() < 0.25
        world.note(f"{'restarting' if is_restart else 'reloading'} {replica.folder.name}")
        if is_restart:
            await replica.stop(signal.SIGTERM)
            await replica.start()
        else:
            await replica.reload()
    world.model.complete_deploy()
    world.slack.tally["rolling deploys"] += 1


def _rename(world, team):
    world.note(f"#{team.channel.name} is renamed")
    team.channel.name += "-renamed"
    world.slack.tally["channels renamed"] += 1


def _archive(world, team):
    world.note(f"#{team.channel.name} is archived")
    team.channel.archived = True
    world.slack.tally["channels archived"] += 1


def _new_channel(world, name):
    channel = world.slack.add_channel(name, shared=world.rng.random() < 0.4)
    world.note(f"#{name} is made as {channel.id}{', shared' if channel.shared else ''}")
    world.slack.tally["channels shared"] += channel.shared
    return channel


async def renamed_channel(world, team):
    _rename(world, team)
    yield
    team.address = f"#{team.channel.name}"
    await deploy(world, team)


async def name_changes_hands(world, team):
    if world.rng.random() < 0.5:
        _archive(world, team)
        yield
    name = team.channel.name
    _rename(world, team)
    world.model.give_name(team, _new_channel(world, name))
    yield


async def replaced_channel(world, team):
    if world.rng.random() < 0.7:
        _archive(world, team)
        yield
    world.model.begin_move(team, _new_channel(world, f"{team.name}-next"))
    await deploy(world, team)
    yield


async def archived_for_a_while(world, team):
    _archive(world, team)
    yield
    world.note(f"#{team.channel.name} is restored")
    team.channel.archived = False


async def shared_channel(world, team):
    channel = team.channel
    world.note(f"#{channel.name} is about to be shared")
    world.slack.about_to_be_shared.add(channel)
    world.slack.tally["channels shared"] += 1
    if not team.address:
        team.unpromised.add(world.newcomer.key)
    yield
    consent = world.rng.choice(("vault", "ledger")), channel.id
    world.note(f"consent: {consent}")
    world.consent.add(consent)
    await deploy(world, team)
    yield
    if world.rng.random() < 0.5:
        world.note("the consent is withdrawn")
        world.consent.remove(consent)
        await deploy(world, team)


async def new_repository(world):
    world.note("a repository is added")
    world.sources.append(world.newcomer)
    await deploy(world)
    yield


async def renamed_repository(world):
    source = world.rng.choice([*world.git, world.inbox])
    world.note(f"{source.name} is renamed")
    source.name += "2"
    await deploy(world)
    yield


async def member_becomes_a_guest(world):
    world.note("the member with a subscription of their own is about to be a guest")
    world.slack.about_to_be_shared.add(world.guest.channel)
    yield


async def restore(world):
    first, file = world.fleet.replicas[0], world.folder / "backup"
    await world.await_reading()
    world.model.back_up()
    world.pushed.clear()
    world.note("a backup")
    await first.run("backup", file)
    yield
    yield
    stopped = world.fleet.replicas if world.rng.random() < 0.5 else []
    world.note(f"a restore, {'with the bot killed' if stopped else 'under the running bot'}")
    await asyncio.gather(*(replica.stop(signal.SIGKILL) for replica in stopped))
    await first.run("restore", file, "--replace")
    world.note("restored")
    world.model.restore()
    world.slack.tally["restores"] += 1
    await asyncio.gather(*(replica.start() for replica in stopped))
    for source in world.sources:  # as the manual says
        if records := [each for pushed_to, some in world.pushed[::-1] if pushed_to is source for each in some]:
            await world.fleet.push(source.name, records)


async def once(world, act, *arguments):
    await act(world, *arguments)
    yield


def stories(world):
    """Each with the team that it is about, if any."""
    rng, teams = world.rng, world.model.teams
    git = rng.sample(world.git, 2)
    named, others = rng.sample(teams[:4], 4), rng.sample(teams[4:7], 2)
    about_teams = [
        (renamed_channel, named[0]), (name_changes_hands, named[1]), (replaced_channel, named[2]),
        *zip(rng.sample((shared_channel, archived_for_a_while), 2), (named[3], others[0]), strict=True),
    ]  # fmt: skip
    rest = [
        rng.choice((new_repository, renamed_repository))(world), restore(world),
        *(history.force_push(world, source) for source in world.git), history.release_branch(world, rng.choice(git)),
        history.revert(world, world.watches[0], is_removed=True), history.revert(world, world.watches[1], False),
        history.moved_folder(world, git[0], rng.choice(world.teams_of_any_branch)),
        history.removed_move(world, git[1], rng.choice(world.teams_of_any_branch)),
        member_becomes_a_guest(world),
        once(world, kill), once(world, kill), once(world, freeze),
        once(world, step_clock, DAY), once(world, step_clock, DAY), once(world, step_clock),
    ]  # fmt: skip
    return [(story(world, team), team) for story, team in about_teams] + [(story, None) for story in rest]
