"""Data skipping and deletion vectors, on a disk and in a store."""

import shutil

import pytest

from headrace.home import Home
from headrace.lake.snapshot import Snapshot
from headrace.storage.operations import files_below
from tests.scenarios.sandbox import Sandbox
from tests.storage.stores import KINDS, Shelf

CREATE = """CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES (delta.enableDeletionVectors = true)
    AS SELECT id, id DIV 10 AS p FROM range(60)"""


@pytest.mark.storage
def test_a_skipped_file_is_not_fetched(home, session):
    def fetched(statement, answer):
        shutil.rmtree(cache := home.root / "cache")
        assert session.execute(statement)[0].to_pylist() == answer
        return len(list(cache.glob("*.parquet")))

    session.execute(CREATE)
    assert fetched("SELECT sum(id) FROM t", [sum(range(60))]) == 6
    assert fetched("SELECT p FROM t WHERE id = 25", [2]) == 1
    assert fetched("SELECT count(id) FROM t WHERE p % 3 = 0", [20]) == 2
    assert fetched("MERGE INTO t USING (SELECT 31 AS k) ON id = k WHEN MATCHED THEN DELETE", [1]) == 1
    assert fetched("SELECT count(id) FROM t WHERE p = 3", [9]) == 1
    assert fetched("SELECT count(id) FROM t WHERE p = 3", [9]) == 1


@pytest.mark.parametrize(
    "kind", [pytest.param(None, marks=pytest.mark.long), *(pytest.param(k, marks=pytest.mark.storage) for k in KINDS)]
)
def test_only_the_deletion_vectors_of_commits_outlast_a_kill(kind, tmp_path):
    sandbox = Sandbox(tmp_path)
    home = Shelf(kind).home(sandbox.project) if kind else Home(sandbox.home)
    sandbox.run(["sql", CREATE])
    sandbox.run(["sql", "DELETE FROM t WHERE id = 1"], None, {"HEADRACE_FAULT": "files_written"})
    sandbox.run(["sql", "DELETE FROM t WHERE id = 12"], None, {"HEADRACE_FAULT": "committed"})
    upkeep = "SET spark.databricks.delta.retentionDurationCheck.enabled = false; VACUUM t RETAIN 0 HOURS"
    [table] = home.tables.glob("*/*/*")
    for statement in ("DELETE FROM t WHERE id = 23", f"DELETE FROM t WHERE id = 24; {upkeep}"):
        sandbox.run(["sql", statement])
        stored = {parts[0] for parts in files_below(table) if parts[0].startswith("deletion_vector_")}
        assert stored == {file.vector.path for file in Snapshot(table).files if file.vector}
    total = sandbox.run(["sql", "-o", "json", "SELECT sum(id) AS n FROM t"]).json
    assert total == [{"n": sum(range(60)) - 12 - 23 - 24}]
