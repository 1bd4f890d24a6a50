"""A Spark Connect server. It prints its port, and ends when its stdin closes."""

import sys
from typing import Any

from pyspark.sql import SparkSession

settings = {"spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin", "spark.connect.grpc.binding.port": "0"}
spark: Any = SparkSession.builder.config(map=dict(settings)).getOrCreate()
spark.sql("CREATE DATABASE warm_up")
service = getattr(getattr(spark._jvm, "org.apache.spark.sql.connect.service.SparkConnectService$"), "MODULE$")
print(service.localPort(), flush=True)
sys.stdin.read()
spark.stop()
