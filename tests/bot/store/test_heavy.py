"""Commits that leave their message and files in the store are the same commits, and take little memory."""

import json
import tracemalloc

import pytest

from bot.core.commits.long_lists import chosen
from bot.core.commits.records import RecordReader
from bot.core.commits.words import phrase
from bot.services.intake.ingest import Shipment, ingest
from bot.store.facts import commits, heavy
from tests.support.records import record

PATHS = [f"cpu/{'Ж' * 40}/{number:04}.c" for number in range(3000)]
BODY = "padding " * 50_000 + "the last words"


@pytest.fixture
def stored(context, tmp_path):
    made = [record("Wide", *PATHS), record("Long", "cpu/a.c", body=BODY), record("Empty")]
    for place, change in enumerate(made[0]["tree_diff"]):
        change |= {"old_id": f"{place + 1:x}".ljust(40, "1"), "new_id": "2" * 40}
    for each in made:
        (file := tmp_path / "record").write_text(json.dumps(each))
        with file.open("rb") as stream:
            ingest(context, [Shipment("quill", [commit for _, commit in RecordReader(stream)])])
    return context.database


def test_they_read_as_the_whole_ones_do_even_after_their_connection(stored, monkeypatch):
    monkeypatch.setattr(heavy, "_READ_AT_ONCE", 100_001)
    with stored.read() as connection:
        whole, loaded = commits.whole(connection, [1, 2, 3]), commits.by_id(connection, [1, 2, 3])
        assert commits.having(connection, phrase("the last words"), [1, 2, 3]) == [2]
    for ours, theirs in zip(loaded, whole, strict=True):
        assert (ours.title, ours.message, ours.changes) == (theirs.title, theirs.message, theirs.changes)
        assert (tuple(ours.paths), len(ours.paths), ours.paths[1:3]) == (
            theirs.paths,
            len(theirs.paths),
            theirs.paths[1:3],
        )
    assert len(loaded[0].changes) == len(PATHS)
    some = chosen(loaded[0].paths, lambda path: path.endswith("7.c"))
    assert (len(some), some[-1], list(some)) == (300, PATHS[-3], PATHS[7::10])


def test_many_of_them_take_less_memory_than_one_whole(stored):
    with stored.read() as connection:
        commits.by_id(connection, [1])
        tracemalloc.start()
        try:
            loaded = [commits.by_id(connection, [1, 2]) for _ in range(20)]
            kept = [chosen(wide.paths, lambda path: not path.endswith("7.c")) for wide, _ in loaded]
            held = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
    assert [len(each) for each in kept] == [2700] * 20
    assert held < len(BODY) + sum(map(len, PATHS))
