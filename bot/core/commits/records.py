"""Gitiles JSON, in every form that people save it, as commits."""

import json
import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, ValidationError

from bot.core.commits.commit import Commit, Identity, pack_blobs
from bot.core.commits.landing import landing_order
from bot.core.errors import InputError

MAX_PATH_LENGTH = 4096
MAX_PATH_DEPTH = 128

_ABSENT = "0" * 40
_SUBMODULE_MODE = 0o160000
_OBJECT_ID = re.compile(r"[0-9a-fA-F]{40}(?:[0-9a-fA-F]{24})?")
_BETWEEN_DOCUMENTS = re.compile(r"(?:[\s\ufeff]+|\)\]\}')*+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_GITILES_TIME = re.compile(
    rf"\w+ +({'|'.join(_MONTHS)}) +(\d\d?) (\d\d):(\d\d):(\d\d) (\d{{4}})(?: ([+-])(\d+):?(\d\d))?", re.IGNORECASE
)
_ISO_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*) ?(Z|[+-][\d:]+)?", re.IGNORECASE)


def _seconds(text: object) -> int:
    """A time with no zone is UTC, as on the Gitiles hosts that omit it."""
    if isinstance(text, str) and (found := _GITILES_TIME.fullmatch(text.strip())):
        month, day, hour, minute, second, year, sign, zone_hours, zone_minutes = found.groups()
        date = int(year), _MONTHS.index(month.lower()) + 1, int(day)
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
    if len(path) > MAX_PATH_LENGTH or path.count("/") >= MAX_PATH_DEPTH:
        raise ValueError(f"a path may have {MAX_PATH_LENGTH} characters and {MAX_PATH_DEPTH} segments at most")
    return path


def _blob_id(text: object) -> str | None:
    """Ids are evidence that a record may lack, so one that is not whole counts as none."""
    return text.strip() if isinstance(text, str) and _OBJECT_ID.fullmatch(text.strip()) else None


_Text = Annotated[str, BeforeValidator(_storable)]
_Path = Annotated[_Text, AfterValidator(_shallow)]
_Sha = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[0-9a-fA-F]{40}([0-9a-fA-F]{24})?$")
]


_BlobId = Annotated[str | None, BeforeValidator(_blob_id)]


class _Author(BaseModel):
    name: _Text
    email: _Text = ""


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


def _names_a_file(change: _Change) -> _Change:
    if not any(change.sides()):
        raise ValueError("names no file in old_path or new_path")
    return change


class _Record(BaseModel):
    commit: _Sha
    parents: list[_Sha] = Field(max_length=1000)
    author: _Author
    committer: _Committer
    message: _Text
    tree_diff: list[Annotated[_Change, AfterValidator(_names_a_file)]]


def parse_records(data: bytes | bytearray) -> list[Commit]:
    """All the commits in a file or request, or an `InputError` that names the first bad record and its field."""
    commits: list[Commit] = []
    for document in parse_documents(data):
        for records in _pages_in(document):
            page = [parse_record(record, number) for number, record in enumerate(records, len(commits) + 1)]
            commits += reversed(page)  # a log lists the newest first
    return commits


def parse_documents(data: bytes | bytearray) -> Iterator[Any]:
    """Each JSON value in turn, skipping Gitiles' guard lines."""
    try:
        text = data.decode(json.detect_encoding(data))
        decoder, position = json.JSONDecoder(), _skip(text, 0)
        if position == len(text):
            raise InputError("there is no record in it")
        while position < len(text):
            document, position = decoder.raw_decode(text, position)
            yield document
            position = _skip(text, position)
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not valid UTF-8; save the records as UTF-8") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None


def _skip(text: str, position: int) -> int:
    found = _BETWEEN_DOCUMENTS.match(text, position)
    return found.end() if found else position


def _pages_in(document: Any) -> Iterator[list[Any]]:
    """A record on its own is a page of one."""
    for item in document if isinstance(document, list) else [document]:
        yield item["log"] if isinstance(item, dict) and isinstance(item.get("log"), list) else [item]


def parse_record(raw: Any, number: int) -> Commit:
    try:
        record = _Record.model_validate(raw)
    except ValidationError as error:
        raise InputError(_complaint(raw, number, error)) from None
    author = Identity(record.author.name, record.author.email)
    commit = Commit(record.commit, tuple(record.parents), author, record.message, (), record.committer.time)
    if not commit.is_merge:
        _set_files(commit, record.tree_diff)
    return commit


def _set_files(commit: Commit, changes: list[_Change]) -> None:
    """As git lists them: in order, with a rename as a removal and an addition."""
    blobs: dict[str, list[str | None]] = {}
    submodules = set()
    for change in changes:
        for path, is_new, blob, mode in change.sides():
            unnamed_side = None if change.type == "modify" else _ABSENT
            blobs.setdefault(sys.intern(path), [unnamed_side, unnamed_side])[is_new] = blob
            if mode == _SUBMODULE_MODE:
                submodules.add(path)
    commit.paths, commit.submodules = tuple(sorted(blobs)), tuple(sorted(submodules))
    ids = [blob for path in commit.paths for blob in blobs[path] if blob]
    commit.blobs = pack_blobs(ids) if len(ids) == 2 * len(blobs) else b""


def _complaint(raw: Any, number: int, error: ValidationError) -> str:
    if not isinstance(raw, dict):
        return f"record {number}: expected a commit as a JSON object"
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    name = f"record {number}" + ("" if field == "commit" else f" ({raw['commit'].strip()[:7]})")
    if field == "tree_diff" and problem["type"] == "missing":
        return f"{name}: tree_diff is missing, so it cannot be routed; fetch the log with name-status=1"
    if problem["type"] == "string_pattern_mismatch":
        return f"{name}: {field}: expected a full commit SHA"
    return f"{name}: {field}: {problem['msg'].removeprefix('Value error, ')}"


def oldest_first(commits: list[Commit]) -> list[Commit]:
    """Records in landing order, each once: parents before children, unrelated ones by time."""
    by_sha = {commit.sha: commit for commit in reversed(commits)}
    parents = {sha: commit.parents for sha, commit in by_sha.items()}
    have_children = {parent for commit in commits for parent in commit.parents}
    seen: set[str] = set()
    ordered = []
    # Tips come first; any commit left after them is part of a cycle, which only made-up records have.
    for tip in sorted(commits, key=lambda commit: (commit.sha in have_children, commit.landed)):
        for sha, head in landing_order(parents, tip.sha, seen):
            by_sha[sha].brought_by = None if head == sha else head
            ordered.append(by_sha[sha])
    return ordered
