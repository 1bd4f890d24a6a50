"""Running one task in a real process, and what came of it."""

import queue
import time
from dataclasses import dataclass, field
from pathlib import Path

from headrace.events.tasks import LogWritten, TableDisplayed, TaskValueSet, TaskWarned
from headrace.home import Home
from headrace.jobs.assignment import Assignment, NotebookWork, Outcome, RunContext, ScriptWork
from headrace.jobs.processes import Workers

HEADER = "# Databricks notebook source\n"
PATIENCE_SECONDS = 60


def notebook(*cells: str) -> str:
    """Python source format. A cell that starts with `%` gets its MAGIC prefixes."""
    marked = ("\n".join(f"# MAGIC {line}" for line in cell.splitlines()) if cell[0] == "%" else cell for cell in cells)
    return HEADER + "\n\n# COMMAND ----------\n\n".join(cell.rstrip("\n") for cell in marked) + "\n"


def wait_until(condition) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Run:
    def __init__(self, workers: Workers, assignment: Assignment) -> None:
        self.events = []
        self._outcomes = queue.SimpleQueue()
        self.process = workers.start(assignment, self.events.append, self._outcomes.put)

    def finish(self) -> "Run":
        self.outcome: Outcome = self._outcomes.get(timeout=PATIENCE_SECONDS)
        return self

    def wait_for(self, attribute: str) -> None:
        wait_until(lambda: getattr(self, attribute) or self.process.has_ended)
        assert getattr(self, attribute), self.finish().outcome

    def of_kind(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def log(self) -> str:
        return "".join(event.text for event in self.of_kind(LogWritten))

    @property
    def warnings(self) -> list[str]:
        return [event.name for event in self.of_kind(TaskWarned)]

    @property
    def values(self) -> dict:
        return {event.key: event.value for event in self.of_kind(TaskValueSet)}

    @property
    def tables(self) -> list:
        return [[table.columns, *table.rows] for table in self.of_kind(TableDisplayed)]

    @property
    def frames(self) -> list[str]:
        return [line.strip() for line in self.outcome.traceback.splitlines() if line.startswith("  File ")]

    @property
    def output(self) -> str | None:
        assert self.outcome.error is None, self.outcome.traceback or self.outcome.error
        return self.outcome.output


@dataclass
class Bench:
    """A project folder, and a way to run its files as tasks."""

    workers: Workers
    root: Path
    defaults: dict = field(default_factory=dict)

    @property
    def home(self) -> Home:
        return Home(self.root / ".headrace")

    def write(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def start(self, work, **settings) -> Run:
        run = RunContext(11, "nightly", 22, 33, "this", {"this": {}, "earlier": {"count": 3, "names": ["a"]}})
        settings = {"home": self.home, "project_root": self.root, "run": run, **self.defaults, **settings}
        return Run(self.workers, Assignment(work, **settings))

    def run(self, work, **settings) -> Run:
        return self.start(work, **settings).finish()

    def run_cells(self, *cells: str, **settings) -> Run:
        return self.run(NotebookWork(self.write("nb.py", notebook(*cells))), **settings)

    def start_script(self, text: str, **settings) -> Run:
        return self.start(ScriptWork(self.write("script.py", text)), **settings)
