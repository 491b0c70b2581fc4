"""Stores the steps of a read of diffs, and gives each what the earlier ones found."""

import json
import zlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate, takewhile
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select

from bot.core.code.pages import Index, Page, Postings, pages_of, unpacked
from bot.core.code.reader import Reader
from bot.store.database.bitmaps import packed
from bot.store.database.connections import Database
from bot.store.database.statements import fetch, fetch_value, insert_rows, upsert
from bot.store.derived import derivations
from bot.store.derived.code import StoredCode
from bot.store.derived.derivations import CODE, Derivation
from bot.store.schema.derived import code_pages, code_progress, code_segments, code_summaries, code_sums

# In postings. It bounds the memory of a step, and what a kill loses.
LARGEST_SEGMENT = 600_000
_BUCKETS = 4096
_PAGES_KEPT = 3000
# Each push adds a segment, and a question looks in each.
_JOINED_FROM = 32

_SUMS = select(code_sums.c.sums).where(
    code_sums.c.derivation == bindparam("of"), code_sums.c.bucket == bindparam("bucket")
)
_PAGE = code_pages.c
_KEYS = (
    select(_PAGE.kind, _PAGE.last_name)
    .where(
        _PAGE.derivation == bindparam("of"),
        _PAGE.segment == bindparam("segment"),
        (_PAGE.kind == "code") | (_PAGE.kind == "base"),
    )
    .order_by(_PAGE.last_name)
)
_BY_KEY = select(_PAGE.names, _PAGE.numbers).where(*(key == bindparam(key.name) for key in code_pages.primary_key))
_SEGMENTS = (
    select(code_segments.c.last, code_segments.c.size)
    .where(code_segments.c.derivation == bindparam("of"))
    .order_by(code_segments.c.last.desc())
)


class Step:
    """Reads on from where a derivation stands. It is the `Past` of one reader."""

    def __init__(self, connection: Connection, derivation: Derivation) -> None:
        self._connection, self._derivation, self._stored = connection, derivation, StoredCode(connection, derivation.id)
        self._buckets: dict[int, bytes] = {}
        self._segments = dict(fetch(connection, _SEGMENTS, of=derivation.id))
        self._keys: dict[int, dict[Index, list[str]]] = {}
        self._pages: dict[tuple[object, ...], dict[bytes, bytes]] = {}
        self.base_of, self.progress = self._stored.base_of, self._stored.progress

    def _bucket(self, number: int) -> bytes:
        """A line for each name, with its sum. It is searched as it is, which takes a fifth of a dict's memory."""
        if number not in self._buckets:
            self._buckets[number] = fetch_value(self._connection, _SUMS, of=self._derivation.id, bucket=number) or b"\n"
        return self._buckets[number]

    def sum_of(self, name: bytes) -> int:
        bucket = self._bucket(zlib.crc32(name) % _BUCKETS)
        start = bucket.find(b"\n%s " % name)
        return 0 if start < 0 else int(bucket[start + len(name) + 2 : bucket.index(b"\n", start + 1)])

    def postings(self, name: bytes, since: int) -> Iterable[Postings]:
        """Another line than the default branch's asks for most of its names, so pages are found and kept here."""
        low = name.decode().lower()
        for segment in takewhile(since.__le__, self._segments):
            for index, keys in self._keys_of(segment).items():
                for key in keys[bisect_left(keys, low) : bisect_left(keys, low + "!") + 1]:
                    if found := self._page(segment, index, key).get(name):
                        yield unpacked(found)

    def _keys_of(self, segment: int) -> dict[Index, list[str]]:
        if segment not in self._keys:
            self._keys[segment] = defaultdict(list)
            for index, key in fetch(self._connection, _KEYS, of=self._derivation.id, segment=segment):
                self._keys[segment][index].append(key)
        return self._keys[segment]

    def _page(self, *key: object) -> dict[bytes, bytes]:
        if key not in self._pages:
            if len(self._pages) >= _PAGES_KEPT:
                self._pages.clear()
            values = dict(zip(code_pages.primary_key.columns.keys(), (self._derivation.id, *key), strict=True))
            rows = list(fetch(self._connection, _BY_KEY, **values))
            self._pages[key] = Page(*rows[0]).whole() if rows else {}
        return self._pages[key]

    def _changed_buckets(self, sums: Mapping[bytes, int]) -> Iterable[tuple[int, bytes]]:
        changes: dict[int, list[tuple[bytes, int]]] = defaultdict(list)
        for name, change in sums.items():
            if change:
                changes[zlib.crc32(name) % _BUCKETS].append((name, change))
        for number, some in changes.items():
            words = self._bucket(number).split()
            lines = dict(zip(words[::2], words[1::2], strict=True))
            for name, change in some:
                lines[name] = b"%d" % (int(lines.get(name, 0)) + change)
            yield number, b"\n".join([b"", *(b" ".join(each) for each in lines.items() if each[1] != b"0"), b""])

    def store(self, database: Database, reader: Reader) -> Derivation | None:
        """None if another process has got there first, or has changed the pages under this step."""
        of, last = self._derivation.id, max(reader.summaries)
        pages = _page_rows(of, last, reader.postings)
        summaries = [(of, n, reader.bases.get(n), each.pack()) for n, each in reader.summaries.items()]
        sums = [{"derivation": of, "bucket": n, "sums": text} for n, text in self._changed_buckets(reader.sums)]
        progress: dict[str, object] = {"derivation": of, "skipped": json.dumps(reader.progress.skipped)}
        progress |= {name: packed(ids) for name, ids in vars(reader.progress).items() if name != "skipped"}
        with database.write() as connection:
            were_joined = dict(fetch(connection, _SEGMENTS, of=of)) != self._segments
            if were_joined or not derivations.advance(connection, self._derivation._replace(problem=None), last):
                return None
            insert_rows(connection, code_segments, [(of, last, reader.size)])
            insert_rows(connection, code_pages, pages)
            insert_rows(connection, code_summaries, summaries)
            upsert(connection, code_sums, sums)
            upsert(connection, code_progress, [progress])
        return self._derivation._replace(done_to=last, problem=None)


