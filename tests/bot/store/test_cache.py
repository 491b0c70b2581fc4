"""What a process remembers is told apart by function and arguments, and stays within its size."""

import gc
import weakref

from pyroaring import BitMap

from bot.services.context import Context
from bot.services.history.scope import Scope
from bot.store.derived import cache
from bot.store.derived.cache import Cache, Caches, cached, cached_while
from bot.store.facts import repo_files
from tests.support.bot import AREAS, make_config
from tests.support.history import reply_to, store
from tests.support.records import record


class Reader:
    def __init__(self, caches, name):
        self.caches, self.cache_key, self.basis, self.calls = caches, name, 0, 0

    @cached
    def one(self, argument):
        self.calls += 1
        return "one", self.cache_key, argument

    @cached
    def other(self, argument):
        return "other", self.cache_key, argument

    @cached_while(lambda self: self.basis)
    def lasting(self):
        self.calls += 1
        return BitMap(range(0, 100_000, 2))


def test_functions_owners_and_arguments_share_no_result():
    caches = Caches(Cache(), Cache())
    first, second = Reader(caches, "a"), Reader(caches, "b")
    found = [first.one(1), first.one(2), first.other(1), second.one(1), Reader(caches, "a").one(1), first.one(1)]
    assert found == [("one", "a", 1), ("one", "a", 2), ("other", "a", 1), ("one", "b", 1), *[("one", "a", 1)] * 2]
    assert first.calls == 2


def test_a_lasting_result_is_replaced_when_its_basis_changes():
    reader, sizes = Reader(Caches(Cache(), Cache()), "a"), set()
    for reader.basis in (0, 0, 1, 1, 2):
        reader.caches.current = Cache()
        reader.lasting()
        sizes.add(reader.caches.lasting.size)
    assert (reader.calls, len(sizes)) == (3, 1)


def test_what_was_used_longest_ago_makes_room(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 30_000)
    remembered, large = Cache(), BitMap(range(0, 60_000, 2))  # 8 kB
    for key in range(10):
        remembered.put(key, None, (large, BitMap()))
        remembered.get(0, None, None)
    assert [key for key in range(10) if remembered.get(key, None, None)] == [0, 8, 9]


def test_an_old_codeowners_is_freed_without_a_collection(tmp_path):
    areas = [{"name": "Team", "owners": ["@org/team"], "exclude": ["*.md"], "branches": ["main"]}]
    with Context.open(make_config(tmp_path, repo={"areas": areas})) as context:
        store(context, record("Work", "cpu/a.c"))
        versions = []
        gc.disable()
        try:
            for number in range(3):
                with context.database.write() as connection:
                    repo_files.save(connection, "quill", {repo_files.CODEOWNERS: f"cpu/* @org/team\n# {number}"})
                with context.reading() as history:
                    scope = Scope(context, history)
                    scope.in_area(*scope.rules(), scope.commits)
                    versions.append(weakref.ref(scope.areas("quill").codeowners))
            assert [bool(version()) for version in versions] == [False, False, True]
        finally:
            gc.enable()


def test_a_guests_typo_leaves_members_their_corrections(tmp_path):
    repos = [{"name": "quill", "areas": AREAS}, {"name": "open", "public": True}]
    with Context.open(make_config(tmp_path, repos=repos)) as context:
        store(context, record("Work", "cpu/a.c", author="Marguerite Stone <m@example.org>"))
        store(context, record("Other", "a.c"), repo="open")
        asked = [str(reply_to(context, "by margeurite", now=None, **who)) for who in ({"repos": {"open"}}, {})]
        assert ["marguerite" in reply.lower() for reply in asked] == [False, True]
