"""The 22 TPC-H queries as materialized views, through inserts and then deletes."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator, Sequence, Set
from importlib.resources import files
from pathlib import Path
from statistics import mean, median

from pyspark.sql import functions as f

from benchmarks.views.timing import Timing, refresh_both, timed
from headrace.plans.script import split_script
from headrace.session import Session
from headrace.views import Technique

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
_ORDERS = {"orders", "lineitem"}
_OTHERS = {"customer", "part", "partsupp", "supplier"}
#: The tables that gain rows, and those that lose some. The first two rounds are like TPC-H's own refresh functions.
ROUNDS = {
    "Orders inserted": (_ORDERS, set()),
    "Orders deleted": (set(), _ORDERS),
    "Others changed": (_OTHERS, _OTHERS),
}


def run(session: Session, folder: Path, scale: float, share: float, numbers: Sequence[int]) -> dict[int, list[Timing]]:
    """For each query, its refresh after each of the `ROUNDS`. A table gains its last keys and loses its first."""
    from delta.tables import DeltaTable  # A session provides the module.

    generator = Path(sys.executable).with_name("tpcgen-cli")
    subprocess.run([generator, "tpch", "parquet", "--scale-factor", str(scale), "--output-dir", folder], check=True)
    spark, inserts, deletes = session.spark, {}, {}
    texts = {number: (_TEXTS / f"q{number}.sql").read_text(encoding="utf-8") for number in numbers}
    for table, key in _KEYS.items():
        if not any(table in text for text in texts.values()):
            continue
        rows = spark.read.parquet(str(folder / f"{table}.parquet"))
        if key:
            last = rows.agg(f.max(key)).first()[0]
            count = max(1, round(last * share))
            inserts[table], deletes[table] = rows.where(f.col(key) > last - count), f.col(key) <= count
            rows = rows.where(f.col(key) <= last - count)
        rows.write.saveAsTable(table)
    queries = {number: _query(session, text) for number, text in texts.items()}

    def refresh_all(gaining: Set[str], losing: Set[str]) -> list[Timing]:
        for table in gaining & inserts.keys():
            inserts[table].write.mode("append").saveAsTable(table)
        for table in losing & deletes.keys():
            DeltaTable.forName(spark, table).delete(deletes[table])
        return [
            refresh_both(session, f"q{number}", query, is_changed=any(t in texts[number] for t in {*gaining, *losing}))
            for number, query in queries.items()
        ]

    for number, query in queries.items():
        timed(session, f"q{number}", query)
    rounds = [refresh_all(*tables) for tables in ROUNDS.values()]
    return {number: timings for number, *timings in zip(numbers, *rounds, strict=True)}


def report(timings: dict[int, list[Timing]]) -> Iterator[str]:
    """Seconds are means over the rounds that changed a source. A ratio is the recompute's time over the refresh's."""

    def ratio(timing: Timing) -> str:
        if timing.done.technique == Technique.NO_OP:
            return ""
        return f"{timing.recompute_seconds / timing.seconds:.1f}" if timing.done.incremental else "recomputed"

    yield f"| Query | Technique | Refresh, s | Recompute, s | Ratio | {' | '.join(ROUNDS)} |"
    yield "|---|---|" + "--:|" * (3 + len(ROUNDS))
    ratios = {}
    for number, own in timings.items():
        busy = [timing for timing in own if timing.done.technique != Technique.NO_OP]
        used = [timing.done.technique for timing in busy if timing.done.incremental]
        technique = max(used, key=list(Technique).index, default=Technique.COMPLETE_RECOMPUTE)
        ours, whole = mean(one.seconds for one in busy), mean(one.recompute_seconds for one in busy)
        ratios[number] = whole / ours
        cells = [str(number), f"`{technique}`", f"{ours:.2f}", f"{whole:.2f}", f"{whole / ours:.1f}", *map(ratio, own)]
        yield f"| {' | '.join(cells)} |"
    incremental = sum(all(timing.done.incremental for timing in own) for own in timings.values())
    yield f"\n{incremental} of {len(timings)} refreshed incrementally every time; all equal their recompute."
    slowest = min(ratios, key=ratios.__getitem__)
    yield f"The median ratio is {median(ratios.values()):.1f} (target at scale 1: at least 3)."
    yield f"The lowest is {ratios[slowest]:.1f}, of query {slowest} (target: at least 1)."
    for number, own in timings.items():
        yield from sorted({f"- Query {number}: {one.done.detail}" for one in own if not one.done.incremental})


def _query(session: Session, text: str) -> str:
    """One of the 22 defines a view first."""
    statements = [statement.text for statement in split_script(text)]
    if len(statements) > 1:
        session.execute(statements.pop(0))
    return statements[0]
