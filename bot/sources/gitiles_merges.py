"""A merge's own paths. Gitiles' log gives none, so they come from the headers of its patch."""

import base64
import codecs
import re
from collections.abc import Iterator
from typing import IO

from bot.core.commits import merges
from bot.core.commits.commit import Commit
from bot.core.errors import SourceError
from bot.sources.gitiles_client import GitilesClient, NotFoundError, RefusedError, TooLargeError
from bot.sources.gitiles_walk import Walk
from bot.sources.spool import Spool

_PIECE_BYTES = 1 << 16
_LONGEST_HEADER = 1 << 15
# Every line of a hunk starts with a sign or a space, so none can pass for a header.
_HEADER = re.compile(
    rb'^(?:diff --git (?P<quote>"?)a/(?P<same>.+)(?P=quote) (?P=quote)b/(?P=same)(?P=quote)'
    rb'|(?:rename from|rename to|copy to) (?P<moved_quote>"?)(?P<moved>.+)(?P=moved_quote))$',
    re.MULTILINE,
)


def explain(client: GitilesClient, merge: Commit) -> dict[str, str]:
    """As `merges.explain`. A patch that the server withholds, or that is too large, leaves the merge without paths."""
    try:
        with client.open_text(f"+diff/{merge.parents[0]}..{merge.sha}") as patch:
            merge.paths = tuple(sorted(set(_paths_in(patch))))
    except (NotFoundError, RefusedError, TooLargeError):
        return {}
    brought = Spool()
    brought.extend((0, commit) for commit in Walk(client, merge.sha, merge.parents[:1], with_paths=True).commits())
    return merges.explain(merge, brought.landed_on(merge.sha))


def _paths_in(patch: IO[bytes]) -> Iterator[str]:
    unfinished = b""
    while piece := patch.read(_PIECE_BYTES):
        try:
            lines, _, rest = (unfinished + base64.b64decode(piece)).rpartition(b"\n")
        except ValueError:
            raise SourceError("the answer to +diff is not a patch in base64") from None
        unfinished = rest[:_LONGEST_HEADER]
        for header in _HEADER.finditer(lines):
            path = header["same"] or header["moved"]
            if header["quote"] or header["moved_quote"]:
                path = codecs.decode(path, "unicode_escape").encode("latin-1", "replace")
            yield path.decode(errors="replace")
