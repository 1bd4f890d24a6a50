"""What another writer's clearing up must not take."""

import psycopg
import pytest
from pyspark.errors import PySparkException

from headrace.engine.connection import Engine
from headrace.home import Home
from headrace.lake.entries import Family
from headrace.query.writing.table_write import writing
from headrace.session import open_session
from tests.scenarios.sandbox import Sandbox

END_LOCKS = """
SELECT pg_terminate_backend(pid, 60000) FROM pg_locks
WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@pytest.mark.postgres
@pytest.mark.parametrize("state_url", ["postgres"], indirect=True)
@pytest.mark.parametrize("write", ["INSERT INTO t VALUES (1)", "COPY INTO t FROM '{}' FILEFORMAT = JSON"])
def test_a_writer_that_lost_its_lock_commits_nothing(write, state_url, tmp_path, monkeypatch):
    (source := tmp_path / "a.json").write_text('{"n": 1}')
    here, there, stage = Home(tmp_path / "here", state_url), Home(tmp_path / "there", state_url), Engine.write_parquet
    for home in (here, there):  # Two hosts: they share the tables, and no file lock.
        home.root.mkdir()
        home.tables.symlink_to(tmp_path)
    with open_session(there) as other, open_session(here) as session:

        def stage_and_lose_the_lock(engine, *arguments, **options):
            files = stage(engine, *arguments, **options)
            with psycopg.connect(state_url) as connection:
                connection.execute(END_LOCKS)
            with writing(other.context, ("t",)):
                return files

        session.execute("CREATE TABLE t (n INT)")
        with monkeypatch.context() as patch, pytest.raises(PySparkException, match="STATE_DATABASE_ERROR"):
            patch.setattr(Engine, "write_parquet", stage_and_lose_the_lock)
            session.execute(write.format(source))
        assert not list(tmp_path.glob("main/default/*/_copy_into"))
        session.execute(write.format(source))
        assert session.execute("SELECT n FROM t").to_pylist() == [{"n": 1}]


def test_a_drop_that_waited_spares_the_table_that_had_its_name(session):
    session.execute("CREATE TABLE t AS SELECT 1 AS n")
    catalog = session.context.catalog
    found = catalog.get(Family.TABLE, ("main", "default", "t"))
    session.execute("ALTER TABLE t RENAME TO kept")
    session.execute("CREATE TABLE t (n INT)")
    catalog.drop(found, purge=True)
    assert session.execute("SELECT n FROM kept").to_pylist() == [{"n": 1}]
    assert list(catalog.home.tables.glob("*/*/*")) == [catalog.folder(found)]


@pytest.mark.long
def test_what_a_killed_engine_had_for_spilling_is_cleared_away(tmp_path):
    sandbox = Sandbox(tmp_path)
    sandbox.write({"headrace.yml": "memory_limit: 128MiB"})
    spilling = "CREATE TABLE t AS SELECT count(DISTINCT repeat(string(id), 50)) AS n FROM range(600000) GROUP BY id % 2"
    sandbox.run(["sql", spilling], None, {"HEADRACE_FAULT": "files_written"})
    assert (left := set(sandbox.home.glob("scratch/*/spill")))
    sandbox.run(["sql", spilling])
    assert not any(folder.exists() for folder in left)
