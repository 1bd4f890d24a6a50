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


@dataclass(frozen=True)
class CellStarted(Event):
    """What the task reports until the matching `CellEnded` is this cell's. The cells of a `%run` nest inside it."""

    file: str
    cell: int
    language: str
    text: str
    title: str | None = None


@dataclass(frozen=True)
class CellEnded(Event):
    file: str
    cell: int
    seconds: float
    failed: bool = False


@dataclass(frozen=True)
class TableDisplayed(Event):
    """The first rows of a `display()` or of a SQL cell's result, as text; NULL is None."""

    columns: list[str]
    types: list[str]
    rows: list[list[str | None]]
    truncated: bool = False


@dataclass(frozen=True)
class HtmlDisplayed(Event):
    """The task's own markup, unchecked: show it only as text or in a sandbox."""

    html: str
