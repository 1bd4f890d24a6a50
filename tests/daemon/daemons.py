"""Daemons in a cache of a test's own, which are stopped when it ends."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.scenarios.sandbox import PATIENCE_SECONDS

HEADRACE = [sys.executable, "-P", "-m", "headrace"]


class Daemons:
    def __init__(self, cache, **variables):
        self.cache = Path(cache)
        self.variables = {"HEADRACE_DAEMON": "1", "HEADRACE_CACHE": str(cache), **variables}
        self._pid, self._clients = None, []

    def __enter__(self):
        self.cache.mkdir(exist_ok=True)
        return self

    def __exit__(self, *exception):
        for client in self._clients:  # Those that a failed test has left waiting.
            client.kill()
        self.call("daemon", "stop", check=True)

    def popen(self, *words, env=None, before=(), **options):
        """`before` are the words of a program that runs `headrace`, such as `nice`."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = {**pipes, "cwd": self.cache, "text": True, **options}
        command = ["env", "--default-signal", *before, *HEADRACE, *words]  # pytest may run under nohup.
        self._clients.append(subprocess.Popen(command, env=os.environ | self.variables | (env or {}), **options))
        return self._clients[-1]

    def call(self, *words, typed="", check=False, **options):
        """Returns once nobody holds the command's pipes any more."""
        with self.popen(*words, **options) as process:
            try:
                output, errors = process.communicate(typed, PATIENCE_SECONDS)
            finally:
                process.kill()
        assert not (check and process.returncode), f"{output}{errors}"
        return subprocess.CompletedProcess(words, process.returncode, output, errors)

    def status(self, **options):
        return json.loads(self.call("daemon", "status", "-o", "json", check=True, **options).stdout)

    def start(self, **options):
        """Gives the daemon's process, once it has imported."""
        self.call("runs", check=True, **options)
        status = self.status(**options)
        assert status["running"], f"{status}\n{(self.cache / 'daemon/log').read_text()}"
        self._pid = status["pid"]
        return psutil.Process(self._pid)

    def command_of(self, client):
        """The process of the daemon that was started last which has this client's stdout, if one has."""
        for child in psutil.Process(self._pid).children():
            with suppress(OSError):
                if Path(f"/proc/{child.pid}/fd/1").samefile(f"/proc/{client}/fd/1"):
                    return child
        return None
