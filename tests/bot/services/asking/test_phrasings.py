"""Questions as people type them, against a made-up history. What each means is in the manual's syntax."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.core.commits.commit import Identity
from bot.core.errors import QuestionError
from bot.core.language.chat.chat_words import COULD_BE_CHAT
from bot.core.language.keywords import KEYWORDS
from bot.core.query.query import same_filter
from bot.services.context import Context
from bot.services.intake import sync
from tests.support.bot import URL, make_config
from tests.support.history import DAY, NOW, asked, store
from tests.support.records import record
from tests.support.repository import Repository

ASKER = {"identity": Identity("Ada Quill", "ada@example.org"), "mentioned": {"U1": Identity("Ravi Rao", "r@x.org")}}
RAVI, MAX = "Ravi Rao <ravi@example.org>", "Max Lindqvist <ml@example.org>"
SHA = "abc1234" + "0" * 33


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phrasings")
    git = Repository(folder / "git")
    for days, tag in ((90, "v1.0.0"), (60, "v1.1.0"), (40, "tools/v0.2.0"), (30, "v1.2.0")):
        git.commit("Prepare", "cpu/Tiling.cpp", "docs/a.md", "tools/a.c", when=NOW - days * DAY)
        git.git("tag", tag)
    config = make_config(folder, repo={"git": "git"})
    with Context.open(config) as context:
        sync.sync(context, config.repos[0], sync.open_source(config, config.repos[0]), since=0)
        store(
            context,
            record("Enable DMA by default (#410)", "gpu/amd/Loads.cpp", when=NOW - 9 * DAY, sha=SHA),
            record("Speed up 2d convolution", "cpu/test/buffer_view_test.cc", when=NOW - 8 * DAY, author=RAVI),
            record("Remove dead code, which may break builds", "app/(store)/[...slug]/page.tsx", when=NOW - 7 * DAY),
            record("Require python 1.1 for prefetch", "tests/test_loader.py", "log/fetch.c", when=NOW - 6 * DAY),
            record("Raise the max size of the commit graph", "cpu/a.c", when=NOW - 5 * DAY, author=RAVI),
            record("feat: say that a module is not found", "notes/a.c", when=NOW - 5 * DAY),
            record("chore: tidy", "cpu/a.c", when=NOW - 4 * DAY, author=MAX),
        )
        yield context


def read(history, text):
    with asked(history, text, **ASKER) as (question, query):
        return question.understood(query), query


# As of Wednesday 28 January 2026.
MEANINGS = {
    "ROCDL": "could you please pull up the rocdl commits? ¦ what's going on in amd :eyes: ¦ [ROCDL] ¦ #amd"
    " ¦ rocdl history"
    " ¦ any update on the rocdl backend ¦ help me find rocdl-related changes ¦ what is the status of rocdl"
    " ¦ lookup rocdl ¦ looking for rocdl stuff, any ideas? ¦ <#C1|amd> ¦ post the rocdl commits here"
    " ¦ I wasn't here, what changed in rocdl ¦ were there no rocdl commits? ¦ no, rocdl ¦ rocdl cc <@U1>",
    'ROCDL "prefetch"': "rocdl commits about prefetch ¦ did rocdl get any prefetch work"
    " ¦ rocdl work on the topic of prefetch",
    "ROCDL not docs/": "rocdl, omit anything in docs/",
    "who not CPU": "who, not cpu",
    '"fetch" on 2026-01-27': "changes to fetch yesterday ¦ fetch changes from yesterday",
    '"log" since 2026-01-23': "log since friday",
    '"dead" "code"': "dead code",
    '"module" "not" "found"': "module not found",
    '"module" not "prefetch"': "module not prefetch",
    '"notes"': "notes changes",
    '"@quill/loader"': "@quill/loader",
    'repo:quill "log"': "what changed in quill log",
    "type:feat no type:chore": "features, no chores",
    "reverted": "which commits ended up reverted",
    "relands": "what did we re-land",
    "catch me up": "catch up ¦ catch us up ¦ what did we miss",
    '"commit" "graph"': "commit graph",
    '"DMA" "default"': "DMA by default",
    '"2d" "convolution"': "2d convolution",
    '"may" "break"': "may break",
    '"python" "1.1"': "python 1.1",
    '"prefetch" last 2d': "prefetch 2d ¦ prefetch last2d ¦ prefetch in the past couple of days",
    "ROCDL 2025-05-01 to 2025-05-31": "rocdl may ¦ may rocdl commits ¦ rocdl commits from last may ¦ rocdl 05/2025",
    "2025-01-01 to 2025-12-31": "2025 ¦ what landed during the year 2025 ¦ jan to dec 2025",
    "2025-05-01 to 2025-06-30": "may and june 2025 ¦ may-june ¦ after april and before july",
    'by "ravi"': "ravi ¦ ravi's commits ¦ ravis commits ¦ commits from ravi ¦ what has ravi been up to ¦ --author=ravi",
    'by "Ravi Rao" CPU': "what did Ravi Rao change in cpu",
    '"max"': "max",
    '"ravi"': "commits mentioning ravi",
    'by "ravi" reverts': "what has ravi reverted ¦ commits ravi reverted",
    'reverts by "ravi"': "what was reverted by ravi",
    'by "ravi" reverted': "commits by ravi that were reverted ¦ ravi's reverted commits",
    'by "max"': "max's commits ¦ what did max do",
    'by "ravi" or by "ada"': "from ravi and ada ¦ by ravi, ada",
    'by "ravi" or by "noor"': "by ravi, noor",
    "by me": "mine ¦ my PRs ¦ what did I land ¦ commits I wrote",
    "by <@U1>": "from <@U1|ravi> ¦ <@U1>'s commits",
    "ROCDL no nfc no bumps": "rocdl without nfc and bumps ¦ rocdl, but I don't want nfc or dependency updates"
    " ¦ rocdl skip nfc, bumps ¦ rocdl excluding nfc bumps",
    "no bots ROCDL": "no bots, rocdl ¦ human commits in rocdl ¦ non-bot rocdl changes ¦ bots excluded, rocdl",
    "not ROCDL not CPU": "everything except rocdl and cpu ¦ neither rocdl nor cpu ¦ outside rocdl, cpu",
    "ROCDL or CPU": "rocdl and cpu ¦ rocdl/cpu ¦ show both rocdl and cpu ¦ • rocdl\n• cpu",
    "touching both ROCDL CPU": "commits that touch both rocdl and cpu",
    "docs/ or tools/": "docs/ and tools/ ¦ the docs folder, tools/",
    "docs/ *.md": "docs/ markdown files ¦ under docs .md",
    '"dma" or "prefetch"': "dma, prefetch ¦ dma and prefetch",
    '"dma" "prefetch"': "dma prefetch ¦ commits mentioning dma and prefetch",
    "ROCDL last 5": "last 5 rocdl commits ¦ which are the top five in rocdl ¦ 5 most recent rocdl changes ¦ rocdl -n 5",
    "CPU last 1": "the latest cpu commit ¦ who last touched cpu ¦ when did cpu last change",
    "path:Tiling.cpp oldest 1": "who created Tiling.cpp ¦ the first commit to Tiling.cpp",
    "CPU largest 3": "the three biggest cpu changes",
    "in v1.1.0": "v1.1.0 ¦ what went into the v1.1.0 release ¦ commits from version v1.1.0",
    "in release 1.1": "1.1 ¦ what's new in 1.1",
    "in release tools/v0.2.0": "tools/v0.2.0 ¦ what's new in tools 0.2",
    "since last release": "unreleased ¦ what hasn't been released yet ¦ what's in the next release"
    " ¦ what is queued up for the upcoming release",
    "1.0..1.2": "1.0 vs 1.2 ¦ difference between releases 1.0 and 1.2 ¦ 1.0->1.2",
    "v1.0.0..v1.2.0": f"v1.0.0...v1.2.0 ¦ {URL}/compare/v1.0.0...v1.2.0",
    "between v1.0.0 and last release": "the last two releases",
    "not ..1.1": "missing from 1.1 ¦ what didn't make it into 1.1",
    "repo:quill": "repo:QU* ¦ what changed in the quill repo",
    "branch:main": "what landed on main",
    "#410": "410 ¦ did 410 get reverted or not ¦ pull request 410 ¦ what's in #410 ¦ who wrote PR#410"
    " ¦ what is this #410 ¦ which files did #410 touch",
    "#410 repo:quill": "quill#410",
    "#410 in 1.1": "did #410 make it into 1.1 ¦ does 1.1 include #410",
    "abc123": "abc123",
    "path:Tiling.cpp": "Tiling.cpp:212:3: ¦ Tiling.cpp#L4 ¦ Tiling.cpp(7) ¦ Tiling.cpp, line 12",
    "/cpu/Tiling.cpp": rf"/srv/build/cpu/Tiling.cpp:9 ¦ C:\src\cpu\Tiling.cpp ¦ {URL}/blob/main/cpu/Tiling.cpp#L2",
    "/new/cpu/test": "/new/cpu/test",
    "path:tests/test_loader.py": "tests/test_loader.py::TestLoad::test_empty[1]",
    "path:buffer_view_test.*": "BufferViewTest.Reshape",
    'path:"app/(store)"': "app/(store) ¦ (app/(store)).",
    'path:"[...slug]/page.tsx"': "[...slug]/page.tsx",
    "who CPU": "who is the owner of cpu ¦ cpu experts ¦ who can review my cpu change ¦ anyone know cpu?",
    "who CPU top 3": "top 3 cpu contributors",
    "digest CPU": "summarize cpu ¦ give me a summary of the cpu work ¦ cpu digest",
    "subscribe docs/": "follow docs/ ¦ please subscribe this channel to docs/ ¦ let us know when docs/ changes"
    " ¦ post docs/ commits here ¦ send docs/ changes to this channel ¦ we want docs/ from now on",
    "subscribe me ROCDL daily": "subscribe me to rocdl daily ¦ send me a daily digest of rocdl"
    " ¦ ping me about amd every day",
    "subscribe CPU weekly": "subscribe cpu digest ¦ follow cpu once a week",
    "subscribe by me": "subscribe mine ¦ subscribe to my commits",
    "subscribe me CPU": "let me know about new cpu commits ¦ tell me about future changes to cpu",
    "subscribe CPU": "let us know of any new commits in cpu",
    "CPU": "tell me about new cpu commits ¦ let me know about the new cpu commits",
    "CPU last 14d": "cpu up to 2 weeks old ¦ cpu no more than 2 weeks old",
    "CPU last 5": "no more than 5 cpu commits",
    "CPU since 2026-01-23": "let me know about new cpu commits since friday ¦ cpu up to friday and later"
    " ¦ friday and after cpu",
    "..v1.1.0 since 2026-01-23": "since friday and before v1.1.0",
    "unsubscribe CPU": "no more cpu please ¦ hey, no more cpu posts here ¦ enough of the cpu notifications",
    "CPU no bots": "cpu, no more bots please",
    "notes CPU in v1.1.0 as markdown": "cpu release notes for v1.1.0 in markdown format",
    "notes *.md": "notes in markdown files",
    "subscribe #410": "watch #410",
    "docs/": "tell me when docs/ changed ¦ let me know if there were changes in docs/",
    '"watch" "mode"': "watch mode",
    "unsubscribe me": "unsubscribe me ¦ unsubscribe me from this channel",
    "unsubscribe me all": "unsubscribe me from everything here ¦ I want to unsubscribe from everything",
    "unsubscribe": "unsubscribe everything else ¦ unsubscribe all the new ones",
    "unsubscribe me CPU": "stop notifying me about cpu ¦ cancel my cpu subscription ¦ unsubscribe me from cpu here",
    "unsubscribe all": "unsubscribe from everything ¦ please cancel all subscriptions in this channel",
    "subscriptions": "what does this channel follow? ¦ who subscribed to cpu ¦ subscriptions for cpu",
    "subscriptions me": "my subscriptions ¦ what am I subscribed to",
    "areas": "what areas are there",
    "help": "hi ¦ what can you do ¦ how do I subscribe ¦ what is this ¦ ok, thanks",
}

MARKED = {
    "ROCDL": "*ROCDL* ¦ _amd_ ¦ ~rocdl~ ¦ *_rocdl_* ¦ _*rocdl*_? ¦ *<#C1|amd>* ¦ (*rocdl*) ¦ *what changed in rocdl?*",
    "ROCDL last 7d": "*rocdl last 7d* ¦ _rocdl last 7d_ ¦ *rocdl* _last 7d_ ¦ *rocdl _last 7d_* ¦ *rocdl*'s last 7d",
    "#410": "was *#410* reverted? ¦ was _#410_ reverted? ¦ *was #410 reverted?* ¦ *PR 410*",
    "abc1234": "*abc1234*",
    "#410 in v1.2.0": "is *#410* in *v1.2.0*?",
    "#999": "*#999*",
    "who docs/": "*who* docs/ ¦ *who owns docs/*",
    "path:Tiling.cpp last 7d": "*Tiling.cpp last 7d* ¦ _Tiling.cpp_ last 7d",
    "path:test_loader.py": "_test_loader.py_",
    '"dead code"': '*"dead code"*',
    "suspects ```the tokenizer```": "*what broke the tokenizer* ¦ *suspects* the tokenizer",
    # These are no marks.
    "path:*tiling*": "*tiling*",
    "path:*abc*": "*abc*",
    "path:*rocdl*": "`*rocdl*`",
    "path:*tiling* or path:*loads*": "*tiling* or *loads*",
    "*.md or path:cpu/*": "*.md or cpu/*",
    "path:*_test.cc or path:Til*": "*_test.cc or Til*",
    "path:*_test.cc repo:quill": "*_test.cc repo:qu*",
    "**/test/**": "**/test/**",
    "path:pkg/__init__.py": "pkg/__init__.py ¦ _pkg/__init__.py_",
    '"__init__.py"': "__init__.py",
    '"__init__" "snake_case" "_private"': "__init__ snake_case _private",
}


@pytest.mark.parametrize("meant", MARKED)
def test_bold_italic_and_strike_marks_are_no_part_of_a_word(history, meant):
    phrasings = [*MARKED[meant].split(" ¦ "), meant]
    assert {text: read(history, text)[0] for text in phrasings} == dict.fromkeys(phrasings, meant)


@pytest.mark.parametrize("meant", MEANINGS)
def test_phrasings(history, meant):
    phrasings = [*MEANINGS[meant].split(" ¦ "), meant]
    assert {text: read(history, text)[0] for text in phrasings} == dict.fromkeys(phrasings, meant)


@pytest.mark.parametrize(
    ("text", "loose", "set_aside"),
    [
        ('cpu prefetch "dma"', ("prefetch",), ()),
        ("can you excavate the cpu commits", (), ("excavate",)),
        ("I was on holiday, what changed in cpu", (), ("holiday",)),
        ("what changed about the frobnicator in cpu", ("frobnicator",), ()),
        ("cpu frobnicator", ("frobnicator",), ()),
        ("show me rodcl since friday", ("rodcl",), ()),
        ("#410 cpu prefetch yesterday", (), ("cpu", "prefetch", "yesterday")),
        ("cpu commits per week", (), ("per week",)),
        ("commits reviewed by ravi", (), ("reviewed",)),
        ("who committed least to cpu", (), ("least",)),
        ("who has never touched cpu", (), ("never",)),
        ("commits only touching docs/", (), ("only touching",)),
        ("which files did ravi change", (), ("which files",)),
        ("what did our team do in cpu", (), ("our team",)),
        ("cpu commits after the last revert", (), ("after",)),
        ("can you subscribe us to cpu pronto", ("pronto",), ()),
    ],
)
def test_no_word_is_dropped_in_silence(history, text, loose, set_aside):
    _, query = read(history, text)
    assert (query.loose, query.set_aside) == (loose, set_aside)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("subscribe docs/ monthly", "live, daily or weekly"),
        ("follow cpu every monday", "live, daily or weekly"),
        ("subscribe cpu daily weekly", "one of"),
        ("subscribe <@U1> to docs/", "only for the channel"),
        ("subscribe me and <@U1> to docs/", "only for the channel"),
        ("subscribe docs/ for <@U1>", "only for the channel"),
        ("subscribe <#C1|team> to docs/", "only for the channel"),
        ("subscribe docs/ in <#C1|amd>", "only for the channel"),
        ("unsubscribe ravi from the docs folder", "only for the channel"),
        ("subscribe cpu instead of rocdl", "Nothing was changed"),
        ("unsubscribe cpu and subscribe rocdl", "Nothing was changed"),
        ("subscribe last 5 cpu", "from now on"),
        ("no more cpu commits?", "Nothing was changed"),
        ("no more cpu please, just rocdl", "Nothing was changed"),
        ("cpu before friday and later", "runs both ways"),
        ("cpu since friday or earlier", "runs both ways"),
        ("was this reverted?", "which commit “this” is"),
        ("is that in 1.1", "which commit “that” is"),
        ("who wrote this PR", "which commit"),
        ("which release has it", "which commit"),
        ("subscribe me to this", "which commit"),
        ("who knows this file", "which file"),
        ("cpu last sprint", "sprint"),
        ("cpu or not docs/", "two questions"),
        ("last 0 commits", "no commits"),
    ],
)
def test_a_dead_end_is_named_and_points_to_help(history, text, words):
    with pytest.raises(QuestionError, match=words) as raised:
        read(history, text)
    assert raised.value.suggestion == "help"


@pytest.mark.parametrize(
    "text",
    [
        "don't subscribe me to cpu",
        "why did you unsubscribe cpu",
        "should we unfollow cpu?",
        "you can ask to unsubscribe cpu",
    ],
)
def test_talk_of_subscribing_is_no_order(history, text):
    with pytest.raises(QuestionError, match="Nothing was changed"):
        read(history, text)


_PIECES = sorted(
    {
        piece
        for meant, typed in MEANINGS.items()
        for text in (meant, *typed.split(" ¦ "))
        for piece in (text, *text.split())
    }
)


@settings(max_examples=500, derandomize=True)
@given(st.lists(st.sampled_from(_PIECES) | st.sampled_from(sorted({*KEYWORDS, *COULD_BE_CHAT})), max_size=5))
def test_what_was_understood_means_the_same(history, pieces):
    try:
        understood, query = read(history, " ".join(pieces))
    except QuestionError:
        return
    again, other = read(history, understood)
    unworded = {"filter": (), "loose": (), "set_aside": (), "is_all": False}
    assert same_filter(other.filter, query.filter) and replace(other, **unworded) == replace(query, **unworded)
    assert (again, other.loose, other.set_aside) == (understood, (), ())
