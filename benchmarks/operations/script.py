"""The operations, in PySpark alone. Both contenders run this module as it is."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f

_ORDERS = (
    "id BIGINT, customer INT, country STRING, name STRING, price DECIMAL(10, 2), quantity INT, score DOUBLE, "
    "ordered_at TIMESTAMP, note STRING"
)
_LOCAL_TIME = "dd/MM/yyyy HH:mm:ss"
_RESCUED = "_rescued_data"
_SMALL_STATEMENTS = 10


@dataclass(frozen=True)
class Place:
    spark: SparkSession
    inputs: Path
    #: Where an operation may write files.
    output: str


@dataclass(frozen=True)
class Operation:
    #: The inputs that it needs. One that ends in `.parquet` is loaded as a Delta table first, and so is a TPC suite.
    inputs: tuple[str, ...]
    #: What is timed. It gives the answer, unless `answer` reads that back.
    run: Callable[[Place], object]
    answer: Callable[[Place], object] | None = None
    #: Statements that come before each run, and are not timed.
    before: tuple[str, ...] = ()


def digest(rows: DataFrame) -> object:
    """The columns, the number of rows, and a sum that every value enters."""
    total = rows.selectExpr("count(*)", "sum(shiftright(xxhash64(*), 28))").collect()[0]
    return [rows.schema.simpleString(), *total]


def _result(place: Place) -> object:
    return digest(place.spark.table("result").drop(_RESCUED))


def _save(rows: DataFrame, *partition_by: str) -> None:
    rows.write.partitionBy(*partition_by).saveAsTable("result")


def _load(name: str, schema: str | None = None, **options: Any) -> Operation:
    """From files into a Delta table."""

    def run(place: Place) -> None:
        reader = place.spark.read.format(name.split(".")[1]).options(**options)
        _save((reader.schema(schema) if schema else reader).load(str(place.inputs / name)))

    return Operation((name,), run, _result)


def _export(format: str, query: str = "SELECT * FROM orders", by: str | None = None, **options: Any) -> Operation:
    """From a Delta table to files. Text is compared line by line."""

    def run(place: Place) -> None:
        place.spark.sql(query).write.save(place.output, format, "overwrite", by, **options)

    def answer(place: Place) -> object:
        if format == "parquet":
            return digest(place.spark.read.parquet(place.output))
        return digest(place.spark.read.text(place.output).distinct())  # Each file has the header.

    return Operation(_tables_in(query), run, answer)


def _tables_in(text: str) -> tuple[str, ...]:
    return tuple(f"{name}.parquet" for name in re.findall(r"\b(orders|texts|customers|wide\d+)\b", text))


def _query(text: str) -> Operation:
    return Operation(_tables_in(text), lambda place: digest(place.spark.sql(text)))


def _select(*values: str, table: str = "orders") -> Operation:
    return _query(f"SELECT {', '.join(f'{value} AS v{at}' for at, value in enumerate(values))} FROM {table}")


def _parsed(struct: str) -> Operation:
    return _query(f"SELECT parsed.* FROM (SELECT {struct} AS parsed FROM texts)")


def _saved(table: str, step: Callable[[DataFrame], DataFrame], *partition_by: str) -> Operation:
    return Operation(_tables_in(table), lambda place: _save(step(place.spark.table(table)), *partition_by), _result)


def _computed(step: Callable[[DataFrame], DataFrame]) -> Operation:
    return Operation(_tables_in("orders"), lambda place: digest(step(place.spark.table("orders"))))


def _change(*statements: str, of: str = "SELECT * FROM orders") -> Operation:
    def run(place: Place) -> None:
        for statement in statements:
            place.spark.sql(statement).collect()

    return Operation(_tables_in(" ".join([of, *statements])), run, _result, (f"CREATE TABLE result AS {of}",))


def _small(text: str) -> Operation:
    def run(place: Place) -> object:
        return [place.spark.sql(text.format(number)).collect() for number in range(_SMALL_STATEMENTS)]

    return Operation(_tables_in(text), run)


def _suite(name: str) -> Operation:
    def run(place: Place) -> object:
        place.spark.sql(f"USE {name}")
        texts = (re.sub("--.*", "", path.read_text()) for path in sorted((place.inputs / name).glob("*.sql")))
        statements = (statement for text in texts for statement in text.split(";") if statement.strip())
        answers = [sorted(map(_rounded, place.spark.sql(statement).collect())) for statement in statements]
        place.spark.sql("USE default")
        return answers

    return Operation((name,), run)


def _rounded(row: tuple[object, ...]) -> list[str]:
    """A sum of doubles depends on their order."""
    return [f"{value:.9g}" if isinstance(value, float) else str(value) for value in row]


def _with_overlap(orders: DataFrame) -> DataFrame:
    return orders.unionByName(orders.where("id % 10 = 0"))


def _cleaned(rows: DataFrame) -> DataFrame:
    texts = {name: f.upper(f.trim(name)) for name, kind in rows.dtypes if kind == "string"}
    return rows.withColumns(texts).fillna(0).where("c3 > 10")


def _column_by_column(rows: DataFrame) -> DataFrame:
    for name in rows.columns[1:101]:
        rows = rows.withColumn(name, f.coalesce(f.col(name).cast("string"), f.lit("none")))
    return rows


def _python_udf(orders: DataFrame) -> DataFrame:
    return orders.select(f.udf(lambda name, count: name.strip()[:count], "string")("name", "quantity").alias("v"))


def _pandas_udf(orders: DataFrame) -> DataFrame:
    return orders.select(f.pandas_udf(lambda a, b: a * b + 1, "double")("score", "quantity").alias("v"))  # type: ignore[call-overload]


def _apply_in_pandas(orders: DataFrame) -> DataFrame:
    groups = orders.select((f.col("customer") % 200).alias("bucket"), "score").groupBy("bucket")
    return groups.applyInPandas(
        lambda rows: rows.assign(score=rows.score - rows.score.min()), "bucket int, score double"
    )


def _to_pandas(place: Place) -> object:
    frame: Any = place.spark.table("orders").select("id", "country", "score").toPandas()
    return [len(frame), int(frame.id.sum())]


def _from_rows(place: Place) -> None:
    _save(place.spark.createDataFrame([(n, f"name {n}", n / 4) for n in range(10_000)], "a int, b string, c double"))


_BY_CUSTOMER = "PARTITION BY customer % 1000 ORDER BY id"
_UPSERT = """MERGE INTO result USING (SELECT id * 50 AS id, customer, country, name, price, quantity, score, ordered_at,
    'new' AS note FROM orders WHERE id % 25 = 0) AS changes ON result.id = changes.id
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""

