"""Streams with state, in as many spellings as the layout of that state once depended on.

`python -m tests.compatibility.stream_states`, with release 0.1.0 installed, made `stream_states.tar.xz`: a home in
which each has taken the first rows.
"""

import tarfile
import tempfile
from pathlib import Path

from pyspark.sql import functions as f

from headrace.home import Home
from headrace.session import open_session

ARCHIVE = Path(__file__).with_suffix(".tar.xz")
FIRST = """CREATE TABLE src AS SELECT k, s, n, CAST(d AS DECIMAL(10, 2)) AS d, struct(n * 2 AS twice, s) AS p,
  timestamp('2024-01-01 ' || at) AS at FROM VALUES (1, 'a', 1, 1.5, '10:01:00'), (1, 'b', 2, NULL, '10:02:00'),
  (2, 'a', 3, 2.25, '10:12:00'), (NULL, NULL, 4, 3, '10:13:00') v(k, s, n, d, at)"""
LATER = """INSERT INTO src SELECT k, s, n, d, struct(n * 2, s), timestamp('2024-01-01 ' || at) FROM VALUES
  (1, 'a', 5, 7.1, '10:14:00'), (2, 'c', 3, 2.25, '10:15:00'), (3, 'n', 6, NULL, '10:31:00') v(k, s, n, d, at)"""

#: Over `{src}`, in the mode complete.
SQL = [
    "SELECT k, count(*) AS a, count(d) AS b, SUM(n) AS c, avg(n) AS e, mean(d) AS f, min(s) AS g FROM {src} GROUP BY k",
    "SELECT count(1) AS a, count(*) AS b, sum(n) + sum(n * k) AS c, bit_or(n) AS e, bool_and(n > 1) AS f FROM {src}",
    "SELECT k % 2 AS odd, max_by(s, at) AS a, min_by(n, at) AS b, max(n) AS c FROM {src} GROUP BY odd",
    "SELECT s, sum(CASE WHEN k = 1 THEN n END) AS a, sum(CASE WHEN k = 2 THEN n END) AS b FROM {src} GROUP BY 1",
    # The archive's stream has `ORDER BY max(d)`, which Spark rejects here. Written as the error advises, it goes on.
    "SELECT k, a FROM (SELECT k, count_if(s = 'a') a, max(d) m FROM {src} GROUP BY k HAVING sum(n) > 3 ORDER BY m)",
    "SELECT k, count(DISTINCT s) AS a, sum(n) AS b, count(*) AS c FROM {src} GROUP BY k",
    "SELECT k, sum(n) FILTER (WHERE s <> 'n' AND d BETWEEN 1 AND 9) AS a, avg(n) AS b FROM {src} GROUP BY k",
    "SELECT p.s, sort_array(collect_list(t.p.twice)) AS a, median(n + t.k) AS b FROM {src} t GROUP BY p.s",
    "SELECT window.start, k, sum(p.twice) AS a FROM {src} GROUP BY window(at, '10 minutes', '5 minutes'), k",
    "SELECT k, s FROM {src} GROUP BY k, s",
    "SELECT k, avg(nvl(d, 0)) AS a, sum(CAST(d AS DOUBLE)) AS b FROM {src} WHERE k = 2 GROUP BY ALL",
]
#: In the mode complete, then in the mode append.
AGGREGATES = [
    lambda t: t.groupBy("k").agg(f.count("*").alias("a"), f.sum("n").alias("b"), (f.sum("n") / f.avg("d")).alias("c")),
    lambda t: t.groupBy(f.to_date("at").alias("day"), t.s).agg(f.sum(f.when(t.s == "a", t.n).otherwise(0)).alias("a")),
    lambda t: t.groupBy("s").agg(f.first("s", True).alias("a"), f.last("s").alias("b"), f.expr("max(n) - 1 AS c")),
    lambda t: t.groupBy(f.window("at", "10 minutes")).agg(f.count_distinct("k", "s").alias("a"), f.max("d").alias("b")),
    lambda t: t.groupBy("k").agg(f.size(f.collect_set(f.col("n").cast("string"))).alias("a"), f.max("n").alias("b")),
    lambda t: t.dropDuplicates(["N"]).groupBy().count(),
]
DEDUPLICATIONS = [
    lambda t: t.select("s", "k").distinct(),
    lambda t: t.select("k").union(t.select("n")).distinct(),
    lambda t: t.withWatermark("at", "1 hour").dropDuplicatesWithinWatermark(["n"]).select("n"),
]


def queries(spark, *, as_streams):
    """Each with its output mode."""
    rows = spark.readStream.table("src") if as_streams else spark.table("src")
    yield from ((spark.sql(text.format(src="STREAM src" if as_streams else "src")), "complete") for text in SQL)
    yield from ((make(rows), "complete") for make in AGGREGATES)
    yield from ((make(rows), "append") for make in DEDUPLICATIONS)


def run_streams(spark):
    for number, (frame, mode) in enumerate(queries(spark, as_streams=True)):
        writer = frame.writeStream.outputMode(mode).option("checkpointLocation", f"/Volumes/main/default/c/{number}")
        writer.trigger(availableNow=True).toTable(f"out_{number}").awaitTermination()


def main():
    with tempfile.TemporaryDirectory(prefix="keepsake-") as folder:
        with open_session(Home(home := Path(folder, "home")), "embedded") as session:
            session.spark.sql("CREATE VOLUME c")
            session.spark.sql(FIRST)
            run_streams(session.spark)
        with tarfile.open(ARCHIVE, "x:xz") as archive:
            archive.add(home, "home", filter=lambda m: m.replace(uid=0, gid=0, uname="", gname="", deep=False))


if __name__ == "__main__":
    main()
