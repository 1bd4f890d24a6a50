"""A command that the daemon runs is its caller's in every way, and leaves nothing to the next."""

import fcntl
import json
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
from contextlib import suppress

import psutil
import pytest

from headrace.daemon.context import is_startup_variable
from tests.crashes.plant import is_running
from tests.daemon.daemons import Daemons
from tests.scenarios.sandbox import wait_until

WAITING = """
import os, subprocess, time
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
print(os.getpid(), child.pid, file=open("pids.draft", "w"), flush=True)
os.rename("pids.draft", "pids")
while not os.path.exists("go"):
    time.sleep(0.02)
"""


class Served(Daemons):
    """One daemon for the whole file. Each call makes sure that this daemon ran it."""

    def __enter__(self):
        self.process = super().__enter__().start()
        return self

    def script(self, folder, text, **options):
        """Gives what the script prints, as JSON."""
        lines = ["import json, os, sys, psutil", text, "print([each.pid for each in psutil.Process().parents()])"]
        (folder / "script.py").write_text("\n".join(lines))
        *printed, parents = (
            self.call("run", "script.py", cwd=folder, check=True, **options).stdout.split("\n\n")[0].splitlines()
        )
        assert self.process.pid in json.loads(parents)
        return json.loads("".join(printed))

    def waiting(self, folder, **options):
        """A client whose task is under way, and the ids of the command, the task and the task's child."""
        (folder / "waiting.py").write_text(WAITING)
        client = self.popen("run", "waiting.py", cwd=folder, **options)
        wait_until((folder / "pids").exists)
        return client, [self.command_of(client.pid).pid, *map(int, (folder / "pids").read_text().split())]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("cache")) as found:
        yield found


def await_end(pids):
    wait_until(lambda: not any(map(is_running, pids)))


def test_each_command_has_its_callers_variables_folder_and_umask(served, tmp_path):
    text = "print(json.dumps([os.environ.get('SECRET'), os.getcwd(), os.umask(0)]))"
    for name, umask, variables in (("a", 0o077, {"SECRET": "first-secret-\udcff"}), ("b", 0o002, {})):
        (folder := tmp_path / name).mkdir()
        found = served.script(folder, text, umask=umask, env=variables)
        assert found == [variables.get("SECRET"), str(folder), umask]
    assert all(map(is_startup_variable, served.process.environ())) and served.process.cwd() == "/"


def test_nothing_of_one_command_reaches_the_next(served, tmp_path):
    text = """
import random, time, numpy, pandas, own
print(json.dumps([own.NAME, os.environ.get("LEFT"), pandas.get_option("display.width"), time.tzname[0],
    hasattr(json, "left"), random.random(), numpy.random.random(), spark.sql("SELECT rand()").first()[0]]))
os.environ.update(LEFT="behind", TZ="Asia/Tokyo"); time.tzset(); pandas.set_option("display.width", 7); json.left = 1
"""
    found = []
    for name in "ab":
        (folder := tmp_path / name).mkdir()
        (folder / "own.py").write_text(f"NAME = {name!r}")
        found.append(served.script(folder, text))
        assert found[-1][:5] == [name, None, 80, "UTC", False]
    assert len({number for each in found for number in each[5:]}) == 6


def test_a_task_finds_the_same_packages_imported_and_files_open_as_without_a_daemon(served, project):
    text = """
packages = {name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names
print(json.dumps([sorted(packages), len(os.listdir("/proc/self/fd")), sys.path, sys.stdin.read(), dict(os.environ)]))
import pydantic
assert pydantic.TypeAdapter(int).validate_python("1") == 1
"""
    packages, *found, variables = served.script(project, text)
    cold = served.call("run", "script.py", cwd=project, check=True, env={"HEADRACE_DAEMON": "0"})
    cold_packages, *cold_found, cold_variables = json.loads(cold.stdout.splitlines()[0])
    assert found == cold_found and variables == cold_variables | {"HEADRACE_DAEMON": "1"}
    assert [name for name in packages if name not in cold_packages and not name.startswith("_")] == []


