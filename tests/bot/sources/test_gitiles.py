import random

import pytest

from bot.core.commits import merges
from bot.core.errors import SourceError
from bot.sources import gitiles
from bot.sources.git import GitSource
from bot.sources.gitiles import GitilesSource
from bot.sources.source import Refs, Tag
from tests.support.git_server import reply
from tests.support.gitiles import FakeGitiles
from tests.support.repository import Repository


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "project")


@pytest.fixture
def server(repo):
    with FakeGitiles(repo, page_cap=3) as server:
        yield server


@pytest.fixture
def source(server):
    return GitilesSource(server.url, None, 30)


def read(source, tip, known=()):
    return [commit for batch in source.commits(tip, known) for commit in batch]


def shas(source, tip, known=()):
    return [commit.sha for commit in read(source, tip, known)]


def grow(repo, count, title="Step"):
    return [repo.commit(f"{title} {number}") for number in range(count)]


def test_refs_give_the_default_branch_and_peeled_tags(repo, server, source):
    assert source.refs() == Refs(None, {}, {})
    first, second = grow(repo, 2)
    repo.git("tag", "light", first)
    repo.git("tag", "-a", "v1.0", "-m", "One")
    repo.git("update-ref", "refs/changes/01/1/1", first)
    repo.git("switch", "-c", "release/1", first)
    annotated = repo.git("rev-parse", "v1.0")
    tags = {"light": Tag(first, None, False), "v1.0": Tag(annotated, None, False)}
    assert source.refs() == Refs("release/1", {"main": second, "release/1": first}, tags)
    assert [source.peel(sha) for sha in (first, annotated, repo.git("rev-parse", "@^{tree}"))] == [first, second, None]
    repo.git("pack-refs", "--all")
    assert source.refs().tags["v1.0"] == Tag(second, None)
    assert not any(seen.path.endswith("+refs") for seen in server.requests)


def test_a_branch_where_head_is_does_not_become_the_default(repo, source):
    grow(repo, 1)
    repo.git("branch", "-m", "stable")
    assert source.refs().default_branch == "stable"
    repo.git("branch", "main")
    assert source.refs().default_branch == "stable"


def test_a_gitiles_without_gerrit_takes_the_token_at_its_plain_address(repo):
    tip = repo.commit("Only")
    with FakeGitiles(repo, authorization="Bearer made-up", standalone=True) as server:
        assert GitilesSource(server.url, "made-up", 30).refs().branches == {"main": tip}
    assert sum(seen.path.startswith("/a/") for seen in server.requests) == 1


