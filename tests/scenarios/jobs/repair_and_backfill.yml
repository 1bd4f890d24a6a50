name: a repair shows its plan, and keeps the run's values, outcomes, parameters, target and variables
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        variables: {place: {default: nowhere}}
        targets: {dev: {default: true}, prod: {}}
        resources:
          jobs:
            j:
              parameters: [{name: day, default: monday}, {name: mend, default: "no"}]
              tasks:
                - {task_key: set, notebook_task: {notebook_path: set.py}}
                - {task_key: gate, depends_on: [{task_key: set}], condition_task: {op: EQUAL_TO, left: a, right: a}}
                - task_key: use
                  depends_on: [{task_key: gate, outcome: "true"}]
                  notebook_task:
                    notebook_path: use.py
                    base_parameters: {text: "{{tasks.set.values.n}} {{job.parameters.day}} ${var.place} ${bundle.target} {{job.repair_count}}"}
                - {task_key: last, depends_on: [{task_key: use}], notebook_task: {notebook_path: set.py}}
                - {task_key: tidy, depends_on: [{task_key: use}], run_if: ALL_DONE, notebook_task: {notebook_path: set.py}}
      set.py: "# Databricks notebook source\ndbutils.jobs.taskValues.set('n', 41)\n"
      use.py: |
        # Databricks notebook source
        assert dbutils.widgets.get("mend") == "yes"
        dbutils.notebook.exit(f"{dbutils.widgets.get('text')} {dbutils.jobs.taskValues.get('set', 'n') + 1}")
  - do: repair
    exit: 2
    says: [NOTHING_TO_REPAIR]
  - do: run j -t prod --var place=pier --params day=friday
    exit: 1
  - do: repair --dry-run
    json:
      rerun: {use: it ended FAILED, last: it ended UPSTREAM_FAILED, tidy: it depends on a task that runs again}
      keep: {set: SUCCESS, gate: SUCCESS}
  - do: repair --dry-run --keep-succeeded
    json: {keep: {tidy: SUCCESS}}
  - do: repair 1 -t dev
    exit: 2
    says: [belongs to target 'prod']
  - do: repair --params mend=yes
    says: [Repair of run 1 of j, rerun  use]
    json:
      run_id: 1
      result: SUCCESS
      repair_count: 1
      tasks: {set: {attempts: 1}, use: {attempts: 2, output: 41 friday pier prod 1 42}, last: {attempts: 1}, tidy: {attempts: 2}}
  - do: runs
    json: [{run_id: 1, result: SUCCESS}]
  - do: repair 1
    exit: 2
    says: [NOTHING_TO_REPAIR]
  - do: repair 9
    exit: 2
    says: [UNKNOWN_RUN]
---
name: a repair follows the job as it is now, and is no greener than what it leaves failed
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: a, spark_python_task: &bad {python_file: bad.py}}
                - {task_key: b, spark_python_task: *bad}
                - {task_key: dropped, spark_python_task: *bad}
      bad.py: 1 / 0
  - do: run j
    exit: 1
  - write:
      bad.py: ""
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: added, spark_python_task: &bad {python_file: bad.py}}
                - {task_key: a, depends_on: [{task_key: added}], spark_python_task: *bad}
                - {task_key: b, spark_python_task: *bad}
  - do: repair --only a
    exit: 1
    json: {result: FAILED, tasks: {added: {result: SUCCESS}, a: {result: SUCCESS}, b: {result: FAILED}}}
  - do: repair
    json: {result: SUCCESS, repair_count: 2}
  - text: runs 1 --logs
    says: [dropped | ]
---
name: a backfill runs every interval, one at a time, and a failed one can be repaired
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              queue: {enabled: false}
              parameters: [{name: day, default: "{{job.start_time.iso_date}}"}]
              tasks: [{task_key: t, spark_python_task: {python_file: t.py, parameters: ["{{job.parameters.day}}"]}}]
      t.py: |
        import os, sys
        assert sys.argv[1] != "2024-02-29" or os.path.exists("mended")
        print(sys.argv[1], file=open("days", "a"))
  - do: backfill j --start 2024-02-28 --end 2024-03-01 --every 1d --params day={{backfill.iso_date}}
    exit: 1
    says: ["2 of 3 runs ended: 2024-02-29 FAILED", headrace repair 2]
    never_says: [INTERVAL_UNUSED]
    json: {result: FAILED, runs: [{run_id: 1, result: SUCCESS}, {run_id: 2, result: FAILED}, {run_id: 3, result: SUCCESS}]}
  - write: {mended: ""}
  - do: repair
  - files: {days: "2024-02-28\n2024-03-01\n2024-02-29\n"}
  - do: backfill j --start 2024-02-28 --end 2024-02-28
    says: [INTERVAL_UNUSED]
---
name: a backfill runs as many at once as the job allows
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              max_concurrent_runs: 2
              tasks: [{task_key: t, timeout_seconds: 60, spark_python_task: {python_file: t.py, parameters: ["{{backfill.day}}"]}}]
      t.py: |
        import glob, os, sys, time
        day = int(sys.argv[1])
        assert len(glob.glob("ended*")) >= day - 2
        open(f"began{day}", "w").close()
        while not os.path.exists("began2"):
            time.sleep(0.01)
        open(f"ended{day}", "w").close()
  - do: backfill j --start 2026-01-01 --end 2026-01-04
    json: {result: SUCCESS}
