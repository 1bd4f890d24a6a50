"""Asks Apache Spark for its answers to spark_cases.yml and write_cases.yml. Run as a module, it stores them."""

import json
import re
import tempfile
from pathlib import Path

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_schema

from tests.files.scenarios import HERE, answer_of, load_cases, options_of, save_files, written_files
from tests.files.tables import TABLES


def connect():
    from pyspark.sql.connect.session import SparkSession

    from headrace.engine.spark import local_spark_address

    spark = SparkSession.builder.remote(local_spark_address()).create()
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    return spark


def ask_spark(spark, case, folder):
    save_files(folder, case["files"], case["format"])
    reader = spark.read.format(case["format"]).options(**options_of(case, folder))
    if "schema" in case:
        reader = reader.schema(case["schema"])
    try:
        frame = reader.load([str(folder / path) for path in case.get("load", [""])])
        return answer_of(case, frame.schema, frame.toArrow() if frame.columns else pa.table({}))
    except Exception as error:
        return _condition(error)


def ask_spark_to_write(spark, case, folder):
    rows = TABLES[case["rows"]]
    writer = (
        spark.createDataFrame(rows, from_arrow_schema(rows.schema, prefer_timestamp_ntz=True))
        .coalesce(1)
        .write.format(case["format"])
    )
    try:
        writer.options(**options_of(case, folder)).partitionBy(case.get("partition_by", [])).save(str(folder / "out"))
    except Exception as error:
        return _condition(error)
    return written_files(folder / "out")


def _condition(error):
    condition = re.search(r"\[([A-Z_]{5,})[A-Z_.]*\]", str(error))
    return {"error": condition[1] if condition else "without a name"}


RECORDINGS = {"spark": ask_spark, "write": ask_spark_to_write}


def ask_all(spark, kind):
    answers = {}
    for name, case in load_cases(f"{kind}_cases.yml").items():
        with tempfile.TemporaryDirectory() as folder:
            answers[name] = json.loads(json.dumps(RECORDINGS[kind](spark, case, Path(folder))))
    return answers


def recorded(kind):
    return json.loads((HERE / f"{kind}_answers.json").read_text(encoding="utf-8"))


if __name__ == "__main__":
    session = connect()
    for each in RECORDINGS:
        lines = [json.dumps({name: got}, ensure_ascii=False)[1:-1] for name, got in ask_all(session, each).items()]
        (HERE / f"{each}_answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
