"""Our checkpoints hold what `deltalake` writes for the same log."""

import json
import random
import shutil
import time

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from pyspark.sql import types as t

from headrace.lake import log
from headrace.lake.checkpoints import write_checkpoint
from headrace.lake.snapshot import Snapshot

SCHEMA = t.StructType().add("n", t.LongType()).add("p", t.StringType())
FEATURES = {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors", "domainMetadata"]}
DAY = 86_400_000


def commits(seed):
    """Files come, go, get deletion vectors and come back. Some removals and markers are past their retention."""
    chance, live, now = random.Random(seed), {}, int(time.time() * 1000)
    metadata = {"id": "x", "format": {"provider": "parquet", "options": {}}, "schemaString": SCHEMA.json()}
    metadata |= {
        "partitionColumns": ["p"],
        "configuration": {"delta.setTransactionRetentionDuration": "interval 5 days"},
    }
    yield [{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **FEATURES}}, {"metaData": metadata}]
    for version in range(1, 13):
        actions = []
        for number in chance.sample(range(8), 3):
            if former := live.pop(number, None):
                actions.append({"remove": {**former, "deletionTimestamp": now - chance.choice([0, 9]) * DAY}})
            if not former or chance.random() < 0.5:
                live[number] = {"path": f"p=a%20b/{number}.parquet", "size": 9, "dataChange": True}
                live[number]["partitionValues"] = {"p": "a b" if number else None}
                if former:
                    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": version, "sizeInBytes": 34}
                    live[number]["deletionVector"] = vector | {"cardinality": 1}
                actions.append({"add": {**live[number], "modificationTime": version, "stats": '{"numRecords":5}'}})
        writer = chance.choice("abc")
        actions.append({"txn": {"appId": writer, "version": version, "lastUpdated": now - (writer == "c") * 9 * DAY}})
        domain = {"domain": chance.choice("de"), "configuration": str(version), "removed": chance.random() < 0.3}
        actions += [{"domainMetadata": domain}, {"metaData": metadata | {"description": str(version)}}][: version % 3]
        yield actions


def contents(table):
    def plain(action):
        return {key: value for key, value in action.items() if value is not None and key != "dataChange"}

    rows = pq.read_table(log.log_folder(table) / f"{12:020}.checkpoint.parquet").to_pylist()
    found = ((kind, plain(action)) for row in rows for kind, action in row.items() if action)
    return sorted(json.dumps(each, sort_keys=True) for each in found if not each[1].get("removed"))


@pytest.mark.parametrize("seed", range(4))
def test_checkpoints_that_build_on_each_other_equal_one_of_the_whole_log(tmp_path, seed):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    for version, actions in enumerate(commits(seed)):
        log.write_commit(ours, version, actions)
    shutil.copytree(ours, theirs)
    DeltaTable(theirs).create_checkpoint()
    if seed % 2:
        DeltaTable(ours, version=2).create_checkpoint()

    for version in (4, 8, 12):
        write_checkpoint(ours, Snapshot(ours).definition, version, 4)

    assert contents(ours) == contents(theirs)
    assert pq.read_metadata(log.log_folder(ours) / f"{4:020}.checkpoint.parquet").created_by.startswith("parquet-cpp")
    for version in range(12):
        (log.log_folder(ours) / log.commit_name(version)).unlink()
    assert len(DeltaTable(ours).file_uris()) == len(Snapshot(ours).files) == len(Snapshot(theirs).files)
