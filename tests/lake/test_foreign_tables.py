"""Tables that Apache Spark with Delta Lake wrote: read and changed on both engines, and then read by Spark."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, QueryBuilder
from pyspark.sql.connect.session import SparkSession

from headrace.engine.spark import local_spark_address
from headrace.lake import log
from headrace.lake.snapshot import Snapshot
from headrace.plans import relations
from headrace.session import open_session
from headrace.views import Policy, View, refresh

pytestmark = pytest.mark.spark

ROWS = "SELECT int(id) AS n, id * 10 AS other, int(id % 2) AS p, named_struct('a', id) AS s FROM range(0, 4, 1, 1)"
FEED = "delta.enableChangeDataFeed = true"
#: For each table: its layout, a statement for each later version, and its rows (n, p, s.a) at version 2 and at the end.
TABLES = {
    "vectors": (
        f"PARTITIONED BY (p) TBLPROPERTIES (delta.enableDeletionVectors = true, {FEED})",
        [
            "DELETE FROM {t} WHERE n = 0",
            "DELETE FROM {t} WHERE n = 1",
            "INSERT INTO {t} SELECT 8, 80, 0, named_struct('a', 8L)",
            "UPDATE {t} SET n = 9 WHERE n = 8 OR n = 2",
        ],
        [(2, 0, 2), (3, 1, 3)],
        [(3, 1, 3), (9, 0, 2), (9, 0, 8)],
    ),
    # The column `n` ends up as the one that the files know under another name.
    "mapped": (
        "PARTITIONED BY (p) TBLPROPERTIES (delta.columnMapping.mode = 'name')",
        [
            "ALTER TABLE {t} RENAME COLUMN n TO former",
            "ALTER TABLE {t} RENAME COLUMN other TO n",
            f"ALTER TABLE {{t}} SET TBLPROPERTIES ({FEED})",
            "DELETE FROM {t} WHERE former = 1",
        ],
        [(0, 0, 0), (10, 1, 1), (20, 0, 2), (30, 1, 3)],
        [(0, 0, 0), (20, 0, 2), (30, 1, 3)],
    ),
    # With what a table of Databricks' has by default, and statistics that only a checkpoint's struct holds.
    "everything": (
        """CLUSTER BY (n) TBLPROPERTIES (delta.columnMapping.mode = 'id', delta.enableDeletionVectors = true,
        delta.enableRowTracking = true, delta.checkpointPolicy = 'v2', delta.checkpointInterval = 2,
        delta.enableInCommitTimestamps = true, delta.checkpoint.writeStatsAsJson = false)""",
        [
            f"ALTER TABLE {{t}} SET TBLPROPERTIES ({FEED})",
            "DELETE FROM {t} WHERE n = 1",
            "INSERT INTO {t} SELECT 8, 80, 0, named_struct('a', 8L)",
            "DELETE FROM {t} WHERE n = 2",
        ],
        [(0, 0, 0), (2, 0, 2), (3, 1, 3)],
        [(0, 0, 0), (3, 1, 3), (8, 0, 8)],
    ),
    # The first file holds `n` as INT.
    "widened": (
        "TBLPROPERTIES (delta.enableTypeWidening = true, delta.enableRowTracking = true)",
        [
            "ALTER TABLE {t} SET TBLPROPERTIES (delta.checkpointPolicy = 'v2', delta.checkpointInterval = 3)",
            "ALTER TABLE {t} ALTER COLUMN n TYPE BIGINT",
            f"ALTER TABLE {{t}} SET TBLPROPERTIES ({FEED})",
            "INSERT INTO {t} SELECT 8000000000, 80, 0, named_struct('a', 8L)",
        ],
        [(0, 0, 0), (1, 1, 1), (2, 0, 2), (3, 1, 3)],
        [(0, 0, 0), (1, 1, 1), (2, 0, 2), (3, 1, 3), (8_000_000_000, 0, 8)],
    ),
}
SHOWN = "SELECT n, p, s.a FROM"
#: For each table: the change feed of its last two versions, as (n, `_change_type`).
FEEDS = {
    "vectors": [
        *((2, "update_preimage"), (8, "insert"), (8, "update_preimage")),
        *((9, "update_postimage"), (9, "update_postimage")),
    ],
    "mapped": [(10, "delete")],
    "everything": [(2, "delete"), (8, "insert")],
    "widened": [(8_000_000_000, "insert")],
}
CHANGES = [
    "INSERT INTO {t} (n, p, s) SELECT int(id), int(id % 2), named_struct('a', id) FROM range(40, 46)",
    "UPDATE {t} SET s.a = -n WHERE n IN (3, 30, 41)",
    """MERGE INTO {t} USING (SELECT explode(array(0, 9, 42, 50)) AS k) ON n = k
    WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (n, p) VALUES (k, 1)""",
    """ALTER TABLE {t}
    ADD COLUMNS (s.b STRING, items ARRAY<STRUCT<x: INT, at: TIMESTAMP>>, m MAP<STRING, STRUCT<y: INT>>)""",
    """UPDATE {t} SET s.b = 'b', items = array(named_struct('x', 1, 'at', timestamp_seconds(5))),
    m = map('k', named_struct('y', 2)) WHERE n IN (43, 44)""",
    "ALTER TABLE {t} RENAME COLUMN items.element.x TO z",
    "ALTER TABLE {t} DROP COLUMN s.b",
    "DELETE FROM {t} WHERE n = 44",
]


def apache_spark() -> SparkSession:
    """Not by the builder, which gives Headrace's own session while one is open."""
    return SparkSession(local_spark_address())


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder, spark = tmp_path_factory.mktemp("foreign"), apache_spark()
    for name, (layout, history, *_) in TABLES.items():
        table = f"delta.`{folder / name}`"
        for statement in (f"CREATE TABLE {table} USING delta {layout} AS {ROWS}", *history):
            spark.sql(statement.replace("{t}", table))
    spark.stop()
    assert list((folder / "vectors").glob("deletion_vector_*"))
    return folder


