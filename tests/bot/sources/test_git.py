"""What the git source makes of a history, read in place and through a mirror."""

import os
import random

import pytest

from bot.core.commits.commit import Commit, Identity, pack_blobs
from bot.core.errors import SourceError
from bot.sources import git_log
from bot.sources.git import GitSource
from bot.sources.source import Refs, Tag
from tests.support.repository import Repository

ADA = Identity("Ada Quill", "ada@example.org")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "project")


@pytest.fixture(params=["local", "mirror"])
def follow(request, tmp_path):
    return lambda folder: GitSource(folder if request.param == "local" else folder.as_uri(), tmp_path / "mirror")


def read(source, known=()):
    return [commit for batch in source.commits(source.refs().branches["main"], known) for commit in batch]


def shas(source, known=()):
    return [commit.sha for commit in read(source, known)]


def write_commit(repo, rest):
    """Puts a commit on main that git would refuse to make."""
    start = f"tree {repo.git('rev-parse', 'main^{tree}')}\nparent {repo.git('rev-parse', 'main')}\n".encode()
    sha = repo.git("hash-object", "-t", "commit", "-w", "--literally", "--stdin", feed=start + rest)
    repo.git("update-ref", "refs/heads/main", sha)
    return sha


def test_root_empty_and_renaming_commits(repo, follow):
    root = repo.commit("Start", "src/a.c", "README", body="Why.", when=100)
    empty = repo.commit("Nothing", when=200)
    repo.git("mv", "src/a.c", "src/b.c")
    moved = repo.commit("Move", when=300)
    readme, code = (repo.git("rev-parse", f"{root}:{path}") for path in ("README", "src/a.c"))
    none = "0" * 40
    assert read(follow(repo.folder)) == [
        Commit(
            root, (), ADA, "Start\n\nWhy.\n", ("README", "src/a.c"), 100, blobs=pack_blobs([none, readme, none, code])
        ),
        Commit(empty, (root,), ADA, "Nothing\n", (), 200),
        Commit(moved, (empty,), ADA, "Move\n", ("src/a.c", "src/b.c"), 300, blobs=pack_blobs([code, none, none, code])),
    ]


def test_an_octopus_merge_brings_its_sides_at_its_own_time(repo, follow):
    root = repo.commit("Start", when=100)
    for side in ("left", "right"):
        repo.git("switch", "-c", side, root)
        repo.commit(side, side, when=150)
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "-m", "Both", "left", "right", when=900)
    merge = repo.git("rev-parse", "main")
    landed = [(each.title, each.paths, each.landed, each.brought_by) for each in read(follow(repo.folder), [root])]
    assert landed == [("left", ("left",), 900, merge), ("right", ("right",), 900, merge), ("Both", (), 900, None)]


def test_odd_paths_and_line_ends_come_through(repo, follow):
    paths = (":100644 colon", "a\nb", "c\r\nd", 'quo"te', "日本語")
    repo.commit("Title\r\n\r\nBody\r", *paths)
    [commit] = read(follow(repo.folder))
    assert (commit.paths, commit.message, commit.title) == (paths, "Title\r\n\r\nBody\r\n", "Title")


def test_bytes_that_are_not_utf8_are_converted_or_replaced(repo, follow):
    repo.commit("Start", os.fsdecode(b"caf\xe9"), "next")
    people = b"author Ren\xe9 <r@example.org> 5 +0000\ncommitter C <c@example.org> 5 +0000\n"
    write_commit(repo, people + b"\nd\xe9j\xe0")
    write_commit(repo, people + b"encoding ISO-8859-1\n\nd\xe9j\xe0")
    repo.git("branch", os.fsdecode(b"br\xe9"))
    source = follow(repo.folder)
    first, undeclared, declared = read(source)
    assert first.paths == ("caf\ufffd", "next")
    assert (undeclared.author.name, undeclared.message) == ("Ren\ufffd", "d\ufffdj\ufffd")
    assert (declared.author.name, declared.message) == ("René", "déjà")
    assert "br\ufffd" in source.refs().branches