def test_stdin_the_encoding_and_the_exit_status_are_the_commands(served, project):
    before = served.status()["commands_served"]
    ended = served.call("sql", "-", "-o", "json", cwd=project, typed="SELECT 'é' AS a")
    assert (ended.returncode, json.loads(ended.stdout)) == (0, [{"a": "é"}])
    assert served.call("sql", "SELECT * FROM missing", cwd=project).returncode == 1
    ended = served.call("run", "missing.py", cwd=project)
    assert ended.returncode == 2 and "missing.py" in ended.stderr
    killed = served.call("sql", "CREATE TABLE t AS SELECT 1 AS n", cwd=project, env={"HEADRACE_FAULT": "committed"})
    assert killed.returncode == -signal.SIGKILL
    assert served.status()["commands_served"] == before + 4


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_to_the_client_ends_the_command_and_its_tasks(served, project, number):
    client, pids = served.waiting(project)
    if number == signal.SIGKILL:
        os.kill(pids[0], signal.SIGSTOP)  # It need not be able to notice.
    client.send_signal(number)
    output, _ = client.communicate()
    assert (client.returncode, "CANCELED" in output) == ((-number, False) if number == signal.SIGKILL else (1, True))
    await_end(pids)


def test_a_signal_that_the_caller_ignores_is_ignored(served, project):
    client, (command, *_) = served.waiting(project, before=["nohup"])
    client.send_signal(signal.SIGHUP)
    os.kill(command, signal.SIGHUP)
    (project / "go").touch()
    client.communicate()
    assert client.returncode == 0


def test_ctrl_z_stops_the_command_until_the_client_goes_on(served, project):
    client, (command, *_) = served.waiting(project, process_group=0)
    client.send_signal(signal.SIGTSTP)
    wait_until(lambda: {psutil.Process(pid).status() for pid in (client.pid, command)} == {psutil.STATUS_STOPPED})
    (project / "go").touch()
    client.send_signal(signal.SIGCONT)
    client.communicate()
    assert client.returncode == 0


def on_terminal():
    """The terminal's two ends, and the options that make it a process's controlling terminal."""
    screen, keyboard = pty.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 30, 200, 0, 0))
    options = dict.fromkeys(("stdin", "stdout", "stderr"), keyboard)
    return screen, keyboard, options | {"before": ["setsid", "--ctty"], "env": {"TERM": "xterm", "NO_COLOR": ""}}


def read_until(screen, text):
    shown = b""
    with suppress(OSError):  # How Linux says that the far end has closed.
        while text not in shown and (data := os.read(screen, 65536)):
            shown += data
    assert text in shown, shown


@pytest.mark.parametrize("ending", ["ctrl-c", "closed"])
def test_a_terminal_shows_colours_and_ends_the_run(served, project, ending):
    screen, keyboard, options = on_terminal()
    client, pids = served.waiting(project, **options)
    os.close(keyboard)
    with os.fdopen(screen, "wb", 0) as typing:
        read_until(screen, b"\x1b[36mrunning")
        if ending == "ctrl-c":
            typing.write(b"\x03")
            read_until(screen, b"CANCELED")
            client.wait()
    assert client.wait() == 1
    await_end(pids)


@pytest.mark.long
def test_a_build_can_ask_at_the_terminal(served, project):
    task = {"task_key": "t", "spark_python_task": {"python_file": "t.py"}, "libraries": [{"whl": "dist/*.whl"}]}
    build = "echo Password: >/dev/tty; read answer </dev/tty; echo got $answer; exit 1"
    bundle = {
        "bundle": {"name": "b"},
        "artifacts": {"a": {"build": build}},
        "resources": {"jobs": {"j": {"tasks": [task]}}},
    }
    (project / "databricks.yml").write_text(json.dumps(bundle))
    (project / "t.py").touch()
    screen, keyboard, options = on_terminal()
    with served.popen("run", "j", cwd=project, **options), os.fdopen(screen, "wb", 0) as typing:
        os.close(keyboard)
        read_until(screen, b"Password:")
        typing.write(b"sesame\n")
        read_until(screen, b"got sesame")


@pytest.mark.parametrize("before", [["nice"], ["prlimit", "--nofile=200"], ["choom", "-n", "987", "--"]])
def test_the_daemon_itself_turns_away_a_caller_that_is_confined_otherwise(served, before):
    """Even one that comes to the wrong socket."""
    ask = """
import socket, sys
with socket.socket(socket.AF_UNIX) as line:
    line.connect(sys.argv[1])
    line.send(b"R")
    print(len(line.recv(9)))
"""
    (name,) = (file.name for file in served.cache.glob("daemon/*.socket"))
    answers = [
        int(subprocess.check_output([*words, sys.executable, "-c", ask, name], cwd=served.cache / "daemon"))
        for words in ([], before)
    ]
    assert answers[0] and not answers[1]


def test_the_client_imports_next_to_nothing(served, project):
    program = "import sys; from headrace.cli import main; sys.argv[1:] = ['runs']; main(); print(*sys.modules)"
    listing = subprocess.check_output([sys.executable, "-c", program], cwd=project, env=os.environ | served.variables)
    assert not set(listing.decode().split()) & {"typer", "typing", "pathlib", "subprocess", "json", "dataclasses"}
