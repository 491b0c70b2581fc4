"""The diffs of commits, from git's own patches. No setting of a user or a repository changes them or runs a program."""

from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain, groupby, islice, repeat
from pathlib import Path
from typing import NamedTuple

from bot.core.code.names import without_secrets
from bot.core.code.patches import FileDiff, Skip, blob_id, file_diff
from bot.core.code.roles import role_of
from bot.core.errors import SourceError
from bot.sources.git_command import Git, GitFailedError, GitRun
from bot.sources.source import LARGEST_FILE

# Each commit begins as a file does. No line of a file can, since each has a sign before it.
_SECTION = b"\ndiff --git "
_DIFF = "diff-tree -r --no-color --no-relative -O/dev/null --ignore-submodules=all --no-show-signature --no-notes"
# Asked about a blob by its whole id, a partial clone would try to fetch it.
_SHORT = 24
_PATCH = (
    f"-p -U0 -M -l1000 --no-textconv --no-ext-diff --no-prefix --abbrev={_SHORT} --inter-hunk-context=0"
    " --diff-algorithm=myers --indent-heuristic"
)
_RAW = "--raw -z --no-abbrev --no-renames"
_ATTRIBUTES = Path(__file__).with_name("diff_attributes")
# Git would also take attributes from the index, and some versions from HEAD.
VARIABLES = {"GIT_INDEX_FILE": f"{_ATTRIBUTES}.no-index"}
SETTINGS = {
    "attr.tree": "refs/no-attributes",
    "core.attributesFile": str(_ATTRIBUTES),
    "core.bigFileThreshold": str(LARGEST_FILE),
    "core.deltaBaseCacheLimit": "64m",
    "core.packedGitLimit": "96m",
    "core.packedGitWindowSize": "16m",
    "core.quotePath": "false",
}
_EMPTY_TREES = {
    40: "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    64: "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
_IN_A_RUN, _RUNS_AHEAD, _RUNS_JUDGED = 500, 1, 2
_READ_AT_ONCE = 1 << 21
_MOST_LEFT_OUT = 200
# As far as git looks for a NUL.
_START_OF_A_BINARY = 8000


class NoContentsError(SourceError):
    """The repository has few of its files' contents, or none."""


class Pair(NamedTuple):
    """Two commits to compare. With no old one, every file is new."""

    old: str | None
    new: str


class Diffs:
    """`git` runs outside any checkout, whose attributes would apply. A local repository has nothing to fetch with."""

    def __init__(
        self, git: Git, fetch_refs: Callable[[], object] | None, fetch_blobs: Callable[[Collection[str]], object] | None
    ) -> None:
        self._git, self._fetch_refs, self._fetch_blobs = git, fetch_refs, fetch_blobs

    def present(self, shas: set[str]) -> set[str]:
        """Of commits. Another process may have read them, into a mirror on another machine."""
        if (missing := self._missing(shas)) and self._fetch_refs:
            self._fetch_refs()
            missing = self._missing(missing)
        return shas - missing

    def of(self, pairs: Sequence[Pair], is_first: bool) -> Generator[Iterator[FileDiff]]:
        """The files of each pair, to be read before the next. Git works ahead meanwhile.

        `is_first`: raises `NoContentsError` if most blobs are missing at the start.
        """
        runs, is_filled = list(_in_runs(pairs)), False
        with ExitStack() as cleanup:
            started: dict[int, GitRun] = {}

            def run_at(place: int) -> GitRun:
                for each in range(place, min(place + 1 + _RUNS_AHEAD, len(runs))):
                    started[each] = started.get(each) or cleanup.enter_context(self._start(runs[each], _PATCH))
                return started.pop(place)

            for place, some in enumerate(runs):
                # Git stops at the first blob that it lacks.
                if not (run := run_at(place)).has_succeeded() and not is_filled:
                    self._fill(runs[place:], must_have_most=is_first and place < _RUNS_JUDGED)
                    started.clear()
                    run, is_filled = run_at(place), True
                with run:
                    yield from self._read(some, run) if run.has_succeeded() else self._read_with_gaps(some)

    def _fill(self, runs: Sequence[Sequence[Pair]], must_have_most: bool) -> None:
        """Fetches what it can. The first runs go first, so that a remote with no contents is not asked for all."""
        for some in filter(None, (runs[:_RUNS_JUDGED], runs[_RUNS_JUDGED:])):
            if not (must_have_most or self._fetch_blobs):
                return
            needed = {blob for pairs in some for blob in _blobs(self._changes(pairs))}
            if (missing := self._missing(needed)) and self._fetch_blobs:
                self._fetch_blobs(missing)
            if must_have_most and 2 * len(self._missing(missing)) > len(needed):
                raise NoContentsError("its git repository lacks the contents of its files")
            must_have_most = False

    def _start(self, pairs: Sequence[Pair], form: str, left_out: Iterable[str] = ()) -> GitRun:
        command, paths = [*_DIFF.split(), *form.split()], [f":(exclude,literal){path}" for path in left_out]
        if pairs[0].old is None:
            return self._git.start(*command, _EMPTY_TREES[len(pairs[0].new)], pairs[0].new, "--", *paths)
        feed = "".join(f"{pair.new} {pair.old}\n" for pair in pairs)
        return self._git.start(*command, "--stdin", "--always", "--format=tformat:diff --git ", "--", *paths, feed=feed)

    def _read(self, pairs: Sequence[Pair], run: GitRun) -> Iterator[Iterator[FileDiff]]:
        sections = _sections(run)
        if pairs[0].old:
            next(sections)
        for pair in pairs:
            files = self._with_sides(pair, map(file_diff, iter(lambda: next(sections, b""), b"")))
            yield files
            deque(files, 0)

    def _read_with_gaps(self, pairs: Sequence[Pair]) -> Iterator[Iterator[FileDiff]]:
        missing = self._missing(_blobs(changes := self._changes(pairs)))
        lost = [[file for file in files if not missing.isdisjoint(file.blobs)] for files in changes]
        for has_gaps, group in groupby(zip(pairs, changes, lost, strict=True), lambda each: bool(each[2])):
            if has_gaps:
                yield from (self._read_around(*each) for each in group)
            else:
                with self._start(whole := [pair for pair, _, _ in group], _PATCH) as run:
                    yield from self._read(whole, run)

    def _read_around(self, pair: Pair, files: list[FileDiff], lost: list[FileDiff]) -> Iterator[FileDiff]:
        if len(lost) <= _MOST_LEFT_OUT and len(lost) < len(files):
            with self._start([pair], _PATCH, [file.path for file in lost]) as run:
                if run.has_succeeded():
                    files = lost
                    yield from chain.from_iterable(self._read([pair], run))
        yield from self._with_sides(pair, files)

    def _changes(self, pairs: Sequence[Pair]) -> list[list[FileDiff]]:
        """Each pair's files, with their whole blob ids. An entry is `:OLDMODE NEWMODE OLDID NEWID STATUS`."""
        found: list[list[FileDiff]] = [] if pairs[0].old else [[]]
        fields = iter(self._start(pairs, _RAW).tokens())
        for entry in fields:
            if entry.startswith("diff"):
                found.append([])
            else:
                (_, _, old, new, _), path = entry.split(), next(fields)
                found[-1].append(FileDiff(path, path, None, (blob_id(old), blob_id(new))))
        return found

    def _missing(self, ids: set[str]) -> set[str]:
        return ids and ids - self._git.present(ids)

    def _with_sides(self, pair: Pair, files: Iterable[FileDiff]) -> Iterator[FileDiff]:
        """A file that has no hunks, or that a rename has given another role, is read whole."""
        odd: list[tuple[FileDiff, list[str | None]]] = []
        for file in files:
            old_role, role = role_of(file.old_path), role_of(file.path)
            if file.hunks is None and "source" in (old_role, role):
                odd.append((file, [blob and blob[:_SHORT] for blob in file.blobs]))
            elif old_role != role and "source" in (old_role, role) and "\n" not in file.old_path + file.path:
                odd.append((file, [f"{pair.old}:{file.old_path}", f"{pair.new}:{file.path}"]))
            else:
                yield file
        texts = self._texts([name for _, names in odd for name in names if name])
        for file, names in odd:
            old, new = (next(texts) if name else b"" for name in names)
            skipped = next((side for side in (old, new) if isinstance(side, str)), None)
            sides = (old if isinstance(old, bytes) else b"", new if isinstance(new, bytes) else b"")
            yield FileDiff(file.path, file.old_path, file.hunks, file.blobs, sides, skipped)

    def _texts(self, names: list[str]) -> Iterator[bytes | Skip]:
        sizes = ["missing"] * len(names)
        with suppress(GitFailedError):
            sizes = self._git.run("cat-file", "--batch-check=%(objectsize)", feed="\n".join([*names, ""])).split("\n")
        small = [n for n, size in zip(names, sizes, strict=False) if size.isdecimal() and int(size) <= LARGEST_FILE]
        with self._git.start("cat-file", "--batch=%(objectsize)", feed="\n".join([*small, ""])) as run:
            for size in sizes[: len(names)]:
                if not size.isdecimal() or int(size) > LARGEST_FILE:
                    yield "too large" if size.isdecimal() else "missing"
                else:
                    text = run.raw().read(len(size) + int(size) + 2)[len(size) + 1 : -1]
                    yield "binary" if b"\0" in text[:_START_OF_A_BINARY] else without_secrets(text)


def _in_runs(pairs: Sequence[Pair]) -> Iterator[Sequence[Pair]]:
    """A pair with no old commit goes alone. The first run is short, since nothing can be done before it ends."""
    sizes = chain([_IN_A_RUN // 4], repeat(_IN_A_RUN))
    for has_old, group in groupby(pairs, lambda pair: pair.old is not None):
        while some := list(islice(group, next(sizes) if has_old else 1)):
            yield some


def _blobs(changes: Iterable[Iterable[FileDiff]]) -> set[str]:
    return {blob for files in changes for file in files for blob in file.blobs if blob}


def _sections(run: GitRun) -> Iterator[bytes]:
    """What follows each `diff --git `. It is empty where a commit begins."""
    output, rest = run.raw(), b"\n"
    while more := output.read(_READ_AT_ONCE):
        whole, mark, rest = (rest + more).rpartition(_SECTION)
        yield from (section.rstrip(b"\n") for section in without_secrets(whole).split(_SECTION)[1:])
        rest = mark + rest
    yield from (section.rstrip(b"\n") for section in without_secrets(rest).split(_SECTION)[1:])
