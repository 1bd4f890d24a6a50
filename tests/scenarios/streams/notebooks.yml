name: the next cell sees what a stream wrote, and a stream can be displayed
steps:
  - write:
      /Volumes/main/raw/in/1.json: '{"id": 1, "town": "Oslo"}'
      nb.py: |
        # Databricks notebook source
        events = spark.readStream.format("cloudFiles").option("cloudFiles.format", "json").load("/Volumes/main/raw/in")
        events.writeStream.option("checkpointLocation", "/Volumes/main/raw/cp").trigger(availableNow=True).table("t")

        # COMMAND ----------

        from pyspark.sql.functions import *

        assert spark.table("t").agg(countDistinct("id")).first()[0] == 1
        display(events.select("town"))
        events.createOrReplaceTempView("events")

        # COMMAND ----------

        # MAGIC %sql SELECT upper(town) AS town, count(*) AS n FROM events GROUP BY town
  - text: run nb.py
    says: [Oslo, OSLO]
---
name: a stream that fails unwatched fails its task
steps:
  - write:
      /Volumes/main/raw/in/1.json: '{"id": 1}'
      nb.py: |
        # Databricks notebook source
        def load(batch, number):
            raise ValueError("no room")

        spark.readStream.schema("id INT").json("/Volumes/main/raw/in").writeStream.foreachBatch(load).start()
  - text: run nb.py
    exit: 1
    says: [STREAM_FAILED, no room]
