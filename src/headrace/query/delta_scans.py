"""Reads of files that are more than their Parquet: with a deletion vector, column mapping or a widened type."""

from __future__ import annotations

import hashlib
import re
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Relation

from headrace.engine.connection import EMBEDDED, Engine
from headrace.lake.column_mapping import mapping_mode
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.lake.excerpts import write_excerpt
from headrace.lake.layouts import stored_types
from headrace.lake.parquet_copies import as_copy, copy_rows
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.types import contains_type
from headrace.query import marks
from headrace.storage.copies import on_disk
from headrace.storage.operations import for_each, remove_tree
from headrace.storage.paths import AnyPath

#: A folder that was asked for this lately may be in a running query.
_IN_USE_SECONDS = 3600
_FILE, _POSITION = "__headrace_deleted_in", "__headrace_deleted_at"
_DELETED = t.StructType([t.StructField(_FILE, t.StringType()), t.StructField(_POSITION, t.LongType())])

#: For each engine: its folders by a digest of what they hold, with the time of their last use; the oldest first.
_folders = weakref.WeakKeyDictionary[Engine, dict[bytes, tuple[Path, float]]]()
_elsewhere = weakref.WeakKeyDictionary[Engine, tempfile.TemporaryDirectory[str]]()
_making = threading.Lock()


def excerpt_rows(
    engine: Engine, table: AnyPath, definition: Definition, places: Mapping[DataFile, AnyPath], *extra: t.StructField
) -> Relation:
    """By the engine's own reader of Delta. See `write_excerpt`."""
    copies = dict(
        zip(places, for_each(table, lambda place: on_disk(place, is_fixed=True), places.values()), strict=True)
    )
    basis = [definition.schema.json(), definition.partition_by, extra, [(f.vector, c) for f, c in copies.items()]]

    def write(folder: Path) -> None:
        # Sail's Delta reader has the parts of a VARIANT in another order than the rest of Sail, and unites by position.
        write_excerpt(folder, table, definition, copies, extra, has_variants=not engine.is_embedded)

    rows = relations.source("delta", [engine.location(_folder(engine, basis, write, _new_excerpt_folder))])
    if engine.is_embedded and any(file.vector for file in places):
        # Sail's reader gives empty batches, on which some of its own functions fail. A shuffle passes none on.
        rows = Relation(repartition=proto.Repartition(input=rows, num_partitions=1, shuffle=True))
    return marks.resolved(rows)


def misread_by_sail(definition: Definition) -> Callable[[DataFile, AnyPath], bool]:
    """Tells the files in which Sail would miss values through an excerpt.

    Those are the parts of a VARIANT that have no ids or are shredded, and a column that is spelled in another case.
    """
    mode, has_variants = mapping_mode(definition), contains_type(definition.schema, t.VariantType)
    spellings = {} if mode else {name.lower(): name for name in definition.schema.names}

    def is_misread(file: DataFile, place: AnyPath) -> bool:
        if has_variants and mode == "id":
            return True
        stored = {} if file.holds_partition_columns or not (spellings or has_variants) else stored_types(place)
        is_shredded = has_variants and any("typed_value" in str(kind) for kind in stored.values())
        return is_shredded or any(spellings.get(name.lower(), name) != name for name in stored)

    return is_misread


def plain_copy(
    engine: Engine, table: AnyPath, definition: Definition, file: DataFile, *extra: t.StructField
) -> tuple[Path, list[DataFile]]:
    """A folder, and in it the file's rows as a file of the `unmapped` table, if it has any."""

    def write(folder: Path) -> None:
        folder.mkdir(parents=True)
        copy_rows(file, table, definition, folder, 0, also=[field.name for field in extra])

    folder = _folder(engine, ["copy", str(file.location(table)), file.vector, definition.schema.json(), extra], write)
    return folder, [as_copy(file, copy, definition) for copy in folder.iterdir()]


def spark_tells_apart(engine: Engine, definition: Definition, places: Sequence[AnyPath]) -> bool:
    """Whether `without_deleted` can be sure of each row's file."""
    names = {_file_name(engine, place) for place in places}
    is_shadowed = any(name.lower() == "_metadata" for name in definition.schema.names)
    return (
        len(names) == len(places)
        and all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in names)
        and not is_shadowed
    )


def without_deleted(engine: Engine, table: AnyPath, scan: Relation, places: Mapping[DataFile, AnyPath]) -> Relation:
    """For a Parquet scan by Spark, which knows each row's position and thus needs no Delta Lake."""

    def write(folder: Path) -> None:
        folder.mkdir(parents=True)
        schema = pa.schema({_FILE: pa.string(), _POSITION: pa.int64()})
        with pq.ParquetWriter(folder / "deleted.parquet", schema) as writer:
            for file, place in places.items():
                positions = np.array(file.deleted(table).to_array(), np.int64)
                writer.write_table(pa.table([pa.repeat(_file_name(engine, place), len(positions)), positions], schema))

    folder = _folder(engine, [(file.vector, str(place)) for file, place in places.items()], write)
    deleted = relations.source("parquet", [engine.location(folder / "deleted.parquet")], schema=_DELETED)
    own = {f"{_FILE}_own": e.column("_metadata", "file_name"), f"{_POSITION}_own": e.column("_metadata", "row_index")}
    same = e.all_of(e.call("==", e.column(name), e.column(f"{name}_own")) for name in _DELETED.names)
    return relations.without(relations.join(relations.with_columns(scan, own), deleted, same, "LEFT_ANTI"), own)


def _file_name(engine: Engine, place: AnyPath) -> str:
    return engine.location(place).rpartition("/")[2]


def _new_excerpt_folder(engine: Engine) -> Path:
    """Sail opens no Delta table whose path needs escaping. Then the links go into the system's temporary folder."""
    if _is_plain(folder := engine.new_folder()) or engine.name != EMBEDDED:
        return folder
    if engine not in _elsewhere:
        parent = next(filter(_is_plain, (Path(tempfile.gettempdir()), Path("/tmp"))))
        _elsewhere[engine] = tempfile.TemporaryDirectory(prefix="headrace-links-", dir=parent)
    return Path(_elsewhere[engine].name, folder.name)


def _is_plain(path: Path) -> bool:
    return path.as_uri() == f"file://{path}"


def _folder(
    engine: Engine,
    basis: object,
    write: Callable[[Path], None],
    new_folder: Callable[[Engine], Path] = lambda engine: engine.new_folder(),
) -> Path:
    key, now = hashlib.sha256(repr(basis).encode()).digest(), time.monotonic()
    with _making:
        known = _folders.setdefault(engine, {})
        folder, _ = known.pop(key, (None, now))
        while known and next(iter(known.values()))[1] < now - _IN_USE_SECONDS:
            remove_tree(known.pop(next(iter(known)))[0])
        if folder is None:
            write(folder := new_folder(engine))
        known[key] = folder, now
    return folder
