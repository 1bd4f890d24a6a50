"""A daemon's commands lie outside the process tree that a benchmark measures, so each has to ask for one."""

import os

os.environ["HEADRACE_DAEMON"] = "0"