class Foreign:
    """The table `t`, at version 2 until Spark's later commits are let in."""

    def __init__(self, session, name, source, folder):
        self.session, self.name, self._source, self.folder = session, name, source, folder
        self.early, self.final = TABLES[name][2:]
        self.reach(2)
        session.spark.sql("CREATE TABLE t LOCATION :path", {"path": str(folder)})

    def reach(self, version):
        def others(folder, names):
            is_log = folder.endswith("_delta_log")
            later = [n for n in names if is_log and n[0].isdigit() and (int(n[:20]) > version or (log / n).exists())]
            return [*later, "_last_checkpoint"]

        log = self.folder / "_delta_log"
        shutil.copytree(self._source, self.folder, ignore=others, dirs_exist_ok=True)

    def rows(self, query):
        return sorted(tuple(row.values()) for row in self.session.execute(query).to_pylist())

    def stream(self, **options):
        rows = self.session.spark.readStream.options(**options).table("t")
        writer = rows.writeStream.option("checkpointLocation", str(self.folder.with_name("checkpoint")))
        writer.trigger(availableNow=True).toTable("copy").awaitTermination()
        return self.rows(f"{SHOWN} copy")


@pytest.fixture(
    params=[*((name, "embedded") for name in TABLES), ("vectors", "spark"), ("mapped", "spark")], ids="-".join
)
def table(request, written, home, tmp_path):
    name, engine = request.param
    with open_session(home, engine) as session:
        yield Foreign(session, name, written / name, tmp_path / "theirs")


