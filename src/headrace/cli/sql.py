"""`headrace sql`"""

from __future__ import annotations

import json
import sys
from functools import partial
from typing import Annotated, Any

import typer

from headrace.cli.call import Call, name_values
from headrace.cli.terminal import Styled, Terminal, grid
from headrace.cli.wording import counted
from headrace.daemon.terminal import require_controlling_terminal
from headrace.errors import HeadraceError, InvalidProject, Problem, line_in_statement
from headrace.project.load import refuse_errors
from headrace.query.json_rows import json_rows


def command(
    call: Call,
    text: Annotated[str, typer.Argument(help="Statements, separated by semicolons; - reads them from stdin.")],
    principal: Annotated[str | None, typer.Option("--as", help="Run under this principal's grants.")] = None,
    params: Annotated[list[str] | None, typer.Option(metavar="K=V,...", help="Values for :name markers.")] = None,
) -> int:
    """Run SQL statements on the project's tables. The JSON is the last statement's rows."""
    from headrace.jobs.namespaces import create_namespaces
    from headrace.jobs.redaction import Redactor
    from headrace.plans.script import split_script
    from headrace.session import open_session

    if text == "-" and sys.stdin.isatty():  # In the background, it must not take what is typed for the shell.
        require_controlling_terminal()
    markers, settings, project = name_values("--params", params), call.settings, call.project()
    if principal == "":
        raise HeadraceError("INVALID_OPTION", "--as needs a principal's name.")
    if call.target or call.variables:
        refuse_errors(project.problems)
    if all(problem.severity != "error" for problem in project.problems):
        create_namespaces(project, call.open_store(settings.home).database)
    from pyspark.errors import PySparkException

    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    number, running = 0, None
    secrets_read: set[str] = set()
    try:
        if not (statements := split_script(text)):
            raise InvalidProject([Problem("NO_STATEMENT", "The text holds no SQL statement.")])
        with open_session(
            settings.home,
            settings.engine,
            principal,
            settings.groups,
            local_user=settings.user,
            memory_limit=settings.memory_limit,
        ) as session:
            session.bind_markers(markers.get)
            session.context.secrets.scopes, session.context.secrets.read = settings.secrets, secrets_read
            session.context.secrets.redact = Redactor.of(settings.secrets).redact
            for running in statements:
                number += 1
                session.context.meter.locate = partial("line {}".format, running.line)
                table = session.execute(running.text)
                if table.num_columns and not call.terminal.as_json:
                    _show(call.terminal, table.column_names, Redactor(secrets_read).redact(json_rows(table)))
        if call.terminal.as_json:
            call.terminal.json(Redactor(secrets_read).redact(json_rows(table)))
    except (PySparkException, HeadraceError) as error:
        name = error.name if isinstance(error, HeadraceError) else error.getCondition()
        message = Redactor(secrets_read).redact(str(error).strip())
        place = f"Statement {number}, line " if len(statements) > 1 else "Line " if line_in_statement(error) > 1 else ""
        call.terminal.notes.line(
            Styled(f"{place}{running.line_of(error)}: " if running and place else "", "bold"), message
        )
        call.terminal.json({"error": {"name": name, "message": message}})
        return 1
    return 0


def _show(terminal: Terminal, columns: list[str], found: list[dict[str, Any]]) -> None:
    rows = (
        [
            value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for value in row.values()
        ]
        for row in found
    )
    terminal.report.lines(grid(columns, rows))
    terminal.notes.line(Styled(counted(len(found), "row"), "dim"))
