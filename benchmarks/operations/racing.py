"""Runs the contenders one after the other, and sets their timings side by side."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from benchmarks.medallion.measuring import Command, measure
from headrace.engine.spark_install import require_java, spark_installation

TARGET_MEAN, TARGET_LEAST = 8, 2
_ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    cpu_seconds: float
    #: A digest of the operation's result.
    answer: str


Timings = Mapping[str, Timing]


def run(contender: str, folder: Path, names: Sequence[str], repeat: int) -> None:
    """Replaces what an earlier run has left in `folder` for these operations."""
    shutil.rmtree(own := folder / contender, ignore_errors=True)
    own.mkdir(parents=True)
    python = _prepare_spark(own) if contender == "spark" else sys.executable
    variables = {"PYTHONPATH": str(_ROOT), "PYSPARK_PYTHON": str(python), "SPARK_LOCAL_IP": "127.0.0.1", "TZ": "UTC"}
    arguments = [python, "-m", "benchmarks.operations.contender", contender, folder / "inputs", str(repeat), *names]
    try:
        measure(Command(arguments, variables), own)
    finally:
        with (folder / f"{contender}.jsonl").open("a") as kept:
            kept.writelines(file.read_text() for file in own.glob("timings.jsonl"))
        shutil.rmtree(own)


def timings_of(contender: str, folder: Path) -> Timings:
    lines = (line for file in folder.glob(f"{contender}.jsonl") for line in file.read_text().splitlines())
    return {timing.name: timing for timing in (Timing(**json.loads(line)) for line in lines)}


def _prepare_spark(folder: Path) -> Path:
    require_java()
    installation = spark_installation()
    installation.install()
    settings = installation.delta_settings | {
        "spark.master": "local[*]",
        "spark.driver.memory": "4g",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.sources.default": "delta",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.execution.arrow.pyspark.enabled": "true",
        # The defaults, 200 and 50, suit a cluster and would flatter Headrace.
        "spark.sql.shuffle.partitions": str(os.cpu_count()),
        "spark.databricks.delta.snapshotPartitions": "1",
    }
    (folder / "settings.json").write_text(json.dumps(settings))
    return installation.python


def differing(ours: Timings, sparks: Timings, names: Sequence[str]) -> list[str]:
    return [name for name in names if name in sparks and ours[name].answer != sparks[name].answer]


def report(ours: Timings, sparks: Timings, names: Sequence[str]) -> Iterator[str]:
    yield "| Operation | Headrace, s | Spark, s | Times its speed | Headrace, CPU s | Spark, CPU s | By CPU |"
    yield "|---|" + "--:|" * 6
    ratios: dict[str, tuple[float, float]] = {}
    for name in names:
        own = ours[name]
        if (spark := sparks.get(name)) is None:
            yield f"| `{name}` | {own.seconds:.2f} | | | {own.cpu_seconds:.2f} | | |"
            continue
        by_time, by_cpu = ratios[name] = spark.seconds / own.seconds, spark.cpu_seconds / own.cpu_seconds
        yield (
            f"| `{name}` | {own.seconds:.2f} | {spark.seconds:.2f} | {by_time:.1f} "
            f"| {own.cpu_seconds:.2f} | {spark.cpu_seconds:.2f} | {by_cpu:.1f} |"
        )
    if ratios:
        by_time, by_cpu = map(geometric_mean, zip(*ratios.values(), strict=True))
        slow = ", ".join(f"`{name}`" for name, (ratio, _) in ratios.items() if ratio < TARGET_LEAST)
        yield f"\nGeometric mean of {len(ratios)}: {by_time:.1f} (target {TARGET_MEAN}); by CPU seconds, {by_cpu:.1f}."
        yield f"Under {TARGET_LEAST} times Spark's speed: {slow or 'none'}."
