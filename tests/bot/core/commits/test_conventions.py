import random
from collections import Counter
from dataclasses import astuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.commits import conventions, kinds, prose, robots
from bot.core.commits.commit import Identity
from bot.core.commits.hosts import Host
from bot.core.commits.people import People
from bot.core.links import statements
from tests.support.history import commit


@pytest.mark.parametrize(
    ("title", "body", "expected"),
    [
        ("Fix (#12)", "", "#12"),
        ('Revert "Fix (#12)" (#13)', "", "#13"),
        ('Revert "Fix (#12)"', "", None),
        ("Work around LLVM #194924", "", None),
        ("Merge pull request #7 from a/b", "", "#7"),
        ("Merge branch 'x'", "See merge request team/quill!8", "!8"),
        ("Fix", "Change-Id: I1\r\nReviewed-on: https://review.example.org/c/q/+/99\r\n", "#99"),
        ("Revert", "> Reviewed-on: https://review.example.org/c/q/+/99", None),
    ],
)
def test_its_own_review(title, body, expected):
    review = conventions.review_of(commit(title, body=body))
    assert (review and str(review)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("One\r\ntwo.\r\n\r\nci-extra: all\r\n\r\n---------\r\n\r\nSigned-off-by: A <a@b>", ["One two."]),
        ("ci-extra: all\n\nNote: this stays.\nReviewed-by: A\n  continued", ["Note: this stays."]),
        (
            'CC=clang works\nnow.\n\nFixes: 0123abcdef ("x")\nLink: https://x.org/1\nTest: ran it',
            ["CC=clang works now."],
        ),
        ("## Summary\n<!-- Say\nwhy -->\n- a\n  b\n- c\nFixes #3", ["- a b\n- c"]),
        ("Before:\n```c\nx = 1;\n\ny = 2;\n```\nAfter.", ["Before:", "`x = 1; y = 2;`", "After."]),
        (
            "Bug: the cache was never cleared, so it grew.\n\nBug: 123, b/45",
            ["Bug: the cache was never cleared, so it grew."],
        ),
    ],
)
def test_prose_without_trailers(body, expected):
    assert prose.paragraphs(body) == expected


def test_nfc_is_also_a_radio_and_roller_a_name():
    titles = ["[nfc] Tidy", "Tidy. NFC (#1)", "NFC: tidy", "nfc: pn533: fix a leak", "Add NFC reader support"]
    assert list(map(kinds.is_nfc, titles)) == [True, True, True, False, False]
    assert [robots.is_bot(Identity(name, "")) for name in ("recipe-roller", "Ann Roller")] == [True, False]


def people_of(*identities):
    numbered = dict(enumerate(identities, 1))
    return People().plus(dict.fromkeys(numbered, 1), numbered)


@pytest.mark.parametrize("seed", range(20))
def test_people_are_the_same_whether_commits_come_singly_or_at_once(seed):
    rng = random.Random(seed)
    names = ["Ada Quill", "ada quill", "Ada", "Ravi Rao", "ravi", "Lin Mo", "ci[bot]", ""]
    addresses = ["a@example.org", "b@example.org", "r@example.net", "lin@example.net", "noreply@example.org", ""]
    identities = dict(enumerate(rng.sample([Identity(n, a) for n in names for a in addresses], 9), 1))
    written, singly = rng.choices(list(identities), k=30), People()
    for number in written:
        singly = singly.plus({number: 1}, identities)

    def described(people):
        return [sorted(map(astuple, people.find(typed))) for typed in names + addresses + ["quill", "lin"]]

    assert described(singly) == described(People().plus(Counter(written), identities))


