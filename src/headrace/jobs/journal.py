"""Recording a run's events: at once in its history and for the listener, and in batches in the database."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

from headrace.events import Event
from headrace.events.runs import Entry
from headrace.jobs.history import RunHistory
from headrace.jobs.redaction import Redactor
from headrace.jobs.request import Parameter
from headrace.state.outbox import Letter, post_letters
from headrace.state.runs import RunStore, append_entries

#: Hears of each entry after the history has taken it in.
Listener = Callable[[RunHistory, Entry], None]


class Journal:
    def __init__(self, store: RunStore, listener: Listener, redactor: Redactor) -> None:
        self._store = store
        self._listener = listener
        self.redact = redactor.redact
        self._entries: list[Entry] = []
        self._letters: list[Letter] = []

    def record(self, history: RunHistory, event: Event, task_run_id: int | None = None) -> None:
        entry = Entry(history.id, time.time(), event, task_run_id)
        self._entries.append(entry)
        self.announce(history, entry)

    def announce(self, history: RunHistory, entry: Entry) -> None:
        """For an entry that is stored by other means."""
        history.apply(entry)
        self._listener(history, entry)

    def post(self, letter: Letter) -> None:
        """It is stored together with the events that it tells of."""
        self._letters.append(letter)

    def flush(self) -> None:
        if self._entries:
            with self._store.database.begin() as connection:
                append_entries(connection, self._entries)
                post_letters(connection, self._letters)
            self._entries, self._letters = [], []

    def for_the_record(self, parameters: Mapping[str, Parameter]) -> dict[str, dict[str, str]]:
        return {
            name: {"value": self.redact(parameter.value), "origin": self.redact(parameter.origin)}
            for name, parameter in parameters.items()
        }
