"""The functions that a diff touches, by git's headings and by the look of a definition."""

import re
from functools import lru_cache

from bot.core.code.names import names_of
from bot.core.code.patches import FileDiff

_QUALIFIERS = (
    rb"(?:(?:pub(?:\([\w ]*\))?|public|private|protected|export|default|async|unsafe|const|static|final|abstract|local"
    rb'|override|extern(?: "\w+")?) +)*'
)
_FUNCTION = rb"(?:fn|c?p?defp?|fun|func(?: \([^()]*\))?|function\*?|sub) +(?:self\.)?(\w+)"
_TYPE = rb"(?:class|struct|enum|trait|interface|type) +(?:[A-Z_]+ +(?=[A-Z]))?(\w+)\b(?! *[*&;]| +\w+ *[(=;,\[])"
# As in C, where a definition starts in the first column, and a call at that place is a macro's.
_BEFORE_A_BRACKET = rb"(?:[\w:<>,*&\[\] ]{0,200}?[ *&:])?~?(?![A-Z\d_]+ ?\()(\w+) ?\("
_ARROW = rb"(?<=const )(\w+) *= *(?:async *)?(?:\(|function)"
_IN_C = re.compile(rb"\n(?=[A-Za-z_])(?:%s|%s(?!.*;\r?$))" % (_TYPE, _BEFORE_A_BRACKET), re.MULTILINE)
_BY_A_KEYWORD = re.compile(rb"\n[ \t]*+(?=[a-z]{2,9}[ (*])%s(?:%s|%s|%s)" % (_QUALIFIERS, _FUNCTION, _TYPE, _ARROW))
# A method with a type before it, or with nothing.
_METHOD = rb"[ \t]*+(?!new |return |else |throw )(?:[\w<>,.?\[\]]+ +){0,6}(\w+)\([^();]*\)(?:[\w ,.:<>\[\]|]*)\{"
_WITH_METHODS = re.compile(rb"%s|\n%s" % (_BY_A_KEYWORD.pattern, _METHOD))
_DEFINITIONS = {
    extension: pattern
    for pattern, extensions in (
        (_IN_C, "c h cc hh cpp hpp cxx hxx cu cuh inc m mm"),
        (_BY_A_KEYWORD, "rs py pyx pyi go kt kts swift scala rb php pl pm lua ex exs zig td bzl"),
        (_WITH_METHODS, "java cs dart js jsx mjs cjs ts tsx mts sh bash"),
    )
    for extension in extensions.split()
}
# Blank lines, comments and attributes, which belong to what follows them.
_LEAD_IN = re.compile(rb"(?:\n[ \t]*(?:(?://|/\*|\*(?![\w(*])|# |#\[|@).*|\r?)(?=\n|\Z))*")
_OF_WHAT_FOLLOWS = re.compile(rb"\n[ \t]*(?:///|/\*\*|#\[|@)|\n[/#]|\n \*")
_GOES_ON = re.compile(rb"\n(?:[ \t{})]|# *(?:if|el|endif)|\w+:\r?(?:\n|\Z))")
_NO_NAMES = {b"if", b"for", b"while", b"switch", b"catch", b"return", b"function", b"operator", b"static_assert"}


def functions_of(file: FileDiff) -> dict[bytes, int]:
    """Each with about how many of its lines have changed. A class or a struct stands for what git cannot tell in it."""
    found: dict[bytes, int] = {}
    if not (pattern := _DEFINITIONS.get(file.path.rpartition(".")[2])) or not file.blobs[1]:
        return found
    for hunk in file.hunks or ():
        names = _defined(pattern, hunk.added) or _defined(pattern, hunk.removed)
        if (around := _named_by(pattern, hunk.heading)) and _is_inside(pattern, hunk.removed or hunk.added):
            names.append(around)
        for name in names:
            found[name] = found.get(name, 0) + 1 + (hunk.old_count + hunk.new_count) // len(names)
    return found


def _defined(pattern: re.Pattern[bytes], lines: bytes) -> list[bytes]:
    if not (found := pattern.findall(lines)):
        return found
    return [name for name in map(b"".join, found) if name not in _NO_NAMES and names_of(name)]


@lru_cache(1 << 12)
def _named_by(pattern: re.Pattern[bytes], heading: bytes) -> bytes | None:
    return next(iter(_defined(pattern, b"\n" + heading)), None)


def _is_inside(pattern: re.Pattern[bytes], lines: bytes) -> bool:
    """Git names the function above, also for lines that come after its end."""
    lead_in = _LEAD_IN.match(lines)
    start = lead_in.end() if lead_in else 0
    if start == len(lines):
        return bool(lines.strip()) and not _OF_WHAT_FOLLOWS.search(lines)
    return bool(_GOES_ON.match(lines, start)) and not pattern.match(lines, start)
