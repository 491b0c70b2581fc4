import gzip
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from bot.core.errors import SourceError
from bot.sources import gitiles_client
from bot.sources.gitiles_client import GitilesClient
from tests.support.git_server import drip, hang, redirect_to, reply
from tests.support.gitiles import FakeGitiles
from tests.support.repository import Repository

TOKEN = "made-up-token"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("project"))
    repo.commit("Start")
    return repo


@pytest.fixture
def server(repo):
    with FakeGitiles(repo) as server:
        yield server


@pytest.fixture
def pauses(monkeypatch):
    """The waits between tries, noted and skipped."""
    noted, wait = [], gitiles_client.wait

    def skip_pause(futures, seconds, *until):
        return wait(futures, seconds, *until) if until else noted.append(seconds)

    monkeypatch.setattr(gitiles_client, "wait", skip_pause)
    return noted


def refs(url, token=None, timeout=30):
    return GitilesClient(url, token, timeout).get("+refs", {})


@pytest.mark.parametrize(
    ("configured", "asked"),
    [
        ("/project/", "/a/project"),
        ("/a/project", "/a/project"),
        ("/group/a/project", "/a/group/a/project"),
        ("/plugins/gitiles/project", "/a/plugins/gitiles/project"),
        ("/r/plugins/gitiles/project", "/r/a/plugins/gitiles/project"),
        ("/r/a/plugins/gitiles/project", "/r/a/plugins/gitiles/project"),
    ],
)
def test_a_token_is_sent_under_the_signed_in_prefix(repo, configured, asked):
    with FakeGitiles(repo, authorization=f"Bearer {TOKEN}") as server:
        assert "HEAD" in refs(server.origin + configured, TOKEN + "\n")
    assert [seen.path for seen in server.requests] == [asked + "/+refs"]


def test_a_user_and_password_are_sent_as_basic(repo):
    with FakeGitiles(repo, authorization="Basic YWRhOnB3") as server:
        assert "HEAD" in refs(server.url, "ada:pw")


def test_the_token_follows_a_redirect_only_on_its_own_server(repo, server):
    with FakeGitiles(repo) as other:
        server.faults += [redirect_to(server.origin + "/moved"), redirect_to(other.origin)]
        assert "HEAD" in refs(server.url, TOKEN)
    assert [seen.authorization for seen in server.requests] == [f"Bearer {TOKEN}"] * 2
    assert [seen.authorization for seen in other.requests] == [None]


@pytest.mark.parametrize(
    "wall",
    [
        reply(401),
        reply(403, b"<html>No</html>"),
        reply(200, b"\n<!DOCTYPE html><title>Sign in</title>"),
        reply(302, headers={"Location": "/login?next=/project/+refs"}),
    ],
)
def test_the_sign_in_wall_is_explained(server, wall):
    server.faults.append(wall)
    with pytest.raises(SourceError, match=r"sign-in.*token_env.*`git =`"):
        refs(server.url)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("token", "fault"),
    [
        (TOKEN, reply(403, TOKEN.encode())),
        (TOKEN, reply(200, TOKEN.encode())),
        (TOKEN, lambda request: request.wfile.write(f"{TOKEN}\r\n".encode())),
        (TOKEN, lambda request: request.send_error(500, TOKEN)),
        (TOKEN + "\nmore", None),
    ],
)
def test_no_error_shows_the_token(server, token, fault):
    server.faults.append(fault)
    with pytest.raises(SourceError) as raised:
        refs(server.url, token)
    assert TOKEN not in "".join(traceback.format_exception(raised.value))


def test_a_busy_server_is_asked_again_when_it_says(server, pauses):
    cut_short = reply(200, b"{", {"Content-Length": 99})
    server.faults += [reply(429, headers={"Retry-After": 30}), reply(502), reply(503, headers={"Retry-After": "soon"})]
    server.faults.append(cut_short)
    assert "HEAD" in refs(server.url)
    assert pauses == [30, 2, 4, 8]


def test_a_server_that_stays_busy_is_left_for_later(server, pauses):
    server.faults += [reply(429, headers={"Retry-After": 20})] * 9
    with pytest.raises(SourceError, match="quota") as raised:
        refs(server.url)
    assert (raised.value.retry_after, pauses) == (20, [20] * 4)


def test_a_long_wait_is_left_to_the_caller(server, pauses):
    server.faults.append(reply(503, headers={"Retry-After": formatdate(time.time() + 86400, usegmt=True)}))
    with pytest.raises(SourceError, match="503") as raised:
        refs(server.url)
    assert (raised.value.retry_after, pauses) == (3600, [])


@pytest.mark.parametrize("fault", [hang, drip(b"HTTP/1.0 200 OK\r\nSlow: "), drip(b"HTTP/1.0 200 OK\r\n\r\n")])
def test_a_silent_or_dripping_server_times_out(server, fault):
    server.faults.append(fault)
    with pytest.raises(SourceError, match=r"timed out after 0\.2 s"):
        refs(server.url, timeout=0.2)


def test_close_ends_a_request_and_refuses_the_next(server):
    client = GitilesClient(server.url, None, 600)
    server.faults.append(hang)
    with ThreadPoolExecutor() as pool:
        read = pool.submit(client.get, "+refs", {})
        server.stalled.wait()
        client.close()
        assert "stopped" in str(read.exception())
    client.close()
    with pytest.raises(SourceError, match="stopped"):
        client.get("+refs", {})
    assert len(server.requests) == 1


def test_a_server_that_is_down_is_named(repo):
    with FakeGitiles(repo) as server:
        pass
    with pytest.raises(SourceError, match=f"cannot reach {server.url}: Connection refused"):
        refs(server.url)


@pytest.mark.parametrize(
    "fault", [reply(200, b" " * 2000), reply(200, gzip.compress(b" " * 2000), {"Content-Encoding": "gzip"})]
)
def test_an_answer_has_a_size_limit(server, monkeypatch, fault):
    monkeypatch.setattr(gitiles_client, "_LARGEST_LISTING", 1000)
    server.faults.append(fault)
    with pytest.raises(SourceError, match="answered with over"):
        refs(server.url)
