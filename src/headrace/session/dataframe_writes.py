"""`DataFrame.write` and `DataFrame.writeTo`."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from dataclasses import replace

import pyarrow.parquet as pq
from pyspark.sql.connect.proto import Command, WriteOperation, WriteOperationV2
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import AnsiIntervalType, CalendarIntervalType, StructType

from headrace.errors import HeadraceError, unsupported
from headrace.lake.definition import check_distinct_names
from headrace.lake.entries import Entry, Family
from headrace.lake.features import stored_properties
from headrace.lake.volumes import writable_path
from headrace.plans import relations
from headrace.plans.expressions import literal
from headrace.plans.names import Name, split_name
from headrace.plans.statements.specs import TableSpec
from headrace.plans.types import contains_type
from headrace.query import access
from headrace.query.context import QueryContext
from headrace.query.execute import prepare, schema_of
from headrace.query.options import Options
from headrace.query.tables import path_name
from headrace.query.writing.create import Creation, create_table, refuse_taken, register_files
from headrace.query.writing.save import Save, first_definition, save, save_options
from headrace.query.writing.table_write import writing
from headrace.streams import KafkaSink

_OVERWRITE_MODE = "partitionOverwriteMode"
_TOGETHER = "headrace_together"
_MODES = {
    WriteOperation.SAVE_MODE_APPEND: "append",
    WriteOperation.SAVE_MODE_OVERWRITE: "overwrite",
    WriteOperation.SAVE_MODE_IGNORE: "ignore",
}


def write(operation: WriteOperation, context: QueryContext) -> None:
    if operation.HasField("bucket_by") or operation.sort_column_names:
        raise HeadraceError("DELTA_OPERATION_NOT_ALLOWED", "Delta tables have no buckets. Use clusterBy.")
    options, mode = Options(operation.options), _MODES.get(operation.mode, "error")
    path = operation.path or options.text("path")
    name = split_name(operation.table.table_name) if operation.HasField("table") else None
    how = replace(
        save_options(context, options, overwrite=mode == "overwrite"),
        partition_by=tuple(operation.partitioning_columns),
        cluster_by=tuple(operation.clustering_columns),
    )
    how = replace(how, merge_schema=how.merge_schema or operation.with_schema_evolution)
    file_format = (operation.source or context.settings.own("spark.sql.sources.default") or "").lower()
    if name and operation.table.save_method == WriteOperation.SaveTable.TABLE_SAVE_METHOD_INSERT_INTO:
        with writing(context, name) as table:
            save(table, operation.input, replace(how, by_position=True, casts=True))
    elif file_format in context.registered.data_sources:
        operation.input.CopyFrom(context.engine.shipped(prepare(operation.input, context)))
        context.engine.run(Command(write_operation=operation))
    elif file_format == "kafka":
        if mode in ("overwrite", "ignore"):
            raise HeadraceError("INVALID_SAVE_MODE", f"Rows are only ever added to Kafka. Use append, not {mode}.")
        KafkaSink(dict(operation.options)).send(context, operation.input)
    elif file_format != "delta":
        _write_files(operation, file_format, name, path, mode, context)
    elif name or path:
        target = name or path_name(str(path))
        _write_delta(operation, target, path if name else None, mode, how, context)
    else:
        raise HeadraceError("DELTA_PATH_NOT_SPECIFIED", "Give save() a path, or use saveAsTable.")


def write_to(operation: WriteOperationV2, context: QueryContext) -> None:
    name, mode, options = split_name(operation.table_name), operation.mode, Options(operation.options)
    if operation.provider.lower() not in ("", "delta"):
        raise unsupported(f"writeTo with the format '{operation.provider}'")
    if mode in (operation.MODE_CREATE, operation.MODE_REPLACE, operation.MODE_CREATE_OR_REPLACE):
        if not all(column.HasField("unresolved_attribute") for column in operation.partitioning_columns):
            raise HeadraceError("DELTA_OPERATION_NOT_ALLOWED", "A Delta table is partitioned by columns only.")
        properties = {**_properties_in(operation.options), **operation.table_properties}
        spec = TableSpec(
            partition_by=tuple(c.unresolved_attribute.unparsed_identifier for c in operation.partitioning_columns),
            cluster_by=tuple(operation.clustering_columns),
            location=properties.pop("location", options.text("path")),
            comment=properties.pop("comment", None),
            properties=properties,
        )
        creation = Creation(spec, replace=mode != operation.MODE_CREATE, must_exist=mode == operation.MODE_REPLACE)
        how = save_options(context, options, overwrite=True)
        if how.replace_where is not None or how.replace_using:
            raise unsupported("replaceWhere or replaceUsing when a table is created or replaced", "Use overwrite().")
        create_table(context, name, replace(creation, how=how), operation.input)
        return
    how = save_options(context, options, overwrite=mode != operation.MODE_APPEND)
    how = replace(
        how,
        casts=True,
        merge_schema=how.merge_schema or operation.with_schema_evolution,
        dynamic=mode == operation.MODE_OVERWRITE_PARTITIONS,
        replace_where=operation.overwrite_condition if mode == operation.MODE_OVERWRITE else None,
    )
    with writing(context, name) as table:
        save(table, operation.input, how)


def _properties_in(options: Mapping[str, str]) -> dict[str, str]:
    return {key: value for key, value in options.items() if key.lower().startswith("delta.")}


def _write_delta(
    operation: WriteOperation, name: Name, location: str | None, mode: str, how: Save, context: QueryContext
) -> None:
    properties, comment = (
        stored_properties(_properties_in(operation.options)),
        Options(operation.options).text("comment"),
    )
    with writing(context, name, may_create=True, location=location) as table:
        if table.snapshot is None:
            definition = first_definition(schema_of(operation.input, context), how)
            table.transaction.define(replace(definition, comment=comment).with_properties(properties))
        elif mode in ("error", "ignore"):
            refuse_taken(table.entry.name if table.entry else name, if_absent=mode == "ignore")
            return
        elif how.overwrite_schema:
            if table.entry and not how.is_partial:  # To Delta, this replaces the table.
                table.take_default_properties()
            definition = replace(table.definition, comment=comment or table.definition.comment)
            table.transaction.define(definition.with_properties(properties))
        creates = table.entry and (table.snapshot is None or (how.overwrite and not how.is_partial))
        statement = "CREATE OR REPLACE TABLE AS SELECT" if how.overwrite else "CREATE TABLE AS SELECT"
        save(table, operation.input, how, statement if creates else "WRITE")


def _write_files(
    operation: WriteOperation, file_format: str, name: Name | None, path: str | None, mode: str, context: QueryContext
) -> None:
    from headrace.files import write_files

    entry = context.catalog.find(Family.TABLE, context.complete(name)) if name else None
    if entry:
        if mode in ("error", "ignore"):
            refuse_taken(entry.name, if_absent=mode == "ignore")
            return
        path = _own_location(entry, file_format, path, context)
    folder = context.scratch.new_folder()
    if not path and file_format != "noop":
        message = f"A managed table is a Delta table. To write {file_format} files, give a path."
        raise HeadraceError("UC_DATASOURCE_NOT_SUPPORTED", message)
    if path:
        access.require_path(context.identity, writable_path(context.home, path), "WRITE VOLUME")
    # Sail deals the rows out among several files, and so loses their order, unless they are all of one partition.
    together = {_TOGETHER: literal("all")} if context.engine.is_embedded else {}
    rows = prepare(relations.with_columns(operation.input, together), context)
    schema = StructType([field for field in schema_of(rows, context) if field.name not in together])
    check_distinct_names(schema)
    is_plain = file_format == "parquet" and not contains_type(schema, (AnsiIntervalType, CalendarIntervalType))
    options = {key: value for key, value in operation.options.items() if key.lower() != "path"}
    overwrites = Options(options).text(_OVERWRITE_MODE) or context.settings.own(f"spark.sql.sources.{_OVERWRITE_MODE}")
    writer_options = {key: value for key, value in options.items() if key.lower() != _OVERWRITE_MODE.lower()}
    writer_options[_OVERWRITE_MODE] = overwrites or "static"
    try:
        if not context.engine.write_parquet(rows, folder, list(together), for_table=is_plain):
            folder.mkdir(exist_ok=True)
            pq.write_table(to_arrow_schema(schema, timezone="UTC").empty_table(), folder / "empty.parquet")
        if path:
            partition_by = list(operation.partitioning_columns)
            write_files(
                context.home,
                folder,
                file_format,
                path,
                writer_options,
                mode=mode,
                partition_by=partition_by,
                time_zone=context.settings.time_zone,
                conf=context.settings.all(),
                executors=context.engine.executors,
            )
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    if name and not entry:
        register_files(context, name, Creation(TableSpec(format=file_format, options=options, location=path)))


def _own_location(entry: Entry, file_format: str, path: str | None, context: QueryContext) -> str | None:
    """Files of another format, or in another place, would not be the table's rows."""
    if entry.format != file_format:
        message = f"{entry.dotted} already exists, and is no table of {file_format} files."
        raise HeadraceError("DELTA_INVALID_FORMAT", message)
    if path and writable_path(context.home, path) != context.catalog.folder(entry):
        raise HeadraceError("DELTA_TABLE_LOCATION_MISMATCH", f"{entry.dotted} already exists, and not at {path}.")
    return entry.location
