# Databricks notebook source
# MAGIC %md The night's files as they came: every value is text, and nothing is left out.

# COMMAND ----------

# MAGIC %run ./settings

# COMMAND ----------

from pyspark.sql import functions as F

raw = spark.read.csv(landed, header=True).select(
    "*", F.col("_metadata.file_name").alias("source_file"), F.lit(processing_date).alias("processing_date")
)
raw.write.mode("overwrite").option("replaceWhere", this_night).saveAsTable("bronze.bookings")
