"""A table with deletion vectors answers as its twin without them does, to us and to `deltalake`."""

import json
import random
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyspark.errors import PySparkException

from headrace.errors import HeadraceError
from headrace.home import Home
from headrace.lake import log
from headrace.lake.compare import compare_tables
from headrace.lake.deletion_vectors import DeletionVector
from headrace.lake.snapshot import Snapshot
from headrace.lake.transaction import Transaction
from headrace.plans import relations, walk
from headrace.query.execute import prepare
from headrace.query.writing import row_changes
from headrace.session import open_session
from headrace.views import Policy, Technique, View, refresh

ON = "delta.enableDeletionVectors = true"
FEED = "delta.enableChangeDataFeed = true"
NO_RETENTION = "SET spark.databricks.delta.retentionDurationCheck.enabled = false"
ROWS = """SELECT id, int(id % 3) AS p, nullif(string(id % 7), '0') AS s, double(if(id % 5 = 0, 'NaN', '1')) AS x,
    timestamp_seconds(id) AS at, named_struct('a', id, 'm', map('k', array(id))) AS nested FROM range({}, {})"""
SHOWN = "id, p, s, string(x) AS x, unix_seconds(at) AS at, to_json(nested) AS nested"


def folder_of(session, table: str) -> Path:
    return Path(session.execute(f"DESCRIBE DETAIL {table}")["location"][0].as_py())


def rows(session, query: str) -> list[tuple]:
    return sorted((tuple(row.values()) for row in session.execute(query).to_pylist()), key=repr)


def ids_by_deltalake(folder: Path) -> list[int]:
    found = QueryBuilder().register("t", DeltaTable(folder)).execute("SELECT id FROM t").read_all()
    return sorted(pa.table(found)["id"].to_pylist())


def change(draw: random.Random, step: int) -> str:
    low = draw.randrange(70)
    some = [f"id % {draw.randint(2, 9)} = 1", f"s = '{low % 7}'", "s IS NULL", "x > 5", f"p = {low % 3}"]
    some += [f"id BETWEEN {low} AND {low + 9}", f"nested.a = {low}", f"at < timestamp_seconds({low // 3})"]
    where, source = draw.choice(some), f"({ROWS.format(low, low + 12)}) AS new"
    return draw.choice(
        [
            f"DELETE FROM {{t}} WHERE {where}",
            f"DELETE FROM {{t}} WHERE {where} AND 100 / (id - 4) <> 0",
            f"UPDATE {{t}} SET s = 'step {step}', p = (p + 1) % 3 WHERE {where}",
            f"MERGE INTO {{t}} USING {source} ON {{t}}.id = new.id WHEN MATCHED AND new.p = 0 THEN DELETE "
            "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED AND new.id <> 4 THEN INSERT *",
            f"MERGE INTO {{t}} USING (SELECT id AS k FROM range({low}, 200)) ON id = k "
            f"WHEN NOT MATCHED BY SOURCE AND {where} THEN UPDATE SET x = -x",
            f"INSERT INTO {{t}} REPLACE WHERE id BETWEEN {low + 5} AND {low + 9} {ROWS.format(low + 5, low + 8)}",
        ]
    )


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 5))])
def test_a_history_leaves_the_rows_that_it_leaves_without_deletion_vectors(session, monkeypatch, seed):
    """The row 4 is deleted first, and a later condition would fail on it."""
    draw, has_feed, layout = random.Random(seed), seed % 2 == 0, "PARTITIONED BY (p)" * (seed % 3 != 1)
    monkeypatch.setattr(row_changes, "_SMALL_TABLE", 0 if seed < 4 else 1 << 30)
    for table, properties in (("marked", [ON]), ("plain", ["a = 1"])):
        listed = ", ".join([*properties, *[FEED] * has_feed, "delta.checkpointInterval = 3"])
        session.execute(f"CREATE TABLE {table} {layout} TBLPROPERTIES ({listed}) AS {ROWS.format(0, 60)}")
        session.execute(f"DELETE FROM {table} WHERE id = 4")
    total = "SELECT p, count(*) AS n, sum(id) AS total FROM marked GROUP BY p"
    view = View(("main", "default", "v"), relations.sql(total), Policy.INCREMENTAL)
    refresh(session.context, view, pipeline="p")
    folder, seen = folder_of(session, "marked"), {}
    for step in range(5):
        statement = change(draw, step)
        counts = [rows(session, statement.replace("{t}", table)) for table in ("marked", "plain")]
        now = seen[Snapshot(folder).version] = rows(session, f"SELECT {SHOWN} FROM plain")
        assert (counts[0], rows(session, f"SELECT {SHOWN} FROM marked")) == (counts[1], now), statement
        assert ids_by_deltalake(folder) == sorted(row[0] for row in now), statement
        if step % 2:
            assert refresh(session.context, view, pipeline="p").technique != Technique.COMPLETE_RECOMPUTE
            assert rows(session, "SELECT * FROM v") == rows(session, total), statement
    assert any(file.vector for version in seen for file in Snapshot(folder, version).files)
    assert compare_tables(Snapshot(folder), Snapshot(folder_of(session, "plain"))).agrees
    for query in ("SELECT count(*) FROM {}", "SELECT id FROM {} WHERE x > 5", "SELECT min(id), max(at) FROM {}"):
        assert rows(session, query.format("marked")) == rows(session, query.format("plain"))
    if has_feed:
        feed = f"SELECT {SHOWN}, _change_type, _commit_version FROM table_changes('{{}}', 0)"
        assert rows(session, feed.format("marked")) == rows(session, feed.format("plain"))
    version = min(seen)
    assert rows(session, f"SELECT {SHOWN} FROM marked VERSION AS OF {version}") == seen[version]
    for statement in (f"RESTORE marked TO VERSION AS OF {version}", "OPTIMIZE marked", "VACUUM marked RETAIN 0 HOURS"):
        session.execute(NO_RETENTION)
        session.execute(statement)
        assert rows(session, f"SELECT {SHOWN} FROM marked") == seen[version], statement
        refresh(session.context, view, pipeline="p")
        assert rows(session, "SELECT * FROM v") == rows(session, total), statement
    assert ids_by_deltalake(folder) == sorted(row[0] for row in seen[version])


