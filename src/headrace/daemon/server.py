"""The daemon's own process."""

from __future__ import annotations

import gc
import json
import os
import selectors
import signal
import socket
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple, NoReturn

from headrace.daemon import RUN, STATUS, STOP
from headrace.daemon.command import Main, become_command
from headrace.daemon.context import confinement, own_context, socket_name
from headrace.daemon.control import Status
from headrace.daemon.imports import Imports
from headrace.daemon.sockets import SocketFolder, peer_pid
from headrace.jobs.process_tree import adopt_orphans

IDLE_SECONDS = 600
_TICK_SECONDS = 1


class _Spare(NamedTuple):
    """A process that was forked ahead, and waits on `line` for a client's connection and then for leave to start."""

    pid: int
    line: socket.socket


class Daemon:
    """Its commands do not depend on it: they go on when it leaves or is killed."""

    def __init__(self, folder: SocketFolder, listener: socket.socket, load: Callable[[], None], main: Main) -> None:
        self._folder, self._listener, self._main = folder, listener, main
        listener.listen(socket.SOMAXCONN)  # Clients are told of the process that did this last.
        _reset_signals()
        self._context, self._confinement = own_context(), confinement(os.getpid())
        self._socket_file = Path(folder.path(socket_name(self._context)))
        self._inode = self._socket_file.stat().st_ino
        self._idle_seconds = int(os.environ.get("HEADRACE_DAEMON_IDLE_SECONDS") or IDLE_SECONDS)
        # The command that started the daemon has returned, and its caller may be deleting the installation by now.
        chosen, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        self._imports = Imports(load)
        sys.dont_write_bytecode = chosen
        self._selector = selectors.PollSelector()
        self._signals, self._signal_writer = socket.socketpair()
        #: The client's connection, by the id of the command's process.
        self._commands: dict[int, socket.socket] = {}
        self._spare: _Spare | None = None
        self._served = 0
        self._last_used = time.monotonic()

    def serve(self) -> NoReturn:
        gc.freeze()  # Collections in a command then neither visit nor copy the daemon's memory.
        gc.enable()
        adopt_orphans()  # A command does not wait for its tasks to exit, and a container may have nobody else to.
        self._signal_writer.setblocking(False)
        signal.set_wakeup_fd(self._signal_writer.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda number, frame: None)
        for source in (self._listener, self._signals):
            self._selector.register(source, selectors.EVENT_READ)
        while self._has_socket() and Path(sys.executable).exists() and self._idle_for() < self._idle_seconds:
            if not (self._spare or self._commands):
                self._spare = self._fork()
            for key, _ in self._selector.select(_TICK_SECONDS):
                if key.fileobj is self._signals:
                    self._signals.recv(4096)
                    self._report_exits()
                elif key.fileobj is self._listener:
                    self._selector.register(self._listener.accept()[0], selectors.EVENT_READ)
                else:
                    assert isinstance(key.fileobj, socket.socket)
                    self._answer(key.fileobj)
        self._leave()

    def _has_socket(self) -> bool:
        try:
            return self._socket_file.stat().st_ino == self._inode
        except OSError:
            return False

    def _idle_for(self) -> float:
        return 0 if self._commands else time.monotonic() - self._last_used

    def _leave(self) -> NoReturn:
        with suppress(OSError):
            if self._has_socket():
                self._socket_file.unlink()
        if self._spare:
            os.kill(self._spare.pid, signal.SIGKILL)
            os.waitpid(self._spare.pid, 0)
        os._exit(0)

    def _answer(self, connection: socket.socket) -> None:
        with suppress(OSError):
            wish = connection.recv(1)
            if wish == STOP:
                self._leave()
            elif wish == STATUS:
                status = Status(os.getpid(), sys.executable, self._served, len(self._commands), int(self._idle_for()))
                connection.sendall(json.dumps(asdict(status)).encode() + b"\n")
            elif wish == RUN:
                self._start_command(connection)
        self._selector.unregister(connection)
        if connection not in self._commands.values():
            connection.close()

    def _start_command(self, connection: socket.socket) -> None:
        if confinement(os.getpid()) != self._confinement:
            self._leave()
        if confinement(peer_pid(connection)) != self._confinement:
            return
        spare, self._spare = self._spare or self._fork(), None
        with spare.line:
            socket.send_fds(spare.line, [b"+"], [connection.fileno()])
            if not self._imports.are_current():  # Meanwhile the process takes its request.
                self._leave()
            spare.line.sendall(b"+")
        self._commands[spare.pid] = connection
        self._served += 1
        os.utime(self._socket_file)

    def _fork(self) -> _Spare:
        line, far_end = socket.socketpair()
        with far_end:
            if not (pid := os.fork()):
                line.close()
                self._await_command(far_end)
        return _Spare(pid, line)

    def _await_command(self, line: socket.socket) -> NoReturn:
        try:
            os.setsid()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            watched = [key.fileobj for key in self._selector.get_map().values()]
            for inherited in (*watched, *self._commands.values(), self._signal_writer, self._folder):
                inherited.close()  # type: ignore[union-attr]
            _, descriptors, _, _ = socket.recv_fds(line, 1, 1)
            for descriptor in descriptors:  # There is none if the daemon has ended.
                os.set_inheritable(descriptor, False)
                become_command(socket.socket(fileno=descriptor), line, self._context, self._imports, self._main)
        except ConnectionError:
            pass
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _report_exits(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = ended
                if self._spare and pid == self._spare.pid:
                    self._spare.line.close()
                    self._spare = None
                elif connection := self._commands.pop(pid, None):
                    self._last_used = time.monotonic()
                    with connection, suppress(OSError):
                        connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(status))


def _reset_signals() -> None:
    """What the command that started the daemon ignored or blocked, as under nohup, must not reach other commands."""
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in signal.valid_signals() - {signal.SIGPIPE, signal.SIGXFSZ}:  # Python itself ignores these.
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
