"""What has been read from one repository's diffs."""

import json
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from typing import Any

from sqlalchemy import Connection, Integer, Select, bindparam, func, select

from bot.core.code.pages import Index, Page
from bot.core.code.reader import Progress
from bot.core.code.summary import Summary
from bot.store.database.bitmaps import unpacked
from bot.store.database.statements import among, fetch, fetch_value
from bot.store.schema.derived import code_pages, code_progress, code_segments, code_summaries

_OF = bindparam("of", type_=Integer)
_PROGRESS = select(*list(code_progress.c)[1:]).where(code_progress.c.derivation == _OF)
_SUMMARIES = select(code_summaries.c.commit_id, code_summaries.c.summary).where(
    code_summaries.c.derivation == _OF, among(code_summaries.c.commit_id, "ids")
)
_BASE = select(code_summaries.c.base).where(
    code_summaries.c.derivation == _OF, code_summaries.c.commit_id == bindparam("id")
)


def _pages_statement() -> Select[Any]:
    """One statement for all segments, since they may be joined between two."""
    page, later = code_pages.c, code_pages.alias().c

    def is_of_the_segment(columns: Any) -> Any:
        is_ours = (columns.derivation == _OF) & (columns.kind == bindparam("kind"))
        return is_ours & (columns.segment == code_segments.c.last)

    end = select(func.min(later.last_name)).where(is_of_the_segment(later), later.last_name >= bindparam("high"))
    last_page = func.coalesce(end.correlate(code_segments).scalar_subquery(), "~")
    return (
        select(page.names, page.numbers)
        .where(code_segments.c.derivation == _OF, code_segments.c.last >= bindparam("since"), is_of_the_segment(page))
        .where(page.last_name >= bindparam("low"), page.last_name <= last_page)
    )


_PAGES = _pages_statement()


class StoredCode:
    """One derivation's rows."""

    def __init__(self, connection: Connection, derivation: int) -> None:
        self._connection, self._derivation = connection, derivation

    def progress(self) -> Progress:
        for *bitmaps, skipped in list(fetch(self._connection, _PROGRESS, of=self._derivation)):
            on_lines, main_line, summed, breaking, incomplete = map(unpacked, bitmaps)
            return Progress(on_lines, main_line, summed, breaking, incomplete, Counter(json.loads(skipped)))
        return Progress()

    def summaries(self, ids: Iterable[int]) -> dict[int, Summary]:
        rows = fetch(self._connection, _SUMMARIES, of=self._derivation, ids=ids)
        return {number: Summary.unpack(packed) for number, packed in rows}

    def base_of(self, number: int) -> int:
        return fetch_value(self._connection, _BASE, of=self._derivation, id=number) or 0

    def pages(self, index: Index, low: str, high: str, since: int = 0) -> Generator[Page]:
        """Those with the names between two, in lower case, for at least the commits from `since` on."""
        values = {"of": self._derivation, "kind": index, "low": low, "high": high, "since": since}
        with closing(fetch(self._connection, _PAGES, **values)) as rows:
            yield from map(Page._make, rows)
