"""Gitiles JSON, in every form that people save it, as commits."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, ValidationError

from bot.core.commits.commit import UNKNOWN_BLOB, Commit, Identity, pack_blobs
from bot.core.commits.json_stream import TOO_LARGE, JsonStream, Readable
from bot.core.commits.landing import arrival_order
from bot.core.commits.size import BULKIEST_COMMIT, MAX_PATH_DEPTH, MAX_PATH_LENGTH, is_too_bulky, is_too_long
from bot.core.errors import InputError

MAX_NAME_LENGTH = 10_000
MAX_PATHS = 250_000
MAX_PATH_CHARACTERS = 32 << 20

_ABSENT = "0" * 40
_NO_FILES = pack_blobs([_ABSENT, _ABSENT])
_KEPT = ("commit", "parents", "author", "committer", "message", "tree_diff", "next")
_SUBMODULE_MODE = 0o160000
_OBJECT_ID = re.compile(r"[0-9a-fA-F]{40}(?:[0-9a-fA-F]{24})?")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Gitiles names months in its server's locale, and English ones shorten them in several ways.
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_GITILES_TIME = re.compile(r"\S+ +([^\s.]+)\.? +(\d\d?) (\d\d):(\d\d):(\d\d) (\d{4})(?: ([+-])(\d+):?(\d\d))?")
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*) ?(Z|[+-][\d:]+)?", re.IGNORECASE)


def _seconds(text: object) -> int:
    """A time with no zone is UTC, as on the Gitiles hosts that omit it."""
    if isinstance(text, str) and (found := _GITILES_TIME.fullmatch(text.strip())):
        month, day, hour, minute, second, year, sign, zone_hours, zone_minutes = found.groups()
        if month.lower() not in _MONTHS:
            raise ValueError(f"{month!r:.30} is no English month; run the Gitiles server in an English locale")
        date = int(year), _MONTHS[month.lower()], int(day)
        moment = datetime(*date, int(hour), int(minute), int(second), tzinfo=UTC)
        offset = int(sign + "1") * (int(zone_hours) * 3600 + int(zone_minutes) * 60) if sign else 0
        return max(0, int(moment.timestamp()) - offset)
    if isinstance(text, str) and (found := _ISO_TIME.fullmatch(text.strip())):
        return max(0, int(datetime.fromisoformat((found[1] + (found[2] or "Z")).upper()).timestamp()))
    raise ValueError(f"{text!r:.60} is not a time like 'Mon Mar 02 12:56:08 2009 -0800'")


def _storable(text: object) -> object:
    """JSON can spell NUL and half a surrogate pair; databases cannot hold them."""
    if isinstance(text, str) and ("\0" in text or not text.isascii()):
        return _UNSTORABLE.sub("\ufffd", text)
    return text


def _shallow(path: str) -> str:
    if is_too_long(path):
        raise ValueError(f"a path may have {MAX_PATH_LENGTH} characters and {MAX_PATH_DEPTH} segments at most")
    return path


def _object_id(text: object) -> str | None:
    """Ids are evidence that a record may lack, so one that is not whole counts as none."""
    return text.strip() if isinstance(text, str) and _OBJECT_ID.fullmatch(text.strip()) else None


_Text = Annotated[str, BeforeValidator(_storable)]
_Name = Annotated[str, StringConstraints(max_length=MAX_NAME_LENGTH), BeforeValidator(_storable)]
_Path = Annotated[_Text, AfterValidator(_shallow)]
_Sha = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[0-9a-fA-F]{40}([0-9a-fA-F]{24})?$")
]


_BlobId = Annotated[str | None, BeforeValidator(_object_id)]


class _Author(BaseModel):
    name: _Name
    email: _Name = ""


class _Committer(BaseModel):
    time: Annotated[int, BeforeValidator(_seconds)]


class _Change(BaseModel):
    type: Annotated[
        Literal["add", "modify", "delete", "rename", "copy"], BeforeValidator(lambda kind: str(kind).strip().lower())
    ]
    old_path: _Path | None = None
    new_path: _Path | None = None
    old_id: _BlobId = None
    new_id: _BlobId = None
    old_mode: object = None
    new_mode: object = None

    def sides(self) -> Iterator[tuple[str, bool, str | None, object]]:
        """Each path that it changes, whether that is its new state, its blob id and its mode."""
        # The source of a copy did not change.
        if self.old_path and self.old_path != "/dev/null" and self.type != "copy":
            yield self.old_path, False, _ABSENT if self.type == "add" else self.old_id, self.old_mode
        if self.new_path and self.new_path != "/dev/null":
            yield self.new_path, True, _ABSENT if self.type == "delete" else self.new_id, self.new_mode


class _Record(BaseModel):
    commit: _Sha
    parents: list[_Sha] = Field(max_length=1000)
    author: _Author
    committer: _Committer
    message: _Text


class _Files:
    """The files of one record, taken one at a time. As in git, a rename is a removal and an addition."""

    def __init__(self, entries: Iterable[Any]) -> None:
        """Raises `ValueError`, with the field's name."""
        self._blobs: dict[str, bytes] = {}
        self._submodules: set[str] = set()
        self._characters = 0
        for place, entry in enumerate(entries):
            try:
                change = _Change.model_validate(entry)
            except ValidationError as error:
                raise ValueError(_complaint(error, "tree_diff", place)) from None
            if not (sides := list(change.sides())):
                raise ValueError(f"tree_diff.{place}: names no file in old_path or new_path")
            if change.type == "modify" and len(sides) == 1:
                path, is_new, *_ = sides[0]
                self._add(path, not is_new, None, None)
            for side in sides:
                self._add(*side)

    def _add(self, path: str, is_new: bool, blob: str | None, mode: object) -> None:
        if path not in self._blobs:
            self._characters += len(path)
            if len(self._blobs) == MAX_PATHS or self._characters > MAX_PATH_CHARACTERS:
                raise ValueError(f"tree_diff: over {MAX_PATHS:,} paths, or {MAX_PATH_CHARACTERS >> 20} MB of them")
        pair, packed = self._blobs.get(path, _NO_FILES), pack_blobs([blob or UNKNOWN_BLOB])
        self._blobs[sys.intern(path)] = pair[: len(packed)] + packed if is_new else packed + pair[len(packed) :]
        if mode == _SUBMODULE_MODE:
            self._submodules.add(path)

    def give_to(self, commit: Commit) -> None:
        commit.paths, commit.submodules = tuple(sorted(self._blobs)), tuple(sorted(self._submodules))
        commit.blobs = b"".join(map(self._blobs.__getitem__, commit.paths))


