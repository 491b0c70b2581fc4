"""`commitcast preview`, as a process."""

import asyncio
import json
import os
import pty
import re
import shutil
import signal
import socket
import sys
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import aiohttp
import pytest
from playwright.async_api import async_playwright, expect

from handlers.preview.fake_slack import reading
from tests.support.records import record
from tests.support.repository import Repository

COMMAND = sys.executable, "-c", "from handlers.cli import main; main()", "preview"
PATIENCE = 180
RULES = '[[repos.areas]]\nname = "Sound"\nchannels = ["#sound", "C0SOUND0001"]\nprefixes = ["audio"]\n'


@pytest.fixture
def game(tmp_path):
    repository = Repository(tmp_path / "game")
    for number in range(6):
        repository.commit(f"[Audio] Mix {number}", "audio/mix.c", when=1_700_000_000 + number)
    return repository


@pytest.fixture
def here(tmp_path):
    (tmp_path / "here").mkdir()
    return tmp_path / "here"


@pytest.fixture
def start(tmp_path, here):
    """Whichever way it ends, it must leave no temporary files."""
    (scratch := tmp_path / "scratch").mkdir()

    @asynccontextmanager
    async def started(*arguments, variables=None, port=0, stderr=asyncio.subprocess.PIPE):
        env = os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(Path(__file__).parents[2])} | (variables or {})
        process = await asyncio.create_subprocess_exec(
            *COMMAND, *map(str, arguments), *([] if port is None else ["--port", str(port)]),
            cwd=here, env=env, stdout=asyncio.subprocess.PIPE, stderr=stderr,
        )  # fmt: skip
        try:
            async with asyncio.timeout(PATIENCE):
                yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    yield started
    assert list(scratch.iterdir()) == []


@pytest.fixture
def preview(start):
    @asynccontextmanager
    async def running(*arguments, stop=signal.SIGINT, **options):
        async with start(*arguments, **options) as process, aiohttp.ClientSession() as http:
            while not (url := re.search(r"http://\S+", (await process.stdout.readline()).decode())):
                assert not process.stdout.at_eof(), await process.stderr.read()
            yield Page(url[0], http)
            process.send_signal(stop)
            assert ((await process.communicate())[1] or b"", process.returncode) == (b"", 0)

    return running


class Page:
    def __init__(self, url, http):
        self.url, self._http = url, http

    async def state(self, channel=""):
        async with self._http.get(f"{self.url}/state", params={"channel": channel}) as response:
            return await response.json()

    async def shows(self, words, channel=""):
        while words not in "\n".join(map(reading, (await self.state(channel))["messages"])):
            await asyncio.sleep(0.05)

    async def post(self, path, **form):
        async with self._http.post(f"{self.url}/{path}", json=form) as response:
            assert response.ok

    async def ask(self, text):
        await self.post("command", channel="general", text=text)
        general = next(each["id"] for each in (await self.state())["channels"] if each["name"] == "general")
        return reading((await self.state(general))["messages"][-1])


