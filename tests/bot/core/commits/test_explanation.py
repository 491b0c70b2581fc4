import random

import pytest

from bot.core.commits.explanation import explanation
from tests.support.history import commit

TITLE = "shop: Raise the card fee (#5)"
WHY = "Cards now cost us more."
NOISE = [
    "Raise the card fee",
    "This commit raises the card fee.",
    "prtest:full",
    "[skip ci] [skip docs]",
    "/kind bug",
    "r? @ravi",
    "Part of https://example.org/a/b/issues/12",
    "Closes gh-3. Closes gh-4.",
    "Signed-off-by: Ada <ada@example.org>",
    "<!-- Say why.\n\n* Be brief -->",
    "- [x] I have read the guide\n  for contributors\n- [ ] Docs",
    "## What does this change?",
    "Motivation\n==========",
    "**Why**",
    "N/A",
    "Thank you for your contribution!",
    "By submitting this pull request, I accept the licence.",
]
LATER_COMMITS = ["* fmt", "* Address review", "* Rename a local\n\nRavi found it unclear.", "* Try a\nnewer runner"]


def explained(body, title=TITLE):
    return explanation(commit(title), body)


@pytest.mark.parametrize(
    "body",
    [
        f"* Raise the card fee\n{WHY}\n\n* fmt",
        f"* Charge a higher fee\n\n{WHY}\n\n* Fix tests\n\nThey were stale.",
        f"* Add a test of fees\n\nIt fails for now.\n\n* Raise the card fee\n\n{WHY}",
        f"* Raise the card fee\n* Round it\n\n{WHY}",
        f"{WHY}\n\n* Start\n\n* Go on",
        f"## Type of change\nA new feature\n## Why\n{WHY}\n## How was it tested?\nOn my laptop.",
        f"{WHY}\n\nTest Plan:\nRan it.",
    ],
)
def test_the_explanation_is_found(body):
    assert explained(body) == [WHY]


@pytest.mark.parametrize(
    "body",
    [
        "* Round the totals",
        "* Start\n\n* Round the totals\n\n* fmt",
        "- Round the totals\n- address review comments",
        "* Sort the imports\n\nThe linter asks for it.\n\n* Charge more",
        "Squashed commit of the following:\n\ncommit 0123abc\nAuthor: Ada\n\n    Start",
        "It failed with:",
    ],
)
def test_nothing_is_better_than_something_useless(body):
    assert explained(body) == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("* Debit costs 1%\n* Credit costs 2%", ["* Debit costs 1%\n* Credit costs 2%"]),
        ("* Debit costs\nmore\n* Credit too", ["* Debit costs more\n* Credit too"]),
        ("* Raise the card fee\n\n* Debit costs 1%\n* Credit too\n\n* fmt", ["* Debit costs 1%\n* Credit too"]),
        ("- Round up\n- Drop cheques\n- Fix typos", ["- Round up\n- Drop cheques\n- Fix typos"]),
        ("Two rates:\n\n* Debit costs 1%", ["Two rates:", "* Debit costs 1%"]),
        ("Do not raise the card fee twice.", ["Do not raise the card fee twice."]),
        ("カードの費用が上がった。", ["カードの費用が上がった。"]),
        ("```\n# fee\n* 2\n```", ["`# fee * 2`"]),
        ("https://example.org/a/b/pull/4#comment-7", ["https://example.org/a/b/pull/4#comment-7"]),
    ],
)
def test_what_only_looks_like_noise_is_kept(body, expected):
    assert explained(body) == expected


def test_a_bot_that_repeats_its_title_explains_nothing():
    body = (
        "Bumps [ink](https://example.org/ink) from 1.0 to 1.1.\n- [Release notes](https://example.org/r)\n\n"
        "---\nupdated-dependencies:\n- dependency-name: ink\n  dependency-type: direct\n..."
    )
    assert explained(body, "Bump ink from 1.0 to 1.1 (#6)") == []


def test_the_end_of_a_long_title_is_no_explanation():
    assert explained(f"…rd fee (#5)\n\n{WHY}", "Raise the ca…") == [WHY]


def test_a_requests_title_is_news_after_a_stock_title():
    assert explained("Raise fee", "Merge pull request #5 from ada/raise-fee") == ["Raise fee"]


@pytest.mark.parametrize("seed", range(10))
def test_no_mix_of_noise_hides_an_explanation_or_passes_for_one(seed):
    chance = random.Random(seed)
    for _ in range(100):
        why = [WHY] * chance.randint(0, 1)
        parts = chance.sample(NOISE, chance.randint(0, 5)) + why
        chance.shuffle(parts)
        if chance.random() < 0.5:
            parts = ["* Raise the card fee", *parts]
            parts = chance.sample(LATER_COMMITS, chance.randint(0, 1)) + parts
            parts += chance.sample(LATER_COMMITS, chance.randint(0, 3))
        body = "\n\n".join(parts).replace("\n", chance.choice(["\n", "\r\n"]))
        assert explained(body) == why, body
