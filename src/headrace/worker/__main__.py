"""`python -m headrace.worker DESCRIPTOR`: the fork server, as `jobs.processes` starts it."""

import gc
import socket
import sys

if __name__ == "__main__":
    gc.disable()  # Importing makes little garbage, and collecting it takes a tenth of the time.
    from headrace.worker.server import ForkServer

    ForkServer(socket.socket(fileno=int(sys.argv[1]))).serve()
