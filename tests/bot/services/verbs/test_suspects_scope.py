"""Which words of a report say where to look. A wrong reading leaves the culprit out."""

from datetime import UTC, datetime

import pytest

from bot.core.query.query import terms_of
from bot.core.query.timespans import Window
from bot.services.context import Context
from bot.services.intake import sync
from tests.support.bot import make_config
from tests.support.history import DAY, NOW, asked
from tests.support.repository import Repository


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagged")
    git = Repository(folder / "repo")
    for version in ("v1.0.0", "v1.1.0"):
        git.commit(f"Add {version}", "a.c")
        git.git("tag", version)
    with Context.open(make_config(folder, repo={"git": str(git.folder)})) as context:
        sync.sync(context, repo := context.config.repos[0], sync.open_source(context.config, repo), since=0)

        def parsed(text, now=None):
            with asked(context, text, now=now) as (_, query):
                return query

        yield parsed


@pytest.mark.parametrize(
    "text",
    [
        "v1.0.0 v1.1.0 ink",
        "v1.0.0 -> v1.1.0 ink",
        "good=v1.0.0 bad=v1.1.0 ink",
        "last good v1.0.0 first bad v1.1.0 ink",
        "first bad: v1.1.0, last good: v1.0.0, ink",
        "ink broke from v1.0.0 to v1.1.0",
        "ink works in v1.0.0 but hangs in v1.1.0",
        "ink does not work in v1.1.0 but was fine with v1.0.0",
        "v1.0.0 works, v1.1.0 smudges ink",
        "v1.0.0 is good, v1.1.0 is bad for ink",
        "in v1.1.0 ink is a regression from v1.0.0",
        "```ink\nink``` v1.0.0..v1.1.0",
        "v1.0.0..v1.1.0 ink works in v1.1.0",
    ],
)
def test_two_ends_are_a_range_however_they_are_put(read, text):
    query = read(f"suspects {text}")
    assert terms_of(query.filter, "range") == ["v1.0.0..v1.1.0"] and "ink" in query.free_text


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("ink worked in v1.0.0", "v1.0.0.."),
        ("ink good v1.0.0", "v1.0.0.."),
        ("ink broke after v1.0.0", "v1.0.0.."),
        ("bad v1.1.0 ink", "..v1.1.0"),
        ("ink stopped working in v1.1.0", "in v1.1.0"),
        ("ink smudges after upgrading to v1.1.0", "in v1.1.0"),
        ("v1.1.0 smudges", "in v1.1.0"),
        # Not known, which the answer then says.
        ("ink good 1a2b3c4d bad 5e6f7a8b", "1a2b3c4d..5e6f7a8b"),
        ("ink v1.0.0..v9.0.0", "v1.0.0..v9.0.0"),
        ("since v1.0.0 until 2020-01-01 ink", "until 2020-01-01 v1.0.0.."),
    ],
)
def test_one_end_or_an_unknown_one(read, text, same):
    query, plain = read(f"suspects {text}"), read(same)
    assert (query.filter, query.window) == (plain.filter, plain.window)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-24T10:11:12.1234567Z FAILED test_ink",
        "2026-03-24 10:11:12,345 ERROR ink",
        "[2026-03-24 10:11:12] ERROR ink",
        "Mar 24 10:11:12 host ink: died",
        "Tue Mar 24 10:11:12 UTC 2026",
        "error: no such path: lib/ink",
        "bad results good luck",
        "ink fails on python 1.0 and 1.1",
    ],
)
def test_a_log_or_a_sentence_narrows_nothing(read, text):
    query = read(f"suspects {text}\nmore")
    assert (query.filter, query.window, query.free_text) == ((), Window(), f"{text}\nmore")


def test_a_time_to_the_second_can_be_a_bound(read):
    moment = datetime.fromtimestamp(NOW - DAY, UTC).isoformat()
    assert read(f"suspects since {moment} ink", NOW).window == Window(NOW - DAY)


@pytest.mark.parametrize(
    ("text", "days"),
    [("fails today", 7), ("worked yesterday", 7), ("began this morning", 7), ("broke 3 weeks ago", 22)],
)
def test_the_day_on_which_a_fault_was_seen_is_not_the_only_one_searched(read, text, days):
    window = read(f"suspects ink {text}", NOW).window
    assert window.end is None and window.start <= NOW - days * DAY


def test_a_period_is_taken_as_given(read):
    assert read("suspects ink broke in the last 2 days", NOW).window == Window(NOW - 2 * DAY)


@pytest.mark.parametrize("text", ["hey, what broke ink", "any idea what broke ink", "find suspects ink"])
def test_courtesies_may_come_first(read, text):
    assert (read(text).verb, read(text).free_text) == ("suspects", "ink")
