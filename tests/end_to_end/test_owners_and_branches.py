"""Areas that CODEOWNERS gives, areas of some branches only, and merges with paths of their own."""

import pytest

from bot.core.index.subscriptions import Subscription
from bot.core.query.query import only
from bot.render.blocks import as_text
from bot.services.admin.doctor_rules import by_history
from bot.services.history.scope import Scope
from bot.services.subscriptions.dead_ends import find_dead_ends
from bot.store.delivery import subscriptions
from bot.store.derived import writer
from bot.store.facts import repo_files
from tests.support.followed import PAIRS, on_a_pair
from tests.support.history import reply_to, store, titles
from tests.support.observing import heard, short
from tests.support.records import record


@pytest.fixture(params=PAIRS)
def repo(request, tmp_path, workspace):
    yield from on_a_pair(request, tmp_path, workspace)


def write(repo, path, text):
    (repo.folder / path).parent.mkdir(exist_ok=True)
    (repo.folder / path).write_text(text)
    repo.git("add", path)
    return repo.commit("Say who owns what")


def said(repo, question):
    return as_text(reply_to(repo.context, question, now=None))


def test_doctor_names_the_dialect_and_a_change_of_host_takes_effect(repo):
    def read_as(host, owner="@org/cart"):
        repo.configure(host=host, areas=[{"name": "Cart", "owners": [owner]}])
        repo.read()
        with repo.context.reading() as history:
            return str(list(by_history(Scope(repo.context, history))))

    write(repo, ".github/CODEOWNERS", "cart/.* @org/cart\n")
    ours = repo.commit("Add up", "cart/sum.c")
    assert "set host" in read_as("github")
    assert "spelling" in read_as("github", "@org/kart")
    assert "no line was found" in read_as("gitea")
    write(repo, ".gitea/CODEOWNERS", "/cart/ @org/cart\n")
    assert "regular expression" in read_as("gitea")
    write(repo, ".gitea/CODEOWNERS", "cart/.*[.]c @org/cart\n")
    assert read_as("gitea") == "[]" and repo.found("Cart").keys() == {ours}


def test_a_line_for_a_folder_takes_no_file_of_that_name(repo, monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 1)
    write(repo, "CODEOWNERS", "/tools/ @org/tools\n")
    repo.commit("Add a script", "tools")
    repo.git("rm", "tools")
    repo.commit("Drop the script")
    ours = repo.commit("Add a folder", "tools/a.c")
    repo.read()
    assert repo.found("owner:@org/tools").keys() == {ours}


def test_a_file_past_the_limit_is_named_and_the_last_one_stays_in_force(repo):
    repo.configure(areas=[{"name": "Search", "owners": ["@org/search"]}, {"name": "New", "owners": ["@org/new"]}])
    write(repo, "CODEOWNERS", "/search/ @org/search\n")
    ours = repo.commit("Rank", "search/rank.c")
    repo.read()
    write(repo, "CODEOWNERS", "/search/ @org/search @org/new\n" + "#" * (4 << 20))
    write(repo, ".mailmap", "Ada <ada@example.org>\n")
    repo.read()
    assert "CODEOWNERS is too large to read: the limit is 4 MB" in said(repo, "status")
    assert "no file" not in said(repo, "status") + said(repo, "areas")
    assert repo.found("Search").keys() == {ours}
    with repo.context.database.read() as connection:
        assert "Ada" in repo_files.load(connection, repo_files.MAILMAP, ["quill"])["quill"]
    write(repo, "CODEOWNERS", "/search/ @org/new\n")
    repo.read()
    assert "too large to read" not in said(repo, "status")
    assert repo.found("New").keys() == {ours}


