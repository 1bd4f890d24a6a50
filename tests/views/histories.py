"""Random views through random changes, each refresh compared with the query run afresh.

`python -m tests.views.histories 5000` runs that many histories; a second number is the first seed.
"""

import os
import sys
import tempfile
import uuid
from collections import Counter
from contextlib import ExitStack
from decimal import Decimal
from pathlib import Path
from random import Random
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq

from headrace.home import Home
from headrace.lake.definition import Definition
from headrace.plans import relations
from headrace.plans.types import parse_schema
from headrace.query.execute import collect
from headrace.query.writing.table_write import TableWrite, writing
from headrace.session import open_session
from headrace.views import Policy, Technique, View, applying, deltas, refresh, workbench
from tests.views.random_queries import TABLES, random_query

_DEFINITION = Definition(parse_schema("k INT, g STRING, v INT, d DECIMAL(12, 2)"))
_ARROW = pa.schema({"k": pa.int32(), "g": pa.string(), "v": pa.int32(), "d": pa.decimal128(12, 2)})
_STEPS = 3


def bag(table):
    return Counter(map(repr, zip(*(column.to_pylist() for column in table.columns), strict=True)))


def check_history(context, seed):
    """Gives the techniques that the refreshes used."""
    random, schema = Random(seed), ("main", f"history_{seed}")
    context.catalog.ensure(schema)
    context.namespace = schema
    queries = {"first": random_query(random)}
    if queries["first"].startswith("SELECT *") and random.random() < 0.2:
        queries["second"] = random_query(random, ("first", "first", "a"))
    used = [name for name in TABLES if any(f" {name} " in query for query in queries.values())]
    for name in used:
        _change(context, random, name, "insert")
    techniques = Counter()
    with ExitStack() as stack:
        if random.random() < 0.3:  # Takes the paths that are meant for large tables.
            stack.enter_context(patch.multiple(deltas, _FEW_GROUPS=0, _WORTH_A_QUERY=0, _MOST_RECENT=seed % 3))
            stack.enter_context(patch.multiple(workbench, _FEW_BYTES=0, _FEW_VALUES=1))
            stack.enter_context(patch.object(applying, "RENEWABLE_ROWS", -1))
            stack.enter_context(patch.object(TableWrite, "records_changes", return_value=True))
        for step in range(_STEPS + 1):
            for _ in range(random.randint(1, 3) * bool(step)):
                kind = random.choice(("insert", "insert", "insert", "delete", "update", "empty", "compact", "clear"))
                _change(context, random, random.choice(used), kind)
            for name, query in queries.items():
                done = refresh(
                    context, View((*schema, name), relations.sql(query), Policy.INCREMENTAL_STRICT), pipeline="p"
                )
                found, wanted = (
                    bag(collect(rows, context)) for rows in (relations.table((name,)), relations.sql(query))
                )
                assert found == wanted, (
                    f"seed {seed}, step {step}, {done}: {query}\n+{found - wanted}\n-{wanted - found}"
                )
                assert done.incremental == bool(step), f"seed {seed}, step {step}, {done}: {query}"
                techniques[done.technique] += 1
    context.catalog.drop(context.catalog.get("schema", schema), purge=True)
    return techniques


def _row(random):
    return {
        "k": random.choice((None, 1, 1, 2, 3)),
        "g": random.choice((None, "x", "x", "y")),
        "v": random.choice((None, 0, 1, 2, 3)),
        "d": random.choice((None, Decimal("1.00"), Decimal("2.35"), Decimal("-0.07"), Decimal("9.99"))),
    }


def _change(context, random, name, kind):
    """Commits as a Delta writer does, by whole files, but without the engine, which would take most of the time."""
    with writing(context, (name,), may_create=True) as write:
        transaction, folder = write.transaction, write.table.path
        transaction.define(_DEFINITION)
        files = list(transaction.files)
        removed = {"insert": [], "delete": files[-1:], "update": random.sample(files, len(files[:1]))}.get(kind, files)
        rows = [row for file in removed for row in pq.read_table(file.location(folder)).to_pylist()]
        if kind == "insert":
            rows = [row for _ in range(random.randint(1, 6)) for row in [_row(random)] * random.choice((1, 1, 1, 2))]
        elif kind == "update":
            column = random.choice(_ARROW.names)
            rows = [row | {column: _row(random)[column]} if random.random() < 0.4 else row for row in rows]
        elif kind != "compact":
            key = _row(random)["k"]
            keep = {"delete": lambda _: random.random() < 0.6, "empty": lambda row: row["k"] != key}
            rows = list(filter(keep[kind], rows)) if kind in keep else []
        folder.mkdir(parents=True, exist_ok=True)
        if rows:
            pq.write_table(pa.Table.from_pylist(rows, _ARROW), staged := folder / uuid.uuid4().hex)
            transaction.add(write.take_in([staged]))
        transaction.remove(removed)
        write.commit(kind.upper(), data_change=kind != "compact")


def main(count, first=0):
    techniques, failures = Counter(), 0
    for start in range(first, first + count, 50):
        with (
            tempfile.TemporaryDirectory() as folder,
            open_session(Home(Path(folder)), os.environ.get("HEADRACE_ENGINE", "embedded")) as session,
        ):
            for seed in range(start, end := min(start + 50, first + count)):
                try:
                    techniques += check_history(session.context, seed)
                except Exception as error:
                    failures += 1
                    print(f"FAILED seed {seed}: {error!r}\n  {random_query(Random(seed))}", flush=True)
        used = ", ".join(f"{technique} {techniques[technique]}" for technique in Technique)
        print(f"{end - first} histories, {failures} failed. Refreshes: {used}", flush=True)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
