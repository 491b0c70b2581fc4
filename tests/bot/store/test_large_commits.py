"""Large commits are loaded for answers in little memory."""

import json
import tracemalloc

import pytest

from bot.core.commits.packed import packed
from bot.core.commits.records import RecordReader
from bot.core.commits.words import phrase
from bot.services.intake.ingest import Shipment, ingest
from bot.store.facts import commits
from tests.support.records import record

PATHS = [f"cpu/{'Ж' * 40}/{number:04}.c" for number in range(9000)]
BODY = "padding " * 250_000 + "the middle words " + "padding " * 250_000 + "the last words"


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


def test_they_keep_their_files_and_both_ends_of_their_message(stored):
    with stored.read() as connection:
        whole, loaded = commits.whole(connection, [1, 2, 3]), commits.by_id(connection, [1, 2, 3])
        assert commits.having(connection, phrase("the middle words"), [1, 2, 3], lambda: None) == [2]
    for ours, theirs in zip(loaded, whole, strict=True):
        assert (ours.title, list(ours.each_change()), tuple(ours.paths)) == (
            theirs.title,
            list(theirs.each_change()),
            theirs.paths,
        )
        assert (ours.message[:20_000], ours.message[-20_000:]) == (theirs.message[:20_000], theirs.message[-20_000:])
    assert len(list(loaded[0].each_change())) == len(PATHS)
    some = packed(path for path in loaded[0].paths if path.endswith("7.c"))
    assert (len(some), some[-1], some[499:501], list(some)) == (
        900,
        PATHS[-3],
        (PATHS[4997], PATHS[5007]),
        PATHS[7::10],
    )


def test_many_of_them_take_less_memory_than_one_whole(stored):
    with stored.read() as connection:
        commits.by_id(connection, [1])
        tracemalloc.start()
        try:
            loaded = [commits.by_id(connection, [1, 2]) for _ in range(10)]
            kept = [packed(path for path in wide.paths if not path.endswith("7.c")) for wide, _ in loaded]
            held = tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()
    assert [len(each) for each in kept] == [8100] * 10
    assert held < len(BODY) + sum(map(len, PATHS))
