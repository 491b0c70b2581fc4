import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.config import build_config, load_config
from bot.core.errors import InputError, SourceError
from bot.services.admin.init import write_starter
from bot.services.admin.survey import survey
from bot.services.verbs.table import VERBS
from bot.sources import inspection
from tests.support.repository import Repository

RECORD = {
    "commit": "a" * 40,
    "parents": [],
    "author": {"name": "Ada"},
    "committer": {"time": "Mon Mar 02 12:00:00 2026"},
    "message": "Add a mixer",
    "tree_diff": [{"type": "add", "new_path": "audio/mixer.c"}],
}


@pytest.fixture
def game(tmp_path):
    repository = Repository(tmp_path / "game")
    repository.commit("Start", "audio/a.c", "video/b.c")
    return repository


@pytest.fixture
def config_file(tmp_path):
    return tmp_path / "bot" / "commitcast.toml"


def names(areas):
    return [area.name for area in areas]


def test_the_configuration_loads_and_notifies_nobody(game, config_file):
    report = write_starter(str(game.folder), config_file)
    (repo,) = load_config(config_file).repos
    assert (repo.name, repo.git, list(repo.channels())) == ("game", str(game.folder), [])
    assert names(repo.areas) == names(report.found.areas) == ["audio", "video"]
    assert [file.name for file in report.written] == ["commitcast.toml", "slack-manifest.json"]
    (linked,) = parse_qs(urlsplit(report.creation_link).query)["manifest_json"]
    assert json.loads(linked) == json.loads(report.written[1].read_text())


def test_the_file_says_how_well_learnt_paths_fit(game, config_file):
    for week in range(20):
        game.commit("i18n: Translate", "locale/de.po", when=1_900_000_000 + week * 7 * 86400)
    write_starter(str(game.folder), config_file)
    assert "its paths find 20 of 20 tagged commits, at 100% precision" in config_file.read_text()
    assert "found 5 of 5 later tagged ones" in config_file.read_text()
    assert "to check 1 of these 3." in config_file.read_text()


@pytest.mark.parametrize(
    ("server", "title", "file", "written", "is_asked_for"),
    [
        ("code.example.org", "Merge pull request 'Mix' (#3) from b into main", "a", "gitea", False),
        ("code.example.org", "Mix", ".forgejo/workflows/ci.yml", "forgejo", False),
        ("code.example.org", "Mix", ".gitlab-ci.yml", "gitlab", False),
        ("code.example.org", "Merge pull request #3 from ada/mix", ".gitlab-ci.yml", "github", False),
        ("code.example.org", "Mix", "a", None, True),
        ("github.com", "Mix", ".gitlab-ci.yml", None, False),
    ],
)
def test_the_host_is_written_or_asked_for(game, config_file, server, title, file, written, is_asked_for):
    game.git("config", "remote.origin.url", f"git@{server}:studio/game.git")
    game.commit(title, file)
    write_starter(str(game.folder), config_file)
    assert load_config(config_file).repos[0].host == written
    assert ("set host to" in config_file.read_text().replace("\n# ", " ")) == is_asked_for


def test_no_area_hides_a_verb(game):
    words = [spelling for verb in VERBS for spelling in verb.words.spellings if " " not in spelling]
    game.commit("Add", *(f"{word}/a.c" for word in words))
    assert names(survey(str(game.folder), game.folder).areas) == ["audio", "video"]


def test_every_commented_setting_is_valid(game, config_file):
    write_starter(str(game.folder), config_file)
    config_file.write_text(re.sub(r"(?m)^# (?=\w+ = |\[\[)", "", config_file.read_text()))
    assert set(load_config(config_file).repos[0].channels()) == {
        "#commits", "#parser", "#commits-audio", "#commits-video"
    }  # fmt: skip


def test_odd_names_survive(tmp_path, config_file):
    odd = Repository(tmp_path / 'my "odd" repo ')
    folders = ['say "hi" #1', "new\nline", "größe😀", "del\x7fete"]
    odd.commit("Start", *(f"{folder}/file" for folder in [*folders, "wild*card", "back\\slash"]))
    write_starter(str(odd.folder), config_file)
    config = load_config(config_file)
    assert config.location(config.repos[0].git) == odd.folder
    assert {prefix for area in config.repos[0].areas for prefix in area.prefixes} == set(folders)


def test_nothing_is_overwritten(game, config_file):
    config_file.parent.mkdir()
    config_file.write_text("mine")
    report = write_starter(game.folder.as_uri(), config_file)
    assert (config_file.read_text(), report.left_alone) == ("mine", (config_file,))
    assert set(config_file.parent.iterdir()) == {config_file, *report.written}


