"""`serve REQUESTS` is the fork server. `resume CHANNEL REQUESTS` goes on with a task in a new interpreter."""

import gc
import socket
import sys

if __name__ == "__main__":
    gc.disable()  # Importing makes little garbage, and collecting it takes a tenth of the time.
    if sys.argv[1] == "serve":
        from headrace.worker.server import ForkServer

        ForkServer(socket.socket(fileno=int(sys.argv[2]))).serve()
    else:
        from headrace.worker.task import run_task

        gc.freeze()
        gc.enable()
        run_task(int(sys.argv[2]), int(sys.argv[3]))
