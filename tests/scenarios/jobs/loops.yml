name: iterations get their item, retry alone and hand their values on in order
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              parameters: [{name: hotels, default: '[{"id": 7, "name": "o''hare"}, {"id": 8, "name": "{{job.name}}"}]'}]
              tasks:
                - task_key: each
                  for_each_task:
                    inputs: "{{job.parameters.hotels}}"
                    concurrency: 2
                    task:
                      task_key: one
                      max_retries: 1
                      notebook_task:
                        notebook_path: one.py
                        base_parameters: {text: "{{task.name}} {{input.id}} {{input.name}} {{task.execution_count}}"}
                - task_key: gather
                  depends_on: [{task_key: each}]
                  notebook_task: {notebook_path: echo.py, base_parameters: {text: "{{tasks.one.values.seen}}"}}
      one.py: |
        # Databricks notebook source
        text = dbutils.widgets.get("text")
        assert text != "one 7 o'hare 1"
        dbutils.jobs.taskValues.set("seen", text)
      echo.py: "# Databricks notebook source\ndbutils.notebook.exit(dbutils.widgets.get('text'))\n"
  - do: run j
    json:
      result: SUCCESS
      tasks:
        each: {iterations: [{input: {id: 7}, attempts: 2, result: SUCCESS}, {input: {id: 8}, attempts: 1}]}
        gather: {output: "[\"one 7 o'hare 2\",\"one 8 j 1\"]"}
  - do: run j --params hotels=[]
    json: {result: SUCCESS, tasks: {each: {iterations: []}, gather: {output: "[]"}}}
  - do: run j --params hotels=pier
    exit: 1
    says: [INVALID_LOOP_INPUTS]
  - do: run j --params 'hotels=[{"id":1}]'
    exit: 1
    says: ["{{input.name}} has no value"]
---
name: a failed iteration spares the others, and a repair runs it alone
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - task_key: each
                  for_each_task:
                    inputs: '["a", "b", 3]'
                    task: {task_key: one, spark_python_task: {python_file: one.py, parameters: ["{{input}}"]}}
      one.py: |
        import os, sys
        assert sys.argv[1] != "b" or os.path.exists("mended"), "b is broken"
        open("seen", "a").write(sys.argv[1])
  - do: run j
    exit: 1
    says: ["1 of 3 iterations failed. Iteration 1: AssertionError: b is broken"]
  - do: repair
    exit: 1
  - write: {mended: ""}
  - do: repair
    json: {result: SUCCESS, tasks: {each: {iterations: [{attempts: 1}, {attempts: 3}, {attempts: 1}]}}}
  - files: {seen: a3b}
  - do: repair 1 --only each
  - files: {seen: a3bab3}
---
name: the rows of a SQL task feed a loop and a condition
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          jobs:
            j:
              tasks:
                - {task_key: list, sql_task: {file: {path: list.sql}, warehouse_id: w, parameters: {odd: "'); --"}}}
                - task_key: two
                  depends_on: [{task_key: list}]
                  condition_task: {op: EQUAL_TO, left: "{{tasks.list.output.first_row.n}}", right: "2"}
                - task_key: each
                  depends_on: [{task_key: two, outcome: "true"}]
                  for_each_task:
                    inputs: "{{tasks.list.output.rows}}"
                    task: {task_key: one, notebook_task: {notebook_path: echo.py, base_parameters: {text: "{{input}}"}}}
      list.sql: "SELECT 2 AS n, :odd AS name UNION ALL SELECT 3, NULL ORDER BY n"
      echo.py: "# Databricks notebook source\ndbutils.notebook.exit(dbutils.widgets.get('text'))\n"
  - do: run j
    json: {tasks: {each: {iterations: [{output: "{\"n\":\"2\",\"name\":\"'); --\"}"}, {output: '{"n":"3","name":""}'}]}}}
