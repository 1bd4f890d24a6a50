"""The pipeline by hand on DuckDB, to three Parquet files in the current folder: `on_duckdb.py LANDING`."""

import sys

import duckdb

duckdb.read_json(f"{sys.argv[1]}/*.json").write_parquet("bronze.parquet")
duckdb.execute("""
    COPY (
        SELECT order_id, customer_id, upper(country) AS country, ordered_at::DATE AS day, quantity * cents AS revenue
        FROM 'bronze.parquet' WHERE customer_id IS NOT NULL AND cents > 0
    ) TO 'silver.parquet';
    COPY (
        SELECT country, day, count(*) AS orders, sum(revenue)::BIGINT AS revenue FROM 'silver.parquet' GROUP BY ALL
    ) TO 'gold.parquet';
""")
