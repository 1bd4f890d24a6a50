"""Supervising one task's process, from asking the fork server for it to its outcome.

A request to the server is one byte that carries five descriptors:
- the lifeline, on which the server writes the process's id and later its exit code, a line each. When the
  supervisor's end closes, by `kill` or by death, the server kills the process's tree;
- the channel, which carries the assignment in, and events and the outcome out. The process waits for a reply to
  each event, which keeps events in order with its output. Bytes that it sends come straight back: that is how it
  hands its work to the interpreter that replaces it;
- its stdout and stderr;
- the socket that the request came by, so that the process can ask for children of its own.
"""

from __future__ import annotations

import os
import pickle
import selectors
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe

from headrace.events import Event
from headrace.events.tasks import TaskValueSet
from headrace.jobs.assignment import Assignment, Outcome, Withheld
from headrace.jobs.process_tree import kill_tree
from headrace.jobs.redaction import Redactor
from headrace.jobs.task_log import STREAMS, TaskLog, storable

REQUEST_DESCRIPTORS = 5
_LOG_INTERVAL_SECONDS = 0.05
#: One read of this size empties a pipe.
_PIPE_SIZE = 1 << 20
_ERROR_LIMIT = 2_000
_TRACEBACK_LIMIT = 50_000
#: As on Databricks.
_OUTPUT_LIMIT = 5_000_000