class RecordReader:
    """Reads records one at a time, so that memory does not grow with the input."""

    def __init__(self, stream: Readable, needs_files: bool = True) -> None:
        self._json, self._needs_files = JsonStream(stream), needs_files
        self._count = 0
        # Of the last `{"log": […]}` page: whether there was one, and where the next starts.
        self.has_log = False
        self.next: Any = None

    def __iter__(self) -> Iterator[tuple[int, Commit]]:
        """Each commit after the number of the first record of its page. A record on its own is a page of one.

        Raises an `InputError` that names the first bad record and its field.
        """
        for _ in self._json.documents():
            for _ in self._json.elements() if self._json.peek() == "[" else [None]:
                page = self._count
                for commit in self._page():
                    yield page, commit

    def _page(self) -> Iterator[Commit]:
        if (raw := self._whole()) is TOO_LARGE:
            raw = {}
            for key in self._json.members():
                if key == "log" and self._json.peek() == "[":
                    raw[key] = []
                    yield from (self._commit(self._record()) for _ in self._json.elements())
                else:
                    self._read_member(raw, key)
        if isinstance(raw, dict) and isinstance(raw.get("log"), list):
            self.has_log, self.next = True, raw.get("next")
            yield from map(self._commit, raw["log"])
        else:
            yield self._commit(raw)

    def _whole(self) -> Any:
        """Only an object may turn out too large, and is then read member by member."""
        return self._json.value_within() if self._json.peek() == "{" else self._json.value()

    def _record(self) -> Any:
        if (raw := self._whole()) is TOO_LARGE:
            raw = {}
            for key in self._json.members():
                self._read_member(raw, key)
        return raw

    def _read_member(self, raw: dict[str, Any], key: str) -> None:
        if key == "tree_diff" and self._json.peek() == "[":
            raw[key] = self._files(raw, (self._json.value() for _ in self._json.elements()))
        elif key in _KEPT:
            raw[key] = self._json.value()
        else:
            self._json.value()

    def _commit(self, raw: Any) -> Commit:
        if not isinstance(raw, dict):
            raise self._blamed({}, "expected a commit as a JSON object")
        try:
            record = _Record.model_validate(raw)
        except ValidationError as error:
            raise self._blamed(raw, _complaint(error)) from None
        author = Identity(record.author.name, record.author.email)
        commit = Commit(record.commit, tuple(record.parents), author, record.message, (), record.committer.time)
        if self._needs_files:
            files = self._files_of(raw)
            if not commit.is_merge:
                files.give_to(commit)
        if is_too_bulky(commit):
            raise self._blamed(raw, f"its words, files and folders come to over {BULKIEST_COMMIT:,} index entries")
        self._count += 1
        return commit

    def _files_of(self, raw: dict[str, Any]) -> _Files:
        if "tree_diff" not in raw:
            raise self._blamed(raw, "tree_diff is missing, so it cannot be routed; fetch the log with name-status=1")
        if isinstance(diff := raw["tree_diff"], _Files):
            return diff
        if not isinstance(diff, list):
            raise self._blamed(raw, "tree_diff: expected a list")
        return self._files(raw, diff)

    def _files(self, raw: dict[str, Any], entries: Iterable[Any]) -> _Files:
        try:
            return _Files(entries)
        except ValueError as error:
            raise self._blamed(raw, str(error)) from None

    def _blamed(self, raw: dict[str, Any], complaint: str) -> InputError:
        sha = _object_id(raw.get("commit"))
        return InputError(f"record {self._count + 1}{f' ({sha[:7]})' if sha else ''}: {complaint}")


def _complaint(error: ValidationError, *within: str | int) -> str:
    problem = error.errors(include_input=False)[0]
    field = ".".join(map(str, (*within, *problem["loc"])))
    if problem["type"] == "string_pattern_mismatch":
        return f"{field}: expected a full commit SHA"
    return f"{field}: {problem['msg'].removeprefix('Value error, ')}"


def parse_records(data: bytes) -> list[Commit]:
    """All the commits of an input that is known to be small."""
    paged = list(RecordReader(io.BytesIO(data)))
    paged.reverse()  # a log lists the newest first
    return [commit for _, commit in sorted(paged, key=lambda pair: pair[0])]


def oldest_first(commits: list[Commit]) -> list[Commit]:
    """Records in landing order, each once: parents before children, unrelated ones by time."""
    by_sha = {commit.sha: commit for commit in reversed(commits)}
    parents = {sha: commit.parents for sha, commit in by_sha.items()}
    by_age = [commit.sha for commit in sorted(commits, key=lambda commit: commit.landed)]
    with_children = {parent for commit in commits for parent in commit.parents}
    ordered = []
    for sha, head in arrival_order(parents, by_age, with_children, set[str]()):
        by_sha[sha].brought_by = None if head == sha else head
        ordered.append(by_sha[sha])
    return ordered