@pytest.fixture
def table(session):
    """The folder of `t`, which has one file with the ids 0 to 99, of which 1 and 2 are deleted."""
    session.execute(f"CREATE TABLE t TBLPROPERTIES ({ON}, {FEED}) AS SELECT id, 0 AS `v` FROM range(0, 100, 1, 1)")
    session.execute("DELETE FROM t WHERE id IN (1, 2)")
    return folder_of(session, "t")


def test_a_change_writes_its_rows_and_a_vector_and_only_under_the_property(session, table):
    (first,) = Snapshot(table).files
    session.execute("UPDATE t SET v = 1 WHERE id = 3")
    old, new = Snapshot(table).files
    assert (old.path, list(old.deleted(table)), new.rows(table)) == (first.path, [1, 2, 3], 1)
    assert json.loads(old.stats) | {"tightBounds": False, "numRecords": 100} == json.loads(old.stats)
    metrics = log.read_commit(table, 2).info["operationMetrics"]
    assert [metrics[f"num{key}"] for key in ("CopiedRows", "RemovedFiles", "DeletionVectorsUpdated")] == ["0", "0", "1"]
    session.execute("ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = false)")
    session.execute("DELETE FROM t WHERE id = 4")
    assert not any(file.vector for file in Snapshot(table).files)
    assert ids_by_deltalake(table) == [0, 3, *range(5, 100)]
    session.execute("CREATE TABLE plain AS SELECT * FROM t")
    session.execute("DELETE FROM plain WHERE id = 5")
    assert DeltaTable(folder_of(session, "plain")).protocol()[:2] == (1, 2)


def test_a_file_whose_last_row_goes_is_removed(session, table):
    session.execute("DELETE FROM t WHERE id % 100 >= 0")
    assert Snapshot(table).files == ()


def test_the_feed_of_a_restore_has_only_the_rows_that_differ(session, table):
    session.execute("RESTORE t TO VERSION AS OF 0")
    session.execute("RESTORE t TO VERSION AS OF 1")
    assert rows(session, "SELECT _commit_version, _change_type, id FROM table_changes('t', 2)") == [
        *((2, "insert", 1), (2, "insert", 2), (3, "delete", 1), (3, "delete", 2))
    ]


def test_streams_leave_out_deleted_rows(session, table, tmp_path):
    def streamed(name: str, **options: object) -> list[tuple]:
        writer = session.spark.readStream.options(**options).table("t").where("id < 5").writeStream
        writer.option("checkpointLocation", str(tmp_path / name)).trigger(availableNow=True).toTable(
            name
        ).awaitTermination()
        return rows(session, f"SELECT id, v FROM {name}")

    assert streamed("a") == streamed("b") == streamed("c", readChangeFeed=True) == [(0, 0), (3, 0), (4, 0)]
    session.execute("UPDATE t SET v = 1 WHERE id = 3")
    with pytest.raises(PySparkException, match="DELTA_SOURCE_TABLE_IGNORE_CHANGES"):
        streamed("a")
    assert streamed("a", skipChangeCommits=True) == [(0, 0), (3, 0), (4, 0)]
    assert streamed("b", ignoreChanges=True) == [(0, 0), (0, 0), (3, 0), (3, 1), (4, 0), (4, 0)]
    assert streamed("c", readChangeFeed=True) == [(0, 0), (3, 0), (3, 0), (3, 1), (4, 0)]