@pytest.mark.parametrize("width", [390, 1280])
async def test_the_sample_in_a_browser(preview, width):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    async with preview() as running, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(viewport={"width": width, "height": 800})
        surprises, requests = [], []
        page.on("dialog", lambda dialog: surprises.append(dialog.message))
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("request", lambda request: requests.append(request.url))
        expect.set_options(timeout=20_000)
        heading, thread, last = map(page.locator, ("#heading", "#thread", "#messages .message >> nth=-1"))

        async def choose(label):
            if width < 900:
                await page.click("#open-menu")
            await page.locator("nav").get_by_role("button", name=label).click()

        await page.goto(running.url)
        await expect(page.locator("#note")).to_contain_text("Made-up")
        await expect(heading).to_contain_text("rocdl")
        assert await page.evaluate("document.documentElement.scrollWidth") == width
        assert (await last.locator(".blocks").bounding_box())["width"] > 300

        await choose("A flag that was renamed")
        await expect(last).to_contain_text("rocdl-chip → rocdl-target")

        await choose("A mention in a thread")
        await expect(thread).to_contain_text("Reapply")
        await expect(last).to_be_in_viewport()
        await page.reload()
        await expect(page.locator("#close-thread")).to_be_in_viewport(ratio=1)
        await page.fill("#reply", "@commitcast ROCDL escape")
        await page.press("#reply", "Enter")
        await expect(thread).to_contain_text("<script>alert(1)</script>, <img src=x onerror=alert(1)>, <!channel>")
        await page.keyboard.press("Escape")
        await expect(thread).to_be_hidden()
        await expect(last.locator(".open-thread")).to_be_focused()
        await last.get_by_role("button", name="Find suspects").click()
        await expect(page.locator(".ephemeral")).to_contain_text("Reapply")

        await choose("A folder that moved")
        await expect(page.locator("#messages")).to_contain_text("is now compiler/targets/Vulkan")
        await expect(page.locator("main :focus")).to_have_count(1)
        await page.go_back()
        await expect(heading).to_contain_text("rocdl")
        await choose("Release notes")
        await expect(last).to_contain_text("--rocdl-legacy-waves")
        await page.get_by_role("button", name="ROCDL last 7d").click()
        await last.get_by_role("button", name="Older").click()
        await expect(last.get_by_role("button", name="Newer")).to_be_visible()
        await expect(page.locator("#messages :focus")).to_have_count(1)

        await choose("Send digests now")
        await expect(page.locator("#status")).to_contain_text("5 channels")
        await expect(last.locator("h3")).to_be_in_viewport()
        await choose("A folder that moved")
        await expect(page.get_by_text("A folder followed here has moved")).to_be_in_viewport()
        assert surprises == []
        assert all(url.startswith(running.url) for url in requests)


async def test_each_channel_has_its_own_latest_landings_then_their_digest(preview, game, here):
    start = 1_700_000_000  # a Tuesday
    game.git("remote", "add", "origin", "git@example.com:made-up/game.git")
    game.git("checkout", "--quiet", "-b", "echo")
    for number in (6, 7):
        game.commit(f"Mix {number}", "audio/echo.c", when=start + number)
    game.git("checkout", "--quiet", "main")
    game.merge("Merge branch 'echo'", "echo", when=start + 60)
    for number in range(3):
        game.commit(f"Draw {number}", "video/draw.c", when=start + 100 + number)
    (here / "commitcast.toml").write_text(f'[[repos]]\nname = "game"\ngit = "../game"\n{RULES}')
    async with preview("--config", "commitcast.toml", "--replay", 2) as page:
        state = await page.state("C0SOUND0001")
        *posts, digest = state["messages"]
        told = [(int(post["ts"][:10]) - start, re.findall(r"Mix \d", reading(post))) for post in posts]
        assert (told, state["earlier"]) == ([(5, ["Mix 5"]), (60, ["Mix 6", "Mix 7"])], True)
        assert (digest["ts"][:10], "8 commits" in reading(digest)) == ("1700470800", True)  # Monday, 09:00
        assert "https://example.com/made-up/game/" in json.dumps(posts)

        await page.post("earlier", channel="C0SOUND0001")
        for _ in range(2):
            await page.post("digests")
        state = await page.state("C0SOUND0001")
        told = [re.findall(r"Mix \d", reading(post)) for post in state["messages"]]
        assert (told[:6], state["earlier"]) == ([[f"Mix {number}"] for number in range(6)], False)
        assert [len(titles) for titles in told[6:]] == [2, 8, 8, 8]


async def test_a_bare_repository_called_repo_is_named_after_its_folder(preview, game, tmp_path):
    game.git("clone", "--quiet", "--bare", ".", bare := tmp_path / "pinball" / "repo")
    game.git("--git-dir", bare, "remote", "remove", "origin")
    async with preview(bare) as page:
        assert (await page.state())["about"]["title"] == "pinball"


async def test_a_history_that_has_ended_is_offered_a_digest_with_commits(preview, game):
    async with preview(game.folder) as page:
        (digest,) = [text for text in (await page.state())["about"]["suggestions"] if text.startswith("digest")]
        assert "6 commits" in await page.ask(digest)


@pytest.mark.parametrize("kind", ["path", "url", "records"])
async def test_a_source_is_indexed_and_its_end_replayed_into_suggested_areas(preview, game, tmp_path, here, kind):
    (records := tmp_path / "records").mkdir()
    for number in range(6):
        made = record(f"[Audio] Mix {number}", "audio/mix.c", when=1_700_000_000 + number)
        (records / f"{number}.json").write_text(json.dumps(made))
    source = {"path": game.folder, "url": game.folder.as_uri(), "records": records}[kind]
    async with preview(source, "--replay", 2, stop=signal.SIGTERM) as page:
        assert "6 commits" in await page.ask("audio/")
        messages = (await page.state())["messages"]
        assert [re.findall(r"Mix \d", reading(post)) for post in messages[:-1]] == [["Mix 4"], ["Mix 5"]]
    assert list(here.iterdir()) == []


