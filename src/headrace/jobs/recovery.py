"""Closing the runs whose process died, so that they hold no place in a queue and can be repaired."""

from __future__ import annotations

import time
from collections.abc import Iterator

from headrace.events import Event
from headrace.events.runs import AttemptEnded, Entry, Result, RunEnded, TaskEnded
from headrace.jobs.history import RunHistory, load_history
from headrace.state.owners import is_alive
from headrace.state.runs import ENDED, RunStore

_LOST = "RUN_ABANDONED: The process that ran this job died before the run ended."


def close_abandoned_runs(store: RunStore) -> bool:
    """Whether there were any."""
    with store.lock():
        unfinished = store.unfinished()
        dead = {owner for owner in {run.owner for run in unfinished} if not is_alive(store.home, owner)}
        for run in unfinished:
            # An owner may have ended its run, and then itself, since the list was read.
            if run.owner in dead and (now := store.get(run.id)).status != ENDED and now.owner == run.owner:
                endings = _endings(load_history(store, run.id))
                store.append([Entry(run.id, time.time(), event, task_run_id) for event, task_run_id in endings])
    return bool(dead)


def _endings(history: RunHistory) -> Iterator[tuple[Event, int | None]]:
    for attempt in history.attempts.values():
        if attempt.end is None:
            yield AttemptEnded(Result.FAILED, _LOST), attempt.id
    for key, task in history.tasks.items():
        if task.result is None:
            yield TaskEnded(key, Result.FAILED if task.latest else Result.UPSTREAM_FAILED, _LOST), None
    yield RunEnded(Result.FAILED, _LOST), None
