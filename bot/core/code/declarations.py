"""The functions and types that lines offer to other files, by their look alone."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from bot.core.code.patches import Hunk

_LONGEST_SIGNATURE = 1500
_EXPORT_MACRO = re.compile(rb"\s*(?:[A-Z\d]+_)*(?:[A-Z]*API|EXPORT|EXTERN|PUBLIC)(?:_[A-Z]+)*\b")
_OUTSIDE_BRACKETS = re.compile(rb"[-=]>|[][(){}<>,]")
_COMMENT = re.compile(rb"//.*|/\*.*?\*/|# .*|#\[.*?\]")
# What callers need not mind: the path to a type, a lifetime, and how an argument is held.
_INCIDENTAL = re.compile(
    rb"\w+(?:::|\.)(?=\w)|'\w+|\b(?:const|mut|struct|enum|final|dyn|[A-Z_]*RESTRICT)\b|<'\w+>|[&\s]"
)
_RESULT = re.compile(rb"\s*->([^{;\n]*?)(?:\bwhere\b.*)?(?:[{;\n]|$)")
_OWNER = re.compile(rb"(?:(?:public |final |abstract )*(?:class|struct) (?:[A-Z_]+ (?=[A-Z]))?|impl(?:<.*?>)? )(\w+)")
_LAST_WORD = re.compile(rb"(?<=[\w>*&])([ *&]+)\w+\s*$")


class Style(NamedTuple):
    """How a family of languages writes them."""

    # It ends after the name, which is the group `function` or `type`.
    declaration: re.Pattern[bytes]
    # A line in the middle of a list of parameters.
    parameters: re.Pattern[bytes]
    # What a caller depends on in `name: type`, or in `type name`.
    binds: str
    # A function that loses its line is gone: it has no overloads, and its type inherits none.
    shows_all: bool = False


def _style(declaration: bytes, parameters: bytes, binds: str, shows_all: bool = False) -> Style:
    return Style(re.compile(rb"\n" + declaration), re.compile(rb"(?:\n%s\r?)*" % parameters), binds, shows_all)


_TYPE_FIRST = rb" {2,}(?:[\w:<>*&]+ ){1,4}[*&]*\w+(?:, (?:[\w:<>*&]+ ){1,4}[*&]*\w+)*(?:,|\);)"
_TYPE_LAST = (
    rb" {2,8}(?:mut )?\w+\??: (?:[&(\[]|impl |[A-Z]|[iuf](?:\d|size)|bool|str|int|float|number)"
    rb"(?:(?!\w\(|::[A-Z]\w*,).)*,"
)
_HEADER = _style(
    rb"(?:(?:class|struct|enum(?: class)?) (?:[A-Z_]+ )?(?P<type>\w+)(?= *(?:final )?[:{])"
    rb"| {0,4}(?!return|else|typedef|friend|new|throw|using)"
    rb"(?:[A-Za-z_][\w:<>,]*[ *&]+){1,6}(?P<function>[A-Za-z]\w*)(?=\())",
    _TYPE_FIRST, "type first",
)  # fmt: skip
_MEMBERS = _style(
    rb"[ \t]*public (?:[\w<>,.?\[\]]+ ){0,6}?"
    rb"(?:(?:class|interface|enum|record|struct) (?P<type>\w+)|(?P<function>\w+)(?=\())",
    _TYPE_FIRST, "type first",
)  # fmt: skip
_RUST = _style(
    rb" {0,4}pub (?:(?:(?:const|async|unsafe) )*fn (?P<function>\w+)|(?:struct|enum|trait|type) (?P<type>\w+))",
    _TYPE_LAST, "type last", True,
)  # fmt: skip
_PYTHON = _style(
    rb"(?: {4})?(?:(?:async )?def (?P<function>[A-Za-z]\w*)|class (?P<type>[A-Za-z]\w*))", _TYPE_LAST, "name"
)
_GO = _style(
    rb"(?:func (?:\(\w* ?\*?[A-Z][^()]*\) )?(?P<function>[A-Z]\w*)|type (?P<type>[A-Z]\w*))", b"(?!)", "go", True
)
_SCRIPT = _style(
    rb"export (?:default |async |abstract |declare )*"
    rb"(?:function\*? (?P<function>\w+)|(?:class|interface|enum|type|const) (?P<type>\w+))",
    _TYPE_LAST, "type last", True,
)  # fmt: skip
_STYLES = {"rs": _RUST, "py": _PYTHON, "go": _GO, "java": _MEMBERS, "cs": _MEMBERS}
_STYLES |= dict.fromkeys(("h", "hh", "hpp", "hxx"), _HEADER) | dict.fromkeys(("js", "mjs", "ts"), _SCRIPT)


class Declaration(NamedTuple):
    name: bytes
    # What stands before the name on its line, and after it in the hunk. The latter is None for a type.
    before: bytes
    after: bytes | None

    @property
    def has_an_export_macro(self) -> bool:
        return _EXPORT_MACRO.match(self.before) is not None

    @property
    def is_a_member(self) -> bool:
        return self.before.startswith((b" ", b"\t", b"func ("))


def style_of(path: str) -> Style | None:
    return _STYLES.get(path.rpartition(".")[2])


def is_out_of_reach(style: Style, heading: bytes) -> bool:
    """In a header's private part, or in a body, where a local variable looks like a function."""
    return style is _HEADER and (b"(" in heading or heading.startswith(b"private:")) and not owner_in(heading)


