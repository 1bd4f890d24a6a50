"""The fork server. `jobs.task_process` describes its protocol.

It only imports: gRPC, deltalake, DuckDB and the engine do not survive a fork once they have been used.
"""

from __future__ import annotations

import gc
import os
import selectors
import signal
import socket
import traceback
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, NoReturn

from headrace.jobs.process_tree import adopt_orphans, die_with_parent, kill_descendants, kill_group, kill_tree
from headrace.jobs.task_process import REQUEST_DESCRIPTORS
from headrace.worker.preparation import prepare_for_tasks
from headrace.worker.task import NOTHING_LEFT, run_task

prepare_for_tasks()

_SPARE_SECONDS = 2


class _Spare(NamedTuple):
    """A process that was forked ahead, and waits on `line` for a task's descriptors."""

    pid: int
    line: socket.socket


class ForkServer:
    def __init__(self, requests: socket.socket) -> None:
        self._requests = requests
        self._lifelines: dict[int, socket.socket] = {}
        self._spare: _Spare | None = None
        self._signals, self._signal_writer = socket.socketpair()
        self._selector = selectors.PollSelector()

    def serve(self) -> NoReturn:
        """Runs until nobody is left who could send a request."""
        gc.freeze()  # Collections in a task then neither visit nor copy the server's memory.
        gc.enable()
        adopt_orphans()  # What a dead task leaves behind becomes ours to end.
        self._signal_writer.setblocking(False)
        signal.set_wakeup_fd(self._signal_writer.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        self._selector.register(self._requests, selectors.EVENT_READ)
        self._selector.register(self._signals, selectors.EVENT_READ)
        self._spare = self._fork()
        while True:
            if not (ready := self._selector.select(_SPARE_SECONDS if self._spare else None)):
                self._dismiss_spare()
                continue
            key, _ = ready[-1]  # One at a time, as each changes what is registered.
            if key.fileobj is self._requests:
                self._answer_request()
            elif key.fileobj is self._signals:
                self._signals.recv(4096)
                self._report_exits()
            else:
                self._selector.unregister(key.fileobj)
                kill_tree(key.data)

    def _answer_request(self) -> None:
        message, descriptors, _, _ = socket.recv_fds(self._requests, 1, REQUEST_DESCRIPTORS)
        if not message:
            for pid in self._lifelines:
                kill_tree(pid)
            os._exit(0)
        lifeline = socket.socket(fileno=descriptors[0])
        pid = self._hand_to_spare(descriptors)
        for descriptor in descriptors[1:]:
            os.close(descriptor)
        self._lifelines[pid] = lifeline
        self._selector.register(lifeline, selectors.EVENT_READ, pid)
        _tell(lifeline, pid)
        self._spare = self._fork()  # It takes a third of an empty task's time, which now passes beside that task.

    def _dismiss_spare(self) -> None:
        """An idle `headrace serve` need not keep one."""
        if self._spare and not self._lifelines:
            self._spare.line.close()
            self._spare = None

    def _hand_to_spare(self, descriptors: list[int]) -> int:
        while True:
            spare, self._spare = self._spare or self._fork(unwanted=descriptors), None
            with spare.line, suppress(ConnectionError):  # It was killed while it waited.
                socket.send_fds(spare.line, [b"+"], descriptors[1:])
                return spare.pid

    def _fork(self, unwanted: Iterable[int] = ()) -> _Spare:
        line, far_end = socket.socketpair()
        with far_end:
            if not (pid := os.fork()):
                self._become_task(far_end, [line.detach(), *unwanted])
        return _Spare(pid, line)

    def _report_exits(self) -> None:
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if pid == 0:
                return
            if pid not in self._lifelines:
                continue
            exit_code = os.waitstatus_to_exitcode(status)
            kill_group(pid)
            if exit_code != NOTHING_LEFT:
                kill_descendants(os.getpid(), spared={*self._lifelines, *([self._spare.pid] if self._spare else [])})
            with self._lifelines.pop(pid) as lifeline:
                with suppress(KeyError):
                    self._selector.unregister(lifeline)
                _tell(lifeline, exit_code)

    def _become_task(self, line: socket.socket, unwanted: Iterable[int]) -> NoReturn:
        try:
            os.setsid()
            die_with_parent()
            adopt_orphans()  # Daemons stay in the task's tree.
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for inherited in (self._requests, self._signals, self._signal_writer, *self._lifelines.values()):
                inherited.close()
            for descriptor in unwanted:
                os.close(descriptor)
            with line:
                _, descriptors, _, _ = socket.recv_fds(line, 1, REQUEST_DESCRIPTORS)
            if not descriptors:  # The server has ended.
                os._exit(0)
            channel, stdout, stderr, requests = descriptors
            for descriptor, standard in ((stdout, 1), (stderr, 2)):
                os.dup2(descriptor, standard)
                os.close(descriptor)
            run_task(channel, requests)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)


def _tell(lifeline: socket.socket, number: int) -> None:
    with suppress(OSError):
        lifeline.sendall(b"%d\n" % number)
