"""Rows reach their partitions, and their files, whole and in order."""

import random
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException

from headrace.files import shuffling
from headrace.files.formats import columnar
from headrace.home import Home
from headrace.session import open_session


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with open_session(Home(tmp_path_factory.mktemp("home")), "embedded") as session:
        yield session.spark


@pytest.mark.parametrize("run_bytes", [1, 2**15, 2**30])
def test_each_partition_has_its_rows_in_their_order(run_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(shuffling, "RUN_BYTES", run_bytes)
    chance, expected = random.Random(run_bytes), defaultdict(list)
    floats, texts = [None, float("nan"), 0.0, -0.0, 1.5], [None, "", "null", "a"]
    rows = [{"n": n, "f": chance.choice(floats), "s": chance.choice(texts)} for n in range(500)]
    for row in rows:
        expected[repr({"f": row["f"], "s": row["s"]})].append(row["n"])
    table = pa.Table.from_pylist(rows)
    with shuffling.by_partition((table.slice(at, 50) for at in range(0, 500, 50)), ["f", "s"], tmp_path) as found:
        got = [(repr(each.key.to_pylist()[0]), pa.concat_tables(each.rows())["n"].to_pylist()) for each in found]
    assert sorted(got) == sorted(expected.items())


def test_split_files_are_read_beside_those_of_the_engine(spark):
    query = """SELECT id, int(id % 3) AS `p.q`, map('a', array(id)) AS m, array(struct(id)) AS a, 1.25 * id AS d,
        parse_json(string(id)) AS v, timestamp_seconds(id) AS ts, timestamp_ntz '2020-01-01' AS n, tinyint(id) AS b,
        if(id = 1, double('nan'), 1d) AS f FROM range({})"""
    spark.conf.set("spark.sql.session.timeZone", "Europe/Prague")
    for kept in (["m", "v"], ["a", "v"]):
        six, one = (spark.sql(query.format(count)).drop(*({"m", "a"} - set(kept))) for count in (6, 1))
        six.write.partitionBy("p.q").saveAsTable(name := f"t_{kept[0]}")
        one.write.mode("append").saveAsTable(name)
        assert sorted(map(repr, spark.table(name).collect())) == sorted(map(repr, six.union(one).collect()))
        assert spark.sql(f"DESCRIBE DETAIL {name}").first().numFiles == 4
    spark.conf.unset("spark.sql.session.timeZone")


@pytest.mark.parametrize("compression", ["none", "gzip", "bzip2", "zstd"])
def test_sorted_rows_are_written_in_their_order(spark, tmp_path, compression):
    rows = spark.range(40_000).orderBy("id", ascending=False).coalesce(1)
    rows.write.csv(str(tmp_path / "out"), header=True, compression=compression, encoding="UTF-16")
    (file,) = (tmp_path / "out").glob("part-*")
    assert pa.input_stream(file).read().decode("utf-16").split() == ["id", *map(str, range(39_999, -1, -1))]


def test_a_table_takes_parsed_files_as_they_are_but_no_damaged_one(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "COPY_BYTES", 1)
    pq.write_table(pa.table({"a": range(1000), "b": range(1000, 2000)}), file := tmp_path / "in.parquet")
    rows = spark.read.parquet(str(file))
    rows.write.save(str(tmp_path / "same"))
    assert [each.read_bytes() for each in (tmp_path / "same").glob("*.parquet")] == [file.read_bytes()]
    for number, swapped in enumerate([rows.toDF("b", "a"), rows.selectExpr("b AS a", "a AS b")]):
        swapped.write.save(path := str(tmp_path / str(number)))
        assert spark.read.load(path).agg({"a": "min"}).first()[0] == 1000
    file.write_bytes(b"PAR1" + b"\xff" * 99 + file.read_bytes()[103:])
    with pytest.raises(PySparkException):
        rows.write.save(str(tmp_path / "damaged"))


@pytest.mark.parametrize(("day", "is_marked"), [("2024-01-02", False), ("1500-01-02", True)])
def test_parquet_with_ancient_dates_tells_its_calendar(spark, tmp_path, day, is_marked):
    (rows := spark.sql(f"SELECT DATE '{day}' AS d, 'x' AS s, now() > now() AS b")).write.parquet(str(tmp_path / "out"))
    (file,) = (tmp_path / "out").glob("part-*")
    assert bool(pq.read_metadata(file).metadata) == is_marked
    assert spark.read.option("datetimeRebaseMode", "EXCEPTION").parquet(str(file)).collect() == rows.collect()
