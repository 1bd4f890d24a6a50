"""A new project with a new home, in which a test calls `headrace` as a user would."""

import atexit
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

PATIENCE_SECONDS = 180


@cache
def _launcher():
    """It ends when this process closes the socket."""
    requests, far_end = socket.socketpair()
    with far_end:
        command = [sys.executable, "-P", "-X", "utf8", Path(__file__).with_name("launcher.py"), str(far_end.fileno())]
        process = subprocess.Popen(command, pass_fds=[far_end.fileno()], stdin=subprocess.DEVNULL)
    atexit.register(process.wait)
    atexit.register(requests.close)
    return requests


@dataclass(frozen=True)
class Ended:
    #: None if the process was killed.
    status: int | None
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)


class Started:
    def __init__(self, arguments, folder, environment, stdin):
        self._files = [TemporaryFile() for _ in range(3)]  # noqa: SIM115
        os.pwrite(self._files[0].fileno(), stdin.encode(), 0)
        control, far_end = socket.socketpair()
        with control, far_end:
            control.settimeout(PATIENCE_SECONDS)
            socket.send_fds(_launcher(), [b"+"], [far_end.fileno(), *(file.fileno() for file in self._files)])
            request = {"arguments": arguments, "folder": str(folder), "environment": environment}
            control.sendall(json.dumps(request).encode() + b"\n")
            self._answers = control.makefile()
        self.pid = int(self._answers.readline())

    def output_so_far(self):
        return self._read(1) + self._read(2)

    def send_signal(self, number):
        os.kill(self.pid, number)

    def wait(self):
        try:
            status = self._answers.readline()
            return Ended(int(status) if status else None, self._read(1), self._read(2))
        except BaseException:
            with suppress(ProcessLookupError):
                self.send_signal(signal.SIGKILL)
            raise
        finally:
            for file in (self._answers, *self._files):
                file.close()

    def _read(self, number):
        descriptor = self._files[number].fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")


class StartedClient(Started):
    """The real `headrace`, which has a daemon run the command."""

    def __init__(self, arguments, folder, environment, stdin):
        self._files = files = [TemporaryFile() for _ in range(3)]  # noqa: SIM115
        os.pwrite(files[0].fileno(), stdin.encode(), 0)
        streams = dict(zip(("stdin", "stdout", "stderr"), files, strict=True))
        command = [sys.executable, "-P", "-m", "headrace", *arguments]
        self._process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
        self.pid = self._process.pid

    def wait(self):
        try:
            status = self._process.wait(PATIENCE_SECONDS)
            return Ended(status if status >= 0 else None, self._read(1), self._read(2))
        finally:
            self._process.kill()
            for file in self._files:
                file.close()


class Sandbox:
    #: Set by `pytest --daemon`.
    daemons = None
    has_called = False

    def __init__(self, folder):
        self.project, self.home = Path(folder, "project"), Path(folder, "home")
        self.project.mkdir()

    def path(self, name):
        """`/Volumes/...` lies in a volume, `~home/...` in the home, and any other name in the project."""
        for prefix, folder in (("/Volumes/", self.home / "volumes"), ("~home/", self.home)):
            if name.startswith(prefix):
                return folder / name.removeprefix(prefix)
        return self.project / name

    def write(self, files):
        for name, content in files.items():
            self.path(name).parent.mkdir(parents=True, exist_ok=True)
            self.path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    def start(self, call, env=None, stdin=""):
        """`call` is what follows `headrace`, as one text or as a list of words."""
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("BUNDLE_", "DATABRICKS_"))
        }
        environment = {**inherited, "HEADRACE_HOME": str(self.home), **(env or {})}
        words, Sandbox.has_called = shlex.split(call) if isinstance(call, str) else call, True
        if self.daemons:
            return StartedClient(words, self.project, environment | self.daemons.variables, stdin)
        return Started(words, self.project, environment, stdin)

    def run(self, call, status=0, env=None, stdin=""):
        ended = self.start(call, env, stdin).wait()
        assert ended.status == status, f"headrace {call}: exit {ended.status}, not {status}\n{ended.output[-6000:]}"
        return ended


def wait_until(condition):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return value
