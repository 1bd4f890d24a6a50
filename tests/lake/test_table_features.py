"""Table features that only other programs set: each is kept up, or refused by name. See also test_foreign_tables.py."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException

from headrace.lake import log
from headrace.lake.snapshot import Snapshot


def field(name: str, number: int, kind: object = "integer") -> dict:
    metadata = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": f"col-{number}"}
    return {"name": name, "type": kind, "nullable": True, "metadata": metadata}


def make(session, folder: Path, writers=(), readers=(), partition_by=(), **properties: str) -> None:
    """An empty table `t`."""
    fields = [field("n", 1), field("p", 2, "string"), field("s", 3, {"type": "struct", "fields": [field("a", 4)]})]
    features = {"readerFeatures": list(readers), "writerFeatures": [*readers, *writers]}
    metadata = {"id": "1", "format": {"provider": "parquet", "options": {}}, "partitionColumns": list(partition_by)}
    metadata["schemaString"] = json.dumps({"type": "struct", "fields": fields})
    metadata["configuration"] = {f"delta.{key}": value for key, value in properties.items()}
    log.log_folder(folder).mkdir(parents=True)
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, **features}
    log.write_commit(folder, 0, [{"commitInfo": {"timestamp": 1}}, {"protocol": protocol}, {"metaData": metadata}])
    session.execute(f"CREATE TABLE t LOCATION '{folder}'")


def rows(session, query: str) -> list[tuple]:
    return [tuple(row.values()) for row in session.execute(query).to_pylist()]


@pytest.mark.parametrize("mode", ["name", "id"])
def test_a_mapped_table_gets_physical_names_and_ids_and_is_renamed_in_place(session, tmp_path, mode):
    properties = {"columnMapping.mode": mode, "columnMapping.maxColumnId": "7", "enableDeletionVectors": "true"}
    make(
        session, folder := tmp_path / "t", readers=["columnMapping", "deletionVectors"], partition_by="p", **properties
    )
    session.execute("INSERT INTO t VALUES (1, 'x', struct(10)), (2, 'x', struct(20))")
    (file,) = Snapshot(folder).files
    stored = pq.read_schema(file.location(folder))
    assert (stored.names, stored.field(2).type[0].metadata) == (
        ["col-1", "col-2", "col-3"],
        {b"PARQUET:field_id": b"4"},
    )
    assert (file.partition, json.loads(file.stats)["maxValues"]) == (
        {"col-2": "x"},
        {"col-1": 2, "col-3": {"col-4": 20}},
    )
    for change in ("RENAME COLUMN p TO q", "RENAME COLUMN s.a TO b", "DROP COLUMN n", "ADD COLUMN n INT"):
        session.execute(f"ALTER TABLE t {change}")
    assert Snapshot(folder).files == (file,)
    assert Snapshot(folder).definition.properties["delta.columnMapping.maxColumnId"] == "8"
    session.execute(f"ALTER TABLE t SET TBLPROPERTIES (delta.columnMapping.mode = '{mode}')")
    session.execute("UPDATE t SET n = 5 WHERE s.b = 20 AND q = 'x' AND n IS NULL")
    assert rows(session, "SELECT q, s.b, n FROM t ORDER BY 2") == [("x", 10, None), ("x", 20, 5)]
    assert rows(session, "SHOW PARTITIONS t") == [("x",)]
    for change in (
        "SET TBLPROPERTIES (delta.columnMapping.mode = 'none')",
        "UNSET TBLPROPERTIES (delta.columnMapping.mode)",
    ):
        with pytest.raises(PySparkException, match=r"NOT_SUPPORTED.*changing delta.columnMapping.mode"):
            session.execute(f"ALTER TABLE t {change}")
    session.execute("ALTER TABLE t ADD COLUMN v VARIANT")
    session.execute("UPDATE t SET v = parse_json('[1]') WHERE n = 5")
    assert rows(session, "SELECT s.b, to_json(v) FROM t ORDER BY 1") == [(10, None), (20, "[1]")]
    session.execute("RESTORE t TO VERSION AS OF 1")
    session.execute("ALTER TABLE t ADD COLUMN z INT")
    assert rows(session, "SELECT n, p, s.a, z FROM t ORDER BY 1") == [(1, "x", 10, None), (2, "x", 20, None)]


def test_rows_get_ids_and_commits_their_timestamps(session, tmp_path):
    features = ["rowTracking", "domainMetadata", "inCommitTimestamp"]
    switches = dict.fromkeys(("enableRowTracking", "enableInCommitTimestamps", "enableDeletionVectors"), "true")
    make(session, folder := tmp_path / "t", features, ["deletionVectors"], **switches)
    session.execute("INSERT INTO t (n) VALUES (1), (2), (3)")
    session.execute("ALTER TABLE t SET TBLPROPERTIES (delta.enableInCommitTimestamps = true, a = 1)")
    session.execute("UPDATE t SET n = 4 WHERE n = 2")
    assert [tuple(file.carried.values()) for file in Snapshot(folder).files] == [(0, 1), (3, 3)]
    assert json.loads(Snapshot(folder).domains["delta.rowTracking"]) == {"rowIdHighWaterMark": 3}
    first, last = (log.read_commit(folder, version).info for version in (1, 3))
    assert first["inCommitTimestamp"] < last["inCommitTimestamp"]
    assert [info["tags"]["delta.rowTracking.preserved"] for info in (first, last)] == ["true", "false"]


@pytest.mark.parametrize("feature", ["icebergCompatV2", "somethingNew"])
def test_a_table_with_another_writer_feature_is_read_and_not_changed(session, tmp_path, feature):
    make(session, tmp_path / "t", [feature])
    assert rows(session, "SELECT * FROM t") == []
    for statement in ("INSERT INTO t (n) VALUES (1)", "DELETE FROM t", "VACUUM t", "ALTER TABLE t ADD COLUMN z INT"):
        with pytest.raises(PySparkException, match=f"NOT_SUPPORTED.*changing a Delta table that uses {feature}"):
            session.execute(statement)
    assert log.versions(tmp_path / "t") == [0]


def test_a_table_with_another_reader_feature_is_refused(session, tmp_path):
    with pytest.raises(PySparkException, match=r"NOT_SUPPORTED.*reading a Delta table that uses catalogManaged"):
        make(session, tmp_path / "t", readers=["catalogManaged"])


def test_a_table_with_collations_keeps_them_when_it_is_written(session, tmp_path):
    make(session, folder := tmp_path / "t", writers=["collations", "domainMetadata"])
    session.execute("ALTER TABLE t ALTER COLUMN p TYPE STRING COLLATE UTF8_LCASE")
    session.execute("INSERT INTO t VALUES (1, 'x', NULL)")
    assert rows(session, "SELECT n FROM t WHERE p = 'X'") == [(1,)]
    assert "collations" in Snapshot(folder).protocol.writer_features
