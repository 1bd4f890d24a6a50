"""Compiling cells so that each frame of their code leads back to a file, a cell and a line."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FunctionType
from typing import TypeVar, cast

from headrace.errors import Place
from headrace.notebooks.formats import Cell
from headrace.notebooks.python_cells import COMPILE_FLAGS, parse_cell
from headrace.notebooks.references import project_name

T = TypeVar("T")

#: A notebook cell's final expression is passed to this global.
SHOW_CALL = "__headrace_show__"
#: The builtin that names the exception of `dbutils.notebook.exit`. As a global it would be pickled with a UDF.
EXIT_CLASS = "__headrace_exit__"
_EXIT_IF_KNOWN = f"__import__('builtins').__dict__.get({EXIT_CLASS!r}, ())"

#: By the file name that the code carries.
_sources: dict[str, tuple[Path, set[Cell]]] = {}


def compile_cell(path: Path, cell: Cell, *, in_notebook: bool = False) -> CodeType:
    """Code `in_notebook` needs the global `SHOW_CALL`, and may hold a top-level `await`."""
    filename = _register(path, cell)
    tree = parse_cell(cell, filename)
    if in_notebook:
        _let_exit_pass(tree)
        if tree.body and isinstance(last := tree.body[-1], ast.Expr) and not cell.text.endswith(";"):
            last.value = ast.copy_location(ast.Call(ast.Name(SHOW_CALL, ast.Load()), [last.value], []), last)
    flags = COMPILE_FLAGS if in_notebook else 0
    return cast(CodeType, compile(ast.fix_missing_locations(tree), filename, "exec", flags, dont_inherit=True))


def call_at(path: Path, cell: Cell, line: int, action: Callable[[], T]) -> T:
    """Calls `action` from a frame at that line, which puts a cell that is not Python into tracebacks."""
    code = _TRAMPOLINE.replace(co_filename=_register(path, cell), co_firstlineno=line, co_name="<module>")
    return cast(T, FunctionType(code, {})(action))


def place_of(filename: str, line: int, project_root: Path) -> Place:
    """Where a frame is, whether or not its code is a cell's."""
    cell = cell_at(filename, line)
    path = _sources[filename][0] if filename in _sources else Path(filename)
    return Place(project_name(path, project_root), line, (cell.number or None) if cell else None)


def cell_at(filename: str, line: int) -> Cell | None:
    cells = _sources[filename][1] if filename in _sources else ()
    return max((cell for cell in cells if cell.first_line <= line), key=lambda cell: cell.first_line, default=None)


_TRAMPOLINE = (lambda action: action()).__code__


def _register(path: Path, cell: Cell) -> str:
    """Makes the cell's text, without `MAGIC` prefixes, what `inspect` and `traceback` read."""
    filename = f"{path}#cell{cell.number}" if path.suffix.lower() == ".ipynb" else str(path)
    _, cells = _sources.setdefault(filename, (path, set()))
    cached = linecache.cache.get(filename, ())
    if len(cached) == 4 and cached[1] is None:
        if cell in cells:
            return filename
        lines = cached[2]
    else:
        lines = []
    cells.add(cell)
    own = [f"{line}\n" for line in cell.text.split("\n")]
    lines += ["\n"] * (cell.first_line - 1 - len(lines))
    lines[cell.first_line - 1 : cell.first_line - 1 + len(own)] = own
    linecache.cache[filename] = (0, None, lines, filename)
    return filename


def _let_exit_pass(tree: ast.Module) -> None:
    """A bare `except:` would catch `dbutils.notebook.exit`, which `except Exception` does not."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Try) and any(map(_catches_exit, node.handlers)):
            passing = ast.ExceptHandler(ast.parse(_EXIT_IF_KNOWN, mode="eval").body, None, [ast.Raise()])
            for part in ast.walk(passing):
                ast.copy_location(part, node.handlers[0])
            node.handlers.insert(0, passing)


def _catches_exit(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or "BaseException" in ast.dump(handler.type)
