"""A notebook task, and what restarting Python means in one."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from headrace.errors import unsupported
from headrace.events.tasks import TaskWarned
from headrace.notebooks.runner import NotebookRunner, Position
from headrace.worker.host import TaskHost


def run_notebook(host: TaskHost, path: Path) -> None:
    os.chdir(path.parent)
    sys.argv = [str(path)]
    # Last, as on Databricks: a notebook called `queue.py` must not stand in for the standard module.
    sys.path += dict.fromkeys([str(path.parent), str(host.workspace.root)])
    namespace = host.namespace()
    NotebookRunner(host, host.dbutils, namespace, _Restarts(host).between_cells).run(path, host.progress.position)


class _Restarts:
    """A new interpreter takes a second and loses the session, so only a changed, imported package gets one."""

    def __init__(self, host: TaskHost) -> None:
        self._host = host
        self._layers = host.environment.layers
        #: Warned of a cell later, since that cell is often the restart.
        self._outdated = ""
        self._first_names = set(vars(host.main))

    def between_cells(self, position: Position) -> None:
        host = self._host
        host.session.await_finite_streams()  # The next cell often reads what they write.
        requested, host.restart_requested = host.restart_requested, False
        if not requested and host.environment.layers == self._layers:
            if self._outdated:
                message = f"The {self._outdated} that was imported before %pip stays in use. Move %pip to the top."
                host.emit(TaskWarned("RESTART_NEEDED", message))
                self._outdated = ""
            return
        self._layers = host.environment.layers
        self._outdated = ", ".join(host.environment.outdated_modules())
        variables = [name for name in vars(host.main) if name not in self._first_names and not name.startswith("__")]
        if self._outdated and not host.session.is_open and (requested or not variables):
            host.replace_interpreter(position)
        if self._outdated and requested:
            raise unsupported(f"changing {self._outdated} after Spark has been used", "Move %pip to the first cell.")
        if requested:
            for name in variables:
                del vars(host.main)[name]
            vars(host.main).update(host.given)
            for name in host.workspace.imported_modules():
                del sys.modules[name]
