"""Queuing and running jobs in this process, which owns those runs until they end."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from typing import Any

from headrace.events.runs import Entry, Result, RunQueued, RunRequested
from headrace.jobs.courier import DRAIN_TICK_SECONDS, Courier
from headrace.jobs.halt import Halt
from headrace.jobs.history import RunHistory
from headrace.jobs.job_run import JobRun
from headrace.jobs.journal import Journal, Listener
from headrace.jobs.parameters import with_defaults
from headrace.jobs.processes import Workers
from headrace.jobs.recovery import close_abandoned_runs, last_words
from headrace.jobs.redaction import Redactor
from headrace.jobs.repair import Kept, RepairPlan
from headrace.jobs.request import RunRequest
from headrace.jobs.services import Services
from headrace.project.job import Job
from headrace.project.model import Project
from headrace.state.outbox import Outbox
from headrace.state.owners import become_owner
from headrace.state.runs import RunRow, RunStore

#: How often events are stored, and cancellations, the outbox and the queue are looked at.
_TICK_SECONDS = 0.1
_LONGEST_QUEUE_SECONDS = 48 * 3600


class Orchestrator:
    """Use it within `async with orchestrator.open()`."""

    def __init__(self, project: Project, store: RunStore, workers: Workers, listener: Listener) -> None:
        settings = project.settings
        #: Cancels every run, present and future.
        self.halt = Halt()
        self._project = project
        self._store = store
        self._journal = Journal(store, listener, Redactor.of(settings.secrets))
        slots = asyncio.Semaphore(settings.max_parallel_tasks)
        self._services = Services(project, self._journal, workers, slots, self._submit)
        self._courier = Courier(settings, Outbox(store.database))
        self._live: dict[int, JobRun] = {}
        self._one_ended = asyncio.Event()
        self._leave_at = 0.0

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """On leaving, notifications get a last few seconds. Those still undelivered stay in the outbox."""
        with become_owner(self._store.home) as self._owner:
            close_abandoned_runs(self._store, self._project.settings)
            async with asyncio.TaskGroup() as group:
                ticking = group.create_task(self._tick())
                yield
                ticking.cancel()
        self._leave_at = time.time() + self._project.settings.notification_wait_seconds
        while (due := self._courier.dispatch(time.time())) is not None and due < self._leave_at:
            await asyncio.sleep(DRAIN_TICK_SECONDS)
        self._courier.leave()

    def interrupt(self, reason: str) -> None:
        """Cancels every run; or, once they have ended, the wait for their notifications."""
        self.halt.fire(Result.CANCELED, reason)
        self._leave_at = 0

    async def run(self, job: Job, request: RunRequest) -> RunHistory:
        history, running = self._submit(job, request, self.halt)
        await running
        return history

    async def repair(self, row: RunRow, history: RunHistory, plan: RepairPlan) -> None:
        """`history` goes on to hold the repair. `row` is the run as it was when the plan was made."""
        request = with_defaults(plan.job, plan.request)
        opening = Entry(row.id, time.time(), self._opening(plan.job, request, plan.reruns))
        self._store.reopen(row, self._owner, opening.at, opening.event)
        self._journal.announce(history, opening)
        await self._carry_out(JobRun(self._services, plan.job, request, history, plan.kept), self.halt)

    def _submit(self, job: Job, request: RunRequest, halt: Halt) -> tuple[RunHistory, Coroutine[Any, Any, None]]:
        request = with_defaults(job, request)
        opening, now = self._opening(job, request, {}), time.time()
        columns = {"target": opening.target, "trigger": request.trigger, "parent_run_id": request.parent_run_id}
        run_id = self._store.create(self._owner, now, opening, job_id=job.id, job=job.key, **columns)
        history = RunHistory(run_id, opening, now)
        return history, self._carry_out(JobRun(self._services, job, request, history, Kept()), halt)

    def _opening(self, job: Job, request: RunRequest, reruns: Mapping[str, str]) -> RunRequested:
        tasks = {
            key: {
                "kind": task.action.kind,
                "run_if": task.run_if,
                "depends_on": [[edge.task, edge.outcome] for edge in task.depends_on],
            }
            for key, task in job.tasks.items()
        }
        redact, project = self._journal.redact, self._project
        stored = replace(
            request,
            parameters={name: replace(found, value=redact(found.value)) for name, found in request.parameters.items()},
            overrides=redact(request.overrides),
        )
        variables = {name: redact(value) for name, value in project.given_variables.items()}
        name, words = redact(job.name), [asdict(word) for word in last_words(project, job)]
        return RunRequested(
            job.key, name, job.kind, project.target, variables, asdict(stored), tasks, list(reruns), words
        )

    async def _carry_out(self, run: JobRun, halt: Halt) -> None:
        self._live[run.history.id] = run
        try:
            with halt.passed_to(run.halt, Result.CANCELED):
                if await self._admit(run):
                    await run.carry_out(run.history.started_at or time.time())
        finally:
            del self._live[run.history.id]
            self._one_ended.set()
            self._one_ended = asyncio.Event()

    async def _admit(self, run: JobRun) -> bool:
        """Waits for the run's turn. False if the run has ended instead."""
        job, queued_at = run.job, time.time()
        full = f"Job '{job.key}' is at its limit of {job.max_concurrent_runs} concurrent run(s)."
        while not run.halt.result:
            if self._store.admit(run.history.id, job.id, job.max_concurrent_runs, time.time()):
                return True
            if close_abandoned_runs(self._store, self._project.settings):
                continue
            if not (job.queue and job.max_concurrent_runs) or time.time() - queued_at > _LONGEST_QUEUE_SECONDS:
                run.end_unstarted(Result.MAXIMUM_CONCURRENT_RUNS_REACHED, full)
                return False
            if not run.history.reason:
                run.record(RunQueued(full))
            await run.halt.wait_for(self._next_chance())
        run.end_unstarted(run.halt.result, run.halt.reason)
        return False

    async def _next_chance(self) -> None:
        """Runs of other processes end unannounced, so this also returns after a while."""
        waiting = asyncio.ensure_future(self._one_ended.wait())
        try:
            await asyncio.wait([waiting], timeout=_TICK_SECONDS * len(self._live))
        finally:
            waiting.cancel()

    async def _tick(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._journal.flush()
            for run_id, task in self._store.take_cancellations(self._live.keys()):
                self._live[run_id].cancel(task, "It was cancelled on request.")
            self._courier.dispatch(time.time())
