"""A task's raw output as `LogWritten` events: whole lines, redacted and capped."""

from __future__ import annotations

import codecs
from collections import deque
from collections.abc import Callable

from headrace.events import Event
from headrace.events.tasks import LogWritten, TaskWarned
from headrace.jobs.redaction import Redactor

#: A log keeps this many characters from its start, as they come, and from its end, once the task is over.
HEAD_LIMIT = 4_000_000
TAIL_LIMIT = 1_000_000
#: Longer lines are broken.
LINE_LIMIT = 65_536

STREAMS = ("stdout", "stderr")


class TaskLog:
    def __init__(self, redactor: Redactor, emit: Callable[[Event], None]) -> None:
        self._redactor = redactor
        self._emit = emit
        self._decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in STREAMS}
        self._pending = dict.fromkeys(STREAMS, "")
        self._head_size = 0
        self._tail: deque[LogWritten] = deque()
        self._tail_size = 0
        self._dropped = 0

    def add(self, stream: str, data: bytes) -> None:
        # PostgreSQL cannot store NUL in text.
        self._pending[stream] += self._decoders[stream].decode(data).replace("\0", "\ufffd")
        if len(self._pending[stream]) >= LINE_LIMIT:
            self.flush()

    def flush(self) -> None:
        """Reports the lines that are complete."""
        for stream, text in self._pending.items():
            end = text.rfind("\n") + 1
            if len(text) - end >= LINE_LIMIT:
                end = len(text)
            self._release(stream, self._redactor.safe_end(text, end))

    def close(self) -> None:
        for stream in STREAMS:
            self._pending[stream] += self._decoders[stream].decode(b"", final=True)
            self._release(stream, len(self._pending[stream]))
        if self._dropped:
            notice = (
                f"{self._dropped:,} characters of output were left out: "
                f"a task's log keeps about its first {HEAD_LIMIT:,} and its last {TAIL_LIMIT:,}."
            )
            self._emit(LogWritten("stderr", f"[{notice}]\n"))
            self._emit(TaskWarned("LOG_TRUNCATED", notice))
        for event in self._tail:
            self._emit(event)

    def _release(self, stream: str, end: int) -> None:
        if not end:
            return
        text = self._redactor.redact(self._pending[stream][:end])
        self._pending[stream] = self._pending[stream][end:]
        event = LogWritten(stream, text if text.endswith("\n") else text + "\n")
        if self._head_size < HEAD_LIMIT:
            self._head_size += len(event.text)
            self._emit(event)
            return
        self._tail.append(event)
        self._tail_size += len(event.text)
        while self._tail_size > TAIL_LIMIT:
            size = len(self._tail.popleft().text)
            self._tail_size -= size
            self._dropped += size
