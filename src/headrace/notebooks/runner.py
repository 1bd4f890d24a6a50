"""Running a notebook's cells in one namespace."""

from __future__ import annotations

import builtins
import inspect
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from headrace.events.tasks import CellEnded, CellStarted
from headrace.notebooks.cell_code import EXIT_CLASS, SHOW_CALL, call_at, compile_cell
from headrace.notebooks.checks import refuse_language
from headrace.notebooks.dbutils import DBUtils, NotebookExit
from headrace.notebooks.display import Display
from headrace.notebooks.formats import Cell, read_notebook
from headrace.notebooks.host import Host
from headrace.notebooks.magics import run_fs_command, write_file
from headrace.notebooks.references import circular_run, find_notebook, parse_run, project_name
from headrace.notebooks.shell import run_shell
from headrace.notebooks.sql_cells import LAST_RESULT, SqlCells

#: The index of a cell, after those of the `%run` cells that led to it.
Position = tuple[int, ...]


class NotebookRunner:
    def __init__(
        self, host: Host, dbutils: DBUtils, namespace: dict[str, Any], between_cells: Callable[[Position], None]
    ) -> None:
        """`between_cells` is told where the notebook would go on, and may reset the namespace or the process."""
        self._host = host
        self._dbutils = dbutils
        self._namespace = namespace
        self._between_cells = between_cells
        self._sql = SqlCells(host, dbutils.widgets)
        self._callers: list[Path] = []
        self._position: list[int] = []
        setattr(builtins, EXIT_CLASS, NotebookExit)

    def run(self, path: Path, start: Position = (), widget_values: Mapping[str, str] | None = None) -> None:
        if path in self._callers:
            raise circular_run(self._callers, path)
        notebook = read_notebook(path)
        self._callers.append(path)
        first, *deeper = start or (0,)
        with self._dbutils.widgets.inside_notebook(notebook.widgets, widget_values or {}):
            for index, cell in enumerate(notebook.cells[first:], first):
                self._position.append(index)
                self._report_and_run(path, cell, tuple(deeper) if index == first else ())
                self._position.pop()
                self._between_cells((*self._position, index + 1))
        self._callers.pop()

    def _report_and_run(self, path: Path, cell: Cell, start: Position) -> None:
        file, started, failed = project_name(path, self._host.workspace.root), time.monotonic(), True
        if not start:  # Or else it began before a restart.
            self._host.emit(CellStarted(file, cell.number, cell.language, cell.text, cell.title))
        try:
            self._run_cell(path, cell, start)
            failed = False
        except (NotebookExit, SystemExit) as ending:
            failed = isinstance(ending, SystemExit) and ending.code not in (None, 0)
            raise
        finally:
            self._host.emit(CellEnded(file, cell.number, time.monotonic() - started, failed))

    def _run_cell(self, path: Path, cell: Cell, start: Position) -> None:
        if cell.language == "python":
            self._run_python(path, cell)
        elif cell.language == "sql":
            before = self._sql.last_frame
            self._sql.run(path, cell)
            if self._sql.last_frame is not before:
                self._namespace[LAST_RESULT] = self._sql.last_frame
        elif cell.language == "fs":
            for line, text in enumerate(cell.text.split("\n"), cell.first_line):
                if text.strip() and not text.lstrip().startswith("#"):
                    call_at(path, cell, line, partial(self._run_fs, text))
        elif cell.language not in ("markdown", "skip"):
            call_at(path, cell, cell.first_line, lambda: self._run_other(path, cell, start))

    def _run_python(self, path: Path, cell: Cell) -> None:
        code = compile_cell(path, cell, in_notebook=True)
        self._namespace[SHOW_CALL] = self._show
        if LAST_RESULT in cell.text and "spark" in cell.text and self._sql.last_frame is not None:
            self._sql.last_frame.createOrReplaceTempView(LAST_RESULT)
        if "spark" in code.co_names:  # so that the cell sees the session itself, and not what stands in for it
            self._host.spark()
        result = eval(code, self._namespace)
        if code.co_flags & inspect.CO_COROUTINE:
            import asyncio

            asyncio.run(result)

    def _run_other(self, path: Path, cell: Cell, start: Position) -> None:
        if cell.language == "run":
            target, values = parse_run(cell.text)
            self.run(find_notebook(path, self._host.workspace.locate(target)), start, values)
        elif cell.language == "sh":
            strict = cell.text.split(maxsplit=1)[0] == "-e"
            run_shell(self._host, cell.text.lstrip().removeprefix("-e") if strict else cell.text, stop_on_error=strict)
        elif cell.language == "writefile":
            write_file(cell.text)
        else:
            raise refuse_language(cell.language)

    def _run_fs(self, line: str) -> None:
        result = run_fs_command(self._dbutils.fs, line)
        if isinstance(result, str):
            print(result)
        else:
            Display(self._host.emit).display(result)

    @staticmethod
    def _show(value: object) -> None:
        if value is not None:
            print(repr(value))
