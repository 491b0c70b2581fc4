"""Record files on disk. They are only ever read."""

import os
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import IO, NamedTuple

from bot.core.commits.commit import Commit
from bot.core.commits.records import RecordReader
from bot.core.errors import InputError, SourceError

MAX_FILE_BYTES = 1 << 30
# What editors, downloads, file managers and file systems leave about.
_NOT_RECORDS = ("~", ".tmp", ".part", ".partial", ".crdownload", ".swp", "thumbs.db", "desktop.ini", "lost+found")


class File(NamedTuple):
    path: Path
    size: int
    modified: float
    stamp: str  # changes whenever the file does


def list_files(folder: Path) -> dict[str, File]:
    """By name, with those in subfolders, and without hidden or temporary ones. A file lists itself.

    What cannot be examined is listed too, and fails when it is read, so that it holds up nothing else.
    """
    try:
        is_folder = S_ISDIR(folder.stat().st_mode)
        paths = list(folder.iterdir()) if is_folder else [folder]
    except FileNotFoundError:
        raise SourceError(f"{folder} does not exist") from None
    except OSError as error:
        raise SourceError(f"{folder}: {error.strerror}") from None
    root = folder if is_folder else folder.parent
    found = {os.fsencode(file.path.relative_to(root)).decode(errors="backslashreplace"): file for file in _files(paths)}
    return dict(sorted(found.items()))


def _files(paths: list[Path]) -> Iterator[File]:
    while paths:
        path = paths.pop()
        if path.name.startswith(".") or path.name.lower().endswith(_NOT_RECORDS):
            continue
        try:
            stat = path.stat()
            if S_ISREG(stat.st_mode):
                yield File(path, stat.st_size, stat.st_mtime, f"{stat.st_size}:{stat.st_ctime_ns}")
            elif S_ISDIR(stat.st_mode) and not path.is_symlink():
                paths += path.iterdir()
        except FileNotFoundError:
            continue
        except OSError:
            yield File(path, 0, 0, "unknown")


def read_records(path: Path) -> Iterator[tuple[int, Commit]]:
    """As a `RecordReader`. Raises `InputError` for what the file holds, and `SourceError` if it cannot be read."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large()
        with path.open("rb") as file:
            yield from read_stream(file)
    except OSError as error:
        raise SourceError(error.strerror or "cannot be read") from None


def read_stream(stream: IO[bytes]) -> Iterator[tuple[int, Commit]]:
    yield from RecordReader(_Limited(stream))


class _Limited:
    """For a pipe, whose size shows only as it is read."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._left = stream, MAX_FILE_BYTES

    def read(self, size: int, /) -> bytes:
        data = self._stream.read(size)
        self._left -= len(data)
        if self._left < 0:
            raise _too_large()
        return data


def _too_large() -> InputError:
    return InputError(f"it is over {MAX_FILE_BYTES >> 30} GB; split it")
