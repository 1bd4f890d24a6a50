"""The `dbutils` that tasks get."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from headrace.errors import unsupported
from headrace.notebooks.context import NotebookContext
from headrace.notebooks.file_system import FileSystem
from headrace.notebooks.host import Host
from headrace.notebooks.identity import PickledByIdentity
from headrace.notebooks.references import find_notebook
from headrace.notebooks.secrets import Secrets
from headrace.notebooks.task_values import TaskValues
from headrace.notebooks.widgets import Widgets

_NOT_BUILT = {
    "credentials": "Give the cloud's own client its keys through `secrets` in headrace.yml.",
    "data": "Use display(df.summary()).",
    "preview": "",
}


class NotebookExit(BaseException):
    """Not an `Exception`, so that `except Exception` lets it pass."""

    def __init__(self, value: str) -> None:
        super().__init__(value)
        self.value = value


class NotebookUtils:
    def __init__(self, host: Host, file: Path, context: NotebookContext, widgets: Widgets) -> None:
        self._host = host
        self._file = file
        self._context = context
        self.entry_point = _EntryPoint(self, widgets)

    def exit(self, value: object = "") -> NoReturn:
        raise NotebookExit(str(value))

    def run(self, path: str, timeout_seconds: float = 0, arguments: Mapping[str, object] | None = None) -> str | None:
        """A relative path starts from the task's own file, also in a notebook that it reached by `%run`."""
        if not isinstance(timeout_seconds, int | float) or timeout_seconds < 0:
            raise ValueError(f"timeout_seconds is a number of seconds, or 0 for none, not {timeout_seconds!r}.")
        notebook = find_notebook(self._file, self._host.workspace.locate(str(path)))
        values = {str(name): _as_argument(value) for name, value in (arguments or {}).items()}
        return self._host.run_child(notebook, values, timeout_seconds)

    def getContext(self) -> NotebookContext:
        return self._context


@dataclass(frozen=True)
class _EntryPoint:
    """The way to the context: `entry_point.getDbutils().notebook().getContext()`."""

    _notebook: NotebookUtils
    _widgets: Widgets

    def getDbutils(self) -> _EntryPoint:
        return self

    def notebook(self) -> NotebookUtils:
        return self._notebook

    def getCurrentBindings(self) -> dict[str, str]:
        return self._widgets.getAll()


@dataclass(frozen=True)
class JobsUtils:
    taskValues: TaskValues


class LibraryUtils:
    def __init__(self, host: Host) -> None:
        self._host = host

    def restartPython(self) -> None:
        self._host.request_restart()

    def install(self, *args: object, **kwargs: object) -> NoReturn:
        raise unsupported("installing through dbutils.library", "Databricks has removed it too. Use %pip install.")

    installPyPI = updateCondaEnv = install


class DBUtils(PickledByIdentity):
    def __init__(
        self,
        host: Host,
        file: Path,
        context: NotebookContext,
        widgets: Widgets,
        task_values: TaskValues,
        secrets: Secrets,
    ) -> None:
        self.fs = FileSystem(host.home, host.workspace)
        self.jobs = JobsUtils(task_values)
        self.library = LibraryUtils(host)
        self.notebook = NotebookUtils(host, file, context, widgets)
        self.secrets = secrets
        self.widgets = widgets
        self.entry_point = self.notebook.entry_point
        modules = (self.fs, self.jobs, self.library, self.notebook, secrets, widgets, task_values)
        for module in (self, *modules):
            vars(module)["help"] = _Help(module)

    def __getattr__(self, name: str) -> Any:
        if name in _NOT_BUILT:
            raise unsupported(f"dbutils.{name}", _NOT_BUILT[name])
        raise AttributeError(f"dbutils has no attribute '{name}'")


@dataclass(frozen=True)
class _Help:
    module: object

    def __call__(self, method_name: str = "") -> None:
        for name, member in inspect.getmembers(self.module):
            if not name.startswith("_") and name != "help" and method_name in ("", name):
                print(f"{name}{inspect.signature(member)}" if inspect.ismethod(member) else name)


def _as_argument(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