class TaskProcess:
    """Starts at once. `on_event` and last, exactly once, `on_end` are called on a thread of its own."""

    def __init__(
        self,
        server: socket.socket,
        assignment: Assignment,
        redactor: Redactor,
        on_event: Callable[[Event], None],
        on_end: Callable[[Outcome], None],
    ) -> None:
        self._server = server
        self._assignment = pickle.dumps(assignment)
        self._redactor = redactor
        self._on_event = on_event
        self._on_end = on_end
        self._log = TaskLog(redactor, on_event, assignment.log_limit_bytes)
        self._lock = threading.Lock()
        self._lifeline: socket.socket | None = None
        self._killed = False
        self._values: dict[str, object] = {}
        self._outcome: Outcome | None = None
        self._thread = threading.Thread(target=self._supervise, name="headrace-task", daemon=True)
        self._thread.start()

    def kill(self) -> None:
        """Ends the process and all that it started. Returns at once; `on_end` follows."""
        with self._lock, suppress(OSError):
            self._killed = True
            if self._lifeline is not None:
                self._lifeline.shutdown(socket.SHUT_WR)

    @property
    def has_ended(self) -> bool:
        """Whether `on_end` has returned and the process is gone."""
        return not self._thread.is_alive()

    @property
    def is_exiting(self) -> bool:
        """Whether the process has ended its descendants and sent its outcome, which is the last thing that it does."""
        return self._outcome is not None

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def _supervise(self) -> None:
        with ExitStack() as resources:
            try:
                exit_code = self._follow(*self._request(resources))
                self._log.close()
                outcome = self._outcome or Outcome(error=self._describe_death(exit_code))
            except Exception as error:  # Whatever went wrong, the run must hear that the task is over.
                resources.close()
                outcome = Outcome(error=f"TASK_PROCESS_LOST: {type(error).__name__}: {error}")
            self._on_end(self._redacted(outcome))
            # The outcome is the process's last act. Freeing its memory takes longer than an empty task does.
            while self._outcome and self._lifeline and self._lifeline.recv(64):
                pass

    def _request(self, resources: ExitStack) -> tuple[socket.socket, Connection, dict[str, int]]:
        with ExitStack() as sent:
            lifeline, far_lifeline = socket.socketpair()
            resources.callback(self._drop_lifeline, lifeline)
            descriptors = [sent.enter_context(far_lifeline).fileno()]
            channel, far_channel = Pipe()
            resources.enter_context(channel)
            descriptors.append(sent.enter_context(far_channel).fileno())
            outputs = {}
            for stream in STREAMS:
                outputs[stream], writer = os.pipe()
                resources.callback(os.close, outputs[stream])
                sent.callback(os.close, writer)
                os.set_blocking(outputs[stream], False)
                descriptors.append(writer)
            with self._lock:
                self._lifeline = lifeline
                if self._killed:
                    lifeline.shutdown(socket.SHUT_WR)
            socket.send_fds(self._server, [b"+"], [*descriptors, self._server.fileno()])
        with suppress(ConnectionError):  # The lifeline tells why.
            if not self._killed:
                channel.send_bytes(self._assignment)
        return lifeline, channel, outputs

    def _drop_lifeline(self, lifeline: socket.socket) -> None:
        with self._lock:
            self._lifeline = None
            lifeline.close()

    def _follow(self, lifeline: socket.socket, channel: Connection, outputs: dict[str, int]) -> int | None:
        """Relays until the outcome or the process's death. Gives the exit code, or None if there is none yet."""
        report = b""
        flush_at: float | None = None
        selector = selectors.PollSelector()
        selector.register(lifeline, selectors.EVENT_READ)
        selector.register(channel, selectors.EVENT_READ)
        for descriptor in outputs.values():
            selector.register(descriptor, selectors.EVENT_READ)
        while self._outcome is None:
            timeout = None if flush_at is None else max(0.0, flush_at - time.monotonic())
            ready = [key.fileobj for key, _ in selector.select(timeout)]
            if self._read_output(selector, outputs) and flush_at is None:
                flush_at = time.monotonic() + _LOG_INTERVAL_SECONDS
            if flush_at is not None and (channel in ready or time.monotonic() >= flush_at):
                self._log.flush()
                flush_at = None
            if channel in ready:
                if not self._receive(channel):
                    selector.unregister(channel)
            elif lifeline in ready:
                news = lifeline.recv(64)
                report += news
                if not news or report.count(b"\n") == 2:
                    break
        self._read_output(selector, outputs)
        numbers = [int(line) for line in report.split()]
        if len(numbers) == 1 and self._outcome is None:  # The server went first.
            kill_tree(numbers[0])
        return numbers[1] if len(numbers) == 2 else None

    def _read_output(self, selector: selectors.BaseSelector, outputs: dict[str, int]) -> bool:
        found = False
        for stream, descriptor in list(outputs.items()):
            with suppress(BlockingIOError):
                if data := os.read(descriptor, _PIPE_SIZE):
                    self._log.add(stream, data)
                    found = True
                else:
                    selector.unregister(outputs.pop(stream))
        return found

    def _receive(self, channel: Connection) -> bool:
        try:
            message = channel.recv()
        except (EOFError, OSError):
            return False
        if isinstance(message, Outcome):
            self._outcome = message
            return True
        with suppress(ConnectionError):
            channel.send_bytes(message if isinstance(message, bytes) else b"")
        if isinstance(message, bytes):
            return True
        self._on_event(self._redactor.redact(message))
        if isinstance(message, TaskValueSet):
            self._values[message.key] = message.value
        return True

    def _redacted(self, outcome: Outcome) -> Outcome:
        shown = _shortened(self._redactor.redact(outcome))  # In this order, no secret is cut in two.
        true = Withheld(self._values, outcome.rows)
        return shown if self._redactor.redact(true) == true else replace(shown, withheld=true)

    def _describe_death(self, exit_code: int | None) -> str:
        if self._killed:
            return "TASK_KILLED: The task was stopped before it finished."
        if exit_code is None:
            return "TASK_PROCESS_LOST: The process that starts tasks ended unexpectedly."
        if exit_code >= 0:
            return f"TASK_PROCESS_DIED: The task's process exited with code {exit_code} before its work was done."
        name = next((known.name for known in signal.Signals if known == -exit_code), f"signal {-exit_code}")
        hint = " The machine may have run out of memory." if -exit_code == signal.SIGKILL else ""
        return f"TASK_PROCESS_DIED: The task's process was ended by {name} ({signal.strsignal(-exit_code)}).{hint}"


def _shortened(outcome: Outcome) -> Outcome:
    traceback = outcome.traceback
    if traceback and len(traceback) > _TRACEBACK_LIMIT:
        traceback = f"{traceback[: _TRACEBACK_LIMIT // 2]}\n[...]\n{traceback[-_TRACEBACK_LIMIT // 2 :]}"
    return replace(
        outcome,
        output=outcome.output and storable(outcome.output[:_OUTPUT_LIMIT]),
        error=outcome.error and storable(" ".join(outcome.error.split())[:_ERROR_LIMIT]),
        traceback=traceback and storable(traceback),
    )
