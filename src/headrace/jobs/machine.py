"""The state machine of a job run: functions from values to values, with no clock, database or process."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from headrace.events.runs import FAILURES, Result
from headrace.jobs.run_if import Ending, classify, verdict
from headrace.project.graph import children_of
from headrace.project.job import ConditionAction, ForEachAction, Task

_NAMED_IN_A_REASON = 6


@dataclass(frozen=True)
class RunState:
    tasks: Mapping[str, Task]
    children: Mapping[str, Sequence[str]]
    ended: Mapping[str, Ending] = field(default_factory=dict)
    running: frozenset[str] = frozenset()
    #: CANCELED or TIMEDOUT, once the run has been told to stop.
    stopped: Result | None = None

    @property
    def is_over(self) -> bool:
        return len(self.ended) == len(self.tasks)


@dataclass(frozen=True)
class Decision:
    task: str
    #: None means that the task is to run.
    result: Result | None
    reason: str


Step = tuple[RunState, list[Decision]]


def begin(tasks: Mapping[str, Task], kept: Mapping[str, Ending]) -> Step:
    """`kept` holds the endings that a repair leaves as they are."""
    return _decide(RunState(tasks, children_of(tasks), kept), tasks)


def finish(state: RunState, task: str, ending: Ending) -> Step:
    """A task has ended, its retries included."""
    state = replace(state, ended={**state.ended, task: ending}, running=state.running - {task})
    return _decide(state, state.children[task])


def stop(state: RunState, result: Result) -> Step:
    """Nothing further starts. The tasks that are running are still to `finish`."""
    if state.stopped or state.is_over:
        return state, []
    reason = f"The run {'timed out' if result == Result.TIMEDOUT else 'was cancelled'} before its turn came."
    waiting = [key for key in state.tasks if key not in state.ended and key not in state.running]
    ended = {**state.ended, **dict.fromkeys(waiting, Ending(Result.UPSTREAM_CANCELED))}
    decisions = [Decision(key, Result.UPSTREAM_CANCELED, reason) for key in waiting]
    return replace(state, ended=ended, stopped=result), decisions


def run_result(state: RunState) -> Result:
    """The leaves decide. Disabled tasks are no part of the graph, so they cannot hide a failure above them."""
    if state.stopped:
        return state.stopped
    results = {key: ending.result for key, ending in state.ended.items() if ending.result != Result.DISABLED}
    if not results:
        return Result.SKIPPED
    leaves = {result for key, result in results.items() if not any(child in results for child in state.children[key])}
    if failed := leaves & FAILURES:
        return Result.CANCELED if failed <= {Result.CANCELED, Result.UPSTREAM_CANCELED} else Result.FAILED
    return Result.SUCCESS_WITH_FAILURES if FAILURES & set(results.values()) else Result.SUCCESS


def retry_delay(task: Task, retries_used: int, result: Result, seconds_taken: float) -> float | None:
    """How long to wait before the next attempt; None if there is none. The interval counts from the last start."""
    if isinstance(task.action, ConditionAction | ForEachAction) or 0 <= task.max_retries <= retries_used:
        return None
    if result == Result.FAILED or (result == Result.TIMEDOUT and task.retry_on_timeout):
        return max(0.0, task.min_retry_interval_millis / 1000 - seconds_taken)
    return None


def _decide(state: RunState, candidates: Iterable[str]) -> Step:
    ended, running, decisions = dict(state.ended), set(state.running), []
    waiting = deque(candidates)
    while waiting:
        task = state.tasks[key := waiting.popleft()]
        if key in ended or key in running or any(edge.task not in ended for edge in task.depends_on):
            continue
        decisions.append(decision := _decision(task, ended))
        if decision.result is None:
            running.add(key)
        else:
            ended[key] = Ending(decision.result)
            waiting += state.children[key]
    return replace(state, ended=ended, running=frozenset(running)), decisions


def _decision(task: Task, ended: Mapping[str, Ending]) -> Decision:
    if task.disabled:
        return Decision(task.key, Result.DISABLED, "It is disabled.")
    if not task.depends_on:
        return Decision(task.key, None, "It depends on no task.")
    result = verdict(task.run_if, [classify(edge, ended[edge.task]) for edge in task.depends_on])
    facts = []
    for edge in sorted(task.depends_on, key=lambda edge: ended[edge.task] == Ending(Result.SUCCESS)):
        ending = ended[edge.task]
        facts.append(f"{edge.task} was {ending.outcome}" if ending.outcome else f"{edge.task} ended {ending.result}")
    if (more := len(facts) - _NAMED_IN_A_REASON) > 0:
        facts[_NAMED_IN_A_REASON:] = [f"and {more} more"]
    return Decision(task.key, result, f"{task.run_if} is {'not met' if result else 'met'}: {', '.join(facts)}.")
