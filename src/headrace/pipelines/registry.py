"""Where the decorators put what they declare, and how they read their arguments."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

from pyspark.sql import Column
from pyspark.sql import types as t
from pyspark.sql.connect.session import SparkSession

from headrace.errors import HeadraceError, Place
from headrace.lake import definition as keys
from headrace.notebooks.cell_code import place_of
from headrace.notebooks.formats import is_notebook
from headrace.pipelines.declarations import Declarations, Value
from headrace.plans.cursor import Cursor
from headrace.plans.names import Name, split_name
from headrace.plans.statements.specs import ColumnSpec, TableSpec, read_clause, read_table_spec
from headrace.plans.types import type_sql
from headrace.query.context import QueryContext


@dataclass
class Registry:
    found: Declarations
    spark: SparkSession
    context: QueryContext
    project_root: Path
    #: False once the sources have been read, when a declaration would come too late.
    is_open: bool = True

    def here(self) -> Place:
        """The line of the user's code that is calling."""
        frame: FrameType | None = sys._getframe()
        while frame and str(frame.f_globals.get("__name__")).startswith("headrace."):
            frame = frame.f_back
        assert frame is not None
        return place_in(frame.f_code.co_filename, frame.f_lineno, self.project_root)


_active: list[Registry] = []


@contextmanager
def registering(registry: Registry) -> Iterator[None]:
    _active.append(registry)
    try:
        yield
    finally:
        _active.pop()


def active() -> Registry:
    if not _active:
        raise HeadraceError("GRAPH_ELEMENT_DEFINED_OUTSIDE_OF_DECLARATIVE_PIPELINE", "This works only in a pipeline.")
    return _active[-1]


def declaring() -> Registry:
    if not (registry := active()).is_open:
        message = "Datasets and flows are declared while the source files are read, not inside a query function."
        raise HeadraceError("DECLARATION_IN_QUERY_FUNCTION", message)
    return registry


def place_in(filename: str, line: int, project_root: Path) -> Place:
    """A plain file has no cells to name."""
    place, path = place_of(filename, line, project_root), Path(filename)
    return Place(place.file, place.line) if path.is_file() and not is_notebook(path) else place


def invalid(argument: str, expected: str, given: object) -> HeadraceError:
    return HeadraceError("INVALID_ARGUMENT", f"`{argument}` must be {expected}, not {given!r}.")


def name_of(argument: str, given: object) -> Name:
    if not isinstance(given, str) or not all(name := split_name(given)):
        raise invalid(argument, "a name", given)
    return name


def names_of(argument: str, given: object) -> tuple[str, ...]:
    """Columns, each as text or as a plain Column."""
    items = [] if given is None else [given] if isinstance(given, str | Column) else given
    if not isinstance(items, list | tuple):
        raise invalid(argument, "a list of column names", given)
    texts = [getattr(item._expr, "_unparsed_identifier", None) if isinstance(item, Column) else item for item in items]
    if not all(isinstance(text, str) for text in texts):
        raise invalid(argument, "a list of column names", given)
    return tuple(".".join(split_name(str(text))) for text in texts)


def value_of(argument: str, given: object) -> Value:
    if given is not None and not (isinstance(given, Column) or (isinstance(given, str) and given.strip())):
        raise invalid(argument, "SQL text or a Column", given)
    return given


def texts_of(argument: str, given: object) -> dict[str, str]:
    if not isinstance(given, Mapping | None):
        raise invalid(argument, "a dictionary", given)
    return {str(key): str(v).lower() if isinstance(v, bool) else str(v) for key, v in (given or {}).items()}


def function_of(decorator: str, given: Any) -> Callable[..., Any]:
    if not callable(given):
        hint = " Pass a name as name=..." if isinstance(given, str) else ""
        raise HeadraceError("INVALID_ARGUMENT", f"@{decorator} goes on a function, not on {given!r}.{hint}")
    function: Callable[..., Any] = given
    return function


def spec_of(schema: object, row_filter: str | None) -> TableSpec:
    """`schema` is DDL, which may hold generated columns, masks and keys, or a StructType."""
    if isinstance(schema, str):
        cursor = Cursor(f"({schema}\n)")
        spec = read_table_spec(cursor)
        cursor.expect_end()
    elif isinstance(schema, t.StructType | None):
        spec = TableSpec([_column(field) for field in (schema.fields if schema else ())])
    else:
        raise invalid("schema", "DDL text or a StructType", schema)
    if row_filter:
        cursor = Cursor(row_filter)
        if not cursor.at("ROW FILTER", "WITH ROW FILTER") or not read_clause(cursor, spec):
            raise invalid("row_filter", "ROW FILTER function ON (columns)", row_filter)
        cursor.expect_end()
    return spec


def _column(field: t.StructField) -> ColumnSpec:
    data_type, metadata = Cursor(type_sql(field.dataType)).data_type(), field.metadata
    comment, default, generated = (metadata.get(key) for key in (keys.COMMENT, keys.DEFAULT, keys.GENERATED))
    return ColumnSpec(field.name, data_type, not field.nullable, comment, default, generated)
