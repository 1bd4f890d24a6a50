"""A chain of empty tasks as each orchestrator runs it, cold, with its history on disk."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path
from uv import find_uv_bin

from benchmarks.medallion.measuring import Command, Cost, measure

DAGSTER = "dagster==1.13.28"
_HEADRACE = Path(sys.executable).with_name("headrace")


def on_headrace(tasks: int) -> Cost:
    lines = ["bundle: {name: chain}", "resources:", "  jobs:", "    chain:", "      tasks:"]
    for number in range(tasks):
        lines += [f"        - task_key: t{number}", "          spark_python_task: {python_file: empty.py}"]
        lines += [f"          depends_on: [{{task_key: t{number - 1}}}]"] if number else []
    with TemporaryDirectory(prefix="orchestration-") as scratch:
        folder, variables = Path(scratch), {"HEADRACE_HOME": f"{scratch}/home", "HEADRACE_ENGINE": "embedded"}
        (folder / "databricks.yml").write_text("\n".join(lines))
        (folder / "empty.py").touch()
        cost = measure(Command([_HEADRACE, "run", "chain"], variables), folder)
        shown = subprocess.check_output([_HEADRACE, "runs", "1", "-o", "json"], cwd=folder, env=os.environ | variables)
    require_all(tasks, sum(task["result"] == "SUCCESS" for task in json.loads(shown)["tasks"].values()))
    return cost


def on_dagster(tasks: int) -> Cost:
    python = _dagster_python()
    with TemporaryDirectory(prefix="orchestration-") as scratch:
        folder = Path(scratch)
        (folder / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
        script = shutil.copy(Path(__file__).with_name("on_dagster.py"), folder)
        variables = {"DAGSTER_HOME": scratch, "DAGSTER_DISABLE_TELEMETRY": "1"}
        cost = measure(Command([python, script, str(tasks)], variables), folder)
        require_all(tasks, int((folder / "succeeded").read_text()))
    return cost


def require_all(tasks: int, succeeded: int) -> None:
    if succeeded != tasks:
        raise SystemExit(f"Only {succeeded} of {tasks} tasks succeeded.")


def _dagster_python() -> Path:
    """In an environment of its own, made once."""
    cache = Path(os.environ.get("HEADRACE_CACHE") or user_cache_path("headrace")).absolute()
    environment = cache / "benchmarks" / DAGSTER.replace("==", "-")
    python, complete = environment / "bin" / "python", environment / "complete"
    if not complete.exists():
        print(f"Installing {DAGSTER} in {environment}", file=sys.stderr)
        uv = [find_uv_bin(), "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--no-project", "--python", sys.executable, environment], check=True)
        subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", python, DAGSTER], check=True)
        complete.touch()
    return python
