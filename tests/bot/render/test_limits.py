import json
import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.query.query import only
from bot.render import cards, notices, posts
from bot.render.blocks import MAX_MESSAGE_SIZE, as_text, fitted, plainer, size
from bot.render.wording import Wording
from bot.services.context import Context
from handlers.preview.fake_slack import reading
from handlers.preview.fake_slack.block_kit import block_problems
from handlers.preview.fake_slack.pings import pings
from tests.support.bot import make_config
from tests.support.history import DAY, NOW, announcements, ask, reply_to, store
from tests.support.records import record

AMD = [(only("area", "ROCDL"),)]
_nasty = st.sampled_from(
    ["<!channel>", "@here", "<@U123>", "<!subteam^S1>", "<https://x.org|y>", "`a`", '"', "\\", "*", "&amp;", "\x1b[2J",
     "\n", "\n\n", " ", "\u202e", "😀", "(#1)", 'Revert "', "[rocdl]", "Co-authored-by: ", "Bump x to 1.2", "/"]
)  # fmt: skip
_text = st.builds(
    lambda parts, times: "".join(parts) * times,
    st.lists(_nasty | st.text(max_size=4), max_size=6),
    st.sampled_from([1, 1, 9, 300]),
)


def _made_up(title, body, name, files):
    author = f"{name.replace(' <', '')[:9000]} <a@example.org>"
    return record(title, *(f"gpu/amd/{file[:120]}" for file in files), body=body, when=NOW - DAY, author=author)


_record = st.builds(_made_up, _text, _text, _text, st.lists(_text, min_size=1, max_size=4))


def assert_slack_takes(message):
    while message:
        assert block_problems(message.get("blocks", []), 50) == [] or "blocks" not in message
        assert size(message.get("blocks", [])) <= MAX_MESSAGE_SIZE and 0 < len(message["text"]) <= 40_000
        assert pings(message, public=True) == [] and "\x1b" not in as_text(message)
        message = plainer(message)


@settings(max_examples=60)
@given(st.lists(_record, min_size=1, max_size=14), st.sampled_from(["q", "long" * 70]))
def test_any_commits_fit_and_ping_nobody(records, project):
    with (
        tempfile.TemporaryDirectory() as folder,
        Context.open(make_config(Path(folder), repo={"url": f"https://x.org/{project}"})) as context,
    ):
        store(context, *records)
        wording, shas = Wording(context.config), [made["commit"] for made in records]
        told = announcements(context, shas, AMD)
        lists = [
            posts.post(wording, posts.as_many_as_fit(wording, told[n:]), len(told), 0) for n in range(0, len(told), 5)
        ]
        questions = ["amd", "digest amd", "who amd", shas[0]]
        for message in [
            *lists,
            *(posts.post(wording, [each], 1, 0) for each in told),
            *(reply_to(context, text) for text in questions),
            notices.force_push(wording, [each.entry.commit for each in told], "main"),
            cards.unfurl(wording, ask(context, shas[0])) | {"text": "unused"},
        ]:
            assert_slack_takes(fitted(message))
        assert all(any(sha[:7] in reading(fitted(message)) for message in lists) for sha in shas)


@pytest.fixture
def context(tmp_path):
    with Context.open(make_config(tmp_path)) as opened:
        yield opened


def test_a_title_shows_as_typed(context):
    title = 'Tell <!channel>: map<a,b> & "x" *y* a_b_c :smile: <https://x.org|z> (#1)'
    store(context, made := record(title, "gpu/amd/a.c", when=NOW))
    assert title in reading(posts.post(Wording(context.config), announcements(context, [made["commit"]], AMD), 1, 0))


def test_bodies_can_be_turned_off(tmp_path):
    with Context.open(make_config(tmp_path, repo={"bodies": False})) as context:
        store(context, made := record('Revert "A"', "gpu/amd/a.c", body="Private thoughts.", when=NOW))
        wording = Wording(context.config)
        shown = [posts.post(wording, announcements(context, [made["commit"]], AMD), 1, 0)]
        shown += [reply_to(context, text) for text in (made["commit"], "digest amd")]
        assert "Revert" in json.dumps(shown) and "thoughts" not in json.dumps(shown)


def test_a_week_of_two_thousand_commits_keeps_its_links_and_its_chart(context):
    rng = random.Random(0)
    store(
        context,
        *(
            record(
                ('Revert "' if number % 40 == 0 else "")
                + f"[Part{rng.randrange(30)}] {'A long title. ' * 8}(#{number})",
                f"gpu/amd/{rng.randrange(50)}/a.c",
                body="A long reason. " * 40,
                when=NOW - rng.randrange(7 * DAY),
                author=f"Author Number{rng.randrange(300)} <>",
            )
            for number in range(2000)
        ),
    )
    message = reply_to(context, "digest amd")
    assert size(message["blocks"]) <= MAX_MESSAGE_SIZE and len(as_text(message).splitlines()) < 50
    assert "2,000 commits" in as_text(message) and "data_visualization" in json.dumps(message)


def test_a_revert_that_is_undone_says_relanded(context):
    store(context, first := record("Add X (#1)", "gpu/amd/a.c", when=NOW - 3))
    store(
        context,
        revert := record("Revert X (#2)", "gpu/amd/a.c", body=f"This reverts commit {first['commit']}.", when=NOW - 2),
    )
    store(
        context,
        record('Reapply "Add X" (#3)', "gpu/amd/a.c", body=f"This reverts commit {revert['commit']}.", when=NOW),
    )
    message = posts.post(Wording(context.config), announcements(context, [revert["commit"]], AMD), 1, 0)
    assert "reverts #1 · relanded in #3" in as_text(message) and "strike" not in json.dumps(message)
