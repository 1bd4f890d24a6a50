"""Some files of a table, laid out as a Delta table of their own.

An engine's Parquet reader knows nothing of deletion vectors, column mapping or widened types, and its Delta reader
takes no choice of files. An excerpt has links to the chosen files, and a log of one commit without their bounds.
"""

from __future__ import annotations

import itertools
import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pyspark.sql import types as t

from headrace.lake import deletion_vectors, log, statistics
from headrace.lake.column_mapping import COLUMN_ID, PHYSICAL_NAME, mapping_mode, partition_columns
from headrace.lake.data_files import DataFile, in_our_spelling
from headrace.lake.definition import Definition, stored_columns, with_metadata
from headrace.lake.deletion_vectors import DeletionVector
from headrace.lake.features import TYPE_CHANGES, Protocol
from headrace.lake.properties import COLUMN_MAPPING, MAX_COLUMN_ID
from headrace.plans.types import relaxed
from headrace.storage.paths import AnyPath

_FEATURES = frozenset(
    {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "variantShredding", "variantType"}
)
_LAST_ID = 2**31 - 1


def write_excerpt(
    folder: Path,
    table: AnyPath,
    definition: Definition,
    files: Mapping[DataFile, Path],
    extra: Sequence[t.StructField],
    *,
    has_variants: bool,
) -> None:
    """`files` have their places on this machine. Either all of them hold their partition columns, or none does.

    Unless it `has_variants`, each VARIANT is declared as the struct of its parts.
    """
    log.log_folder(folder).mkdir(parents=True)
    vectors = {file: DeletionVector.of_positions(file.deleted(table)) for file in files if file.vector}
    contents, saved = deletion_vectors.packed(vectors.values(), name := uuid.uuid4())
    if saved:
        (folder / deletion_vectors.file_name(name)).write_bytes(contents)
    partition_by = () if next(iter(files)).holds_partition_columns else definition.partition_by
    kinds = {key: statistics.kind_of(c.dataType) for key, c in partition_columns(definition).items() if partition_by}
    actions: list[log.Action] = [
        {"protocol": Protocol(3, 7, _FEATURES, _FEATURES).action()},
        {"metaData": {"id": str(name), "partitionColumns": partition_by, **_metadata(definition, extra, has_variants)}},
    ]
    for number, (file, place) in enumerate(files.items()):
        (link := folder / f"{number}.parquet").symlink_to(place.absolute())
        add = {"path": link.name, "size": link.stat().st_size, "modificationTime": 0, "dataChange": True}
        add["partitionValues"] = {key: in_our_spelling(file.partition.get(key), kind) for key, kind in kinds.items()}
        if file.vector:
            add["stats"] = statistics.count_only(file.stored_rows(table))
            add["deletionVector"] = saved[vectors[file]].descriptor()
        actions.append({"add": add})
    (folder / log.log_folder(folder).name / log.commit_name(0)).write_text("\n".join(map(json.dumps, actions)))


def _with_parts(kind: t.DataType, ids: Iterator[int] | None) -> t.DataType:
    """With each VARIANT as the struct that it is stored as. `ids` are for column mapping."""
    match kind:
        case t.StructType():
            return t.StructType([t.StructField(f.name, _with_parts(f.dataType, ids), True, f.metadata) for f in kind])
        case t.ArrayType():
            return t.ArrayType(_with_parts(kind.elementType, ids))
        case t.MapType():
            return t.MapType(kind.keyType, _with_parts(kind.valueType, ids))
        case t.VariantType():
            parts = ((name, ids and {PHYSICAL_NAME: name, COLUMN_ID: next(ids)}) for name in ("value", "metadata"))
            return t.StructType([t.StructField(name, t.BinaryType(), False, own or {}) for name, own in parts])
    return kind


def _metadata(definition: Definition, extra: Sequence[t.StructField], has_variants: bool) -> dict[str, object]:
    mode = mapping_mode(definition)
    kept = (TYPE_CHANGES, PHYSICAL_NAME, COLUMN_ID) if mode else (TYPE_CHANGES,)
    # Change files have `_change_type` without an id, and always have the physical names.
    properties = {COLUMN_MAPPING: "name" if extra else mode, MAX_COLUMN_ID: str(_LAST_ID)} if mode else {}
    added = (with_metadata(f, {PHYSICAL_NAME: f.name, COLUMN_ID: _LAST_ID - at}) for at, f in enumerate(extra))
    columns = t.StructType([*stored_columns(definition.schema), *added])
    schema = relaxed(columns, lambda own: {key: own[key] for key in kept if key in own})
    schema = schema if has_variants else _with_parts(schema, itertools.count(_LAST_ID // 2) if mode else None)
    return {
        "format": {"provider": "parquet", "options": {}},
        "schemaString": schema.json(),
        "configuration": properties,
    }