def _page_rows(
    derivation: int, last: int, postings: Mapping[Index, Mapping[bytes, bytearray]]
) -> list[tuple[Any, ...]]:
    return [(derivation, last, index, key, *page) for index in postings for key, page in pages_of(postings[index])]


def to_join(connection: Connection) -> tuple[int, dict[int, int]] | None:
    """A derivation, and the size of each of its latest segments, if there are many that would fit in one."""
    for derivation in (each.id for each in derivations.live(connection) if each.part == CODE):
        latest = list(fetch(connection, _SEGMENTS, of=derivation))
        fitting = sum(total <= LARGEST_SEGMENT for total in accumulate(size for _, size in latest))
        if fitting >= _JOINED_FROM:
            return derivation, dict(latest[:fitting])
    return None


def join_segments(database: Database) -> bool:
    with database.read() as connection:
        if not (found := to_join(connection)):
            return False
        derivation, sizes = found
        postings: dict[Index, dict[bytes, bytearray]] = defaultdict(lambda: defaultdict(bytearray))
        are_theirs = code_pages.c.derivation == derivation, code_pages.c.segment.in_(sizes)
        for row in connection.execute(select(code_pages).where(*are_theirs).order_by(code_pages.c.segment)):
            for name, some in Page(row.names, row.numbers).whole().items():
                postings[row.kind][name] += some
    pages = _page_rows(derivation, max(sizes), postings)
    with database.write() as connection:
        if dict(fetch(connection, _SEGMENTS, of=derivation)).items() >= sizes.items():
            connection.execute(delete(code_pages).where(*are_theirs))
            connection.execute(
                delete(code_segments).filter_by(derivation=derivation).where(code_segments.c.last.in_(sizes))
            )
            insert_rows(connection, code_segments, [(derivation, max(sizes), sum(sizes.values()))])
            insert_rows(connection, code_pages, pages)
    return True
