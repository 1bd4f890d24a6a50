"""`headrace daemon`"""

from __future__ import annotations

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from headrace.cli.call import Call
from headrace.cli.terminal import Terminal
from headrace.cli.wording import counted, duration
from headrace.daemon.context import own_context, socket_name, why_no_daemon
from headrace.daemon.control import Status, statuses, stop_daemons, why_no_folder


class Action(StrEnum):
    status = "status"
    stop = "stop"


def command(
    call: Call, action: Annotated[Action, typer.Argument(metavar="status|stop", show_default=False)] = Action.status
) -> int:
    """Show or stop the background process that lets commands start at once."""
    if action == Action.status:
        _show(call.terminal)
        return 0
    stopped = stop_daemons()
    call.terminal.json({"running": False, "stopped": stopped})
    call.terminal.report.line(f"Stopped {counted(stopped, 'daemon')}." if stopped else "No daemon was running.")
    return 0


def _show(terminal: Terminal) -> None:
    others, off = statuses(), why_no_daemon() or why_no_folder()
    own = None if off else others.pop(socket_name(own_context()), None)
    terminal.json(
        {"running": bool(own), "pid": None, "off": off}
        | (asdict(own) if own else {})
        | {"others": [asdict(other) for other in others.values()]}
    )
    if off:
        terminal.report.line(f"Commands run without a daemon, because {off}.")
    elif own:
        terminal.report.line(f"The daemon is running as {_described(own)}.")
    else:
        terminal.report.line("The daemon is not running. The next command starts it.")
    for other in others.values():
        terminal.report.line(f"For other callers, one of {other.python} is running as {_described(other)}.")


def _described(status: Status) -> str:
    now = (
        f"{status.commands_running} under way"
        if status.commands_running
        else f"idle for {duration(status.idle_seconds)}"
    )
    return f"process {status.pid}: {counted(status.commands_served, 'command')} so far, {now}"
