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
_QUERY = "SELECT upper(a) AS b, CAST(c AS DATE), count(*) FROM t WHERE d > 0 AND e IS NOT NULL GROUP BY ALL"
_only_for_commands: set[str] = set()


def preload() -> None:
    """Starts nothing, so that the process can still fork."""
    for module in _FOR_TASKS:
        importlib.import_module(f"headrace.{module}")
    for_tasks = _packages()
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    for module in (*(f"headrace.{module}" for module in _FOR_COMMANDS), *_LIBRARIES_OF_COMMANDS):
        importlib.import_module(module)
    _prepare_first_uses()
    del os.environ["PYDANTIC_DISABLE_PLUGINS"]
    _only_for_commands.update(_packages() - for_tasks - sys.stdlib_module_names)


def run_preloaded(words: list[str]) -> int:
    from headrace.worker.forked_server import ForkedServer

    return main(words, partial(ForkedServer, hidden=_only_for_commands))


def _prepare_first_uses() -> None:
    """The tables that libraries build at their first use, and that depend on nothing but the code."""
    from sqlalchemy import create_engine

    from headrace.cli.app import prepare_parser
    from headrace.plans.dialect import to_sql
    from headrace.plans.syntax_trees import tree_of
    from headrace.state.schema import metadata

    for name in BY_DAEMON:
        prepare_parser(name)
    to_sql(tree_of(_QUERY, is_query=True))
    with (database := create_engine("sqlite://")).begin() as connection:
        metadata.create_all(connection)
        for table in metadata.tables.values():
            connection.execute(table.select().where(*(column == column for column in table.c)))
            table.insert().compile(connection)
    database.dispose()


def _packages() -> set[str]:
    return {name.partition(".")[0] for name in sys.modules}
