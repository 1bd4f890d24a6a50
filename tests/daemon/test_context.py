"""Which callers share a daemon, and which get none."""

import json
import os
import subprocess
import sys

import pytest

from headrace.daemon.context import is_startup_variable, own_context, startup_variables, why_no_daemon
from headrace.daemon.sockets import SocketFolder, folder_path
from headrace.storage.user_cache import cache_folder


@pytest.mark.long
def test_every_variable_that_the_imports_read_is_a_startup_variable():
    program = """
__file__ = "program.py"  # PySpark exits on finding a main module without one.
from headrace.cli.preloading import preload
from headrace.daemon.imports import Imports
print(*Imports(preload).variables_read - {"PYDANTIC_DISABLE_PLUGINS"})
"""
    read = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "PANDAS_COPY_ON_WRITE" in read and [name for name in read if not is_startup_variable(name)] == []


def test_only_startup_variables_part_one_context_from_another(monkeypatch):
    first = own_context()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    assert own_context() == first
    monkeypatch.setenv("OMP_NUM_THREADS", "77")
    assert own_context() != first


def test_a_relative_search_path_is_that_of_the_callers_folder(project, monkeypatch):
    monkeypatch.chdir(project)
    assert startup_variables({"PYTHONPATH": "src:/lib:"}) == {"PYTHONPATH": f"{project}/src:/lib:{project}"}


@pytest.mark.parametrize(
    "variables", [{}, {"XDG_CACHE_HOME": "~/x"}, {"HEADRACE_CACHE": "here"}, {"XDG_CACHE_HOME": ""}]
)
def test_the_sockets_are_in_the_users_cache(variables, project, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setenv("HOME", str(project))
    for name in ("HEADRACE_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value.replace("~", str(project)))
    assert folder_path() == str(cache_folder("daemon"))


def test_a_folder_that_others_can_enter_is_not_used(daemons, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE", str(daemons.cache))
    cache_folder("daemon").chmod(0o750)
    with pytest.raises(PermissionError):
        SocketFolder()
    daemons.call("runs", check=True)
    assert not list(daemons.cache.glob("daemon/*")) and "open to others" in daemons.status()["off"]


def test_it_can_be_turned_off(daemons):
    daemons.call("runs", check=True, env={"HEADRACE_DAEMON": "0"})
    assert not list(daemons.cache.iterdir()) and why_no_daemon() == "HEADRACE_DAEMON turns it off"


def test_an_idle_time_that_is_no_number_is_named(monkeypatch):
    monkeypatch.setenv("HEADRACE_DAEMON", "1")
    monkeypatch.setenv("HEADRACE_DAEMON_IDLE_SECONDS", "ten")
    assert "HEADRACE_DAEMON_IDLE_SECONDS" in why_no_daemon()


@pytest.mark.long
def test_a_variable_that_only_some_package_reads_as_it_loads_is_not_lost(daemons, project):
    """The module stands in for a package that typer imports."""
    (module := project / "shellingham.py").write_text("import os, sys\nsys.stderr.write(os.getenv('UNFORESEEN', ''))")
    os.utime(module, (1e9, 1e9))
    daemons.variables["PYTHONPATH"] = str(project)
    daemons.start()
    assert "was read" in daemons.call("runs", check=True, env={"UNFORESEEN": "was read"}).stderr
    assert "UNFORESEEN" in (daemons.cache / "daemon/log").read_text()


@pytest.mark.long
def test_a_hook_that_runs_at_each_start_keeps_running(daemons, project):
    (project / "sitecustomize.py").touch()
    assert "sitecustomize.py" in daemons.status(env={"PYTHONPATH": str(project)})["off"]


@pytest.mark.long
def test_commands_run_where_the_cache_cannot_be_made(daemons, project):
    (project / "file").touch()
    ended = daemons.call("sql", "SELECT 1 AS n", "-o", "json", env={"HEADRACE_CACHE": str(project / "file/cache")})
    assert (ended.returncode, json.loads(ended.stdout), ended.stderr) == (0, [{"n": 1}], "")


@pytest.mark.long
def test_values_that_libraries_read_as_they_load_and_limits_are_each_callers(daemons, project):
    (project / "show.py").write_text(
        "import os, pandas\nprint(pandas.get_option('mode.copy_on_write'), os.sysconf('SC_OPEN_MAX'))"
    )
    callers = {
        "False 300": {"before": ["prlimit", "--nofile=300"]},
        "True 300": {"before": ["prlimit", "--nofile=300"], "env": {"PANDAS_COPY_ON_WRITE": "1"}},
        "False 400": {"before": ["prlimit", "--nofile=400"]},
    }
    for wanted, options in callers.items():
        daemons.start(**options)
        assert daemons.call("run", "show.py", cwd=project, **options).stdout.startswith(wanted)
        assert daemons.status(**options)["commands_served"] == 1


@pytest.mark.long
def test_a_command_stays_in_its_callers_namespaces(daemons, project):
    unshare = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("This machine allows no namespaces.")
    (project / "show.py").write_text("import os\nprint(os.readlink('/proc/self/ns/net'))")
    daemons.start()
    twice = [*unshare, "sh", "-ec", 'readlink /proc/self/ns/net; "$@"; "$@"', "sh"]
    output = daemons.call("run", "show.py", cwd=project, before=twice, check=True).stdout
    own, *of_tasks = (line for line in output.splitlines() if line.startswith("net:"))
    assert of_tasks == [own, own] and own != os.readlink("/proc/self/ns/net")  # noqa: PTH115
    status = daemons.status()
    assert (status["commands_served"], [other["commands_served"] for other in status["others"]]) == (0, [1])
