import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.areas.branches import takes_branch
from bot.core.areas.codeowners import Codeowners, places

GITHUB = """\
# Made up.
*                 @org/all
*.js              @org/js   # a remark
/build/logs/      @Org/Logs
docs/*            docs@example.org
apps/             @org/apps
**/fixtures       @org/tests
lib/net           @org/net @ada
/lib/net/vendor
/my\\ notes/       @org/notes
!/lib/            @org/nobody
"""
GITLAB = """\
* @all
[Backend][2] @backend
lib/net/
/lib/db/ @dba
!*.md
/lib/db/guide.md @dba

^[Docs] @docs
*.md

[BACKEND]
/lib/db/old/ @archive
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n")])
@pytest.mark.parametrize(
    ("text", "path", "owners"),
    [
        (GITHUB, "README", "@org/all"),
        (GITHUB, "web/a.js", "@org/js"),
        (GITHUB, "build/logs/x/a.js", "@org/logs"),
        (GITHUB, "x/build/logs/a", "@org/all"),
        (GITHUB, "docs/a.md", "docs@example.org"),
        (GITHUB, "docs/deep/a.md", "@org/all"),
        (GITHUB, "x/apps/a", "@org/apps"),
        (GITHUB, "x/apps", "@org/all"),
        (GITHUB, "fixtures/a/b", "@org/tests"),
        (GITHUB, "lib/net/a.c", "@org/net @ada"),
        (GITHUB, "x/lib/net/a.c", "@org/all"),
        (GITHUB, "lib/net/vendor/a.c", ""),
        (GITHUB, "my notes/a", "@org/notes"),
        (GITHUB, "Apps/a.JS", "@org/all"),
        ("**/Handshake* @a", "lib/Handshake/ops.td", "@a"),
        ("**/Handshake* @a", "docs/handshake-runner.md", ""),
        ("/app/[id]/ @a", "app/[id]/page.ts", "@a"),
        ("/app/[id]/ @a", "app/i/page.ts", ""),
        ("a\\*b @a", "a*b", "@a"),
        ("a\\*b @a", "axb", ""),
        ("\\#a @a", "#a", ""),
        ("/foo/ @a", "foo", ""),
        ("/foo/** @a", "foo", ""),
        ("/foo @a", "foo", "@a"),
        ("*.py @ws/back:least_busy(2) @teams/sre:all", "a.py", "@ws/back @teams/sre"),
        ("[Search #ask-search] @search\nsearch/", "search/a.c", "@search"),
        ("[C#] @cs\n*.[ch]s # see the wiki", "a.cs", "@cs"),
        ("[A]\n\\#a @a # and @b, @@maintainer", "#a", "@a @b @@maintainer"),
        ("[Docs][ 2 ]@docs\n*.md", "a.md", "@docs"),
        (GITLAB, "x/lib/net/a.c", "@all @backend"),
        (GITLAB, "lib/db/a.c", "@all @dba"),
        (GITLAB, "lib/db/old/a.c", "@all @archive"),
        (GITLAB, "lib/db/guide.md", "@all @docs"),
    ],
)
def test_who_owns_a_file(text, path, owners, saved):
    assert Codeowners(saved(text)).of(path) == set(owners.split())


GITEA = r"""
.*\\.go @go # a remark
cart/.* @org/cart
/cart/(tax|vat)/.* tax
!(cart|docs)/.* @rest
docs/my\ notes\#1 @notes
docs/ @never
(?!x).* @never
!( @never
cart/.*
"""


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n")])
@pytest.mark.parametrize(
    ("path", "owners"),
    [
        ("cart/vat/a.go", "@go @org/cart @tax"),
        ("cart/ago", "@org/cart"),
        ("x/cart/a.c", "@rest"),
        ("Cart/a.c", "@rest"),
        ("docs/my notes#1", "@notes"),
        ("docs/a.md", ""),
    ],
)
def test_on_gitea_every_regular_expression_that_matches_counts(path, owners, saved):
    assert Codeowners(saved(GITEA), "gitea").of(path) == set(owners.split())


def test_a_regular_expression_cannot_hang_the_bot():
    codeowners = Codeowners("(.*a){30}b @slow\n(a+)+b @slow\n((.{99}){99}){99} @huge\na+ @a", "forgejo")
    assert codeowners.of("a" * 4000) == {"@a"}


PIECE = st.sampled_from(["a", "b", "/", "/", ".", ".*", "?", "*", "|", "(a|b/)", "(", ")", "[a/]", r"\.", "{0,2}", "$"])


@given(st.lists(PIECE, min_size=1, max_size=6).map("".join))
def test_the_index_passes_over_no_file_of_a_regular_expression(regex):
    codeowners = Codeowners("b" + regex.replace("\\", "\\\\") + " @x", "gitea")
    try:
        expected = re.compile(f"^b{regex}$").search
    except re.error:
        return
    for path in ["b", "ba", "a", "b/a", "b/b/a", "b/a.b", "a/b", "ba/b", "bb/a"]:
        assert bool(codeowners.of(path)) == bool(expected(path))
        assert codeowners.rules[0].pattern.covers(path) or not expected(path)


def test_each_host_looks_in_its_own_places_first():
    first = {host: places(host)[0] for host in ("github", "gitlab", "bitbucket")}
    assert first == {"github": ".github/CODEOWNERS", "gitlab": "CODEOWNERS", "bitbucket": ".bitbucket/CODEOWNERS"}
    assert places("forgejo") == (*places("gitea"), ".forgejo/CODEOWNERS")
    assert ".github/CODEOWNERS" not in places("gitea")


@pytest.mark.parametrize(
    ("patterns", "taken"),
    [
        (["main", "release/*", "!release/tmp"], "main release/1"),
        (["!release/tmp", "refs/heads/release/*"], "release/1"),
        (["!release/*"], "main"),
    ],
)
def test_which_branches_patterns_take(patterns, taken):
    assert [name for name in ("main", "release/1", "release/tmp") if takes_branch(patterns, name)] == taken.split()


def paths_of(*segments):
    return st.lists(st.sampled_from(segments), min_size=1, max_size=3).map("/".join)


SLASH = st.sampled_from(["", "/"])
RULE = st.tuples(SLASH, paths_of("a", "b", "B", "*", "**", "a*"), SLASH, st.sampled_from([" @x", " @y", ""]))


@given(st.lists(RULE.map("".join), max_size=6), paths_of("a", "b", "B", "ab"))
def test_passing_over_most_rules_changes_no_owner(lines, path):
    codeowners = Codeowners("\n".join(lines))
    matching = [rule.owners for rule in codeowners.rules if rule.matches(path)]
    assert codeowners.of(path) == (matching[-1] if matching else set())
    for owner in codeowners.owners:
        bearing = [gives for rule, gives in codeowners.grants(owner) if rule.matches(path)]
        assert (bearing[-1:] == [True]) == (owner in codeowners.of(path))
