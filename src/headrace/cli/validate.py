"""`headrace validate`"""

from __future__ import annotations

import time
from dataclasses import asdict
from typing import Annotated

import typer

from headrace.cli.call import Call
from headrace.cli.problems import problem_lines
from headrace.cli.terminal import Styled
from headrace.cli.wording import counted
from headrace.errors import HeadraceError, in_order
from headrace.project.cron_checks import check_schedules
from headrace.project.pipeline import UpdateRequest
from headrace.project.runnable import find_runnable
from headrace.worker.checks import check_project, check_run


def command(
    call: Call,
    what: Annotated[str | None, typer.Argument(help="Only what `run` would need for this key, file or folder.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
) -> int:
    """List every problem in the project, unsupported features and known traps included. Runs and writes nothing."""
    from headrace.cli.preflight import preflight  # `--help` loads every command, and sqlglot is slow to import.

    project = call.project()
    if what is not None:
        project, job = find_runnable(project, what, call.directory, UpdateRequest())
        tasks = list(project.tasks_run_by(job))
        found = [*check_run(project, tasks), *check_schedules([job], time.time()), *preflight(project, tasks)]
        checked = what
    elif project.configuration or project.problems:
        tasks = [(job, task) for job in project.jobs.values() for task in job.tasks.values()]
        found = [*check_project(project), *preflight(project, tasks, project.pipelines)]
        checked = f"{counted(len(project.jobs), 'job')} and {counted(len(project.pipelines), 'pipeline')}"
    else:
        message = f"{project.root} has no databricks.yml. Name a file or folder to check: headrace validate PATH"
        raise HeadraceError("NOTHING_TO_VALIDATE", message)
    problems = in_order(found)
    errors = sum(problem.severity == "error" for problem in problems)
    valid = not (problems if strict else errors)
    tally = f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}"
    closing = (
        f"Checked {checked} of {project.name}, target {project.target}: ",
        Styled(tally, "green" if valid else "red"),
    )
    call.terminal.report.lines([*problem_lines(problems), closing])
    call.terminal.json({**project.configuration, "valid": valid, "problems": [asdict(problem) for problem in problems]})
    return 0 if valid else 2