def test_a_checkout_is_found_from_inside_and_its_credentials_dropped(game, monkeypatch):
    game.git("remote", "add", "origin", "https://ada:hunter2@git.example.org/team/arcade.git")
    (game.folder / "audio" / "package.json").write_text("{}")
    monkeypatch.chdir(game.folder / "audio")
    assert survey(".", game.folder / "unused").git == str(game.folder)
    config_file, manifest_file = write_starter(None, game.folder / "commitcast.toml").written
    (repo,) = load_config(config_file).repos
    assert (repo.name, repo.git, repo.url) == ("arcade", ".", "https://git.example.org/team/arcade")
    assert json.loads(manifest_file.read_text())["features"]["unfurl_domains"] == ["git.example.org"]


@pytest.mark.parametrize("origin", ["git@GitHub.com:team/game.git", "https://team.googlesource.com/game"])
@pytest.mark.parametrize("unfurl", [False, True])
def test_a_shared_host_is_claimed_only_when_asked(game, config_file, origin, unfurl):
    game.git("remote", "add", "origin", origin)
    report = write_starter(str(game.folder), config_file, unfurl=unfurl)
    claimed = json.loads(report.written[1].read_text())["features"].get("unfurl_domains", [])
    assert (len(claimed), len(report.unclaimed)) == ((1, 0) if unfurl else (0, 1))
    assert ("unfurl_domains" in report.creation_link) == unfurl


def test_outside_a_repository_it_writes_a_template(tmp_path, config_file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_starter(None, config_file)
    (repo,) = load_config(config_file).repos
    assert (repo.git, repo.areas) == (None, [])


def test_an_empty_repository_has_no_areas(tmp_path, config_file):
    assert write_starter(str(Repository(tmp_path / "empty").folder), config_file).found.areas == ()
    assert load_config(config_file).repos[0].name == "empty"


def test_a_remote_is_mirrored_for_sync_with_only_codeowners_fetched(game, config_file):
    (game.folder / "CODEOWNERS").write_text("/video/ @ada\n")
    game.commit("Name owners", "CODEOWNERS")
    report = write_starter(game.folder.as_uri(), config_file)
    assert names(area for area in report.found.areas if area.has_owners) == ["video"]
    config = load_config(config_file)
    kinds = game.git("-C", config.path(config.mirrors) / "game.git", "cat-file", "--batch-all-objects", "--batch-check")
    assert kinds.count("blob") == 1


def test_codeowners_without_its_contents_is_passed_over(game, tmp_path):
    game.commit("Name owners", "CODEOWNERS")
    game.git("clone", "--bare", "--filter=blob:none", game.folder.as_uri(), tmp_path / "blobless.git")
    assert names(survey(str(tmp_path / "blobless.git"), tmp_path).areas) == ["audio", "video"]


@pytest.mark.parametrize(("most", "expected"), [(9, {"spring", "summer"}), (1, {"summer"})])
def test_only_recent_history_counts(tmp_path, monkeypatch, most, expected):
    monkeypatch.setattr(inspection, "_FEWEST_RECENT", 1)
    monkeypatch.setattr(inspection, "_MOST_RECENT", most)
    old = Repository(tmp_path / "old")
    for day, folder in [(1, "ancient"), (900, "spring"), (1000, "summer")]:
        old.commit("Work", f"{folder}/file", when=day * 86400)
    assert set(names(survey(str(old.folder), tmp_path).areas)) == expected


@pytest.mark.parametrize("place", ["records", "records/one.txt", "game/records"])
def test_records_are_an_inbox(game, tmp_path, place):
    folder = tmp_path / place.removesuffix("/one.txt")
    folder.mkdir()
    (folder / "one.txt").write_text(")]}'\n" + json.dumps(RECORD))
    (folder / "broken.json").write_text("{")
    (repo,) = build_config({"repos": [survey(str(tmp_path / place), tmp_path).as_repo()]}, tmp_path, {}).repos
    assert (repo.inbox, repo.git, names(repo.areas)) == (str(tmp_path / place), None, ["audio"])


@pytest.mark.parametrize(
    ("source", "public_url", "complaint"),
    [
        ("", None, "empty"),
        ("{}/missing", None, "does not exist"),
        ("{}/junk", None, "holds no records; notes.json: record 1"),
        ("file://{}/missing", None, "ls-remote failed"),
        ("https://ada:hunter2@127.0.0.1/game", None, "holds credentials"),
        ("file://{}/game", "http://bot.example.org", "public URL"),
    ],
)
def test_bad_input_writes_nothing(game, tmp_path, config_file, source, public_url, complaint):
    (tmp_path / "junk").mkdir()
    (tmp_path / "junk" / "notes.json").write_text("{}")
    with pytest.raises((InputError, SourceError), match=complaint) as raised:
        write_starter(source.format(tmp_path), config_file, public_url)
    assert "hunter2" not in str(raised.value)
    assert not config_file.parent.exists()
