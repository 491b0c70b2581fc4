"""Whom a file is for, by its path."""

import re
from functools import lru_cache
from typing import Literal

from bot.core.code.roles import role_of
from bot.core.commits.files import is_test

# Users run what is shipped, copy from examples and read guides. The rest is the project's own business.
Audience = Literal["shipped", "example", "guide", "inward"]

_EXAMPLE = re.compile(r"(?:^|/)_?(?:examples?|samples?|tutorials?|demos?)/|^apps/[^/]+/")
_FOREIGN = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?[^/]*|(?:third|3rd)[-_]?party|deps|dependencies|external|\.[^/]+)/")
_INWARD = re.compile(
    r"(?:^|[/_-])(?:\w*tests?|testing|test(?:suite|utils?|case)s?|fuzz\w*|bench(?:es|marks?|marking)?|ci|scripts?"
    r"|build[-_]?tools|xtask|hack|m4|experimental|playground|dockerfile)(?:[/_.-]|$)|\.(?:s?css|less|html|sh|bazel|bzl)$"
)
_FOR_CONTRIBUTORS = re.compile(r"contribut|internal[s/]|(?:^|/)(?:agents|claude|hacking|todo)\.")


@lru_cache(1 << 15)
def audience_of(path: str) -> Audience:
    role, path = role_of(path), path.lower()
    if role not in ("source", "manual") or _FOREIGN.search(path) or is_test(path):
        return "inward"
    if _EXAMPLE.search(path):
        return "example" if role == "source" or not path.endswith((".md", ".rst")) else "guide"
    if role == "manual":
        return "inward" if _FOR_CONTRIBUTORS.search(path) else "guide"
    return "inward" if _INWARD.search(path) else "shipped"
