"""Runs that another call or a signal meets while they are under way: cancel, queue, follow, crash."""

import signal

import psutil
import pytest

from tests.scenarios.sandbox import Sandbox, wait_until

BUNDLE = """
bundle: {name: live}
resources:
  jobs:
    j:
      queue: {enabled: QUEUE}
      email_notifications: {on_failure: [job@example.test]}
      notification_settings: {no_alert_for_canceled_runs: true}
      tasks:
        - {task_key: first, spark_python_task: &quick {python_file: quick.py}}
        - task_key: hold
          depends_on: [{task_key: first}]
          max_retries: 5
          email_notifications: {on_failure: [task@example.test]}
          spark_python_task: {python_file: hold.py}
        - {task_key: after, depends_on: [{task_key: hold}], spark_python_task: *quick}
        - {task_key: handler, depends_on: [{task_key: hold}], run_if: AT_LEAST_ONE_FAILED, spark_python_task: *quick}
    parent:
      tasks: [{task_key: child, run_job_task: {job_id: "${resources.jobs.j.id}"}}]
    waits:
      tasks:
        - {task_key: t, max_retries: -1, min_retry_interval_millis: 3600000, spark_python_task: {python_file: fail.py}}
"""
HOLD = """
import os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"], start_new_session=True)
print("holding", os.getpid(), child.pid, flush=True)
while not pathlib.Path(__file__).with_name("go").exists():
    time.sleep(0.02)
child.kill()
print("released")
"""


@pytest.fixture
def sandbox(tmp_path):
    sandbox = Sandbox(tmp_path)
    sandbox.write(
        {"databricks.yml": BUNDLE.replace("QUEUE", "true"), "quick.py": "", "hold.py": HOLD, "fail.py": "1/0"}
    )
    yield sandbox
    sandbox.write({"go": ""})


def holding(sandbox, call="run j"):
    """The call, once its task `hold` runs, and that task's processes."""
    started = sandbox.start(f"{call} -o json")
    wait_until(lambda: "holding" in started.output_so_far())
    pids = started.output_so_far().partition("holding")[2].split()[:2]
    return started, [psutil.Process(int(pid)) for pid in pids]


def are_gone(processes):
    def is_gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_until(lambda: all(map(is_gone, processes)))


def results(run):
    return {key: task["result"] for key, task in run["tasks"].items()}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "cancel 1"])
def test_cancelling_ends_the_process_tree_and_starts_nothing_further(sandbox, how):
    started, processes = holding(sandbox)
    sandbox.run(how) if isinstance(how, str) else started.send_signal(how)
    ended = started.wait()
    assert (ended.status, ended.json["result"], ended.json["tasks"]["hold"]["attempts"]) == (1, "CANCELED", 1)
    assert list(results(ended.json).values()) == ["SUCCESS", "CANCELED", "UPSTREAM_CANCELED", "UPSTREAM_CANCELED"]
    assert [news["recipient"] for news in ended.json["notifications"]] == ["task@example.test"]
    assert are_gone(processes)
    assert "ALREADY_ENDED" in sandbox.run("cancel 1", 2).stderr


def test_cancelling_one_task_lets_its_handler_run(sandbox):
    started, _ = holding(sandbox)
    sandbox.run("cancel 1 --task hold")
    assert list(results(started.wait().json).values()) == ["SUCCESS", "CANCELED", "UPSTREAM_CANCELED", "SUCCESS"]


def test_cancelling_reaches_a_child_run(sandbox):
    started, processes = holding(sandbox, "run parent")
    sandbox.run("cancel 1")
    assert started.wait().status == 1 and are_gone(processes)
    assert [run["result"] for run in sandbox.run("runs -o json").json] == ["CANCELED", "CANCELED"]


def test_cancelling_ends_the_wait_for_a_retry(sandbox):
    started = sandbox.start("run waits -o json")
    wait_until(lambda: "Retrying in 1h00m" in started.output_so_far())
    started.send_signal(signal.SIGINT)
    task = started.wait().json["tasks"]["t"]
    assert (task["result"], task["attempts"], task["error"]) == ("CANCELED", 1, "It was cancelled by Ctrl-C.")


def test_cancelling_a_backfill_starts_no_further_run(sandbox):
    started, _ = holding(sandbox, "backfill j --start 2026-01-01 --end 2026-01-03")
    started.send_signal(signal.SIGINT)
    ended = started.wait()
    assert (ended.status, ended.json["result"]) == (1, "CANCELED")
    assert [run["result"] for run in ended.json["runs"]] == ["CANCELED", "NOT_STARTED", "NOT_STARTED"]


def test_a_second_run_queues_and_can_be_cancelled_there(sandbox):
    first, _ = holding(sandbox)
    queued = []
    for _ in range(2):
        queued.append(sandbox.start("run j -o json"))
        wait_until(lambda: "is queued" in queued[-1].output_so_far())
    assert [run["status"] for run in sandbox.run("runs -o json").json] == ["QUEUED", "QUEUED", "RUNNING"]
    assert "RUN_IS_ACTIVE" in sandbox.run("repair 1", 2).stderr
    sandbox.run("cancel 2")
    sandbox.write({"go": ""})
    one, two, three = (call.wait().json for call in (first, *queued))
    assert [run["result"] for run in (one, two, three)] == ["SUCCESS", "CANCELED", "SUCCESS"]
    assert two["started_at"] is None and three["started_at"] >= one["ended_at"]


def test_without_a_queue_a_second_run_is_skipped(sandbox):
    sandbox.write({"databricks.yml": BUNDLE.replace("QUEUE", "false")})
    first, _ = holding(sandbox)
    assert sandbox.run("run j -o json", 1).json["result"] == "MAXIMUM_CONCURRENT_RUNS_REACHED"
    sandbox.write({"go": ""})
    assert first.wait().status == 0


def test_a_restart_takes_the_place_of_the_active_run(sandbox):
    first, _ = holding(sandbox)
    second, _ = holding(sandbox, "run j --restart")
    sandbox.write({"go": ""})
    assert [call.wait().json["result"] for call in (first, second)] == ["CANCELED", "SUCCESS"]


def test_logs_can_be_followed_from_another_call(sandbox):
    started, _ = holding(sandbox)
    following = sandbox.start("runs 1 --follow")
    wait_until(lambda: "hold | holding" in following.output_so_far())
    sandbox.write({"go": ""})
    assert started.wait().status == 0
    assert following.wait().stdout.endswith("hold | released\n")


def test_a_killed_run_leaves_no_process_blocks_nothing_and_can_be_repaired(sandbox):
    started, processes = holding(sandbox)
    started.send_signal(signal.SIGKILL)
    assert started.wait().status is None and are_gone(processes)
    assert "RUN_ABANDONED" in sandbox.run("runs").stdout
    told = sandbox.run("runs 1 -o json").json["notifications"]
    assert [news["recipient"] for news in told] == ["job@example.test", "task@example.test"]
    sandbox.write({"go": ""})
    repaired = sandbox.run("repair -o json").json
    assert repaired["notifications"] == []
    assert {key: task["attempts"] for key, task in repaired["tasks"].items()} == {
        "first": 1,
        "hold": 2,
        "after": 1,
        "handler": 0,
    }
