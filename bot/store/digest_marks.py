"""How far each channel's digests have got."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from bot.core.language.schedule import Cadence
from bot.store.database import upsert
from bot.store.schema.delivery import digest_marks


class DigestMark(NamedTuple):
    schedule: str
    due_after: float
    covered_to: int | None


def load_marks(connection: Connection) -> dict[tuple[str, Cadence], DigestMark]:
    rows = connection.execute(select(digest_marks))
    return {(row.address, row.cadence): DigestMark(row.schedule, row.due_after, row.covered_to) for row in rows}


def save_marks(
    connection: Connection, marks: dict[tuple[str, Cadence], DigestMark], dropped: Iterable[tuple[str, Cadence]]
) -> None:
    rows = [{"address": address, "cadence": cadence, **mark._asdict()} for (address, cadence), mark in marks.items()]
    upsert(connection, digest_marks, rows)
    for address, cadence in dropped:
        connection.execute(delete(digest_marks).filter_by(address=address, cadence=cadence))
