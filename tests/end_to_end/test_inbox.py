import errno
import json
import os
from pathlib import Path

import pytest

from bot.services.context import Context
from bot.services.intake.inboxes import read_inbox
from tests.support.bot import make_config, running_bot, until
from tests.support.observing import heard, short, status
from tests.support.records import record


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def read(tmp_path, database_url):
    """Reads the inbox, and gives the number of commits and the problems that the status then shows."""
    with Context.open(make_config(tmp_path, repo={"inbox": "in"}, database=database_url)) as context:

        def read():
            read_inbox(context, "quill", "in")
            source = status(context).sources[0]
            return source.commits, source.problems

        yield read


def text():
    return json.dumps(record("Change", "cpu/a"))


async def test_files_are_announced_once_and_left_alone(workspace, tmp_path, folder):
    early, late, copied = (record(title, "cpu/a", when=1) for title in "ABC")
    (folder / "early.json").write_text(json.dumps(early))
    repo = {"inbox": "in", "poll": "50ms"}
    async with running_bot(workspace, tmp_path, repo=repo):
        await until(lambda: heard(workspace, "cpu"))
        (folder / "sub").mkdir()
        (folder / "sub/late.json").write_text(json.dumps(late))
        await until(lambda: len(heard(workspace, "cpu")) == 2)
    (folder / "copy.jsonl").write_text("\r\n\r\n".join(map(json.dumps, (early, copied))), "utf-8-sig")
    async with running_bot(workspace, tmp_path, repo=repo):
        await until(lambda: len(heard(workspace, "cpu")) > 2)
    assert heard(workspace, "cpu") == short(early, late, copied)
    assert (folder / "early.json").read_text() == json.dumps(early)


def test_a_half_written_file_waits_without_complaint(read, folder, monkeypatch):
    monkeypatch.setattr("bot.services.intake.inboxes._SETTLING_SECONDS", 600)
    whole = text()
    (folder / "a.json").write_text(whole[:50])
    assert read() == (0, [])
    (folder / "a.json").write_text(whole)
    assert read() == (1, [])


def test_a_bad_file_shows_in_the_status_until_mended_or_removed(read, folder):
    for name in ("bad.json", "worse.json"):
        (folder / name).write_text(text() + '\n{"commit": "x"}')
        os.utime(folder / name, (1, 1))
    (folder / "good.json").write_text(text())
    commits, problems = read()
    assert commits == 1
    assert ["bad.json" in each and "record 2" in each for each in sorted(problems)] == [True, False]
    (folder / "bad.json").write_text(text())
    (folder / "worse.json").unlink()
    assert read() == (2, [])


def test_hidden_and_temporary_files_are_passed_over(read, folder):
    for name in (".a.json", "a.json.tmp", "a.json~", ".git/a.json", "lost+found/1"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text())
    os.mkfifo(folder / "pipe")
    (folder / "loop").symlink_to(folder)
    assert read() == (0, [])


def test_a_missing_folder_shows_in_the_status_until_it_appears(read, tmp_path):
    assert "does not exist" in read()[1][0]
    (tmp_path / "in").mkdir()
    assert read() == (0, [])


@pytest.mark.parametrize("method", ["open", "iterdir"])
def test_what_cannot_be_read_holds_up_nothing_else_and_is_tried_again(read, folder, monkeypatch, method):
    (folder / "flaky").mkdir()
    for name in ("flaky/a.json", "b.json"):
        (folder / name).write_text(text())
        os.utime(folder / name, (1, 1))
    real = getattr(Path, method)

    def failing(path, *arguments):
        if "flaky" in path.parts:
            raise OSError(errno.EIO, "Input/output error")
        return real(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Path, method, failing)
        commits, (problem,) = read()
    assert (commits, "flaky" in problem) == (1, True)
    assert read() == (2, [])
