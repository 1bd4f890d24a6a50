"""A task's raw output as `LogWritten` events: whole lines, redacted and capped."""

from __future__ import annotations

import codecs
from collections import deque
from collections.abc import Callable

from headrace.events import Event
from headrace.events.tasks import LogWritten, TaskWarned
from headrace.jobs.redaction import Redactor

#: Longer lines are broken.
LINE_LIMIT = 65_536

STREAMS = ("stdout", "stderr")


def storable(text: str) -> str:
    """PostgreSQL cannot store NUL, and nothing can store half of a surrogate pair."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()


class TaskLog:
    """Keeps `limit` bytes: three quarters from the start, as they come, and the rest from the end, on `close`."""

    def __init__(self, redactor: Redactor, emit: Callable[[Event], None], limit: int) -> None:
        self._limit = limit
        self._redactor = redactor
        self._emit = emit
        self._decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in STREAMS}
        self._pending = dict.fromkeys(STREAMS, "")
        self._tail_room = limit // 4
        self._head_room = limit - self._tail_room
        self._tail: deque[tuple[str, bytes]] = deque()
        self._dropped = 0

    def add(self, stream: str, data: bytes) -> None:
        self._pending[stream] += self._decoders[stream].decode(data)
        if len(self._pending[stream]) >= LINE_LIMIT:
            self.flush()

    def flush(self) -> None:
        """Reports the lines that are complete."""
        for stream, text in self._pending.items():
            end = text.rfind("\n") + 1
            while (safe := self._redactor.safe_end(text, end)) < end:
                end = text.rfind("\n", 0, safe) + 1
            if len(text) - end >= LINE_LIMIT:
                end = self._redactor.safe_end(text, len(text))
            self._release(stream, end)

    def close(self) -> None:
        for stream in STREAMS:
            self._pending[stream] += self._decoders[stream].decode(b"", final=True)
            self._release(stream, len(self._pending[stream]))
        if self._dropped:
            notice = (
                f"{self._dropped:,} bytes were left out of the middle of the log, which holds {self._limit:,}. "
                "Set `log_limit_bytes` in headrace.yml for more."
            )
            self._emit(LogWritten("stderr", f"[{notice}]\n"))
            self._emit(TaskWarned("LOG_TRUNCATED", notice))
        for stream, data in self._tail:
            self._report(stream, data)

    def _release(self, stream: str, end: int) -> None:
        if not end:
            return
        text = self._redactor.redact(self._pending[stream][:end])
        self._pending[stream] = self._pending[stream][end:]
        data = (text if text.endswith("\n") else text + "\n").encode()
        if self._head_room:
            cut = len(data) if len(data) <= self._head_room else data.rfind(b"\n", 0, self._head_room) + 1
            self._head_room = self._head_room - cut if cut == len(data) else 0
            self._report(stream, data[:cut])
            data = data[cut:]
        if data:
            self._keep_in_tail(stream, data)

    def _keep_in_tail(self, stream: str, data: bytes) -> None:
        self._tail.append((stream, data))
        self._tail_room -= len(data)
        while self._tail_room < 0:
            stream, oldest = self._tail.popleft()
            cut = oldest.find(b"\n", -self._tail_room - 1) + 1 or len(oldest)
            if cut < len(oldest):
                self._tail.appendleft((stream, oldest[cut:]))
            self._tail_room += cut
            self._dropped += cut

    def _report(self, stream: str, data: bytes) -> None:
        if data:
            self._emit(LogWritten(stream, storable(data.decode())))
