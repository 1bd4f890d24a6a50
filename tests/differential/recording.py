"""The answers of Apache Spark with Delta Lake, one line for each case, in `recorded/TOPIC.json`.

`python -m tests.differential.recording [TOPIC ...]` records them anew.
"""

from __future__ import annotations

import json
import sys
from functools import cache
from pathlib import Path

from pyspark.sql import SparkSession

from headrace.engine.spark import local_spark_address
from tests.differential.corpus import TOPICS, Case, topic_cases
from tests.differential.running import Answer, run_case

_FOLDER = Path(__file__).with_name("recorded")


def recorded_answer(case: Case) -> Answer:
    return recorded_topic(case.topic)[case.name]


@cache
def recorded_topic(topic: str) -> dict[str, Answer]:
    answers: dict[str, Answer] = json.loads((_FOLDER / f"{topic}.json").read_text(encoding="utf-8"))
    return answers


def apache_spark() -> SparkSession:
    """PySpark's own client on the local server, with none of Headrace between them."""
    return SparkSession.builder.remote(local_spark_address()).create()


def record(spark: SparkSession, topic: str) -> None:
    lines = []
    for case in topic_cases(topic):
        answer = run_case(spark, case)
        if answer.get("error") != case.error:
            print(f"{case.id} expects {case.error or 'rows'} but gives {answer.get('error', 'rows')}", file=sys.stderr)
        lines.append(f"{json.dumps(case.name)}: {json.dumps(answer, ensure_ascii=False, separators=(',', ':'))}")
    (_FOLDER / f"{topic}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    session = apache_spark()
    for name in sys.argv[1:] or TOPICS:
        record(session, name)
    session.stop()
