SQL cells bind widgets, show their results and pass them on as _sqldf:
  parameters: {guest: "o'hare", table: stays}
  cells:
    - |
      %sql
      CREATE WIDGET TEXT least DEFAULT '1';
      CREATE WIDGET DROPDOWN floor DEFAULT 'b' CHOICES SELECT * FROM VALUES ('a'), ('b');
      CREATE TEMP VIEW IDENTIFIER(:table) AS SELECT * FROM VALUES (1), (2), (3) AS t(n);
      SELECT :guest AS guest, getArgument('floor') AS floor, n FROM ${table} WHERE n > ${least} ORDER BY n
    - "%sql SELECT n * 2 AS n FROM _sqldf ORDER BY n"
    - "%sql SELECT sum(_sqldf.n) AS n FROM _sqldf"
    - "print(_sqldf.first().n, spark.table('_sqldf').count())"
  tables:
    - [[guest, floor, n], ["o'hare", b, "2"], ["o'hare", b, "3"]]
    - [[n], ["4"], ["6"]]
    - [[n], ["10"]]
  log: "10 1\n"

a failing statement has its line, and stops the notebook:
  notebook: nb.sql
  files:
    nb.sql: |
      -- Databricks notebook source
      -- MAGIC %python
      -- MAGIC print("first")

      -- COMMAND ----------

      SELECT 1 AS n;
      -- a comment; with a semicolon
      SELECT * FROM absent;
      SELECT 2 AS n
  error: TABLE_OR_VIEW_NOT_FOUND
  frames: ['File "nb.sql", cell 2, line 9']
  tables: [[[n], ["1"]]]

an error in a row that is not shown still fails the cell:
  cells: ["%sql SELECT assert_true(id < 5000) FROM range(6000)"]
  error: Exception
  frames: ['File "nb.py", cell 1, line 2']

display spells values as Databricks does:
  cells:
    - |
      spark.sql("""SELECT true AS b, 1.50 AS d, DATE'2026-01-02' AS day, TIMESTAMP'2026-01-02 03:04:05' AS t,
        array(1, NULL) AS a, named_struct('x', 'é') AS s, map('k', 1) AS m, X'6869' AS bytes, NULL AS n""").display()
      display(spark.range(0))
  tables:
    - - [b, d, day, t, a, s, m, bytes, n]
      - ["true", "1.50", "2026-01-02", "2026-01-02T03:04:05.000", "[1,null]", '{"x":"é"}', '{"k":1}', aGk=, null]
    - [[id]]

every way to a session gives the task's, from any thread:
  script: main.py
  files:
    main.py: |
      from concurrent.futures import ThreadPoolExecutor
      from databricks.connect import DatabricksSession
      from databricks.sdk.runtime import spark as imported
      from pyspark.sql import SparkSession
      first = ThreadPoolExecutor().submit(lambda: SparkSession.builder.appName("x").getOrCreate()).result()
      first.stop()
      others = [SparkSession.getActiveSession(), DatabricksSession.builder.serverless().getOrCreate(), spark]
      print([other is first for other in others], imported.range(3).count())
  log: "[True, True, True] 3\n"

the active session is there before anything has used it:
  assignment: {spark_conf: {my.setting: "on"}}
  cells: ["from pyspark.sql import SparkSession\nprint(SparkSession.getActiveSession().conf.get('my.setting'))"]
  log: "on\n"

DeltaTable can be imported first:
  cells:
    - from delta.tables import DeltaTable
    - "spark.range(2).write.saveAsTable('t')\nprint(DeltaTable.forName(spark, 't').toDF().count())"
  log: "2\n"

a UDF sees the project's modules and its volumes:
  files: {rates.py: "def rate():\n    return open('/Volumes/a/b/c/rate').read()\n"}
  cells:
    - "import rates\ndbutils.fs.put('/Volumes/a/b/c/rate', '7');"
    - "dbutils.notebook.exit(spark.range(1).select(udf(lambda n: rates.rate())('id')).first()[0])"
  output: "7"

a SQL file gives the rows of its last query:
  sql: q.sql
  parameters: {region: "x'); DROP TABLE t; --", name: t}
  files:
    q.sql: |
      CREATE TABLE IDENTIFIER({{name}}) (region STRING, n INT);
      INSERT INTO t VALUES (:region, NULL), ({{region}}, 2);
      SELECT region, n, '{{job.run_id}}' AS raw FROM t ORDER BY n;
      INSERT INTO t VALUES ('later', 3);
  rows:
    - {region: "x'); DROP TABLE t; --", n: "", raw: "{{job.run_id}}"}
    - {region: "x'); DROP TABLE t; --", n: "2", raw: "{{job.run_id}}"}

a SQL file's output is cut at its limit, with a warning:
  sql: q.sql
  files: {q.sql: "SELECT id FROM range(1001)"}
  warnings: [OUTPUT_TRUNCATED]

an unbound marker fails a SQL file at its line:
  sql: q.sql
  files: {q.sql: "\nSELECT :absent"}
  error: UNBOUND_SQL_PARAMETER
  frames: ['File "q.sql", line 2']

a failing UDF shows the user's frames only:
  cells: ["def share(n):\n    return 1 / n", "spark.range(1).select(udf(share)('id')).collect()"]
  error: "PythonException: ZeroDivisionError: division by zero"
  frames: ['File "nb.py", cell 2, line 7', 'File "nb.py", cell 1, line 3, in share']

a cell's spark is the session itself:
  cells: ["from pyspark.sql import SparkSession\nprint(spark is SparkSession.builder.getOrCreate())"]
  log: "True\n"

a stream that nobody waits for is finished, and may use dbutils:
  cells:
    - |
      spark.range(3).write.saveAsTable("t")
      def each(batch, number):
          dbutils.jobs.taskValues.set("rows", batch.count() + spark.range(1).count())
      spark.readStream.table("t").writeStream.foreachBatch(each).trigger(availableNow=True).option(
          "checkpointLocation", "/Volumes/a/b/c/checkpoint").start();
  values: {rows: 4}

a stream that failed unseen fails the task:
  cells:
    - |
      import time
      spark.range(3).write.saveAsTable("t")
      def each(batch, number):
          raise ValueError("no rooms")
      query = spark.readStream.table("t").writeStream.foreachBatch(each).trigger(availableNow=True).option(
          "checkpointLocation", "/Volumes/a/b/c/checkpoint").start()
      while query.isActive: time.sleep(0.01)
  error: no rooms
