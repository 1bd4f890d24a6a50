"""Running generated code on a session, and comparing what comes back."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as t
from pyspark.sql.connect import plan
from pyspark.sql.connect.dataframe import DataFrame

from headrace.plans.types import contains_type
from tests.differential.columns import column_of
from tests.generated.tables import Row, World, values_of

#: Arrow has no Python value for these, or none that compares by meaning.
_COMPARED_AS_TEXT = (t.YearMonthIntervalType, t.CalendarIntervalType, t.VariantType)
#: A result names the fields of an interval, but Arrow has none.
_SPAN = re.compile(r"interval (day|hour|minute|second)( to \w+)?")
#: A query over a few rows spends its time on compiling, scheduling and stack traces.
_FOR_SMALL_QUERIES = {
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.connect.enrichError.enabled": "false",
    "spark.sql.connect.serverStacktrace.enabled": "false",
}


@dataclass(frozen=True)
class Answer:
    types: tuple[str, ...] = ()
    rows: list[tuple[Any, ...]] = field(default_factory=list)
    #: The condition, or `RAW` for an exception that has none.
    error: str | None = None
    message: str = ""

    def columns(self, *positions: int) -> Answer:
        return Answer(
            tuple(self.types[at] for at in positions), [tuple(row[at] for at in positions) for row in self.rows]
        )


class Runner:
    """Headrace, whose tables are Delta tables of two files."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark = spark
        self.statements = 0
        self._world = World({}, {})

    def load(self, world: World) -> None:
        if world.settings != self._world.settings:
            for key, value in world.settings.items():
                self.spark.conf.set(key, value)
        for name, rows in world.tables.items():
            if rows != self._world.tables.get(name):
                self._store(name, rows)
        self._world = world

    def _store(self, name: str, rows: list[Row]) -> None:
        half = (len(rows) + 1) // 2
        self.spark.sql(f"CREATE OR REPLACE TABLE {name} AS {values_of(rows[:half])}")
        if rows[half:]:
            self.spark.sql(f"INSERT INTO {name} {values_of(rows[half:])}")

    def type_of(self, query: str) -> t.DataType | None:
        """That of the last column. None if the query is invalid."""
        try:
            return DataFrame(plan.SQL(query), self.spark).schema[-1].dataType
        except PySparkException:
            return None

    def answer(self, code: str) -> Answer:
        """Of a query in SQL, or of a Python expression that starts with `spark`."""
        self.statements += 1
        try:
            names = {"spark": self.spark, "F": F, "column_of": column_of}
            # `spark.sql` and `collect` would each ask the server one thing more.
            frame = eval(code, names) if code.startswith("spark") else DataFrame(plan.SQL(code), self.spark)
            if any(word in code.lower() for word in ("interval", "variant", "parse_json")) and " wide" in code:
                frame = _with_texts(frame)
            table, schema = frame._to_table()
            columns = [_values(column.combine_chunks()) for column in table.columns]
            types = tuple(_SPAN.sub("interval", each.dataType.simpleString()) for each in schema or frame.schema)
            return Answer(types, list(zip(*columns, strict=True)))
        except Exception as error:
            condition = error.getCondition() if isinstance(error, PySparkException) else None
            return Answer(error=condition or "RAW", message=f"{type(error).__name__}: {error}".partition("\n\nJVM")[0])


class LaterRows(Runner):
    """Reads `wide` without its first rows: as a slice of Arrow's arrays, which still hold those, or else as a copy."""

    def __init__(self, spark: SparkSession, *, is_sliced: bool) -> None:
        super().__init__(spark)
        self._rest = "ORDER BY id LIMIT 99 OFFSET 3" if is_sliced else "WHERE id >= 3"

    def answer(self, code: str) -> Answer:
        return super().answer(code.replace(" FROM wide", f" FROM (SELECT * FROM wide {self._rest}) wide"))


class SparkRunner(Runner):
    """Apache Spark alone, whose tables are held in memory."""

    def __init__(self, spark: SparkSession) -> None:
        assert spark.client.host != "headrace.invalid", (
            "While a Headrace session is open, a builder gives that session."
        )
        super().__init__(spark)
        for key, value in _FOR_SMALL_QUERIES.items():
            spark.conf.set(key, value)

    def _store(self, name: str, rows: list[Row]) -> None:
        self.spark.sql(values_of(rows)).createOrReplaceTempView(name)


def _with_texts(frame: DataFrame) -> DataFrame:
    is_text = {each.name: contains_type(each.dataType, _COMPARED_AS_TEXT) for each in frame.schema}
    if not any(is_text.values()):
        return frame
    return frame.select([F.col(name).cast("string") if wanted else name for name, wanted in is_text.items()])


def _values(array: pa.Array) -> list[Any]:
    """Dates and times are numbers, since Python's end in the year 9999. A map is its sorted entries."""
    kind = array.type
    if pa.types.is_temporal(kind):
        return array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
    if pa.types.is_struct(kind):
        fields = [_values(each) for each in array.flatten()]
        values = [tuple(each[at] for each in fields) for at in range(len(array))]
    elif pa.types.is_nested(kind):
        elements, ends = _values(array.values), array.offsets.to_pylist()
        values = [elements[ends[at] : ends[at + 1]] for at in range(len(array))]
        values = [sorted(entries, key=_order) for entries in values] if pa.types.is_map(kind) else values
    elif pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        # Spark keeps bytes that are no UTF-8 in a string, and shows them in this way.
        texts = array.cast(pa.large_binary()).to_pylist()
        return [None if text is None else text.decode(errors="replace") for text in texts]
    else:
        return array.to_pylist()
    return [value if is_valid else None for value, is_valid in zip(values, array.is_valid().to_pylist(), strict=True)]


def _order(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_order, value))}]"
    return f"{value + 0.0:.6g}" if isinstance(value, float) else repr(value)


def _is_same(one: Any, other: Any) -> bool:
    """The order of a sum may change a double's last digits. Zero's sign does not count."""
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-11, abs_tol=1e-12) or (math.isnan(one) and math.isnan(other))
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return bool(one == other)


def unmatched(rows: list[Any], others: list[Any]) -> tuple[list[Any], list[Any]]:
    """The rows that only the first has, and those that only the second has."""
    left, alone = list(others), []
    for row in sorted(rows, key=_order):
        if (at := next((at for at, other in enumerate(left) if _is_same(row, other)), None)) is None:
            alone.append(row)
        else:
            del left[at]
    return alone, sorted(left, key=_order)
