"""A process that has imported Headrace and forks once for each command, so that a command starts at once.

The daemon holds only imports. It never sees a command's arguments, variables or files: the forked process reads them.
A client connects to the daemon's Unix socket and sends one byte, `RUN`, `STATUS` or `STOP`. After `RUN`:

1. The forked process answers with its id.
2. The client sends one byte that carries five descriptors: stdin, stdout, stderr, its folder, and the reading end of
   a pipe, the lifeline. When the writing end closes, the kernel kills the command. The request follows, marshalled.
3. The forked process answers `STARTED`, and later its exit code. If it is killed, the daemon sends the code.

Each answer is a line. If the connection closes before `STARTED`, or the answer is `DECLINED`, nothing has been done,
and the client runs the command itself.

`client`, `context` and `sockets` are on the way of every command, so they import next to nothing, not even pathlib.
"""

RUN, STATUS, STOP = b"R", b"?", b"."
STARTED, DECLINED = b"started\n", b"declined\n"
REQUEST_DESCRIPTORS = 5
#: How long a client waits for an answer. A new daemon gives none until it has imported.
PATIENCE_SECONDS = 15
