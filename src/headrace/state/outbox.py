"""Notifications that wait to be delivered. They outlive the process that queued them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Engine, func, select

from headrace.events.runs import Entry
from headrace.state.runs import append_entries
from headrace.state.schema.runs import outbox

_OLDEST = select(func.min(outbox.c.id)).group_by(outbox.c.channel, outbox.c.address)
_FIRST_LETTERS = select(outbox).where(outbox.c.id.in_(_OLDEST))


@dataclass(frozen=True)
class Letter:
    run_id: int
    channel: str
    address: str
    notice: dict[str, Any]
    created_at: float
    due_at: float
    #: Until then, some process is sending it.
    claimed_until: float = 0
    tries: int = 0
    #: From the endpoint's Retry-After.
    not_before: float | None = None
    #: Once a mail server has answered for each address: its code for those that did not get the mail.
    refused: dict[str, int] | None = None
    id: int | None = None


def post_letters(connection: Connection, letters: Sequence[Letter]) -> None:
    """A new letter makes those that wait before it due at once, unless their endpoint asked for the pause."""
    for letter in letters:
        same_address = (outbox.c.channel == letter.channel) & (outbox.c.address == letter.address)
        is_allowed = func.coalesce(outbox.c.not_before, 0) <= letter.due_at
        waiting = outbox.update().where(same_address, is_allowed, outbox.c.due_at > letter.due_at)
        connection.execute(waiting.values(due_at=letter.due_at))
        connection.execute(outbox.insert().values({key: value for key, value in asdict(letter).items() if key != "id"}))


class Outbox:
    def __init__(self, database: Engine) -> None:
        self._database = database

    def first_letters(self) -> list[Letter]:
        """The oldest for each address, so that an endpoint hears of things in order."""
        with self._database.connect() as connection:
            rows = connection.execute(_FIRST_LETTERS).mappings()
            return [Letter(**row) for row in rows]

    def claim(self, letter: Letter, until: float) -> bool:
        """Counts a try, and keeps other processes off the letter meanwhile. False if one of them was first."""
        untouched = (outbox.c.id == letter.id) & (outbox.c.tries == letter.tries)
        with self._database.begin() as connection:
            claim = {"tries": letter.tries + 1, "due_at": until, "claimed_until": until}
            return connection.execute(outbox.update().where(untouched).values(claim)).rowcount == 1

    def release(self, letter: Letter) -> None:
        """Gives up a claim without a result."""
        with self._database.begin() as connection:
            connection.execute(outbox.update().where(outbox.c.id == letter.id).values(claimed_until=0))

    def settle(self, letter: Letter, news: Entry, retry_at: float | None) -> None:
        """Records how a try went. The letter stays only if it is to be retried."""
        again = {"due_at": retry_at, "claimed_until": 0, "not_before": letter.not_before, "refused": letter.refused}
        change = outbox.delete() if retry_at is None else outbox.update().values(again)
        with self._database.begin() as connection:
            connection.execute(change.where(outbox.c.id == letter.id))
            append_entries(connection, [news])
