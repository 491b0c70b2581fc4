"""`commitcast init` and `commitcast doctor`, from their arguments to their output and exit status."""

import asyncio
import json
import socket
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from bot.config import load_config
from bot.services.context import Context
from bot.services.intake import inboxes
from handlers.cli import main
from tests.support.records import record
from tests.support.repository import Repository

REPO = '[[repos]]\nname = "game"\nurl = "https://example.org/game"\n'
SOURCE = REPO + 'git = "game"\n'


def area(rules='prefixes = ["engine/audio"]', channels=("#amd",)):
    return f'[[repos.areas]]\nname = "Sound"\nchannels = {json.dumps(channels)}\n{rules}\n'


SOUND = SOURCE + area()


class Outcome(NamedTuple):
    status: int
    said: str

    def lines(self, level):
        return [line for line in self.said.splitlines() if line.startswith(level)]


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    repository = Repository(tmp_path / "game")
    for number in range(4):
        repository.commit(f"[Audio] Mix {number}", "engine/audio/mix.c")
        repository.commit(f"[Video] Draw {number}", "engine/video/draw.c")
    return repository


@pytest.fixture
def commitcast(monkeypatch, capsys):
    def run():
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, "".join(capsys.readouterr()))

    async def on_a_thread(*arguments):
        """The local Slack needs the event loop."""
        monkeypatch.setattr(sys, "argv", ["commitcast", *arguments])
        return await asyncio.to_thread(run)

    return on_a_thread


