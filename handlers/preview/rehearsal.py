"""Puts the real bot through its paces on the made-up repository, and keeps one of each kind of message."""

import asyncio
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.core.commits.commit import Commit
from bot.core.commits.records import parse_records
from bot.core.errors import CommitcastError
from bot.core.query.timespans import WEEK
from bot.core.query.typed_question import TypedQuestion
from bot.services.admin.live import Specimen
from bot.services.asking.question import Asker, open_question
from bot.services.context import Context
from bot.services.history.references import lookup
from bot.services.history.scope import Scope
from bot.services.intake import ingest, routing
from bot.services.verbs import table
from bot.store.delivery import outbox
from bot.store.facts import commits
from handlers import server
from handlers.preview import run, setup
from handlers.preview.fake_slack import Workspace
from handlers.preview.fake_slack.model import Json, objects_in
from handlers.preview.sample import SAMPLE_AREAS, isolated_git

_PATIENCE_SECONDS = 90
_LISTED = 120
_FLOOD = 1001


def rehearse() -> list[Specimen]:
    """Nothing of the user's configuration is used, and nothing leaves this machine."""
    with tempfile.TemporaryDirectory(prefix="commitcast-doctor-") as folder:
        stage = setup.prepare(None, None, Path(folder))
        stage.document["repos"][0]["poll"] = 0.2
        run.read(stage, lambda _: lambda _: None)
        try:
            made = asyncio.run(asyncio.wait_for(_perform(stage), _PATIENCE_SECONDS))
        except TimeoutError:
            raise CommitcastError("the made-up messages took too long to prepare") from None
    kinds: dict[object, Specimen] = {}
    for specimen in made:
        if specimen.body.get("blocks"):
            kinds.setdefault((specimen.name.partition(":")[0], _shape(specimen.body)), specimen)
    return list(kinds.values())


def _shape(body: Json) -> frozenset[str]:
    return frozenset(str(node.get("type")) for node in objects_in(body["blocks"]))


async def _perform(stage: setup.Stage) -> list[Specimen]:
    async with Workspace() as workspace:
        workspace.rate_limited, workspace.answer_timeout = False, _PATIENCE_SECONDS
        config = stage.config(workspace.environment())
        for address in dict.fromkeys([*config.repos[0].channels(), "#general"]):
            workspace.add_channel(address)
        async with server.running(config) as bot:
            workspace.bot_url = f"{bot.url}/slack/events"
            revert = _newest(bot.context, "reverts")
            answers = await _ask(workspace, revert)
            views = await _open_views(workspace, f"{config.repos[0].url}/commit/{revert.sha}")
            await _land(bot, revert)
            await _force_push(bot, workspace, stage.folder / "quill.git")
    posts = [
        Specimen(message.metadata["event_type"].removeprefix("commitcast_"), {"blocks": message.blocks})
        for channel in workspace.channels
        for message in channel.messages
        if message.metadata
    ]
    return [*posts, *answers, *views]


def _newest(context: Context, text: str) -> Commit:
    with context.reading() as history:
        question = open_question(context, history, Asker(ZoneInfo("UTC")), TypedQuestion(text), table.WORDS)
        found = table.data(question, question.parse(question.words), 1)["commits"]
        return lookup(history, question.scope.hosts, found[0]["sha"])[0]


def _examples(sha: str) -> Iterator[tuple[str, str]]:
    """Every verb's, as the help gives them, so that a new verb needs nothing here."""
    area = SAMPLE_AREAS[0]
    stand_ins = {"{area}": area["name"], "{folder}": area["prefixes"][0], "a1b2c3d": sha}
    for verb in table.WORDS:
        for example in (example for usage in verb.usage for example in usage.examples):
            for placeholder, real in stand_ins.items():
                example = example.replace(placeholder, real)
            yield verb.name, example


async def _ask(workspace: Workspace, commit: Commit) -> list[Specimen]:
    answers = [
        Specimen(f"{verb}: /commits {example}", await workspace.command(example, "general"))
        for verb, example in _examples(commit.short_sha)
    ]
    listing = await workspace.command("last 30d", "general")
    return [*answers, Specimen("a shared answer", await workspace.click(listing, "Share to channel", "general"))]


async def _land(bot: server.Running, revert: Commit) -> None:
    """Posts of one commit, lists with their threads, a summary and the digests."""
    context = bot.context
    with context.reading() as history:
        newest = history.timeline.newest(Scope(context, history).commits, _LISTED)
        latest = commits.by_id(history.connection, reversed(newest))
    steps: list[Callable[[], object]] = [
        lambda: _announce(context, [revert]),
        lambda: _announce(context, [_newest(context, "nfc")]),
        lambda: _announce(context, latest),
        lambda: _queue_digests(context),
        lambda: ingest.ingest(context, [ingest.Shipment("quill", _many_commits())]),
    ]
    for step in steps:
        await asyncio.to_thread(step)
        bot.wake()
        await _until(lambda: not _is_posting(context))


def _announce(context: Context, landing: list[Commit]) -> None:
    with context.writing() as writer:
        routing.announce(context, writer, landing, branches={})


def _queue_digests(context: Context) -> None:
    end = int(time.time())
    with context.database.write() as connection:
        addresses = context.config.repos[0].channels()
        outbox.enqueue(connection, [outbox.digest_item(address, "weekly", end - WEEK, end) for address in addresses])


def _is_posting(context: Context) -> bool:
    with context.database.read() as connection:
        return bool(outbox.busy_addresses(connection))


def _many_commits() -> list[Commit]:
    person = {"name": "Made Up", "email": "made.up@example.com", "time": time.strftime("%Y-%m-%d %H:%M:%S %z")}
    path = f"{SAMPLE_AREAS[-1]['prefixes'][0]}/imported.c"
    records = [
        {
            "commit": f"{number:040x}"[::-1], "parents": [], "author": person, "committer": person,
            "message": f"Import part {number}", "tree_diff": [{"type": "modify", "old_path": path, "new_path": path}],
        }
        for number in range(1, _FLOOD + 1)
    ]  # fmt: skip
    return parse_records(json.dumps(records).encode())


async def _force_push(bot: server.Running, workspace: Workspace, repository: Path) -> None:
    before = workspace.calls["chat.postMessage"]
    rewind = ["git", "--git-dir=.", "update-ref", "refs/heads/main", "main~10"]
    subprocess.run(rewind, cwd=repository, env=isolated_git(), check=True)
    await _until(lambda: workspace.calls["chat.postMessage"] > before and not _is_posting(bot.context))


async def _open_views(workspace: Workspace, link: str) -> list[Specimen]:
    user, channel = workspace.you.id, workspace.channel("general")
    channel.written.add(ts := workspace.new_ts())
    await workspace.event({"type": "app_home_opened", "tab": "home", "user": user})
    await workspace.event(
        {"type": "link_shared", "user": user, "channel": channel.id, "message_ts": ts, "links": [{"url": link}]}
    )
    await _until(lambda: workspace.views and workspace.unfurls)
    home = {"type": "home", "blocks": workspace.views[user]["blocks"]}
    return [Specimen("the Home tab", home), Specimen("an unfurled link", workspace.unfurls[link])]


async def _until(condition: Callable[[], object]) -> None:
    while not condition():
        await asyncio.sleep(0.05)
