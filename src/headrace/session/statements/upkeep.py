"""OPTIMIZE, REORG, VACUUM and RESTORE."""

from __future__ import annotations

import json
from collections.abc import Sequence

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.errors import HeadraceError, unsupported
from headrace.lake import table_folders
from headrace.lake.column_mapping import mapping_mode, partition_columns
from headrace.lake.data_files import DataFile
from headrace.lake.definition import IDENTITY_MARK, Definition, with_metadata
from headrace.lake.parquet_copies import has_dropped_columns
from headrace.lake.vacuum import expired_files, retention_hours
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.names import lowered, split_name
from headrace.plans.statements.upkeep import Hint, Optimize, Purge, Restore, Vacuum
from headrace.plans.types import find_field
from headrace.query import access, versions
from headrace.query.binding import Markers
from headrace.query.context import QueryContext
from headrace.query.execute import collect
from headrace.query.policies import has_policies
from headrace.query.scans import present
from headrace.query.writing.compact import compact, rewrite
from headrace.query.writing.conform import identity_columns
from headrace.query.writing.specs import check_policies
from headrace.query.writing.table_policies import with_masks_for
from headrace.query.writing.table_write import TableWrite, writing
from headrace.session.statements.describe import shape_of
from headrace.session.statements.dispatch import run

_RETENTION_CHECK = "spark.databricks.delta.retentionDurationCheck.enabled"
_OPTIMIZED = "path STRING, metrics STRUCT<numFilesAdded: BIGINT, numFilesRemoved: BIGINT, totalConsideredFiles: BIGINT>"
_RESTORED = """table_size_after_restore BIGINT, num_of_files_after_restore BIGINT, num_removed_files BIGINT,
    num_restored_files BIGINT, removed_files_size BIGINT, restored_files_size BIGINT"""


@run.register
def _hint(statement: Hint, context: QueryContext) -> None:
    if statement.name:
        shape_of(context, statement.name)


@run.register
def _purge(statement: Purge, context: QueryContext) -> None:
    """Writes the files again that still hold deleted rows or dropped columns."""
    with writing(context, statement.name, changes_rows=False) as write:
        transaction, table = write.transaction, write.table.path
        files = transaction.files if statement.where is None else _in_partitions(write, statement.where)
        for file in files:
            if file.vector or has_dropped_columns(file, table, write.definition):
                rewrite(write, [file])
        metrics = {"numAddedFiles": len(transaction.added), "numRemovedFiles": len(transaction.removed)}
        write.commit("REORG", {"applyPurge": "true"}, metrics, data_change=False)


@run.register
def _optimize(statement: Optimize, context: QueryContext) -> Relation:
    with writing(context, statement.name, changes_rows=False) as write:
        definition, transaction = write.definition, write.transaction
        for name in statement.zorder_by:
            if definition.column(split_name(name)[0]).name in definition.partition_by:
                raise HeadraceError("DELTA_ZORDERING_ON_PARTITION_COLUMN", f"{name} is a partition column.")
        if statement.zorder_by and definition.cluster_by:
            raise HeadraceError("DELTA_CLUSTERING_WITH_ZORDER_BY", "A clustered table is optimized without ZORDER BY.")
        files = transaction.files if statement.where is None else _in_partitions(write, statement.where)
        compact(write, files, statement.zorder_by or definition.cluster_by)
        added, removed = len(transaction.added), len(transaction.removed)
        parameters = {"zOrderBy": json.dumps(statement.zorder_by, separators=(",", ":"))}
        write.commit("OPTIMIZE", parameters, {"numAddedFiles": added, "numRemovedFiles": removed}, data_change=False)
    return relations.rows(_OPTIMIZED, [(str(write.table.path), (added, removed, len(files)))])


