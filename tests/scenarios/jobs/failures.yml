name: a retry starts afresh, and a crash fails its task alone
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - task_key: flaky
                  max_retries: 5
                  min_retry_interval_millis: 50
                  notebook_task: {notebook_path: flaky.py, base_parameters: {count: "{{task.execution_count}}"}}
                - {task_key: killed, spark_python_task: {python_file: killed.py}}
      flaky.py: |
        # Databricks notebook source
        count = dbutils.widgets.get("count")
        print("try", count)
        dbutils.jobs.taskValues.set(count, 1)
        assert count == "3"
      killed.py: "import os\nos.kill(os.getpid(), 9)\n"
  - do: run j
    exit: 1
    says: [SIGKILL]
    json: {tasks: {flaky: {result: SUCCESS, attempts: 3, values: {"3": 1}}, killed: {result: FAILED}}}
  - text: runs 1 --task flaky
    says: [flaky | try 1, "flaky #3 | try 3", AssertionError]
    never_says: [SIGKILL]
---
name: timeouts of tasks, loops and child runs, and a warning that stops nothing
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              health: &slow {rules: [{metric: RUN_DURATION_SECONDS, op: GREATER_THAN, value: 1}]}
              email_notifications: {on_duration_warning_threshold_exceeded: [job@example.test]}
              tasks:
                - {task_key: once, timeout_seconds: 1, max_retries: 3, spark_python_task: &hang {python_file: sleep.py, parameters: [600]}}
                - task_key: again
                  timeout_seconds: 1
                  max_retries: 1
                  retry_on_timeout: true
                  spark_python_task: *hang
                - {task_key: loop, timeout_seconds: 1, for_each_task: {inputs: "[1, 2]", task: {task_key: one, spark_python_task: *hang}}}
                - {task_key: stops_child, timeout_seconds: 1, run_job_task: {job_id: "${resources.jobs.endless.id}"}}
                - {task_key: child_stops, run_job_task: {job_id: "${resources.jobs.limited.id}"}}
                - task_key: late
                  health: *slow
                  email_notifications: {on_duration_warning_threshold_exceeded: [task@example.test]}
                  spark_python_task: {python_file: sleep.py, parameters: [2]}
            endless:
              tasks: [{task_key: t, spark_python_task: *hang}]
            limited:
              timeout_seconds: 1
              tasks:
                - {task_key: t, max_retries: 1, retry_on_timeout: true, spark_python_task: *hang}
                - {task_key: tidy, depends_on: [{task_key: t}], run_if: ALL_DONE, spark_python_task: *hang}
      sleep.py: "import sys, time\ntime.sleep(float(sys.argv[1]))\n"
  - do: run j
    exit: 1
    says: [Would have told job@example.test, Would have told task@example.test, DURATION_EXCEEDED]
    json:
      result: FAILED
      tasks:
        once: {result: TIMEDOUT, attempts: 1, error: Task 'once' ran past its timeout of 1 s.}
        again: {result: TIMEDOUT, attempts: 2}
        loop: {result: TIMEDOUT, iterations: [{result: TIMEDOUT}, {attempts: 0}]}
        stops_child: {result: TIMEDOUT}
        child_stops: {result: FAILED}
        late: {result: SUCCESS}
  - do: runs --job endless
    json: [{result: CANCELED}]
  - do: runs 3
    json: {job: limited, result: TIMEDOUT, tasks: {t: {result: TIMEDOUT, attempts: 1}, tidy: {result: UPSTREAM_CANCELED}}}
---
name: a flood of output is cut to the stated limit
steps:
  - write:
      headrace.yml: "log_limit_bytes: 2000\n"
      flood.py: |
        for number in range(20_000):
            print("line", number)
  - do: run flood.py
    says: [line 0, line 19999, LOG_TRUNCATED, "2,000"]
    never_says: [line 10000]
---
name: with no destinations nothing is sent, and the summary says who would have been told
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              email_notifications: {on_failure: [ops@example.test], on_success: [glad@example.test]}
              webhook_notifications: {on_failure: [{id: pager}]}
              tasks:
                - {task_key: bad, spark_python_task: &bad {python_file: bad.py}}
                - {task_key: told, depends_on: [{task_key: bad}], email_notifications: {on_failure: [told@example.test]}, spark_python_task: *bad}
                - task_key: muted
                  depends_on: [{task_key: bad}]
                  email_notifications: {on_failure: [muted@example.test]}
                  notification_settings: {no_alert_for_skipped_runs: true}
                  spark_python_task: *bad
            closed:
              max_concurrent_runs: 0
              email_notifications: {on_failure: [ops@example.test]}
              notification_settings: {no_alert_for_skipped_runs: true}
              tasks: [{task_key: bad, spark_python_task: *bad}]
      bad.py: 1 / 0
  - text: run j
    exit: 1
    says:
      - "Would have told ops@example.test (Job j, on_failure): headrace.yml has no notifications.smtp."
      - "Would have told pager (Job j, on_failure): headrace.yml has no notifications.destinations.pager."
      - Would have told told@example.test (Task told of job j
    never_says: [glad@, muted@]
  - do: run closed
    exit: 1
    json: {result: MAXIMUM_CONCURRENT_RUNS_REACHED, notifications: []}
