"""One repository's code, as questions ask about it: names, functions and lines."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from pyroaring import BitMap

from bot.core.code.names import NamePattern
from bot.core.code.pages import Index, file_key
from bot.core.code.summary import FileSummary
from bot.core.commits.paths import folded, path_pattern
from bot.core.errors import QuestionError
from bot.core.index.postings import NOTHING, union
from bot.core.query.query import Term
from bot.store.derived.cache import cached
from bot.store.derived.index import History
from bot.store.facts import commits

_INDEXES: dict[str, tuple[Index, ...]] = {
    "code": ("code", "function"), "added": ("added",), "removed": ("removed",), "function": ("function",),
}  # fmt: skip
# With more commits unread than these, an answer would mislead.
_FEW_UNREAD = 200
_FILES_NAMED = 4


class Code:
    """It knows only the commits that have been read."""

    def __init__(self, history: History, repo: str) -> None:
        self._history, self.repo, self.stored = history, repo, history.code(repo)
        self.caches, self.cache_key = history.caches, repo
        self.derivation, self.unread = history.lags.of_code(repo), history.lags.unread_code(repo)

    @property
    def is_usable(self) -> bool:
        return bool(self.derivation and self.derivation.done_to) and len(self.unread) <= _FEW_UNREAD

    def matching(self, term: Term, among: BitMap) -> BitMap:
        """Right for the commits in `among`."""
        if not (self.derivation and among):
            return NOTHING
        # Routing asks only about the latest, which few pages have.
        since = among.min() if among.min() + _FEW_UNREAD > self.derivation.done_to else 0
        return union([self._with(index, term.value, since) for index in _INDEXES[term.kind]])

    @cached
    def _with(self, index: Index, text: str, since: int) -> BitMap:
        found = BitMap()
        for _, ids in self.named(index, text, since):
            found.update(ids)
        return found

    def named(self, index: Index, text: str, since: int = 0) -> Iterator[tuple[bytes, Sequence[int]]]:
        """Each name that matches, with some of its commits. Case counts if the code has it as it is typed."""
        pattern = NamePattern(text)
        is_exact = ("*" not in text or text != text.lower()) and self._has_exactly(text)
        wanted = pattern.matches_its_case if is_exact else pattern.matches
        for page in self._history.in_time(self.stored.pages(index, pattern.low, pattern.high, since)):
            yield from ((name, list(postings[::2])) for name, postings in page.having(wanted))

    @cached
    def _has_exactly(self, text: str) -> bool:
        pattern = NamePattern(text)
        with closing(self.stored.pages("code", pattern.low, pattern.high)) as pages:
            return any(any(page.having(pattern.matches_its_case)) for page in self._history.in_time(pages))

    def last_to_change(self, place: str, reach: BitMap) -> BitMap:
        """The commit that wrote `PATH:NUMBER`, as the latest commit of `reach` has that file."""
        path, _, number = place.rpartition(":")
        progress = self._history.code_progress(self.repo)
        if not (tips := reach & progress.on_lines):
            return NOTHING
        line, found = progress.line_to(tips.max(), self.stored.base_of), {}
        whole = folded(path)  # no more of such a path could be given
        for each in sorted(self._history.paths_matching(path_pattern(path)), key=lambda each: (each != whole, each)):
            if hit := self._trace(each, int(number), line):
                found[hit[1].path if folded(hit[1].path) == each else each] = self._within_a_merge(*hit)
            if len(found) >= _FILES_NAMED or (hit and each == whole):
                break
        if len(found) > 1:
            raise QuestionError(f"That could be {' or '.join(found)}. Give more of its path.")
        return BitMap(found.values())

    def _trace(self, path: str, line: int, among: BitMap) -> tuple[int, FileSummary, int] | None:
        """Goes back along a first-parent line, and gives the commit, the file and the line there."""
        for number in self._history.in_time(reversed(self._with("file", file_key(path).decode(), 0) & among)):
            summary = self.stored.summaries([number])[number]
            file = summary.of(path)
            if (summary.is_abridged and not file) or (file and file.numbers is None):
                raise QuestionError(f"I cannot tell: I could not read all that has changed in {path}.", path)
            if not file:  # it was renamed to something else
                return None
            if (before := file.line_before(line)) is None:
                return number, file, line
            line = before
            if file.old_path:
                return self._trace(file.old_path, line, among & BitMap(range(number)))
        return None

    def _within_a_merge(self, number: int, file: FileSummary, line: int) -> int:
        """The merge itself, where that cannot be told."""
        (merge,) = commits.by_id(self._history.connection, [number], with_paths=False)
        brought = commits.brought_by(self._history.connection, merge) if merge.is_merge else []
        changes = {c.id: blobs for c in brought for path, blobs in c.each_change() if path == file.path}
        if len(changes) == 1:
            return min(changes)
        blob, summaries = file.blob, self.stored.summaries(changes)
        for each, (old, new) in reversed(changes.items()):
            if blob and f"{new:016x}".startswith(blob) and (own := summaries[each].of(file.path)):
                if not (before := own.line_before(line)):
                    return each
                blob, line = f"{old:016x}", before
        return number