@pytest.fixture
def doctor(commitcast, workspace):
    """With working secrets unless told otherwise. It must print none of them."""

    async def examine(configuration=SOUND, **changes):
        if configuration:
            Path("commitcast.toml").write_text(configuration)
        variables = workspace.environment() | {"SLACK_APP_TOKEN": workspace.app_token} | changes
        Path(".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        outcome = await commitcast("doctor")
        secrets = [value for name, value in variables.items() if value and name.endswith(("TOKEN", "SECRET"))]
        assert [secret for secret in [*secrets, "hunter2"] if secret in outcome.said] == []
        assert outcome.status == bool(outcome.lines("problem"))
        return outcome

    return examine


def assert_says(lines, *expected):
    """One line for each group of words."""
    assert len(lines) == len(expected), lines
    for line, words in zip(lines, expected, strict=True):
        assert all(word in line for word in words), (line, words)


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


async def test_what_init_writes_passes_doctor(commitcast, doctor):
    made = await commitcast("init", "game")
    assert made.status == 0
    assert all(word in made.said for word in ("audio", "commits a week", "connections:write", "manifest_json="))
    examined = await doctor(None)
    assert examined.status == 0
    assert any("channels" in line for line in examined.lines("note"))


async def test_init_says_that_it_has_no_area_to_suggest(commitcast):
    Repository(Path("flat").resolve()).commit("Start", "README")
    assert "No tag, team or folder suggests an area" in (await commitcast("init", "flat")).said


async def test_a_file_is_not_gone_because_a_merged_history_removed_its_own(commitcast):
    host, guest = (Repository(Path(name).resolve()) for name in ("host", "guest"))
    for _ in range(3):
        host.commit("lexer: Read", "lexer.py")
    guest.commit("Start", "lexer.py", "README")
    guest.git("mv", "lexer.py", "guest.py")
    guest.git("commit", "-m", "Make room")
    host.git("pull", "--no-rebase", "--no-edit", "--allow-unrelated-histories", str(guest.folder))
    await commitcast("init", "host")
    await commitcast("sync")
    assert "matches no file" not in (await commitcast("query", "status")).said
    host.git("rm", "lexer.py")
    host.git("commit", "-m", "Drop it")
    await commitcast("sync")
    assert "lexer.py matches no file" in (await commitcast("query", "status")).said


async def test_init_with_a_public_url_asks_for_the_signing_secret(commitcast):
    made = await commitcast("init", "game", "--public-url", "https://bot.example.org", "--config", "etc/bot.toml")
    assert ("SLACK_SIGNING_SECRET" in made.said, "SLACK_APP_TOKEN" in made.said) == (True, False)
    assert "etc/.env" in made.said
    assert "https://bot.example.org/slack/events" in Path("etc/slack-manifest.json").read_text()


async def test_init_keeps_a_configuration_and_makes_the_manifest_fit_it(commitcast):
    Path("commitcast.toml").write_text(SOURCE)
    made = await commitcast("init", "game")
    assert (made.status, Path("commitcast.toml").read_text()) == (0, SOURCE)
    assert_says(made.lines("Left"), ["commitcast.toml"])
    assert "not written" in made.said
    assert json.loads(Path("slack-manifest.json").read_text())["features"]["unfurl_domains"] == ["example.org"]


@pytest.mark.parametrize(
    "arguments",
    [["missing"], ["file:///missing/game"], ["https://ada:hunter2@127.0.0.1/game"], ["--public-url", "bot"]],
)
async def test_init_refuses_bad_input(commitcast, arguments):
    made = await commitcast("init", *arguments)
    assert (made.status, "hunter2" in made.said, Path("commitcast.toml").exists()) == (2, False, False)


async def test_a_sound_set_up_passes_and_is_left_as_it_was(doctor, workspace, tmp_path):
    private = workspace.add_channel("inner", private=True, member=True)
    consent = f'share_with = ["{workspace.add_channel("connect", shared=True).id}"]\n'
    examined = await doctor(SOURCE + consent + area(channels=["#amd", "#inner", private.id, "#connect"]))
    assert examined.status == 0
    assert any("#connect" in line and "organisation" in line for line in examined.lines("note"))
    assert (workspace.channel("amd").member, workspace.calls["chat.postMessage"]) == (False, 0)
    assert sorted(file.name for file in tmp_path.iterdir()) == [".env", "commitcast.toml", "game"]


@pytest.mark.parametrize(
    ("configuration", "words"),
    [
        (None, ["commitcast init"]),
        ("[[repos]\n", ["line 1"]),
        (SOURCE + area('prefixs = ["a"]'), ["repos[0].areas[0].prefixs", "prefixes"]),
        (REPO + 'git = "https://ada:hunter2@127.0.0.1/game"', ["token_env"]),
    ],
)
async def test_configuration(doctor, configuration, words):
    assert_says((await doctor(configuration)).lines("problem"), ["configuration", *words])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"SLACK_BOT_TOKEN": ""}, [["SLACK_BOT_TOKEN", ".env"]]),
        ({"SLACK_APP_TOKEN": "", "SLACK_SIGNING_SECRET": ""}, [["SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"]]),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, [["SLACK_APP_TOKEN", "connections:write"]]),
        (
            {"SLACK_BOT_TOKEN": "xoxb-wrong", "SLACK_APP_TOKEN": "xapp-wrong"},
            [["SLACK_BOT_TOKEN", "OAuth Token"], ["SLACK_APP_TOKEN", "connections:write"]],
        ),
        ({"SLACK_API_URL": "nowhere"}, [["SLACK_API_URL", "/api/"]]),
    ],
)
async def test_tokens(doctor, changes, expected):
    assert_says((await doctor(**changes)).lines("problem"), *expected)


async def test_a_slack_out_of_reach(doctor, closed_port):
    examined = await doctor(SLACK_API_URL=f"http://127.0.0.1:{closed_port}/api/", SLACK_APP_TOKEN="")
    assert_says(examined.lines("problem"), ["reached", "SLACK_API_URL"])


async def test_missing_scopes_are_named_and_hide_no_other_check(doctor, workspace):
    workspace.scopes -= {"groups:read", "links:write"}
    examined = await doctor()
    assert_says(examined.lines("problem"), ["groups:read", "reinstall"], ["links:write", "reinstall"], ["channels"])
    assert any("SLACK_APP_TOKEN" in line for line in examined.lines("ok"))


