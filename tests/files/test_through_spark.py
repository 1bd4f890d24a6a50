"""Files as users meet them: through a session, with an engine reading what was staged."""

import pytest
from pyspark.errors import AnalysisException
from pyspark.sql import functions as f

from headrace.files.formats import json_files
from tests.files.scenarios import save_files

VOLUME = "/Volumes/c/s/v"


@pytest.fixture
def save(home):
    return lambda files: save_files(home.volumes / "c/s/v", files, "")


def rows(frame):
    return [tuple(row) for row in frame.collect()]


def test_a_missing_path_is_an_error(spark):
    with pytest.raises(AnalysisException) as raised:
        spark.read.json(f"{VOLUME}/nope").collect()
    assert raised.value.getCondition() == "PATH_NOT_FOUND"


def test_each_row_knows_its_file(spark, save):
    save({f"{n}.json": f'{{"n": {n}}}' for n in range(200)})
    frame = spark.read.json([f"{VOLUME}/{n}.json" for n in range(200)])
    assert frame.columns == ["n"]
    named = frame.select("n", "_metadata.file_path", f.input_file_name()).orderBy("n")
    assert [(n, path, name.endswith(path)) for n, path, name in rows(named)] == [
        (n, f"{VOLUME}/{n}.json", True) for n in range(200)
    ]


def test_the_engine_reads_both_routes_as_one_table(spark, save, monkeypatch):
    monkeypatch.setattr(json_files, "BULK_BYTES", 1)
    save({"p=1/a.json": '{"n": 1, "l": [{"x": 1.5}]}', "p=2/b.json": '{"n": "two", "l": []}'})
    frame = spark.sql(
        "SELECT n, l, p, _rescued_data IS NULL, _metadata.file_name "
        f"FROM read_files('{VOLUME}', format => 'json', schemaHints => 'n int') ORDER BY p"
    )
    assert rows(frame) == [(1, [(1.5,)], 1, True, "a.json"), (None, [], 2, False, "b.json")]


def test_binary_files(spark, save):
    save({"a.bin": "abc"})
    frame = spark.read.format("binaryFile").load(VOLUME).select("path", "length", "content")
    assert rows(frame) == [(f"dbfs:{VOLUME}/a.bin", 3, b"abc")]


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_what_is_written_reads_back(spark, format):
    frame = spark.sql(
        "SELECT * FROM VALUES (1, 'a,\"b\"', TIMESTAMP'2024-01-02 03:04:05.678', 1.50, 'x/y'), "
        "(2, NULL, NULL, NULL, NULL) AS t(n, s, t, d, p)"
    )
    frame.write.format(format).option("header", True).partitionBy("p").save(f"{VOLUME}/out")
    back = spark.read.format(format).schema(frame.schema).option("header", True).load(f"{VOLUME}/out")
    assert rows(back.orderBy("n")) == rows(frame.orderBy("n"))
