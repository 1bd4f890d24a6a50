"""The state machine over seeded random graphs, outcomes and orders of ending."""

from dataclasses import replace
from random import Random

import pytest

from headrace.events.runs import FAILURES, Result
from headrace.jobs import machine
from headrace.jobs.run_if import Ending, classify, verdict
from headrace.project.graph import children_of, reachable
from headrace.project.job import ConditionAction, Dependency, RunIf, SkippedAction, Task

SEEDS = range(500)
WORK = SkippedAction("")


def random_job(random):
    """Tasks, each after those that it depends on, and how each would end if it ran."""
    tasks, fates = {}, {}
    for key in map(str, range(random.randint(1, 14))):
        parents = random.sample(list(tasks), random.randint(0, min(3, len(tasks))))
        edges = tuple(
            Dependency(parent, random.choice(["true", "false"]) if tasks[parent].action is not WORK else None)
            for parent in parents
        )
        action = ConditionAction("EQUAL_TO", "", "") if random.random() < 0.2 else WORK
        run_if = random.choice([*RunIf, RunIf.ALL_SUCCESS, RunIf.ALL_SUCCESS])
        tasks[key] = Task(key, action, None, edges, run_if, disabled=random.random() < 0.07)
        [result] = random.choices([Result.SUCCESS, Result.FAILED, Result.TIMEDOUT, Result.CANCELED], [14, 3, 1, 1])
        outcome = random.choice(["true", "false"]) if action is not WORK and result == Result.SUCCESS else None
        fates[key] = Ending(result, outcome)
    return tasks, fates


def play(tasks, fates, random, kept=None, stop_after=None):
    """The final state and the tasks that ran. It checks every step on the way."""
    shuffled = dict(random.sample(list(tasks.items()), len(tasks)))
    state, decisions = machine.begin(shuffled, kept or {})
    decided, ran = set(kept or {}), []
    while True:
        for decision in decisions:
            assert decision.task not in decided and decision.reason
            decided.add(decision.task)
            if decision.result is None:
                assert not state.stopped
                assert all(edge.task in state.ended for edge in tasks[decision.task].depends_on)
                ran.append(decision.task)
        if not state.running:
            assert state.is_over and decided == set(tasks)
            return state, ran
        before, copy = state, replace(state, ended=dict(state.ended))
        if stop_after is not None and len(state.ended) >= stop_after and not state.stopped:
            state, decisions = machine.stop(state, Result.CANCELED)
        else:
            key = random.choice(sorted(state.running))
            state, decisions = machine.finish(state, key, fates[key])
        assert before == copy, "A step changed the state that it was given."


def in_one_sweep(tasks, fates):
    endings = {}
    for key, task in tasks.items():
        result = verdict(task.run_if, [classify(edge, endings[edge.task]) for edge in task.depends_on])
        endings[key] = Ending(Result.DISABLED) if task.disabled else Ending(result) if result else fates[key]
    return endings


def test_the_order_in_which_tasks_end_changes_nothing():
    results = set()
    for random in map(Random, SEEDS):
        tasks, fates = random_job(random)
        for _ in range(3):
            state, _ = play(tasks, fates, random)
            assert state.ended == in_one_sweep(tasks, fates)
        results.add(machine.run_result(state))
    assert results == {Result.SUCCESS, Result.SUCCESS_WITH_FAILURES, Result.FAILED, Result.CANCELED, Result.SKIPPED}


def test_a_run_is_never_greener_than_its_tasks():
    for random in map(Random, SEEDS):
        tasks, fates = random_job(random)
        state, ran = play(tasks, fates, random)
        failed = {key for key, ending in state.ended.items() if ending.result in FAILURES}
        result = machine.run_result(state)
        assert (result == Result.SUCCESS) == (bool(ran) and not failed) or not ran
        if any(not state.children[key] for key in failed):
            assert result in (Result.FAILED, Result.CANCELED)


def test_nothing_starts_after_a_stop():
    stopped = 0
    for random in map(Random, SEEDS):
        tasks, fates = random_job(random)
        state, ran = play(tasks, fates, random, stop_after=random.randint(0, len(tasks)))
        if state.stopped:
            stopped += 1
            assert machine.run_result(state) == Result.CANCELED
            assert all(state.ended[key] == fates[key] for key in ran)
    assert stopped > len(SEEDS) / 2


def test_a_repair_ends_as_a_run_would_in_which_nothing_had_failed():
    for random in map(Random, SEEDS):
        tasks, fates = random_job(random)
        state, _ = play(tasks, fates, random)
        failed = {key for key, ending in state.ended.items() if ending.result in FAILURES}
        again = failed | reachable(children_of(tasks), failed)
        mended = fates | dict.fromkeys(again, Ending(Result.SUCCESS, "true"))
        kept = {key: ending for key, ending in state.ended.items() if key not in again}
        state, ran = play(tasks, mended, random, kept)
        assert set(ran) <= again
        assert state.ended == in_one_sweep(tasks, mended)


@pytest.mark.parametrize(
    ("settings", "used", "result", "delay"),
    [
        ({}, 0, Result.FAILED, None),
        ({"max_retries": 2}, 1, Result.FAILED, 0),
        ({"max_retries": 2}, 2, Result.FAILED, None),
        ({"max_retries": -1}, 999, Result.FAILED, 0),
        ({"max_retries": 1}, 0, Result.SUCCESS, None),
        ({"max_retries": 1}, 0, Result.CANCELED, None),
        ({"max_retries": 1}, 0, Result.TIMEDOUT, None),
        ({"max_retries": 1, "retry_on_timeout": True}, 0, Result.TIMEDOUT, 0),
        ({"max_retries": 1, "min_retry_interval_millis": 10_000}, 0, Result.FAILED, 6),
        ({"max_retries": 1, "min_retry_interval_millis": 3_000}, 0, Result.FAILED, 0),
    ],
)
def test_the_delay_before_a_retry_counts_from_the_start_of_an_attempt(settings, used, result, delay):
    assert machine.retry_delay(Task("t", WORK, **settings), used, result, seconds_taken=4) == delay
