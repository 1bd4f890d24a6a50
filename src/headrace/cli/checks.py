"""Finding every problem of a project, or of what one run needs, without running any of the user's code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from headrace.errors import Problem
from headrace.project.job import Action, Job, NotebookAction, PipelineAction, ScriptAction, SqlFileAction, Task
from headrace.project.model import Project


def check_project(project: Project) -> list[Problem]:
    refusals = [problem for found in project.refusals.values() for problem in found]
    actions = [
        *(action for job in project.jobs.values() for action in job.actions()),
        *map(PipelineAction, project.pipelines),
    ]
    return [*project.problems, *refusals, *_check_sources(project, actions)]


def check_run(project: Project, tasks: Iterable[tuple[Job, Task]]) -> list[Problem]:
    """What is wrong with the bundle's YAML stops every run. A refusal or a bad source stops only those that need it."""
    keys, actions = set(), []
    for job, task in tasks:
        actions.append(action := task.innermost.action)
        keys |= {(job.kind, job.key, ""), (job.kind, job.key, task.key)}
        if isinstance(action, PipelineAction):
            keys.add(("pipeline", action.pipeline_key, ""))
    refusals = [problem for key in keys for problem in project.refusals.get(key, ())]
    return [*project.problems, *refusals, *_check_sources(project, actions)]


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

                yield from check_notebook(action.path, project.root)
            case ScriptAction():
                from headrace.notebooks.checks import check_script

                yield from check_script(action.path, project.root)
            case SqlFileAction():
                from headrace.notebooks.checks import check_sql_file

                yield from check_sql_file(action.path, project.root)
            case PipelineAction():
                from headrace.pipelines.checks import check_sources

                yield from check_sources(project.pipelines[action.pipeline_key].pipeline)
