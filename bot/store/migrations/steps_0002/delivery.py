"""Queued items outlive the composing of their messages, and digests remember what they have covered."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op
from pyroaring import BitMap

_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_PERIODS = {"daily": 86_400, "weekly": 7 * 86_400}
_DISCREET = {"text": "A force push removed commits announced here", "blocks": [], "mrkdwn": False}


def upgrade() -> None:
    for column in ("repo", "message", "waits_for"):
        op.add_column("outbox", sa.Column(column, _KEY))
    op.drop_column("messages", "is_private")
    op.add_column("messages", sa.Column("repos", sa.Text))
    op.add_column("messages", sa.Column("facts", sa.Text))
    op.add_column("heard", sa.Column("is_removed", sa.Boolean))
    op.create_table("archived", _key("channel"), _required("since", sa.Double))
    op.create_table("news", _key("id", sa.Integer), _required("commits", sa.LargeBinary))
    op.create_table("recalled", _key("channel"), _key("token"), _required("message", sa.Text))
    op.create_table("restores", _key("id", sa.Integer), _required("at", sa.Double), sa.Column("news", sa.LargeBinary))
    op.create_table("troubles", _key("name"), _required("problem", sa.Text))
    op.create_table("topics", _key("address"), _key("topic"))
    op.create_table(
        "doubts", _key("channel"), _key("message"), sa.Column("thread", sa.Text), _required("since", sa.Double),
        _required("looks", sa.Integer),
    )  # fmt: skip
    op.drop_table("leases")
    op.create_table("leases", _key("name"), _required("owner", sa.Text), _required("beat", sa.BigInteger))
    _remake(
        "holds", {"seconds": 3600, "is_broken": False, "since": 0}, _key("channel"), _required("problem", sa.Text),
        _required("failures", sa.Integer), _required("retry_at", sa.Double), _required("seconds", sa.Double),
        _required("is_broken", sa.Boolean), _required("since", sa.Double),
    )  # fmt: skip
    _remake(
        "digest_marks", {"repo": ""}, _key("address"), _key("cadence"), _key("repo"), _required("schedule", sa.Text),
        _required("due_after", sa.Double), sa.Column("covered_to", sa.BigInteger),
        sa.Column("earlier_news", sa.LargeBinary), sa.Column("covered", sa.LargeBinary),
    )  # fmt: skip
    _give_waiting_messages_their_items()
    _note_removals()


def _key(name: str, kind: Any = _KEY) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _run(statement: str, **values: object) -> Any:
    return op.get_bind().execute(sa.text(statement), values)


def _remake(name: str, added: dict[str, object], *columns: sa.Column[Any]) -> None:
    rows = [dict(row) | added for row in _run(f"SELECT * FROM {name}").mappings()]
    op.drop_table(name)
    op.bulk_insert(op.create_table(name, *columns), rows)


def _give_waiting_messages_their_items() -> None:
    for message in _run("SELECT * FROM messages WHERE waiting_since IS NOT NULL ORDER BY id").all():
        for kind, commit_id, detail in _items_of(message):
            _run(
                "INSERT INTO outbox (address, kind, commit_id, detail, queued_at, message)"
                " VALUES (:address, :kind, :commit_id, :detail, :queued_at, :key)",
                address=message.channel, kind=kind, commit_id=commit_id, detail=detail,
                queued_at=message.waiting_since, key=message.key,
            )  # fmt: skip
    # By the name that the channel had, so that they go with that name.
    _run(
        "UPDATE outbox SET address = COALESCE("
        "(SELECT MIN(a.address) FROM addresses a WHERE a.channel = outbox.address), address) WHERE message IS NOT NULL"
    )


def _items_of(message: Any) -> Iterator[tuple[str, int | None, str | None]]:
    which = {"channel": message.channel, "key": message.parent if message.kind == "edit" else message.key}
    told = "FROM heard WHERE channel = :channel AND message = :key"
    match message.kind:
        case "commits":
            branches = dict(json.loads(message.layout)["commits"]) if message.layout else {}
            ids = sorted(_run(f"DELETE {told} RETURNING commit_id", **which).scalars())
            yield from (("commit", number, branches.get(number)) for number in ids)
        case "edit":
            yield "edit", _run(f"SELECT MIN(commit_id) {told}", **which).scalar(), None
        case "digest":
            cadence, end = message.key.split()[0].split(":")
            yield "digest", None, json.dumps([cadence, int(end) - _PERIODS[cadence], int(end)])
        case _:
            notice = {"content": json.loads(message.content), "repos": None, "discreet": _DISCREET}
            yield "notice", None, json.dumps(notice)


def _note_removals() -> None:
    """But for those whose notice is still queued."""
    gone = BitMap()
    for packed in _run("SELECT gone FROM repos WHERE gone IS NOT NULL").scalars():
        gone |= BitMap.deserialize(packed)
    for number in gone - BitMap(_run("SELECT commit_id FROM outbox WHERE kind = 'gone'").scalars().all()):
        _run("UPDATE heard SET is_removed = :yes WHERE commit_id = :number", yes=True, number=number)