def _in_partitions(write: TableWrite, condition: exp.Expr) -> list[DataFile]:
    if write.entry and has_policies(write.entry):  # The counts would tell which hidden partitions there are.
        access.require(write.context.identity, write.entry, "MANAGE")
    columns, files = write.definition.partition_by, write.transaction.files
    if other := [
        column.name for column in condition.find_all(exp.Column) if column.name.lower() not in lowered(columns)
    ]:
        message = f"OPTIMIZE ... WHERE chooses partitions, and {other[0]} is not a partition column."
        raise HeadraceError("DELTA_NON_PARTITION_COLUMN_REFERENCE", message)
    keys = partition_columns(write.definition)
    schema = t.StructType([t.StructField(name, t.StringType()) for name in ("__headrace_path", *columns)])
    rows = relations.rows(schema, [(file.path, *map(file.partition.get, keys)) for file in files])
    rows = relations.with_columns(rows, {n: e.cast(e.column(n), write.definition.column(n).dataType) for n in columns})
    chosen = set(collect(relations.where(rows, e.written(condition)), write.context)[0].to_pylist())
    return [file for file in files if file.path in chosen]


@run.register
def _vacuum(statement: Vacuum, context: QueryContext) -> Relation:
    with writing(context, statement.name, changes_rows=False) as write:
        assert write.snapshot is not None
        least = retention_hours(write.snapshot)
        hours = least if statement.hours is None else statement.hours
        if hours < 0 or (hours < least and (context.settings.own(_RETENTION_CHECK) or "").lower() != "false"):
            message = (
                f"The table keeps removed files for {least:g} hours, as readers and time travel may need them. "
                f"To keep them for less, set {_RETENTION_CHECK} to false."
            )
            raise HeadraceError("DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT", message)
        expired = expired_files(write.snapshot, hours)
        if statement.dry_run:
            return relations.rows("path STRING", [(str(path),) for path in expired])
        write.check_lock()  # Otherwise the listing may hold files of a later version.
        for path in expired:
            path.unlink(missing_ok=True)
        table_folders.sweep(context.home, context.catalog.database)
        write.commit("VACUUM END", {"status": "COMPLETED"}, {"numDeletedFiles": len(expired)}, always=True)
    return relations.rows("path STRING", [(str(write.table.path),)])


@run.register
def _restore(statement: Restore, context: QueryContext) -> Relation:
    with writing(context, statement.name, reshapes=True) as write:
        latest, transaction, version = write.snapshot, write.transaction, statement.version
        assert latest is not None
        if statement.timestamp is not None:
            version = versions.version_at(
                latest, versions.moment_of(context, Markers(context).text_of(statement.timestamp))
            )
        assert version is not None
        old = latest.at(version)
        if mapping_mode(old.definition) != mapping_mode(latest.definition):
            raise unsupported("restoring a version from before another program changed the table's column mapping")
        then, now = set(present(old.path, old.files)), set(latest.files)
        transaction.takes_any_names = True  # The table has had them.
        transaction.define(_with_later_identities(old.definition, latest.definition))
        write.describe(lambda entry: with_masks_for(entry, old.definition))
        check_policies(write.entry, old.definition)
        transaction.add(file for file in old.files if file not in now)
        transaction.remove(file for file in latest.files if file not in then)
        metrics = {"numRestoredFiles": len(transaction.added), "numRemovedFiles": len(transaction.removed)}
        write.commit("RESTORE", {"version": str(version)}, metrics, always=True)
    counts = (len(then), len(transaction.removed), len(transaction.added))
    return relations.rows(
        _RESTORED, [(_size(old.files), *counts, _size(transaction.removed), _size(transaction.added))]
    )


def _with_later_identities(old: Definition, latest: Definition) -> Definition:
    """A value that was once handed out is not handed out again."""
    for column in identity_columns(old):
        if (later := find_field(latest.schema, column.name)) and IDENTITY_MARK in later.metadata:
            old = old.with_column(with_metadata(column, {IDENTITY_MARK: later.metadata[IDENTITY_MARK]}))
    return old


def _size(files: Sequence[DataFile]) -> int:
    return sum(file.size for file in files)