def test_co_authors_are_people_other_than_the_author():
    people = people_of(Identity("Ada Quill", "ada@example.org"), Identity("Ada Quill", "aq@example.net"))
    named = [
        "aquill <aq@example.net>",
        "Ravi Rao <r@example.org>",
        "Ravi Rao <ravi@example.net>",
        "Claude Marchand <claude@example.org>",
        "Claude <noreply@anthropic.com>",
        "Claude",
        "Copilot <1+Copilot@users.noreply.github.com>",
        "dependabot[bot] <x@example.org>",
    ]
    body = "\n".join(f"Co-Authored-By: {who}" for who in named)
    assert people.co_authors(commit("Work", body=body)) == ["Ravi Rao", "Claude Marchand"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Integrate LLVM at llvm/llvm-project@0123abc (#1)", True),
        ("Bump left-pad from 1.2.0 to 1.3.0", True),
        ("chore(deps): update everything", True),
        ("[third_party] Roll zlib from 0123abc to 4567def", True),
        ("Bump timeout from 5 to 10", False),
        ("Bump delay to 1.5s", False),
        ("scheduler: update task dependencies", False),
        ("Integrate the new scheduler", False),
        ("Bump the default tile size to 128", False),
        ("Roll back the transaction on failure", False),
    ],
)
def test_bumps(title, expected):
    assert kinds.is_bump(title) is expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ('Revert "Add X (#1)" (#2)', "revert"),
        ("[CPU] Revert the tiling change", "revert"),
        ("backend: revert add cache", "revert"),
        ('fix(ui): revert "feat(ui): dark mode" (#13)', "revert"),
        ('revert: revert "Add X"', "revert"),
        ("revert: plug a leak", None),
        ("Automated rollback of commit 0123abc.", "revert"),
        ('Reapply "Add X"', "reland"),
        ('Revert "Revert "Add X""', "reland"),
        ('Revert^2 "Add X"', "reland"),
        ('Revert "Reland "Add X""', "revert"),
        ('Revert "Revert "Revert "Add X"""', "revert"),
        ("Roll back the transaction on failure", None),
        ("Reapply the stride after a resize", None),
        ("Integrate LLVM with one local revert", None),
        ("Reverter: handle empty input", None),
    ],
)
def test_reverts_and_relands(title, expected):
    undo = statements.undoing(title)
    assert (("reland" if undo.is_reland else "revert") if undo and undo.is_plain else None) == expected


_pieces = st.sampled_from(
    ['Revert "', "Reland ", "[a]", "a: ", '"', "(#1)", "\n", "```", "<!--", "This reverts commit "]
)


@given(st.lists(_pieces | st.text(max_size=5), max_size=60).map("".join))
def test_any_message_can_be_read(message):
    made = commit(message)
    assert all(tag in made.title for tag in conventions.title_tags(made.title))
    assert all(paragraph.strip() for paragraph in prose.paragraphs(made.body))
    assert len(statements.bare_title(made)) <= 3 * len(made.title)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("Ada Quill", "a@x.org"), ("ada quill", "b@y.org"), True),
        (("aq", "A@x.org"), ("Ada Quill", "a@x.org"), True),
        (("Zoë Müller", "a@x.org"), ("Zoe Muller", "b@y.org"), True),
        (("aq", "12+aq@users.noreply.github.com"), ("Ada", "aq@users.noreply.github.com"), True),
        (("Ben", "a@x.org"), ("Ben", "b@y.org"), False),
        (("Ada Quill", "noreply@x.org"), ("Ravi Rao", "noreply@x.org"), False),
        (("Ada Quill", "dev@lists.x.org"), ("Ravi Rao", "dev@lists.x.org"), False),
        (("Ada Quill", ""), ("Ravi Rao", ""), False),
        (("Your Name", "a@x.org"), ("Your Name", "b@y.org"), False),
    ],
)
def test_one_person_behind_several_names(one, other, same):
    person_of = people_of(Identity(*one), Identity(*other)).by_author_id
    assert (person_of[1] is person_of[2]) is same


@pytest.mark.parametrize(
    ("location", "commit_url", "review_url"),
    [
        ("git@github.com:a/b.git", "https://github.com/a/b/commit/s", "https://github.com/a/b/pull/1"),
        (
            "ssh://git@gitlab.example:22/a/b",
            "https://gitlab.example/a/b/-/commit/s",
            "https://gitlab.example/a/b/-/merge_requests/1",
        ),
        ("https://codeberg.org/a/b/", "https://codeberg.org/a/b/commit/s", "https://codeberg.org/a/b/pulls/1"),
        ("https://q.googlesource.com/a/b", "https://q.googlesource.com/b/+/s", None),
        ("/srv/git/b", None, None),
    ],
)
def test_links_suit_the_host(location, commit_url, review_url):
    assert (Host.of(location).commit("s"), Host.of(location).review(1)) == (commit_url, review_url)