@pytest.mark.parametrize(
    ("rest", "title", "landed"),
    [
        (b"author A <a> never\ncommitter C <c> never\n\nNo date\n", "No date", 0),
        (b"author A <a> 77 +51800\ncommitter C <c> 77 +51800\n\nOdd zone\n", "Odd zone", 77),
        (b"author A <a> -9 +0000\ncommitter C <c> -9 +0000\n\nBefore 1970\n", "Before 1970", 0),
        (b"author  <> 77 +0000\ncommitter  <> 77 +0000\n\n", "", 77),
        (b"author A <a> 77 +0000\ncommitter C <c> 77 +0000\n\nCut\0off\n", "Cut", 77),
    ],
)
def test_a_malformed_commit_does_not_disturb_the_next(repo, follow, rest, title, landed):
    repo.commit("Start")
    repo.git("update-ref", "refs/tags/odd", write_commit(repo, rest))
    repo.commit("After", "file")
    _, odd, after = read(follow(repo.folder))
    assert (odd.title, odd.landed, after.paths) == (title, landed, ("file",))


def test_a_submodule_bump_counts_even_where_it_is_ignored(repo, follow):
    (repo.folder / ".gitmodules").write_text('[submodule "dep"]\npath = dep\nurl = ./dep\nignore = all\n')
    repo.git("add", ".gitmodules")
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},dep")
        repo.commit("Bump")
    assert read(follow(repo.folder))[-1].paths == ("dep",)


def test_tags_are_peeled_to_commits_or_left_out(repo, follow):
    sha = repo.commit("Start", "file", "other", when=100)
    repo.git("tag", "light")
    repo.git("tag", "-a", "v1", "-m", "One", when=200)
    repo.git("tag", "-a", "nested", "v1", "-m", "Of a tag", when=300)
    repo.git("tag", "tree", "main^{tree}")
    repo.git("tag", "blob", "main:file")
    repo.git("tag", "-a", "key", "main:other", "-m", "Of a blob")
    assert follow(repo.folder).refs().tags == {"light": Tag(sha, 100), "v1": Tag(sha, 200), "nested": Tag(sha, 300)}


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_an_empty_repository_is_followed_once_it_has_commits(tmp_path, follow, hash_name):
    repo = Repository(tmp_path / "project", f"--object-format={hash_name}")
    source = follow(repo.folder)
    source.probe()
    assert source.refs() == Refs(None, {}, {})
    sha = repo.commit("Start", "file")
    assert [(commit.sha, commit.paths) for commit in read(source)] == [(sha, ("file",))]


def test_force_push_deleted_branch_and_vanished_tip(repo, follow):
    root, old = repo.commit("Start"), repo.commit("Old")
    repo.git("branch", "topic")
    source = follow(repo.folder)
    assert source.refs().branches == {"main": old, "topic": old}
    repo.git("reset", "--hard", root)
    new = repo.commit("New")
    repo.git("branch", "-D", "topic")
    repo.git("branch", "topic/next")
    assert source.refs().branches == {"main": new, "topic/next": new}
    assert shas(source, [old]) == [new]
    assert shas(source, ["1" * 40, root]) == [new]
    assert shas(source, ["1" * 40]) == [root, new]
    assert source.graph([old, new], [root, "1" * 40]) == {old: (root,), new: (root,)}


def test_a_tip_that_is_not_there_is_an_error(repo, follow):
    repo.commit("Start")
    source = follow(repo.folder)
    source.refs()
    with pytest.raises(SourceError):
        list(source.commits("1" * 40, []))


def test_the_edge_of_a_shallow_clone_does_not_claim_every_file(repo, follow, tmp_path):
    for name in "abc":
        repo.commit(name, name)
    shallow = tmp_path / "shallow"
    repo.git("clone", "--depth=2", "--config=uploadpack.allowFilter=true", repo.folder.as_uri(), shallow)
    source = follow(shallow)
    assert [(commit.title, commit.paths) for commit in read(source)] == [("b", ()), ("c", ("c",))]
    known = [source.refs().branches["main"]]
    repo.commit("d", "d")
    repo.git("-C", shallow, "pull", "--ff-only")
    assert [commit.paths for commit in read(source, known)] == [("d",)]


