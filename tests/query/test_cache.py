"""cache, checkpoint, inputFiles and observe."""

import pytest
from pyspark import StorageLevel
from pyspark.sql import Observation
from pyspark.sql import functions as F


@pytest.fixture
def table(spark):
    spark.sql("CREATE TABLE t AS SELECT * FROM VALUES (1, 'a'), (2, 'b') AS t(id, k)")
    return spark.table("t")


def values(frame):
    return sorted(map(tuple, frame.collect()))


def test_random_values_hold_until_unpersisted(spark):
    frame = spark.range(3).withColumn("u", F.expr("uuid()")).withColumn("r", F.rand()).cache()
    first = values(frame)
    frame.createOrReplaceTempView("v")
    assert values(frame.where("id >= 0")) == values(spark.sql("SELECT * FROM v")) == first
    assert frame.storageLevel == StorageLevel.MEMORY_AND_DISK_DESER
    assert values(frame.unpersist()) != first
    assert frame.storageLevel == StorageLevel.NONE


def test_a_cached_query_holds_until_its_table_changes(spark, table):
    frame = spark.sql("SELECT id, uuid() AS u FROM t").cache()
    first = values(frame)
    frame.write.saveAsTable("copy")
    assert values(spark.table("copy")) == first
    spark.sql("INSERT INTO t VALUES (3, 'c')")
    assert [row[0] for row in values(frame)] == [1, 2, 3]


def test_clearing_the_cache_lets_go_of_every_frame(spark):
    frame = spark.range(1).select(F.expr("uuid()")).cache()
    first = values(frame)
    spark.catalog.clearCache()
    assert values(frame) != first


def test_a_cached_file_read_outlives_the_file(spark, tmp_path):
    (file := tmp_path / "rows.json").write_text('{"a": 1}\n')
    frame = spark.read.json(str(file)).cache()
    assert [name.endswith("rows.json") for name in frame.inputFiles()] == [True]
    assert frame.count() == 1
    file.unlink()
    assert values(frame) == [(1,)]


@pytest.mark.parametrize("keep", ["cache", "localCheckpoint", "checkpoint"])
def test_order_is_kept(spark, keep):
    frame = spark.range(0, 30_000, 1, 4).withColumn("u", F.expr("uuid()")).orderBy(F.desc("id"))
    kept = getattr(frame, keep)()
    assert kept.toArrow()["id"].to_pylist() == list(range(29_999, -1, -1))
    assert kept.first() == kept.first()


def test_aliases_and_column_objects_reach_through_a_cached_frame(table):
    frame = table.alias("a").withColumn("u", F.expr("uuid()")).cache()
    assert values(frame.select("a.id", "u")) == values(frame.select(table["id"], frame["u"]))
    joined = table.alias("a").join(table.alias("b"), F.col("a.id") < F.col("b.id")).cache()
    assert values(joined.select("a.k", "b.k")) == [("a", "b")]


def test_a_checkpoint_does_not_follow_its_table(spark, table):
    kept = table.localCheckpoint()
    spark.sql("DELETE FROM t")
    assert values(kept.select(kept["id"] + 1)) == [(2,), (3,)]


def test_input_files_of_a_table(home, table):
    assert sorted(table.inputFiles()) == sorted(path.as_uri() for path in home.tables.rglob("rows-*.parquet"))


def test_observed_metrics_are_of_the_rows_written(spark, table):
    observation = Observation("load")
    observed = table.observe(observation, F.count("*").alias("rows"), F.max("k").alias("last"))
    observed.where("id > 1").write.mode("overwrite").saveAsTable("t")
    assert observation.get == {"rows": 2, "last": "b"}
    assert values(spark.table("t")) == [(2, "b")]


def test_hashes_and_ranks_by_a_column_that_has_one_value_in_a_stored_file(session):
    session.execute("CREATE TABLE t AS SELECT if(id < 9, 1, NULL) k, if(id < 9, id, NULL) id FROM range(0, 3, 1, 1)")
    stored = session.spark.table("t").localCheckpoint()
    assert [row[0] for row in stored.selectExpr("xxhash64(k)", "id").collect()] == [-6698625589789238999] * 3
    ranked = stored.selectExpr("id", "row_number() OVER (PARTITION BY k ORDER BY id)")
    assert sorted(map(tuple, ranked.collect())) == [(0, 1), (1, 2), (2, 3)]
