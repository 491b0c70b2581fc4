"""What a database of format 0001 had queued, composed and marked."""

import json
from pathlib import Path

from alembic import command, config
from pyroaring import BitMap
from sqlalchemy import MetaData, Table

from bot.services.context import Context
from bot.services.posting.digest_schedule import queue_due
from bot.store.database import upgrade
from bot.store.database.connections import Database
from bot.store.delivery import digest_marks, holds, outbox, sent
from tests.support.bot import make_config

SLOT = 1_768_208_400  # Monday 12 January 2026, 09:00 UTC
WEEK = 7 * 86_400


def old_database(url, **tables):
    database = Database(url)
    with database.write() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(Path(upgrade.__file__).parents[1] / "migrations"))
        command.upgrade(settings, "0001")
        for name, rows in tables.items():
            table = Table(name, MetaData(), autoload_with=connection)
            for row in rows:
                connection.execute(table.insert(), row)
    database.close()


def message(key, kind, **others):
    usual = {"channel": "C1", "content": "{}", "is_private": False, "waiting_since": 1}
    return usual | {"key": key, "kind": kind} | others


def test_waiting_messages_gain_their_items_and_must_be_cleared_afresh(tmp_path, database_url):
    old_database(
        database_url,
        addresses=[{"address": "#cpu", "channel": "C1"}],
        messages=[
            message("sent", "commits", waiting_since=None, ts="1.0"),
            message("post", "commits", layout=json.dumps({"commits": [[2, "main"]]})),
            message("edit", "edit", parent="sent"),
            message(f"weekly:{SLOT}", "digest"),
            message("notice", "notice"),
        ],
        heard=[{"commit_id": n, "channel": "C1", "message": key} for n, key in ((1, "sent"), (2, "post"))],
        holds=[{"channel": "C1", "problem": "archived", "failures": 3, "retry_at": 5}],
        repos=[{"name": "quill", "gone": BitMap([1]).serialize()}],
    )
    with Context.open(make_config(tmp_path, database=database_url)) as context, context.database.write() as connection:
        assert [each.speaks_of for each in outbox.waiting(connection, "C1")] == [None] * 4
        outbox.take_back(connection, "C1", even_if_attempted=False)
        post, edit, digest, notice = outbox.queued(connection, ["#cpu"]).values()
        assert (post[1:], edit[1:3]) == (("commit", 2, None, "main", None), ("edit", 1))
        assert digest == outbox.digest_item("#cpu", "weekly", SLOT - WEEK, SLOT)
        assert outbox.notice_of(notice).discreet
        assert sent.heard_by(connection, "C1", [1, 2]) == {1: ("sent", True)}
        assert holds.load(connection)["C1"].problem == "archived"


def test_a_digest_mark_passes_to_each_repository(tmp_path, database_url):
    mark = {"schedule": "Mondays at 09:00 UTC", "due_after": SLOT, "covered_to": SLOT}
    old_database(database_url, digest_marks=[{"address": "#cpu", "cadence": "weekly"} | mark])
    with Context.open(make_config(tmp_path, database=database_url)) as context:
        queue_due(context, SLOT + 2 * WEEK)
        with context.database.read() as connection:
            (digest,) = outbox.queued(connection, ["#cpu", "#amd"]).values()
            assert {key.repo for key in digest_marks.load_marks(connection)} == {"quill"}
    assert digest == outbox.digest_item("#cpu", "weekly", SLOT, SLOT + 2 * WEEK, "quill")