def test_upkeep_clones_and_new_columns(session, table):
    live = rows(session, "SELECT id FROM t")
    session.execute("CREATE TABLE u CLONE t")
    session.execute("ALTER TABLE t ADD COLUMN later STRING")
    session.execute("UPDATE t SET later = 'x' WHERE id = 0 AND later IS NULL")
    assert rows(session, "SELECT id FROM u") == rows(session, "SELECT id FROM t WHERE _metadata.file_size > 0") == live
    session.execute(NO_RETENTION)
    session.execute("VACUUM t RETAIN 1 HOURS")
    assert rows(session, "SELECT id FROM t VERSION AS OF 1") == live
    session.execute("VACUUM t RETAIN 0 HOURS")
    assert len(list(table.glob("deletion_vector_*"))) == 1
    for statement in ("SELECT * FROM t VERSION AS OF 1", "RESTORE t TO VERSION AS OF 1"):
        with pytest.raises(PySparkException, match="FILE_NOT_EXIST"):
            session.execute(statement)
    session.execute("REORG TABLE t APPLY (PURGE)")
    session.execute("VACUUM t RETAIN 0 HOURS")
    assert (rows(session, "SELECT id FROM t"), list(table.glob("deletion_vector_*"))) == (live, [])


def test_a_damaged_vector_is_an_error(session, table):
    (file,) = table.glob("deletion_vector_*")
    file.write_bytes(file.read_bytes()[:-5] + b"\xff" + file.read_bytes()[-4:])
    with pytest.raises(PySparkException, match="DELTA_DELETION_VECTOR_CHECKSUM_MISMATCH"):
        session.execute("SELECT * FROM t")


def test_a_vector_is_found_by_the_protocols_example():
    vector = DeletionVector("u", "ab^-aqEH.-t@S}K{vb[*k^", 4, 40, 6)
    assert vector.path == "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"


def test_an_overtaken_change_saves_its_vector_anew_and_a_failed_one_leaves_none(session, table, monkeypatch):
    commit = Transaction.commit

    def overtaken(self, *arguments, **options):
        monkeypatch.setattr(Transaction, "commit", commit)
        log.write_commit(table, self.version, [{"commitInfo": {"operation": "WRITE", "isBlindAppend": True}}])
        return commit(self, *arguments, **options)

    monkeypatch.setattr(Transaction, "commit", overtaken)
    session.execute("DELETE FROM t WHERE id > 3")
    assert ids_by_deltalake(table) == [0, 3]

    def failing(self, *arguments, **options):
        raise HeadraceError("DELTA_CONCURRENT_WRITE", "Another came first.")

    monkeypatch.setattr(Transaction, "commit", failing)
    with pytest.raises(PySparkException, match="DELTA_CONCURRENT_WRITE"):
        session.execute("DELETE FROM t WHERE id = 3")
    assert len(list(table.glob("deletion_vector_*"))) == 2


def test_another_writers_partitions_odd_names_and_narrow_numbers(session, tmp_path):
    theirs = pa.table({"id": pa.array(range(6), pa.int16()), "a.b c": list("uvwxyz"), "p": ["a/b", None, "é %"] * 2})
    write_deltalake(tmp_path / "t", theirs, partition_by=["p"])
    session.execute(f"CREATE TABLE t LOCATION '{tmp_path / 't'}'")
    session.execute(f"ALTER TABLE t SET TBLPROPERTIES ({ON})")
    wider = session.spark.sql("SELECT 70000 AS id, 'q' AS `a.b c`, 'a/b' AS p")
    wider.write.option("mergeSchema", True).mode("append").saveAsTable("t")
    session.execute("UPDATE t SET id = id + 10 WHERE id < 3")
    assert rows(session, "SELECT * FROM t WHERE p IS NULL OR p > 'b'") == [
        *((11, "v", None), (12, "w", "é %"), (4, "y", None), (5, "z", "é %"))
    ]
    assert ids_by_deltalake(tmp_path / "t") == [3, 4, 5, 10, 11, 12, 70000]


