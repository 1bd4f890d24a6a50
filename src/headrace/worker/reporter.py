"""The task's end of the channel to its supervisor."""

from __future__ import annotations

import os
import pickle
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from headrace.events import Event
from headrace.events.tasks import HtmlDisplayed, TableDisplayed, TaskWarned
from headrace.jobs.assignment import Assignment, Outcome
from headrace.jobs.redaction import Redactor

#: In characters. One table is cut at a row, and one value is cut short.
TABLE_LIMIT = 500_000
VALUE_LIMIT = 10_000
#: What all of a task's tables and HTML may take, each counting for at least `_SMALLEST_DISPLAY`.
DISPLAY_LIMIT = 10_000_000
_SMALLEST_DISPLAY = 5_000


class Reporter:
    """Safe to share by threads. In a process that the task forks, it reports nothing."""

    def __init__(self, channel: Connection, assignment: Assignment) -> None:
        self.channel = channel
        self._redactor = Redactor.of(assignment.secrets)
        self._lock = threading.RLock()
        self._pid = os.getpid()
        self._display_room = DISPLAY_LIMIT

    @property
    def is_in_task(self) -> bool:
        return os.getpid() == self._pid

    def emit(self, event: Event) -> None:
        if not self.is_in_task:
            return
        with self._lock:
            if isinstance(event, TableDisplayed | HtmlDisplayed):
                if self._display_room < 0:
                    return
                event = self._within_limits(event)
            flush_output()
            self.channel.send(event)
            self.channel.recv_bytes()

    def hand_over(self, message: object) -> None:
        """The next interpreter in this process reads `message` first. Nothing more can be reported by this one."""
        self._send_last(pickle.dumps(message))

    def end(self, outcome: Outcome) -> None:
        self._send_last(outcome)

    def _send_last(self, message: object) -> None:
        self._lock.acquire()
        flush_output()
        self.channel.send(message)

    def _within_limits(self, event: TableDisplayed | HtmlDisplayed) -> Event:
        size = len(event.html) if isinstance(event, HtmlDisplayed) else 0
        if isinstance(event, TableDisplayed):
            rows: list[list[str | None]] = []
            for row in event.rows:
                if size > TABLE_LIMIT:
                    break
                rows.append([self._cut(value) for value in row])
                size += sum(len(value or "") + 4 for value in rows[-1])
            event = replace(event, rows=rows, truncated=event.truncated or len(rows) < len(event.rows))
        self._display_room -= max(size, _SMALLEST_DISPLAY)
        if self._display_room < 0:
            message = f"Displayed results passed {DISPLAY_LIMIT:,} characters. Later ones are computed but not kept."
            return TaskWarned("DISPLAY_TRUNCATED", message)
        return event

    def _cut(self, value: str | None) -> str | None:
        if value is None or len(value) <= VALUE_LIMIT:
            return value
        return f"{value[: self._redactor.safe_end(value, VALUE_LIMIT)]}..."


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # The task may have closed or replaced it.
            stream.flush()
