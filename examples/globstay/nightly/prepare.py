# Databricks notebook source
# MAGIC %md Makes whatever is missing, and tells the job which hotels there are.

# COMMAND ----------

# MAGIC %sql
# MAGIC CREATE CATALOG IF NOT EXISTS IDENTIFIER(:catalog);
# MAGIC USE CATALOG IDENTIFIER(:catalog);
# MAGIC CREATE SCHEMA IF NOT EXISTS bronze;
# MAGIC CREATE SCHEMA IF NOT EXISTS silver;
# MAGIC CREATE SCHEMA IF NOT EXISTS gold;
# MAGIC CREATE VOLUME IF NOT EXISTS bronze.landing;
# MAGIC
# MAGIC CREATE TABLE IF NOT EXISTS silver.hotels AS
# MAGIC SELECT * FROM VALUES
# MAGIC   ('H1', 'Harbour Light', 'Lisbon', 140),
# MAGIC   ('H2', 'Old Mill', 'Ghent', 110),
# MAGIC   ('H3', 'Larch Lodge', 'Innsbruck', 165),
# MAGIC   ('H4', 'Paper Lantern', 'Kyoto', 190),
# MAGIC   ('H5', 'Dune House', 'Swakopmund', 95)
# MAGIC AS hotels(hotel_id, hotel, city, base_rate);
# MAGIC
# MAGIC CREATE TABLE IF NOT EXISTS silver.bookings (
# MAGIC   booking_id STRING NOT NULL PRIMARY KEY,
# MAGIC   hotel_id STRING NOT NULL,
# MAGIC   room_type STRING NOT NULL,
# MAGIC   channel STRING,
# MAGIC   check_in DATE,
# MAGIC   check_out DATE,
# MAGIC   nightly_rate DECIMAL(8, 2),
# MAGIC   nights INT,
# MAGIC   revenue DECIMAL(12, 2),
# MAGIC   processing_date DATE
# MAGIC );

# COMMAND ----------

hotels = spark.table("silver.hotels").select("hotel_id", "base_rate").orderBy("hotel_id").collect()
dbutils.jobs.taskValues.set("hotels", [hotel.asDict() for hotel in hotels])
