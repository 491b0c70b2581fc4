"""The functions that a diff touches, by git's headings and by the look of a definition."""

import re
from functools import lru_cache

from bot.core.code.names import names_of
from bot.core.code.patches import FileDiff

_HAS_FUNCTIONS = re.compile(
    r"\.(?:[ch](?:pp|xx)?|cc|hh|cuh?|inc|mm?|rs|pyx?|go|[cm]?[jt]sx?|java|kts?|cs|swift|scala|rb|php|p[lm]|lua|exs?|zig"
    r"|dart|(?:ba)?sh|td|bzl)$"
)
_QUALIFIERS = (
    rb"(?:(?:pub(?:\([\w ]*\))?|public|private|protected|export|default|async|unsafe|const|static|final|abstract|local"
    rb'|override|extern(?: "\w+")?) +)*'
)
_FUNCTION = rb"(?:fn|c?p?defp?|fun|func(?: \([^()]*\))?|function\*?|sub) +(?:self\.)?(\w+)"
_TYPE = rb"(?:class|struct|enum|trait|interface|type) +(?:[A-Z_]+ +(?=[A-Z]))?(\w+)\b(?! *[*&;]| +\w+ *[(=;,\[])"
# As in C, where a definition starts in the first column, and a call at that place is a macro's.
_BEFORE_A_BRACKET = rb"(?=[A-Za-z_])(?:[\w:<>,*&\[\] ]{0,200}?[ *&:])?~?(?![A-Z\d_]+ ?\()(\w+) ?\("
_ARROW = rb"(?:export +)?const +(\w+) *= *(?:async *)?(?:\(|function)"
_DEFINITION = re.compile(
    rb"\n(?:[ \t]*%s(?:%s|%s)|(?:%s|%s)(?!.*;\r?$))" % (_QUALIFIERS, _FUNCTION, _TYPE, _ARROW, _BEFORE_A_BRACKET),
    re.MULTILINE,
)
# Blank lines, comments and attributes, which belong to what follows them.
_LEAD_IN = re.compile(rb"(?:\n[ \t]*(?:(?://|/\*|\*(?![\w(*])|# |#\[|@).*|\r?)(?=\n|\Z))*")
_OF_WHAT_FOLLOWS = re.compile(rb"\n[ \t]*(?:///|/\*\*|#\[|@)|\n[/#]|\n \*")
_GOES_ON = re.compile(rb"\n(?:[ \t{})]|# *(?:if|el|endif)|\w+:\r?(?:\n|\Z))")
_NO_NAMES = {b"if", b"for", b"while", b"switch", b"return", b"import", b"impl", b"func", b"var", b"const", b"pub"}


def functions_of(file: FileDiff) -> dict[bytes, int]:
    """Each with about how many of its lines have changed. A class or a struct stands for what git cannot tell in it."""
    found: dict[bytes, int] = {}
    for hunk in file.hunks if file.hunks and _HAS_FUNCTIONS.search(file.path) else ():
        names = [*_defined(hunk.added), *_defined(hunk.removed)]
        if hunk.heading and (around := _named_by(hunk.heading)) and _is_inside(hunk.removed or hunk.added):
            names.append(around)
        for name in names:
            found[name] = found.get(name, 0) + 1 + (hunk.old_count + hunk.new_count) // len(names)
    return found


def _defined(lines: bytes) -> list[bytes]:
    names = [b"".join(groups) for groups in _DEFINITION.findall(lines)]
    return [name for name in names if name not in _NO_NAMES and names_of(name)] if names else names


@lru_cache(1 << 12)
def _named_by(heading: bytes) -> bytes | None:
    return next(iter(_defined(b"\n" + heading)), None)


def _is_inside(lines: bytes) -> bool:
    """Git names the function above, also for lines that come after its end."""
    lead_in = _LEAD_IN.match(lines)
    start = lead_in.end() if lead_in else 0
    if start == len(lines):
        return bool(lines.strip()) and not _OF_WHAT_FOLLOWS.search(lines)
    return bool(_GOES_ON.match(lines, start)) and not _DEFINITION.match(lines, start)
