"""What no engine does with a table's Parquet files: numbering their rows, and writing physical names and field ids."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import types as t

from headrace.errors import HeadraceError
from headrace.lake.column_mapping import COLUMN_ID, mapping_mode, partition_columns, physical_name
from headrace.lake.data_files import OURS, DataFile
from headrace.lake.definition import Definition
from headrace.plans.types import find_field
from headrace.storage.copies import on_disk
from headrace.storage.paths import AnyPath

_FIELD_ID = b"PARQUET:field_id"
_DROPPED = "__headrace_dropped_"

#: Gives a stored field its new name, and the type that the table has for it if it has one.
_Renaming = Callable[[pa.Field, t.StructType], tuple[pa.Field, t.DataType | None]]


def write_mapped(staged: Path, definition: Definition) -> Path:
    """A copy of a new file, beside it, with physical names and field ids."""

    def renaming(stored: pa.Field, struct: t.StructType) -> tuple[pa.Field, t.DataType | None]:
        if not (own := find_field(struct, stored.name)):  # `_change_type`
            return stored, None
        named = stored.with_name(physical_name(own, definition))
        return named.with_metadata({_FIELD_ID: str(own.metadata[COLUMN_ID])}), own.dataType

    with _opened(staged) as source:
        schema = pa.schema(_renamed(list(source.schema_arrow), definition.schema, renaming))
        with pq.ParquetWriter(copy := staged.with_name(f"mapped-{staged.name}"), schema, store_schema=False) as writer:
            for group in range(source.num_row_groups):
                writer.write_table(_viewed(source.read_row_group(group), schema))
    staged.unlink()
    return copy


def has_dropped_columns(file: DataFile, table: AnyPath, definition: Definition) -> bool:
    """Whether it holds values of a column or field that the table no longer has."""
    if not mapping_mode(definition):
        return False
    with _opened(on_disk(file.location(table), is_fixed=True)) as source:
        fields = (f for f in source.schema_arrow if f.name not in definition.properties.values())  # Row tracking's.
        return _DROPPED in str(pa.struct(_renamed(list(fields), definition.schema, _to_own_names(definition))))


def copy_rows(
    file: DataFile,
    table: AnyPath,
    definition: Definition,
    folder: Path,
    number: int,
    numbering: tuple[str, str] | None = None,
    having: Mapping[str, pa.Array] | None = None,
    also: Collection[str] = (),
) -> DataFile | None:
    """The rows that are not deleted, as file `number` of an `unmapped` table in `folder`. None if there are none.

    `numbering` names two further columns, for that number and each row's position. With `having`, a row may be left
    out unless each of these columns has one of the values. The copy `also` keeps columns that the table lacks.
    """
    copy = folder / f"{OURS * file.holds_partition_columns}{number}.parquet"
    with _opened(on_disk(file.location(table), is_fixed=True)) as source, ExitStack() as stack:
        renamed = _renamed(list(source.schema_arrow), definition.schema, _to_own_names(definition))
        pairs = zip(source.schema_arrow.names, renamed, strict=True)
        stored = {name: field for name, field in pairs if not field.name.startswith(_DROPPED)}
        stored |= {field.name: field for field in source.schema_arrow if field.name in also}
        probes = {name: having[field.name] for name, field in stored.items() if having and field.name in having}
        writer = None
        for positions, found in _chosen_rows(source, np.array(file.deleted(table).to_array()), list(stored), probes):
            rows = _viewed(found, pa.schema(stored.values()))
            if numbering:
                added = {numbering[0]: np.full(len(positions), number, np.int32), numbering[1]: positions}
                rows = pa.table({**dict(zip(rows.column_names, rows.columns, strict=True)), **added})
            # Without statistics, in which the engine would take a column of one number and NaN for constant.
            writer = writer or stack.enter_context(
                pq.ParquetWriter(copy, rows.schema, store_schema=False, write_statistics=False, use_dictionary=False)
            )
            writer.write_table(rows)
    return as_copy(file, copy, definition) if writer else None


def as_copy(file: DataFile, copy: Path, definition: Definition) -> DataFile:
    """What `copy_rows` has made of the file."""
    columns = partition_columns(definition)
    return DataFile(copy.name, copy.stat().st_size, {columns[key].name: text for key, text in file.partition.items()})


def _chosen_rows(
    source: pq.ParquetFile, deleted: np.ndarray, names: list[str], probes: Mapping[str, pa.Array]
) -> Iterator[tuple[np.ndarray, pa.Table]]:
    """With their positions. A row group that has none is read in the probed columns alone."""
    end = 0
    for group in range(source.num_row_groups):
        start, end = end, end + source.metadata.row_group(group).num_rows
        is_chosen = np.ones(end - start, bool)
        is_chosen[deleted[np.searchsorted(deleted, start) : np.searchsorted(deleted, end)].astype(int) - start] = False
        for name, values in probes.items():
            if is_chosen.any():
                with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # The column has been widened since.
                    column = source.read_row_group(group, [name])[name].cast(values.type)
                    is_chosen &= pc.is_in(column, values).to_numpy()
        offset, left = 0, int(is_chosen.sum())
        for batch in source.iter_batches(row_groups=[group], columns=names) if left else ():
            if len(places := np.flatnonzero(is_chosen[offset : offset + len(batch)])):
                yield places + start + offset, pa.Table.from_batches([batch]).select(names).take(places)
            offset, left = offset + len(batch), left - len(places)
            if not left:
                break


def _opened(file: Path) -> pq.ParquetFile:
    try:
        return pq.ParquetFile(file, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=False)
    except pa.ArrowInvalid as error:
        raise HeadraceError("FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", f"{file} cannot be read: {error}") from None


def _to_own_names(definition: Definition) -> _Renaming:
    mode = mapping_mode(definition)

    def renaming(stored: pa.Field, struct: t.StructType) -> tuple[pa.Field, t.DataType | None]:
        if mode == "id":
            wanted = (stored.metadata or {}).get(_FIELD_ID, b"").decode()
            own = next((field for field in struct if str(field.metadata[COLUMN_ID]) == wanted), None)
        elif mode:
            own = next((field for field in struct if physical_name(field, definition) == stored.name), None)
        else:
            own = find_field(struct, stored.name)
        named = stored.with_name(own.name if own else _DROPPED + stored.name).remove_metadata()
        return named, own.dataType if own else None

    return renaming


def _renamed(fields: list[pa.Field], struct: t.StructType, renaming: _Renaming) -> list[pa.Field]:
    def inside(field: pa.Field, own: t.DataType | None) -> pa.Field:
        kind = field.type
        if isinstance(own, t.StructType) and pa.types.is_struct(kind):
            kind = pa.struct(_renamed(list(kind), own, renaming))
        elif isinstance(own, t.MapType) and pa.types.is_map(kind):
            kind = pa.map_(inside(kind.key_field, own.keyType), inside(kind.item_field, own.valueType))
        elif isinstance(own, t.ArrayType) and (pa.types.is_list(kind) or pa.types.is_large_list(kind)):
            kind = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(inside(kind.value_field, own.elementType))
        elif isinstance(own, t.TimestampType) and pa.types.is_timestamp(kind):  # INT96 is read without a zone.
            kind = pa.timestamp(kind.unit, "UTC")
        return field.with_type(kind)

    return [inside(*renaming(field, struct)) for field in fields]


def _viewed(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """The same values under the names of the schema, at any depth."""
    columns = [
        column
        if column.type == field.type
        else pa.chunked_array([c.view(field.type) for c in column.chunks], field.type)
        for column, field in zip(rows.columns, schema, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=schema)
