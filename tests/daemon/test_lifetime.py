"""When a daemon comes and goes."""

import json
import os
import sys

import psutil
import pytest

from headrace.daemon import client, control, sockets
from headrace.daemon.context import own_context, socket_name
from headrace.daemon.imports import Imports
from tests.crashes.plant import is_running
from tests.daemon.test_commands import WAITING, await_end
from tests.scenarios.sandbox import wait_until

LONG_AGO = (1e9, 1e9)
#: Holds its socket, and answers nothing.
SILENT = [sys.executable, "-c", "import time; time.sleep(600)"]


@pytest.mark.parametrize("change", ["edited", "removed", "installed", "during the import", None])
def test_imports_are_current_until_a_module_or_the_packages_change(change, project, monkeypatch):
    (module := project / "watched.py").write_text("x = 1")
    if change != "during the import":
        os.utime(module, LONG_AGO)
    monkeypatch.setattr(sys, "path", [str(project)])
    monkeypatch.setattr(sys, "modules", {})
    imports = Imports(lambda: sys.modules.update(watched=type("Module", (), {"__file__": str(module)})))
    (project / "output.csv").touch()
    if change == "edited":
        module.write_text("x = 2")
    elif change == "removed":
        module.unlink()
    elif change == "installed":
        (project / "other-1.0.dist-info").mkdir()
    assert imports.are_current() == (change is None)


@pytest.mark.long
def test_a_daemon_is_replaced_when_a_module_changes(daemons, project):
    (module := project / "shellingham.py").write_text("VERSION = 1")  # In place of a package that typer imports.
    os.utime(module, LONG_AGO)
    daemons.variables["PYTHONPATH"] = str(project)
    first = daemons.start()
    module.write_text("VERSION = 2")
    os.utime(module, (2e8, 2e8))
    assert daemons.start() != first
    await_end([first.pid])


@pytest.mark.long
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_command_outlasts_its_daemon_and_still_dies_with_its_client(daemons, project, ending):
    daemon, runs = daemons.start(), []
    for name in "ab":
        (folder := project / name).mkdir()
        (folder / "waiting.py").write_text(WAITING)
        runs.append(daemons.popen("run", "waiting.py", cwd=folder))
        wait_until((folder / "pids").exists)
    assert daemons.status()["commands_running"] == 2
    if ending == "kill":
        daemon.kill()
    else:
        assert json.loads(daemons.call("daemon", "stop", "-o", "json").stdout)["stopped"] == 1
    await_end([daemon.pid])
    (project / "a/go").touch()
    runs[1].kill()
    assert [(run.communicate() and run.returncode) for run in runs] == [0, -9]
    await_end(list(map(int, (project / "b/pids").read_text().split())))
    assert not daemons.status()["running"] and daemons.start() != daemon


@pytest.mark.long
def test_clients_that_start_at_once_leave_one_daemon(daemons):
    clients = [daemons.popen("runs") for _ in range(3)]
    assert [(each.communicate() and each.returncode) for each in clients] == [0] * 3
    daemon, log = daemons.status()["pid"], str(daemons.cache / "daemon/log")

    def writing_the_log():
        found = psutil.process_iter(["open_files", "ppid"])
        logging = [each for each in found if log in (file.path for file in each.info["open_files"] or ())]
        return [each.pid for each in logging if each.info["ppid"] != daemon]

    assert writing_the_log() == [daemon]
    daemons.call("daemon", "stop")
    wait_until(lambda: not writing_the_log())


@pytest.mark.long
def test_an_idle_daemon_leaves_but_not_during_a_command(daemons, project):
    daemons.variables["HEADRACE_DAEMON_IDLE_SECONDS"] = "3"
    (project / "daemon.py").write_text(
        "import psutil, time\ntime.sleep(4.5)\nit = psutil.Process().parents()[2]\nprint(it.pid, *it.cmdline())"
    )
    # The second command waits at the socket while the daemon imports.
    both = ["sh", "-ec", '"$@" runs >/dev/null; "$@" run daemon.py', "sh"]
    pid, *words = daemons.call(cwd=project, before=both, check=True).stdout.split()
    assert "headrace.cli.daemon_main" in words
    await_end([int(pid)])
    wait_until(lambda: not list(daemons.cache.glob("daemon/*.socket")))


@pytest.mark.long
def test_a_daemon_leaves_when_its_socket_is_deleted(daemons):
    daemon = daemons.start()
    next(daemons.cache.glob("daemon/*.socket")).unlink()
    await_end([daemon.pid])


@pytest.fixture
def silent_daemons(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_CACHE", str(tmp_path))
    yield tmp_path / "daemon"
    for child in psutil.Process().children():
        if is_running(child.pid) and child.cmdline()[:3] == SILENT:
            child.kill()
            child.wait()


def test_a_daemon_that_hangs_holds_up_one_command_only(silent_daemons, monkeypatch):
    monkeypatch.setattr(sockets, "PATIENCE_SECONDS", 0.05)
    control.start_daemon(SILENT, own_context(), {})
    assert list(silent_daemons.glob("*.socket"))
    assert client.run_in_daemon(["runs"], own_context()) is None
    assert not list(silent_daemons.glob("*.socket"))


def test_the_daemons_that_were_used_longest_ago_make_room(silent_daemons):
    contexts = [str(number) for number in range(control.MOST_DAEMONS + 2)]
    for number, context in enumerate(contexts):
        control.start_daemon(SILENT, context, {})
        os.utime(silent_daemons / socket_name(context), (number, number))
    assert {file.name for file in silent_daemons.glob("*.socket")} == set(map(socket_name, contexts[2:]))
