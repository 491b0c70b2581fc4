import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.config import load_config
from bot.core.errors import InputError
from bot.services.admin.addition import add_repository
from handlers.cli import setting_up
from tests.support.repository import Repository

FIRST = '[[repos]]\nname = "first"\n[[repos.areas]]\nname = "Sound"\nprefixes = ["audio"]\n'


def make_game(folder):
    repository = Repository(folder)
    repository.commit("Start", "audio/a.c", "video/b.c")
    return repository


@pytest.fixture
def game(tmp_path):
    return make_game(tmp_path / "game")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "commitcast.toml"


def areas_by_repo(file):
    return {repo.name: [area.name for area in repo.areas] for repo in load_config(file).repos}


@pytest.mark.parametrize(
    "saved",
    [FIRST, FIRST + "# no line break", "\ufeff" + FIRST.replace("\n", "\r\n"), FIRST + '[digest]\nday = "friday"'],
)
def test_it_appends_in_the_files_own_line_ends(game, file, saved):
    file.write_bytes(saved.encode())
    add_repository(str(game.folder), file)
    text = file.read_bytes().decode()
    assert text.startswith(saved)
    assert text.count("\r\n") == (text.count("\n") if "\r" in saved else 0)
    assert areas_by_repo(file) == {"first": ["Sound"], "game": ["audio", "video"]}


def test_a_name_that_is_taken_gets_a_number(game, file):
    file.write_text('[[repos]]\nname = "Game"\n[[repos]]\nname = "game-2"\n')
    assert add_repository(str(game.folder), file).found.name == "game-3"
    assert list(areas_by_repo(file)) == ["Game", "game-2", "game-3"]


@pytest.mark.parametrize(
    ("saved", "complaint"),
    [
        (b'[[repos]]\nname = "mine"\ngit = "./game/"\n', "already, as 'mine'"),
        (b'[[repos]]\nname = "mine"\ngit = "git@example.org:Team/game.git"\n', "already, as 'mine'"),
        (b'repos = [{name = "mine"}]\n', "inline list"),
        (b"repos = 3\n", "repos: "),
        (b'[[repos]]\nname = "mine"\npol = 3\n', "did you mean 'poll'"),
        (b"[[repos]\n", "line 1"),
        (b"# \xe9\n", "utf-8"),
    ],
)
def test_a_file_that_cannot_take_it_is_left_alone(game, file, saved, complaint):
    game.git("remote", "add", "origin", "https://example.org/team/game")
    file.write_bytes(saved)
    with pytest.raises(InputError, match=complaint):
        add_repository(str(game.folder), file)
    assert file.read_bytes() == saved


def test_a_failed_write_is_taken_back(game, file, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    file.write_text(FIRST)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        add_repository(str(game.folder), file)
    assert file.read_text() == FIRST


def test_additions_at_the_same_time_all_arrive(tmp_path, file):
    file.write_text('timezone = "UTC"\n')
    sources = [str(make_game(tmp_path / team / "game").folder) for team in "abc"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda source: add_repository(source, file), sources))
    assert list(areas_by_repo(file)) == ["game", "game-2", "game-3"]


def test_the_first_addition_starts_the_file(game, tmp_path, file, capsys):
    for folder in (game.folder, make_game(tmp_path / "sequel").folder):
        setting_up.init(str(folder), file, None, add=True)
    assert list(areas_by_repo(file)) == ["game", "sequel"]
    assert "Added sequel" in capsys.readouterr().out
