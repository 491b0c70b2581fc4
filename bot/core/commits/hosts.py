"""Where a commit and its review are on the web."""

import re
from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import quote

HostKind = Literal["github", "gitlab", "gitea", "forgejo", "gitiles", "bitbucket"]

# The paths of a commit, a review and a tag.
_PATHS: dict[HostKind, tuple[str, str | None, str]] = {
    "github": ("commit", "pull", "releases/tag"),
    "gitlab": ("-/commit", "-/merge_requests", "-/tags"),
    "gitea": ("commit", "pulls", "releases/tag"),
    "forgejo": ("commit", "pulls", "releases/tag"),
    "gitiles": ("+", None, "+/refs/tags"),
    "bitbucket": ("commits", "pull-requests", "commits/tag"),
}
_HINTS: dict[str, HostKind] = {"googlesource": "gitiles", "codeberg": "forgejo", **{kind: kind for kind in _PATHS}}
_SSH = re.compile(r"(?:(?:ssh|git)://(?:[^@/]+@)?([^/:]+)(?::\d+)?/|[^@/]+@([^/:]+):/?)(\S+)")


@dataclass(frozen=True)
class Host:
    url: str | None
    kind: HostKind

    @classmethod
    def of(cls, location: str | None, kind: HostKind | None = None) -> Self:
        """From a web or clone URL. A host that its name does not give away is taken to link as GitHub does."""
        location = location or ""
        if ssh := _SSH.fullmatch(location):
            location = f"https://{ssh[1] or ssh[2]}/{ssh[3]}"
        if not re.fullmatch(r"https?://[^\s<>|]{1,300}", location, re.IGNORECASE):
            return cls(None, kind or "github")
        server = location.split("/")[2].lower()
        kind = kind or next((kind for hint, kind in _HINTS.items() if hint in server), "github")
        if kind == "gitiles":
            location = location.replace("/a/", "/", 1)
        return cls(location.rstrip("/").removesuffix(".git"), kind)

    def commit(self, sha: str) -> str | None:
        return self.url and f"{self.url}/{_PATHS[self.kind][0]}/{sha}"

    def review(self, number: int) -> str | None:
        path = _PATHS[self.kind][1]
        return self.url and path and f"{self.url}/{path}/{number}"

    def tag(self, name: str) -> str | None:
        return self.url and f"{self.url}/{_PATHS[self.kind][2]}/{quote(name)}"

    def owns(self, url: str) -> bool:
        """Whether a link points into this repository."""
        if not self.url:
            return False
        ours, theirs = (re.sub(r"^https?://(www\.)?", "", text.lower()) for text in (self.url, url))
        if self.kind == "gitiles":
            theirs = theirs.replace("-review.googlesource.com/c/", ".googlesource.com/").replace(".git/+", "/+")
        return theirs.startswith(ours + "/")
