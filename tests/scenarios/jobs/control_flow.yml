name: a failure reaches each run_if, and the leaves give the result
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: works, spark_python_task: &ok {python_file: ok.py}}
                - {task_key: breaks, spark_python_task: {python_file: breaks.py}}
                - {task_key: strict, depends_on: &both [{task_key: works}, {task_key: breaks}], spark_python_task: *ok}
                - {task_key: below, depends_on: [{task_key: strict}], run_if: NONE_FAILED, spark_python_task: *ok}
                - {task_key: either, depends_on: *both, run_if: AT_LEAST_ONE_SUCCESS, spark_python_task: *ok}
                - {task_key: handler, depends_on: *both, run_if: AT_LEAST_ONE_FAILED, spark_python_task: *ok}
                - {task_key: disaster, depends_on: *both, run_if: ALL_FAILED, spark_python_task: *ok}
                - {task_key: tidy, depends_on: [{task_key: disaster}], run_if: ALL_DONE, spark_python_task: *ok}
      ok.py: ""
      breaks.py: "rooms = 0\nprint(1 / rooms)\n"
  - do: run j
    exit: 1
    says: [breaks.py, "print(1 / rooms)", headrace repair 1]
    json:
      result: FAILED
      reason: "Task 'breaks' ended FAILED: ZeroDivisionError: division by zero"
      tasks:
        strict: {result: UPSTREAM_FAILED, attempts: 0, reason: "ALL_SUCCESS is not met: breaks ended FAILED, works ended SUCCESS."}
        below: {result: UPSTREAM_FAILED}
        either: {result: SUCCESS}
        handler: {result: SUCCESS, attempts: 1}
        disaster: {result: EXCLUDED}
        tidy: {result: EXCLUDED}
  - text: runs 1
    says: [It depends on no task., "AT_LEAST_ONE_FAILED is met: breaks ended FAILED", "ALL_DONE is not met: disaster ended EXCLUDED"]
  - do: run j --only +handler
    json: {result: SUCCESS_WITH_FAILURES, tasks: {handler: {result: SUCCESS}, strict: {result: DISABLED}}}
---
name: branches part at a condition and join again
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              parameters: [{name: size, default: "12.0"}]
              tasks:
                - {task_key: big, condition_task: {op: GREATER_THAN_OR_EQUAL, left: "{{job.parameters.size}}", right: 12}}
                - {task_key: wide, depends_on: [{task_key: big, outcome: true}], spark_python_task: &ok {python_file: ok.py}}
                - {task_key: narrow, depends_on: [{task_key: big, outcome: "false"}], spark_python_task: *ok}
                - {task_key: join, depends_on: [{task_key: wide}, {task_key: narrow}], spark_python_task: *ok}
      ok.py: ""
  - do: run j
    json: {result: SUCCESS, tasks: {big: {outcome: "true"}, wide: {result: SUCCESS}, narrow: {result: EXCLUDED}, join: {result: SUCCESS}}}
  - do: run j --params size=many
    exit: 1
    says: [NOT_A_NUMBER, "'many'"]
    json: {tasks: {big: {result: FAILED}, wide: {result: UPSTREAM_FAILED}, join: {result: UPSTREAM_FAILED}}}
---
name: disabled tasks and --only
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: a, spark_python_task: &ok {python_file: ok.py}}
                - {task_key: b, disabled: true, depends_on: [{task_key: a}], spark_python_task: *ok}
                - {task_key: c, depends_on: [{task_key: b}], spark_python_task: *ok}
                - {task_key: d, depends_on: [{task_key: c}], run_if: ALL_DONE, spark_python_task: *ok}
            idle:
              tasks: [{task_key: a, disabled: true, spark_python_task: *ok}]
      ok.py: ""
  - do: run j
    json: {result: SUCCESS, tasks: {b: {result: DISABLED}, c: {result: DISABLED}, d: {result: SUCCESS}}}
  - do: run j --only b+
    json: {tasks: {a: {result: DISABLED, reason: --only leaves it out.}, b: {result: SUCCESS}, c: {result: SUCCESS}}}
  - do: run j --only a,c
    json: {tasks: {b: {result: DISABLED}, c: {result: SUCCESS, reason: "ALL_SUCCESS is met: a ended SUCCESS."}}}
  - do: run j --only aa
    exit: 2
    says: [UNKNOWN_TASK, "Did you mean 'a'?"]
  - do: run idle
    exit: 1
    json: {result: SKIPPED}
---
name: independent tasks run side by side
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: a, timeout_seconds: 60, spark_python_task: {python_file: meet.py, parameters: [a, b]}}
                - {task_key: b, timeout_seconds: 60, spark_python_task: {python_file: meet.py, parameters: [b, a]}}
      meet.py: |
        import os, sys, time
        open(sys.argv[1], "w").close()
        while not os.path.exists(sys.argv[2]):
            time.sleep(0.01)
  - do: run j
---
name: the limit on tasks at once holds across loops and child runs, and starves neither
steps:
  - write:
      headrace.yml: "max_parallel_tasks: 1\n"
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: plain, spark_python_task: &alone {python_file: alone.py}}
                - {task_key: loop, for_each_task: {inputs: "[1, 2]", concurrency: 2, task: {task_key: one, spark_python_task: *alone}}}
                - {task_key: child, run_job_task: {job_id: "${resources.jobs.other.id}"}}
            other:
              tasks: [{task_key: plain, spark_python_task: *alone}]
      alone.py: |
        import os, time
        os.mkdir("busy")
        time.sleep(0.05)
        os.rmdir("busy")
  - do: run j
    json: {result: SUCCESS}
---
name: a kind of task that needs the cloud is refused, unless it is skipped on purpose
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: models, dbt_task: {commands: [dbt run]}}
                - {task_key: after, depends_on: [{task_key: models}], spark_python_task: &ok {python_file: ok.py}}
            plain:
              tasks: [{task_key: a, spark_python_task: *ok}]
      ok.py: ""
  - do: run j
    exit: 2
    says: ["databricks.yml:6  NOT_SUPPORTED", "skip_tasks: [dbt_task]"]
  - files: {~home/: false}
  - do: run plain
  - do: run j --only after
  - write: {headrace.yml: "skip_tasks: [dbt_task]\n"}
  - do: run j
    says: [TASK_SKIPPED]
    json: {result: SUCCESS, tasks: {models: {result: SKIPPED}, after: {result: SUCCESS}}}
