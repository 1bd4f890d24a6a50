"""A join and aggregate after a small append, and what the hundreds of small updates after it cost."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator

from pyspark.sql import DataFrame
from pyspark.sql import functions as f

from benchmarks.views.timing import Timing, refresh_both, timed
from headrace.query.writing.compact import compact_if_due
from headrace.query.writing.save import Save, save
from headrace.query.writing.table_write import writing
from headrace.session import Session

_QUERY = """
    SELECT c.region, s.day, count(*) AS sales, sum(s.amount) AS revenue, avg(s.amount) AS mean, max(s.amount) AS top
    FROM sales s JOIN customers c ON s.customer = c.id GROUP BY c.region, s.day"""
_CUSTOMERS = 100_000
_BATCH = 100
#: Updates are compared by the median of so many around each.
_NEIGHBOURS = 9


def after_appends(session: Session, rows: int, repeat: int) -> list[Timing]:
    """Each append is of 0.1% of the rows."""
    _load(session, rows)
    refresh_both(session, "revenue", _QUERY)
    batch, timings = max(1, rows // 1000), []
    for start in range(rows, rows + repeat * batch, batch):
        _sales(session, start, start + batch, rows).write.mode("append").saveAsTable("sales")
        timings.append(refresh_both(session, "revenue", _QUERY))
    return timings


def small_updates(session: Session, count: int) -> list[float]:
    """The seconds of each update: an append as a streaming table makes it, then a filter and an aggregate over it."""
    _load(session, 10_000)
    views = {"large": "SELECT * FROM sales WHERE amount > 10", "revenue": _QUERY.replace("FROM sales", "FROM large")}
    seconds = []
    for number in range(count):
        batch = _sales(session, start := 10_000 + number * _BATCH, start + _BATCH, 10_000)
        started = time.perf_counter()
        with writing(session.context, ("sales",)) as write:
            save(write, batch._plan.to_proto(session.spark.client).root, Save())
            compact_if_due(write)
        for name, query in views.items():
            timed(session, name, query)
        seconds.append(time.perf_counter() - started)
    refresh_both(session, "revenue", views["revenue"])
    return seconds


def report_appends(rows: int, timings: list[Timing]) -> Iterator[str]:
    ours = statistics.median(timing.seconds for timing in timings)
    whole = statistics.median(timing.recompute_seconds for timing in timings)
    yield f"{rows:,} rows, 0.1% appended, median of {len(timings)}; each refresh equals its recompute"
    yield f"{timings[-1].done.technique} {ours:.3f} s, recompute {whole:.3f} s"
    yield f"{whole / ours:.1f} times as fast (target at 10 million rows: at least 5)"


def report_updates(seconds: list[float]) -> Iterator[str]:
    early, late = statistics.median(seconds[1 : 1 + _NEIGHBOURS]), statistics.median(seconds[-_NEIGHBOURS:])
    yield f"Around update 5: {early:.3f} s. Around update {len(seconds)}: {late:.3f} s."
    yield f"Mean: {statistics.mean(seconds[1:]):.3f} s. Slowest: {max(seconds[1:]):.3f} s."
    yield f"{late / early:.2f} times as much (target at 500 updates: at most 1.5)"


def _load(session: Session, rows: int) -> None:
    customers = session.spark.range(_CUSTOMERS).withColumn(
        "region", f.concat(f.lit("region "), (f.col("id") % 20).cast("string"))
    )
    customers.write.saveAsTable("customers")
    _sales(session, 0, rows, rows).write.saveAsTable("sales")


def _sales(session: Session, start: int, end: int, per_year: int) -> DataFrame:
    return session.spark.range(start, end).select(
        "id",
        f.pmod(f.xxhash64("id"), f.lit(_CUSTOMERS)).alias("customer"),
        f.date_add(f.lit("2024-01-01").cast("date"), f.floor(f.col("id") / per_year * 365).cast("int")).alias("day"),
        (f.pmod(f.xxhash64("id", f.lit(1)), f.lit(50_000)) / 100).cast("decimal(10, 2)").alias("amount"),
    )
