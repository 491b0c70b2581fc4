"""A real Gitea on the loopback address, from a private repository's push to the post and its links."""

import asyncio
import base64
import getpass
import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import aiohttp
import pytest

from bot.config import load_config
from bot.render.blocks import as_text
from handlers.preview.fake_slack import reading
from tests.support.bot import WEBHOOK_SECRET, running_bot, until
from tests.support.history import ask, reply_to
from tests.support.observing import has_read, heard, short
from tests.support.postgres import free_port
from tests.support.process import commitcast
from tests.support.programs import needs, run, serving
from tests.support.repository import Repository

pytestmark = needs("gitea")

SETTINGS = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
"""
PASSWORD = "made-up-password"
CODEOWNERS = r"""
cart/.* @cleo
.*\\.go @ravi # as well
!(cart|docs)/.* @omar
cart/ @omar
"""
AS_ADA = "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()


class Gitea:
    def __init__(self, url):
        self.url = url

    async def api(self, method, path, **body):
        async with asyncio.timeout(60), aiohttp.ClientSession(headers={"Authorization": AS_ADA}) as http:
            while True:
                response = await http.request(method, f"{self.url}/api/v1/{path}", json=body or None)
                if "try again later" not in (text := await response.text()):  # it is checking for conflicts
                    assert response.ok, text
                    return json.loads(text or "null")
                await asyncio.sleep(0.1)

    async def broken(self, links):
        """Those that show no page to someone who has signed in."""
        assert all(link.startswith(self.url + "/") for link in links)
        async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as http:
            await http.post(f"{self.url}/user/login", data={"user_name": "ada", "password": PASSWORD})
            return [link for link in links if (await http.get(link, allow_redirects=False)).status != 200]


@pytest.fixture(scope="module")
def gitea():
    with tempfile.TemporaryDirectory(prefix="commitcast-gitea-") as name:
        folder, port = Path(name), free_port()
        # It refuses to run as root, and another user may be unable to reach where it is installed.
        user = "nobody" if os.geteuid() == 0 else None
        command = shutil.copy(shutil.which("gitea"), folder), f"--work-path={folder}", f"--config={folder}/app.ini"
        (folder / "app.ini").write_text(SETTINGS.format(user=user or getpass.getuser(), port=port))
        for path in (folder, folder / "app.ini") if user else ():
            shutil.chown(path, user)
        run(folder, *command, "migrate", user=user)
        account = "--username=ada", "--email=ada@example.org", f"--password={PASSWORD}", "--admin"
        run(folder, *command, "admin", "user", "create", *account, user=user)
        with serving(folder, port, *command, "web", user=user):
            yield Gitea(f"http://127.0.0.1:{port}")


async def test_from_a_private_push_to_the_post_and_its_links(gitea, workspace, tmp_path):
    repo, remote = "repos/ada/shop", f"{gitea.url}/ada/shop.git"
    await gitea.api("POST", "user/repos", name="shop", private=True, default_branch="main")
    for name in ("cleo", "ravi", "omar"):
        await gitea.api("POST", "admin/users", username=name, email=f"{name}@example.org", password=PASSWORD)
        await gitea.api("PUT", f"{repo}/collaborators/{name}", permission="write")
    token = (await gitea.api("POST", "users/ada/tokens", name="bot", scopes=["read:repository"]))["sha1"]
    git = Repository(tmp_path / "shop")
    git.git("remote", "add", "origin", remote)
    git.git("config", "http.extraHeader", f"Authorization: {AS_ADA}")
    (git.folder / ".gitea").mkdir()
    (git.folder / ".gitea/CODEOWNERS").write_text(CODEOWNERS)
    git.git("add", ".gitea")
    first = git.commit("Begin", "docs/a.md")
    git.git("push", "origin", "main")

    async def land(style, title, *commits):
        """Gives the new tip, and whom Gitea asked for a review."""
        git.git("switch", "--create", style)
        for commit in commits:
            git.commit(*commit)
        git.git("push", "origin", style)
        number = (await gitea.api("POST", f"{repo}/pulls", title=title, head=style, base="main"))["number"]
        reviews = await gitea.api("GET", f"{repo}/pulls/{number}/reviews")
        await gitea.api("POST", f"{repo}/pulls/{number}/merge", Do=style)
        git.git("switch", "main")
        git.git("pull", "--ff-only", "origin", "main")
        return git.git("rev-parse", "HEAD"), {review["user"]["login"] for review in reviews}

    def owners_of(sha):
        asked = {name: ask(bot.context, f"owner:@{name}", now=None).entries for name in ("cleo", "ravi", "omar")}
        return {name for name, entries in asked.items() if sha in [entry.commit.sha for entry in entries]}

    await commitcast(tmp_path, "init", git.folder, "--config=init/commitcast.toml", variables=workspace.environment())
    (found,) = load_config(tmp_path / "init/commitcast.toml").repos
    assert found.host == "gitea"
    areas = [{"name": "Cart", "channels": ["#cpu"], "owners": ["@cleo"]}]
    # With so rare a poll, only the webhook can bring a commit.
    keys = {"git": remote, "url": found.url, "host": found.host, "token_env": "TOKEN", "poll": 3600}
    async with running_bot(workspace, tmp_path, {"TOKEN": token}, keys | {"areas": areas}) as bot:
        await has_read(bot, first)
        hook = {"url": f"{bot.url}/repos/quill/webhook", "content_type": "json", "secret": WEBHOOK_SECRET}
        await gitea.api("POST", f"{repo}/hooks", type="gitea", active=True, events=["push"], config=hook)

        squash, reviewers = await land("squash", "Round totals", ("Round", "cart/sum.go"), ("Tidy", "cart/sum.go"))
        await until(lambda: heard(workspace, "cpu") == short(squash), 60)
        assert "Round totals (#1)" in reading(workspace.posts("cpu")[0])
        assert owners_of(squash) == reviewers == {"cleo", "ravi"}

        merge, reviewers = await land("merge", "Add coupons", ("Parse", "cart/a.c", "lib/a.c"), ("Use", "cart/b.c"))
        await until(lambda: len(workspace.posts("cpu")) == 2, 60)
        said = reading(workspace.posts("cpu")[1])
        assert "Add coupons (#2)" in said and "Merge pull request" not in said
        assert owners_of(git.git("rev-parse", f"{merge}^2^")) == reviewers == {"cleo", "omar"}

        git.git("tag", "v1.0.0")
        git.git("push", "origin", "v1.0.0")
        git.git("revert", "--no-edit", squash)
        git.git("push", "origin", "main")
        await until(lambda: "reverted" in reading(workspace.posts("cpu")[0]).lower(), 60)
        await until(lambda: "v1.0.0" in as_text(reply_to(bot.context, squash, now=None)), 60)
        notes = as_text(reply_to(bot.context, "notes in v1.0.0", now=None))
        assert "Add coupons (#2)" in notes and "Merge pull request" not in notes
        site = bot.context.hosts["quill"]

    links = set(re.findall(r'http://[^"|>\s]+', json.dumps([post.blocks for post in workspace.posts("cpu")])))
    assert {f"{found.url}/commit/{squash}", f"{found.url}/pulls/1", f"{found.url}/pulls/2"} <= links
    links |= {site.tag("v1.0.0"), site.compare(first, merge)}
    as_on_github = f"{found.url}/pull/1"
    assert await gitea.broken([*links, as_on_github]) == [as_on_github]
