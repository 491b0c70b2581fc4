import random
from itertools import pairwise

import pytest

from bot.core.errors import QuestionError
from bot.core.query.typed_question import TypedQuestion
from bot.render.blocks import as_text
from bot.services.context import Context
from bot.services.history import suspect_ranking as ranking
from bot.services.intake import sync
from bot.services.verbs import table
from handlers.preview.fake_slack.reading import buttons_in
from tests.support.bot import make_config
from tests.support.history import DAY, NOW, ask, asked, reply_to, store
from tests.support.records import record
from tests.support.repository import Repository


def filler(count, start=NOW - 3 * DAY):
    return [record(f"Tune part {n}", f"cpu/part{n}.cpp", when=start + n) for n in range(count)]


def ranked(context, text, **options):
    return [each.entry.commit.title for each in ask(context, f"suspects {text}", **options).suspects]


def data(context, text, **options):
    with asked(context, text, **options) as (question, query):
        return table.data(question, query, 1000)


@pytest.fixture
def context(tmp_path):
    with Context.open(make_config(tmp_path)) as opened:
        yield opened


@pytest.fixture
def week(context):
    store(
        context,
        *(record(f"Speed up attention {n}", "gpu/Softmax.cpp", when=NOW - 90 * DAY + n) for n in range(3)),
        record("Reorder a loop", "gpu/Softmax.cpp", when=NOW - 4 * DAY),
        record("Tidy", "gpu/amd/CoalesceLoads.cpp", when=NOW - 4 * DAY + 1),
        record("Tile convolutions twice", "gpu/Plan.cpp", when=NOW - 4 * DAY + 2, author="Ravi Rao <r@example.org>"),
        *filler(60),
    )
    return context


LOG = "".join(f"\x1b[32mok\x1b[0m {n} case_{n} took {n}.5 ms at 2026-01-02\n" for n in range(700))


@pytest.mark.parametrize(
    ("symptom", "culprit", "reason"),
    [
        ("tiling a convolution gives wrong results", "Tile convolutions twice", "Its title has “"),
        ("test_coalesced_load hangs", "Tidy", "CoalesceLoads.cpp"),
        ("attention is off", "Reorder a loop", "Earlier commits with such words changed Softmax.cpp"),
        (f"```{LOG}#3 0x7f3a in f() /b/gpu/Plan.cpp:88:3\n{LOG[:3000]}```", "Tile convolutions twice", "symptom names"),
    ],
    ids=["words in any form", "a file's name", "earlier commits", "a log"],
)
def test_each_kind_of_evidence_finds_a_culprit(week, symptom, culprit, reason):
    found = data(week, f"suspects {symptom}")
    assert found["total"] == len(found["commits"]) == 63
    assert reason in {each["title"]: each["why"] for each in found["commits"][:5]}[culprit]
    assert data(week, found["understood"]) == found


def test_the_message_is_a_short_list_that_says_whom_to_ask(week):
    said = as_text(reply_to(week, "suspects tiling convolutions on zebras", limit=None))
    assert "Ask Ravi Rao." in said.partition("\n2. ")[0] and "\n5. " in said and "\n6. " not in said
    assert "None of these commits has “zebras”" in said and "Nothing stands out" not in said


@pytest.mark.parametrize("symptom", ["", "zebras gallop", "tune", "```" + "lorem ipsum " * 300 + "```", "🙂 ?!"])
def test_it_says_when_nothing_stands_out(week, symptom):
    assert "Nothing stands out" in as_text(reply_to(week, f"suspects {symptom}"))


def test_a_logs_buttons_give_the_same_order(week):
    question = f"suspects ```{LOG}FAILED: testCoalescedLoads\n```"
    carried = TypedQuestion.load(buttons_in(reply_to(week, question))[0]["value"])
    assert ranked(week, carried.text.removeprefix("suspects")) == ranked(week, question.removeprefix("suspects"))


def test_a_long_range_is_ranked_whole(week, monkeypatch):
    monkeypatch.setattr(ranking, "_BEST_READ", 5)
    monkeypatch.setattr(ranking, "_LATEST_READ", 5)
    found = ranked(week, "tiled convolutions")
    assert (found[0], len(found), len(set(found))) == ("Tile convolutions twice", 63, 63)