def owner_in(heading: bytes) -> bytes | None:
    """The type that git's heading for a hunk names, if it is one's."""
    found = _OWNER.match(heading)
    return found and found[1]


def declarations(style: Style, lines: bytes) -> Iterator[Declaration]:
    for found in style.declaration.finditer(lines):
        start, end = found.span(found.lastgroup or 0)
        after = lines[end : end + _LONGEST_SIGNATURE] if found.lastgroup == "function" else None
        yield Declaration(lines[start:end], lines[found.start() + 1 : start], after)


def around(style: Style, hunk: Hunk) -> tuple[Declaration, Declaration] | None:
    """The old and the new function, as far as a hunk shows them that lies among its parameters."""
    opened = hunk.heading.endswith((b"(", b",")) and _opened_by(style, hunk.heading)
    if opened and style.parameters.fullmatch(hunk.removed) and style.parameters.fullmatch(hunk.added):
        return opened._replace(after=b"(" + hunk.removed), opened._replace(after=b"(" + hunk.added)
    return None


@lru_cache(1 << 10)
def _opened_by(style: Style, heading: bytes) -> Declaration | None:
    return None if b")" in heading else next(declarations(style, b"\n" + heading), None)


def still_serves(style: Style, old: Declaration, new: Declaration) -> bool:
    """Whether a call of the old one fits the new one. It does, unless the lines show otherwise."""
    if old.after is None or new.after is None:
        return True
    (before, old_rest), (after, new_rest) = _parameters(old.after), _parameters(new.after)
    if (old_rest is None) != (new_rest is None):
        return True
    if (b"async " in old.before) != (b"async " in new.before):
        return False
    if style.binds == "type last" and old_rest is not None and _result(old_rest) != _result(new_rest or b""):
        return False
    if style.binds == "name":  # new ones may stand anywhere among those that are given by name
        known = {_bound(style, each) for each in before}
        after = [each for each in after if _bound(style, each) in known or not _is_optional(each)]
    return all(
        now is not None and (_is_optional(now) if was is None else _bound(style, was) == _bound(style, now))
        for was, now in zip_longest(before, after)
    )


def _parameters(after: bytes) -> tuple[list[bytes], bytes | None]:
    """Those in the first round brackets, and what follows them. That is None if the hunk ends first."""
    text = _COMMENT.sub(b"", after).partition(b"(")[2]
    found, start, depth, rest = [], 0, 0, None
    for mark in _OUTSIDE_BRACKETS.finditer(text):
        depth += (mark[0] in b"([{<") - (mark[0] in b")]}>")
        if depth < 0:
            text, rest = text[: mark.start()], text[mark.end() :]
            break
        if not depth and mark[0] == b",":
            found.append(text[start : mark.start()])
            start = mark.end()
    return [each for each in map(bytes.strip, (*found, text[start:])) if each not in (b"", b"void", b"/")], rest


def _is_optional(parameter: bytes) -> bool:
    return b"=" in parameter.partition(b"<")[0] + parameter.rpartition(b">")[2] or bool(
        re.search(rb"^\*|\.\.\.|\?:", parameter)
    )


def _bound(style: Style, parameter: bytes) -> bytes:
    parameter = parameter.partition(b"=")[0].strip()
    match style.binds:
        case "name":
            return parameter.partition(b":")[0].strip()
        case "type last":
            parameter = parameter.partition(b":")[2]
        case "go":
            parameter = parameter.rpartition(b" ")[2]
        case _:
            parameter = _LAST_WORD.sub(rb"\1", parameter)
    return _INCIDENTAL.sub(b"", parameter)


def _result(rest: bytes) -> bytes:
    found = _RESULT.match(rest)
    return _INCIDENTAL.sub(b"", found[1]) if found else b""
