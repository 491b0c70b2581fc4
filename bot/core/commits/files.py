"""What a path tells of its file: a test, a build file, a document, and the folder to name it by."""

import re
from collections.abc import Sequence
from functools import lru_cache

from bot.core.commits.packed import packed

_TEST = re.compile(
    r"(?:^|/)(?:tests?|testdata|__tests__|unittests|e2e)/|(?:^|/)test_(?!util|helper)[^/]*$|[_.](?:tests?|spec)\.\w+$"
)
_BUILD_FILE = re.compile(r"(?:^|/)(?:BUILD(?:\.\w+)?|CMakeLists\.txt|Makefile|meson\.build|__init__\.py)$")
_DOCUMENT = re.compile(r"(?:^|/)(?:docs?|documentation)/|\.(?:md|rst|adoc)$", re.IGNORECASE)
_LOCK_FILE = re.compile(
    r"(?:[.-]lock(?:\.json|\.ya?ml|\.hcl|b|file)?|(?:^|/)(?:npm-shrinkwrap\.json|go\.(?:work\.)?sum|package\.resolved))$",
    re.IGNORECASE,
)
_GENERIC_FOLDERS = {"src", "lib", "include", "test", "tests", "main"}


@lru_cache(4096)
def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_build_file(path: str) -> bool:
    return _BUILD_FILE.search(path) is not None


def is_document(path: str) -> bool:
    return _DOCUMENT.search(path) is not None


def is_lock_file(path: str) -> bool:
    return _LOCK_FILE.search(path) is not None


def source_files(paths: Sequence[str]) -> Sequence[str]:
    return packed(path for path in paths if not is_test(path) and not is_build_file(path))


def short_folder(path: str) -> str:
    """The last two folders that tell something."""
    folders = path.split("/")[:-1]
    while len(folders) > 1 and folders[-1].lower() in _GENERIC_FOLDERS:
        folders.pop()
    return "/".join(folders[-2:])
