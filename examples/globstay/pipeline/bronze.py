from pyspark import pipelines as dp
from pyspark.sql import functions as F


@dp.table(comment="Every landed row, as text.")
def raw_bookings():
    files = spark.readStream.format("cloudFiles").option("cloudFiles.format", "csv").option("header", "true")
    return files.load(spark.conf.get("landing")).withColumn("source_file", F.col("_metadata.file_path"))
