name: a call beats a job's default, which beats a task's value, which beats a widget's default
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              parameters:
                - {name: a, default: job}
                - {name: b, default: "{{job.parameters.a}}-{{job.run_id}}"}
              tasks:
                - {task_key: book, notebook_task: {notebook_path: book.py, base_parameters: {b: task, c: task}}}
                - {task_key: script, spark_python_task: {python_file: script.py, parameters: [--b, "{{job.parameters.b}}", 007]}}
      book.py: |
        # Databricks notebook source
        for name in "abcd":
            dbutils.widgets.text(name, "widget")
        dbutils.notebook.exit(" ".join(dbutils.widgets.get(name) for name in "abcd"))
      script.py: "import sys\nprint(sys.argv[1:])\n"
  - do: run j --params a=x,y=z
    says: ["['--b', 'x-1', '007']", "declares no parameter 'y'"]
    json:
      parameters:
        a: {value: x, origin: --params}
        b: {value: x-1, origin: "job default: {{job.parameters.a}}-{{job.run_id}}"}
      tasks: {book: {output: x x-1 task widget, parameters: {b: {origin: job parameter}, c: {origin: task}}}}
  - do: run j --notebook-params c=legacy --python-params '"1,2",3'
    says: ["['1,2', '3']"]
    json: {tasks: {book: {output: job job-2 legacy widget}}}
  - text: runs 1
    says: ["a = x", "(--params)"]
  - do: run j --params a={{job.parameters.b}}
    exit: 2
    says: [PARAMETER_CYCLE]
  - do: run j --params a={{backfill.iso_date}}
    exit: 2
    says: [not part of a backfill]
---
name: a task reads the state and values of those before it
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: set, notebook_task: {notebook_path: set.py}}
                - {task_key: bad, max_retries: 1, spark_python_task: {python_file: bad.py}}
                - task_key: read
                  depends_on: [{task_key: set}, {task_key: bad}]
                  run_if: ALL_DONE
                  notebook_task:
                    notebook_path: echo.py
                    base_parameters:
                      text: >-
                        {{tasks.set.values.text}} {{tasks.set.values.flag}} {{tasks.set.values.`a list`}}
                        {{tasks.set.result_state}}[{{tasks.set.error_code}}]
                        {{tasks.bad.result_state}} {{tasks.bad.error_code}} {{tasks.bad.execution_count}}
                - task_key: unset
                  depends_on: [{task_key: set}]
                  max_retries: -1
                  notebook_task: {notebook_path: echo.py, base_parameters: {text: "{{tasks.set.values.txet}}"}}
      set.py: |
        # Databricks notebook source
        for key, value in {"text": "{{job.id}}", "flag": True, "a list": [1, None]}.items():
            dbutils.jobs.taskValues.set(key, value)
      bad.py: raise SystemExit(3)
      echo.py: "# Databricks notebook source\ndbutils.notebook.exit(dbutils.widgets.get('text'))\n"
  - do: run j
    exit: 1
    says: ["{{tasks.set.values.txet}} has no value", "Did you mean 'text'?"]
    json:
      tasks:
        read: {output: "{{job.id}} true [1,null] success[] failed RunExecutionError 2"}
        unset: {result: FAILED, attempts: 1}
---
name: a child run gets parameters, queues behind its like, and gives its result
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            parent:
              parameters: [{name: day, default: monday}]
              tasks:
                - task_key: each
                  for_each_task:
                    inputs: '["pier", "broken"]'
                    concurrency: 2
                    task: {task_key: call, run_job_task: {job_id: "${resources.jobs.child.id}", job_parameters: {hotel: "{{input}}"}}}
            child:
              parameters: [{name: day, default: never}, {name: hotel, default: none}, {name: how, default: "{{job.trigger.type}}"}]
              tasks: [{task_key: t, notebook_task: {notebook_path: t.py}}]
      t.py: |
        # Databricks notebook source
        assert dbutils.widgets.get("hotel") != "broken", "no such hotel"
        dbutils.notebook.exit(" ".join(map(dbutils.widgets.get, ["day", "hotel", "how"])))
  - do: run parent
    exit: 1
    says: [run 3 is queued, "Run 3 of job 'child' ended FAILED", no such hotel]
    json: {tasks: {each: {iterations: [{result: SUCCESS, child_run_id: 2}, {result: FAILED, child_run_id: 3}]}}}
  - do: runs 2
    json: {parameters: {hotel: {origin: task call of run 1}}, tasks: {t: {output: monday pier run_job_task}}}
  - do: runs --job child
    json: [{run_id: 3, parent_run_id: 1}, {run_id: 2, parent_run_id: 1}]
