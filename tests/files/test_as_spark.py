"""spark.read and DataFrameWriter give the schemas, rows, files and errors that Apache Spark gave."""

import json

import pyarrow.parquet as pq
import pytest

from headrace.errors import HeadraceError
from headrace.files import Reader, write_files
from headrace.home import Home
from tests.files import record_spark
from tests.files.scenarios import answer_of, load_cases, options_of, read, save_files, written_files
from tests.files.tables import TABLES


def _recorded(kind):
    answers = record_spark.recorded(kind)
    for name, case in load_cases(f"{kind}_cases.yml").items():
        marks = [pytest.mark.xfail(reason=case["differs"], raises=AssertionError)] if "differs" in case else []
        yield pytest.param(case, answers[name], id=name, marks=marks)


@pytest.mark.parametrize(("case", "expected"), list(_recorded("spark")))
def test_read(case, expected, tmp_path):
    folder = tmp_path / "in"
    save_files(folder, case["files"], case["format"])
    paths = [folder / path for path in case.get("load", [""])]
    try:
        schema, table, _ = read(
            Home(tmp_path), Reader.SPARK_READ, case["format"], paths, options_of(case, folder), case.get("schema")
        )
        answer = answer_of(case, schema, table)
    except HeadraceError as error:
        answer = {"error": error.name.partition(".")[0]}
    assert json.loads(json.dumps(answer)) == expected


@pytest.mark.parametrize(("case", "expected"), list(_recorded("write")))
def test_write(case, expected, tmp_path):
    pq.write_table(TABLES[case["rows"]], tmp_path / "rows.parquet")
    out, options, keys = tmp_path / "out", options_of(case, tmp_path), case.get("partition_by", [])
    try:
        write_files(Home(tmp_path), tmp_path, case["format"], str(out), options, mode="error", partition_by=keys)
        answer = written_files(out)
    except HeadraceError as error:
        answer = {"error": error.name.partition(".")[0]}
    assert answer == expected


@pytest.mark.spark
@pytest.mark.parametrize("kind", record_spark.RECORDINGS)
def test_recording_is_current(kind):
    assert record_spark.ask_all(record_spark.connect(), kind) == record_spark.recorded(kind)
