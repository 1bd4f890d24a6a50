"""Parquet files as the part files of a format, in partition folders."""

from __future__ import annotations

import bz2
import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, groupby, islice
from operator import itemgetter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql.types import TimestampType

from headrace.errors import HeadraceError
from headrace.files.calendars import GREGORIAN, may_be_ancient
from headrace.files.lines import joined
from headrace.files.options import Options
from headrace.files.rendering import CsvRendering, JsonRendering, TextRendering, check_partition_column, folder_names
from headrace.files.schemas import arrow_type, refuse_repeats, spark_type
from headrace.files.shuffling import DICTIONARY_BYTES, by_partition, coalesced, tables_in
from headrace.files.threads import in_order
from headrace.plans.types import contains_type

_RENDERINGS: dict[str, type[CsvRendering | JsonRendering | TextRendering]] = {
    "csv": CsvRendering,
    "json": JsonRendering,
    "text": TextRendering,
}
#: By the option `compression`: Arrow's codec, and what the file's name gets.
_TEXT_CODECS = {"none": (None, ""), "uncompressed": (None, ""), "gzip": ("gzip", ".gz"), "bzip2": ("bz2", ".bz2")}
_TEXT_CODECS["zstd"] = ("zstd", ".zst")
_PARQUET_CODECS = {name: (name, f".{name}") for name in ("snappy", "zstd", "lz4")} | {"gzip": ("gzip", ".gz")}
_PARQUET_CODECS |= {"none": ("none", ""), "uncompressed": ("none", "")}
_PARQUET_CODECS |= {"lz4_raw": ("lz4", ".lz4raw"), "brotli": ("brotli", ".br")}
_HADOOP_CODECS = {f"org.apache.hadoop.io.compress.{name}Codec": name.lower() for name in ("Gzip", "BZip2")}
#: With gzip, a third of the time of Hadoop's level 6, for files that are an eighth larger.
_LEVEL = 1
#: Few enough for their texts to stay in the processor's cache.
_RENDERED_ROWS = 2**14

FORMATS = (*_RENDERINGS, "parquet")


@dataclass(frozen=True)
class PartWriter:
    format: str
    options: Options
    time_zone: str
    partition_by: Sequence[str]

    def __post_init__(self) -> None:
        self.options.check("writing", self.format)

    def write(self, sources: Sequence[Path], folder: Path) -> None:
        """Within a partition folder, the parts' names sort as their rows came."""
        schema = _plain_schema(sources[0])
        parts = _Parts(folder, self.format, self.options, self.time_zone, schema, self.partition_by)
        if len(sources) > 1 or not parts.take(sources[0]):
            parts.write(table.cast(schema) for table in tables_in(sources))


def parts_in(folder: Path) -> list[Path]:
    """By their paths inside the folder."""
    return sorted(file.relative_to(folder) for file in folder.rglob("part-*") if file.is_file())


def renumbered(part: Path, number: int) -> Path:
    return part.with_name(f"part-{number:05}-{part.name.split('-', 2)[2]}")


def _plain_schema(source: Path) -> pa.Schema:
    """Engines differ in which of Arrow's several string, list and time types they write."""
    found = pq.read_schema(source)
    refuse_repeats(found.names, "the data")
    return pa.schema(list(arrow_type(spark_type(pa.struct(list(found))))))


def _codec_and_suffix(format: str, options: Options) -> tuple[str | None, str]:
    known = _PARQUET_CODECS if format == "parquet" else _TEXT_CODECS
    other_name = {"parquet": "parquet.compression", "csv": "codec"}.get(format, "compression")
    option = "compression" if options.text("compression") is not None else other_name
    chosen = _HADOOP_CODECS.get(options.text_or(option, ""))
    codec, suffix = known[chosen or options.choice(option, list(known), "snappy" if format == "parquet" else "none")]
    if format == "parquet":
        return codec, f"{suffix}.parquet"
    extension = options.text_or("extension", "csv") if format == "csv" else format.replace("text", "txt")
    if not extension.isalpha():
        raise options.invalid("extension", "letters alone")
    return codec, f".{extension}{suffix}"


