"""Rows sorted into their partitions in bounded memory, so that only a few files are open while they are written."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from headrace.files.parsed import Indices
from headrace.files.threads import in_order

#: So many bytes of rows are sorted at a time. All but the last such run wait on disk.
RUN_BYTES = 64 * 2**20
GROUP_BYTES = 16 * 2**20
#: Giving up early on a dictionary for a column of mostly distinct values halves the time of writing Parquet.
DICTIONARY_BYTES = 2**16
_BATCH_ROWS = 2**16
_SPILLED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
#: What even a table of one row costs to hold.
_LEAST_BYTES = 2**14


@dataclass
class Partition:
    #: One row, with the values of the partition columns.
    key: pa.Table
    _spill: IO[bytes]
    _places: list[tuple[int, int]] = field(default_factory=list)
    _last: list[pa.Table] = field(default_factory=list)

    def rows(self) -> Iterator[pa.Table]:
        """In the order in which they came. Several threads may read partitions at once."""
        spilled = (pa.ipc.open_stream(os.pread(self._spill.fileno(), *place)).read_all() for place in self._places)
        return coalesced(chain(spilled, self._last))

    def add(self, rows: pa.Table, *, spills: bool) -> None:
        if not spills:
            self._last.append(rows)
            return
        with pa.ipc.new_stream(buffer := pa.BufferOutputStream(), rows.schema, options=_SPILLED) as writer:
            writer.write_table(rows)
        offset = self._spill.tell()
        self._places.append((self._spill.write(buffer.getvalue()), offset))


@contextmanager
def by_partition(tables: Iterable[pa.Table], columns: Sequence[str], scratch: Path) -> Iterator[list[Partition]]:
    """Each partition that has rows."""
    partitions: dict[tuple[object, ...], Partition] = {}
    with tempfile.TemporaryFile(dir=scratch, prefix=".") as spill:
        for run, following in pairwise(chain(coalesced(tables, RUN_BYTES), [None])):
            for identity, key, rows in _split(run, columns):
                partitions.setdefault(identity, Partition(key, spill)).add(rows, spills=following is not None)
        spill.flush()
        yield list(partitions.values())


def one_file_each(source: Path, columns: Sequence[str], folder: Path) -> list[Path]:
    """The rows of a Parquet file that an engine wrote for a table, as a file for each partition."""
    if _is_one_partition(source, columns):
        return [source]
    folder.mkdir(parents=True)
    with by_partition(tables_in([source]), columns, folder) as partitions:
        paths = [folder / f"{number:07}.parquet" for number in range(len(partitions))]
        with closing(in_order(partial(_write, *pair) for pair in zip(partitions, paths, strict=True))) as written:
            list(written)
    source.unlink()
    return paths


def tables_in(files: Iterable[Path], columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    """The rows of Parquet files, a few megabytes at a time."""
    for file in files:
        with pq.ParquetFile(file, coerce_int96_timestamp_unit="us", pre_buffer=False, buffer_size=2**18) as parquet:
            facts = parquet.metadata
            stored = sum(facts.row_group(at).total_byte_size for at in range(facts.num_row_groups))
            size = max(stored // max(facts.num_rows, 1), 8 * facts.num_columns)
            for batch in parquet.iter_batches(min(_BATCH_ROWS, GROUP_BYTES // size + 1), columns=columns):
                yield pa.Table.from_batches([batch])


def coalesced(tables: Iterable[pa.Table], least_bytes: int = GROUP_BYTES) -> Iterator[pa.Table]:
    """Larger tables, by default large enough to be a row group."""
    pending, size = [], 0
    for table in filter(len, tables):
        pending.append(table)
        size += max(table.nbytes, _LEAST_BYTES)
        if size >= least_bytes:
            yield pa.concat_tables(pending)
            pending, size = [], 0
    if pending:
        yield pa.concat_tables(pending)


def _write(partition: Partition, path: Path) -> None:
    """With the types as the engine stores them.

    Arrow names a map's entries in its own way. Its note of the schema lets `lake.layouts` tell such a file apart.
    """
    first = next(tables := partition.rows())
    with pq.ParquetWriter(
        path,
        first.schema,
        store_schema=any("map<" in str(kind) for kind in first.schema.types),
        use_compliant_nested_type=False,
        store_decimal_as_integer=True,
        dictionary_pagesize_limit=DICTIONARY_BYTES,
    ) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _is_one_partition(source: Path, columns: Sequence[str]) -> bool:
    seen = set[tuple[object, ...]]()
    # Arrow takes a dot in a requested name for a path.
    for table in tables_in([source], None if any("." in name for name in columns) else columns):
        seen.update(identity for identity, _, _ in _split(table.select(columns), columns))
        if len(seen) > 1:
            return False
    return True


def _split(run: pa.Table, columns: Sequence[str]) -> Iterator[tuple[tuple[object, ...], pa.Table, pa.Table]]:
    """For each partition: what tells it from the others, its key, and its rows."""
    codes = _codes(run[columns[0]])
    for own in (_codes(run[name]) for name in columns[1:]):
        codes = _codes(pa.chunked_array([codes * (own.max() + 1) + own]))
    order = np.argsort(codes.astype(np.min_scalar_type(codes.max())), kind="stable")
    bounds = np.concatenate([[0], np.cumsum(np.bincount(codes))])
    run = run.take(order) if len(bounds) > 2 else run
    keys = run.select(columns).take(bounds[:-1])
    identities = zip(*(_comparable(column).to_pylist() for column in keys.columns), strict=True)
    for at, (identity, (start, stop)) in enumerate(zip(identities, pairwise(bounds.tolist()), strict=True)):
        yield identity, keys.slice(at, 1), run.slice(start, stop - start)


def _codes(values: pa.ChunkedArray) -> Indices:
    """A number from 0 up for each distinct value."""
    encoded = _comparable(values).combine_chunks().dictionary_encode(null_encoding="encode")
    return np.asarray(encoded.indices.to_numpy(), np.int64)


def _comparable(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """NaN is not equal to itself, and Python has no years beyond 9999."""
    if pa.types.is_temporal(values.type):
        return values.cast(pa.int32() if values.type.bit_width == 32 else pa.int64())
    return values.cast(pa.string()) if pa.types.is_floating(values.type) else values
