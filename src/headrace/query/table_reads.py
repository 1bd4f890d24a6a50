"""Reads of Delta tables whose files are not chosen yet. `query/skipping.py` chooses them once a query is analyzed."""

from __future__ import annotations

import uuid
import weakref
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.analyzer.plan import operators as o
from headrace.engine.connection import Engine
from headrace.errors import HeadraceError
from headrace.files import METADATA_TYPE
from headrace.lake.data_files import DataFile
from headrace.lake.skipping import FileIndex
from headrace.lake.snapshot import Snapshot
from headrace.plans import relations
from headrace.plans.types import relaxed_schema
from headrace.query.binding.metadata_columns import METADATA_COLUMN
from headrace.query.scans import file_rows, with_char_types
from headrace.query.table_files import rows_with_metadata
from headrace.storage.paths import AnyPath, StorePath

#: No engine knows this format, so a read whose files were never chosen fails and cannot pass for an empty table.
_FORMAT = "headrace_table"

#: A read names its table by a random key, which no user can spell.
_keys: dict[tuple[AnyPath, object], str] = {}
_folders: dict[str, AnyPath] = {}
_snapshots = weakref.WeakValueDictionary[tuple[str, str, int], Snapshot]()


@dataclass(frozen=True)
class TableRead:
    table: AnyPath
    index: FileIndex
    #: Columns that the files have after the table's.
    extra: Sequence[t.StructField] = ()
    with_metadata: bool = False

    def rows(self, engine: Engine, files: Sequence[DataFile]) -> Relation:
        if self.with_metadata:
            return rows_with_metadata(engine, self.table, self.index.definition, files)
        return file_rows(engine, self.table, self.index.definition, files, *self.extra)


class TableScan(o.Scan, frozen=True):
    """For a typed plan that is put together from operators: some files of a table, of which fewer may be read."""

    read: TableRead


def table_scan(read: TableRead, columns: o.Columns) -> o.Operator:
    return TableScan(relations.source(_FORMAT, []), columns, read)


def table_read(engine: Engine, snapshot: Snapshot, *, with_metadata: bool = False) -> Relation:
    """The resolved rows of a version."""
    path, schema = snapshot.path, snapshot.definition.schema
    if not snapshot.files:
        return TableRead(path, snapshot.index, with_metadata=with_metadata).rows(engine, ())
    key = _keys.setdefault((path, id(path.store) if isinstance(path, StorePath) else None), uuid.uuid4().hex)
    _folders[key], _snapshots[key, snapshot.id, snapshot.version] = path, snapshot
    options = {"table": key, "id": snapshot.id, "version": str(snapshot.version), "metadata": "true" * with_metadata}
    schema = t.StructType([*schema, *[t.StructField(METADATA_COLUMN, METADATA_TYPE)] * with_metadata])
    return with_char_types(relations.source(_FORMAT, [], options, relaxed_schema(schema)), schema)


def is_table_read(node: Relation) -> bool:
    return node.read.data_source.format == _FORMAT


def read_of(node: Relation | o.Scan) -> TableRead:
    """Of a relation, or a scan of one, that `is_table_read`."""
    if isinstance(node, TableScan):
        return node.read
    options = (node.message if isinstance(node, o.Scan) else node).read.data_source.options
    path, version = _folders[options["table"]], int(options["version"])
    snapshot = _snapshots.get((options["table"], options["id"], version)) or Snapshot(path, version)
    if snapshot.id != options["id"]:
        raise HeadraceError("DELTA_TABLE_NOT_FOUND", f"The table in {path} was made anew during the query. Try again.")
    return TableRead(path, snapshot.index, with_metadata=bool(options["metadata"]))
