"""The process that holds the local Spark Connect server, and ends it when nobody has used it for a while.

It is a script for Spark's own environment, where Headrace is not installed: `spark_keeper.py FOLDER`. The folder
has `launch.json`, and a file in `clients/` for each process that was given the address. The script adds `pid`
before it returns, and `port` once the server listens. The JVM is its child and exits with it.
"""

from __future__ import annotations

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import psutil

_POLL_SECONDS = 1


def main(folder: Path) -> None:
    # Orphaned at once, the server is in no task's process tree.
    if child := os.fork():
        _publish(folder / "pid", child)
        return

    from filelock import FileLock
    from pyspark.sql import SparkSession

    launch = json.loads((folder / "launch.json").read_text())
    spark: Any = SparkSession.builder.config(map=launch["settings"]).getOrCreate()
    scala_object = getattr(spark._jvm, "org.apache.spark.sql.connect.service.SparkConnectService$")
    service = getattr(scala_object, "MODULE$")
    _publish(folder / "port", service.localPort())

    last_used = time.time()
    while True:
        time.sleep(_POLL_SECONDS)
        last_used = time.time() if _has_clients(folder) else max(last_used, _last_query_time(service))
        if time.time() - last_used > launch["idle_seconds"]:
            # Under the clients' lock, so that nobody is handed an address that is about to close.
            with FileLock(launch["lock"]):
                if not _has_clients(folder):
                    (folder / "port").unlink()
                    (folder / "pid").unlink()
                    return


def _has_clients(folder: Path) -> bool:
    """Whether any client has run since the last call. Forgets those that have ended."""
    clients = list((folder / "clients").iterdir())
    for client in clients:
        if not psutil.pid_exists(int(client.name)):
            client.unlink()
    return bool(clients)


def _last_query_time(service: Any) -> float:
    # Scala's Either: the running queries on the right, or else when the last one ended, in milliseconds.
    executions = service.listActiveExecutions()
    return time.time() if executions.isRight() else float(executions.value()) / 1000


def _publish(path: Path, number: int) -> None:
    draft = path.with_suffix(".draft")
    draft.write_text(str(number))
    draft.replace(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