OPERATIONS: dict[str, Operation] = {
    "read_csv": _load("orders.csv", _ORDERS, header=True),
    "read_csv_inferred": _load("orders.csv", header=True, inferSchema=True),
    "read_csv_gzip": _load("orders.csv.gz", _ORDERS, header=True),
    "read_csv_options": _load("local.csv", _ORDERS, header=True, sep=";", nullValue="NA", timestampFormat=_LOCAL_TIME),
    "read_csv_multiline": _load("quoted.csv", _ORDERS, header=True, multiLine=True, escape='"'),
    "read_csv_rescued": _load("dirty.csv", _ORDERS, header=True, rescuedDataColumn=_RESCUED),
    "read_json": _load("orders.json", _ORDERS),
    "read_json_inferred": _load("orders.json"),
    "read_json_nested": _load("nested.json"),
    "read_json_timestamp_format": _load("local.json", _ORDERS, timestampFormat=_LOCAL_TIME),
    "read_json_multiline": _load("array.json", _ORDERS, multiLine=True),
    "read_json_rescued": _load("dirty.json", _ORDERS, rescuedDataColumn=_RESCUED),
    "read_xml": _load("orders.xml", rowTag="order"),
    "read_parquet": _load("orders.parquet"),
    "read_orc": _load("orders.orc"),
    "write_csv": _export("csv", header=True),
    "write_csv_options": _export("csv", sep="|", quoteAll=True, timestampFormat=_LOCAL_TIME, compression="gzip"),
    "write_json": _export("json"),
    "write_json_nested": _export("json", "SELECT id, struct(name, price) AS s, array(country, note) AS a FROM orders"),
    "write_parquet": _export("parquet"),
    "write_parquet_partitioned": _export("parquet", by="country"),
    "write_delta": _saved("orders", lambda rows: rows),
    "write_delta_partitioned": _saved("orders", lambda rows: rows.withColumn("p", f.col("customer") % 100), "p"),
    "clean_strings": _select("initcap(trim(name))", "lower(country)", "lpad(customer, 8, '0')", "nvl(note, '')"),
    "split_and_replace": _select("split(note, ', ')[1]", "replace(note, '-', '')", "translate(name, 'óa', 'oA')"),
    "regexp": _select("regexp_replace(note, '[0-9]+', '#')", "regexp_extract(note, 'ref ([A-Z][0-9]+)', 1)"),
    "regexp_look_behind": _select("regexp_replace(note, '(?<=4111-)[0-9]+', 'XXXX')"),
    "parse_dates_and_numbers": _select(
        f"to_timestamp(moment, '{_LOCAL_TIME}')", "CAST(amount AS DECIMAL(10, 2))", "double(amount)", table="texts"
    ),
    "format_dates_and_numbers": _select("date_format(ordered_at, 'yyyy-MM-dd HH:mm')", "format_number(score, 2)"),
    "date_arithmetic": _select(
        "months_between(ordered_at, DATE '2020-01-15')",
        "date_trunc('month', ordered_at)",
        "from_utc_timestamp(ordered_at, 'Europe/Prague')",
    ),
    "decimal_arithmetic": _query(
        "SELECT round(price * 1.21, 2) AS v FROM orders WHERE quantity > 0 AND price / quantity > 2"
    ),
    "hash_columns": _select("sha2(concat_ws('|', id, name, price), 256)", "md5(name)"),
    "from_csv": _parsed("from_csv(csv, 'a BIGINT, b INT, c STRING, d STRING, e DOUBLE, f DATE')"),
    "from_json": _parsed("from_json(json, 'id BIGINT, country STRING, score DOUBLE, tags ARRAY<STRING>')"),
    "get_json_object": _select("get_json_object(json, '$.country')", table="texts"),
    "to_json": _select("to_json(struct(id, name, score, price))"),
    "variant_get": _select("variant_get(parse_json(json), '$.score', 'double')", table="texts"),
    "variant_to_json": _select("to_json(parse_json(json))", table="texts"),
    "explode": _query("SELECT id, explode(split(note, ' ')) AS word FROM orders"),
    "group_by": _query("SELECT customer, count(*) AS n, sum(price) AS s, max(name) AS m FROM orders GROUP BY customer"),
    "count_distinct": _query(
        "SELECT country, count(DISTINCT customer) AS a, count(DISTINCT name) AS b FROM orders GROUP BY 1"
    ),
    "pivot": _computed(lambda rows: rows.groupBy("customer").pivot("country").sum("price")),
    "drop_duplicates": _saved("orders", lambda rows: _with_overlap(rows).dropDuplicates(["id"])),
    "distinct": _saved("orders", lambda rows: _with_overlap(rows).distinct()),
    "sort": _saved("orders", lambda rows: rows.orderBy("name", "id")),
    "join_dimension": _query("SELECT segment, sum(price) AS s FROM orders JOIN customers USING (customer) GROUP BY 1"),
    "join_large": _query("SELECT id, name, moment FROM orders LEFT JOIN texts USING (id)"),
    "join_anti": _query("SELECT id FROM orders WHERE id * 2 NOT IN (SELECT id FROM texts)"),
    "window_latest": _query(
        "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY customer ORDER BY ordered_at DESC) AS n FROM orders) "
        "WHERE n = 1"
    ),
    "window_running": _select(f"sum(price) OVER ({_BY_CUSTOMER})", f"lag(score) OVER ({_BY_CUSTOMER})"),
    "window_sliding": _select(f"round(avg(score) OVER ({_BY_CUSTOMER} ROWS 6 PRECEDING), 4)"),
    "merge": _change(_UPSERT),
    "update": _change("UPDATE result SET price = price + 1 WHERE country = 'CZ'"),
    "delete": _change("DELETE FROM result WHERE customer % 100 = 0"),
    "python_udf": _computed(_python_udf),
    "pandas_udf": _computed(_pandas_udf),
    "apply_in_pandas": _computed(_apply_in_pandas),
    "to_pandas": Operation(_tables_in("orders"), _to_pandas),
    "create_data_frame": Operation((), _from_rows, _result),
    "small_queries": _small("SELECT upper(segment) FROM customers WHERE customer = {}"),
    "small_inserts": _change(
        *(f"INSERT INTO result VALUES ({number}, 'name')" for number in range(_SMALL_STATEMENTS)),
        of="SELECT 0 AS id, '' AS name",
    ),
    "wide_150_csv": _load("wide150.csv", header=True, inferSchema=True),
    "wide_150_json": _load("wide150.json"),
    "wide_150_clean": _saved("wide150", _cleaned),
    "wide_150_with_column": _saved("wide150", _column_by_column),
    "wide_1000_clean": _saved("wide1000", _cleaned),
    "wide_1000_merge": _change(
        "MERGE INTO result USING (SELECT * FROM wide1000 WHERE id % 10 = 0) AS changes ON result.id = changes.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
        of="SELECT * FROM wide1000 WHERE id % 20 > 0",
    ),
    "tpch": _suite("tpch"),
    "tpcds": _suite("tpcds"),
}
