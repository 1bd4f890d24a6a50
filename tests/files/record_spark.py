"""Asks Apache Spark for its answers to spark_cases.yml. Run as a module, it stores them."""

import json
import re
import tempfile
from pathlib import Path

import pyarrow as pa

from tests.files.scenarios import HERE, answer_of, load_cases, options_of, write_files

ANSWERS = HERE / "spark_answers.json"


def connect():
    from pyspark.sql.connect.session import SparkSession

    from headrace.engine.spark import local_spark_address

    spark = SparkSession.builder.remote(local_spark_address()).create()
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    return spark


def ask_spark(spark, case, folder):
    write_files(folder, case["files"], case["format"])
    reader = spark.read.format(case["format"]).options(**options_of(case, folder))
    if "schema" in case:
        reader = reader.schema(case["schema"])
    try:
        frame = reader.load([str(folder / path) for path in case.get("load", [""])])
        return answer_of(case, frame.schema, frame.toArrow() if frame.columns else pa.table({}))
    except Exception as error:
        condition = re.search(r"\[([A-Z_]{5,})[A-Z_.]*\]", str(error))
        if condition is None:
            raise
        return {"error": condition[1]}


def record(spark):
    lines = []
    for name, case in load_cases("spark_cases.yml").items():
        with tempfile.TemporaryDirectory() as folder:
            answer = ask_spark(spark, case, Path(folder))
        lines.append(f"{json.dumps(name)}: {json.dumps(answer, ensure_ascii=False)}")
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    record(connect())
