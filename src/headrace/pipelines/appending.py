"""Adding a flow's rows to a streaming table, through its expectations."""

from __future__ import annotations

from pathlib import Path

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Expression, Relation

from headrace.lake import definition as keys
from headrace.lake.definition import Definition
from headrace.pipelines.declarations import Dataset
from headrace.pipelines.definitions import check_fit, has_schema, is_stored_as_given, left_out
from headrace.pipelines.expectations import Audit
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.types import SIZED_TYPE, contains_type, relaxed
from headrace.query.execute import prepare, schema_of
from headrace.query.scans import parquet_rows
from headrace.query.writing.conform import conformed
from headrace.query.writing.evolution import fitted
from headrace.query.writing.passing import parsed_files
from headrace.query.writing.save import Save, add_rows
from headrace.query.writing.table_write import TableWrite

_VERDICT, _DROPPED = "headrace_verdict", "dropped"


def append(
    write: TableWrite,
    rows: Relation,
    dataset: Dataset,
    audit: Audit,
    keep: Expression | None,
    replace_where: Expression | None = None,
) -> int:
    """Gives the number of rows added. The query runs once, and as a rule its rows are written once."""
    context, is_declared = write.context, has_schema(dataset)
    how = Save(replace_where is not None, replace_where, casts=is_declared, merge_schema=not is_declared)
    rows = prepare(rows, context)
    schema = schema_of(rows, context)
    if is_declared:
        check_fit(dataset, write.definition, schema)
    definition = fitted(write.definition, schema, may_grow=how.merge_schema, casts=how.casts)
    if not how.overwrite and _takes_any_row(definition, schema):
        write.transaction.define(definition)
        is_whole = keep is None and schema.names == definition.schema.names
        staged = parsed_files(context, rows, schema, write.new_folder()) if is_whole else None
        return _take_in(write, staged or _written(write, conformed(rows, schema, definition), keep), dataset, audit)
    if dataset.expectations:
        lacking = left_out(definition, schema)
        audit.examine(dataset, rows := write.keep(_padded(rows, lacking)))
        rows = relations.where(rows, keep) if keep else rows
        rows = relations.without(rows, [column.name for column in lacking]) if lacking else rows
    return write.transaction.rows_in(add_rows(write, rows, how))


def _padded(rows: Relation, columns: list[t.StructField]) -> Relation:
    """With these columns as the table will have them. Generated ones come last, since they may use the others."""
    for key in (keys.DEFAULT, keys.GENERATED):
        chosen = [column for column in columns if (keys.GENERATED in column.metadata) == (key == keys.GENERATED)]
        values = {c.name: e.cast(e.written(c.metadata.get(key, "NULL")), relaxed(c.dataType)) for c in chosen}
        rows = relations.with_columns(rows, values)
    return rows


def _takes_any_row(definition: Definition, schema: t.StructType) -> bool:
    """Whether a row that will be dropped can be put in the table's form, as it is, with the others."""
    computed = (keys.GENERATED, keys.IDENTITY_START, SIZED_TYPE)
    is_plain = not any(key in column.metadata for column in definition.schema for key in computed)
    is_typed = not contains_type(definition.schema, t.NullType)
    return is_plain and is_typed and not definition.partition_by and is_stored_as_given(definition, schema)


def _written(write: TableWrite, rows: Relation, keep: Expression | None) -> list[Path]:
    """The engine parts the dropped rows from the others as it writes."""
    verdict = {_VERDICT: e.when(keep, e.literal("kept"), e.literal(_DROPPED))} if keep else {}
    rows = prepare(relations.with_columns(rows, verdict), write.context)
    return write.context.engine.write_parquet(rows, write.new_folder(), list(verdict), for_table=True)


def _take_in(write: TableWrite, staged: list[Path], dataset: Dataset, audit: Audit) -> int:
    dropped = [path for path in staged if path.parent.name == f"{_VERDICT}={_DROPPED}"]
    files = write.take_in(path for path in staged if path not in dropped)
    count = write.transaction.rows_in(files)
    if dataset.expectations:
        only_drops = all(rule.action == "drop" for rule in dataset.expectations)
        examined = [*dropped, *(file.location(write.table.path) for file in files if not only_drops)]
        rows = parquet_rows(write.context.engine, examined, write.definition.schema)
        audit.examine(dataset, rows, count if only_drops else 0)
    write.transaction.add(write.checked(files))
    return count
