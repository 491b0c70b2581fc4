"""What a diff breaks for those who upgrade."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set

from bot.core.code.names import looks_like_code, names_of, tokens
from bot.core.code.patches import FileDiff
from bot.core.code.roles import role_of
from bot.core.code.summary import Break
from bot.core.commits.files import is_test

_FLAG = re.compile(rb"--(?<![\w-]--)[a-z]\w*(?:-\w+)+")
_CODE_SPAN = re.compile(rb"`+([^`\n]{3,200})`")


def made_public(path: str, added: bytes) -> Iterator[bytes]:
    """The names that these lines show to be public from now on. A flag has its dashes."""
    if (role := role_of(path)) == "changelog":
        return
    yield from filter(names_of, _FLAG.findall(added))
    if role == "manual":
        quoted = set(tokens(b" ".join(_CODE_SPAN.findall(added))))
        yield from (name for token in quoted for name in names_of(token) if looks_like_code(name))


def breaks(
    files: Sequence[FileDiff], gone: Set[bytes], renames: Mapping[bytes, bytes], is_public: Callable[[bytes], bool]
) -> dict[bytes, Break]:
    """Each under a name on its changed lines. `is_public` knows all that `made_public` has ever given."""
    found = {}
    for file in files if gone else ():
        if not is_test(file.old_path):
            for name in sorted(gone & {token.strip(b"-") for token in set(tokens(file.removed))}):
                dashes = "--" if is_public(b"--" + name) else ""
                if dashes or is_public(name):
                    now = renames.get(name)
                    found[name] = Break("removed", dashes + name.decode(), (now and dashes + now.decode()) or None)
    return found
