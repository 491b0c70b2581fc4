"""What a file is to the names in it. Only its path decides, so a name counts alike as it comes and as it goes."""

import re
from functools import lru_cache
from typing import Literal

from bot.core.commits.files import is_lock_file

# Only a source keeps a name in the code. A generated file is not read at all, and nor is one that holds keys.
Role = Literal["source", "manual", "changelog", "lock", "generated"]

_GENERATED = re.compile(
    r"(?:^|/)(?:\.env(?:\.\w+)*|id_[a-z\d]+)$|[._-](?:min|pb|pb2|generated)\.\w+$|(?:^|/)(?:node_modules|__generated__)/"
    r"|\.(?:map|svg|snap|ipynb|csv|tsv|dat|pot?|eps|env|pem|key|crt|png|jpe?g|gif|ico|pdf|wasm|bin|zip|gz|jar|ttf|woff2?)$"
)
_CHANGELOG = re.compile(
    r"(?:^|/)(?:change[-_]?log|changes|news|history|releases|release[-_]?notes)(?:[-_.][\d.]+)?(?:\.(?:md|rst|txt))?$"
    r"|(?:^|/)\.?(?:change(?:log|s|set)s?(?:\.d)?|releases?|rel(?:ease[-_]?)?notes|news|blog|\w*_changes)/"
    r".*\.(?:mdx?|rst|adoc|txt)$"
)
_MANUAL = re.compile(
    r"^(?:docs?|documentation|man)/|\.(?:mdx?|markdown|rst|adoc|pod|texi?|[1-9])$|(?:^|/)(?:readme|todo)$"
    r"|(?<!cmakelists)(?<!requirements)(?<!meson_options)\.txt$"
)


@lru_cache(1 << 15)
def role_of(path: str) -> Role:
    path = path.lower()
    if _GENERATED.search(path):
        return "generated"
    if is_lock_file(path):
        return "lock"
    return "changelog" if _CHANGELOG.search(path) else "manual" if _MANUAL.search(path) else "source"
