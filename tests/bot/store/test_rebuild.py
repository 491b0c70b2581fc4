"""What is derived follows the version of the code and settings, whatever happens while it is rebuilt."""

import random

import pytest
from sqlalchemy import func, select

from bot.core.areas import moves
from bot.core.commits import kinds
from bot.core.errors import RebuildingError
from bot.core.index import postings
from bot.core.links import examine
from bot.render.blocks import as_text
from bot.services.context import Context
from bot.store.derived import derivations, upkeep, writer
from bot.store.facts import batches
from bot.store.schema import metadata
from bot.store.schema.derived import clues, segments
from tests.support.bot import AREAS, make_config
from tests.support.history import NOW, ask, reply_to, store
from tests.support.posting import owed
from tests.support.records import record


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    monkeypatch.setattr(writer, "SEAL_AT", 8)
    monkeypatch.setattr(batches, "_AT_ONCE", 7)
    monkeypatch.setattr(writer, "_MAX_SEGMENT", 13)
    monkeypatch.setattr(derivations, "SMALL_LAG", 10)


def history(count=60):
    rng, made = random.Random(0), []
    for number in range(1, count + 1):
        target = number - rng.randint(1, 9)
        title = f'Revert "Tidy part {target} (#{target})"' if number % 10 == 0 else f"Tidy part {number}"
        made.append(record(f"{title} (#{number})", "cpu/a.c", when=NOW - 1000 + number))
    return made


def fill(context, *records, repo="quill"):
    store(context, *records, repo=repo)
    context.catch_up()


def findings(context):
    entries = ask(context, "repo:quill").entries
    return [(entry.commit.sha, entry.links, entry.is_standing) for entry in entries], ask(context, "nfc").total


def tidy_is_nfc(monkeypatch):
    monkeypatch.setattr(kinds, "is_nfc", lambda title: title.startswith("Tidy"))
    monkeypatch.setattr(examine, "VERSION", examine.VERSION + 1)


def test_a_changed_recogniser_applies_to_all_history_and_announces_nothing(context, monkeypatch):
    for made in history():
        store(context, made)
    context.catch_up()
    links, nfc = findings(context)
    tidy_is_nfc(monkeypatch)
    with Context.open(context.config) as upgraded:
        assert (nfc, findings(upgraded), owed(upgraded)) == (0, (links, 54), {})


def test_no_answer_is_wrong_during_a_rebuild_that_is_killed_after_every_step(context, monkeypatch):
    fill(context, *history())
    tidy_is_nfc(monkeypatch)
    answers = []
    while True:
        with Context.open(context.config, catches_up=False) as reborn:
            listing = ask(reborn, "cpu part")
            assert listing.total == 60
            assert all(entry.is_provisional for entry in listing.entries) or any(e.links for e in listing.entries)
            try:
                answers.append(ask(reborn, "nfc").total)
            except RebuildingError:
                answers.append("wait")
            if not upkeep.derive_step(reborn.database, reborn.cache):
                break
    assert answers == ["wait"] * 9 + [54] * 2


def said(context, text):
    return as_text(reply_to(context, text))


def test_a_reply_during_a_rebuild_is_the_one_from_before_and_says_so(context, monkeypatch):
    fill(context, *history())
    questions = ["nfc", "reverts", "still reverted", "#10", "cpu", "who cpu", "areas", "digest cpu", "notes 7d"]
    before = {text: said(context, text) for text in questions}
    tidy_is_nfc(monkeypatch)
    monkeypatch.setattr(moves, "VERSION", moves.VERSION + 1)
    with Context.open(context.config, catches_up=False) as upgraded:
        for text in questions:
            remark, _, answer = said(upgraded, text).partition("\n")
            assert (answer.strip(), remark.count("% done"), "out of date" in remark) == (before[text], 2, True)
        store(upgraded, record('Revert "Tidy part 59 (#59)" (#61)', "cpu/a.c", when=NOW))
        assert "7 commits" in said(upgraded, "reverts")
        for text in ("reverts", "cpu"):  # what has no remark, such as a post, is not made from it
            with pytest.raises(RebuildingError):
                ask(upgraded, text)
        upgraded.catch_up()
        assert "54 commits" in said(upgraded, "nfc") and "out of date" not in said(upgraded, "nfc")


