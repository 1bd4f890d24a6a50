name: a Python view follows its source until a module behind its function is edited
steps:
  - sql: CREATE TABLE stays AS SELECT * FROM VALUES ('coast', 10), ('coast', 30), ('hills', 5) AS x(region, paid)
  - write:
      databricks.yml: |
        bundle: {name: hotels}
        resources:
          pipelines:
            etl: {name: etl, root_path: src, libraries: [{file: {path: src/views.py}}]}
      src/rates.py: "TAX = 2\n"
      src/views.py: |
        from pyspark import pipelines as dp
        from pyspark.sql import functions as F
        import rates

        taxed = F.udf(lambda paid: paid * rates.TAX if paid not in {-1, -2} else 0, "int")

        @dp.materialized_view
        def takings():
            stays = spark.read.table("stays")
            return stays.groupBy(stays.region).agg(F.sum(taxed("paid")).alias("total"))
  - do: run etl
  - sql: INSERT INTO stays VALUES ('hills', 1)
  - do: run etl
    json: {tables: {main.default.takings: {technique: GROUP_AGGREGATE, rows_written: 1}}}
  - write: {src/rates.py: "TAX = 100\n"}
  - do: run etl
    json: {tables: {main.default.takings: {reason: QUERY_FINGERPRINT_CHANGED}}}
  - sql: SELECT * FROM takings ORDER BY region
    rows: [[coast, 4000], [hills, 600]]
