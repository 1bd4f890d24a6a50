"""Measure how the cost of a stream grows with its folder, its history and its input."""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.discovery import continuous, files, history, memory
from benchmarks.discovery.flows import FLOWS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.discovery", description=__doc__)
    parser.add_argument("what", nargs="?", choices=["files", "history", "memory", "continuous"], default="files")
    parser.add_argument("--files", type=int, default=100_000, help="files: how many are loaded already")
    parser.add_argument("--updates", type=int, default=500, help="history: how many small updates to run")
    parser.add_argument("--batches", type=int, default=5000, help="continuous: how many batches to run")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000_000], help="memory: one or more input sizes")
    parser.add_argument("--only", nargs="+", choices=FLOWS, default=list(FLOWS), help="history and memory: the flows")
    options = parser.parse_args()
    if min(options.files, options.updates - 9, options.batches - 9, *options.rows) < 1:
        parser.error("--files and --rows must be at least 1, and --updates and --batches at least 10")
    with TemporaryDirectory(prefix="discovery-") as scratch:
        lines = {
            "files": files.report(Path(scratch), options.files),
            "history": history.report(Path(scratch), options.updates, options.only),
            "memory": memory.report(Path(scratch), options.rows, options.only),
            "continuous": continuous.report(Path(scratch), options.batches),
        }
        for line in lines[options.what]:
            print(line, flush=True)


if __name__ == "__main__":
    main()
