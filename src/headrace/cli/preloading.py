"""Importing ahead all that commands and their tasks use, for a process that forks once for each command."""

from __future__ import annotations

import importlib
import os
import sys
from functools import partial

from headrace.cli import BY_DAEMON, main

_FOR_TASKS = (
    *("worker.forked_server", "worker.pipeline", "pipelines.standalone"),
    *("files.formats.csv_files", "files.formats.json_files", "streams.sources.delta", "streams.sources.files"),
)
_FOR_COMMANDS = (
    *(f"cli.{name}" for name in ("app", *BY_DAEMON)),
    *("project.read_bundle", "project.read_settings", "notebooks.checks", "pipelines.checks"),
)
_LIBRARIES_OF_COMMANDS = ("psutil", "rich.live")
_only_for_commands: set[str] = set()


def preload() -> None:
    """Starts nothing, so that the process can still fork."""
    for module in _FOR_TASKS:
        importlib.import_module(f"headrace.{module}")
    for_tasks = _packages()
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    for module in (*(f"headrace.{module}" for module in _FOR_COMMANDS), *_LIBRARIES_OF_COMMANDS):
        importlib.import_module(module)
    del os.environ["PYDANTIC_DISABLE_PLUGINS"]
    _only_for_commands.update(_packages() - for_tasks - sys.stdlib_module_names)


def run_preloaded(words: list[str]) -> int:
    from headrace.worker.forked_server import ForkedServer

    return main(words, partial(ForkedServer, hidden=_only_for_commands))


def _packages() -> set[str]:
    return {name.partition(".")[0] for name in sys.modules}
