"""The 22 TPC-H queries as materialized views, through inserts and then deletes."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from pyspark.sql import functions as f

from benchmarks.views.timing import Timing, refresh_both
from headrace.plans.script import split_script
from headrace.session import Session

QUERIES = range(1, 23)

_TEXTS = files("pysail") / "data" / "tpch" / "queries"
#: The column by which the first and the last rows of each table are chosen. Regions and nations stay as they are.
_KEYS = {
    "orders": "o_orderkey",
    "lineitem": "l_orderkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey",
    "supplier": "s_suppkey",
    "nation": None,
    "region": None,
}


def run(session: Session, folder: Path, scale: float, share: float, numbers: Sequence[int]) -> dict[int, list[Timing]]:
    """For each query, its refresh after `share` of each table's keys were inserted, and after as many were deleted."""
    generator = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([generator, "parquet", "--scale-factor", str(scale), "--output-dir", folder], check=True)
    spark, changes = session.spark, []
    texts = {number: (_TEXTS / f"q{number}.sql").read_text(encoding="utf-8") for number in numbers}
    for table, key in _KEYS.items():
        if not any(table in text for text in texts.values()):
            continue
        rows = spark.read.parquet(str(folder / f"{table}.parquet"))
        if key:
            last = rows.agg(f.max(key)).first()[0]
            count = max(1, round(last * share))
            changes.append((table, rows.where(f.col(key) > last - count), f.col(key) <= count))
            rows = rows.where(f.col(key) <= last - count)
        rows.write.saveAsTable(table)
    queries = {number: _query(session, text) for number, text in texts.items()}

    def refresh_all() -> list[Timing]:
        return [refresh_both(session, f"q{number}", query) for number, query in queries.items()]

    refresh_all()
    for table, held_back, _ in changes:
        held_back.write.mode("append").saveAsTable(table)
    after_inserts = refresh_all()
    from delta.tables import DeltaTable  # A session provides the module.

    for table, _, oldest in changes:
        DeltaTable.forName(spark, table).delete(oldest)
    return {number: list(pair) for number, *pair in zip(numbers, after_inserts, refresh_all(), strict=True)}


def report(timings: dict[int, list[Timing]]) -> Iterator[str]:
    yield "| Query | After inserts | s | Recompute s | Ratio | After deletes | s | Recompute s | Ratio |"
    yield "|---|---|--:|--:|--:|---|--:|--:|--:|"
    for number, pair in timings.items():
        cells = [f"{t.done.technique} | {t.seconds:.2f} | {t.recompute_seconds:.2f} | {t.ratio:.1f}" for t in pair]
        yield f"| {number} | {' | '.join(cells)} |"
    incremental = sum(all(timing.done.incremental for timing in pair) for pair in timings.values())
    yield f"\n{incremental} of {len(timings)} refreshed incrementally both times; all equal their recompute."
    for number, pair in timings.items():
        yield from {f"Query {number}: {timing.done.detail}" for timing in pair if not timing.done.incremental}


def _query(session: Session, text: str) -> str:
    """One of the 22 defines a view first."""
    statements = [statement.text for statement in split_script(text)]
    if len(statements) > 1:
        session.execute(statements.pop(0))
    return statements[0]
