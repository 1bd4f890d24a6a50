"""A SQL task's file."""

from __future__ import annotations

import json
import os

from headrace.events.tasks import TableDisplayed, TaskWarned
from headrace.jobs.assignment import Outcome, SqlFileWork
from headrace.notebooks.formats import Cell, read_source
from headrace.notebooks.sql_cells import SqlCells
from headrace.notebooks.sql_text import fill_braces
from headrace.notebooks.task_values import MAX_VALUE_BYTES
from headrace.worker.host import TaskHost


def run_sql_file(host: TaskHost, work: SqlFileWork) -> Outcome:
    os.chdir(work.path.parent)
    statements = SqlCells(host, host.dbutils.widgets)
    statements.run(
        work.path, Cell("sql", read_source(work.path), 0, 1), lambda text: fill_braces(text, work.parameters)
    )
    if statements.last_query is None:
        return Outcome(rows=[])
    rows = _output_rows(statements.last_query)
    if statements.last_query.truncated or len(rows) < len(statements.last_query.rows):
        message = f"Later tasks get only the first {len(rows):,} rows of the last query: the limit is 1,000 or 48 KiB."
        host.emit(TaskWarned("OUTPUT_TRUNCATED", message))
    return Outcome(rows=rows)


def _output_rows(table: TableDisplayed) -> list[dict[str, str]]:
    rows, size = [], len("[")
    for values in table.rows:
        row = {column: value or "" for column, value in zip(table.columns, values, strict=True)}
        size += len(json.dumps(row, ensure_ascii=False, separators=(",", ":")).encode()) + len(",")
        if size > MAX_VALUE_BYTES:
            break
        rows.append(row)
    return rows
