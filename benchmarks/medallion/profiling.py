"""Where Headrace's time goes: the stages of each run, by its event log, and the worker's imports."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from sqlalchemy import select

from benchmarks.medallion.contenders import CONTENDERS, LANDING
from benchmarks.medallion.measuring import Command
from benchmarks.medallion.orders import write_orders
from benchmarks.medallion.racing import arrivals_of
from headrace.home import Home
from headrace.state.database import open_database
from headrace.state.schema.catalog import pipeline_events

_SAMPLE_SECONDS = 0.03
#: By the state with which an update enters them.
_STAGES = {"INITIALIZING": "analysis and inference", "COMPLETED": "exit"}
_PACKAGES_SHOWN = 8


def profile(rows: int, batch: int, names: Sequence[str]) -> Iterator[str]:
    for name in names:
        with (
            TemporaryDirectory(prefix="medallion-") as scratch,
            CONTENDERS[name].prepare((folder := Path(scratch)) / LANDING, folder) as command,
        ):
            for phase, ids in arrivals_of(rows, batch).items():
                write_orders(folder / LANDING, ids)
                yield f"{f'{name}, {rows:,} rows, {phase}':42}{'seconds':>8}{'share':>8}{'CPU s':>8}"
                yield from _stage_lines(command, folder)
    imports = _import_microseconds()
    shown = ", ".join(f"{name} {own / imports.total():.0%}" for name, own in imports.most_common(_PACKAGES_SHOWN))
    yield f"The worker's imports take {imports.total() / 1e6:.2f} s of start-up: {shown}"


def _stage_lines(command: Command, folder: Path) -> Iterator[str]:
    moments, used = zip(*_cpu_samples(command, folder), strict=True)
    command.afterwards()
    marks = [(moments[0], "start-up"), *_stages(Home(folder / "home"), moments[0]), (moments[-1], "")]
    for (start, stage), (end, _) in [*pairwise(marks), ((moments[0], "all"), marks[-1])]:
        share, cpu = (end - start) / (moments[-1] - moments[0]), np.diff(np.interp([start, end], moments, used))
        yield f"  {stage:40}{end - start:8.3f}{share:8.0%}{cpu[0]:8.2f}"


def _cpu_samples(command: Command, folder: Path) -> Iterator[tuple[float, float]]:
    """Moments of the command's run, each with the CPU seconds that its processes have used by then."""
    log, used = folder / "output.log", dict[int, float]()
    with log.open("w") as output:
        yield time.time(), 0
        variables = {**os.environ, **command.variables}
        root = subprocess.Popen(command.arguments, cwd=folder, env=variables, stdout=output, stderr=subprocess.STDOUT)
    while root.poll() is None:
        with suppress(psutil.NoSuchProcess):
            for process in command.processes(root.pid):
                if process.pid != command.server:  # Its time is that of its imports.
                    used[process.pid] = sum(process.cpu_times()[:2])
        yield time.time(), sum(used.values())
        with suppress(subprocess.TimeoutExpired):
            root.wait(_SAMPLE_SECONDS)
    if root.returncode:
        raise SystemExit(log.read_text())
    yield time.time(), sum(used.values())


def _stages(home: Home, since: float) -> Iterator[tuple[float, str]]:
    """When each stage of the last update began."""
    database, columns = open_database(home), pipeline_events.c
    with database.connect() as connection:
        events = connection.execute(select(columns.at, columns.event).where(columns.at > since).order_by(columns.id))
        for at, event in events:
            details = event["details"][event["event_type"]]
            if event["event_type"] == "update_progress" and details["state"] in _STAGES:
                yield at, _STAGES[details["state"]]
            elif event["event_type"] == "flow_progress" and details["status"] == "STARTING":
                yield at, event["origin"]["flow_name"].rpartition(".")[2]
    database.dispose()


def _import_microseconds() -> Counter[str]:
    """By top-level package, without what it imports of others."""
    script = Path(__file__).with_name("sources") / "worker_imports.py"
    report = subprocess.run([sys.executable, "-X", "importtime", script], check=True, capture_output=True, text=True)
    microseconds = Counter[str]()
    for line in report.stderr.splitlines():
        own, *others = line.removeprefix("import time:").split("|")
        if others and own.strip().isdecimal():
            microseconds[others[-1].strip().partition(".")[0]] += int(own)
    return microseconds
