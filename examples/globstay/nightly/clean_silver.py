# Databricks notebook source
# MAGIC %md Each booking once. Good ones are merged into `silver.bookings`; bad ones are kept with the reason.

# COMMAND ----------

# MAGIC %run ./settings

# COMMAND ----------

from pyspark.sql import functions as F

typed = {"check_in": "date", "check_out": "date", "nightly_rate": "decimal(8,2)"}
check_in, check_out, rate = (F.col(name).try_cast(kind) for name, kind in typed.items())
reason = (
    F.when(F.col("room_type").isNull(), "no room type")
    .when(check_in.isNull() | check_out.isNull() | rate.isNull(), "unreadable date or rate")
    .when(check_out <= check_in, "check-out not after check-in")
    .when(rate <= 0, "rate not above zero")
)
judged = spark.table("bronze.bookings").where(this_night).dropDuplicates(["booking_id"]).withColumn("reason", reason)

bad = judged.where("reason IS NOT NULL")
bad.write.mode("overwrite").option("replaceWhere", this_night).saveAsTable("silver.quarantine")

nights = F.datediff(check_out, check_in)
judged.where("reason IS NULL").withColumns(
    {"check_in": check_in, "check_out": check_out, "nightly_rate": rate, "nights": nights, "revenue": rate * nights}
).createOrReplaceTempView("tonight")

# COMMAND ----------

# MAGIC %sql
# MAGIC MERGE INTO silver.bookings AS known
# MAGIC USING tonight ON known.booking_id = tonight.booking_id
# MAGIC WHEN MATCHED AND known.processing_date < tonight.processing_date THEN UPDATE SET *
# MAGIC WHEN NOT MATCHED THEN INSERT *
