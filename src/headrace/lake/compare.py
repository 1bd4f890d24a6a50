"""How two tables differ. DuckDB is the judge, so that neither engine checks its own work."""

from __future__ import annotations

import tempfile
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
import pyarrow.dataset
from duckdb import ColumnExpression, ConstantExpression, DuckDBPyRelation, Expression, FunctionExpression
from pyarrow.fs import LocalFileSystem
from pyspark.sql.pandas.types import to_arrow_schema

from headrace.lake.column_mapping import mapping_mode
from headrace.lake.data_files import DataFile
from headrace.lake.parquet_copies import copy_rows
from headrace.lake.snapshot import Snapshot
from headrace.plans.names import lowered
from headrace.plans.types import relaxed_schema
from headrace.storage.copies import on_disk

SHOWN_ROWS = 10

# The order of a sum may change a double's last digits.
_DIGITS = {"double": "%.12g", "float": "%.6g"}


@dataclass(frozen=True)
class Side:
    """What one table has that the other lacks. Rows are compared in the columns that both have, as text."""

    rows: int
    own_columns: list[str]
    own_row_count: int
    own_rows: list[list[str | None]] = field(default_factory=list)


@dataclass(frozen=True)
class Comparison:
    columns: list[str]
    sides: tuple[Side, Side]
    #: Those of `columns` whose values differ, taken one at a time.
    differing_columns: list[str]
    same_order: bool

    @property
    def agrees(self) -> bool:
        return self.same_order and not any(side.own_columns or side.own_row_count for side in self.sides)


def compare_tables(first: Snapshot, second: Snapshot, ignored: Collection[str] = ()) -> Comparison:
    """The order of rows does not count; the number of copies of a row does."""
    schemas = [
        [column for column in relaxed_schema(table.definition.schema) if column.name.lower() not in lowered(ignored)]
        for table in (first, second)
    ]
    names = [column.name for column in schemas[0] if any(column.name == other.name for other in schemas[1])]
    with tempfile.TemporaryDirectory() as spill, duckdb.connect(config={"temp_directory": spill}) as connection:
        rows = [_as_text(connection, table, names, Path(spill)) for table in (first, second)]
        sides = []
        for own, other in ((0, 1), (1, 0)):
            own_rows = rows[own].except_(rows[other])
            shown = [list(row[1:]) for row in own_rows.order("ALL").limit(SHOWN_ROWS).fetchall()]
            columns = [f"{c.name} {c.dataType.simpleString()}" for c in schemas[own] if c not in schemas[other]]
            sides.append(Side(len(rows[own]), columns, len(own_rows), shown))
        differing = [
            name
            for index, name in enumerate(names if sides[0].own_row_count and sides[1].own_row_count else ())
            if len(rows[0].select(f"c{index}").except_(rows[1].select(f"c{index}")))
        ]
    same_order = names == [column.name for column in schemas[1] if column.name in names]
    return Comparison(names, (sides[0], sides[1]), differing, same_order)


def _partition(file: DataFile, schema: pyarrow.Schema) -> pyarrow.dataset.Expression:
    """The values of the columns that another program leaves out of its file."""
    known = pyarrow.dataset.scalar(True)
    for name, text in () if file.holds_partition_columns else file.partition.items():
        column = pyarrow.dataset.field(name)
        known &= column.is_null() if text is None else column == pyarrow.scalar(text).cast(schema.field(name).type)
    return known


def _plain_files(table: Snapshot, folder: Path) -> Iterator[tuple[DataFile, Path]]:
    """With a copy in the folder for each that has a deletion vector or physical names."""
    for number, file in enumerate(table.files):
        if not file.vector and not mapping_mode(table.definition):
            yield file, on_disk(file.location(table.path))
        elif copy := copy_rows(file, table.path, table.definition, folder, number):
            yield copy, folder / copy.path


def _as_text(
    connection: duckdb.DuckDBPyConnection, table: Snapshot, names: list[str], scratch: Path
) -> DuckDBPyRelation:
    schema = relaxed_schema(table.definition.schema)
    plain = list(_plain_files(table, Path(tempfile.mkdtemp(dir=scratch))))
    files = [str(place) for _, place in plain]
    stored = to_arrow_schema(schema, timezone="UTC")
    partitions = [_partition(file, stored) for file, _ in plain]
    dataset = pyarrow.dataset.FileSystemDataset.from_paths(
        files, stored, pyarrow.dataset.ParquetFileFormat(), LocalFileSystem(), partitions
    )

    def text(position: str, name: str) -> Expression:
        value, digits = ColumnExpression(position), _DIGITS.get(schema[name].dataType.typeName())
        return FunctionExpression("printf", ConstantExpression(digits), value) if digits else value.cast(str)

    positions = {f"c{index}": name for index, name in enumerate(names)}
    # An Arrow scan is read once, so the rows are kept in a table, which can spill to disk.
    columns = {position: pyarrow.dataset.field(name) for position, name in positions.items()}
    scan = dataset.scanner(columns={"present": pyarrow.dataset.scalar(1), **columns})
    values = [text(position, name).alias(position) for position, name in positions.items()]
    connection.from_arrow(scan.to_reader()).select(ColumnExpression("present"), *values).create(
        kept := f"t{uuid.uuid4().hex}"
    )
    return connection.table(kept)
