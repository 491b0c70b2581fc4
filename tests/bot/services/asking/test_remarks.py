"""What an answer says of how its question was taken."""

import pytest

from bot.core.commits.commit import Identity
from bot.core.language.near_misses import nearest
from bot.core.query.typed_question import TypedQuestion
from bot.render.blocks import as_text, dumps
from bot.services.context import Context
from bot.services.intake import sync
from tests.support.bot import make_config
from tests.support.history import DAY, NOW, ask, reply_to, store, titles
from tests.support.records import record
from tests.support.repository import Repository

COMMON, RARE, BOTH, PLAIN = "Tile loops", "Swizzle loads", "Tile and swizzle stores", "Tidy"


@pytest.fixture
def context(context):
    store(
        context,
        record(BOTH, "cpu/a.c", when=NOW - 9 * DAY),
        record(RARE, "cpu/a.c", "cpu/b.c", "cpu/c.c", when=NOW - 8 * DAY),
        *(record(COMMON, "cpu/a.c", when=NOW - n * DAY) for n in (7, 6, 5)),
        record(PLAIN, "cpu/a.c", when=NOW - DAY),
        record("Prefetch", "gpu/amd/a.c", when=NOW - DAY),
    )
    return context


def offers(message):
    buttons = [
        each for each in message["blocks"][-1].get("elements", ()) if each.get("action_id", "").startswith("ask")
    ]
    return [TypedQuestion.load(each["value"]).text for each in buttons]


def test_a_left_over_word_is_named_with_the_total_without_it(context):
    message = reply_to(context, "cpu swizzle")
    assert as_text(message).startswith("I looked for “swizzle” in messages and paths. Without it: 6 commits.")
    assert offers(message) == ["CPU"]
    assert "I looked for" not in as_text(reply_to(context, 'cpu "swizzle"'))


def test_each_of_several_words_can_be_left_out(context):
    message = reply_to(context, "cpu swizzle tile")
    assert "Without “swizzle”: 4 commits. Without “tile”: 2 commits. Without them: 6 commits." in as_text(message)
    assert offers(message) == ['CPU "tile"', 'CPU "swizzle"', "CPU"]


@pytest.mark.parametrize(("text", "total"), [("who cpu swizzle", "1 person"), ("digest cpu tile", "4 commits")])
def test_other_verbs_say_so_too(context, text, total):
    assert f"Without it: {total}." in as_text(reply_to(context, text))


def test_the_offer_holds_no_address(context):
    message = reply_to(context, "my swizzle commits", identity=Identity("Ada Quill", "ada@example.org"))
    assert offers(message) == ["by me"] and "example.org" not in dumps(message["blocks"][-1])


def test_a_word_that_was_set_aside_is_named(context):
    assert "I left out “excavate”" in as_text(reply_to(context, "can you excavate the cpu commits"))


def test_where_no_commit_has_every_word_the_closest_are_shown_as_such(context):
    answer = ask(context, "cpu tile swizzle prefetch")
    assert (answer.total, answer.entries) == (0, [])
    assert [entry.commit.title for entry, _ in answer.closest] == [BOTH, RARE, COMMON, COMMON, COMMON]
    text = as_text(reply_to(context, "cpu tile swizzle prefetch"))
    assert "These are the closest" in text and "has “tile”, “swizzle”" in text


def test_a_dead_end_points_to_help(context):
    assert "help" in offers(reply_to(context, "zzz"))


def test_a_count_takes_from_one_end_and_keeps_the_total(context):
    assert [titles(context, text) for text in ("last 2 cpu", "oldest 2 cpu", "the largest cpu commit")] == [
        [PLAIN, COMMON],
        [BOTH, RARE],
        [RARE],
    ]
    message = reply_to(context, "last 2 cpu")
    assert "the newest 2 of 6 commits" in as_text(message) and offers(message) == []


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("lsat", "last"),
        ("yesterdya", "yesterday"),
        ("relnd", "reland"),
        ("land", None),
        ("last7", None),
        ("lost", None),
        ("resubscribe", None),
    ],
)
def test_a_correction_never_changes_the_meaning(word, meant):
    assert nearest(word, ["last", "reland", "yesterday", "subscribe", "unsubscribe"]) == meant


def test_an_answer_says_so_until_the_first_read_has_ended(tmp_path):
    Repository(tmp_path / "git").commit(PLAIN, "cpu/a.c", when=NOW - DAY)
    config, warning = make_config(tmp_path, repo={"git": "git"}), "I have not read all of quill yet"
    with Context.open(config) as context:
        meanwhile = [as_text(reply_to(context, "cpu"))]
        source = sync.open_source(config, config.repos[0])
        sync.sync(
            context,
            config.repos[0],
            source,
            since=0,
            on_stored=lambda _: meanwhile.append(as_text(reply_to(context, "cpu"))),
        )
        assert [warning in said for said in meanwhile[:2]] == [True, True]
        assert warning not in as_text(reply_to(context, "cpu"))
