"""The pipeline by hand on Sail, to three Delta tables in the current folder: `on_sail.py LANDING`."""

import sys
from pathlib import Path

from pysail.spark import SparkConnectServer
from pyspark.sql import DataFrame, SparkSession, functions

server = SparkConnectServer("127.0.0.1", 0)
server.start()
_, port = server.listening_address
spark = SparkSession.builder.remote(f"sc://127.0.0.1:{port}").create()


def save(name: str, rows: DataFrame) -> DataFrame:
    path = str(Path(name).absolute())
    rows.write.format("delta").save(path)
    return spark.read.format("delta").load(path)


bronze = save("bronze", spark.read.json(sys.argv[1]))
silver = save(
    "silver",
    bronze.where("customer_id IS NOT NULL AND cents > 0").selectExpr(
        "order_id",
        "customer_id",
        "upper(country) AS country",
        "CAST(ordered_at AS DATE) AS day",
        "quantity * cents AS revenue",
    ),
)
totals = functions.count("*").alias("orders"), functions.sum("revenue").alias("revenue")
save("gold", silver.groupBy("country", "day").agg(*totals))
spark.stop()
server.stop()