def test_reads_and_views_have_the_rows_of_each_version(table):
    view = View(("main", "default", "v"), relations.sql(f"{SHOWN} t"), Policy.INCREMENTAL)
    refresh(table.session.context, view, pipeline="p")
    assert table.rows("SELECT * FROM v") == table.early
    table.reach(4)
    refresh(table.session.context, view, pipeline="p")
    assert table.rows("SELECT * FROM v") == table.final
    assert table.rows(f"{SHOWN} t VERSION AS OF 2") == table.early
    if not table.session.context.engine.is_embedded:
        return  # Sail might answer these from statistics, or filter on the wrong column.
    assert table.rows("SELECT count(*) FROM t") == [(len(table.final),)]
    assert table.rows(f"{SHOWN} t WHERE p = 1 AND n > 1") == [row for row in table.final if row[1] and row[0] > 1]


def test_a_stream_takes_the_rows(table):
    assert table.stream() == table.early
    table.reach(4)
    appended = [row for row in table.final if row[2] == 8 and table.name != "vectors"] or [(8, 0, 8)]
    assert table.stream(skipChangeCommits=True) == sorted([*table.early, *appended * (table.name != "mapped")])


def test_the_change_feed_has_the_rows_that_changed(table):
    table.reach(4)
    assert table.rows("SELECT n, _change_type FROM table_changes('t', 3)") == FEEDS[table.name]


