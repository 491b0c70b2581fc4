"""Records over HTTP and from the command line."""

import asyncio
import gzip
import json

import pytest

from bot.core.commits.records import parse_records
from bot.services.intake import ingest
from bot.services.intake.batching import Intake
from handlers.http import intake
from handlers.preview.fake_slack import reading
from tests.support.bot import AREAS, INGEST_TOKEN, running_bot
from tests.support.observing import heard, short, status
from tests.support.process import commitcast, write_config
from tests.support.records import record

SIGNED_IN = {"Authorization": f"Bearer {INGEST_TOKEN}"}


async def test_each_channel_hears_once_of_its_own_commits(workspace, tmp_path, database_url):
    amd, both, stray = record("A", "gpu/amd/a.c", when=1), record("B", "gpu/amd/b", "cpu/b"), record("C", "docs/c")
    async with running_bot(workspace, tmp_path, repo={"fallback_channel": "general"}, database=database_url) as bot:
        assert await bot.push(amd) == (200, {"new": 1, "known": 0})
        assert await bot.push({"log": [stray, both, amd]}, repo="QUILL") == (200, {"new": 2, "known": 1})
        await bot.settled()
    assert [heard(workspace, name) for name in ("amd", "cpu", "general")] == [
        short(amd, both),
        short(both),
        short(stray),
    ]
    assert workspace.channel("amd").member


async def test_one_bad_record_stores_nothing_and_is_named(workspace, tmp_path):
    good, bad = record("Good", "cpu/a"), record("Bad", "cpu/b")
    del bad["tree_diff"]
    async with running_bot(workspace, tmp_path) as bot:
        code, answer = await bot.push([good, bad])
        assert code == 400
        assert all(part in answer["error"] for part in (*short(bad), "tree_diff", "name-status=1"))
        for body in (b"", b"{", b"\xff\xfe\xfd", b"[" * 100_000, b"42"):
            assert (await bot.push(body))[0] == 400
        assert await bot.push(good) == (200, {"new": 1, "known": 0})


