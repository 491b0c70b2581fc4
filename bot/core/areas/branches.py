"""Which branches a list of patterns takes."""

from collections.abc import Sequence
from fnmatch import fnmatchcase


def takes_branch(patterns: Sequence[str], branch: str) -> bool:
    """`!pattern` leaves branches out, wherever it stands. A list of only those takes all the rest."""

    def matches(pattern: str) -> bool:
        return fnmatchcase(branch, pattern.removeprefix("!").removeprefix("refs/heads/"))

    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    unwanted = [pattern for pattern in patterns if pattern.startswith("!")]
    return (not wanted or any(map(matches, wanted))) and not any(map(matches, unwanted))
