"""The terminal. A command is the function `command` of the module that has its name."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache

TYPE_CHECKING = False  # Importing `typing` would take a twentieth of a quick command's time.
if TYPE_CHECKING:
    from headrace.jobs.processes import StartServer

COMMANDS = (
    "run",
    "plan",
    "validate",
    "sql",
    "runs",
    "repair",
    "cancel",
    "backfill",
    "serve",
    "tokens",
    "init",
    "compare",
    "engine",
    "daemon",
)
#: Those that the daemon runs.
BY_DAEMON = ("run", "plan", "validate", "sql", "runs", "repair", "cancel", "backfill", "compare")
_STARTS_TASKS = ("run", "plan", "repair", "backfill", "compare", "serve")
_INTERRUPTED = 130
_COMMON_FLAGS = ("-C", "--directory", "-t", "--target", "--var", "--engine", "-o", "--output")


def main(arguments: Sequence[str] | None = None, start_server: StartServer | None = None) -> int:
    """0: succeeded. 1: the run or statement failed. 2: the project or the call is wrong, and nothing ran.

    With `arguments`, the command runs in this process and starts no daemon. `start_server` gives the tasks' fork
    server, in a process that has a quicker way to one than a new interpreter.
    """
    words = _command_first(list(sys.argv[1:] if arguments is None else arguments))
    if words[:1] == ["sql"]:  # A statement that opens with a comment is no option.
        words = [
            f" {word}" if word.startswith("--") and "\n" in word and word[:9] != "--params=" else word for word in words
        ]
    try:
        if arguments is None and words and words[0] in BY_DAEMON and "--help" not in words:
            return _by_daemon(words)
        return _carry_out(words, start_server)
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        gc.freeze()  # Spares the interpreter's exit a walk over everything that was imported.


@cache
def owner_token() -> str | None:
    """The first call takes it out of the environment, so that no task inherits it."""
    return os.environ.pop("HEADRACE_TOKEN", None)


def _by_daemon(words: list[str]) -> int:
    """Without one, the command runs here, and starts one when it has ended, so that the two do not compete."""
    from headrace.daemon.context import own_context, why_no_daemon

    if why_no_daemon():
        return _carry_out(words)
    from headrace.daemon.client import run_in_daemon

    owner_token()
    context, environment = own_context(), dict(os.environ)
    if (status := run_in_daemon(words, context)) is None:
        status = _carry_out(words)
        from headrace.daemon.control import start_daemon
        from headrace.jobs.processes import WORKER_COMMAND

        start_daemon([*WORKER_COMMAND[:-1], "headrace.cli.daemon_main"], context, environment)
    return status


def _carry_out(words: list[str], start_server: StartServer | None = None) -> int:
    owner_token()
    with ExitStack() as resources:
        workers = None
        if words and words[0] in _STARTS_TASKS and "--help" not in words:
            # The fork server's imports take longer than all of ours, so it starts before them.
            from headrace.jobs.processes import Workers

            workers = resources.enter_context(Workers(first_server=start_server))
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Finding them reads every package's metadata.
        gc.set_threshold(50_000)  # Importing makes many objects and little garbage.
        from headrace.cli.app import invoke

        return invoke(words, (words[0],) if words and words[0] in COMMANDS else COMMANDS, resources, workers)


def _command_first(words: list[str]) -> list[str]:
    """The options that every command takes may also stand before it."""
    index = 0
    while index < len(words) and words[index].partition("=")[0] in _COMMON_FLAGS:
        index += 1 if "=" in words[index] else 2
    return [*words[index : index + 1], *words[:index], *words[index + 1 :]]
