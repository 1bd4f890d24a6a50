"""The embedded engine's memory: its limit, spilling, and what happens when the machine's runs out."""

import subprocess
import sys
import threading
import time

import pyarrow.parquet as pq
import pytest
from pyspark.errors import PySparkException
from pyspark.sql.connect import proto

from headrace.engine import connection, embedded, machine_memory
from headrace.engine.conditions import OutOfMemory
from headrace.engine.memory_limit import MemoryLimit
from headrace.errors import HeadraceError
from headrace.plans import relations
from headrace.query.execute import prepare
from headrace.session import open_session

MB, GB = 1 << 20, 1 << 30
ROWS = 300_000
WIDE = f"(SELECT id, repeat(string(id), 80) AS text FROM range(0, {ROWS}, 1, 2))"
#: Its first rows are there long before the join has run out of memory.
JOINED = f"""
    SELECT -id - 1 AS id FROM range(20000)
    UNION ALL SELECT a.id FROM {WIDE} a JOIN {WIDE} b ON a.text = b.text"""
ALL_IDS = list(range(-20_000, ROWS))
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells the memory that is left.")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Writes stand-ins for the files of /proc and /sys/fs/cgroup, on a machine of 16 GB."""
    monkeypatch.setattr(machine_memory, "_PROC", tmp_path / "proc")
    monkeypatch.setattr(machine_memory, "_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(machine_memory, "_physical", lambda: 16 * GB)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        machine_memory._cgroups.cache_clear()

    write({"proc/meminfo": f"MemTotal: {16 << 20} kB\nMemAvailable: {11 << 20} kB\nSwapFree: {1 << 20} kB"})
    yield write
    machine_memory._cgroups.cache_clear()


@pytest.fixture
def small(home):
    with open_session(home, memory_limit=128 * MB) as session:
        yield session


def version_2(folder, limit, usage, cached=0):
    files = {"max": limit, "current": usage, "stat": f"anon 1\nactive_file {cached}\ninactive_file {cached}"}
    return {f"cgroup/{folder}/memory.{name}": text for name, text in files.items()}


@pytest.mark.parametrize(
    ("files", "total", "available"),
    [
        ({}, 16, 12),
        ({"proc/self/cgroup": "0::/a/b", **version_2("a/b", "max", GB)}, 16, 12),
        ({"proc/self/cgroup": "0::/", **version_2("", 8 * GB, 7 * GB, GB)}, 8, 3),
        ({"proc/self/cgroup": "0::/a/b", **version_2("a/b", 4 * GB, GB), **version_2("a", 6 * GB, 5 * GB)}, 4, 1),
        (
            {
                "proc/self/cgroup": "5:cpu,cpuacct:/docker/x\n4:memory:/docker/x\n0::/",
                "cgroup/memory/memory.limit_in_bytes": 4 * GB,
                "cgroup/memory/memory.usage_in_bytes": 3 * GB,
                "cgroup/memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {GB}",
            },
            4,
            2,
        ),
        ({"proc/self/cgroup": "4:memory:/", "cgroup/memory/memory.limit_in_bytes": 2**63 - 4096}, 16, 12),
    ],
)
def test_the_memory_is_the_least_of_the_machines_and_its_cgroups(machine, files, total, available):
    machine(files)
    assert (machine_memory.total(), machine_memory.available()) == (total * GB, available * GB)


def test_tasks_share_the_machine_while_they_run_large_queries(machine, tmp_path):
    tasks = [MemoryLimit(None, tmp_path / "scratch") for _ in range(4)]
    ours, alone = tasks[0], tasks[0].last().size
    for task in tasks:
        task.claim_share(is_needed=True)
    assert (ours.first.size, alone, ours.last().size) == (int(0.6 * 16 * GB), 4 * GB, GB)
    assert not ours.must_give_way(9 * GB)

    machine({"proc/meminfo": f"MemAvailable: {1500 << 10} kB\nSwapFree: 0 kB"})
    assert [ours.must_give_way(grown * GB) for grown in (2, 3)] == [False, True]
    for task in tasks:
        task.claim_share(is_needed=False)
    assert not ours.must_give_way(3 * GB)


def test_a_query_that_does_not_fit_its_share_waits_for_the_others_and_runs_alone(machine, tmp_path, monkeypatch):
    ours, other = (MemoryLimit(None, tmp_path / "scratch") for _ in range(2))
    assert not ours.was_cramped(ours.last(), OutOfMemory(grown=GB))
    other.claim_share(is_needed=True)
    shared = ours.last()
    assert ours.was_cramped(shared, OutOfMemory())

    monkeypatch.setattr(time, "sleep", lambda _: other.claim_share(is_needed=False))
    with ours.alone(shared) as whole:
        assert (shared.size, whole.size) == (2 * GB, 4 * GB)
        assert len(list(tmp_path.glob("scratch/large-query-*/"))) == 1
    assert not ours.was_cramped(whole, OutOfMemory(grown=GB))
    ours.claim_share(is_needed=False)


@pytest.mark.parametrize("error", [OutOfMemory(), OutOfMemory("HashJoinInput"), OutOfMemory(grown=3 * GB)])
def test_the_attempts_end(machine, tmp_path, error):
    limit = MemoryLimit(None, tmp_path / "scratch")
    tried = [limit.first]
    while (following := limit.after(tried[-1], error, has_joins=True)) and len(tried) < 9:
        tried.append(following)
    assert len(set(tried)) == len(tried) <= 5
    assert not tried[-1].hashes_joins


def test_a_query_that_spills_gives_each_row_once(small):
    assert sorted(small.spark.sql(JOINED).toArrow()["id"].to_pylist()) == ALL_IDS
    assert len(small.context.engine._connected) > 1


@pytest.mark.long
def test_a_write_that_spills_keeps_earlier_files_and_none_of_its_first_attempt(small, tmp_path):
    def write(text):
        return small.context.engine.write_parquet(prepare(relations.sql(text), small.context), tmp_path / "rows", ["p"])

    write(f"SELECT {ROWS}L AS id, 0L AS p")
    files = write(f"SELECT id, pmod(id, 2) AS p FROM ({JOINED})")

    assert sorted(pq.read_table(files, partitioning=None)["id"].to_pylist()) == [*ALL_IDS, ROWS]
    assert sorted(file for file in tmp_path.glob("rows*/**/*") if file.is_file()) == files


def test_rows_that_were_passed_on_are_not_given_again(small, monkeypatch):
    monkeypatch.setattr(connection, "_HELD_BYTES", 0)
    seen = []
    with pytest.raises(PySparkException, match="MEMORY_LIMIT_EXCEEDED"):
        seen.extend(row.id for row in small.spark.sql(JOINED).toLocalIterator())
    assert len(seen) == len(set(seen)) > 0


@pytest.mark.long
def test_the_spilling_plan_has_the_sessions_settings_and_functions(small):
    query = "SELECT max(hour(timestamp_seconds(a.id % 2))), twice(max(a.id % 2)) FROM {0} a JOIN {0} b USING (text)"
    for zone, hour in (("Asia/Tokyo", 9), ("Asia/Dubai", 4)):
        small.spark.conf.set("spark.sql.session.timeZone", zone)
        small.execute(f"CREATE OR REPLACE FUNCTION twice(n LONG) RETURNS LONG LANGUAGE PYTHON AS $$return n * {hour}$$")
        assert tuple(small.spark.sql(query.format(WIDE)).first()) == (hour, hour)


def test_what_cannot_spill_says_so_and_the_session_goes_on(small):
    with pytest.raises(PySparkException, match=r"MEMORY_LIMIT_EXCEEDED.*even with spilling.*memory_limit"):
        small.spark.sql(f"SELECT count(DISTINCT text), count(DISTINCT id) FROM {WIDE}").collect()
    assert small.spark.range(3).count() == 3


@linux_only
@pytest.mark.long
def test_a_query_is_stopped_before_the_machine_is_full(tmp_path):
    """In a process of its own, which has freed nothing that the queries could use unseen."""
    script = f"""
from pathlib import Path
from headrace.engine import machine_memory
from headrace.home import Home
from headrace.session import open_session

machine_memory.total = lambda: 700 << 20
machine_memory.available = lambda: max((700 << 20) - machine_memory.resident(), 0)
rows = "(SELECT id, repeat(string(id), 20) AS text FROM range(0, {{}}, 1, 2))"
with open_session(Home(Path({str(tmp_path)!r}, "home"))) as session:
    wide = rows.format(2_500_000)
    print(session.spark.sql(f"SELECT count(*) FROM {{wide}} a JOIN {{wide}} b USING (text)").first()[0])
    endless = rows.format(2e7)
    try:
        session.spark.sql(f"SELECT max(n), max(text) FROM (SELECT *, count(*) OVER () n FROM {{endless}})").first()
    except Exception as error:
        print(error)
"""
    (tmp_path / "script.py").write_text(script)
    lines = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True, timeout=300).splitlines()
    assert lines[0] == "2500000"
    assert lines[1].startswith("[MEMORY_LIMIT_EXCEEDED] The query was stopped, since the machine's memory")


