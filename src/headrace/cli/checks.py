"""Finding every problem of a project, or of what one run needs, without running any of the user's code."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path

from headrace.errors import Problem
from headrace.project.job import Action, Job, NotebookAction, PipelineAction, ScriptAction, SqlFileAction, Task
from headrace.project.model import Project


def check_project(project: Project) -> list[Problem]:
    refusals = [problem for found in project.refusals.values() for problem in found]
    actions = [
        *(action for job in project.jobs.values() for action in job.actions()),
        *map(PipelineAction, project.pipelines),
    ]
    tasks = [task for job in project.jobs.values() for task in job.tasks.values()]
    return [*project.problems, *refusals, *_check_libraries(project, tasks), *_check_sources(project, actions)]


def check_run(project: Project, tasks: Iterable[tuple[Job, Task]]) -> list[Problem]:
    """What is wrong with the bundle's YAML stops every run. A refusal or a bad source stops only those that need it."""
    keys, actions, needed = set(), [], []
    for job, task in tasks:
        actions.append(action := task.innermost.action)
        needed.append(task)
        keys |= {(job.kind, job.key, ""), (job.kind, job.key, task.key)}
        if isinstance(action, PipelineAction):
            keys.add(("pipeline", action.pipeline_key, ""))
    refusals = [problem for key in keys for problem in project.refusals.get(key, ())]
    return [*project.problems, *refusals, *_check_libraries(project, needed), *_check_sources(project, actions)]


def _check_libraries(project: Project, tasks: Iterable[Task]) -> Iterator[Problem]:
    """Of the files below the project. Those that a build may yet make are left to the task."""
    for task in () if project.artifacts else tasks:
        for line in project.compute_of(task).requirements:
            path = Path(line.removeprefix("-r "))
            if path.is_relative_to(project.root) and (line.startswith("-r ") or path.suffix == ".whl"):
                pattern = str(path.relative_to(project.root))
                if not (path.exists() or glob.glob(pattern, root_dir=project.root)):  # noqa: PTH207
                    hint = " Define it under the bundle's `artifacts`." if path.suffix == ".whl" else ""
                    yield Problem("FILE_NOT_FOUND", f"The library '{pattern}' does not exist.{hint}", task.place)


def _check_sources(project: Project, actions: Iterable[Action]) -> Iterator[Problem]:
    """Each checker is imported only if it is needed."""
    distinct = {
        (action.kind, getattr(action, "path", None) or getattr(action, "pipeline_key", None)): action
        for action in actions
    }
    for action in distinct.values():
        match action:
            case NotebookAction():
                from headrace.notebooks.checks import check_notebook

                yield from check_notebook(action.path, project.root, project.workspace_path)
            case ScriptAction():
                from headrace.notebooks.checks import check_script

                yield from check_script(action.path, project.root)
            case SqlFileAction():
                from headrace.notebooks.checks import check_sql_file

                yield from check_sql_file(action.path, project.root)
            case PipelineAction():
                from headrace.pipelines.checks import check_sources

                yield from check_sources(project.pipelines[action.pipeline_key].pipeline)
