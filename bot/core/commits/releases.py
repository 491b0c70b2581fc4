"""Which tags are releases, and of which series."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

_VERSIONED = re.compile(
    r"(.*?)([0-9]{1,9}(?:([._-])[0-9]{1,9}(?:\3[0-9]{1,9}){0,3})?)(?:[._-](?:final|release|ga))?", re.I
)
_NOT_FINAL = re.compile(
    r"(?<![a-z])(?:alpha|beta|rc|pre|preview|dev|nightly|daily|weekly|snapshot|canary|candidate|test|before|after|backup|tmp)"
    r"(?![a-z])|[0-9][._][0-9]",
    re.IGNORECASE,
)
# A package may be called anything, as in `test-utils@1.0.0` and `tools/dev-server/v1.0.0`.
_PACKAGE = re.compile(r"[^@]*@?[^@]+@v?|.*\w[-/]\w+/v")
_BUILD_METADATA = re.compile(r"(?<=\.[0-9])([0-9]*\.[0-9]+)\+[\w.]+$")


class Version(NamedTuple):
    # What precedes the version, without a closing `v` or punctuation: "" for `v1.2`, "cli" for `cli@1.2`.
    series: str
    numbers: tuple[int, ...]

    @property
    def significant(self) -> tuple[int, ...]:
        """So that 3.10 is v3.10.0."""
        numbers = list(self.numbers)
        while numbers and numbers[-1] == 0:
            numbers.pop()
        return tuple(numbers)


def series_name(prefix: str) -> str:
    return re.sub(r"[\W_]*(?:(?<![a-z])v[\W_]*)?$", "", prefix.lower(), count=1)


def version_of(tag: str) -> Version:
    """Of any tag or typed version. One with no number has none."""
    found = re.search(r"[0-9]{1,9}(?:\.[0-9]{1,9})+", tag) or re.search(
        r"[0-9]{1,9}(?:[_-][0-9]{1,9})*(?=[^0-9]*$)", tag
    )
    if not found:
        return Version(series_name(tag), ())
    return Version(series_name(tag[: found.start()]), tuple(map(int, re.findall("[0-9]+", found[0]))))


def is_final(tag: str) -> bool:
    """Whether a tag looks like a final version, however that is punctuated."""
    if not (found := _VERSIONED.fullmatch(_BUILD_METADATA.sub(r"\1", tag))):
        return False
    if _NOT_FINAL.search(found[1]) and not _PACKAGE.fullmatch(found[1]):
        return False
    prefix, numbers = found[1], version_of(tag).numbers
    is_a_date = len(found[2].partition(found[3] or ".")[0]) > 4 or (found[3] in ("-", "_") and numbers[0] > 1900)
    is_marked = len(numbers) > 1 or re.search(r"(?i)(?:^|[\W_])v$|^rel(?:ease)?[\W_]$", prefix) is not None
    return is_marked and not is_a_date and not re.search(r"[0-9]$", prefix)


def floating(shas: Mapping[str, str]) -> set[str]:
    """Of these tags with their commits, those such as `v2` that only point at the latest of a line of releases."""
    longer: dict[Version, set[str]] = defaultdict(set)
    for name, sha in shas.items():
        series, numbers = version_of(name)
        for length in range(1, len(numbers)):
            longer[Version(series, numbers[:length])].add(sha)
    versions = {name: version_of(name) for name in shas}
    return {
        name
        for name, version in versions.items()
        if version in longer and (len(version.numbers) == 1 or shas[name] in longer[version])
    }
