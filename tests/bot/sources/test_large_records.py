"""Input of any size is read in bounded memory, with the same result as small input."""

import io
import json
import random
import tracemalloc

import pytest

from bot.core.commits import json_stream, records, size
from bot.core.commits.records import RecordReader, oldest_first, parse_records
from bot.core.errors import InputError
from bot.services.intake import inboxes, ingest
from bot.sources.spool import Spool
from tests.support.observing import status
from tests.support.posting import owed
from tests.support.records import record


def encoded(document, **options):
    return json.dumps(document, **options).encode()


def made_up(rng, count):
    shas = [f"{number:040x}" for number in range(1, count + 1)]
    return [
        record(
            "Größer 林 🎉", *(f"cpu/{name}" for name in range(rng.randint(0, 9))), sha=sha, when=rng.randint(1, 5),
            parents=rng.sample(shas[:place], min(place, rng.randint(0, 2))),
        )
        for place, sha in enumerate(shas)
    ]  # fmt: skip


@pytest.mark.parametrize("seed", range(20))
def test_a_small_window_and_a_spool_change_nothing(monkeypatch, seed):
    rng = random.Random(seed)
    made = made_up(rng, 20)
    rng.shuffle(made)
    documents = [{"log": made[:6], "next": "x"}, [made[6], {"log": made[7:12]}], *made[11:]]
    text = ")]}'\n".join(json.dumps(each, indent=rng.choice([None, 1]), ensure_ascii=seed % 2) for each in documents)
    data = text.encode(rng.choice(["utf-8", "utf-8-sig"]))
    expected = oldest_first(parse_records(data))
    window = rng.randint(200, 600)
    monkeypatch.setattr(json_stream, "WINDOW", window)
    monkeypatch.setattr(json_stream.JsonStream.value_within, "__defaults__", (window,))
    spool = Spool()
    spool.extend(RecordReader(io.BytesIO(data)))
    assert (len(spool), list(spool.oldest_first())) == (21, expected)


def test_a_bad_file_leaves_nothing_in_a_spool():
    spool, good = Spool(), record("Good", "cpu/a")
    with pytest.raises(InputError):
        spool.extend(RecordReader(io.BytesIO(encoded([record("Other", "cpu/a"), {}]))))
    spool.extend(RecordReader(io.BytesIO(encoded(good))))
    assert [commit.sha for commit in spool.oldest_first()] == [good["commit"]]


@pytest.mark.parametrize(
    ("field", "filler", "complaint"),
    [
        ("tree_diff", "0,", r"tree_diff\.0"),
        ("tree_diff", "{},", r"tree_diff\.0\.type"),
        ("parents", "[],", "line 1 is over 1 MB"),
        ("notes", "{},", "line 1 is over 1 MB"),
    ],
)
def test_a_malformed_record_is_refused_early_and_cheaply(field, filler, complaint):
    stream = io.BytesIO(encoded(record("A") | {field: "@@"}).replace(b'"@@"', f"[{filler * 5_000_000}0]".encode()))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=complaint):
            list(RecordReader(stream))
        assert tracemalloc.get_traced_memory()[1] < 60 << 20
    finally:
        tracemalloc.stop()
    assert stream.tell() < 3 << 20


def test_the_limits_on_a_record_are_named(monkeypatch):
    assert len(parse_records(encoded(record("x" * 4_000_000)))[0].message) == 4_000_000
    with pytest.raises(InputError, match="over 4 MB"):
        parse_records(encoded(record("x" * 5_000_000)))
    monkeypatch.setattr(records, "MAX_PATHS", 2)
    with pytest.raises(InputError, match="over 2 paths"):
        parse_records(encoded(record("A", "a", "b", "c")))


def queued(context):
    return owed(context).get("#cpu", [])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An inbox whose records are stored one at a time."""
    monkeypatch.setattr(size, "_EACH_COMMIT", size.HEAVIEST_BATCH)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.json").write_bytes(encoded([record(title, "cpu/a") for title in "ABC"]))
    return tmp_path / "in"


@pytest.fixture
def second_batch_fails(monkeypatch):
    real, calls = ingest.store_records, iter(range(99))

    def store_records(*arguments):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(ingest, "store_records", store_records)


@pytest.mark.usefixtures("second_batch_fails")
def test_a_file_that_is_cut_short_by_a_kill_is_announced_whole(context, folder):
    with pytest.raises(KeyboardInterrupt):
        inboxes.read_inbox(context, "quill", "in")
    assert queued(context) == []
    inboxes.read_inbox(context, "quill", "in")
    assert queued(context) == [1, 2, 3]


@pytest.mark.usefixtures("second_batch_fails")
def test_an_ingest_of_several_batches_is_all_or_nothing(context, folder):
    shipment = ingest.Shipment("quill", parse_records((folder / "a.json").read_bytes()))
    with pytest.raises(KeyboardInterrupt):
        ingest.ingest(context, [shipment])
    assert status(context).sources[0].commits == 0
    assert ingest.ingest(context, [shipment, shipment._replace(records=shipment.records[:0])]) == [(3, 0), (0, 0)]


def test_a_small_file_does_not_wait_for_a_large_one(context, folder, monkeypatch):
    monkeypatch.setattr(inboxes, "LARGE_FILE_BYTES", 1000)
    (folder / "b.json").write_bytes(encoded(record("Small", "cpu/a")))
    inboxes.read_inbox(context, "quill", "in", lanes=("small files",))
    assert len(queued(context)) == 1
    inboxes.read_inbox(context, "quill", "in", lanes=("large files",))
    assert len(queued(context)) == 4
