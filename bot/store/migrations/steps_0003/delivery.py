"""The queue of items becomes feeds, notices and stale posts. A message is kept only once it has been attempted."""

import json
import time
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op
from pyroaring import BitMap

_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_ITEMS = """
    SELECT o.*, COALESCE(o.repo, c.repo) AS of_repo
    FROM outbox o LEFT JOIN commits c ON c.id = o.commit_id
    WHERE o.kind = :kind ORDER BY o.id
"""


def upgrade() -> None:
    commits: dict[str, BitMap] = defaultdict(BitMap)
    for number, repo in _run("SELECT id, repo FROM commits WHERE repo NOT LIKE '%/%'"):
        commits[repo].add(number)
    announced = _bitmap(_run("SELECT commits FROM news").scalar())
    op.add_column("subscriptions", sa.Column("since", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("subscriptions", sa.Column("in_sight", sa.Text))
    op.execute("UPDATE subscriptions SET in_sight = '' WHERE made_while_shared")
    op.drop_column("subscriptions", "made_while_shared")
    _make_feeds(commits, announced, read_to=_make_news(commits, announced))
    _note_force_pushes()
    _keep_attempted_messages()
    _keep_notices()
    op.create_table("withheld", _key("channel"), _key("repo"), _required("is_inside", sa.Boolean))
    for table in ("digest_marks", "doubts", "restores", "unrouted"):
        op.drop_table(table)
    op.execute("DELETE FROM leases")


def _key(name: str) -> sa.Column[Any]:
    return sa.Column(name, _KEY, primary_key=True)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _index_where_set(name: str, table: str, column: str) -> None:
    is_set = sa.text(f"{column} IS NOT NULL")
    op.create_index(name, table, [column], sqlite_where=is_set, postgresql_where=is_set)


def _run(statement: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _bitmap(packed: bytes | None) -> BitMap:
    return BitMap.deserialize(bytes(packed)) if packed else BitMap()


def _make_news(commits: dict[str, BitMap], announced: BitMap) -> int:
    """One row for each repository's past, then what had not been routed. Gives the id of the last."""
    unrouted: dict[tuple[str, str], BitMap] = defaultdict(BitMap)
    for row in _run("SELECT u.*, c.repo FROM unrouted u JOIN commits c ON c.id = u.commit_id"):
        for branch in [*json.loads(row.branches), *([""] if row.wanted == "all" else [])]:
            unrouted[row.repo, branch].add(row.commit_id)
    op.drop_table("news")
    table = op.create_table(
        "news", sa.Column("id", _SERIAL, primary_key=True), _required("repo", _KEY), _required("branch", sa.Text),
        _required("commits", sa.LargeBinary), _required("last_commit", sa.Integer), _required("at", sa.Double),
        sa.Column("waits_for", sa.Text), sqlite_autoincrement=True,
    )  # fmt: skip
    _index_where_set("news_waiting", "news", "waits_for")
    parts = [(repo, "", ids & announced, None) for repo, ids in commits.items() if ids & announced]
    parts_waiting = [(repo, branch, ids, "routing") for (repo, branch), ids in unrouted.items()]
    rows = [
        {"repo": repo, "branch": branch, "commits": ids.serialize(), "last_commit": ids.max()}
        | {"at": time.time(), "waits_for": waits_for}
        for repo, branch, ids, waits_for in [*parts, *parts_waiting]
    ]
    op.bulk_insert(table, rows)
    return len(rows)


def _make_feeds(commits: dict[str, BitMap], announced: BitMap, read_to: int) -> None:
    """The old rows do not say which area they were for. The first start hands these nameless feeds on."""
    feeds: dict[tuple[str, ...], dict[str, Any]] = {}

    def feed(repo: str, name: str, address: str, cadence: str) -> dict[str, Any]:
        key = {"repo": repo, "name": name, "address": address, "cadence": cadence}
        begun = {"since": 0, "is_in_force": True, "owed": BitMap(), "waiting_since": None, "read_to": read_to}
        marks = {"schedule": "", "due_after": 0, "covered_to": None, "slot": None}
        return feeds.setdefault(tuple(key.values()), key | begun | marks)

    def owe(repo: str, name: str, address: str, commit_id: int, since: float) -> None:
        live = feed(repo, name, address, "live")
        live["owed"].add(commit_id)
        live["waiting_since"] = live["waiting_since"] or since

    for item in _run(_ITEMS, kind="commit"):
        name = f"subscription {item.subscription_id}" if item.subscription_id else ""
        owe(item.of_repo, name, item.address, item.commit_id, item.queued_at)
    # An empty message stood for a commit that had left before its turn, and is to be posted if it returns.
    gone = {repo: _bitmap(packed) for repo, packed in _run("SELECT name, gone FROM repos")}
    returning = set(_run("SELECT commit_id FROM outbox WHERE kind = 'back'").scalars())
    for row in _run("SELECT h.*, c.repo FROM heard h JOIN commits c ON c.id = h.commit_id WHERE h.message = ''"):
        if row.commit_id in gone.get(row.repo, ()) or row.commit_id in returning:
            owe(row.repo, "", row.channel, row.commit_id, time.time())
    op.execute("DELETE FROM heard WHERE message = ''")
    # So that each channel's feeds begin before the commits that have yet to be routed.
    for address in _run("SELECT address FROM addresses UNION SELECT channel FROM messages").scalars():
        for repo in commits:
            feed(repo, "", address, "live")

    digested: dict[tuple[str, str], BitMap] = defaultdict(BitMap)
    for mark in _run(
        "SELECT *, COALESCE(channel, address) AS heard_in FROM digest_marks LEFT JOIN addresses USING (address)"
    ):
        digested[mark.heard_in, mark.cadence] |= _bitmap(mark.covered)
        owed = announced - _bitmap(mark.earlier_news) - _bitmap(mark.covered)
        for repo in ([mark.repo] if mark.repo else commits) if mark.schedule else ():
            kept = {"schedule": mark.schedule, "due_after": mark.due_after, "covered_to": mark.covered_to}
            feed(repo, "", mark.address, mark.cadence).update(kept, owed=owed & commits.get(repo, BitMap()))
    for item in _run(_ITEMS, kind="digest"):
        cadence, start, end = json.loads(item.detail)
        for due in (feed(repo, "", item.address, cadence) for repo in ([item.repo] if item.repo else commits)):
            due.update(covered_to=min(due["covered_to"] or start, start), slot=max(due["slot"] or end, end))
            due["waiting_since"] = due["waiting_since"] or item.queued_at

    table = op.create_table(
        "feeds", _key("repo"), _key("name"), _key("address"), _key("cadence"), _required("since", sa.BigInteger),
        _required("is_in_force", sa.Boolean), _required("owed", sa.LargeBinary), sa.Column("waiting_since", sa.Double),
        _required("read_to", sa.BigInteger), _required("schedule", sa.Text), _required("due_after", sa.Double),
        sa.Column("covered_to", sa.BigInteger), sa.Column("slot", sa.BigInteger),
    )  # fmt: skip
    _index_where_set("feeds_waiting", "feeds", "waiting_since")
    op.bulk_insert(table, [row | {"owed": row["owed"].serialize()} for row in feeds.values()])
    table = op.create_table("digested", _key("channel"), _key("cadence"), _required("commits", sa.LargeBinary))
    rows = [{"channel": key[0], "cadence": key[1], "commits": ids.serialize()} for key, ids in digested.items()]
    op.bulk_insert(table, rows)


def _note_force_pushes() -> None:
    """All that is gone, but for what a channel heard of and was never to be told of: its branch was deleted."""
    for name, kind in (("marks", sa.Text), ("branch", sa.Text), ("stale_since", sa.Double)):
        op.add_column("heard", sa.Column(name, kind()))
    _index_where_set("heard_stale", "heard", "stale_since")
    branches = {item.commit_id: item.detail for item in _run(_ITEMS, kind="gone")}
    told = set(_run("SELECT commit_id FROM heard WHERE is_removed").scalars()) | branches.keys()
    deleted = BitMap(_run("SELECT commit_id FROM heard").scalars().all()) - BitMap(told)
    dropped: dict[tuple[str, str], BitMap] = defaultdict(BitMap)
    for repo, default, gone in _run("SELECT name, default_branch, gone FROM repos"):
        for number in _bitmap(gone) - deleted:
            dropped[repo, branches.get(number) or default or ""].add(number)
    table = op.create_table("dropped", _key("repo"), _key("branch"), _required("commits", sa.LargeBinary))
    op.bulk_insert(table, [{"repo": r, "branch": b, "commits": ids.serialize()} for (r, b), ids in dropped.items()])


def _keep_attempted_messages() -> None:
    """An attempt is given up: what it told is still owed, and it is deleted if Slack turns out to have it."""
    op.drop_index("messages_waiting", "messages")
    for name, kind in (("thread", sa.Text), ("told", sa.Text), ("looks", sa.Integer), ("rest", sa.LargeBinary)):
        op.add_column("messages", sa.Column(name, kind()))
    op.execute("DELETE FROM messages WHERE kind = 'edit' OR (ts IS NULL AND attempted_at IS NULL)")
    op.execute("UPDATE messages SET layout = NULL WHERE kind <> 'commits'")
    op.execute(
        "UPDATE messages SET thread = (SELECT p.ts FROM messages p WHERE p.channel = messages.channel"
        " AND p.key = messages.parent) WHERE parent IS NOT NULL"
    )
    for doubt in _run("SELECT channel, message, since FROM doubts").mappings().all():
        _run("UPDATE messages SET attempted_at = :since WHERE channel = :channel AND key = :message", **doubt)
    op.execute("UPDATE messages SET looks = 0 WHERE attempted_at IS NOT NULL")
    op.execute("ALTER TABLE messages RENAME COLUMN layout TO listing")
    for name in ("parent", "repos", "facts", "waiting_since"):
        op.drop_column("messages", name)
    _index_where_set("messages_attempted", "messages", "attempted_at")
    _index_where_set("messages_unfinished", "messages", "rest")


def _keep_notices() -> None:
    rows = []
    for item in _run(_ITEMS, kind="notice"):
        notice = json.loads(item.detail)
        rows.append({
            "address": item.address, "content": json.dumps(notice["content"]), "topic": notice.get("topic"),
            "repos": None if notice["repos"] is None else " ".join(notice["repos"]), "queued_at": item.queued_at,
            "discreet": json.dumps(notice["discreet"]) if notice.get("discreet") else None,
        })  # fmt: skip
    op.drop_table("outbox")
    table = op.create_table(
        "outbox", sa.Column("id", _SERIAL, primary_key=True), _required("address", _KEY), _required("content", sa.Text),
        sa.Column("repos", sa.Text), sa.Column("discreet", sa.Text), sa.Column("topic", sa.Text),
        sa.Column("feed", sa.Text), _required("queued_at", sa.Double), sqlite_autoincrement=True,
    )  # fmt: skip
    op.bulk_insert(table, rows)
