"""What is broken for those who go from the start of a range to its end, and not just on the way."""

from collections.abc import Iterator

from pyroaring import BitMap

from bot.core.code.pages import Index
from bot.core.code.summary import Break
from bot.core.commits.breaking import breakage
from bot.store.derived.index import History
from bot.store.facts import commits


class Upgrade:
    """One range of one repository."""

    def __init__(self, history: History, repo: str, span: BitMap) -> None:
        self._history, self._code, self._span = history, history.code(repo), span
        self._breaking = history.code_progress(repo).breaking & span
        self._breaks: dict[int, list[Break]] = {}

    def harmless(self, among: BitMap) -> BitMap:
        """The commits that are breaking by their diffs alone, and of which nothing is felt."""
        self._load(ids := self._breaking & among)
        unfelt = [number for number in ids if not any(self.felt(number))]
        return BitMap(
            [each.id for each in commits.by_id(self._history.connection, unfelt, False) if not breakage(each)]
        )

    def felt(self, number: int) -> Iterator[Break]:
        self._load(BitMap([number]))
        return (each for each in self._history.in_time(self._breaks.get(number, ())) if self._is_felt(number, each))

    def _load(self, ids: BitMap) -> None:
        if wanted := [number for number in ids if number not in self._breaks]:
            self._breaks |= {number: summary.breaks for number, summary in self._code.summaries(wanted).items()}

    def _is_felt(self, number: int, found: Break) -> bool:
        """Not if its name came only after the start, or is back by the end."""
        if found.kind == "minimum" or number not in self._span or not (came := self._events("added", found.name)):
            return True
        went = self._events("removed", found.name)
        last = max([number, *went])
        # If it came back and went again, as in a reland, the last removal tells of it.
        if found.kind != "signature" and came.max() > (number if last in self._breaking else last):
            return False
        if (went and went.min() < came.min()) or came.min() >= number:
            return True
        # The second of two renames is felt if the first is.
        self._load(first := BitMap([came.min()]) & self._breaking)
        return any(each.now == found.name and self._is_felt(n, each) for n in first for each in self._breaks[n])

    def _events(self, index: Index, name: str) -> BitMap:
        name = name.lstrip("-")
        pages = self._code.pages(index, name.lower(), name.lower() + "!", self._span.min())
        found = [number for page in pages for _, ids in page.having(name.encode().__eq__) for number in ids[::2]]
        return BitMap(found) & self._span
