"""What notebooks and `dbutils` need from the process that runs them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from headrace.events import Event
from headrace.home import Home
from headrace.notebooks.workspace import Workspace

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


class Host(Protocol):
    @property
    def home(self) -> Home: ...

    @property
    def workspace(self) -> Workspace: ...

    def spark(self) -> SparkSession:
        """The task's session, which the first call opens."""

    def emit(self, event: Event) -> None: ...

    def run_child(self, notebook: Path, arguments: Mapping[str, str], timeout_seconds: float) -> str | None:
        """Runs a notebook in a process of its own, and gives its exit value."""

    def pip(self, words: Sequence[str]) -> None:
        """Does what `pip WORDS` would, for this task only."""

    def request_restart(self) -> None:
        """Asks for a new interpreter once the running cell has ended."""