async def test_channels(doctor, workspace):
    workspace.add_channel("old", archived=True)
    workspace.add_channel("inner", private=True)
    examined = await doctor(SOURCE + area(channels=["#genral", "#old", "#inner", "C0MISSING01"]))
    expected = ["#genral", "#general"], ["#old", "unarchive"], ["#inner", "/invite"], ["C0MISSING01", "/invite"]
    assert_says(examined.lines("problem"), *expected)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('git = "missing"', ["missing", "source"]),
        ('git = "http://127.0.0.1:{port}/game"\ntoken_env = "GAME_TOKEN"', ["source"]),
        ('gitiles = "http://127.0.0.1:{port}/game"\ntoken_env = "GAME_TOKEN"', ["source"]),
        ('git = "game"\ntoken_env = "UNSET_TOKEN"', ["UNSET_TOKEN", ".env"]),
        ('git = "game"\nbranches = ["stable"]', ["stable", "main"]),
        ('inbox = "missing"', ["source"]),
    ],
)
async def test_sources(doctor, closed_port, source, words):
    examined = await doctor(REPO + source.format(port=closed_port), GAME_TOKEN="made-up-game-token")
    assert_says(examined.lines("problem"), ["repository game", *words])


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("sqlite:///missing/bot.db", ["missing", "folder"]),
        ("sqlite:///game/engine/audio/mix.c", ["mix.c"]),
        ("postgresql://ada:hunter2@127.0.0.1:{port}/bot", ["server"]),
    ],
)
async def test_databases(doctor, closed_port, url, words):
    examined = await doctor(COMMITCAST_DATABASE=url.format(port=closed_port))
    assert_says(examined.lines("problem"), ["database", *words])


@pytest.mark.parametrize("is_remote", [False, True])
async def test_before_the_first_read_a_folder_that_may_have_moved_is_only_noted(doctor, game, is_remote):
    location = game.folder.as_uri() if is_remote else "game"
    examined = await doctor(f'{REPO}git = "{location}"\n' + area('prefixes = ["src/audio"]'))
    assert examined.status == 0
    assert_says([line for line in examined.lines("note") if "Sound" in line], ["src/audio", "commitcast sync"])
    assert ("first time" in examined.said) == is_remote


async def test_a_rule_is_a_problem_once_its_files_are_gone_and_not_when_they_move(commitcast, doctor, game):
    text = SOURCE + area('prefixes = ["engine/audio"]')
    assert (await doctor(text)).status == 0
    for change, problems in [(("mv", "engine/audio", "sound"), []), (("rm", "-r", "sound"), [["engine/audio"]])]:
        game.git(*change)
        game.commit("Rearrange")
        assert (await commitcast("sync")).status == 0
        assert_says((await doctor(text)).lines("problem"), *(["area Sound of game", *words] for words in problems))


async def test_an_old_rule_beside_a_live_one_is_only_noted(doctor):
    examined = await doctor(SOURCE + area('prefixes = ["engine/audio"]\nglobs = ["*.wav"]'))
    assert examined.status == 0
    assert_says([line for line in examined.lines("note") if "Sound" in line], ["*.wav"])


async def test_without_git_the_stored_commits_show_rules_and_files_that_are_amiss(doctor, monkeypatch):
    monkeypatch.setattr(inboxes, "_SETTLING_SECONDS", 0)
    Path("records").mkdir()
    Path("records/good.json").write_text(json.dumps(record("Mix", "engine/audio/mix.c")))
    Path("records/broken.json").write_text("{")
    Path("commitcast.toml").write_text(REPO + 'inbox = "records"\n' + area('prefixes = ["engine/adio"]'))
    with Context.open(load_config()) as context:
        inboxes.read_inbox(context, "game", "records")
    report = await doctor(None)
    assert_says([line for line in report.lines("note") if "COMMITCAST_" not in line], ["Sound", "engine/adio"])
    assert_says(report.lines("problem"), ["broken.json"])
