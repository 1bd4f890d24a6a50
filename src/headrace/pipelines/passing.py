"""Rows that a query passes on untouched. Source files were parsed into Parquet, which need not be written again."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql.connect.proto import Relation
from pyspark.sql.types import StructType
from sqlglot import exp

from headrace.files.schemas import arrow_type
from headrace.plans.cursor import parse_query, table_node
from headrace.plans.dialect import to_sql
from headrace.query.context import QueryContext
from headrace.query.writing.table_write import TableWrite


def parsed_files(write: TableWrite, rows: Relation, schema: StructType) -> list[Path] | None:
    """Files for the write to take in, if the prepared rows are just those of some scratch files with this schema."""
    files = _files_under(rows, schema.names, write.context)
    wanted = pa.schema(list(arrow_type(schema))) if files else None
    if not files or not all(pq.read_schema(file).equals(wanted) for file in files):
        return None
    (folder := write.new_folder()).mkdir(parents=True)
    with suppress(OSError):  # The table may be on another file system.
        for number, file in enumerate(files):
            (folder / f"{number:07}.parquet").hardlink_to(file)
        return sorted(folder.iterdir())
    return None


def _files_under(node: Relation, names: list[str], context: QueryContext) -> list[Path]:
    if node.HasField("subquery_alias"):
        return _files_under(node.subquery_alias.input, names, context)
    if list(node.to_df.column_names) == names:
        return _files_under(node.to_df.input, names, context)
    if _selects_all(node):
        return _files_under(node.with_relations.references[0], names, context)
    source = node.read.data_source
    files = [Path(unquote(text.removeprefix("file:").removeprefix("//"))) for text in source.paths]
    is_scratch = all(file.is_relative_to(context.home.scratch) for file in files)
    is_exact = list(map(context.engine.location, files)) == list(source.paths)
    return files if source.format == "parquet" and not source.options and is_scratch and is_exact else []


def _selects_all(node: Relation) -> bool:
    """Whether it is `SELECT * FROM` its one reference, with no other clause."""
    if len(node.with_relations.references) != 1 or not node.with_relations.root.HasField("sql"):
        return False
    name = node.with_relations.references[0].subquery_alias.alias
    return to_sql(parse_query(node.with_relations.root.sql.query)) == to_sql(exp.select("*").from_(table_node((name,))))
