import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.commits.hosts import Host, parse_url

SHA = "0123abc" * 5 + "01234"
ADDRESSES = [
    "https://github.com/example/quill",
    "git@gitlab.example.org:team/tools/quill.git",
    "https://codeberg.org/example/quill",
    "https://bitbucket.org/example/quill",
    "https://code.example.org/scm/tools/quill.git",
    "https://example.googlesource.com/tools/quill",
    "git@ssh.dev.azure.com:v3/example/tools/quill",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_host_reads_the_links_that_it_builds_and_no_others(address):
    host, other = Host.of(address), Host.of(address.replace("quill", "quill-docs"))
    assert host.parse(host.commit(SHA)) == ("commit", SHA)
    assert host.review(12) is None or host.parse(host.review(12)) == ("review", "12")
    assert host.parse(other.commit(SHA)) is None and other.parse(host.commit(SHA)) is None


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("pull/12/files#diff-1", ("review", "12")),
        (f"pull/12/commits/{SHA}", ("commit", SHA)),
        ("issues/30#issuecomment-1", ("issue", "30")),
        ("compare/v1.0...v1.1", ("compare", "v1.0..v1.1")),
        ("blob/main/src/commit/abcdef12/a%20b.c#L7", ("file", "src/commit/abcdef12/a b.c")),
        ("releases/tag/cli/v1.0", ("tag", "cli/v1.0")),
        ("actions/runs/1234567", None),
    ],
)
def test_pages(rest, expected):
    assert Host.of(ADDRESSES[0]).parse(f"www.GitHub.com/Example/quill/{rest}") == expected


@pytest.mark.parametrize(
    ("address", "kind", "pages"),
    [
        ("https://ada@x.example/scm/shop/demo.git", None, "https://x.example/projects/SHOP/repos/demo"),
        ("https://x.example/stash/scm/~ada/demo.git", None, "https://x.example/stash/users/ada/repos/demo"),
        ("ssh://git@x.example:7999/shop/demo.git", None, "https://x.example/projects/SHOP/repos/demo"),
        ("git@x.example:shop/demo.git", "bitbucket", "https://x.example/projects/SHOP/repos/demo"),
        ("https://x.example/projects/SHOP/repos/demo/browse", None, "https://x.example/projects/SHOP/repos/demo"),
        ("https://x.example/shop/demo", "bitbucket", "https://x.example/shop/demo"),
        ("git@bitbucket.org:shop/demo.git", None, "https://bitbucket.org/shop/demo"),
        ("https://x.example/pub/scm/git/git.git", None, "https://x.example/pub/scm/git/git"),
        ("https://gitlab.example/scm/shop/demo", None, "https://gitlab.example/scm/shop/demo"),
    ],
)
def test_bitbucket_servers_pages_are_not_where_its_clones_are(address, kind, pages):
    host = Host.of(address, kind)
    assert host.url == pages and Host.of(host.url, host.kind) == host


def test_bitbucket_servers_links():
    host = Host.of("https://x.example/scm/shop/demo.git")
    assert host.slug == "shop/demo"
    assert host.tag("v1") == f"{host.url}/browse?at=refs/tags/v1"
    assert host.compare("v1", "v2") == f"{host.url}/compare/commits?sourceBranch=v2&targetBranch=v1"
    assert host.parse(f"{host.url}/pull-requests/12/overview") == ("review", "12")
    assert host.parse(f"{host.url}/browse/src/a.c?at=main#7") == ("file", "src/a.c")
    assert parse_url("https://x.example/jira/browse/SHOP-1") is None


def test_a_link_holds_no_credentials():
    assert (
        Host.of("https://ada:hunter2@example.org/a/z.git").compare("a", "b") == "https://example.org/a/z/compare/a...b"
    )


@given(
    st.lists(st.sampled_from(["/", "pull", "+", "12", SHA, "..", "blob", "-", "?", "x.org"]), max_size=400).map("".join)
)
def test_any_link_can_be_read(url):
    place = parse_url(url)
    assert place is None or place.value.replace("..", "") in url.replace("..", "") or place.page == "compare"
