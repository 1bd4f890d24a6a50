resources:
  jobs:
    nightly:
      name: GlobStay nightly
      max_concurrent_runs: 1
      timeout_seconds: 3600
      schedule:
        quartz_cron_expression: 0 30 2 * * ?
        timezone_id: UTC
      email_notifications:
        on_failure: ["${var.on_call}"]
      parameters:
        - {name: catalog, default: "${var.catalog}"}
        - {name: processing_date, default: "{{job.trigger.time.iso_date}}"}
        - {name: max_invalid, default: "25"}
      environments:
        - environment_key: default
          spec: {environment_version: "4"}
      tasks:
        - task_key: prepare
          notebook_task: {notebook_path: ../nightly/prepare.py}

        - task_key: land_files
          depends_on: [{task_key: prepare}]
          for_each_task:
            inputs: "{{tasks.prepare.values.hotels}}"
            concurrency: 5
            task:
              task_key: land_one_hotel
              environment_key: default
              max_retries: 2
              min_retry_interval_millis: 1000
              spark_python_task:
                python_file: ../nightly/land_files.py
                parameters:
                  - --folder=/Volumes/{{job.parameters.catalog}}/bronze/landing
                  - --date={{job.parameters.processing_date}}
                  - --hotel={{input.hotel_id}}
                  - --rate={{input.base_rate}}

        - task_key: ingest_bronze
          depends_on: [{task_key: land_files}]
          max_retries: 2
          min_retry_interval_millis: 1000
          notebook_task: {notebook_path: ../nightly/ingest_bronze.py}

        - task_key: clean_silver
          depends_on: [{task_key: ingest_bronze}]
          notebook_task: {notebook_path: ../nightly/clean_silver.py}

        - task_key: quality_check
          depends_on: [{task_key: clean_silver}]
          notebook_task: {notebook_path: ../nightly/quality_check.py}

        - task_key: too_many_invalid
          depends_on: [{task_key: quality_check}]
          condition_task:
            op: GREATER_THAN
            left: "{{tasks.quality_check.values.invalid_count}}"
            right: "{{job.parameters.max_invalid}}"

        - task_key: aggregate_gold
          depends_on: [{task_key: too_many_invalid, outcome: "false"}]
          notebook_task: {notebook_path: ../nightly/aggregate_gold.sql}

        - task_key: share_gold
          depends_on: [{task_key: aggregate_gold}]
          notebook_task: {notebook_path: ../nightly/share_gold.py}

        - task_key: remediate
          depends_on: [{task_key: too_many_invalid, outcome: "true"}]
          notebook_task: {notebook_path: ../nightly/remediate.sql}

        - task_key: notify_and_clean_up
          run_if: AT_LEAST_ONE_FAILED
          depends_on: [{task_key: land_files}, {task_key: ingest_bronze}, {task_key: clean_silver}, {task_key: aggregate_gold}]
          email_notifications:
            on_start: ["${var.on_call}"]
          notebook_task:
            notebook_path: ../nightly/notify_and_clean_up.py
            base_parameters:
              states: >-
                land_files {{tasks.land_files.result_state}}, ingest_bronze {{tasks.ingest_bronze.result_state}},
                clean_silver {{tasks.clean_silver.result_state}}, aggregate_gold {{tasks.aggregate_gold.result_state}}
