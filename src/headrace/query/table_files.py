"""A Delta table's rows with the `_metadata` of their files."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql.connect.proto import Relation

from headrace.engine.connection import Engine
from headrace.errors import unsupported
from headrace.files import METADATA_TYPE
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.query.binding.metadata_columns import METADATA_COLUMN
from headrace.query.scans import file_rows, present
from headrace.storage.paths import AnyPath

_MOST_FILES = 1000


def rows_with_metadata(engine: Engine, table: AnyPath, definition: Definition, files: Sequence[DataFile]) -> Relation:
    """Each file takes a scan of its own."""
    if len(files) > _MOST_FILES:
        raise unsupported(f"`_metadata` of over {_MOST_FILES:,} files of a table")
    reads = []
    for file, place in present(table, files).items():
        modified = e.call("timestamp_millis", e.literal(int(place.stat().st_mtime * 1000)))
        facts = (*map(e.literal, (str(place), place.name)), *map(e.literal, (file.size, 0, file.size)), modified)
        fields = (e.aliased(e.cast(fact, f.dataType), f.name) for fact, f in zip(facts, METADATA_TYPE, strict=True))
        rows = file_rows(engine, table, definition, [file])
        reads.append(relations.with_columns(rows, {METADATA_COLUMN: e.call("struct", *fields)}))
    none = file_rows(engine, table, definition, [])
    return relations.union(reads or [relations.with_columns(none, {METADATA_COLUMN: e.null(METADATA_TYPE)})])
