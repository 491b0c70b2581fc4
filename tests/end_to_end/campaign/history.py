"""Stories of what happens in a repository. Each force push removes only what its own step has landed."""

import asyncio

from tests.end_to_end.campaign.sources import MAIN, RELEASE


async def _take_away(world, source, count, branch=MAIN):
    """Mostly once the bot has had time to tell of them."""
    if world.rng.random() < 0.8:
        await world.await_reading()
        await asyncio.sleep(world.rng.uniform(0, 1))
    world.note(f"a force push to {branch} of {source.key} removes {count}")
    world.slack.tally["force pushes"] += 1
    return source.force_push(count, branch)


async def _perhaps_bring_back(world, source, removed, branch=MAIN):
    if world.rng.random() < 0.6:
        await world.await_reading()
        world.note(f"what {branch} of {source.key} had lost returns")
        source.merge(removed, branch)


async def force_push(world, source):
    await world.land(source, [world.rng.sample(world.model.teams, 2) for _ in range(3)])
    removed = await _take_away(world, source, world.rng.randint(1, 3))
    yield
    await _perhaps_bring_back(world, source, removed)


async def release_branch(world, source):
    """No branch is promoted to once it is cut, since a bot that reads both at once sees only a later cut."""
    stable = world.stable

    async def fix(branch):
        await world.land(source, [[stable, world.rng.choice(world.teams_of_any_branch)]], branch=branch)

    async def promote():
        await fix(MAIN)
        if world.rng.random() < 0.7:
            await world.await_reading()
        world.note(f"main of {source.key} is promoted")
        world.slack.tally["promotions"] += 1
        source.promote()

    await promote()
    yield
    await promote()
    await promote()
    await fix(RELEASE)
    removed = await _take_away(world, source, 2, RELEASE)
    yield
    await _perhaps_bring_back(world, source, removed, RELEASE)
    await fix(MAIN)
    yield
    world.note(f"release/2 of {source.key} is cut")
    source.cut("release/2")
    if world.rng.random() < 0.5:
        await world.await_reading()
    await fix("release/2")


async def revert(world, watch, is_removed):
    """It undoes one of two files, so the second team is due it only for having heard of its target."""
    source, sha, target = watch.source, watch.sha, watch.draft
    commit, (path, _), (team, _) = world.model.commits[sha[:7]], target.files, target.teams
    files = {path: None} | source.work([team], is_in_digests=False).files  # a new one, should the other have moved
    draft = source.draft(files, [team, watch.watcher], reverts=commit)
    world.note(f"{commit.sha} is reverted")
    world.slack.tally["reverts"] += 1
    await world.push(source, [draft._replace(title=f'Revert "{target.title}"', body=f"This reverts commit {sha}.")])
    removed = is_removed and await _take_away(world, source, 1)
    yield
    if removed:
        await _perhaps_bring_back(world, source, removed)


async def _move(world, source, team, place, is_whole=True):
    """Or else every other file."""
    files = source.files_in(team.name)
    moved = list(files)[:: 1 if is_whole else 2]
    changes = dict.fromkeys(moved) | {place + path.removeprefix(team.name): files[path] for path in moved}
    world.note(f"{'all' if is_whole else 'half'} of {team.name}/ in {source.key} moves to {place}/")
    world.slack.tally["folders moved"] += is_whole
    await world.push(source, [source.draft(changes, [team], is_in_digests=True, ends_a_move=is_whole)])


async def moved_folder(world, source, team):
    place = f"new-{team.name}"
    if world.rng.random() < 0.7:
        await _move(world, source, team, place, is_whole=False)
        yield
        files = source.new_files([place], is_in_digests=True)
        await world.push(source, [source.draft(files, [team], is_in_digests=True, is_within_a_move=True)])
        yield
    await _move(world, source, team, place)
    source.homes[team] = place
    yield
    await world.land(source, [[team]])


async def removed_move(world, source, team):
    await _move(world, source, team, "attic")
    await _take_away(world, source, 1)
    yield
    await world.push(source, [source.draft(source.new_files(["attic"], is_in_digests=True))])
