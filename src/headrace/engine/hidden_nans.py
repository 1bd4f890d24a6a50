"""Sail takes a column whose bounds in a file are equal to be constant, and reads none of it. Bounds omit NaN."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql.connect.proto import Relation

from headrace.plans import walk

_FLOATS = ("FLOAT", "DOUBLE")
_MOST_REMEMBERED = 100_000


class HiddenNans:
    """A file that holds one number and NaN in a column is read from a copy without bounds."""

    def __init__(self, new_folder: Callable[[], Path]) -> None:
        self._new_folder = new_folder
        self._copies: dict[object, Path] = {}
        #: Digests of the files that need no copy. A stream adds some with each batch, so they take little room.
        self._truthful: set[int] = set()

    def readable(self, relation: Relation) -> Relation:
        reads = [node.read.data_source for node in walk.reads(relation)]
        paths = {path for read in reads if has_floats(read.schema) for path in read.paths}
        files = {path: Path(unquote(path.removeprefix("file://"))) for path in paths if path.startswith("file://")}
        copies = {path: copy.as_uri() for path, file in files.items() if (copy := self.truthful(file)) != file}
        if not copies:
            return relation
        # A copy names the entries of a map otherwise than Sail does, and Sail reads no two such files together.
        for read in reads:
            if '"map"' in read.schema and not copies.keys().isdisjoint(read.paths):
                others = (path for path in read.paths if path in files and path not in copies)
                copies |= {path: self.truthful(files[path], is_forced=True).as_uri() for path in others}
        relation = walk.copy(relation)
        for node in walk.reads(relation):
            node.read.data_source.paths[:] = [copies.get(path, path) for path in node.read.data_source.paths]
        return relation

    def truthful(self, file: Path, *, is_forced: bool = False) -> Path:
        """The file itself, unless it needs the copy. One that cannot be opened is the engine's to report."""
        try:
            status = file.stat()
        except OSError:
            return file
        version = (str(file), status.st_mtime_ns, status.st_size, is_forced)
        if hash(version) in self._truthful:
            return file
        if (found := self._copies.get(version) or self._truthful_version(file, is_forced)) != file:
            self._copies[version] = found
        else:
            self._truthful = self._truthful if len(self._truthful) < _MOST_REMEMBERED else set()
            self._truthful.add(hash(version))
        return found

    def _truthful_version(self, file: Path, is_forced: bool) -> Path:
        try:
            source = pq.ParquetFile(file, coerce_int96_timestamp_unit="us")
        except (OSError, pa.ArrowException):
            return file
        with source:
            if not is_forced and not hides_nan(source):
                return file
            (folder := self._new_folder()).mkdir(parents=True)
            with pq.ParquetWriter(
                copy := folder / "rows.parquet",
                source.schema_arrow,
                write_statistics=False,
                store_schema=b"ARROW:schema" in (source.metadata.metadata or {}),
                use_deprecated_int96_timestamps=any(column.physical_type == "INT96" for column in source.schema),
            ) as writer:
                for batch in source.iter_batches():
                    writer.write_batch(batch)
            return copy


def has_floats(schema: str) -> bool:
    """Of a read's schema, as JSON."""
    return '"double"' in schema or '"float"' in schema


def hides_nan(source: pq.ParquetFile) -> bool:
    groups = [source.metadata.row_group(number) for number in range(source.num_row_groups)]
    for position, column in enumerate(source.schema):
        if column.physical_type not in _FLOATS or column.path != column.name:
            continue
        known = (group.column(position).statistics for group in groups)
        if len({bound for one in known if one and one.has_min_max for bound in (one.min, one.max)}) == 1 and any(
            pc.any(pc.is_nan(batch[0])).as_py() for batch in source.iter_batches(columns=[column.name])
        ):
            return True
    return False
