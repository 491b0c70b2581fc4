"""The mirror of a remote, its token, and remotes that misbehave."""

import base64
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.core.errors import SourceError
from bot.sources.git import GitSource
from tests.support.git_server import GitServer, hang, redirect_to, reply
from tests.support.repository import Repository

TOKEN = "made-up-$token'"
ENCODED = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path / "project")
    repo.commit("Start", "file", ".mailmap")
    return repo


@pytest.fixture
def mirror(tmp_path):
    return tmp_path / "mirror"


@pytest.fixture
def server(repo):
    with GitServer(repo) as server:
        yield server


def titles(source, known=()):
    return [commit.title for batch in source.commits(source.refs().branches["main"], known) for commit in batch]


def test_the_mirror_has_no_blobs_and_never_asks_for_them(repo, server, mirror):
    repo.git("mv", "file", "moved")
    tip = repo.commit("Move", "moved")
    source = GitSource(server.url, mirror)
    source.refs()
    server.requests.clear()
    assert [len(batch) for batch in source.commits(tip, ["1" * 40])] == [2]
    assert server.requests == []
    assert "blob" not in repo.git("-C", mirror, "cat-file", "--batch-all-objects", "--batch-check")


def test_a_remote_without_filters_is_mirrored_whole(repo, server, mirror):
    repo.git("config", "uploadpack.allowFilter", "false")
    assert titles(GitSource(server.url, mirror)) == ["Start"]


def test_an_unchanged_remote_is_not_fetched_and_a_lost_mirror_is(server, mirror):
    source = GitSource(server.url, mirror)
    source.probe()
    assert not mirror.exists()
    refs = source.refs()
    server.requests.clear()
    assert source.refs() == refs
    assert sum(seen.path.endswith("info/refs") for seen in server.requests) == 1
    shutil.rmtree(mirror)
    assert titles(source) == ["Start"]


def test_a_push_undone_while_it_was_fetched_does_not_stick(repo, server, mirror):
    start = repo.git("rev-parse", "main")
    source = GitSource(server.url, mirror)

    def push_then_answer(request):
        repo.commit("Mistake")
        server.answer(request, server.requests[-1])

    server.faults += [None, None, push_then_answer]
    assert titles(source) == ["Start", "Mistake"]
    repo.git("reset", "--hard", start)
    assert titles(source) == ["Start"]


def test_a_changed_default_branch_is_noticed(repo, server, mirror):
    source = GitSource(server.url, mirror)
    assert source.refs().default_branch == "main"
    repo.git("switch", "-c", "next\u00a0up")
    assert source.refs().default_branch == "next\u00a0up"


def test_the_mirror_is_repacked_as_pushes_add_up(repo, server, mirror):
    source = GitSource(server.url, mirror)
    source.refs()
    repo.git("-C", mirror, "config", "gc.autoPackLimit", "2")
    for title in "abcd":
        repo.commit(title, title)
        source.refs()
    source.tidy()
    assert len(list(mirror.glob("objects/pack/*.pack"))) <= 2
    assert titles(source) == ["Start", *"abcd"]


@pytest.mark.parametrize(("token", "encoded"), [(TOKEN, ENCODED), (TOKEN + "\n", ENCODED), ("ada:p:w", "YWRhOnA6dw==")])
def test_the_token_opens_a_remote_and_is_in_no_file_or_command_line(repo, mirror, monkeypatch, token, encoded):
    trace = mirror.with_name("commands")
    monkeypatch.setenv("GIT_TRACE", str(trace))  # lists the arguments of git and of all that it starts
    with GitServer(repo, f"Basic {encoded}") as server:
        assert titles(GitSource(server.url, mirror, token)) == ["Start"]
    stored = b"".join(file.read_bytes() for file in [trace, *mirror.rglob("*")] if file.is_file())
    assert b"remote-http" in stored
    assert token.strip().encode() not in stored
    assert encoded.encode() not in stored


@pytest.mark.parametrize("user", ["x-token-auth", "x-bitbucket-api-token-auth"])
def test_a_bare_token_signs_in_as_the_user_that_the_host_wants(repo, mirror, user):
    with GitServer(repo, "Basic " + base64.b64encode(f"{user}:{TOKEN}".encode()).decode()) as server:
        assert titles(GitSource(server.url, mirror, TOKEN)) == ["Start"]


@pytest.mark.parametrize("token", [None, TOKEN])
def test_a_refusal_names_token_env_and_not_the_token(repo, mirror, token):
    with GitServer(repo, "Basic b3RoZXI6b3RoZXI=") as server, pytest.raises(SourceError, match="token_env") as raised:
        GitSource(server.url, mirror, token).refs()
    assert TOKEN not in str(raised.value)
    assert ENCODED not in str(raised.value)


def test_the_token_does_not_follow_a_redirect_to_another_server(repo, server, mirror):
    with GitServer(repo, f"Basic {ENCODED}") as other, GitServer(repo) as public:
        server.faults += [redirect_to(public.origin)] * 2 + [redirect_to(other.origin)] * 3
        source = GitSource(server.url, mirror, TOKEN)
        source.probe()
        with pytest.raises(SourceError):
            source.probe()
    assert {seen.authorization for seen in other.requests + public.requests} == {None}


def test_the_token_follows_a_redirect_on_its_own_server(repo, mirror):
    with GitServer(repo, f"Basic {ENCODED}") as server:
        moved = {"Location": f"{server.url}/info/refs?service=git-upload-pack"}
        server.faults += [reply(301, headers=moved)] * 2
        GitSource(f"{server.origin}/old-name", mirror, TOKEN).probe()
    assert server.requests[-1].authorization == f"Basic {ENCODED}"


def test_a_hung_remote_times_out_and_leaves_no_process(server, mirror):
    hung_up = threading.Event()

    def wait_for_hang_up(request):
        request.rfile.read()
        hung_up.set()

    server.faults.append(wait_for_hang_up)
    with pytest.raises(SourceError, match="timed out"):
        GitSource(server.url, mirror, timeout=1).refs()
    assert hung_up.wait(30)  # the connection is held by a child of git


def test_a_first_fetch_that_is_killed_is_taken_up_again(server, mirror):
    source = GitSource(server.url, mirror)
    server.faults += [None, None, None, None, hang]
    with ThreadPoolExecutor() as pool:
        read = pool.submit(source.refs)
        server.stalled.wait()
        source.close()
        assert "stopped" in str(read.exception())
    leftovers = [mirror / name for name in ("config.lock", "refs/heads/main.lock", "objects/pack/tmp_pack_x")]
    for file in leftovers:
        file.touch()
    assert titles(GitSource(server.url, mirror)) == ["Start"]
    assert not any(file.exists() for file in leftovers)


def test_a_failure_of_the_remote_does_not_cost_the_mirror(repo, server, mirror):
    source = GitSource(server.url, mirror)
    source.refs()
    packs = list(mirror.glob("objects/pack/*.pack"))
    repo.commit("Next", "file")
    server.faults += [None, None, reply(500)]
    with pytest.raises(SourceError, match=r"fetch failed.*500"):
        source.refs()
    assert list(mirror.glob("objects/pack/*.pack")) == packs


def test_two_readers_can_share_a_mirror(server, mirror):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(titles, [GitSource(server.url, mirror) for _ in range(2)])) == [["Start"]] * 2


def test_a_mirror_that_cannot_be_made_is_a_source_error(server, mirror):
    mirror.touch()
    with pytest.raises(SourceError, match="mirror"):
        GitSource(server.url, mirror / "below").refs()
