name: a new project runs as init says
steps:
  - text: init
    says: [headrace run daily]
  - do: validate --strict
  - text: run daily --params day=2026-01-05
    says: ["Run 1 of daily: SUCCESS", shop.sales.orders, "2 passed, 1 failed"]
  - sql: SELECT * FROM shop.sales.revenue_by_day
    rows: [[2026-01-05, 2, 65]]
  - write: {databricks.yml: mine}
  - do: init
    exit: 2
    says: [FILE_EXISTS]
  - files: {databricks.yml: mine}
---
name: files run with no YAML, and an option without effect is refused
steps:
  - write:
      script.py: "import sys\nprint(sys.argv[1:])\n"
      book.py: "# Databricks notebook source\ndbutils.notebook.exit(dbutils.widgets.get('list'))\n"
      etl/view.sql: CREATE MATERIALIZED VIEW v AS SELECT 1 AS n
  - do: run script.py -- --day 1
    says: ["['--day', '1']"]
  - do: run book.py --params 'list=["a","b"],other=1'
    json: {run_id: 2, result: SUCCESS, tasks: {main: {result: SUCCESS, attempts: 1, output: '["a","b"]'}}}
  - {do: run scirpt.py, exit: 2, says: ["Did you mean 'script.py'?"]}
  - {do: run script.py --params day=1, exit: 2, says: [A script takes arguments]}
  - {do: run book.py extra, exit: 2, says: [Arguments go to scripts]}
  - {do: run book.py --params day, exit: 2, says: [takes name=value]}
  - {do: run book.py --full-refresh-all, exit: 2, says: [need a pipeline]}
  - {do: run book.py --validate-only, exit: 2, says: [are for a pipeline]}
  - {do: run book.py --engine duck, exit: 2, says: [UNKNOWN_ENGINE]}
  - {do: run book.py --var a=1, exit: 2, says: [Did you mean --params?]}
  - {do: run book.py --nonsense, exit: 2, says: [--nonsense]}
  - {do: run etl --only v, exit: 2, says: [use --refresh]}
  - {do: validate, exit: 2, says: [NOTHING_TO_VALIDATE]}
  - {do: validate etl, json: {valid: true}}
  - {do: runs --limit 1, json: [{run_id: 2, job: book.py}]}
---
name: a task's text is neither markup nor control codes
steps:
  - write:
      loud.py: |
        print("[bold]x[/red] \x1b[31mred\x1b[0m \x1b]0;title\x07")
        raise ValueError("[/] \x1b[2J")
  - text: run loud.py
    exit: 1
    says: ['[bold]x[/red] red \x1b]0;title\x07', 'ValueError: [/] \x1b[2J']
    never_says: ["\e"]
  - text: runs
    never_says: ["\e"]
---
name: sql gives JSON values, binds parameters and stops at an error
steps:
  - sql: >-
      SELECT DATE'2026-03-01', 1.50, CAST(0.1 AS FLOAT), CAST('NaN' AS DOUBLE), X'6869', array(DATE'2026-03-01'),
      map(1, 2.0), named_struct('a', NULL), TIMESTAMP_NTZ'2026-03-01 02:03:04'
    rows: [[2026-03-01, "1.50", 0.1, NaN, aGk=, [2026-03-01], {"1": "2.0"}, {a: null}, "2026-03-01T02:03:04"]]
  - text: sql "-- a comment=first

      SELECT 41 + 1"
    says: ["42"]
  - sql: SELECT parse_json('{"a":[1]}'), INTERVAL '-1.5' SECOND, INTERVAL 1 DAY, TIMESTAMP'2026-03-01 02:03:04'
    rows: [[{a: [1]}, -PT1.5S, PT86400S, "2026-03-01T02:03:04+00:00"]]
  - sql: SELECT DATE'0000-01-01'
    exit: 1
    says: [Cast it to STRING]
  - sql: SELECT 1 AS a, 2 AS a
    json: [{a: 1, a_2: 2}]
  - text: sql - --params "name=o'hare"
    stdin: "SELECT :name AS name, NULL AS nothing;"
    says: ["name    nothing\no'hare  NULL\n", 1 row]
  - sql: "CREATE TABLE kept (n INT);\nSELECT * FROM absent;\nDROP TABLE kept"
    exit: 1
    says: ["Statement 2, line 2"]
    json: {error: {name: TABLE_OR_VIEW_NOT_FOUND}}
  - sql: SELECT * FROM kept
    rows: []
  - sql: " ; "
    exit: 2
---
name: a pipeline task and a pipeline key give the update's tables
steps:
  - write:
      databricks.yml: |
        bundle: {name: b}
        resources:
          pipelines:
            p: {catalog: shop, schema: gold, libraries: [{file: {path: p.sql}}]}
          jobs:
            j:
              parameters: [{name: hotel, default: pier}]
              tasks: [{task_key: t, pipeline_task: {pipeline_id: "${resources.pipelines.p.id}"}}]
      p.sql: "CREATE MATERIALIZED VIEW v AS SELECT :hotel AS hotel"
  - do: run j
    json: {tasks: {t: {tables: {shop.gold.v: {result: COMPLETED, rows_written: 1}}}}}
  - sql: SELECT hotel FROM shop.gold.v
    rows: [[pier]]
  - do: run p --params hotel=alp --full-refresh v
    json: {result: COMPLETED, tables: {shop.gold.v: {result: COMPLETED}}}
  - sql: SELECT hotel FROM shop.gold.v
    rows: [[alp]]
