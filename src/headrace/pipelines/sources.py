"""The cells of a pipeline's source files that count."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from headrace.errors import HeadraceError, Place, Problem
from headrace.notebooks.formats import Cell, is_notebook, read_notebook
from headrace.notebooks.references import project_name
from headrace.pipelines.declarations import Declarations
from headrace.project.pipeline import Pipeline


@dataclass(frozen=True)
class Source:
    path: Path
    #: As messages name it.
    file: str
    #: python or sql
    language: str
    cells: tuple[Cell, ...]
    has_cells: bool

    def place(self, cell: Cell, line: int | None = None) -> Place:
        return Place(self.file, line or cell.first_line, cell.number if self.has_cells else None)


def read_sources(pipeline: Pipeline, found: Declarations) -> Iterator[Source]:
    """As on Databricks, a cell in another language than its notebook's is left out."""
    for path in pipeline.sources:
        file = project_name(path, pipeline.project_root)
        try:
            notebook = read_notebook(path)
            if notebook.language not in ("python", "sql"):
                raise HeadraceError("NOT_SUPPORTED", f"A pipeline's source is Python or SQL, not {notebook.language}.")
        except HeadraceError as error:
            found.problems.append(error.as_problem(Place(file)))
            found.is_partial = True
            continue
        own = tuple(cell for cell in notebook.cells if cell.language == notebook.language)
        source = Source(path, file, notebook.language, own, is_notebook(path))
        for cell in notebook.cells:
            is_install = cell.language == "python" and cell.text.startswith(("%pip", "%uv"))
            if cell.language not in (notebook.language, "markdown", "skip") and not is_install:
                message = f"A pipeline runs only its source's own language, so this %{cell.language} cell is left out."
                found.problems.append(Problem("CELL_IGNORED", message, source.place(cell), "warning"))
        yield source
