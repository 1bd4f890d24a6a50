"""What a second user of the machine can reach of the processes that these tests start: nothing.

Only root can act as another user. CI is root.
"""

import os
import shutil
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from headrace.engine.spark import LocalSpark
from headrace.engine.spark_install import spark_installation
from tests.api.server import serving, write_files
from tests.scenarios.sandbox import Sandbox, wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can act as another user.")

SECRET = "a-secret-of-the-task"
TASK = """# Databricks notebook source
import multiprocessing, os, time
from pyspark.sql import functions as F

spark.range(5).select(F.udf(lambda n: n + 1, "long")("id").alias("n")).write.saveAsTable("t")
dbutils.fs.put("dbfs:/note", dbutils.secrets.get("scope", "key"))

def wait():
    rows = spark.table("t").count()
    dbutils.fs.put("dbfs:/waiting", str(os.getpid()))
    while not os.path.exists("go"):
        time.sleep(0.05)
    assert rows == 5

child = multiprocessing.get_context("fork").Process(target=wait)
child.start()
child.join()
assert (child.exitcode, spark.table("t").count()) == (0, 5)
"""


@pytest.fixture
def public():
    """A folder that everybody may enter, unlike pytest's own."""
    umask = os.umask(0o022)
    (folder := Path(tempfile.mkdtemp())).chmod(0o755)
    (folder / "tmp").mkdir()
    (folder / "tmp").chmod(0o1777)
    yield folder
    os.umask(umask)
    shutil.rmtree(folder)


def as_nobody(*command, stdin=b""):
    identity = {"user": "nobody", "group": 65534, "extra_groups": []}
    return subprocess.run(command, input=stdin, capture_output=True, cwd="/", env={"PATH": os.defpath}, **identity)


def files_within_reach(folder):
    found = as_nobody("find", folder, "!", "-type", "d", "(", "-readable", "-o", "-writable", ")").stdout
    return {str(Path(line).relative_to(folder)) for line in found.decode().splitlines()}


def can_connect(port):
    return as_nobody("bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{port}").returncode == 0


def answer_to(port, request):
    """What comes back within three seconds."""
    script = f"exec 3<>/dev/tcp/127.0.0.1/{port}; cat >&3; timeout 3 cat <&3"
    return as_nobody("bash", "-c", script, stdin=request).stdout


def family(pid):
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def connections(process, kind):
    try:
        return process.net_connections(kind)
    except psutil.NoSuchProcess:  # It has ended since it was listed.
        return []


def listening_ports(processes):
    links = [link for process in processes for link in connections(process, "inet")]
    return {link.laddr.port for link in links if link.status == psutil.CONN_LISTEN or link.type == socket.SOCK_DGRAM}


def assert_sealed(processes, secret):
    for process in processes:
        assert secret.encode() not in as_nobody("cat", f"/proc/{process.pid}/cmdline").stdout
        assert not as_nobody("cat", f"/proc/{process.pid}/environ").stdout
        for name in filter(None, (link.laddr for link in connections(process, "unix"))):
            assert name.startswith("/") and not Path(name).exists()


@pytest.mark.long
def test_a_running_task_and_its_forked_child(public):
    sandbox = Sandbox(public)
    sandbox.write({"nb.py": TASK, "headrace.yml": "memory_limit: 1GB\nsecrets: {scope: {key: '${env.KEY}'}}"})
    run = sandbox.start("run nb.py", {"KEY": SECRET, "TMPDIR": str(public / "tmp"), "HEADRACE_ENGINE": "embedded"})
    try:
        wait_until(lambda: sandbox.path("~home/dbfs/waiting").exists() or "FAILED" in run.output_so_far())
        processes = family(run.pid)
        assert int(sandbox.path("~home/dbfs/waiting").read_text()) in [process.pid for process in processes]

        assert not listening_ports(processes)
        used = {link.laddr.port for process in processes for link in connections(process, "tcp")}
        assert len(used) == 4 and not any(map(can_connect, used))
        with socket.create_server(("127.0.0.1", 0)) as control:
            assert can_connect(control.getsockname()[1])
        assert files_within_reach(public) == {"project/nb.py", "project/headrace.yml"}
        assert_sealed(processes, SECRET)
    finally:
        sandbox.write({"go": ""})
        ended = run.wait()
    assert ended.status == 0, ended.output


@pytest.mark.long
def test_a_server_and_its_statement_worker(public):
    with serving(write_files(public / "project", {"databricks.yml": "bundle: {name: b}"})) as server:
        statements = server.client().statement_execution
        for text in ("CREATE TABLE t AS SELECT 1 AS n", "SELECT * FROM t"):
            assert statements.execute_statement(text, "w", wait_timeout="50s").status.state.value == "SUCCEEDED"
        processes = family(server.process.pid)
        assert any("headrace.api.sql.worker" in process.cmdline() for process in processes)

        (port,) = listening_ports(processes)
        request = b"GET /api/2.2/jobs/list HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n"
        assert answer_to(port, request).startswith(b"HTTP/1.1 401")
        assert files_within_reach(server.project) == {"databricks.yml"}
        assert_sealed(processes, server.token)


@pytest.mark.spark
def test_the_local_spark_server(public):
    server = LocalSpark(spark_installation(), public / "the server")
    try:
        address = server.address()
        spark = SparkSession.builder.remote(address).create()
        where = F.udf(lambda: __import__("tempfile").gettempdir())()
        folders = spark.range(1).select(where, F.expr("reflect('java.lang.System', 'getProperty', 'java.io.tmpdir')"))
        assert all(Path(folder).is_relative_to(server.folder) for folder in folders.first())
        keeper, *started = processes = family(server.keeper().pid)
        (jvm,) = (process for process in started if process.name() == "java")
        (daemon,) = (process for process in jvm.children() if listening_ports([process]))

        assert files_within_reach(public) <= {"the server.lock"}
        assert_sealed(processes, (server.folder / "token").read_text())
        for without_token in (address.partition("/;")[0], address[:-1]):
            client = SparkSession.builder.remote(without_token).create()
            with pytest.raises(PySparkException, match=r"(?i)authentication token"):
                client.range(1).collect()
            client.client.close()

        # The JVM's others are Py4J's, the driver's and the block manager's. Each demands a secret.
        others = listening_ports([jvm]) - {int((server.folder / "port").read_text())}
        stream_request = struct.pack("!qbi", 19, 6, 6) + b"/jars/"
        refusals = [answer_to(port, stream_request) + answer_to(port, b"j\ni\nrj\njava\ne\n") for port in others]
        assert sorted(b"Unauthenticated" in refusal for refusal in refusals) == [False, True, True], refusals
        assert sum(b"Authentication error" in refusal for refusal in refusals) == 1, refusals
        (port,) = listening_ports([daemon])
        assert answer_to(port, struct.pack("!i", 5) + b"wrong").endswith(b"err")
        (port,) = listening_ports([keeper])
        assert answer_to(port, b"x" * 64 + bytes(4)) == b""  # The accumulators' server would confirm an update.
        assert listening_ports(processes) == listening_ports([keeper, jvm, daemon])
        assert spark.range(3).count() == 3
        spark.stop()
    finally:
        server.stop()
