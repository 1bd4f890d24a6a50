"""What can be wrong with a request for a run, found before anything is written."""

from __future__ import annotations

from collections.abc import Iterator

from headrace.errors import HeadraceError, Problem, did_you_mean
from headrace.events.runs import RunRequested
from headrace.jobs.history import RunHistory
from headrace.jobs.parameters import settle_job_parameters, with_defaults
from headrace.jobs.references import RunScope
from headrace.jobs.request import RunRequest
from headrace.jobs.selection import select_tasks
from headrace.project.job import Job
from headrace.project.model import Project


def check_request(project: Project, job: Job, request: RunRequest) -> Iterator[Problem]:
    """For a project without errors."""
    try:
        select_tasks(job.tasks, request.only)
    except HeadraceError as error:
        yield error.as_problem()
    history = RunHistory(0, RunRequested(job.key, job.name, job.kind, project.target, {}, {}, {}), 0)
    try:
        settle_job_parameters(RunScope(project, job, with_defaults(job, request), history, 0))
    except HeadraceError as error:
        yield error.as_problem()
    if job.kind == "job":
        known = {*job.parameters, *(name for action in job.actions() for name in getattr(action, "parameters", ()))}
        for name in request.parameters.keys() - known:
            message = f"Job '{job.key}' declares no parameter '{name}'; it is passed on.{did_you_mean(name, known)}"
            yield Problem("UNDECLARED_PARAMETER", message, severity="warning")