---
name: a secret that is passed as a parameter reaches the task and is not kept
steps:
  - write:
      headrace.yml: "secrets: {vault: {token: '${env.TOKEN}'}}\n"
      check.py: |
        # Databricks notebook source
        import os
        assert dbutils.widgets.get("token") == "hunter" + "2"
        assert os.path.exists("mended"), dbutils.widgets.get("token")
  - do: run check.py --params token=hunter2
    env: &token {TOKEN: hunter2}
    exit: 1
    never_says: [hunter2]
    json: {parameters: {token: {value: "[REDACTED]"}}}
  - write: {mended: ""}
  - do: repair
    env: *token
    exit: 2
    says: [SECRET_NOT_STORED]
  - do: repair --params token=hunter2
    env: *token
  - do: runs 1 --logs
    never_says: [hunter2]
---
name: clusters and environments give a task its variables
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              job_clusters: [{job_cluster_key: c, new_cluster: {num_workers: 8, spark_env_vars: {A: cluster}}}]
              environment_variables: [{environment_variables_key: v, spec: {files: [app.env], variables: {C: inline}}}]
              tasks: [{task_key: t, job_cluster_key: c, environment_variables_key: v, spark_python_task: {python_file: t.py}}]
      app.env: "\uFEFF# comment\r\nB=x=y\r\n\r\nC=file\r\n"
      t.py: "import os\nprint([os.environ[name] for name in 'ABC'])\n"
  - do: run j
    says: ["['cluster', 'x=y', 'inline']"]
---
name: a value that holds a secret reaches later tasks whole, and is neither shown nor stored
steps:
  - write:
      headrace.yml: "secrets: {db: {user: loader}}"
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: name, notebook_task: {notebook_path: name.py}}
                - {task_key: query, sql_task: {file: {path: query.sql}}}
                - task_key: use
                  depends_on: [{task_key: name}, {task_key: query}]
                  notebook_task:
                    notebook_path: use.py
                    base_parameters: {a: "{{tasks.name.values.table}}", b: "{{tasks.query.output.first_row.t}}"}
      name.py: "# Databricks notebook source\ndbutils.jobs.taskValues.set('table', 'auto' + dbutils.secrets.get('db', 'user'))"
      query.sql: SELECT 'autoloader' AS t
      use.py: |
        # Databricks notebook source
        given = [*dbutils.widgets.getAll().values(), dbutils.jobs.taskValues.get("name", "table")]
        dbutils.notebook.exit(" ".join(given).upper())
  - do: run j
    json: {tasks: {name: {values: {table: "auto[REDACTED]"}}, use: {output: AUTOLOADER AUTOLOADER AUTOLOADER}}}
    never_says: [loader]
  - {do: runs 1 --logs, never_says: [loader]}
  - {do: repair 1 --only use, exit: 2, says: [SECRET_NOT_STORED, "--only name,query,use"]}
---
name: a secret in a pipeline's error stays out of its event log
steps:
  - write:
      headrace.yml: "secrets: {db: {password: hunter2}}"
      etl/tables.py: |
        from pyspark import pipelines as dp
        from pyspark.sql import functions as F
        @dp.materialized_view
        def good():
            return spark.range(1)
        @dp.materialized_view
        def bad():
            return spark.table("good").where(F.assert_true(F.col("id") > 0, dbutils.secrets.get("db", "password")).isNull())
  - {do: run etl, exit: 1, says: [REDACTED], never_says: [hunter2]}
  - {sql: SELECT * FROM event_log(TABLE(good)), says: [REDACTED], never_says: [hunter2]}
