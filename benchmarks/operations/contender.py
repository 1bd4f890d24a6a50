"""One contender's process, which times the script. Under Spark's Python, neither Headrace nor DuckDB is installed."""

from __future__ import annotations

import hashlib
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from pyspark.sql import SparkSession

from benchmarks.operations.script import OPERATIONS, Operation, Place


def main(contender: str, inputs: str, repeat: str, *names: str) -> None:
    """Works in the current folder, and adds a line to `timings.jsonl` there for each operation."""
    with _session(contender) as spark, Path("timings.jsonl").open("w", buffering=1) as timings:
        place = Place(spark, Path(inputs), str(Path("output").absolute()))
        for needed in dict.fromkeys(each for name in names for each in OPERATIONS[name].inputs):
            _load_tables(place, needed)
        for name in names:
            runs = [_timed(OPERATIONS[name], place, is_last=not left) for left in range(int(repeat), -1, -1)]
            best = {key: min(run[key] for run in runs) for key in ("seconds", "cpu_seconds")}
            print(json.dumps({"name": name} | runs[-1] | best), file=timings)


@contextmanager
def _session(contender: str) -> Iterator[SparkSession]:
    if contender == "spark":
        with SparkSession.builder.config(map=json.loads(Path("settings.json").read_text())).getOrCreate() as spark:
            yield spark
    else:
        from headrace.home import Home
        from headrace.session import open_session

        with open_session(Home(Path("home").absolute()), "embedded") as session:
            yield session.spark


def _load_tables(place: Place, name: str) -> None:
    spark, folder = place.spark, place.inputs / name
    if name.endswith(".parquet"):
        spark.read.parquet(str(folder)).write.saveAsTable(folder.stem)
    elif words := {word for query in folder.glob("*.sql") for word in re.findall(r"\w+", query.read_text())}:
        spark.sql(f"CREATE SCHEMA {name}")
        for file in folder.glob("*.parquet"):
            if file.stem in words:
                spark.read.parquet(str(file)).write.saveAsTable(f"{name}.{file.stem}")


def _timed(operation: Operation, place: Place, *, is_last: bool) -> dict[str, Any]:
    for statement in ("DROP TABLE IF EXISTS result", *operation.before):
        place.spark.sql(statement)
    for file in (file for name in operation.inputs for file in (place.inputs / name).iterdir()):
        file.touch()  # Headrace would not parse an unchanged file a second time.
    used, started = _cpu_seconds(), time.perf_counter()
    answer = operation.run(place)
    cost = {"seconds": time.perf_counter() - started, "cpu_seconds": _cpu_seconds() - used}
    text = repr(operation.answer(place) if operation.answer and is_last else answer)
    return cost | {"answer": hashlib.sha256(text.encode()).hexdigest()}


def _cpu_seconds() -> float:
    """Of this process and all below it, such as the JVM and its Python workers."""
    total = time.process_time()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


if __name__ == "__main__":
    main(*sys.argv[1:])
