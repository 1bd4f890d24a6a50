"""Everything that is checked and made before a run. `worker.checks` reads the sources, which takes heavy imports."""

from __future__ import annotations

import glob
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from headrace.errors import HeadraceError, Problem, in_order, unsupported
from headrace.jobs.artifacts import names_local_wheel
from headrace.jobs.request import RunRequest
from headrace.jobs.request_checks import check_request
from headrace.jobs.selection import select_tasks
from headrace.plans.names import split_name
from headrace.project.job import Action, Job, PipelineAction, Task, Trigger
from headrace.project.load import refuse_errors
from headrace.project.model import Artifact, Project

_BUILT_TRIGGERS = ("schedule", "periodic", "file_arrival", "table_update", "continuous")
SourceCheck = Callable[[Project, Iterable[Action]], Iterable[Problem]]


def vet_run(
    project: Project, job: Job, request: RunRequest, check_sources: SourceCheck, more: Iterable[Problem] = ()
) -> list[Problem]:
    """Raises with every problem at once, or else gives the warnings. Writes nothing."""
    problems = [*more, *check_tasks(project, _tasks_of(project, job, request), check_sources)]
    if all(problem.severity != "error" for problem in project.problems):
        problems += check_request(project, job, request)
    refuse_errors(problems)
    return in_order(problems)


def artifacts_for(project: Project, job: Job, request: RunRequest) -> tuple[Artifact, ...]:
    """To be built first, if the run installs any wheel of the project."""
    lines = (line for _, task in _tasks_of(project, job, request) for line in project.compute_of(task).requirements)
    return project.artifacts if any(map(names_local_wheel, lines)) else ()


def check_tasks(project: Project, tasks: Iterable[tuple[Job, Task]], check_sources: SourceCheck) -> list[Problem]:
    """What is wrong with the bundle's YAML stops every run. A refusal or a bad source stops only those that need it."""
    keys, actions, needed = set(), [], []
    for job, task in tasks:
        actions.append(action := task.innermost.action)
        needed.append(task)
        keys |= {(job.kind, job.key, ""), (job.kind, job.key, task.key)}
        if isinstance(action, PipelineAction):
            keys.add(("pipeline", action.pipeline_key, ""))
    refusals = [problem for key in keys for problem in project.refusals.get(key, ())]
    return [*project.problems, *refusals, *check_libraries(project, needed), *check_sources(project, actions)]


def check_libraries(project: Project, tasks: Iterable[Task]) -> Iterator[Problem]:
    """Of the files below the project. Those that a build may yet make are left to the task."""
    for task in () if project.artifacts else tasks:
        for line in project.compute_of(task).requirements:
            path = Path(line.removeprefix("-r "))
            if path.is_relative_to(project.root) and (line.startswith("-r ") or path.suffix == ".whl"):
                pattern = str(path.relative_to(project.root))
                if not (path.exists() or glob.glob(pattern, root_dir=project.root)):  # noqa: PTH207
                    hint = " Define it under the bundle's `artifacts`." if path.suffix == ".whl" else ""
                    yield Problem("FILE_NOT_FOUND", f"The library '{pattern}' does not exist.{hint}", task.place)


def check_trigger(job: Job, trigger: Trigger) -> Problem | None:
    """Why it could never fire, as far as its settings tell."""
    never, settings = f"It never starts job '{job.key}'.", trigger.settings
    if trigger.kind not in _BUILT_TRIGGERS:
        return unsupported(f"`{trigger.kind}` triggers", never).as_problem(trigger.place)
    if trigger.kind == "file_arrival" and {"*", "?"} & {*settings["url"]}:
        return Problem(
            "INVALID_VALUE", f"A file-arrival trigger watches a folder, without wildcards. {never}", trigger.place
        )
    if trigger.kind == "table_update" and {len(split_name(name)) for name in settings["table_names"]} != {3}:
        return Problem(
            "INVALID_VALUE", f"A table-update trigger needs names such as catalog.schema.table. {never}", trigger.place
        )
    return None


def check_triggers(jobs: Iterable[Job]) -> list[Problem]:
    return [problem for job in jobs for trigger in job.triggers if (problem := check_trigger(job, trigger))]


def all_actions(project: Project) -> list[Action]:
    of_jobs = (action for job in project.jobs.values() for action in job.actions())
    return [*of_jobs, *map(PipelineAction, project.pipelines)]


def by_source(actions: Iterable[Action]) -> dict[tuple[str, Path | str], Action]:
    """One action for each file or pipeline, by its kind and its path or key."""
    return {
        (action.kind, source): action
        for action in actions
        if (source := getattr(action, "path", None) or getattr(action, "pipeline_key", None))
    }


def _tasks_of(project: Project, job: Job, request: RunRequest) -> list[tuple[Job, Task]]:
    with suppress(HeadraceError):  # `check_request` reports it.
        if all(problem.severity != "error" for problem in project.problems):
            job = replace(job, tasks=select_tasks(job.tasks, request.only))
    return list(project.tasks_run_by(job))