def test_replace_refs_do_not_change_history(repo, tmp_path):
    made = [repo.commit(name, name) for name in "abc"]
    repo.git("replace", "--graft", made[2], made[0])
    repo.git("config", "core.useReplaceRefs", "true")
    assert shas(GitSource(repo.folder, tmp_path / "unused")) == made


def test_the_users_git_configuration_changes_nothing(repo, follow, tmp_path, monkeypatch):
    repo.commit("Début", "a", "z", ".mailmap")
    (repo.folder / ".mailmap").write_text("Someone Else <ada@example.org>\n")
    repo.git("mv", "a", "é")
    repo.commit("Move", ".mailmap")
    write_commit(repo, b"author A <a> 5 +51800\ncommitter C <c> 5 +51800\ngpgsig nonsense\n\nSigned\n")
    repo.git("notes", "add", "-m", "A note")
    repo.git("tag", "v1")
    plain = GitSource(repo.folder, tmp_path / "unused")
    expected = plain.refs(), read(plain)
    hook = tmp_path / "hooks/reference-transaction"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (tmp_path / "order").write_text("z\n")
    (tmp_path / "gitconfig").write_text(f"""
        [log]\nshowSignature = true\nshowRoot = false\nfollow = true\ndecorate = full\nmailmap = true\ndate = relative
        [diff]\nrenames = copies\norderFile = {tmp_path}/order\nrelative = true\nexternal = false
        [core]\nabbrev = 5\nquotePath = true\nhooksPath = {hook.parent}\npager = false
        [i18n]\nlogOutputEncoding = UTF-16
        [color]\nui = always
        [format]\npretty = oneline
        [init]\ndefaultBranch = other
        [transfer]\nfsckObjects = true
        [safe]\nbareRepository = explicit
        [remote "origin"]\nfetch = +refs/notes/*:refs/heads/notes/*
    """)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    source = follow(repo.folder)
    assert (source.refs(), read(source)) == expected


@pytest.mark.parametrize("seed", range(8))
def test_stretches_and_batches_give_what_one_piece_does(repo, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    made = repo.grow_at_random(rng, 90, skew=seed % 2 * 40)
    source = GitSource(repo.folder, tmp_path / "unused")
    known = rng.sample(made[:20], seed % 3)
    whole = read(source, known)
    monkeypatch.setattr(git_log, "_GRAPH_LIMIT", 5)
    monkeypatch.setattr(git_log, "_STRETCH", 3)
    monkeypatch.setattr(git_log, "BATCH_SIZE", 4)
    batches = list(source.commits(made[-1], known))
    assert [commit for batch in batches for commit in batch] == whole
    assert all(1 <= len(batch) <= 4 for batch in batches)


@pytest.mark.parametrize("kind", ["checkout", "bare", "worktree"])
def test_a_local_repository_is_never_written(repo, tmp_path, kind):
    sha = repo.commit("Start", "file")
    repo.git("tag", "v1")
    repo.git("clone", "--bare", ".", tmp_path / "bare")
    repo.git("worktree", "add", "-b", "side", tmp_path / "worktree")

    def files():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = files()
    source = GitSource(repo.folder if kind == "checkout" else tmp_path / kind, tmp_path / "mirror")
    source.probe()
    assert (source.refs().default_branch, shas(source)) == ("main", [sha])
    assert files() == before


def test_a_relative_path_is_read(repo, tmp_path, monkeypatch):
    sha = repo.commit("Start")
    monkeypatch.chdir(tmp_path)
    source = GitSource(repo.folder.relative_to(tmp_path), tmp_path / "unused")
    source.probe()
    assert shas(source) == [sha]


@pytest.mark.parametrize("name", ["plain", "missing"])
def test_a_folder_inside_a_repository_is_not_that_repository(repo, follow, name):
    repo.commit("Start", "plain/file")
    source = follow(repo.folder / name)
    for ask in (source.probe, source.refs):
        with pytest.raises(SourceError, match=r"repository|not a folder"):
            ask()