def test_spark_reads_what_we_change_and_we_read_on(table):
    """The same statements go to a plain copy, which tells the right rows."""
    session, spark, name = table.session, apache_spark(), f"delta.`{table.folder}`"
    table.reach(4)
    session.execute(f"CREATE TABLE plain TBLPROPERTIES ({FEED}) AS SELECT * FROM t")
    for statement in CHANGES[: None if session.context.engine.is_embedded else 3]:
        for target in ("t", "plain"):
            session.execute(statement.replace("{t}", target))

    def both(query):
        text = f"SELECT to_json(struct(*)) AS row FROM ({query})"
        theirs = sorted(tuple(row) for row in spark.sql(text.replace("{t}", name)).collect())
        assert table.rows(text.replace("{t}", "t")) == theirs
        return theirs

    assert both("SELECT * FROM {t}") == table.rows("SELECT to_json(struct(*)) FROM plain")
    feed = spark.read.options(readChangeFeed=True, startingVersion=5, endingVersion=7).load(str(table.folder), "delta")
    theirs = sorted(tuple(row) for row in feed.select("n", "_change_type").collect())
    assert theirs == table.rows("SELECT n, _change_type FROM table_changes('plain', 1, 3)")
    assert theirs == table.rows("SELECT n, _change_type FROM table_changes('t', 5, 7)")
    if not session.context.engine.is_embedded:
        return
    assert list(
        log.log_folder(table.folder).glob(f"{10 if table.name in ('vectors', 'mapped') else 12:020}.checkpoint.*")
    )
    if table.name != "widened":  # `deltalake` reads no such table.
        found = QueryBuilder().register("t", DeltaTable(table.folder)).execute("SELECT n FROM t").read_all()
        assert sorted(pa.table(found)["n"].to_pylist()) == [n for (n,) in table.rows("SELECT n FROM plain")]
    session.execute("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
    for statement in ("REORG TABLE t APPLY (PURGE)", "OPTIMIZE t", "VACUUM t RETAIN 0 HOURS"):
        session.execute(statement)
    spark.sql(f"UPDATE {name} SET n = 46 WHERE n = 45")
    session.execute("UPDATE plain SET n = 46 WHERE n = 45")
    assert both("SELECT * FROM {t} WHERE n > 0") == table.rows("SELECT to_json(struct(*)) FROM plain WHERE n > 0")
    if table.name == "everything":
        ids = [row[0] for row in spark.sql(f"SELECT _metadata.row_id FROM {name}").collect()]
        assert len(set(ids) - {None}) == len(ids)
        assert spark.sql(f"DESCRIBE DETAIL {name}").first().clusteringColumns == ["n"]
        assert Snapshot(table.folder).definition.cluster_by == ("n",)
    session.execute("CREATE OR REPLACE TABLE t AS SELECT 1 AS n, named_struct('new', 2) AS s")
    assert both("SELECT * FROM {t}") == [('{"n":1,"s":{"new":2}}',)]
    spark.stop()


@pytest.mark.parametrize("engine", ["embedded", "spark"])
def test_spark_reads_our_deletion_vectors(home, engine):
    with open_session(home, engine) as session:
        session.execute(
            """CREATE TABLE t TBLPROPERTIES (delta.enableDeletionVectors = true, delta.checkpointInterval = 2) AS
            SELECT id, md5(string(id)) AS s, timestamp_seconds(id) AS at, parse_json(string(id)) AS v
            FROM range(200000)"""
        )
        session.execute("DELETE FROM t WHERE id % 1000 = 7")
        session.execute("UPDATE t SET s = 'new' WHERE id BETWEEN 70000 AND 140000")
        folder = session.execute("DESCRIBE DETAIL t")["location"][0].as_py()
        query = "SELECT count(*) n, sum(id) s, count_if(s = 'new') c, sum(v::int) v, sum(unix_seconds(at)) a FROM {}"
        spark, total = apache_spark(), sum(n for n in range(200000) if n % 1000 != 7)
        theirs = spark.sql(query.format(f"delta.`{folder}`")).first().asDict()
        spark.stop()
        assert session.execute(query.format("t")).to_pylist() == [theirs]
        assert list(theirs.values()) == [199800, total, 69931, total, total]


def test_sparks_timestamps_and_shredded_variants_outlast_an_update(session, tmp_path):
    name, spark = f"delta.`{tmp_path / 't'}`", apache_spark()
    spark.sql(
        f"""CREATE TABLE {name} USING delta
        TBLPROPERTIES (delta.enableDeletionVectors = true, delta.enableVariantShredding = true) AS
        SELECT id, timestamp_seconds(id) AS at, parse_json(concat('{{"a":', id, '}}')) AS v FROM range(0, 3, 1, 1)"""
    )
    session.spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    assert session.execute(f"SELECT sum(v:a::int) FROM {name}")[0].to_pylist() == [3]
    assert "typed_value" in str(pq.read_schema(next((tmp_path / "t").glob("*.parquet"))))
    session.execute(f"UPDATE {name} SET id = 9 WHERE id = 1")
    query = f"SELECT id, unix_seconds(at) AS at, variant_get(v, '$.a', 'int') AS a FROM {name} ORDER BY id"
    theirs = [found.asDict() for found in spark.sql(query).collect()]
    spark.stop()
    assert session.execute(query).to_pylist() == theirs
    assert [tuple(row.values()) for row in theirs] == [(0, 0, 0), (2, 2, 2), (9, 1, 1)]


def test_a_clone_is_a_plain_table_of_ours(table):
    table.session.execute("CREATE TABLE u CLONE t")
    table.session.execute("UPDATE u SET p = p")
    assert table.rows(f"{SHOWN} u") == table.early


def test_sparks_timestamps_and_maps_read_beside_ours(session, tmp_path):
    name, row = f"delta.`{tmp_path / 't'}`", "SELECT timestamp_seconds(5) AS at, map(1, struct(2 AS a)) AS m, 1 AS p"
    spark = apache_spark()
    spark.sql(f"CREATE TABLE {name} USING delta AS {row}")
    session.execute(f"INSERT INTO {name} {row}")
    session.execute(f"ALTER TABLE {name} RENAME COLUMN p TO q")
    spark.sql(f"INSERT INTO {name} {row}")
    query = f"SELECT unix_seconds(at) AS at, m[1].a AS a, q FROM {name}"
    theirs = [found.asDict() for found in spark.sql(query).collect()]
    spark.stop()
    assert session.execute(query).to_pylist() == theirs == [{"at": 5, "a": 2, "q": 1}] * 3
