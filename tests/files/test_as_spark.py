"""spark.read gives the schemas, rows and errors that Apache Spark gave."""

import json

import pytest

from headrace.errors import HeadraceError
from headrace.files import Reader
from headrace.home import Home
from tests.files import record_spark
from tests.files.scenarios import answer_of, load_cases, options_of, read, write_files

CASES = load_cases("spark_cases.yml")
ANSWERS = json.loads(record_spark.ANSWERS.read_text(encoding="utf-8"))


def _marked(name):
    reason = CASES[name].get("differs")
    return pytest.param(name, marks=[pytest.mark.xfail(reason=reason, raises=AssertionError)] if reason else [])


@pytest.mark.parametrize("name", [_marked(name) for name in CASES])
def test_answer_is_sparks(name, tmp_path):
    case, folder = CASES[name], tmp_path / "in"
    write_files(folder, case["files"], case["format"])
    paths = [folder / path for path in case.get("load", [""])]
    try:
        schema, table, _ = read(
            Home(tmp_path), Reader.SPARK_READ, case["format"], paths, options_of(case, folder), case.get("schema")
        )
        answer = answer_of(case, schema, table)
    except HeadraceError as error:
        answer = {"error": error.name.partition(".")[0]}
    assert json.loads(json.dumps(answer)) == ANSWERS[name]


@pytest.mark.spark
def test_recording_is_current(tmp_path):
    spark = record_spark.connect()
    answers = {name: record_spark.ask_spark(spark, CASES[name], tmp_path / str(n)) for n, name in enumerate(CASES)}
    assert json.loads(json.dumps(answers)) == ANSWERS
