"""The command as a process of its own, which the scenarios' forked calls cannot show: terminals, pipes and imports."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from headrace.cli.call import name_values

HEADRACE = [sys.executable, "-m", "headrace"]
TRACED = [sys.executable, "-X", "importtime", "-m", "headrace"]
BUNDLE = """
bundle: {name: b}
resources: {jobs: {j: {tasks: [{task_key: talk, spark_python_task: {python_file: talk.py}}]}}}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HEADRACE_HOME", raising=False)
    (tmp_path / "talk.py").write_text("print('[red]caf\\xe9[/red]')\nopen('ran', 'w').close()\n")
    return tmp_path


def test_a_terminal_gets_live_progress_and_a_task_s_text_as_it_is(project):
    (project / "databricks.yml").write_text(BUNDLE)
    with (project / "talk.py").open("a") as script:
        script.write("import os, time\nwhile not os.path.exists('seen'):\n    time.sleep(0.02)\n")
    screen, keyboard = pty.openpty()
    variables = {"PATH": os.environ["PATH"], "TERM": "xterm", "HEADRACE_DAEMON": "0"}
    with subprocess.Popen([*HEADRACE, "run", "j"], stdout=keyboard, stderr=keyboard, env=variables) as process:
        os.close(keyboard)
        shown = b""
        with suppress(OSError):  # How Linux says that the far end has closed.
            while data := os.read(screen, 65536):
                shown += data
                if b"running" in shown:
                    (project / "seen").touch()
    os.close(screen)
    assert process.returncode == 0
    for text in ("\x1b[36mrunning", "[red]café[/red]", "\x1b[32mSUCCESS"):
        assert text in shown.decode()
    assert (project / ".headrace/.gitignore").read_text() == "*\n"


def imported(ended):
    return {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}


def test_a_pipeline_s_events_bring_no_pyspark_into_the_orchestrator(project):
    (project / "etl").mkdir()
    (project / "etl/v.sql").write_text("CREATE MATERIALIZED VIEW v AS SELECT 1 AS n")
    ended = subprocess.run([*TRACED, "run", "etl"], capture_output=True, text=True, check=True)
    assert imported(ended) & {"sqlglot", "pyspark", "pyarrow"} == {"sqlglot"}


def test_a_run_outlasts_its_reader_and_imports_nothing_heavy(project):
    reader, writer = os.pipe()
    os.close(reader)
    variables = os.environ | {"PYTHONIOENCODING": "ascii"}
    ended = subprocess.run([*TRACED, "run", "talk.py"], stdout=writer, stderr=subprocess.PIPE, text=True, env=variables)
    os.close(writer)
    assert ended.returncode == 0 and (project / "ran").exists()
    assert "sqlalchemy" in imported(ended)
    assert not imported(ended) & {"pyspark", "pyarrow", "alembic", "rich", "ruamel.yaml", "sqlglot"}


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["a=1,b=2", "a=3"], {"a": "3", "b": "2"}),
        (["list=x,y,url=/?q=1,empty="], {"list": "x,y", "url": "/?q=1", "empty": ""}),
        (['items=[{"a": 1}, {"a": 2}]'], {"items": '[{"a": 1}, {"a": 2}]'}),
        (['"where=a=1,b=2",c=3'], {"where": "a=1,b=2", "c": "3"}),
        (['c=3,"where=a,b=""2"""'], {"c": "3", "where": 'a,b="2"'}),
    ],
)
def test_names_and_values(texts, values):
    assert name_values("--params", texts) == values
