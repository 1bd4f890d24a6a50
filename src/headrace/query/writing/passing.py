"""Rows that a query passes on untouched. Source files were parsed into Parquet, which need not be written again."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql.connect.proto import Relation
from pyspark.sql.types import StructType

from headrace.errors import HeadraceError
from headrace.files.schemas import arrow_type
from headrace.files.shuffling import tables_in
from headrace.files.staging import UNREAD
from headrace.plans.types import relaxed_schema
from headrace.query.context import QueryContext


def parsed_files(context: QueryContext, rows: Relation, schema: StructType, folder: Path) -> list[Path] | None:
    """Files in the new `folder` for a table to take in, if the prepared rows are just those of some scratch files."""
    files = _files_under(rows, context)
    if not files or (rows.HasField("to_df") and list(rows.to_df.column_names) != schema.names):
        return None
    # Our readers lack some types, the table may be on another file system, and damage is the engine's to report.
    with suppress(HeadraceError, OSError, pa.ArrowException):
        wanted = pa.schema(list(arrow_type(relaxed_schema(schema))))
        if all(pq.read_schema(file).equals(wanted) for file in files):
            deque(tables_in(file for file in files if file.stem.endswith(UNREAD)), maxlen=0)
            folder.mkdir(parents=True)
            for number, file in enumerate(files):
                (folder / f"{number:07}.parquet").hardlink_to(file)
            return sorted(folder.iterdir())
    return None


def _files_under(node: Relation, context: QueryContext) -> list[Path]:
    """The analyzer leaves nothing of `SELECT *` but new names for a read's columns."""
    while node.HasField("to_df") or _only_renames(node):
        node = node.to_df.input if node.HasField("to_df") else node.project.input
    source = node.read.data_source
    files = [Path(unquote(text.removeprefix("file:").removeprefix("//"))) for text in source.paths]
    is_scratch = all(file.is_relative_to(context.home.scratch) for file in files)
    is_exact = list(map(context.engine.location, files)) == list(source.paths)
    return files if source.format == "parquet" and not source.options and is_scratch and is_exact else []


def _only_renames(node: Relation) -> bool:
    values = (value.alias.expr if value.HasField("alias") else value for value in node.project.expressions)
    names = [value.unresolved_attribute.unparsed_identifier for value in values]
    return bool(names) and names == list(node.project.input.to_df.column_names)
