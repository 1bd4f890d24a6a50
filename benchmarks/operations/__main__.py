"""Time everyday operations on Headrace and on warm Apache Spark, and fail unless their answers agree."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.operations import racing
from benchmarks.operations.inputs import make_inputs
from benchmarks.operations.script import OPERATIONS

_CONTENDERS = ("headrace", "spark")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operations", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="NAME", help="such as merge or 'read_*'")
    parser.add_argument("--repeat", type=int, default=1, help="runs after the first, which warms up")
    parser.add_argument("--contenders", nargs="+", choices=_CONTENDERS, default=_CONTENDERS)
    parser.add_argument("--keep", type=Path, help="a folder for inputs and timings, which later runs use again")
    options = parser.parse_args(arguments)
    if unknown := [pattern for pattern in options.only if not any(fnmatch(name, pattern) for name in OPERATIONS)]:
        parser.error(f"No operation is named {unknown[0]}. They are: {', '.join(OPERATIONS)}.")
    names = [name for name in OPERATIONS if any(fnmatch(name, pattern) for pattern in options.only)]
    with TemporaryDirectory(prefix="operations-") as scratch:
        folder = (options.keep or Path(scratch)).absolute() / str(options.rows)
        make_inputs(folder / "inputs", (each for name in names for each in OPERATIONS[name].inputs), options.rows)
        for contender in options.contenders:
            racing.run(contender, folder, names, options.repeat)
        ours, sparks = (racing.timings_of(contender, folder) for contender in _CONTENDERS)
    names = [name for name in names if name in ours]
    print(*racing.report(ours, sparks, names), sep="\n")
    if wrong := racing.differing(ours, sparks, names):
        raise SystemExit(f"The answers differ: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
