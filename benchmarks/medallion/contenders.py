"""How each contender is set up in an empty folder, and how its tables are read back. Neither is timed."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.dataset
from deltalake import DeltaTable

from benchmarks.medallion.measuring import Command
from headrace.engine.spark_install import require_java, spark_installation

#: Where the files arrive in a contender's folder.
LANDING = "home/volumes/main/raw/in"

_SOURCES = Path(__file__).with_name("sources")
_HEADRACE = Path(sys.executable).with_name("headrace")


@dataclass(frozen=True)
class Answer:
    bronze_rows: int
    silver_rows: int
    #: Sorted (country, day, orders, revenue).
    gold: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Contender:
    #: From the landing folder and the contender's own folder.
    prepare: Callable[[Path, Path], Command]
    answer: Callable[[Path], Answer]
    #: Whether a second run loads only what is new.
    remembers: bool = False


def _prepare_headrace(_landing: Path, folder: Path) -> Command:
    shutil.copytree(_SOURCES / "headrace", folder / "pipeline")
    return Command([_HEADRACE, "run", "pipeline"], _headrace_variables(folder))


def _headrace_variables(folder: Path) -> dict[str, str]:
    return {"HEADRACE_HOME": str(folder / "home"), "HEADRACE_ENGINE": "embedded"}


def _headrace_answer(folder: Path) -> Answer:
    def query(text: str) -> Any:
        variables = os.environ | _headrace_variables(folder)
        return json.loads(subprocess.check_output([_HEADRACE, "sql", "-o", "json", text], cwd=folder, env=variables))

    (bronze,), (silver,) = query("SELECT count(*) AS n FROM bronze"), query("SELECT count(*) AS n FROM silver")
    return Answer(bronze["n"], silver["n"], _gold(query("SELECT * FROM gold")))


def _prepare_spark(landing: Path, folder: Path) -> Command:
    require_java()
    installation = spark_installation()
    installation.install()
    source = shutil.copy(_SOURCES / "on_spark_pipelines.py", folder)
    specification = {
        "name": "medallion",
        "storage": (folder / "checkpoints").as_uri(),
        "libraries": [{"glob": {"include": Path(source).name}}],
        "configuration": {"medallion.landing": str(landing)},
    }
    (folder / "spark-pipeline.yml").write_text(json.dumps(specification))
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
    return Command([installation.python.with_name("spark-pipelines"), "run"], variables)


def _prepare_script(name: str, landing: Path, _folder: Path) -> Command:
    return Command([sys.executable, _SOURCES / name, landing])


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
    "headrace": Contender(_prepare_headrace, _headrace_answer, remembers=True),
    "spark": Contender(_prepare_spark, _spark_answer, remembers=True),
    "sail": Contender(partial(_prepare_script, "on_sail.py"), _delta_answer),
    "duckdb": Contender(partial(_prepare_script, "on_duckdb.py"), _parquet_answer),
}