class _Parts:
    """The part files of one write. Few are open at a time."""

    def __init__(
        self, root: Path, format: str, options: Options, zone: str, schema: pa.Schema, partition_by: Sequence[str]
    ) -> None:
        spelled = {name.lower(): name for name in schema.names}
        if missing := [name for name in partition_by if name.lower() not in spelled]:
            message = f"The partition column `{missing[0]}` is not among {', '.join(schema.names)}."
            raise HeadraceError("PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA", message)
        self._root, self._zone = root, options.text_or("timeZone", zone)
        self._keys = {spelled[name.lower()]: name for name in partition_by}
        self._data = pa.schema([field for field in schema if field.name not in self._keys])
        if not self._data:
            raise HeadraceError("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "Cannot use all columns for partition columns.")
        self._codec, self._suffix = _codec_and_suffix(format, options)
        self._format = _TextFormat(format, options, zone, self._data, self._codec) if format in _RENDERINGS else None
        if not self._format and contains_type(spark_type(pa.struct(list(self._data))), TimestampType):
            options.require("writing timestamps")
        is_unlimited = options.text_or("maxRecordsPerFile", "").startswith("-")
        self._most_rows = None if is_unlimited else options.count("maxRecordsPerFile", 0) or None
        self._name, self._numbers = uuid.uuid4(), count()
        for name in self._keys:
            check_partition_column(schema.field(name))

    def take(self, source: Path) -> bool:
        """Whether the Parquet file is a part as it stands, which it then becomes."""
        if (
            self._format
            or self._keys
            or self._most_rows
            or self._codec != "snappy"
            or not _is_plain(source, self._data)
        ):
            return False
        self._root.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, self._new_path(""))
        return True

    def write(self, tables: Iterable[pa.Table]) -> None:
        self._root.mkdir(parents=True, exist_ok=True)
        if not self._keys:
            self._fill("", coalesced(tables))
            return
        with by_partition(tables, list(self._keys), self._root) as partitions:
            if not partitions:
                return
            keys = pa.concat_tables(partition.key for partition in partitions)
            levels = [folder_names(key, keys[name].combine_chunks(), self._zone) for name, key in self._keys.items()]
            folders = pc.binary_join_element_wise(*levels, "/").to_pylist()
            jobs = (partial(self._fill, name, each.rows()) for name, each in zip(folders, partitions, strict=True))
            # A text file keeps all cores busy by itself.
            with closing((job() for job in jobs) if self._format else in_order(jobs)) as filled:
                list(filled)

    def _fill(self, folder: str, tables: Iterable[pa.Table]) -> None:
        """Without any rows, one file is still made."""
        (self._root / folder).mkdir(parents=True, exist_ok=True)
        pieces = _by_file((table.select(self._data.names) for table in tables), self._most_rows)
        for _, own in groupby(chain([(0, self._data.empty_table())], pieces), itemgetter(0)):
            path = self._new_path(folder)
            rows = (table for _, table in own if len(table))
            if self._format:
                self._format.write(path, rows)
            else:
                self._write_parquet(path, rows)

    def _new_path(self, folder: str) -> Path:
        return self._root / folder / f"part-{next(self._numbers):05}-{self._name}-c000{self._suffix}"

    def _write_parquet(self, path: Path, tables: Iterable[pa.Table]) -> None:
        with pq.ParquetWriter(
            path, self._data, compression=self._codec, dictionary_pagesize_limit=DICTIONARY_BYTES
        ) as writer:
            writer.add_key_value_metadata(GREGORIAN)
            for table in tables:
                writer.write_table(table)


def _is_plain(source: Path, schema: pa.Schema) -> bool:
    """Whether it has none of what engines store in their own ways: notes, nested columns, and ancient dates."""
    footer = pq.read_metadata(source)
    kinds = footer.schema.to_arrow_schema().types
    if footer.metadata or kinds != schema.types or any(map(pa.types.is_nested, kinds)):
        return False
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for at, kind in enumerate(kinds):
            if pa.types.is_temporal(kind) and may_be_ancient(group.column(at).statistics, kind):
                return False
    return True


def _by_file(tables: Iterable[pa.Table], most_rows: int | None) -> Iterator[tuple[int, pa.Table]]:
    """The rows in pieces, each with the number of the file that it goes to."""
    done = 0
    for table in tables:
        while len(table):
            number, taken = divmod(done, most_rows) if most_rows else (0, 0)
            piece = table.slice(0, most_rows and most_rows - taken)
            yield number, piece
            done, table = done + len(piece), table.slice(len(piece))


class _TextFormat:
    """Batches are rendered and compressed side by side. Each of these codecs reads such pieces as one stream."""

    def __init__(self, format: str, options: Options, zone: str, schema: pa.Schema, codec: str | None) -> None:
        self._rendering = _RENDERINGS[format](options, zone)
        self._separator = options.text_or("lineSep", "\n")
        self._encoding, self._codec = options.encoding(), codec
        self._mark = "".encode(self._encoding)
        self._header = self._encoded(self._rendering.header(schema))

    def write(self, path: Path, tables: Iterable[pa.Table]) -> None:
        batches = (batch for table in tables for batch in table.to_batches(_RENDERED_ROWS))
        first = list(islice(batches, 2))
        jobs = (partial(self._piece, batch) for batch in chain(first, batches))
        with path.open("wb") as file, closing(in_order(jobs) if first[1:] else (job() for job in jobs)) as pieces:
            if opening := (self._mark if first or self._header else b"") + bytes(self._header):
                file.write(self._compressed(opening))
            file.writelines(pieces)
            if not file.tell():
                file.write(self._compressed(b""))

    def _piece(self, batch: pa.RecordBatch) -> bytes | pa.Buffer:
        return self._compressed(self._encoded(self._rendering.lines(batch)))

    def _encoded(self, lines: pa.Array) -> bytes | pa.Buffer:
        """Without a byte order mark."""
        data = joined(lines, self._separator) if len(lines) else b""
        if self._encoding == "utf-8":
            return data
        return str(data, "utf-8").encode(self._encoding, "replace").removeprefix(self._mark)

    def _compressed(self, data: bytes | pa.Buffer) -> bytes | pa.Buffer:
        if self._codec == "bz2":
            return bz2.compress(data)
        return pa.Codec(self._codec, _LEVEL).compress(data) if self._codec else data
