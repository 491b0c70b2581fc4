"""Every shape of link that a code host has: built for messages, and read back from what people paste or cite."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self
from urllib.parse import quote, unquote, urljoin

HostKind = Literal["github", "gitlab", "gitea", "forgejo", "gitiles", "bitbucket", "azure"]
Page = Literal["commit", "review", "issue", "file", "compare", "tag"]


class _Shapes(NamedTuple):
    """What follows the repository's address."""

    commit: str
    review: str | None
    tag: str
    compare: str


_GITEA = _Shapes("/commit/{}", "/pulls/{}", "/releases/tag/{}", "/compare/{}...{}")
_SHAPES: dict[HostKind, _Shapes] = {
    "github": _Shapes("/commit/{}", "/pull/{}", "/releases/tag/{}", "/compare/{}...{}"),
    "gitlab": _Shapes("/-/commit/{}", "/-/merge_requests/{}", "/-/tags/{}", "/-/compare/{}...{}"),
    "gitea": _GITEA,
    "forgejo": _GITEA,
    "gitiles": _Shapes("/+/{}", None, "/+/refs/tags/{}", "/+log/{}..{}"),
    "bitbucket": _Shapes("/commits/{}", "/pull-requests/{}", "/commits/tag/{}", "/branches/compare/{1}%0D{0}"),
    "azure": _Shapes(
        "/commit/{}", "/pullrequest/{}", "?version=GT{}", "/branchCompare?baseVersion=GC{}&targetVersion=GC{}"
    ),
}
# Bitbucket Server and Data Center, which share only a name with bitbucket.org.
_BITBUCKET_SERVER = _Shapes(
    "/commits/{}", "/pull-requests/{}", "/browse?at=refs/tags/{}", "/compare/commits?sourceBranch={1}&targetBranch={0}"
)
_BITBUCKET_PAGES = re.compile(r"(.+/(?:projects|users)/[^/]+/repos/[^/]+)(?:/browse)?")
_BITBUCKET_CLONE = re.compile(r"(?P<server>\w+://.+?)(?P<scm>/scm)?/(?P<key>[^/]+)/(?P<name>[^/]+)")
# What a host leaves in a repository: in its messages, and in the names of its files.
_TRACES: list[tuple[HostKind, str, tuple[str, ...]]] = [
    ("forgejo", "", (".forgejo/",)),
    ("gitea", r"Merge pull request '.*' \([#!]\d+\) from |Reviewed-on: \S+/pulls/\d", (".gitea/",)),
    ("github", r"Merge pull request #\d+ from ", ()),
    ("gitlab", r"See merge request \S*!\d", (".gitlab/", ".gitlab-ci.yml")),
    ("bitbucket", r"Merge pull request #\d+ in \S+ from |Merge in \S+ from \S+ to ", (".bitbucket/",)),
]
_HINTS: dict[str, HostKind] = {
    "googlesource": "gitiles", "codeberg": "forgejo", "dev.azure.com": "azure", "visualstudio.com": "azure",
    **{kind: kind for kind in _SHAPES if kind != "azure"},
}  # fmt: skip
_SSH = re.compile(r"(?:(?:ssh|git)://(?:[^@/]+@)?([^/:]+)(?::\d+)?/|[^@/]+@([^/:]+):/?)(\S+)")
_AZURE_SSH = re.compile(r"https://ssh\.dev\.azure\.com/v3/([^/]+/[^/]+)/")

_SHA, _NUMBER, _END = "[0-9a-f]{7,64}", "[0-9]{1,9}", r"(?:[/?#^%.~].*)?"
# Tried in turn. Each is what follows the repository's address on some host.
_PAGE_SHAPES: list[tuple[Page, str]] = [
    ("commit", rf"/(?:pulls?|pull-requests)/{_NUMBER}/(?:commits|changes)/({_SHA}){_END}"),
    ("review", rf"/(?:pulls?|merge_requests|pull-requests|pullrequest|\+)/({_NUMBER}){_END}"),
    ("issue", rf"/(?:issues|work_items)/({_NUMBER}){_END}"),
    ("tag", r"/(?:releases/tag|commits/tag|\+/refs/tags|(?<=/-/)tags)/([^?#]+?)/?(?:[?#].*)?"),
    (
        "file",
        rf"/(?:(?:blob|blame|tree|raw|src(?:/branch|/commit|/tag)?)/[^/]+|\+/{_SHA}"
        rf"|\+/refs/heads/[^/]+)/([^?#]+).*",
    ),
    ("commit", rf"/(?:commits?|\+)/({_SHA}){_END}"),
    ("compare", r"/(?:compare|\+log)/([^?#]+?\.\.[^?#]+?)/?(?:[?#].*)?"),
]
# The earliest marker ends the repository's address: a file's path can hold a `commit/` or a `src/` too.
_PAGE = re.compile(
    rf"(?i)([^?#\s/]+(?:/[^?#\s/]+?)+?)(?:\.git)?(?:/-)?(?:{'|'.join(shape for _, shape in _PAGE_SHAPES)})"
)
_GERRIT_SHORT_LINK = re.compile(rf"(?:[^/]+/cl?|[^/]+-review\.[^/]+(?:/#/c)?)/({_NUMBER})(?:/[0-9]*)?")


class Place(NamedTuple):
    """Where a link points. A comparison's value is `FROM..TO`."""

    # Without scheme, in lower case. Empty in a short link, which names only a review server.
    repository: str
    page: Page
    value: str