async def test_a_wrong_token_or_repository_is_refused(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as bot:
        for token in ("wrong", "", "é"):
            assert (await bot.push(record("A", "cpu/a"), token=token))[0] == 401
        assert (await bot.push([], repo="other", token="wrong"))[0] == 401
        assert (await bot.push([], repo="other"))[0] == 404
        assert status(bot.context).sources[0].commits == 0


async def test_an_endpoint_without_its_secret_is_closed(workspace, tmp_path):
    unset = dict.fromkeys(("COMMITCAST_INGEST_TOKEN", "COMMITCAST_WEBHOOK_SECRET", "SLACK_SIGNING_SECRET"), "")
    async with running_bot(workspace, tmp_path, unset | {"SLACK_APP_TOKEN": workspace.app_token}) as bot:
        for path in ("repos/quill/records", "repos/quill/webhook", "slack/events"):
            headers = {"Authorization": "Bearer ", "X-Gitlab-Token": ""}
            async with bot.http.post(f"{bot.url}/{path}", data=b"[]", headers=headers) as response:
                assert response.status == 401
                assert "closed" in await response.text()


async def test_a_body_declared_over_64_mb_is_refused_unread(workspace, tmp_path):
    async with running_bot(workspace, tmp_path) as bot:
        reader, writer = await asyncio.open_connection("127.0.0.1", bot.url.rpartition(":")[2])
        head = f"Host: bot\r\nAuthorization: Bearer {INGEST_TOKEN}\r\nContent-Length: {(64 << 20) + 1}"
        writer.write(f"POST /repos/quill/records HTTP/1.1\r\n{head}\r\n\r\n".encode())
        assert b" 413 " in await reader.readline()
        writer.close()


async def test_the_size_limit_holds_for_chunked_and_compressed_bodies(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(intake, "MAX_BODY_BYTES", 10_000)
    body = b"[]" + b" " * 10_000
    async with running_bot(workspace, tmp_path) as bot:
        url, zipped = f"{bot.url}/repos/quill/records", SIGNED_IN | {"Content-Encoding": "gzip"}
        async with bot.http.post(url, data=body, chunked=True, headers=SIGNED_IN) as response:
            assert response.status == 413
        async with bot.http.post(url, data=gzip.compress(body), headers=zipped) as response:
            assert response.status == 413
        assert (await bot.push(body[:10_000]))[0] == 200


@pytest.mark.parametrize("heavy", [0, 1 << 30], ids=["one at a time", "side by side"])
async def test_large_requests_at_once_are_each_stored_whole_or_not_at_all(workspace, tmp_path, monkeypatch, heavy):
    monkeypatch.setattr(intake, "_HEAVY_BODY_BYTES", heavy)
    bodies = [[record(f"Change {number}", "docs/a", body="word " * 9000) for number in range(3)] for _ in range(4)]
    del bodies[0][-1]["message"]
    async with running_bot(workspace, tmp_path) as bot:
        answers = await asyncio.gather(*map(bot.push, bodies))
        assert ([code for code, _ in answers], status(bot.context).sources[0].commits) == ([400, 200, 200, 200], 9)


async def test_simultaneous_requests_count_each_commit_as_new_once(workspace, tmp_path, database_url):
    records = [record(f"Change {number}", "cpu/a") for number in range(20)]
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        answers = await asyncio.gather(*(bot.push(each) for each in records * 2))
        await bot.settled()
    assert [sum(answer[key] for _, answer in answers) for key in ("new", "known")] == [20, 20]
    assert sorted(heard(workspace, "cpu")) == sorted(short(*records))


async def test_a_request_that_cannot_be_stored_fails_no_other_in_its_batch(context):
    first, poison, last = (parse_records(json.dumps(record(title, "cpu/a")).encode()) for title in "ABC")
    poison[0].message = "half a surrogate pair, \ud800, which no database takes"
    accept = Intake(context, lambda: None).accept
    outcomes = await asyncio.gather(
        *(accept(ingest.Shipment("quill", records)) for records in (first, poison, last)), return_exceptions=True
    )
    assert outcomes[0] == outcomes[2] == (1, 0)
    assert isinstance(outcomes[1], Exception)
    assert status(context).sources[0].commits == 2


async def test_odd_but_valid_text_is_stored_and_posted(workspace, tmp_path, database_url):
    odd = record("map<a,b> \0 \ud800 <!channel> 修正 (#99999999999)", "cpu/é\0.c", body="@here " * 9000, when=4e9)
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        assert (await bot.push(odd))[0] == 200
        await bot.settled()
    assert all(part in reading(workspace.posts("cpu")[0]) for part in ("map<a,b>", "<!channel> 修正"))


async def test_a_merge_pushed_alone_is_stored_but_not_announced(workspace, tmp_path):
    merge = record("[rocdl] Merge", parents=("1" * 40, "2" * 40))
    async with running_bot(workspace, tmp_path, repo={"fallback_channel": "general"}) as bot:
        assert await bot.push(merge) == (200, {"new": 1, "known": 0})
        await bot.settled()
    assert workspace.calls["chat.postMessage"] == 0


@pytest.mark.parametrize("way", ["areas", "name and id"])
async def test_a_channel_reached_two_ways_hears_once_and_in_order(workspace, tmp_path, way):
    second = "#amd" if way == "areas" else workspace.channel("amd").id
    repo = {"areas": [AREAS[0], AREAS[1] | {"channels": [second]}]}
    paths = [["gpu/amd/a"], ["cpu/a"], ["gpu/amd/a", "cpu/a"]]
    records = [record(f"Change {number}", *each, when=number) for number, each in enumerate(paths)]
    async with running_bot(workspace, tmp_path, repo=repo) as bot:
        await bot.push(records)
        await bot.settled()
    assert heard(workspace, "amd") == short(*records)


async def test_what_the_command_ingests_a_later_server_posts(workspace, tmp_path, database_url):
    write_config(tmp_path, database=database_url)
    old, saved, piped = (record(title, "cpu/a", when=number) for number, title in enumerate("ABC"))
    (tmp_path / "old.json").write_text(json.dumps(old))
    (tmp_path / "new").mkdir()
    (tmp_path / "new/saved.JSON").write_text(
        ")]}'\n" + json.dumps(saved, indent=1) + "\n\n", "utf-8-sig", newline="\r\n"
    )
    assert (await commitcast(tmp_path, "ingest", "old.json", "--history")).status == 0
    done = await commitcast(tmp_path, "ingest", "old.json", "new", "-", feed=json.dumps(piped).encode())
    assert (done.status, "2 new" in done.output, "1 known" in done.output) == (0, True, True)
    async with running_bot(workspace, tmp_path, database=database_url) as bot:
        await bot.settled()
    assert heard(workspace, "cpu") == short(saved, piped)


async def test_the_command_stores_nothing_if_one_file_is_bad_or_missing(tmp_path):
    write_config(tmp_path)
    (tmp_path / "good.json").write_text(json.dumps(record("Good", "cpu/a")))
    (tmp_path / "bad.json").write_text(json.dumps(record("Bad", "cpu/a") | {"committer": {"time": "soon"}}))
    for name, clue in (("bad.json", "committer.time"), ("absent.json", "No such file")):
        done = await commitcast(tmp_path, "ingest", "good.json", name)
        assert done.status == 2
        assert name in done.errors
        assert clue in done.errors
        assert "Traceback" not in done.errors
    assert "1 new" in (await commitcast(tmp_path, "ingest", "good.json")).output


async def test_an_answer_is_printed_to_a_terminal_that_lacks_its_characters(tmp_path):
    write_config(tmp_path)
    await commitcast(tmp_path, "ingest", "-", feed=json.dumps(record("Café tables", "cpu/a")).encode())
    done = await commitcast(tmp_path, "query", "tables", variables={"PYTHONIOENCODING": "ascii"})
    assert (done.status, "Caf? tables" in done.output) == (0, True)
