"""The wall time and peak memory of a whole process tree."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import psutil

_SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    #: Added to this process's environment.
    variables: Mapping[str, str] = field(default_factory=dict)
    #: A process outside the command's tree that works for it.
    server: int | None = None
    #: Follows each run, and is not timed.
    afterwards: Callable[[], object] = lambda: None

    def processes(self, pid: int) -> list[psutil.Process]:
        """Those that work for the run with this id. Its own comes first."""
        roots = map(psutil.Process, filter(None, (pid, self.server)))
        return [process for root in roots for process in (root, *root.children(recursive=True))]


@dataclass(frozen=True)
class Cost:
    seconds: float
    #: The highest sampled sum of resident sizes, so pages that forked processes share count once for each.
    peak_bytes: int
    #: The highest sampled resident size of the command's own process.
    own_peak_bytes: int = 0


def measure(command: Command, folder: Path) -> Cost:
    """Run the command in `folder`, and exit with its output if it fails."""
    log = folder / "output.log"
    ended = Event()
    with log.open("w") as output, ThreadPoolExecutor(1) as sampler:
        started = time.perf_counter()
        variables = {**os.environ, **command.variables}
        process = subprocess.Popen(
            command.arguments, cwd=folder, env=variables, stdout=output, stderr=subprocess.STDOUT
        )
        peak = sampler.submit(_peak_bytes, command, process.pid, ended)
        try:
            status = process.wait()
        finally:
            ended.set()
        seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{command.arguments[0]} ended with status {status}:\n{log.read_text()}")
    command.afterwards()
    return Cost(seconds, *peak.result())


def _peak_bytes(command: Command, pid: int, ended: Event) -> tuple[int, int]:
    peak = own = 0
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(psutil.NoSuchProcess):
            sizes = [process.memory_info().rss for process in command.processes(pid)]
            peak, own = max(peak, sum(sizes)), max(own, sizes[0])
    return peak, own
