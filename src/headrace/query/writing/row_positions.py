"""For a change that writes deletion vectors: the rows that it may take, each with its position in its file.

Sail tells no row's position. So the engine finds the values that these rows have in a few columns, the probes, and the
rows with such values are copied out of the files here.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.lake.column_mapping import unmapped
from headrace.lake.data_files import DataFile
from headrace.lake.deletion_vectors import bitmap
from headrace.lake.parquet_copies import copy_rows
from headrace.lake.skipping import FileIndex, all_of, among
from headrace.lake.statistics import kind_of
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.query.execute import collect
from headrace.query.scans import file_rows, present
from headrace.query.writing.candidates import Candidates, taken_rows
from headrace.query.writing.clauses import FILE, ROW, Clause, Source
from headrace.query.writing.table_write import TableWrite
from headrace.storage.operations import for_each

_MOST_PROBES = 3
#: Beyond this many rows, their values take too much memory, and whole files are copied.
_MOST_ROWS = 2_000_000
_PLACE = (t.StructField(FILE, t.IntegerType()), t.StructField(ROW, t.LongType()))

Probes = dict[str, pa.Array]


def probed(
    write: TableWrite, found: Candidates, alias: str, clauses: Sequence[Clause], source: Source | None
) -> tuple[Sequence[DataFile], Probes] | None:
    """The files that may have one of the `taken_rows`, and the values of those rows. None if that would not help."""
    definition = write.definition
    usable = [f.name for f in definition.schema if kind_of(f.dataType) not in (None, "float")]
    usable = [name for name in usable if name not in definition.partition_by]
    if found.columns is None or not usable or not found.files:
        return None
    # The table's first column is often its key, and so helps where the condition's own have few values.
    names = list(dict.fromkeys([*[name for name in usable if name in found.columns][: _MOST_PROBES - 1], usable[0]]))
    hidden = {f"__headrace_probe_{place}": e.column(name) for place, name in enumerate(names)}  # No mask changes these.
    rows = r.alias(write.visible(r.with_columns(write.rows(found.files), hidden)), alias)
    taken = r.union([r.select(part, map(e.column, hidden)) for part in taken_rows(rows, clauses, source)])
    if len(values := collect(r.limit(taken, _MOST_ROWS + 1), write.context)) > _MOST_ROWS:
        return None
    probes = {name: pc.unique(column) for name, column in zip(names, values.columns, strict=True)}
    condition = all_of(among((name,), each) for name, each in probes.items())
    return FileIndex(found.files, definition).matching(condition) if len(values) else (), probes


def with_positions(write: TableWrite, files: Sequence[DataFile], probes: Probes) -> Relation:
    """At least the rows that have the probes' values, with FILE for their place among `files`, and ROW."""
    table, definition = write.table.path, write.definition
    present(table, files)
    (folder := write.new_folder()).mkdir(parents=True)

    def copied(number: int) -> DataFile | None:
        return copy_rows(files[number], table, definition, folder, number, (FILE, ROW), probes)

    copies = filter(None, for_each(table, copied, range(len(files))))
    return file_rows(write.context.engine, folder, unmapped(definition), copies, *_PLACE)


def without_rows(write: TableWrite, files: Sequence[DataFile], places: Relation) -> list[DataFile]:
    """The files that have one of these rows, known by FILE and ROW, as far as any row is left in them without."""
    found = collect(r.select(places, [e.column(FILE), e.column(ROW)]), write.context)
    by_file, table = found.group_by(FILE).aggregate([(ROW, "list")]).sort_by(FILE), write.table.path
    left = (
        files[number].without(bitmap(array("Q", rows.values.to_numpy().astype("uint64").tobytes())), table)
        for number, rows in zip(by_file[FILE].to_pylist(), by_file[f"{ROW}_list"], strict=True)
    )
    return [file for file in left if file.rows(table)]