@pytest.mark.parametrize("seed", range(12))
def test_random_histories_read_as_they_do_with_git(repo, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    made = repo.grow_at_random(rng, 40, skew=seed % 3 * 4)
    tip, reachable = made[-1], repo.git("rev-list", "main").split()
    git = GitSource(repo.folder, tmp_path / "unused")
    monkeypatch.setattr(merges, "explain", lambda merge, _: merges.keep_only(merge, set()) or {})
    monkeypatch.setattr(gitiles, "_MERGES_EXPLAINED", 0)  # their paths have tests of their own
    with FakeGitiles(repo, page_cap=rng.randint(4, 9)) as server:
        source = GitilesSource(server.url, None, 30)
        assert read(source, tip) == read(git, tip)
        assert source.graph([tip], []) == git.graph([tip], [])
        previous = [rng.choice(reachable)]
        assert read(source, tip, previous) == read(git, tip, previous)

        known = rng.choices(made, k=3)  # some are hidden, as no ref reaches them
        new = set(reachable) - set(repo.git("rev-list", *known).split())
        ours, theirs = ([commit for commit in read(each, tip, known) if commit.sha in new] for each in (source, git))
        assert ours == theirs
        assert len(ours) == len(new)


def test_a_long_log_comes_in_batches(repo, source, monkeypatch):
    monkeypatch.setattr(gitiles, "BATCH_SIZE", 4)
    made = grow(repo, 7)
    assert [[commit.sha for commit in batch] for batch in source.commits(made[-1], [])] == [made[:4], made[4:]]


def test_a_push_takes_one_request_and_no_push_takes_none(repo, server, source):
    made = grow(repo, 6)
    assert shas(source, made[-1], [made[0], made[-1]]) == []
    assert shas(source, made[-1], [made[-3], made[0]]) == made[-2:]
    assert [seen.path for seen in server.requests] == [f"/project/+log/{made[-3]}..{made[-1]}"]


def test_a_push_during_the_read_does_not_shift_the_pages(repo, server, source):
    made = grow(repo, 7)

    def push_then_answer(request):
        repo.commit("Late")
        server.answer(request, server.requests[-1])

    server.faults += [None, push_then_answer]
    assert shas(source, made[-1]) == made


def test_a_vanished_tip_gives_way_to_the_next_or_to_none(repo, source):
    made = grow(repo, 4)
    repo.git("reset", "--hard", made[2])
    tip = repo.commit("Rewritten")
    assert shas(source, tip, [made[3], made[1]]) == [made[2], tip]
    assert shas(source, tip, [made[3]]) == [*made[:3], tip]


def test_a_rewind_brings_nothing(repo, source):
    made = grow(repo, 3)
    assert shas(source, made[0], [made[2]]) == []


@pytest.mark.parametrize("fork", [-1, -4], ids=["at a known tip", "behind a known tip"])
def test_a_new_branch_does_not_download_what_another_tip_covers(repo, server, source, fork):
    made = grow(repo, 24)
    repo.git("switch", "--orphan", "pages")
    unrelated = repo.commit("Site")
    repo.git("switch", "-c", "release", made[fork])
    new = grow(repo, 4, "Fix")
    assert shas(source, new[-1], [unrelated, made[-1]])[-4:] == new
    assert server.commits_sent < 12


def test_graph_reaches_tags_off_the_branches_and_skips_one_of_a_tree(repo, server, source):
    base, tip = grow(repo, 2)
    repo.git("switch", "-c", "old", base)
    first, second = grow(repo, 2, "Fix")
    tree = repo.git("rev-parse", "HEAD^{tree}")
    assert source.graph([second, first, tree, base], [tip]) == {first: (base,), second: (first,)}
    assert not any("name-status" in seen.query for seen in server.requests)


def test_an_unknown_tip_is_an_error(repo, source):
    with pytest.raises(SourceError, match="no such project or commit"):
        read(source, "1" * 40, grow(repo, 1))


@pytest.mark.parametrize(
    ("second_page", "cause"),
    [
        (reply(200, b')]}\'\n{"log": []}'), "did not continue"),
        (reply(200, b')]}\'\n{"log": [{"commit": "abc"}]}'), "record 1: commit"),
        (reply(200, b')]}\'\n{"log": 5}'), "cannot use the Gitiles log"),
        (reply(200, b')]}\'\n{"log": [{"comm'), "not valid JSON"),
        (reply(404), "404"),
        (reply(500), "500"),
    ],
)
def test_a_bad_page_fails_the_read_before_any_commit_is_given(repo, server, source, second_page, cause):
    made = grow(repo, 5)
    server.faults += [None, second_page]
    with pytest.raises(SourceError, match=cause):
        next(source.commits(made[-1], []))


def test_a_log_that_ends_early_is_an_error(repo, server, source):
    server.faults.append(reply(200, b'{"log": []}'))
    with pytest.raises(SourceError, match="ended without"):
        read(source, repo.commit("Only"))


@pytest.mark.parametrize("body", [b"[]", b'{"refs/heads/main": {"value": "--all"}}', b'{"id": "x"}'])
def test_other_json_is_not_taken_for_refs(server, source, body):
    server.faults.append(reply(200, body))
    with pytest.raises(SourceError, match="not a Gitiles list of refs"):
        source.refs()


def test_probe_notices_a_wall_around_the_log_alone(repo, server, source):
    grow(repo, 4)
    source.probe()
    assert server.commits_sent == 1
    server.faults += [None, reply(401)]
    with pytest.raises(SourceError, match="sign-in"):
        source.probe()
