"""What a database of format 0001 had queued, composed and marked."""

import json
from contextlib import closing
from pathlib import Path

from alembic import command, config
from pyroaring import BitMap
from sqlalchemy import MetaData, Table

from bot.services.context import Context
from bot.store.database import upgrade
from bot.store.database.connections import Database
from bot.store.delivery import feeds, heard, holds, messages, outbox
from bot.store.delivery.heard import Heard
from bot.store.facts import repos
from tests.support.bot import make_config
from tests.support.posting import queue_due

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


def commit_row(number):
    who = {"author_id": 1, "author_name": "Ada", "author_email": "ada@example.org"}
    what = {"message": "Work", "paths": b"cpu/a", "title_key": 0, "parents": "", "landed": SLOT}
    return {"id": number, "repo": "quill", "sha": f"{number:040x}"} | who | what


def test_what_waited_in_messages_is_owed_again_and_an_attempt_is_looked_for(tmp_path, database_url):
    old_database(
        database_url,
        commits=[commit_row(1), commit_row(2)],
        addresses=[{"address": "#cpu", "channel": "C1"}],
        messages=[
            message("sent", "commits", waiting_since=None, ts="1.0"),
            message("post", "commits", layout=json.dumps({"commits": [[2, "main"]]}), attempted_at=2),
            message("edit", "edit", parent="sent"),
            message(f"weekly:{SLOT}", "digest"),
            message("notice", "notice"),
        ],
        heard=[{"commit_id": n, "channel": "C1", "message": key} for n, key in ((1, "sent"), (2, "post"))],
        holds=[{"channel": "C1", "problem": "archived", "failures": 3, "retry_at": 5}],
        repos=[{"name": "quill", "default_branch": "main", "gone": BitMap([1]).serialize()}],
    )
    with closing(Database(database_url)) as database:
        upgrade.upgrade(database)
        with database.read() as connection:
            waiting = {(f.address, f.cadence): (list(f.owed), f.covered_to, f.slot) for f in feeds.waiting(connection)}
            assert waiting == {("#cpu", "live"): ([2], None, None), ("#cpu", "weekly"): ([], SLOT - WEEK, SLOT)}
            assert [(each.key, each.looks, each.told) for each in messages.attempted(connection)] == [("post", 0, None)]
            (notice,) = outbox.waiting(connection)
            assert (notice.address, notice.speaks_of, bool(notice.discreet)) == ("#cpu", None, True)
            assert heard.of_commits(connection, [1, 2]) == {"C1": [Heard(1, "C1", "sent", True)]}
            assert repos.load_dropped(connection, "quill") == {"main": BitMap([1])}
            assert holds.load(connection)["C1"].problem == "archived"


def test_a_digest_mark_passes_to_the_areas_of_its_channel(tmp_path, database_url):
    mark = {"address": "#cpu", "cadence": "weekly", "schedule": "Mondays at 09:00 UTC"}
    old_database(database_url, commits=[commit_row(1)], digest_marks=[mark | {"due_after": SLOT, "covered_to": SLOT}])
    with Context.open(make_config(tmp_path, database=database_url)) as context:
        queue_due(context, SLOT + 2 * WEEK)
        with context.database.read() as connection:
            (feed,) = feeds.waiting(connection)
    assert (*feed.key, feed.covered_to, feed.slot) == ("quill", "area cpu", "#cpu", "weekly", SLOT, SLOT + 2 * WEEK)
