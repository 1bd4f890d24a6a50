"""For the few commands that need their caller's terminal as /dev/tty, which only the caller's session can open."""

from __future__ import annotations

from pathlib import Path

#: The id of the client, if this process runs a command for one.
callers: list[int] = []


class HandedBack(BaseException):
    """Ends the command in the daemon. The client then runs it from its beginning."""


def require_controlling_terminal() -> None:
    """Call it before the command has written or read anything. A caller without a terminal has none to miss."""
    for caller in callers:
        after_name = Path(f"/proc/{caller}/stat").read_bytes().rpartition(b")")[2]
        _state, _parent, _group, _session, terminal, *_ = after_name.split()
        if int(terminal):
            raise HandedBack
