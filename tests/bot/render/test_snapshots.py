"""Every kind of message, a file each. `UPDATE_SNAPSHOTS=1` rewrites them; read the difference before committing."""

import hashlib
import json
import os
from pathlib import Path

import pytest

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.core.query.typed_question import TypedQuestion
from bot.core.reports.status_report import ChannelStatus, SourceStatus, Status
from bot.core.reports.subscription_list import Following, Subscribed
from bot.render import answers, cards, following, notices, overview, posts, sharing, status
from bot.render.blocks import as_text, plainer
from bot.render.wording import Wording
from bot.services.context import Context
from tests.support.bot import URL, make_config
from tests.support.history import DAY, NOW, announcements, ask, reply_to, store
from tests.support.records import record

FOLDER = Path(__file__).with_name("snapshots")
RAVI, ZOE = "Ravi Rao <ravi@example.org>", "Zoë Müller <zoe@example.org>"
AMD = (only("area", "ROCDL"),)
BODY = f"""Loads need no mask once `divisibility` is known, as {URL}/pull/3 showed.

ci-extra: torch

Co-authored-by: Ravi Rao <ravi@example.org>
Co-authored-by: Claude <noreply@anthropic.com>
"""


def sha(number):
    return hashlib.sha1(str(number).encode()).hexdigest()


def made_up(number, title, *paths, days, parents=(0,), **more):
    return record(title, *paths, when=NOW - int(days * DAY), sha=sha(number), parents=map(sha, parents), **more)


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    with Context.open(make_config(tmp_path_factory.mktemp("snapshots"))) as context:
        store(
            context,
            *(made_up(100 + n, f"Early work {n}", "gpu/amd/Old.cpp", days=8 + 3 * n) for n in range(12)),
            made_up(
                1,
                "[GPU] Drop `mask` from loads (#1)",
                "gpu/amd/Loads.cpp",
                "gpu/amd/test/loads.mlir",
                "cpu/A.cpp",
                body=BODY,
                days=6,
            ),
            made_up(2, "Enable DMA (#2)", "gpu/amd/Dma.cpp", days=5, author=RAVI),
            made_up(3, 'Revert "Enable DMA (#2)" (#3)', "gpu/amd/Dma.cpp", body="It slows convolutions.", days=4),
            made_up(4, 'Reland "Enable DMA" (#4)', "gpu/amd/Dma.cpp", days=3, author=RAVI),
            made_up(5, "Bump zlib from 1.2 to 1.3 (#5)", "gpu/amd/deps.txt", "cpu/deps.txt", days=2.5),
            made_up(6, "[ROCDL] Document the flags", "docs/flags.md", days=2.4, author=ZOE),
            made_up(7, "Fold shared patterns (#7)", "shared/Fold.cpp", "gpu/amd/test/fold.mlir", days=2.3),
            *(made_up(10 + n, f"Queue step {n}", "gpu/amd/Queue.cpp", days=2, parents=[9 + n]) for n in range(3)),
            made_up(13, "Rewrite the queue (#13)", days=2, parents=[7, 12]),
        )
        yield dict(_messages(context, Wording(context.config)))


def _messages(context, wording):
    def told(*numbers, now=NOW):
        return announcements(context, [sha(number) for number in numbers], [AMD], now)

    for name, numbers in {
        "post": [1], "post_by_tag": [6], "post_quiet": [5], "post_revert": [3], "post_reland": [4],
        "post_relanded": [2], "list": [1, 2, 5], "list_of_a_merge": [10, 11, 12],
    }.items():  # fmt: skip
        yield name, posts.post(wording, told(*numbers), len(numbers), 0)
    yield "post_reverted", posts.post(wording, told(2, now=NOW - 4 * DAY), 1, 0)
    yield "list_with_a_thread", posts.post(wording, told(1, 6), 30, 0)
    yield "list_continued", posts.post(wording, told(1, 6), 30, 28)
    yield "flood", posts.flood(1234, ["Ada Quill", "Ravi Rao"], TypedQuestion(first_id=1, last_id=1234))
    yield "force_push", notices.force_push(wording, [each.entry.commit for each in told(6, 7)], "main")
    for name, text in {
        "answer": "amd", "answer_empty": "dma today", "answer_typo": "rodcl lsat 7d", "card": "#2",
        "card_of_a_merge": "#13", "who": "who amd", "digest": "digest amd", "areas": "areas", "help": "help",
    }.items():  # fmt: skip
        yield name, reply_to(context, text)
    yield "digest_with_bars", plainer(reply_to(context, "digest cpu"))
    yield "post_as_text", plainer(posts.post(wording, told(1), 1, 0))
    yield "shared", sharing.shared(reply_to(context, "dma"), "Ada Quill")
    yield "unfurl", cards.unfurl(wording, ask(context, "#1"))
    yield "problem", answers.problem("No area is named “x”.", "areas")
    source, stuck = (
        SourceStatus("quill", 22, True, NOW - 30, ["git fetch failed"]),
        ChannelStatus("#amd", 3, NOW - 600, "archived"),
    )
    yield "status", status.status(Status(NOW, [source], [stuck], None))
    watch = Subscription("C1", (only("path", "docs/"), only("flag", "bot", negated=True)), "weekly", 1)
    yield "subscribed", following.subscribed(wording, Subscribed(watch, watch.filter, 2.5, False, ()))
    yield "subscriptions", following.following(wording, Following([Subscription("#amd", AMD, "live"), watch]))
    yield "home", overview.home(wording, ask(context, "areas"), [watch], ask(context, "help"))


def _snapshot(message):
    rest = {key: value for key, value in message.items() if key != "blocks"}
    parts = [json.dumps(part, ensure_ascii=False) for part in [rest, *message.get("blocks", ())]]
    return "\n".join([as_text(message), "", "-" * 40, *parts, ""])


def test_every_message_is_as_reviewed(messages):
    snapshots = {f"{name}.txt": _snapshot(message) for name, message in messages.items()}
    if os.environ.get("UPDATE_SNAPSHOTS"):
        for name, text in snapshots.items():
            (FOLDER / name).write_text(text, encoding="utf-8")
    assert snapshots == {file.name: file.read_text(encoding="utf-8") for file in FOLDER.iterdir()}
