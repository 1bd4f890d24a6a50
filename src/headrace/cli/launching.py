"""What the commands that start runs share: the checks before, the orchestrator during, and the report after."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Annotated, TypeVar

import typer

from headrace.cli.call import Call, name_values
from headrace.cli.problems import problem_lines
from headrace.cli.progress import Progress
from headrace.cli.summary import next_steps, summary
from headrace.daemon.terminal import require_controlling_terminal
from headrace.errors import Problem
from headrace.events.runs import SUCCESSES
from headrace.jobs.artifacts import build_artifact
from headrace.jobs.history import RunHistory, load_history
from headrace.jobs.namespaces import create_namespaces
from headrace.jobs.orchestrator import Orchestrator
from headrace.jobs.parameters import from_origin
from headrace.jobs.request import Parameter, RunRequest
from headrace.jobs.run_json import run_json
from headrace.jobs.vetting import artifacts_for, vet_run
from headrace.project.job import Job
from headrace.project.model import Project
from headrace.state.runs import RunStore
from headrace.worker.checks import check_sources

T = TypeVar("T")
Params = Annotated[list[str] | None, typer.Option(metavar="K=V,...", help="Override the job's parameters.")]
Only = Annotated[
    list[str] | None, typer.Option(metavar="A,+B,C+", help="Only these tasks; + adds those upstream or downstream.")
]


def given_parameters(params: Iterable[str] | None) -> dict[str, Parameter]:
    return from_origin(name_values("--params", params), "--params")


def vet(call: Call, project: Project, job: Job, request: RunRequest, more: Iterable[Problem] = ()) -> None:
    """Raises with every problem at once, or else shows the warnings. Writes nothing."""
    warnings = vet_run(project, job, request, check_sources, more)
    if artifacts_for(project, job, request):  # A build may ask for a password, as git and ssh do.
        require_controlling_terminal()
    call.terminal.notes.lines(problem_lines(warnings))


def deploy(call: Call, project: Project, job: Job, request: RunRequest) -> RunStore:
    """Makes the home, the project's catalogs and schemas, and its wheels if this run installs any."""
    store = call.open_store(project.settings.home)
    for artifact in artifacts_for(project, job, request):
        call.terminal.notes.line(f"Building {artifact.key}")
        build_artifact(artifact, store.home)
    create_namespaces(project, store.database)
    return store


def orchestrate(
    call: Call, project: Project, store: RunStore, progress: Progress, work: Callable[[Orchestrator], Awaitable[T]]
) -> T:
    """Ctrl-C and the usual signals cancel the runs, which then end in good order."""

    async def opened() -> T:
        orchestrator = Orchestrator(project, store, call.workers(), progress.hear)
        for number, cause in ((signal.SIGINT, "Ctrl-C"), (signal.SIGTERM, "SIGTERM"), (signal.SIGHUP, "SIGHUP")):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                reason = f"It was cancelled by {cause}."
                asyncio.get_running_loop().add_signal_handler(number, orchestrator.interrupt, reason)
        async with orchestrator.open():
            with progress.shown():
                return await work(orchestrator)

    return asyncio.run(opened())


def conclude(call: Call, store: RunStore, history: RunHistory) -> int:
    """Reports an ended run, and gives the exit status."""
    history = with_deliveries(store, history)
    children = _runs_started_by(store, history)
    call.terminal.report.lines([(), *summary(history, children), *next_steps(call, history)])
    call.terminal.json(run_json(history))
    if history.result in SUCCESSES:
        return 0
    refused = history.opening.job_kind != "job" and any(
        task.end and task.end.problems for task in history.tasks.values()
    )
    return 2 if refused else 1


def with_deliveries(store: RunStore, history: RunHistory) -> RunHistory:
    """What became of a notification is recorded by whoever delivered it."""
    pending = any(news.status == "PENDING" for news in history.notifications.values())
    return load_history(store, history.id) if pending else history


def _runs_started_by(store: RunStore, history: RunHistory) -> Iterator[RunHistory]:
    for attempt in history.attempts.values():
        if attempt.child_run_id:
            yield (child := load_history(store, attempt.child_run_id))
            yield from _runs_started_by(store, child)
