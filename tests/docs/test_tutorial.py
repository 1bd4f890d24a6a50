"""The tutorial's commands, typed into one shell, print what it shows."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
_BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
_NEXT = "--- next command ---"


def steps(text):
    """Each command with its output. A command goes on while a quote is open, or after a backslash."""
    for block in _BLOCK.findall(text):
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *output = step.splitlines()
            while command.endswith("\\") or command.count('"') % 2 or command.count("'") % 2:
                command += "\n" + output.pop(0)
            yield command, " ".join(output)


def shows(printed, wanted):
    """Spacing does not count, and `...` is any text."""
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in wanted.split("..."))
    return re.match(pattern, " ".join(printed.split())) is not None


def test_other_output_is_noticed():
    assert shows("run 1\n  a   110\n", "... a 110")
    assert not shows("a 110 b 5", "a 110 ... b 6")


@pytest.mark.long
def test_the_tutorial(tmp_path):
    ignored = shutil.ignore_patterns(".headrace")
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples", ignore=ignored)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    typed = list(steps((CHECKOUT / "docs" / "tutorial.md").read_text().replace("8080", port)))
    script = "".join(f"{command}\necho {_NEXT} $?\n" for command, _ in typed)
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    variables["HEADRACE_DAEMON"] = "0"

    with subprocess.Popen(
        ["bash", "-c", script],
        cwd=tmp_path,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as shell:
        try:
            printed = shell.communicate(timeout=900)[0]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)

    results = re.findall(rf"(.*?){_NEXT} (\d+)\n", printed, re.DOTALL)
    for (command, wanted), (output, status) in zip(typed, results, strict=True):
        assert status == "0" and shows(output, wanted), f"$ {command}\n{output}"
