"""A pattern in the CODEOWNERS file of Gitea or Forgejo, which is a regular expression in Go's syntax."""

import re
from collections.abc import Callable

_PART = re.compile(
    r"(?P<character>\\[./#@ +()-]|[^\\\[\](){}|*+?.^$])(?![*+?{])"
    r"|(?P<anchor>[$^])"
    r"|\\[\WdswDSW]|\[\^?+[^\]\[\\]+\]|\((?!\?)(?:\\[^Q]|[^()\[\\])*+\)|\{[\d,]+\}|[^\\\[(|]"
)
_MOST_BYTES = 1 << 18  # for one compiled pattern


def outline(regex: str) -> str:
    """A glob for all that it matches and perhaps more, where `*` also stands for slashes."""
    glob, at = "", 0
    while part := _PART.match(regex, at):
        glob += part["character"][-1] if part["character"] else "" if part["anchor"] else "*"
        at = part.end()
    # Whatever is not understood may match anything, and after a `|` even the start may differ.
    return "*" if "|" in regex[at:] else glob + "*" * (at < len(regex))


def matcher(regex: str) -> Callable[[str], object]:
    """RE2 has Go's syntax and takes linear time, where `re` could take for ever. A bad pattern is a ValueError."""
    import re2  # only these hosts need it

    options = re2.Options()
    options.max_mem, options.log_errors, options.never_capture = _MOST_BYTES, False, True
    try:
        search: Callable[[str], object] = re2.compile(f"^{regex}$", options).search  # ungrouped, as the hosts have it
    except re2.error as error:
        raise ValueError(regex) from error
    return search