@pytest.mark.parametrize("arguments", [["../game"], ["--config", "commitcast.toml"]])
async def test_it_takes_a_configurations_rules_and_nothing_else(preview, game, here, workspace, arguments):
    """The local Slack stands for the real one. The proxy never answers."""
    settings = f'database = "sqlite:///a.db"\nlisten = "{workspace.url.removeprefix("http://")}"\n'
    (here / "commitcast.toml").write_text(f'{settings}[[repos]]\nname = "game"\ngit = "../game"\n{RULES}')
    real = workspace.environment() | {"SLACK_APP_TOKEN": workspace.app_token, "COMMITCAST_DATABASE": "sqlite:///b.db"}
    (here / ".env").write_text("".join(f"{name}={value}\n" for name, value in real.items()))
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        variables = real | {"SLACK_CLIENT_ID": "1", "SLACK_CLIENT_SECRET": "2"}
        variables |= dict.fromkeys(("HTTPS_PROXY", "http_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}")
        async with preview(*arguments, "--replay", 1, variables=variables) as page:
            await page.shows("Mix 5", "C0SOUND0001")
            assert "Mix 5" in await page.ask("digest Sound since 2020-01-01")
    assert workspace.calls == {}
    assert sorted(file.name for file in here.iterdir()) == [".env", "commitcast.toml"]


async def test_another_source_gets_the_rules_and_needs_no_token(preview, game, here):
    repo = '[[repos]]\nname = "game"\ngit = "elsewhere"\ntoken_env = "UNSET_TOKEN"\nbranches = ["stable"]\n'
    (here / "commitcast.toml").write_text(repo + RULES)
    async with preview(game.folder, "--replay", 0, stop=signal.SIGHUP) as page:
        assert "6 commits" in await page.ask("Sound")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["missing"], "does not exist"),
        (["."], "no records"),
        (["../empty"], "no commits"),
        (["file://{}/missing"], "git"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--config", "../astray.toml"], "not a folder"),
    ],
)
async def test_a_bad_source_is_explained(start, tmp_path, arguments, complaint):
    Repository(tmp_path / "empty")
    (tmp_path / "astray.toml").write_text('[[repos]]\nname = "game"\ngit = "missing"\n')
    async with start(*(argument.format(tmp_path) for argument in arguments)) as process:
        said = (await process.communicate())[1].decode()
    assert (process.returncode, complaint in said, "Traceback" in said) == (2, True, False), said


async def test_a_busy_port_is_reported_before_the_read(start):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        async with start(port=taken.getsockname()[1]) as process:
            printed, said = await process.communicate()
    assert (process.returncode, printed, b"--port" in said) == (2, b"", True)


async def test_a_second_preview_finds_a_port_of_its_own(preview, game):
    async with preview(game.folder, port=None) as first, preview(game.folder, port=None) as second:
        assert first.url != second.url


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_ends_a_read_that_hangs_and_its_git(start, stop):
    connections = asyncio.Queue()
    silent = await asyncio.start_server(lambda *ends: connections.put_nowait(ends), "127.0.0.1")
    async with silent, start(f"http://127.0.0.1:{silent.sockets[0].getsockname()[1]}/game.git") as process:
        from_git, to_git = await connections.get()
        with closing(to_git):
            process.send_signal(stop)
            assert ((await process.communicate())[1], process.returncode) == (b"", 128 + stop)
            await from_git.read()  # to its end, which comes when git is gone


async def test_a_terminal_shows_the_progress_of_the_read(preview, game):
    screen, terminal = pty.openpty()
    async with preview(game.folder, stderr=terminal, variables={"TERM": "xterm"}):
        os.set_blocking(screen, False)
        assert b"6 commits" in b"".join(iter(lambda: _waiting_on(screen), b""))
    os.close(terminal)
    os.close(screen)


def _waiting_on(screen):
    with suppress(BlockingIOError):
        return os.read(screen, 4096)
    return b""
