"""What becomes of a log's old commits and checkpoints."""

import time

import pytest
from deltalake import DeltaTable
from pyspark.sql import types as t

from headrace.lake import log
from headrace.lake.definition import Definition
from headrace.lake.snapshot import Snapshot, find_snapshot
from headrace.lake.transaction import Transaction

AT_ONCE = {"delta.logRetentionDuration": "0 seconds"}


def commit(table, count, properties=None, writer="test"):
    """Each commit marks its own version."""
    for _ in range(count):
        transaction = Transaction(table, snapshot := find_snapshot(table))
        if not snapshot:
            settings = {"delta.checkpointInterval": "2", **(properties or {})}
            transaction.define(Definition(t.StructType().add("n", t.LongType()), properties=settings))
        transaction.mark(writer, snapshot.version + 1 if snapshot else 0)
        transaction.commit("WRITE")


def checkpoints(table):
    return sorted(int(file.name[:20]) for file in log.log_folder(table).glob("*.checkpoint.parquet"))


def test_old_checkpoints_thin_out_and_every_version_stays_readable(tmp_path):
    commit(tmp_path, 47)

    assert checkpoints(tmp_path) == [2, 20, 38, 40, 42, 44, 46]
    assert [Snapshot(tmp_path, version).marker("test") for version in range(47)] == list(range(47))
    assert DeltaTable(tmp_path, version=33).transaction_version("test") == 33


def test_commits_expire_after_thirty_days_back_to_a_checkpoint(tmp_path, monkeypatch):
    now = time.time()
    for days, count in ((31, 6), (29, 3)):
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda days=days: now - days * 86400)
            patch.setattr("time.time_ns", lambda days=days: int(now - days * 86400) * 10**9)
            commit(tmp_path, count)
    assert log.versions(tmp_path) == list(range(9))

    commit(tmp_path, 2)

    assert (log.versions(tmp_path), checkpoints(tmp_path)) == (list(range(4, 11)), [4, 6, 8, 10])
    assert [Snapshot(tmp_path, version).marker("test") for version in range(4, 11)] == list(range(4, 11))
    assert DeltaTable(tmp_path).transaction_version("test") == 10


@pytest.mark.parametrize(
    ("properties", "writer", "first"),
    [
        (AT_ONCE, "other", (8, 10)),
        (AT_ONCE, "headrace.cdc", (4,)),
        (AT_ONCE | {"delta.enableExpiredLogCleanup": "false"}, "other", (0,)),
    ],
)
def test_the_table_says_what_expires_and_what_a_flow_will_read_stays(tmp_path, properties, writer, first):
    commit(tmp_path, 6, properties, writer)
    commit(tmp_path, 5)

    assert log.versions(tmp_path)[0] in first
    assert find_snapshot(tmp_path).marker(writer) == 5
