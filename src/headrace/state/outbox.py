"""Notifications that wait to be delivered. They outlive the process that queued them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Engine, func, select

from headrace.events.runs import Entry
from headrace.state.runs import append_entries
from headrace.state.schema import outbox


@dataclass(frozen=True)
class Letter:
    run_id: int
    channel: str
    address: str
    notice: dict[str, Any]
    created_at: float
    due_at: float
    tries: int = 0
    id: int | None = None


def post_letters(connection: Connection, letters: Sequence[Letter]) -> None:
    for letter in letters:
        connection.execute(outbox.insert().values({key: value for key, value in asdict(letter).items() if key != "id"}))


class Outbox:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def first_letters(self) -> list[Letter]:
        """The oldest for each address, so that an endpoint hears of things in order."""
        oldest = select(func.min(outbox.c.id)).group_by(outbox.c.channel, outbox.c.address)
        with self._database.connect() as connection:
            rows = connection.execute(select(outbox).where(outbox.c.id.in_(oldest))).mappings()
            return [Letter(**row) for row in rows]

    def claim(self, letter: Letter, until: float) -> bool:
        """Counts a try, and keeps other processes off the letter meanwhile. False if one of them was first."""
        untouched = (outbox.c.id == letter.id) & (outbox.c.tries == letter.tries)
        with self._database.begin() as connection:
            claimed = connection.execute(outbox.update().where(untouched).values(tries=letter.tries + 1, due_at=until))
            return claimed.rowcount == 1

    def settle(self, letter: Letter, news: Entry, retry_at: float | None) -> None:
        """Records how a try went. The letter stays only if it is to be retried."""
        change = outbox.delete() if retry_at is None else outbox.update().values(due_at=retry_at)
        with self._database.begin() as connection:
            connection.execute(change.where(outbox.c.id == letter.id))
            append_entries(connection, [news])
