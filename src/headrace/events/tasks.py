"""What a task's process reports while it runs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from headrace.events.base import Event


@dataclass(frozen=True)
class WorkStarted(Event):
    """Start-up is over and the user's code begins."""


@dataclass(frozen=True)
class LogWritten(Event):
    """Whole lines of the task's output; `stream` is `stdout` or `stderr`."""

    stream: str
    text: str


@dataclass(frozen=True)
class TaskValueSet(Event):
    key: str
    value: Any


@dataclass(frozen=True)
class TaskWarned(Event):
    """Something for the run's summary that does not fail the task."""

    name: str
    message: str
