"""On random histories, the index and the subscriptions both agree with reading every commit."""

import fnmatch
import random
import re

import pytest

from bot.core.index.subscriptions import Subscription
from bot.core.query.typed_question import TypedQuestion
from bot.services.asking.question import Asker, open_question
from bot.services.context import Context
from bot.services.intake import sync
from bot.store.delivery import subscriptions
from bot.store.derived import writer
from bot.store.facts import ancestry, commits
from tests.support.bot import AREAS, make_config
from tests.support.history import DAY, NOW, ask, store
from tests.support.posting import owed
from tests.support.records import record
from tests.support.repository import Repository

FOLDERS = ["gpu", "amd", "cpu", "test", "Lib", "a_b", "a%b"]
FILES = ["Main.c", "util.h", "ReadMe.md", "readme.MD", "axb"]
WORDS = ["fix", "tile", "Crash", "dma", "loop"]
AUTHORS = ["Ada Quill <ada@example.org>", "Ada Quill <aq@example.net>", "Ravi Rao <r@example.org>", "x[bot] <x@y.org>"]


def random_record(rng):
    paths = {
        "/".join([*rng.choices(FOLDERS, k=rng.randint(0, 3)), rng.choice(FILES)]) for _ in range(rng.randint(0, 4))
    }
    title = rng.choice(["", "", "[ROCDL] "]) + " ".join(rng.choices(WORDS, k=3))
    when = NOW - rng.randrange(40 * DAY)
    return record(title, *sorted(paths), when=when, author=rng.choice(AUTHORS)) | {"when": when}


def paths_of(made):
    return [f"/{change['new_path'].lower()}/" for change in made["tree_diff"]]


def in_area(made, prefix, tag=None):
    return any(path.startswith(f"/{prefix}/") for path in paths_of(made)) or bool(tag and tag in made["message"])


def random_term(rng, kind):
    """What to type, and what it means."""
    word, other = rng.choices(WORDS, k=2)
    path = "/".join(rng.choices(FOLDERS + FILES, k=rng.randint(1, 2))).lower()
    glob = rng.choice(["*.c", "*.md", "a?b", "*i*", "*me*", "*read*", "*a*", "[gc]pu*", "read*"])
    name = rng.choice(["Ada", "Ravi"])
    return {
        "area": rng.choice(
            [
                ("amd", lambda made: in_area(made, "gpu/amd", "[ROCDL]")),
                ("area:cpu", lambda made: in_area(made, "cpu")),
            ]
        ),
        "word": (word.upper(), lambda made: word in made["message"].split()),
        "phrase": (f'"{word} {other}"', lambda made: bool(re.search(rf"\b{word} {other}\b", made["message"]))),
        "anywhere": (f"{path}/", lambda made: any(f"/{path}/" in each for each in paths_of(made))),
        "rooted": (f"/{path}", lambda made: any(each.startswith(f"/{path}/") for each in paths_of(made))),
        "glob": (glob, lambda made: any(fnmatch.filter(each.split("/")[1:-1], glob) for each in paths_of(made))),
        "author": (f"by {name}", lambda made: made["author"]["name"].startswith(name)),
        "bots": ("bots", lambda made: "[bot]" in made["author"]["name"]),
    }[kind]


def random_question(rng):
    kinds = rng.sample(["area", "word", "phrase", "anywhere", "rooted", "glob", "author", "bots"], rng.randint(1, 3))
    terms = [(*random_term(rng, kind), rng.random() < 0.3) for kind in kinds]
    text = " ".join("not " * negated + typed for typed, _, negated in terms)
    return text, lambda made: all(holds(made) != negated for _, holds, negated in terms)


@pytest.fixture(autouse=True)
def _small_segments(monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 17)


@pytest.mark.parametrize("seed", range(3))
def test_answers_as_the_history_grows(context, seed):
    rng = random.Random(seed)
    questions, history = [random_question(rng) for _ in range(40)], []
    for _ in range(8):
        history += (new := [random_record(rng) for _ in range(rng.choice([1, 5, 30]))])
        store(context, *new)
        with Context.open(context.config) as restarted:
            for text, holds in rng.sample(questions, 20):
                days = rng.choice([3, 20, 50])
                expected = [made for made in history if holds(made) and made["when"] >= NOW - days * DAY]
                answer = ask(rng.choice([context, restarted]), f"{text} {days}d")
                newest_first = [made["commit"] for made in sorted(expected, key=lambda made: -made["when"])]
                assert (answer.total, [e.commit.sha for e in answer.entries]) == (len(expected), newest_first), text


@pytest.mark.parametrize("seed", range(3))
def test_a_subscription_fires_for_exactly_what_its_query_lists(context, seed):
    rng = random.Random(seed)
    texts = [random_question(rng)[0] for _ in range(60)]
    with context.reading() as history, context.database.write() as connection:
        for number, text in enumerate(texts):
            question = open_question(context, history, Asker(context.config.zone), TypedQuestion(text), verbs=())
            subscriptions.add(connection, Subscription(f"C{number}", question.parse(question.words).filter, "live"))
    for _ in range(20):
        store(context, *(random_record(rng) for _ in range(rng.choice([1, 1, 8]))), announce=True)
    fired = owed(context)
    assert len(fired) > 20
    for number, text in enumerate(texts):
        assert set(fired.get(f"C{number}", ())) == {entry.commit.id for entry in ask(context, text).entries}, text


def test_changed_rules_apply_to_all_history_and_announce_nothing(context, tmp_path, database_url):
    rng = random.Random(0)
    history = [random_record(rng) for _ in range(60)]
    for start in range(0, 60, 10):
        store(context, *history[start : start + 10])
    moved = make_config(tmp_path, repo={"areas": [AREAS[1] | {"prefixes": ["lib"]}]}, database=database_url)
    with Context.open(moved) as changed:
        for opened, prefix in ((changed, "lib"), (context, "cpu")):
            found = {entry.commit.sha for entry in ask(opened, "cpu").entries}
            assert found == {made["commit"] for made in history if in_area(made, prefix)}
        assert not owed(changed)


@pytest.mark.parametrize("seed", range(2))
def test_ancestry_agrees_with_git(tmp_path, database_url, seed):
    git = Repository(tmp_path / "git")
    git.grow_at_random(random.Random(seed), 150, skew=5)
    config = make_config(tmp_path, repo={"git": "git"}, database=database_url)
    with Context.open(config) as context, context.database.read() as connection:
        sync.sync(context, config.repos[0], sync.open_source(config, config.repos[0]), since=0)
        ids = commits.ids_of(connection, "quill", git.git("rev-list", "main").split())
        assert len(ids) > 50
        for sha in list(ids)[::3]:
            expected = {ids[ancestor] for ancestor in git.git("rev-list", sha).split()}
            assert set(ancestry.ancestors(connection, "quill", [ids[sha]])) == expected


def test_ancestry_of_records_that_arrive_children_first(context):
    shas = [f"{number:040x}"[::-1] for number in range(1, 6)]
    for number in (4, 2, 3, 0, 1):
        store(context, record(f"C{number}", "a", when=NOW - 9 + number, sha=shas[number], parents=shas[:number][-1:]))
    assert [entry.commit.title for entry in ask(context, f"{shas[1][:9]}..{shas[4][:9]}").entries] == ["C4", "C3", "C2"]
