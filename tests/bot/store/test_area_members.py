"""What the index says that new rules match is what reading every commit would give."""

import random

import pytest
from pyroaring import BitMap

from bot.core.areas.rules import AreaRule, Areas
from bot.core.commits.paths import folded
from bot.core.index.postings import area_members
from bot.services.context import Context
from bot.services.intake import renames
from bot.store.derived import segments, upkeep, writer
from bot.store.derived.area_members import NewRules
from bot.store.facts import batches, commits
from tests.support.bot import make_config
from tests.support.history import NOW, ask, store
from tests.support.records import record

# Each is a file in some commits and a folder in others.
NAMES = ["gpu", "GPU", "test", "lib", "libx", "a.md", "b.c", "É", "l" * 300 + ".md"]
PREFIXES = ["", "gpu", "gpu/test", "lib", "lib/a.md", "é", "l" * 300 + ".md"]
GLOBS = ["*.md", "lib*", "test/", "/gpu/", "gpu/**", "gpu/*", "lib/**/*", "**/test/*.c", "?", "[gl]*", "*", "/a.md"]
TAGS = ["gpu", "a/b", "c++"]


def random_record(rng):
    paths = {"/".join(rng.choices(NAMES, k=rng.randint(1, 4))) for _ in range(rng.randint(0, 3))}
    return record(rng.choice(["", "", "[GPU] ", "[A/B] ", "fix(c++): ", "On gpu: "]) + "Work", *sorted(paths))


def random_rule(rng):
    def some(choices):
        return tuple(rng.sample(choices, rng.choice([0, 1, 1, 2])))

    def globs():
        return tuple(rng.choice(["", "", "", "!"]) + glob for glob in some(GLOBS))

    return AreaRule("quill", "Area", prefixes=some(PREFIXES), globs=globs(), exclude=globs(), tags=some(TAGS))


def matches(rule, commit):
    """With no short cut."""

    def takes(path):
        is_under = any(f"/{path}/".startswith(f"/{prefix}/" if prefix else "/") for prefix in rule.prefixes)
        return (is_under or rule.glob_spec.match_file(path)) and not rule.excludes(path)

    return any(map(takes, map(folded, commit.paths))) or rule.tag_of(commit)


def applied(context, areas):
    with context.reading() as history:
        (segment,) = segments.listed(history.connection, history.versions.words.id)
        return NewRules(history.connection, areas).members(segment)


@pytest.fixture(autouse=True)
def _small_segments(monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 3)


def test_random_rules(context):
    rng = random.Random(0)
    store(context, *(random_record(rng) for _ in range(80)))
    with context.database.read() as connection:
        stored = commits.whole(connection, range(1, 81))
    for _ in range(150):
        areas = Areas(random_rule(rng) for _ in range(rng.choice([1, 1, 3])))
        expected = {rule.key: BitMap([each.id for each in stored if matches(rule, each)]) for rule in areas.rules}
        as_sealed = area_members(areas, stored)
        assert {key: BitMap(as_sealed.get(key)) for key in expected} == expected, areas.rules
        assert applied(context, areas) == expected, areas.rules


def test_only_commits_that_touch_an_excluded_part_are_read(context, monkeypatch):
    paths = [["gpu/a.c"], ["cpu/libx/a.c"], ["gpu/a.c", "docs/a.md"], ["gpu/a.md"], ["gpu/a.md", "gpu/a.c"], ["a.c"]]
    store(context, *(record("Work on the gpu", *some) for some in paths))
    read, by_id = [], batches.by_id
    monkeypatch.setattr(batches, "by_id", lambda connection, ids: read.extend(ids) or by_id(connection, ids))
    rule = AreaRule("quill", "GPU", prefixes=("gpu",), globs=("lib*",), exclude=("*.md",), tags=("gpu",))
    assert (list(applied(context, Areas([rule]))[rule.key]), read) == ([1, 2, 3, 5], [4, 5])


def test_areas_keep_their_history_through_a_rename_and_back(tmp_path, database_url):
    for count, name in enumerate(["quill", "feather", "quill"]):
        with Context.open(
            make_config(tmp_path, repo={"name": name, "inbox": "inbox"}, database=database_url)
        ) as context:
            renames.claim_all(context)
            assert ask(context, "CPU").total == 4 * count
            store(context, *(record(f"Work {count} {n}", "cpu/a.c", when=NOW) for n in range(4)), repo=name)


def test_what_was_matched_before_a_rename_is_not_stored_after_it(tmp_path, database_url, monkeypatch):
    old, new = (make_config(tmp_path, repo={"name": name, "inbox": "inbox"}, database=database_url) for name in "ab")
    with Context.open(old) as context:
        renames.claim_all(context)
        store(context, *(record(f"Work {n}", "cpu/a.c", when=NOW) for n in range(4)), repo="a")
    with Context.open(new, catches_up=False) as context:
        members = NewRules.members
        with monkeypatch.context() as patch:
            patch.setattr(NewRules, "members", lambda *both: (members(*both), renames.claim_all(context))[0])
            upkeep.areas_step(context.database, context.cache)
        assert ask(context, "CPU").total == 4
