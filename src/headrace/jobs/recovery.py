"""Closing the runs whose process died, so that they hold no place in a queue, are heard of, and can be repaired."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from headrace.events import Event
from headrace.events.runs import AttemptEnded, Result, RunEnded, TaskEnded
from headrace.jobs.history import RunHistory, load_history
from headrace.jobs.journal import Journal
from headrace.jobs.notices import ON_FAILURE, Notice, Notifier
from headrace.jobs.redaction import Redactor
from headrace.project.job import Alerts, Job, PipelineAction, Recipient
from headrace.project.model import Project, Settings
from headrace.state.owners import is_alive
from headrace.state.runs import ENDED, RunStore

_LOST = "RUN_ABANDONED: The process that ran this job died before the run ended."
_FAILURE_OCCASIONS = (ON_FAILURE, "on-update-failure", "on-update-fatal-failure")


@dataclass(frozen=True)
class LastWord:
    """One notification of a failure. It is stored with the run, as whoever closes that may not have its bundle."""

    workspace_id: int
    occasion: str
    channel: str
    address: str
    #: The job's task that must have been running, and whether in an iteration. None is the job itself.
    task: str | None = None
    in_loop: bool = False
    #: The key of the task, or else the name of the pipeline, that the message is about.
    task_key: str | None = None
    pipeline: str | None = None


def last_words(project: Project, job: Job) -> Iterator[LastWord]:
    def words(alerts: Alerts) -> Iterator[LastWord]:
        for occasion in _FAILURE_OCCASIONS:
            for recipient in dict.fromkeys(alerts.recipients.get(occasion, ())):
                yield LastWord(project.workspace_id, occasion, recipient.channel, recipient.address)

    yield from words(job.alerts)
    for key, task in job.tasks.items():
        for in_loop, doer in {False: task, task.innermost is not task: task.innermost}.items():
            yield from (replace(word, task=key, in_loop=in_loop, task_key=doer.key) for word in words(doer.alerts))
            if isinstance(action := doer.action, PipelineAction) and not action.request.validate_only:
                resource = project.pipelines[action.pipeline_key]
                name = resource.pipeline.name
                yield from (replace(word, task=key, in_loop=in_loop, pipeline=name) for word in words(resource.alerts))


def close_abandoned_runs(store: RunStore, settings: Settings) -> bool:
    """Whether there were any. Their notifications are left in the outbox."""
    with store.lock():
        unfinished = store.unfinished()
        dead = {owner for owner in {run.owner for run in unfinished} if not is_alive(store.home, owner)}
        for run in unfinished:
            # An owner may have ended its run, and then itself, since the list was read.
            if run.owner in dead and (now := store.get(run.id)).status != ENDED and now.owner == run.owner:
                _close(store, settings, load_history(store, run.id), run.job_id)
    return bool(dead)


def _close(store: RunStore, settings: Settings, history: RunHistory, job_id: int) -> None:
    journal = Journal(store, lambda history, entry: None, Redactor.of(settings.secrets))
    running = [attempt for attempt in history.attempts.values() if attempt.end is None]
    for event, task_run_id in list(_endings(history)):
        journal.record(history, event, task_run_id)
    for word in (LastWord(**stored) for stored in history.opening.last_words):
        about = Notice(word.workspace_id, job_id, history.opening.job_name, history.id, pipeline=word.pipeline)
        alerts = Alerts({word.occasion: (Recipient(word.channel, word.address),)})
        of_attempts = [
            replace(about, task_key=word.task_key, task_run_id=attempt.id)
            for attempt in running
            if (attempt.start.task, attempt.start.iteration is not None) == (word.task, word.in_loop)
        ]
        for notice in of_attempts if word.task else [about]:
            Notifier(settings, journal, history, notice, alerts).tell(word.occasion, Result.FAILED, _LOST)
    journal.flush()


def _endings(history: RunHistory) -> Iterator[tuple[Event, int | None]]:
    for attempt in history.attempts.values():
        if attempt.end is None:
            yield AttemptEnded(Result.FAILED, _LOST), attempt.id
    for key, task in history.tasks.items():
        if task.result is None:
            yield TaskEnded(key, Result.FAILED if task.latest else Result.UPSTREAM_FAILED, _LOST), None
    yield RunEnded(Result.FAILED, _LOST), None
