# Databricks notebook source
# MAGIC %md Analysts read gold, and nothing below it.

# COMMAND ----------

# MAGIC %run ./settings

# COMMAND ----------

spark.sql(f"GRANT USE CATALOG ON CATALOG `{catalog}` TO analysts")
spark.sql("GRANT USE SCHEMA, SELECT ON SCHEMA gold TO analysts")
