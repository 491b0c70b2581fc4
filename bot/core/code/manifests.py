"""What a package's manifest asks of its users, and what it offers them."""

import re
from collections.abc import Iterator

from bot.core.code.patches import FileDiff

_MANIFESTS = {
    "Cargo.toml", "pyproject.toml", "setup.cfg", "setup.py", "package.json", "go.mod", "CMakeLists.txt", "meson.build",
    "pom.xml", "build.gradle", "build.gradle.kts", "Package.swift", "configure.ac",
}  # fmt: skip
_MINIMUM = re.compile(
    rb"""(?:\b(rust-version|requires-python|python_requires|cmake_minimum_required|meson_version|AC_PREREQ|minSdk\w*"""
    rb"""|required_ruby_version|swift-tools-version|sourceCompatibility|CMAKE_C(?:XX)?_STANDARD|(?<=\n)go(?= )"""
    rb"""|(?<=")(?:node|npm)(?=")|(?<=maven\.compiler\.)(?:release|source))|find_package\((\w+)(?= ))"""
    rb"""(?:[ =:("'>^~\[]|VERSION)+(\d{1,4}(?:\.\d{1,4}){0,3})\b"""
)
_PACKAGE_NAME = re.compile(rb"""\n(?:name = |  "name": )["'](?:@[\w-]+/)?([\w-]+)["']""")
_UNPUBLISHED = re.compile(rb"""\npublish = false|"private": true|\nname = "[\w-]*(?:internal|private)""")
_LIST = re.compile(rb"\n([a-z][\w-]*) = \[")
_NO_FEATURES = {
    b"authors", b"categories", b"crate-type", b"default", b"default-members", b"exclude", b"features", b"include",
    b"keywords", b"members", b"required-features", b"rustc-args", b"rustdoc-args", b"targets", b"check-cfg",
}  # fmt: skip


def is_manifest(path: str) -> bool:
    return path.rpartition("/")[2] in _MANIFESTS or path.endswith(".gemspec")


def is_unpublished(lines: bytes) -> bool:
    """A workspace's root is never published, but its members may be."""
    return _UNPUBLISHED.search(lines) is not None and b"workspaces" not in lines and b"[workspace" not in lines


def raised_minimums(file: FileDiff) -> Iterator[tuple[bytes, bytes]]:
    """Each key with its new version."""
    before = _minimums(file.removed)
    for key, version in _minimums(file.added).items() if before else ():
        if key in before and _numbers(version) > _numbers(before[key]):
            yield key, version


def features(path: str, lines: bytes) -> set[bytes]:
    """A hunk does not show its table, so they are the lists that Cargo gives no other meaning."""
    return set(_LIST.findall(lines)) - _NO_FEATURES if path.endswith("Cargo.toml") else set()


def package_name(lines: bytes) -> bytes | None:
    found = _PACKAGE_NAME.search(lines)
    return found and found[1]


def _minimums(lines: bytes) -> dict[bytes, bytes]:
    return {key or package: version for key, package, version in _MINIMUM.findall(lines)}


def _numbers(version: bytes) -> list[int]:
    """A later patch of the same version is no hurdle."""
    return [*map(int, version.split(b".")), 0][:2]
