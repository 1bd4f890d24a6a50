"""Rows that a query passes on untouched. Source files were parsed into Parquet, which need not be written again."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql.connect.proto import Relation
from pyspark.sql.types import StructType

from headrace.files.schemas import arrow_type
from headrace.plans.types import relaxed_schema
from headrace.query.context import QueryContext


def parsed_files(context: QueryContext, rows: Relation, schema: StructType, folder: Path) -> list[Path] | None:
    """Files in the new `folder` for a table to take in, if the prepared rows are just those of some scratch files."""
    files = _files_under(rows, context)
    if not files or (rows.HasField("to_df") and list(rows.to_df.column_names) != schema.names):
        return None
    wanted = pa.schema(list(arrow_type(relaxed_schema(schema))))
    if not all(pq.read_schema(file).equals(wanted) for file in files):
        return None
    folder.mkdir(parents=True)
    with suppress(OSError):  # The table may be on another file system.
        for number, file in enumerate(files):
            (folder / f"{number:07}.parquet").hardlink_to(file)
        return sorted(folder.iterdir())
    return None


def _files_under(node: Relation, context: QueryContext) -> list[Path]:
    """The analyzer leaves nothing of `SELECT *` but new names for a read's columns."""
    while node.HasField("to_df"):
        node = node.to_df.input
    source = node.read.data_source
    files = [Path(unquote(text.removeprefix("file:").removeprefix("//"))) for text in source.paths]
    is_scratch = all(file.is_relative_to(context.home.scratch) for file in files)
    is_exact = list(map(context.engine.location, files)) == list(source.paths)
    return files if source.format == "parquet" and not source.options and is_scratch and is_exact else []
