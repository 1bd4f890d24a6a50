"""The pipeline for Apache Spark, which has no expectations and needs the schema of a file stream."""

from pyspark import pipelines as dp
from pyspark.sql import DataFrame, SparkSession

spark = SparkSession.active()
SCHEMA = "order_id BIGINT, customer_id BIGINT, country STRING, ordered_at STRING, quantity BIGINT, cents BIGINT"
LANDING = str(spark.conf.get("medallion.landing"))


@dp.table  # type: ignore[arg-type]
def bronze() -> DataFrame:
    return spark.readStream.schema(SCHEMA).json(LANDING)


@dp.table  # type: ignore[arg-type]
def silver() -> DataFrame:
    valid = spark.readStream.table("bronze").where("customer_id IS NOT NULL AND cents > 0")
    return valid.selectExpr(
        "order_id",
        "customer_id",
        "upper(country) AS country",
        "CAST(ordered_at AS DATE) AS day",
        "quantity * cents AS revenue",
    )


@dp.materialized_view  # type: ignore[arg-type]
def gold() -> DataFrame:
    return spark.sql("SELECT country, day, count(*) AS orders, sum(revenue) AS revenue FROM silver GROUP BY ALL")