def _plain(url: str) -> str:
    """The form in which two addresses of one repository are equal, but for case."""
    url = re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", url)
    return url.replace("-review.googlesource.com/c/", ".googlesource.com/")


def parse_url(url: str) -> Place | None:
    """Of any repository on any host, with or without the scheme."""
    url = re.sub(r"(/repos/[^/]+)/browse/", r"\1/blob/HEAD/", _plain(url[:2000]))  # a file on Bitbucket Server
    if found := _GERRIT_SHORT_LINK.fullmatch(url):
        return Place("", "review", found[1])
    if not (found := _PAGE.fullmatch(url)) or not found.lastindex:
        return None
    page, value = _PAGE_SHAPES[found.lastindex - 2][0], unquote(found[found.lastindex])
    value = value.replace("...", "..") if page == "compare" else value
    return Place(found[1].lower(), page, value.lower() if page == "commit" else value)


def slug_of(repository: str) -> str:
    """`owner/name`, as in `owner/name#12`."""
    return "/".join(re.sub(r"/(?:_git|repos)(?=/[^/]+$)", "", repository.lower()).split("/")[-2:])


def named_kind(location: str) -> HostKind | None:
    """The kind of host that a web or clone URL gives away."""
    server = re.sub(r"^(?:\w+://)?(?:[^/]*@)?", "", location).partition("/")[0].lower()
    if kind := next((kind for hint, kind in _HINTS.items() if hint in server.partition(":")[0]), None):
        return kind
    if (
        server.endswith(":7999")
        or re.search(r"(?<!/pub)/scm/[^/]+/[^/]+/?$", location)
        or _BITBUCKET_PAGES.match(location)
    ):
        return "bitbucket"
    return "azure" if "/_git/" in location else None


def traced_kind(messages: Iterable[str], files: Collection[str]) -> HostKind | None:
    """The kind of host that a repository's latest messages or its files give away."""
    text = "\n".join(messages)
    for kind, line, starts in _TRACES:
        if (line and re.search(f"(?m)^(?:{line})", text)) or any(file.startswith(starts) for file in files):
            return kind
    return None


def _bitbucket_address(url: str, is_ssh: bool) -> str:
    """A server's pages are not where its clones are."""
    if pages := _BITBUCKET_PAGES.fullmatch(url):
        return pages[1]
    clone = _BITBUCKET_CLONE.fullmatch(url)
    if clone and (clone["scm"] or is_ssh) and not clone["server"].lower().endswith("bitbucket.org"):
        owner = f"users/{clone['key'][1:]}" if clone["key"].startswith("~") else f"projects/{clone['key'].upper()}"
        return f"{clone['server']}/{owner}/repos/{clone['name']}"
    return url


@dataclass(frozen=True)
class Host:
    """One repository on the web."""

    url: str | None
    kind: HostKind

    @classmethod
    def of(cls, location: str | None, kind: HostKind | None = None) -> Self:
        """From a web or clone URL. A host that its name does not give away is taken to link as GitHub does."""
        location = re.sub(r"(?i)^(https?://)[^/]*@", r"\1", location or "")
        usual = named_kind(location)
        if ssh := _SSH.fullmatch(location):
            location = _AZURE_SSH.sub(r"https://dev.azure.com/\1/_git/", f"https://{ssh[1] or ssh[2]}/{ssh[3]}")
        if not re.fullmatch(r"https?://[^\s<>|]{1,300}", location, re.IGNORECASE):
            return cls(None, kind or "github")
        kind, location = kind or usual or "github", location.rstrip("/").removesuffix(".git")
        if kind == "gitiles":
            location = location.replace("/a/", "/", 1)
        return cls(_bitbucket_address(location, bool(ssh)) if kind == "bitbucket" else location, kind)

    @property
    def slug(self) -> str | None:
        return self.url and slug_of(self.url)

    @property
    def _shapes(self) -> _Shapes:
        is_server = self.kind == "bitbucket" and _BITBUCKET_PAGES.fullmatch(self.url or "")
        return _BITBUCKET_SERVER if is_server else _SHAPES[self.kind]

    def commit(self, sha: str) -> str | None:
        return self._page(self._shapes.commit, sha)

    def review(self, number: int) -> str | None:
        return self._page(self._shapes.review, str(number))

    def tag(self, name: str) -> str | None:
        return self._page(self._shapes.tag, name)

    def compare(self, old: str, new: str) -> str | None:
        return self._page(self._shapes.compare, old, new)

    def _page(self, shape: str | None, *values: str) -> str | None:
        return self.url and shape and self.url + shape.format(*map(quote, values))

    def of_submodule(self, location: str) -> "Host":
        """`.gitmodules` may give an address relative to this repository's."""
        return Host.of(urljoin(f"{self.url}/", location) if self.url and location.startswith(".") else location)

    def owns(self, url: str) -> bool:
        """Whether a link points into this repository."""
        theirs = _plain(url).lower().replace(".git/+", "/+")
        return self.url is not None and theirs.startswith(_plain(self.url).lower() + "/")

    def parse(self, url: str) -> tuple[Page, str] | None:
        """None for a link to another repository, or to no page that means something here."""
        place = parse_url(url)
        is_ours = place and self.url and place.repository == _plain(self.url).lower()
        return (place.page, place.value) if place and is_ours else None
