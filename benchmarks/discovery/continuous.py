"""The memory and the disk of a continuous pipeline, early in its run and ten times as late."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.discovery.flows import verdict

_HEADRACE = Path(sys.executable).with_name("headrace")
_EVENTS_PER_BATCH = 20
_BUNDLE = """
bundle: {name: continuous}
resources:
  pipelines:
    events:
      continuous: true
      catalog: main
      schema: default
      configuration: {pipelines.trigger.interval: 1 millisecond}
      libraries: [{file: {path: tables.sql}}]
"""
_TABLES = """
CREATE OR REFRESH STREAMING TABLE bronze (CONSTRAINT known EXPECT (id IS NOT NULL) ON VIOLATION DROP ROW) AS
SELECT * FROM STREAM read_files('/Volumes/main/raw/in', format => 'json', schema => 'id BIGINT, amount DOUBLE');

CREATE OR REFRESH MATERIALIZED VIEW gold AS
SELECT id % 10 AS kind, count(*) AS events, max(amount) AS top FROM bronze GROUP BY 1;
"""
_MEASURES = {
    "Memory of the task": None,
    "Commits in the logs": "tables/**/_delta_log/*.json",
    "Checkpoints in the logs": "tables/**/_delta_log/*.parquet",
    "The stream's checkpoint": "checkpoints/**/*",
}


def report(scratch: Path, batches: int) -> Iterator[str]:
    (scratch / "databricks.yml").write_text(_BUNDLE)
    (scratch / "tables.sql").write_text(_TABLES)
    (landing := (home := scratch / "home") / "volumes/main/raw/in").mkdir(parents=True)
    variables = os.environ | {"HEADRACE_HOME": str(home), "HEADRACE_ENGINE": "embedded", "HEADRACE_DAEMON": "0"}
    sizes, log = {}, scratch / "output.log"
    with log.open("w") as output:
        run = subprocess.Popen([_HEADRACE, "run", "events"], cwd=scratch, env=variables, stdout=output, stderr=output)
    try:
        for batch in range(1, batches + 1):
            _land(landing, batch)
            while f'"batch_id":{batch},' not in _done(home):
                if run.poll() is not None:
                    raise SystemExit(f"The pipeline has ended:\n{log.read_text()}")
                time.sleep(0.02)
            if batch % (batches // 10) == 0:
                sizes[batch] = [_bytes(home, pattern) if pattern else _memory(run) for pattern in _MEASURES.values()]
    finally:
        run.terminate()
        run.wait()
    query = [_HEADRACE, "sql", "-o", "json", "SELECT count(DISTINCT id) AS ids, count(*) AS rows FROM bronze"]
    found = json.loads(subprocess.check_output(query, cwd=scratch, env=variables))
    if set(found[0].values()) != {batches * _EVENTS_PER_BATCH}:
        raise SystemExit(f"After {batches} batches of {_EVENTS_PER_BATCH} events, the table has {found}.")
    yield f"{'MB at batch':24}" + "".join(f"{batch:8}" for batch in sizes)
    for place, name in enumerate(_MEASURES):
        yield f"{name:24}" + "".join(f"{each[place] / 1e6:8.2f}" for each in sizes.values())
    growth = sizes[max(sizes)][0] / sizes[min(sizes)][0]
    yield f"Memory: {growth:.2f} times as much ({verdict(growth, 1.1)})"


def _land(landing: Path, batch: int) -> None:
    ids = range(batch * _EVENTS_PER_BATCH, (batch + 1) * _EVENTS_PER_BATCH)
    (draft := landing.with_name("draft")).write_text("".join(f'{{"id": {n}, "amount": {n % 97}.5}}\n' for n in ids))
    draft.rename(landing / f"{batch:09}.json")


def _done(home: Path) -> str:
    """The stream's last record, without the batch that it plans."""
    try:
        records = sorted(home.glob("checkpoints/**/records/*/0*.json"))
        return records[-1].read_text().replace(" ", "").partition('"planned"')[0] if records else ""
    except FileNotFoundError:
        return ""


def _memory(run: subprocess.Popen[bytes]) -> int:
    """The task's is the largest process."""
    return max(process.memory_info().rss for process in psutil.Process(run.pid).children(recursive=True))


def _bytes(home: Path, pattern: str) -> int:
    total = 0
    for file in home.glob(pattern):
        try:
            total += file.stat().st_size if file.is_file() else 0
        except FileNotFoundError:
            continue
    return total
