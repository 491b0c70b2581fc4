"""A backup on disk: a SQLite database, gzipped. gzip's checksum and length show whether it is whole."""

import gzip
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.core.errors import InputError

# SQLite keeps this in its header, where it tells a backup from any other database.
APPLICATION_ID = int.from_bytes(b"ccbk")
_HEADER_BYTES = 72
_GZIP_MAGIC = b"\x1f\x8b"
_PIECE_BYTES = 1 << 20


@contextmanager
def packing(file: Path) -> Iterator[Path]:
    """Gives the path at which to make the database. `file` appears, or is replaced, only when it is complete."""
    try:
        target = file.resolve()
        if target.exists() and not _may_be_replaced(target):
            raise InputError(f"{file} exists and is not an earlier backup; choose another name")
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
            database, packed = Path(folder, "commitcast.db"), Path(folder, "commitcast.db.gz")
            yield database
            packed.touch(mode=0o600)
            with database.open("rb") as plain, packed.open("wb") as raw:
                with gzip.GzipFile(fileobj=raw, mode="wb", compresslevel=1) as zipped:
                    shutil.copyfileobj(plain, zipped, _PIECE_BYTES)
                raw.flush()
                os.fsync(raw.fileno())
            packed.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror or error}") from None


def _may_be_replaced(file: Path) -> bool:
    """An empty file, as `mktemp` makes, has nothing to lose."""
    if not file.is_file():
        return False
    with suppress(EOFError, zlib.error, gzip.BadGzipFile), gzip.open(file) as zipped:
        return not file.stat().st_size or _starts_a_backup(zipped.read(_HEADER_BYTES))
    return False


def _starts_a_backup(header: bytes) -> bool:
    return header.startswith(b"SQLite format 3\0") and int.from_bytes(header[-4:]) == APPLICATION_ID


@contextmanager
def unpacked(file: Path) -> Iterator[Path]:
    """A copy of the backup's database, checked to its last byte."""
    with tempfile.TemporaryDirectory(prefix="commitcast-restore-") as folder:
        database = Path(folder, "commitcast.db")
        try:
            _unpack(file, database)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{file} is damaged or cut short; nothing was changed") from None
        except OSError as error:
            raise InputError(f"cannot unpack {file}: {error.strerror or error}; nothing was changed") from None
        yield database


def _unpack(file: Path, database: Path) -> None:
    with file.open("rb") as raw, gzip.GzipFile(fileobj=raw) as zipped, database.open("wb") as plain:
        header = zipped.read(_HEADER_BYTES) if raw.peek().startswith(_GZIP_MAGIC) else b""
        if not _starts_a_backup(header):
            raise InputError(f"{file} was not made by `commitcast backup`; nothing was changed")
        plain.write(header)
        shutil.copyfileobj(zipped, plain, _PIECE_BYTES)
