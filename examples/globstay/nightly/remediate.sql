-- Databricks notebook source
-- MAGIC %md Too much was wrong tonight. Gold stays as it was, and each hotel gets a list of what to send again.

-- COMMAND ----------

USE CATALOG IDENTIFIER(:catalog);

CREATE TABLE IF NOT EXISTS silver.resend_requests (
  processing_date DATE, hotel_id STRING, reason STRING, booking_ids ARRAY<STRING>
);

INSERT INTO silver.resend_requests REPLACE WHERE processing_date = :processing_date
SELECT processing_date, hotel_id, reason, sort_array(collect_list(booking_id))
FROM silver.quarantine
WHERE processing_date = :processing_date
GROUP BY processing_date, hotel_id, reason;