@pytest.mark.parametrize("seed", range(3))
def test_the_ranking_at_a_moment_is_that_of_a_history_that_ends_there(tmp_path, seed):
    rng, words = random.Random(seed), [f"{a}{b}" for a in ("ink", "nib", "page", "blot") for b in "abcde"]

    def change(when):
        paths = {f"{rng.choice(words)}/{rng.choice(words)}.c" for _ in range(rng.randint(1, 4))}
        return record(" ".join(rng.sample(words, 3)), *paths, body=" ".join(rng.choices(words, k=5)), when=when)

    past = [change(NOW - 20 * DAY + n * DAY // 6) for n in range(120)]
    future = [change(NOW + 60 + n) for n in range(60)]
    for n, old in enumerate(past[-10:]):
        said = f"This reverts commit {old['commit']}." if n % 2 else f"Fixes a regression from {old['commit']}."
        future.append(record(f"Fix {words[0]} {words[1]}", "inka/inkb.c", body=said, when=NOW + 500 + n))
    questions = [f"suspects {words[0]} {words[1]}", f"suspects {past[60]['commit']}..{past[-1]['commit']} {words[7]}"]
    answers = []
    for name, records in (("then", past), ("now", past + future)):
        (tmp_path / name).mkdir()
        with Context.open(make_config(tmp_path / name)) as context:
            for earlier, later in pairwise(records):
                later["parents"] = [earlier["commit"]]
            store(context, *records)
            scores = [[each.suspicion.score for each in ask(context, text).suspects] for text in questions]
            answers.append((scores, [data(context, text) for text in questions]))
    assert answers[0] == answers[1] and len(answers[0][0][1]) == 59


def test_a_range_names_its_reverts_and_its_bumps(tmp_path):
    git = Repository(tmp_path / "repo")
    (git.folder / ".gitmodules").write_text('[submodule "z"]\npath = zlib\nurl = https://github.com/example/zlib\n')
    git.git("add", ".gitmodules")

    def move(digit):
        git.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},zlib")

    move("1")
    good = git.commit("Start")
    git.commit("Cache the blotter", "a.c")
    git.commit("Cache the blotter, too", "b.c")
    git.git("revert", "--no-edit", "HEAD")
    move("2")
    bad = git.commit("Bump zlib")
    git.git("tag", "v1.0.0", good)
    git.git("tag", "v1.1.0")
    with Context.open(make_config(tmp_path, repo={"git": str(git.folder)})) as context:
        sync.sync(context, repo := context.config.repos[0], sync.open_source(context.config, repo), since=0)
        found = data(context, f"suspects bad {bad} good {good} blotter cache", now=None)
        assert {each["title"] for each in found["commits"] if "in and out again" in each["why"]} == {
            'Revert "Cache the blotter, too"',
            "Cache the blotter, too",
        }
        compared = f"https://github.com/example/zlib/compare/{'1' * 16}...{'2' * 16}"
        assert found["bumps"] == [{"sha": bad, "upstream": {"zlib": compared}}]
        assert "reverted by" in as_text(reply_to(context, f"suspects {good}..{bad} blotter", now=None))
        assert data(context, "what broke the blotter in v1.1.0?", now=None)["total"] == 4
        with pytest.raises(QuestionError, match="comes after"):
            ask(context, f"suspects good {bad} bad {good} blotter", now=None)


def test_an_area_of_that_name_wins_but_a_log_still_finds_suspects(tmp_path):
    areas = [{"name": "Suspects", "prefixes": ["cpu"]}]
    with Context.open(make_config(tmp_path, repo={"areas": areas})) as context:
        store(context, record("Other", "a.c", when=NOW - DAY), *filler(2))
        totals = [data(context, text)["total"] for text in ("suspects last 7d", "suspects ```x```", "what broke x")]
    assert totals == [2, 3, 3]


def test_the_bumps_named_are_of_dependencies_and_first_those_that_the_symptom_names(context):
    titles = [f"Bump {name} from 1.2 to 1.3" for name in ("zlib", "ink", "nib", "wax")] + ["Bump version to 2.0.0"]
    store(context, *(made := [record(title, "deps.txt", when=NOW - DAY + n) for n, title in enumerate(titles)]))
    named = [each["sha"] for each in data(context, "suspects zlib hangs")["bumps"]]
    assert named == [made[place]["commit"] for place in (0, 3, 2)]


def test_an_ai_tool_is_nobody_to_ask_or_to_thank(context):
    body = "Co-authored-by: Ravi Rao <r@example.org>"
    store(context, record("Add ink", "a.c", body=body, when=NOW - DAY, author="Copilot <copilot@example.org>"))
    assert "Ask Ravi Rao." in as_text(reply_to(context, "suspects ink"))
    assert ask(context, "notes last 2d").contributors == []


def test_a_title_tells_where_a_submodule_is_if_it_names_the_commit_moved_to(tmp_path):
    git = Repository(tmp_path / "repo")
    for digit, title in (("1", "Start"), ("2", "Integrate ink/zlib@2222222"), ("3", "Integrate ink/zlib@4444444")):
        git.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},zlib")
        git.commit(title)
    with Context.open(make_config(tmp_path, repo={"git": str(git.folder)})) as context:
        sync.sync(context, repo := context.config.repos[0], sync.open_source(context.config, repo), since=0)
        bumps = data(context, "suspects since 2000-01-01 crash", now=None)["bumps"]
        on_cards = [ask(context, each["sha"], now=None).upstreams for each in bumps]
    compared = f"https://github.com/ink/zlib/compare/{'1' * 16}...{'2' * 16}"
    assert [each["upstream"] for each in bumps if each["upstream"]] == [{"zlib": compared}]
    assert list(map(dict, on_cards)) == [each["upstream"] for each in bumps]
