"""How each contender is set up in an empty folder, and how its tables are read back. Neither is timed."""

from __future__ import annotations

import json
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow.dataset
from deltalake import DeltaTable

from benchmarks.medallion.measuring import Command, measure
from benchmarks.medallion.orders import write_orders
from headrace.engine.spark_install import require_java, spark_installation

#: Where the files arrive in a contender's folder.
LANDING = "home/volumes/main/raw/in"
#: The contenders that are Headrace.
OURS = ("headrace", "daemon")

_SOURCES = Path(__file__).with_name("sources")
_HEADRACE = Path(sys.executable).with_name("headrace")
_WARM_UP_RUNS, _WARM_UP_ROWS = 3, 100_000


@dataclass(frozen=True)
class Answer:
    bronze_rows: int
    silver_rows: int
    #: Sorted (country, day, orders, revenue).
    gold: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Contender:
    #: From the landing folder and the contender's own folder.
    prepare: Callable[[Path, Path], AbstractContextManager[Command]]
    answer: Callable[[Path], Answer]
    #: Whether a second run loads only what is new.
    remembers: bool = False


@contextmanager
def _cold_headrace(_landing: Path, folder: Path) -> Iterator[Command]:
    """With default settings, so each run ends by starting a daemon, which is stopped before the next."""
    shutil.copytree(_SOURCES / "headrace", folder / "pipeline")
    variables = _headrace_variables(folder) | {"HEADRACE_DAEMON": "1", "HEADRACE_CACHE": str(folder / "cache")}
    stop = partial(_headrace, folder, variables, "daemon", "stop")
    try:
        yield Command([_HEADRACE, "run", "pipeline"], variables, afterwards=stop)
    finally:
        stop()


@contextmanager
def _headrace_with_daemon(landing: Path, folder: Path) -> Iterator[Command]:
    with _cold_headrace(landing, folder) as command:
        ask = partial(_headrace, folder, command.variables)
        ask("runs")
        if not (pid := (status := ask("daemon", "status"))["pid"]):
            raise SystemExit(f"No daemon started: {status}")
        runs = count(1)

        def require_served() -> None:
            if ask("daemon", "status").get("commands_served") != next(runs):
                raise SystemExit("The daemon did not run the command.")

        yield replace(command, server=pid, afterwards=require_served)


def _headrace_variables(folder: Path) -> dict[str, str]:
    return {"HEADRACE_HOME": str(folder / "home"), "HEADRACE_ENGINE": "embedded"}


def _headrace(folder: Path, variables: Mapping[str, str], *words: str) -> Any:
    command = [str(_HEADRACE), *words, "-o", "json"]
    done = subprocess.run(command, cwd=folder, env={**os.environ, **variables}, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def _headrace_answer(folder: Path) -> Answer:
    query = partial(_headrace, folder, _headrace_variables(folder), "sql")
    (counts,) = query("SELECT (SELECT count(*) FROM bronze) AS bronze, (SELECT count(*) FROM silver) AS silver")
    return Answer(counts["bronze"], counts["silver"], _gold(query("SELECT * FROM gold")))


@contextmanager
def _cold_spark(landing: Path, folder: Path) -> Iterator[Command]:
    python, variables = _configure_spark(folder)
    _write_spark_pipeline(landing, folder)
    yield Command([python.with_name("spark-pipelines"), "run"], variables)


@contextmanager
def _warm_spark(landing: Path, folder: Path) -> Iterator[Command]:
    """Its Python client alone: the script `spark-pipelines` would start a JVM even to reach a server."""
    python, variables = _configure_spark(folder)
    variables["SPARK_CONNECT_AUTHENTICATE_TOKEN"] = secrets.token_hex()
    with (
        (folder / "server.log").open("w+") as log,
        subprocess.Popen(
            [python, _SOURCES / "spark_server.py"],
            cwd=folder,
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
        ) as server,
    ):
        assert server.stdout
        if not (port := server.stdout.readline().decode().strip()):
            raise SystemExit(f"Spark did not start:\n{Path(log.name).read_text()}")
        variables["SPARK_REMOTE"] = f"sc://localhost:{port}"
        command = Command([python, "-m", "pyspark.pipelines.cli", "run"], variables, server=server.pid)
        (rehearsal := folder / "warm-up").mkdir()
        _write_spark_pipeline(rehearsal / "in", rehearsal, "warm_up")
        for turn in range(_WARM_UP_RUNS):
            write_orders(rehearsal / "in", range(turn * _WARM_UP_ROWS, (turn + 1) * _WARM_UP_ROWS))
            measure(command, rehearsal)
        _write_spark_pipeline(landing, folder)
        yield command


def _write_spark_pipeline(landing: Path, folder: Path, database: str = "default") -> None:
    source = shutil.copy(_SOURCES / "on_spark_pipelines.py", folder)
    specification = {
        "name": "medallion",
        "database": database,
        "storage": (folder / "checkpoints").as_uri(),
        "libraries": [{"glob": {"include": Path(source).name}}],
        "configuration": {"medallion.landing": str(landing)},
    }
    (folder / "spark-pipeline.yml").write_text(json.dumps(specification))


def _configure_spark(folder: Path) -> tuple[Path, dict[str, str]]:
    """Gives Spark's Python, and its variables."""
    require_java()
    installation = spark_installation()
    installation.install()
    cores = str(os.cpu_count())
    settings = {
        # Without Hive's metastore, Spark forgets its tables between runs.
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.warehouse.dir": str(folder),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": cores,
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.connect.grpc.binding.address": "127.0.0.1",
    }
    (folder / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
    variables = {
        "SPARK_CONF_DIR": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": str(installation.python),
        "PYSPARK_DRIVER_PYTHON": str(installation.python),
    }
    return installation.python, variables


def _script(name: str, landing: Path, _folder: Path) -> AbstractContextManager[Command]:
    return nullcontext(Command([sys.executable, _SOURCES / name, landing]))


def _delta_answer(folder: Path) -> Answer:
    return _answer(lambda table: DeltaTable(folder / table).to_pyarrow_dataset())


def _spark_answer(folder: Path) -> Answer:
    return _answer(lambda table: pyarrow.dataset.dataset(folder / table))


def _parquet_answer(folder: Path) -> Answer:
    return _answer(lambda table: pyarrow.dataset.dataset(folder / f"{table}.parquet"))


def _answer(read: Callable[[str], pyarrow.dataset.Dataset]) -> Answer:
    return Answer(read("bronze").count_rows(), read("silver").count_rows(), _gold(read("gold").to_table().to_pylist()))


def _gold(rows: list[dict[str, Any]]) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted(tuple(str(row[name]) for name in ("country", "day", "orders", "revenue")) for row in rows))


CONTENDERS = {
    "headrace": Contender(_cold_headrace, _headrace_answer, remembers=True),
    "daemon": Contender(_headrace_with_daemon, _headrace_answer, remembers=True),
    "spark": Contender(_cold_spark, _spark_answer, remembers=True),
    "warm-spark": Contender(_warm_spark, _spark_answer, remembers=True),
    "sail": Contender(partial(_script, "on_sail.py"), _delta_answer),
    "duckdb": Contender(partial(_script, "on_duckdb.py"), _parquet_answer),
}
