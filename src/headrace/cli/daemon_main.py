"""The daemon as a program. Its arguments are the descriptors of the sockets' folder and of its own socket."""

import gc
import socket
import sys

from headrace.cli.preloading import preload, run_preloaded
from headrace.daemon.server import Daemon
from headrace.daemon.sockets import SocketFolder

if __name__ == "__main__":
    gc.disable()  # Importing makes little garbage.
    Daemon(SocketFolder(int(sys.argv[1])), socket.socket(fileno=int(sys.argv[2])), preload, run_preloaded).serve()