async def test_owners_follow_the_file(repo, workspace):
    repo.configure(areas=[{"name": "Search", "channels": ["#amd"], "owners": ["Org/Search"], "exclude": ["*.md"]}])
    write(repo, "docs/CODEOWNERS", "* @org/all\n/search/ @org/search\n/search/vendor/ @org/all\n")
    await repo.tell()
    ours, mixed = repo.commit("Rank", "search/rank.c"), repo.commit("Both", "search/rank.c", "search/vendor/a.c")
    prose, index = repo.commit("Prose", "search/a.md"), repo.commit("Index", "index/a.c")
    repo.commit("Vendor", "search/vendor/a.c")
    await repo.tell()
    assert heard(workspace, "amd") == short(ours, mixed)
    assert repo.found("Search").keys() == {ours, mixed}
    assert repo.found("owner:@org/search").keys() == {ours, mixed, prose}
    assert "owned by @org/search" in said(repo, ours)

    write(repo, ".github/CODEOWNERS", "/index/ @org/search\n")
    gained, _ = repo.commit("More", "index/b.c"), repo.commit("No longer", "search/rank.c")
    await repo.tell()
    assert heard(workspace, "amd") == short(ours, mixed, gained)
    assert repo.found("Search").keys() == {index, gained}

    write(repo, ".github/CODEOWNERS", "/index/ @org/renamed\n")
    repo.read()
    assert "area Search: CODEOWNERS gives @org/search no file" in said(repo, "status")
    assert "Nothing in the history matches" in said(repo, "owner:@org/search")
    with repo.context.database.write() as connection:
        for owner in ("@org/search", "@org/renamed"):
            subscriptions.add(connection, Subscription("#cpu", (only("owner", owner),), "live"))
    with repo.context.reading() as history:
        (dead_end,) = find_dead_ends(Scope(repo.context, history))
    assert (
        dead_end.reason == "CODEOWNERS does not name “@org/search”"
        and dead_end.is_whole
        and dead_end.is_about_the_source
    )


def test_owners_come_from_a_default_branch_that_is_not_followed(repo):
    repo.configure(areas=[{"name": "Search", "owners": ["@org/search"]}], branches=["release"])
    ours = repo.commit("Rank", "search/rank.c")
    repo.git("branch", "release")
    repo.read()
    write(repo, ".github/CODEOWNERS", "/search/ @org/search\n")
    repo.read()
    assert repo.found("Search").keys() == {ours}


@pytest.mark.parametrize("seal_at", [1, 512])
def test_owners_mind_case_in_the_index_too(context, monkeypatch, seal_at):
    monkeypatch.setattr(writer, "SEAL_AT", seal_at)
    store(context, record("Upper", "Parser/a.c"), record("Lower", "lib/parser/a.c"), record("Prose", "Doc/a.md"))
    with context.database.write() as connection:
        repo_files.save(connection, "quill", {"CODEOWNERS": "* @all\nParser/ @syntax\n/Doc @docs\n**/Pars* @too"})
    found = [titles(context, f"owner:@{owner}", now=None) for owner in ("all", "too", "docs")]
    assert found == [["Lower"], ["Upper"], ["Prose"]]


async def test_an_area_hears_of_a_commit_when_it_reaches_its_branches(repo, workspace):
    stable = {"name": "Stable", "channels": ["#amd"], "prefixes": ["cpu"], "branches": ["!main"]}
    repo.configure(branches=["main", "release/*", "!release/tmp"], areas=[stable], fallback_channel="#cpu")
    for name in ("release/1", "release/tmp"):
        repo.git("branch", name)
    await repo.tell()
    on_main = repo.commit("Fix", "cpu/a")
    repo.git("checkout", "release/tmp")
    repo.commit("Try", "cpu/a")
    await repo.tell()
    assert (heard(workspace, "amd"), heard(workspace, "cpu")) == ([], short(on_main))
    assert repo.found("Stable").keys() == {repo.root}
    repo.git("branch", "--force", "release/1", "main")
    await repo.tell()
    assert (heard(workspace, "amd"), heard(workspace, "cpu")) == (short(on_main), short(on_main))
    assert repo.found("Stable").keys() == {repo.root, on_main}


def test_a_merge_is_listed_only_by_its_own_paths(repo):
    repo.git("checkout", "-b", "topic")
    side = repo.commit("Side", "docs/a.md")
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "--no-commit", "topic")
    merge = repo.commit("Merge topic", "gpu/amd/edit.c")
    repo.read()
    assert repo.found().keys() == repo.found("by ada").keys() == {repo.root, side}
    assert repo.found("ROCDL").keys() == repo.found("edit.c").keys() == {merge}
    assert "Merge topic" in said(repo, merge)