def test_values_of_every_kind_are_read_beside_those_of_files_without_a_vector(session):
    values = """parse_json(if(id = 3, NULL, concat('{"a":', id, '}'))) AS v,
        parse_json('null') AS empty, named_struct('v', parse_json(string(id)), 'n', id) AS inside,
        array(parse_json(string(id))) AS many, NULL AS nothing, CAST('a' AS CHAR(2)) AS c, binary(string(id)) AS b,
        'a' COLLATE UTF8_LCASE AS word, CAST(id AS DECIMAL(30, 2)) AS m, TIMESTAMP_NTZ'2024-01-01' AS n,
        tinyint(id) AS y"""
    session.spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    for table, properties in (("marked", ON), ("plain", "a = 1")):
        session.execute(f"CREATE TABLE {table} TBLPROPERTIES ({properties}) AS SELECT id, {values} FROM range(4)")
        session.execute(f"ALTER TABLE {table} ADD COLUMNS (inside.later INT, later VARIANT)")
        session.execute(f"UPDATE {table} SET id = 9, inside.later = 1 WHERE v:a::int = 1 AND word = 'A'")
        session.execute(f"DELETE FROM {table} WHERE id = 2")
    query = """SELECT id, to_json(v), to_json(empty), to_json(inside.v), inside.later, to_json(many[0]), later IS NULL,
        b, m, n, y, c, nothing FROM {} WHERE word = 'A' """
    assert rows(session, query.format("marked")) == rows(session, query.format("plain"))
    assert len(rows(session, query.format("marked"))) == 3


def test_a_home_may_have_any_name(tmp_path):
    with open_session(Home(tmp_path / "my café #1"), "embedded") as session:
        session.execute(f"CREATE TABLE t TBLPROPERTIES ({ON}) AS SELECT id FROM range(3)")
        session.execute("DELETE FROM t WHERE id = 1")
        assert rows(session, "SELECT id FROM t") == [(0,), (2,)]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
def test_partitions_of_every_type_and_unusual_files_read_alike_with_and_without_a_vector(session, tmp_path, zone):
    moment = datetime(2024, 3, 1, 2, 3, 4, 500)
    kinds = {"i": -1, "b": True, "f": 0.1, "m": Decimal("1.50"), "d": date(1, 1, 1), "s": "a:b/é", "n": moment}
    partitions = {
        name: [value, value, None, None] for name, value in {**kinds, "t": moment.replace(tzinfo=UTC)}.items()
    }
    unusual = {
        "word": pa.array(list("abab")).dictionary_encode(),
        "many": pa.array([[1]] * 4, pa.large_list(pa.int32())),
    }
    write_deltalake(
        folder := tmp_path / "t", pa.table({"id": range(4), **unusual, **partitions}), partition_by=list(partitions)
    )
    session.spark.conf.set("spark.sql.session.timeZone", zone)
    session.execute(f"CREATE TABLE t LOCATION '{folder}'")
    query = "SELECT to_json(struct(*)), unix_micros(t) FROM t WHERE id % 2 = 0"
    before = rows(session, query)
    assert '"word":"a"' in before[0][0]
    session.execute(f"ALTER TABLE t SET TBLPROPERTIES ({ON})")
    session.execute("DELETE FROM t WHERE id % 2 = 1")
    assert all(file.vector for file in Snapshot(folder).files)
    assert rows(session, query) == before


def test_many_partitions_of_another_writer_are_one_scan(session, tmp_path):
    write_deltalake(
        tmp_path / "t", pa.table({"x": [1.0, float("nan")] * 20, "p": [n // 2 for n in range(40)]}), partition_by=["p"]
    )
    query = f"SELECT count(*), sum(p) FROM delta.`{tmp_path / 't'}` WHERE x > 5"
    assert len(list(walk.reads(prepare(relations.sql(query), session.context)))) == 1
    assert rows(session, query) == [(20, sum(range(20)))]


def test_a_column_that_a_file_spells_in_another_case_keeps_its_values(session, tmp_path):
    write_deltalake(folder := tmp_path / "t", pa.table({"id": range(3), "word": list("abc")}))
    commit = log.log_folder(folder) / log.commit_name(0)
    commit.write_text(commit.read_text().replace(r"\"name\":\"word\"", r"\"name\":\"WORD\""))
    session.execute(f"CREATE TABLE t LOCATION '{folder}'")
    session.execute(f"ALTER TABLE t SET TBLPROPERTIES ({ON})")
    session.execute("UPDATE t SET id = 9 WHERE word = 'b'")
    assert session.execute("SELECT * FROM t ORDER BY id")["WORD"].to_pylist() == ["a", "c", "b"]