def test_what_newer_code_made_is_no_stand_in(context, monkeypatch):
    fill(context, *history())
    for module in (examine, moves):
        monkeypatch.setattr(module, "VERSION", module.VERSION - 1)
    with Context.open(context.config, catches_up=False) as older:
        with pytest.raises(RebuildingError):
            said(older, "reverts")
        assert all(words in said(older, "cpu") for words in ("60 commits", "folder moves", "none is marked"))
        assert "matches no" not in said(older, "status")


def test_a_new_version_of_the_words_indexes_them_again(context, monkeypatch):
    fill(context, *history())
    monkeypatch.setattr(postings, "words_of", lambda token: (token.lower(), token.lower()[::-1]))
    monkeypatch.setattr(postings, "VERSION", postings.VERSION + 1)
    with Context.open(context.config, catches_up=False) as upgraded:
        with pytest.raises(RebuildingError):
            ask(upgraded, '"ydit"')
        upgraded.catch_up()
        assert ask(upgraded, '"ydit"').total == 60


def test_a_replica_with_other_settings_answers_from_what_the_last_one_derived(context, tmp_path, database_url):
    with Context.open(make_config(tmp_path, repo={"bumps": ["^tidy"]}, database=database_url)) as other:
        for number, made in enumerate(history(30)):
            fill(other if number % 7 < 3 else context, made)
        context.catch_up()
        assert ask(context, "bumps").total == 0
        assert "out of date" in said(other, "bumps")
        other.catch_up()
        assert ask(other, "bumps").total == 27
        assert "27 commits" in said(context, "bumps")


def test_a_read_never_takes_the_write_lock(context, tmp_path, database_url, monkeypatch):
    fill(context, *history(7))
    changed = make_config(
        tmp_path, repo={"areas": [AREAS[1] | {"globs": ["*.c"]}], "bots": ["Ada Quill"]}, database=database_url
    )
    with Context.open(changed, catches_up=False) as reader:
        monkeypatch.setattr(reader.database, "write", None)
        assert [ask(reader, text).total for text in ("area:cpu", "bots")] == [7, 7]


def test_what_no_process_uses_is_cleared_away(context, monkeypatch):
    def sizes():
        with context.database.read() as connection:
            return [connection.scalar(select(func.count()).select_from(table)) for table in (clues, segments)]

    made = history()
    for start in range(0, len(made), writer._MAX_SEGMENT):  # as the rebuild will cut it
        fill(context, *made[start : start + writer._MAX_SEGMENT])
    before = sizes()
    tidy_is_nfc(monkeypatch)
    monkeypatch.setattr(postings, "VERSION", postings.VERSION + 1)
    with Context.open(context.config) as upgraded:
        expected = findings(upgraded)
        assert sizes()[0] == 2 * before[0]  # a reader may be in the middle of them
        monkeypatch.setattr(derivations, "RETIRED_SECONDS", 0)
        monkeypatch.setattr(upkeep, "_CLEARED_AT_ONCE", 50)
        upgraded.catch_up()
        assert (sizes(), findings(upgraded)) == (before, expected)


def test_a_database_that_is_put_back_under_a_running_process(context):
    fill(context, *history(20))
    with context.database.read() as connection:
        saved = {
            table: [row._asdict() for row in connection.execute(select(table))] for table in metadata.sorted_tables
        }
    fill(context, *(record("Lost work", "gpu/amd/a.c", when=NOW, author="Zoe Lost <z@example.org>") for _ in range(10)))
    assert ask(context, "amd").total == 10
    with context.database.write() as connection:
        for table, rows in saved.items():
            connection.execute(table.delete())
            if rows:
                connection.execute(table.insert(), rows)
    with Context.open(context.config) as other:
        fill(other, *(record("Other work", "cpu/b.c", when=NOW, author="Ravi Rao <r@example.org>") for _ in range(10)))
    assert [ask(context, text).total for text in ("amd", "b.c", "by ravi")] == [0, 10, 10]
