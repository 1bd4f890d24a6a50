# Databricks notebook source
# MAGIC %run ./settings

# COMMAND ----------

invalid = spark.table("silver.quarantine").where(this_night)
display(invalid.groupBy("reason").count().orderBy("reason"))
dbutils.jobs.taskValues.set("invalid_count", invalid.count())
