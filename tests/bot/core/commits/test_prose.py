import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.commits.citations import citations
from bot.core.commits.commit import Identity
from bot.core.commits.conventions import review_of, title_tags
from bot.core.commits.prose import paragraphs
from bot.core.commits.robots import is_bot
from bot.core.links.statements import reasons, states_revert
from tests.support.history import commit


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("See [the log](https://example.org/a_(b)) and **do not** *ever* wait.", "See the log and do not ever wait."),
        ('![graph](https://example.org/g.png)\n<img src="g.png">\n\nIt is <b>faster</b>.', "It is faster."),
        ("<details>\n<summary>Log</summary>\nIt fails &amp; hangs.\n</details>", "Log It fails & hangs."),
        ("| a | b |\n|---|---|\n\n- [x] Tests pass", "- Tests pass"),
        ("**Reason**\n> It broke <https://example.org/ci>", "It broke https://example.org/ci"),
        ("~~~\nfold(x)\n~~~", "`fold(x)`"),
        ("  ```c\n  fold(x);\n  ```", "`fold(x);`"),
        ("See [the log][1].\n\n[1]: https://example.org", "See the log."),
        ("Add-on: a second loader\nDepends-on: 12", "Add-on: a second loader"),
    ],
)
def test_markdown_reads_as_prose(body, expected):
    assert paragraphs(body) == [expected]


@pytest.mark.parametrize(
    "body",
    ["Use map<a,b> and vector<p> in __init__.", "a * b * c, *ptr and **kwargs, f(*args, **rest)",
     "table[i](x) is `**[a](/b)**`",
     "Match **/*.c and src/**/x/**."],
)  # fmt: skip
def test_code_is_not_taken_for_markdown(body):
    assert paragraphs(body) == [body]


@pytest.mark.parametrize(
    ("title", "number", "tags"),
    [
        ("Merged PR 12: [GPU] Fold", 12, ["GPU"]),
        ("✨ feat(ui): fold (#12)", 12, ["ui"]),
        (":bug: [GPU]: [AMD] Fold (GH-12)", 12, ["GPU", "AMD"]),
        ("fix: [GPU] fold (#12)", 12, ["fix", "GPU"]),
        ("PR #12: gpu: fold", 12, ["gpu"]),
        ("Merged in topic (pull request #12)", 12, []),
        ("Merge pull request 'Fold (#3)' (#12) from ada/topic into main", 12, []),
        ("Auto merge of #12 - ada:topic, r=ravi", 12, []),
    ],
)
def test_numbers_and_tags_behind_any_wording(title, number, tags):
    assert (review_of(commit(title)).number, title_tags(title)) == (number, tags)


@pytest.mark.parametrize(
    ("name", "email", "expected"),
    [
        ("Femke Bot", "femke.bot@example.org", False),
        ("Yann Le Bot", "ylebot@example.org", False),
        ("Gitte Bot", "gb@example.org", False),
        ("Yann BOT", "yb@example.org", False),
        ("Bot, Femke", "fb@example.org", False),
        ("Ann Talbot", "talbot@example.org", False),
        ("Release Bot", "releases@example.org", True),
        ("Copilot", "1+Copilot@users.noreply.example.org", True),
        ("Quill Bot", "bot@example.org", True),
        ("quill bot", "q@example.org", True),
    ],
)
def test_a_surname_is_not_a_bot(name, email, expected):
    assert is_bot(Identity(name, email)) is expected


def test_a_heading_ends_a_paragraph():
    assert paragraphs("### What\nIt folds\n### Why\nIt was slow") == ["It folds", "It was slow"]


@pytest.mark.parametrize(
    "body",
    [
        "This reverts commit 0123abc and 4567def.",
        "This reverts commits 0123abc, 4567def.",
        "Reverted commit `0123abcd`.",
        '…stants (#12)"',
        "Revert #12.\r\nReason for reverting:",
        "\n" * 19_000,
    ],
    ids=lambda body: body[:30],
)
def test_stock_words_are_no_reason(body):
    assert reasons(commit('Revert "Fold con…', body=f"{body}\n\nIt hangs.")) == ["It hangs."]


@pytest.mark.parametrize("item", ["#1,", "1234567 ", "a/b#1,", "https://x.org/a/b/pull/1 "])
def test_a_long_list_of_numbers_is_read_in_one_way_only(item):
    """Trying every way would never end."""
    listed = f"This reverts {item * (250 // len(item))}"
    assert states_revert(citations(commit("Work", body=f"{listed} and #12"))[-1])
    assert not states_revert(citations(commit("Work", body=f"{listed} but keeps #12"))[-1])


_pieces = [
    "#12",
    "PR ",
    "CL ",
    "7",
    "a/b",
    "@",
    "0123abc",
    "https://x.org/a/b/pull/",
    " ",
    "\n",
    ". ",
    "(",
    "**",
    "`",
    "[",
    "](",
]


@given(st.lists(st.sampled_from(_pieces) | st.text(max_size=3), max_size=80).map("".join))
def test_a_citation_is_in_its_sentence(body):
    assert all(each.value in each.sentence.lower() for each in citations(commit("Work", body=body)))
    assert all("\0" not in words or "\0" in body for words in paragraphs(body))
