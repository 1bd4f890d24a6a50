"""Source files as Parquet files with exactly a given schema, which any engine then reads alike."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql.types import StructField

from headrace.files.endings import endings_of
from headrace.files.model import METADATA_COLUMN, METADATA_TYPE, SourceFile, Staged
from headrace.files.parsed import Copy, Format, Layout, Parsed
from headrace.files.partitions import Partitions
from headrace.files.rescue import Rescue
from headrace.files.schemas import arrow_type
from headrace.files.shuffling import DICTIONARY_BYTES, coalesced
from headrace.files.threads import WORKERS, in_order

#: Ends the stem of a Parquet file that was copied as it is, so that damage inside it has not shown yet.
UNREAD = "-unread"
_FILE_BYTES = 256 * 2**20


class Staging:
    """Some files of one read. `watch` sees each parsed chunk before it is written, and may stop the read."""

    def __init__(
        self, reader: Format, layout: Layout, rescue: Rescue, folder: Path, watch: Callable[[Parsed], None]
    ) -> None:
        self._reader = reader
        self._partitions = Partitions(reader.settings, layout.bases)
        self._keys, self._data, self._output = layout.keys, layout.data, layout.output
        self._arrow = pa.schema(list(arrow_type(layout.output)))
        self._folder = folder
        self._watch = watch
        self._rescue = rescue
        self._prefix = f"part-{uuid.uuid4().hex[:12]}"

    def run(self, files: Sequence[SourceFile]) -> Staged:
        """On failure, leaves nothing in the folder."""
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            paths, rows = self._write_all(files)
        except BaseException:
            for path in self._folder.glob(f"{self._prefix}-*"):
                path.unlink()
            raise
        endings = endings_of(self._reader, files, self._rescue.with_malformed)
        return Staged(paths, rows, self._rescue.dropped, self._rescue.malformed, endings)

    def _write_all(self, files: Sequence[SourceFile]) -> tuple[list[Path], int]:
        reader = self._reader
        large = [index for index, file in enumerate(files) if reader.may_copy(file)]
        share = sum(files[index].size for index in large) / WORKERS
        suffix = "" if reader.is_text else UNREAD
        requests = {index: self._request(files[index], self._target(index, suffix=suffix), share) for index in large}
        counts = in_order(partial(reader.copy, request) for request in requests.values())
        copied = {index: count for count, index in zip(counts, large, strict=True) if count is not None}
        paths, rows = [], sum(copied.values())
        for is_copied, group in groupby(range(len(files)), copied.__contains__):
            indices = list(group)
            if is_copied:
                paths += [requests[index].target for index in indices]
                continue
            jobs = reader.jobs(files[indices[0] : indices[-1] + 1], self._data, self._folder)
            with closing(in_order(jobs)) as parsed:
                for path, count in self._write(coalesced(map(self._table, parsed)), indices[0]):
                    paths.append(path)
                    rows += count
        if not paths and self._output:
            paths.append(self._target(0))
            pq.write_table(self._arrow.empty_table(), paths[0])
        return paths, rows

    def _target(self, first_file: int, part: int = 0, suffix: str = "") -> Path:
        return self._folder / f"{self._prefix}-{first_file:07}-{part:05}{suffix}.parquet"

    def _request(self, file: SourceFile, target: Path, bytes_per_core: float) -> Copy:
        given = self._per_file([file])
        constants = {name: values[0] for name, (values, applies) in given.items() if applies[0]}
        return Copy(file, self._data, self._output, constants, target, has_company=file.size <= bytes_per_core)

    def _per_file(self, files: Sequence[SourceFile]) -> dict[str, tuple[pa.Array, list[bool]]]:
        """The output columns that have one value for a whole file: the values, and which files have one."""
        folders = [field for field in self._output if field.name.lower() in self._keys]
        keys = [self._partitions.keys([file]) for file in files] if folders else []
        columns = {
            field.name: (self._partitions.column(field, files), [field.name.lower() in each for each in keys])
            for field in folders
        }
        if self._output.fields[-1:] == [StructField(METADATA_COLUMN, METADATA_TYPE)]:
            columns[METADATA_COLUMN] = self._metadata(files), [True] * len(files)
        return columns

    def _metadata(self, files: Sequence[SourceFile]) -> pa.Array:
        shown = self._reader.settings.shown
        rows = [(shown(f), f.path.rpartition("/")[2], f.size, 0, f.size, f.modified_ns // 10**6 * 1000) for f in files]
        return pa.array(rows, arrow_type(METADATA_TYPE))

    def _table(self, parsed: Parsed) -> pa.Table:
        self._watch(parsed)
        settled = self._rescue.settle(parsed)
        origins = parsed.origins
        columns = dict(zip(self._data.names, parsed.columns, strict=True)) | settled.columns
        for name, (values, applies) in self._per_file(origins.files).items():
            constant, inside = values.take(origins.owners), columns.get(name)
            mixed = inside is not None and not all(applies)
            columns[name] = pc.if_else(pa.array(applies).take(origins.owners), constant, inside) if mixed else constant
        arrays = [columns[f.name] if f.name in columns else pa.nulls(len(origins), f.type) for f in self._arrow]
        table = pa.Table.from_arrays(arrays, schema=self._arrow)
        return table if settled.keep is None or not arrays else table.take(settled.keep)

    def _write(self, tables: Iterator[pa.Table], first_file: int) -> Iterator[tuple[Path, int]]:
        table, part = next(tables, None), 0
        while table is not None:
            path, rows, size = self._target(first_file, part), 0, 0
            with pq.ParquetWriter(path, self._arrow, dictionary_pagesize_limit=DICTIONARY_BYTES) as writer:
                while table is not None and size < _FILE_BYTES:
                    writer.write_table(table)
                    rows, size = rows + len(table), size + table.nbytes
                    table = next(tables, None)
            yield path, rows
            part += 1