def test_the_engine_keeps_no_query_that_has_ended(small):
    engine = small.context.engine
    small.spark.range(3).collect()
    small.spark.range(3).write.saveAsTable("t")
    rows = engine.stream(prepare(relations.sql("SELECT * FROM range(1e9)"), small.context), proto.ExecutePlanRequest())
    next(rows)
    rows.close()

    assert engine._client.interrupt_all() == []


def test_an_interrupted_query_fails_and_does_not_just_end(small):
    def interrupt():
        while not small.spark.interruptTag("slow"):
            time.sleep(0.01)

    small.spark.addTag("slow")
    (thread := threading.Thread(target=interrupt, daemon=True)).start()
    with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
        small.spark.range(10**13).where("id < 5 OR hash(id) + 0L = 1e12").collect()
    thread.join()


def test_a_panic_of_the_engine_does_not_pass_for_the_end_of_the_rows(home, monkeypatch):
    """The join is one that Sail gets wrong without `for_merge_joins`."""
    monkeypatch.setattr(connection, "for_merge_joins", lambda relation, _: relation)
    with open_session(home) as session:
        engine = session.context.engine
        engine._memory.first = engine._memory.last()
        session.execute("CREATE TABLE t AS SELECT id, id % 3 AS k FROM range(9)")
        query = relations.sql("SELECT a.id, b.id AS other FROM t a FULL JOIN t b ON a.id = b.id AND a.k < b.k")
        with pytest.raises(HeadraceError, match="panicked"):
            engine.collect(prepare(query, session.context))


@pytest.mark.long
def test_a_busy_sessions_server_may_end_it_between_queries_and_during_one(home, monkeypatch):
    """Its limit gives this session a server of its own, which ends a session after a second."""
    monkeypatch.setattr(embedded, "BRIEF_SESSION_SECONDS", 1)
    monkeypatch.setattr(connection, "_FEW_QUERIES", 0)
    with open_session(home, memory_limit=129 * MB) as session:
        session.spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
        # `PyDLL` keeps the interpreter's lock, so that no thread can keep the session alive.
        stall = "import ctypes; ctypes.PyDLL(None).sleep(2 * (n == 7)); return n"
        session.execute(f"CREATE FUNCTION stall(n LONG) RETURNS LONG LANGUAGE PYTHON AS $${stall}$$")
        query = "SELECT hour(timestamp_seconds(stall(id) * 0)) AS hour FROM range({})"
        assert session.execute(query.format(1))["hour"].to_pylist() == [9]
        time.sleep(1.5)
        for rows in (20_000, 1):
            assert session.spark.sql(query.format(rows)).toArrow()["hour"].to_pylist() == [9] * rows
        assert any(allowance and allowance.is_brief for allowance in session.context.engine._connected)
